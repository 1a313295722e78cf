// The body of a function that calls a user's operator, as <epu/operator.h> describes.
#include "tools/graph/emit/emit.h"

#include <string.h>

static const char *type_constant(enum type type) {
    static const char *const names[] = {
        [EPU_U8] = "EPU_UINT8",    [EPU_I8] = "EPU_INT8",    [EPU_U16] = "EPU_UINT16",
        [EPU_I16] = "EPU_INT16",   [EPU_U32] = "EPU_UINT32", [EPU_I32] = "EPU_INT32",
        [EPU_F16] = "EPU_FLOAT16", [EPU_F32] = "EPU_FLOAT32"};
    return names[type_facts(type)->device_type];
}

// Octal escapes keep any byte of a name from meaning something in C.
static const char *string_literal(struct graph *g, const char *text) {
    char *literal = NEW(g, char, 4 * strlen(text) + 3), *end = literal;
    *end++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_plain = *at >= ' ' && *at <= '~' && !strchr("\"\\?", *at);
        end += snprintf(end, 5, is_plain ? "%c" : "\\%03o", *at);
    }
    *end = '"';
    return literal;
}

// Gives a tensor in DDR its room in `work`, and returns the tensor's address.
static const char *address_of(struct writer *out, struct tensor *x, int64_t *used) {
    int64_t start = *used;
    if (x->place == PLACE_OCM)
        return graph_text(out->g, "activations + %" PRId64, x->offset);
    *used += aligned_bytes(tensor_bytes(x));
    return graph_text(out->g, "work + %" PRId64, start);
}

static const char **write_tensors(struct writer *out, const char *name,
                                  struct tensor *const *tensors, size_t count, int64_t *used) {
    struct graph *g = out->g;
    const char **addresses = NEW(g, const char *, count);
    write_line(out, "static const struct epu_tensor %s[] = {", name);
    for (size_t i = 0; i < count; i++) {
        struct tensor *x = tensors[i];
        if (!x) {
            write_line(out, "    {0},");
            continue;
        }
        const char *shape = shape_text(g, x->shape);
        addresses[i] = address_of(out, x, used);
        write_line(out, "    {%s, %s, %" PRId64 ", %d, {%.*s}},", addresses[i],
                   type_constant(x->type), shape_elements(x->shape), x->shape.rank,
                   (int)strlen(shape) - 2, shape + 1);
    }
    write_line(out, "};");
    return addresses;
}

static void write_attribute_values(struct writer *out, const struct attribute *attribute,
                                   size_t number) {
    if (!attribute->integers && !attribute->reals)
        return;
    write_line(out, "static const %s values%zu[] = {", attribute->reals ? "float" : "int32_t",
               number);
    for (size_t i = 0; i < attribute->count; i++)
        write_line(out, "    %s,",
                   write_bare_value(out, attribute->reals
                                             ? expr_real(out->g, attribute->reals[i])
                                             : expr_integer(out->g, attribute->integers[i])));
    write_line(out, "};");
}

static void write_attributes(struct writer *out, const struct call *call) {
    struct graph *g = out->g;
    for (size_t i = 0; i < call->attribute_count; i++)
        write_attribute_values(out, &call->attributes[i], i);
    write_line(out, "static const struct epu_attribute attributes[] = {");
    for (size_t i = 0; i < call->attribute_count; i++) {
        const struct attribute *each = &call->attributes[i];
        const char *value =
            each->texts   ? graph_text(g, ".text = %s", string_literal(g, each->texts[0]))
            : each->count ? graph_text(g, ".%s = values%zu", each->reals ? "floats" : "ints", i)
                          : "";
        write_line(out, "    {.name = %s, .count = %zu, %s},", string_literal(g, each->name),
                   each->count, value);
    }
    write_line(out, "};");
}

static void write_copies(struct writer *out, struct tensor *const *tensors, size_t count,
                         const char **addresses, bool is_inward) {
    for (size_t i = 0; i < count; i++) {
        if (!tensors[i] || tensors[i]->place == PLACE_OCM)
            continue;
        const char *operand = operand_name(out, tensors[i]);
        const char *ddr = graph_text(out->g, "%s_buffer, %s_at", operand, operand);
        write_line(out, "dma_%s_at(%s, %s, %" PRId64 ");", is_inward ? "in" : "out",
                   is_inward ? addresses[i] : ddr, is_inward ? ddr : addresses[i],
                   tensor_bytes(tensors[i]));
    }
    write_line(out, "dma_wait();");
}

void write_call(struct writer *out, const struct call *call) {
    struct graph *g = out->g;
    int64_t used = 0;
    const char **inputs =
        write_tensors(out, "inputs", call->inputs.items, call->inputs.count, &used);
    const char **outputs =
        write_tensors(out, "outputs", call->outputs.items, call->outputs.count, &used);
    REQUIRE(g, used <= work_room(g),
            "an --op gets its tensors whole, which needs %" PRId64
            " bytes of OCM, but only %" PRId64 " are free",
            used, work_room(g));
    g->work_bytes = greatest_of(g->work_bytes, used);
    write_attributes(out, call);
    write_line(out,
               "static const struct epu_node node = {inputs, outputs, attributes, %zu, %zu, %zu};",
               call->inputs.count, call->outputs.count, call->attribute_count);
    if (g->request->machine.cores > 1)
        write_line(out, "FIRST_CORE_ONLY;");
    write_copies(out, call->inputs.items, call->inputs.count, inputs, true);
    write_line(out, "epu_operator_%s(&node);", call->function);
    write_line(out, "pe_sync();");
    write_copies(out, call->outputs.items, call->outputs.count, outputs, false);
}
