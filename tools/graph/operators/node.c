// Reads and checks a node's inputs and attributes.
#include "tools/graph/operators/node.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_LIST = 1 << 16 };

const char *value_named(const char *option, const char *name) {
    size_t length = strlen(name);
    return strncmp(option, name, length) == 0 && option[length] == '=' ? option + length + 1 : NULL;
}

bool is_operator(const struct node *node, const char *type) {
    return strcmp(node->type, type) == 0;
}

struct tensor *optional_input(const struct node *node, size_t index) {
    return index < node->input_count ? node->inputs[index] : NULL;
}

struct tensor *input(struct node *node, size_t index) {
    struct tensor *x = optional_input(node, index);
    REQUIRE(node->g, x, "its input %zu is missing", index + 1);
    return x;
}

struct tensor *real_input(struct node *node, size_t index) {
    struct tensor *x = input(node, index);
    REQUIRE(node->g, is_real_type(x->type), "its input %zu is %s, but must be floating-point",
            index + 1, type_facts(x->type)->name);
    return x;
}

struct tensor *index_input(struct node *node, size_t index) {
    struct tensor *x = input(node, index);
    REQUIRE(node->g, x->type == TYPE_I32 || x->type == TYPE_I64,
            "its input %zu is %s, but must be int32 or int64", index + 1,
            type_facts(x->type)->name);
    return x;
}

bool wants_output(const struct node *node, size_t index) {
    return index < node->output_count && *node->output_names[index];
}

void set_output(struct node *node, size_t index, struct tensor *value) {
    if (index < node->output_count)
        node->outputs[index] = value;
}

const struct attribute *find_attribute(struct node *node, const char *name) {
    for (size_t i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0) {
            node->attributes[i].was_read = true;
            return &node->attributes[i];
        }
    return NULL;
}

static struct integers saturated_list(struct graph *g, enum type type, const void *data,
                                      int64_t count) {
    REQUIRE(g, count <= MAX_LIST, "a list of sizes or axes has more than %d items", MAX_LIST);
    int64_t *items = NEW(g, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        items[i] =
            greatest_of(-INT32_MAX, least_of(read_element(type, data, i).integer, INT32_MAX));
    return (struct integers){(int)count, items, true};
}

static struct integers saturated_attribute(struct node *node, const char *name) {
    const struct attribute *found = find_attribute(node, name);
    if (!found)
        return (struct integers){0};
    REQUIRE(node->g, found->integers || !found->count, "its `%s` must be integers", name);
    return saturated_list(node->g, TYPE_I64, found->integers, (int64_t)found->count);
}

struct integers integers_attribute(struct node *node, const char *name) {
    struct integers list = saturated_attribute(node, name);
    for (int i = 0; i < list.count; i++)
        REQUIRE(node->g, imaxabs(list.items[i]) <= MAX_ELEMENTS, "its `%s` is too large", name);
    return list;
}

int64_t integer_attribute(struct node *node, const char *name, int64_t otherwise) {
    struct integers list = saturated_attribute(node, name);
    REQUIRE(node->g, !list.is_given || list.count == 1, "its `%s` must be one integer", name);
    return list.is_given ? list.items[0] : otherwise;
}

int64_t required_integer(struct node *node, const char *name) {
    REQUIRE(node->g, find_attribute(node, name), "it needs the attribute `%s`", name);
    return integer_attribute(node, name, 0);
}

float real_attribute(struct node *node, const char *name, float otherwise) {
    const struct attribute *found = find_attribute(node, name);
    REQUIRE(node->g, !found || (found->reals && found->count == 1), "its `%s` must be one float",
            name);
    return found ? found->reals[0] : otherwise;
}

int choice_attribute(struct node *node, const char *name, const char *const *choices) {
    const struct attribute *found = find_attribute(node, name);
    if (!found)
        return 0;
    REQUIRE(node->g, found->texts && found->count == 1, "its `%s` must be a string", name);
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], found->texts[0]) == 0)
            return i;
    refuse(node->g, "a `%s` of `%s` is not supported", name, printable(node->g, found->texts[0]));
}

struct integers constant_integers(struct graph *g, struct tensor *x) {
    if (!x)
        return (struct integers){0};
    REQUIRE(g, !is_real_type(x->type), "it needs integers, but is given %s",
            type_facts(x->type)->name);
    int64_t count = shape_elements(x->shape);
    return saturated_list(g, x->type, count && count <= MAX_LIST ? fold(g, x) : NULL, count);
}

int64_t constant_integer(struct graph *g, struct tensor *x) {
    struct integers list = constant_integers(g, x);
    REQUIRE(g, list.count == 1, "it needs one integer, but is given %d", list.count);
    return list.items[0];
}

double constant_real(struct graph *g, struct tensor *x, int64_t index) {
    REQUIRE(g, index < shape_elements(x->shape), "an input of shape %s has too few elements",
            shape_text(g, x->shape));
    union number value = read_element(x->type, fold(g, x), index);
    return is_real_type(x->type) ? value.real : (double)value.integer;
}

struct shape constant_shape(struct graph *g, struct tensor *x) {
    struct integers sizes = constant_integers(g, x);
    struct shape shape = {0};
    for (int axis = 0; axis < sizes.count; axis++)
        shape_append(g, &shape, sizes.items[axis]);
    return shape;
}

struct integers integers_operand(struct node *node, const char *name, size_t index) {
    struct integers list = saturated_attribute(node, name);
    return list.is_given ? list : constant_integers(node->g, optional_input(node, index));
}

int checked_axis(struct graph *g, int64_t axis, int rank) {
    REQUIRE(g, axis >= -rank && axis < rank, "there is no axis %" PRId64 " in %d dimensions", axis,
            rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int axis_attribute(struct node *node, int64_t otherwise, int rank) {
    return checked_axis(node->g, integer_attribute(node, "axis", otherwise), rank);
}

unsigned axis_set(struct graph *g, struct integers axes, int rank) {
    REQUIRE(g, rank <= MAX_RANK, "a tensor would have more than %d dimensions", MAX_RANK);
    unsigned set = 0;
    for (int i = 0; i < axes.count; i++)
        set |= 1u << checked_axis(g, axes.items[i], rank);
    return set;
}

void require_rank(struct graph *g, const struct tensor *x, int least, int greatest) {
    REQUIRE(g, x->shape.rank >= least, "an input of shape %s needs at least %d dimensions",
            shape_text(g, x->shape), least);
    REQUIRE(g, x->shape.rank <= greatest,
            "an input of shape %s has more than the %d dimensions that are supported",
            shape_text(g, x->shape), greatest);
}

void require_shape(struct graph *g, const struct tensor *x, struct shape shape) {
    REQUIRE(g, shapes_equal(x->shape, shape), "an input has the shape %s, but %s is wanted",
            shape_text(g, x->shape), shape_text(g, shape));
}

void require_same_type(struct graph *g, const struct tensor *a, const struct tensor *b) {
    REQUIRE(g, a->type == b->type, "its inputs are %s and %s, but must be of one type",
            type_facts(a->type)->name, type_facts(b->type)->name);
}
