// What the lowering of an operator works with: its node, and helpers that many share.
//
// A lowering reads the node's inputs and attributes, checks them, and defines its outputs. That is
// also how shapes are inferred. An attribute that it never reads is refused afterwards, so one that
// a newer opset adds cannot be ignored.
#ifndef TOOLS_GRAPH_OPERATORS_NODE_H
#define TOOLS_GRAPH_OPERATORS_NODE_H

#include "tools/graph/ir/ir.h"

struct node {
    struct graph *g;
    struct scope *scope;
    const char *type;
    const struct operator_entry *entry;
    int opset;
    struct tensor **inputs, **outputs; // NULL where one is left out
    const char *const *output_names;
    struct attribute *attributes;
    size_t input_count, output_count, attribute_count;
};

struct operator_entry {
    const char *type;
    void (*lower)(struct node *node);
    size_t most_inputs;
    const char *formula; // for lowerings that several operators share
    struct {
        const char *name;
        float value;
    } defaults[2];    // of attributes that the formula names
    const char *note; // for the manual
};

#define ANY_NUMBER SIZE_MAX

// Each is ended by an entry with no type.
extern const struct operator_entry elementwise_operators[], shape_operators[], layout_operators[],
    indexing_operators[], reduction_operators[], normalising_operators[], matrix_operators[],
    convolution_operators[], pooling_operators[], resize_operators[], sampling_operators[],
    quantising_operators[], recurrent_operators[], control_operators[], loss_operators[],
    generating_operators[], einsum_operators[], suppression_operators[], fourier_operators[];

// ---- From import/

void import_model(struct graph *g);
tensor_list lower_subgraph(struct node *node, const char *attribute, tensor_list inputs);
// Replaces the type and the shape by what the model declares for that output, where it does.
void declared_output(struct node *node, size_t index, enum type *type, struct shape *shape);

// ---- table.c and user.c

const struct operator_entry *find_operator(const char *type);
void lower_builtin(struct node *node, const struct operator_entry *entry);
void lower_user_operator(struct node *node, const char *file);
void describe_operators(struct isa_buffer *page);

// ---- node.c

struct integers {
    int count;
    const int64_t *items;
    bool is_given;
};

// The VALUE of NAME=VALUE if it has that name, else NULL.
const char *value_named(const char *option, const char *name);
bool is_operator(const struct node *node, const char *type);
struct tensor *input(struct node *node, size_t index);
struct tensor *optional_input(const struct node *node, size_t index);
struct tensor *real_input(struct node *node, size_t index);
struct tensor *index_input(struct node *node, size_t index);
bool wants_output(const struct node *node, size_t index);
void set_output(struct node *node, size_t index, struct tensor *value);

// NULL if it is absent. Finding one counts as reading it.
const struct attribute *find_attribute(struct node *node, const char *name);
// Integers are kept within 32 bits, so that the product of two cannot overflow.
int64_t integer_attribute(struct node *node, const char *name, int64_t otherwise);
struct integers integers_attribute(struct node *node, const char *name);
int64_t required_integer(struct node *node, const char *name);
float real_attribute(struct node *node, const char *name, float otherwise);
// The value's place among the choices, which end in NULL. The first is the default.
int choice_attribute(struct node *node, const char *name, const char *const *choices);
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

// The elements of a tensor that must be known while compiling, saturated to 32 bits. It may be
// NULL.
struct integers constant_integers(struct graph *g, struct tensor *x);
int64_t constant_integer(struct graph *g, struct tensor *x);
double constant_real(struct graph *g, struct tensor *x, int64_t index);
struct shape constant_shape(struct graph *g, struct tensor *x);
// An operand that was an attribute in older opsets, and is an input in newer ones.
struct integers integers_operand(struct node *node, const char *name, size_t index);

// Counts a negative axis from the end.
int checked_axis(struct graph *g, int64_t axis, int rank);
int axis_attribute(struct node *node, int64_t otherwise, int rank);
// A bit for each axis.
unsigned axis_set(struct graph *g, struct integers axes, int rank);
void require_rank(struct graph *g, const struct tensor *x, int least, int greatest);
void require_shape(struct graph *g, const struct tensor *x, struct shape shape);
void require_same_type(struct graph *g, const struct tensor *a, const struct tensor *b);

// ---- views.c

#define SHAPE(...)                                                                                 \
    ((struct shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
#define INDEX(...) ((struct index){{__VA_ARGS__}})

struct shape with_size(struct graph *g, struct shape shape, int axis, int64_t size);
struct shape with_new_axis(struct graph *g, struct shape shape, int axis, int64_t size);
struct shape without_axes(struct shape shape, unsigned axes);
struct shape broadcast_shapes(struct graph *g, struct shape a, struct shape b);
struct index with_position(struct index index, int axis, struct expr *position);

// The element of `x` at a stage's own axes, when `x` is broadcast to the stage's shape.
struct expr *element_in(struct graph *g, struct tensor *x, struct shape shape);
struct expr *element(struct graph *g, struct tensor *x);
struct expr *only_element(struct graph *g, struct tensor *x);
// A position that comes from data: counted from the end if it is negative, and checked.
struct expr *checked_position(struct graph *g, struct expr *position, int64_t size);

struct tensor *reshaped(struct graph *g, struct tensor *x, struct shape shape);
// Axis i of the result is axis order[i] of `x`.
struct tensor *transposed(struct graph *g, struct tensor *x, const int *order);
struct tensor *with_axis_moved(struct graph *g, struct tensor *x, int from, int to);
struct tensor *with_rank(struct graph *g, struct tensor *x, int rank);
struct tensor *sliced(struct graph *g, struct tensor *x, int axis, int64_t start, int64_t count);
// The slice at one position, without that axis.
struct tensor *picked(struct graph *g, struct tensor *x, int axis, int64_t position);
// A vector, shaped so that it lies along `axis` of a tensor of that shape. One element fits any.
struct tensor *along_axis(struct graph *g, struct tensor *vector, struct shape shape, int axis);
struct tensor *concatenated(struct graph *g, tensor_list parts, int axis);
struct tensor *stacked(struct graph *g, tensor_list parts, int axis);
struct tensor *converted(struct graph *g, struct tensor *x, enum type type);
struct tensor *pinned_copy(struct graph *g, struct tensor *x);
// A copy, unless it is pinned already.
struct tensor *pinned(struct graph *g, struct tensor *x);
// The type in which such values are added up.
enum type accumulator_type(const struct expr *value);

// ---- reductions.c and normalising.c

// Reduces `value`, an expression over `shape`. The reduced axes stay, with a size of 1. Reals are
// reduced in FP32, and narrow integers in 32 bits.
struct tensor *reduced(struct graph *g, enum op op, struct shape shape, struct expr *value,
                       unsigned axes);
struct tensor *mean_over(struct graph *g, struct shape shape, struct expr *value, unsigned axes);
struct tensor *position_of_extreme(struct graph *g, struct tensor *x, int axis, enum op op,
                                   bool takes_last);
struct tensor *log_softmax(struct graph *g, struct tensor *x, int axis);

// ---- rounding.c and matrices.c

// real = (integers - zero) x scale, where both broadcast to the integers. `zero` may be NULL.
struct quantised {
    struct tensor *integers, *scale, *zero;
};

// Whether it has one positive scale and one zero point, both known while compiling.
bool has_one_known_scale(struct graph *g, const struct quantised *own);

// The reals of that type which they stand for.
struct tensor *from_integers(struct graph *g, struct quantised own, enum type type);

// A side of a product, as the MAC units will take it: real = values x scale. `scale` may be NULL.
struct factor {
    struct tensor *values, *scale;
};

enum product_use { FOR_MATRIX, FOR_CONVOLUTION, FOR_DEPTHWISE };

// Rounds both sides to the precision. Each may have a scale of its own for each position along the
// axes that are not in its set. The right side is the weights, and has `depth` terms for each sum.
void round_factors(struct graph *g, enum product_use use, struct factor *left, unsigned left_axes,
                   struct factor *right, unsigned right_axes, int64_t depth);
// Integers less their zero point, in the narrowest type that holds them. `zero` may be NULL.
struct tensor *centred(struct graph *g, struct tensor *integers, struct tensor *zero);
// An integer sum times the scales of its two sides.
struct expr *dequantised(struct graph *g, struct expr *sum, struct expr *left, struct expr *right);
bool suit_mac_units(const struct tensor *left, const struct tensor *right);
// Marks a sum of products of loads from two such tensors, which are pinned. The PEs will each hold
// a run of the second, and runs of the first will be broadcast.
struct expr *on_mac_units(struct graph *g, struct expr *sum);
// Rounds to the nearest integer of `type`, as QuantizeLinear does.
struct expr *quantised_value(struct graph *g, struct expr *scaled, struct expr *zero,
                             enum type type);
// `a` times the transpose of `b`, in the last two axes. Integers give int32, and reals float32.
struct tensor *times_transposed(struct graph *g, struct tensor *a, struct tensor *b);

// Of the same types, for ONNX's MatMul.
struct tensor *matrix_product(struct graph *g, struct tensor *a, struct tensor *b);

// ---- windows.c and convolutions.c

enum { MAX_SPATIAL = 3 };

// How a convolution's or pooling's window moves along each spatial axis.
struct window {
    int count;
    struct window_axis {
        int64_t input, output, kernel, stride, dilation, before, after;
        int64_t spacing; // between the input's elements: the stride of a transposed convolution
    } axes[MAX_SPATIAL];
};

// `weights` may be NULL; the kernel's shape is then an attribute.
struct window read_window(struct node *node, struct shape input, const struct shape *weights);
struct window read_transposed_window(struct node *node, struct shape input, struct shape weights);
struct shape window_output(struct graph *g, const struct window *window, int64_t batch,
                           int64_t channels);
// Without the bias. Integers give int32, and reals float32.
struct tensor *convolution(struct node *node, struct tensor *x, struct tensor *weights);
// Of reals, with the bias, on the library's routine. It is NULL if that does not suit.
struct tensor *fast_convolution(struct node *node, struct tensor *x, struct tensor *weights,
                                struct tensor *bias);

#endif
