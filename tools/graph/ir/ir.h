// What every operator is lowered to.
//
// A graph is a list of stages. A stage runs over a box of indices, and at each one stores the value
// of a scalar expression in a tensor:
//
//     y[i, j] = max(sum over k of a[i, k] * b[j, k], 0)
//
// So a transpose, a pooling window and an activation differ only in their expressions. Folding
// constants evaluates a stage, fusing two substitutes one in the other, and the C prints it.
//
// Every load is of an element that exists: an operator that may reach outside clamps the index and
// selects afterwards. Expressions therefore have no control flow, and equal ones are one object.
#ifndef TOOLS_GRAPH_IR_IR_H
#define TOOLS_GRAPH_IR_IR_H

#include "tools/graph/graph.h"

enum {
    MAX_RANK = EPU_MAX_RANK,
    MAX_ELEMENTS = 1 << 29,     // so that a tensor's bytes on the device can be counted in an int
    MAX_STAGES = 1 << 18,       // after functions and loops are unrolled
    MAX_INPUT_AS_CONSTANT = 64, // elements
};

// ---- Types and shapes

// These have ONNX's numbers.
enum type {
    TYPE_F32 = 1,
    TYPE_U8,
    TYPE_I8,
    TYPE_U16,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_BOOL = 9,
    TYPE_F16,
    TYPE_F64,
    TYPE_U32,
    TYPE_U64,
};

enum { ONNX_BFLOAT16 = 16 }; // is taken as TYPE_F32

// How a value is computed. KIND_LONG has 64 bits while compiling. On the device it has 32, and
// traps if it overflows them. A truth value is a KIND_INT of 0 or 1.
enum kind { KIND_INT, KIND_UNSIGNED, KIND_LONG, KIND_REAL };

struct type_facts {
    const char *name, *c_name;
    epu_file_type file_type;
    enum kind kind;
    int bytes; // in ONNX, and so in a tensor's `data`
    epu_type device_type;
    int64_t least, greatest;
};

struct shape {
    int rank;
    int64_t size[MAX_RANK];
};

union number {
    int64_t integer;
    float real;
};

struct graph;

// Refuses the types that the device lacks.
enum type type_from_onnx(struct graph *g, int64_t code);
const struct type_facts *type_facts(enum type type);
int64_t device_bytes(enum type type);
union number read_element(enum type type, const void *data, int64_t index);
void write_element(enum type type, void *data, int64_t index, union number value);
// Each gives a run of elements as floats.
void widen_reals(enum type type, const void *data, int64_t first, int64_t count, float *to);
void widen_bfloat16(const void *data, int64_t first, int64_t count, float *to);
void store_reals(enum type type, void *data, int64_t first, int64_t count, const float *from);

int64_t shape_elements(struct shape shape);
bool shapes_equal(struct shape a, struct shape b);
void shape_append(struct graph *g, struct shape *shape, int64_t size);
const char *shape_text(struct graph *g, struct shape shape);

static inline bool is_real_type(enum type type) {
    return type_facts(type)->kind == KIND_REAL;
}

static inline int64_t least_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greatest_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

// ---- Expressions

enum op {
    OP_NONE,
    OP_CONSTANT,
    OP_VARIABLE, // `value` is its number
    OP_LOAD,     // from `tensor`, with an argument for each axis
    OP_FETCH,    // a load after tiling: the element at an offset in the window numbered `value`
    OP_REDUCE,   // combines its second argument over its first, a variable, by the op in `value`
    OP_DOT,      // its argument, a sum of products of two loads, which the MAC units may compute
    OP_CHECK,    // its first argument; traps with `text` unless the second is true
    OP_SELECT,
    // The two ends of a rounded product. On the device they skip most of FP32's special cases.
    OP_QUANTISE,   // a real times a positive one, as the nearest int, which is at most `value` in
                   // size
    OP_DEQUANTISE, // an int times two reals
    OP_CAST,
    OP_MATH, // the function numbered `value`
    OP_BITS,
    OP_FROM_BITS,
    OP_HALF,    // rounds to FP16
    OP_NEAREST, // rounds to an int, to even, saturating
    OP_NEGATE,
    OP_ABS,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_POWER,
    OP_MIN,
    OP_MAX,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
};

// The numbers of variables. Each of the first three groups has one for each axis.
enum {
    VARIABLE_AXIS = 0,
    VARIABLE_TILE = 8,   // which tile
    VARIABLE_LOCAL = 16, // where in the tile
    VARIABLE_LANE = 24,  // the same, as one number
    VARIABLE_REDUCED = 32,
};

struct expr {
    enum op op;
    enum kind kind;
    union number value;
    struct tensor *tensor;
    const char *text;
    int count;
    struct expr *arguments[MAX_RANK];

    int64_t least,
        greatest;       // of a KIND_INT; a KIND_REAL has a `least` of 0 if it is never negative
    uint64_t variables; // a bit for each that it may depend on; reduced ones share bits
    int size;           // written out as a tree, up to a limit
    bool reduces, has_dot, is_varying; // the last: it loads from a tensor that is not constant

    uint32_t id;
    struct expr *next_alike;
    uint64_t visit; // `note` belongs to the walk with this number
    void *note;
};

struct index {
    struct expr *at[MAX_RANK];
};

struct math_function {
    const char *name;
    float (*compute)(float);
};

extern const struct math_function math_functions[]; // ended by one with no name

// The result of `form`'s operation on numbers.
union number compute_number(const struct expr *form, union number a, union number b);
union number reduction_start(enum op op, enum kind kind);

// Finds or makes the expression with `form`'s first members, as it is.
struct expr *expr_intern(struct graph *g, struct expr form);
// The same, but simplified.
struct expr *expr_make(struct graph *g, struct expr form);

struct expr *expr_number(struct graph *g, enum kind kind, union number value);
struct expr *expr_integer(struct graph *g, int64_t value);
struct expr *expr_real(struct graph *g, double value);
// It runs from 0 to `extent` - 1, so with an extent of 1 it is the constant 0.
struct expr *expr_variable(struct graph *g, int64_t number, int64_t extent);
struct expr *expr_reduced_variable(struct graph *g, int64_t extent);
struct expr *expr_cast(struct graph *g, struct expr *x, enum kind kind);
// The value that `x` has once it is stored in that type.
struct expr *expr_convert(struct graph *g, struct expr *x, enum type type);
struct expr *expr_unary(struct graph *g, enum op op, struct expr *x);
struct expr *expr_binary(struct graph *g, enum op op, struct expr *a, struct expr *b);
struct expr *expr_select(struct graph *g, struct expr *condition, struct expr *a, struct expr *b);
struct expr *expr_check(struct graph *g, struct expr *x, struct expr *holds, const char *message);
struct expr *expr_reduce(struct graph *g, enum op op, struct expr *variable, struct expr *body);

static inline bool is_integer(const struct expr *x, int64_t value) {
    return x->op == OP_CONSTANT && x->kind != KIND_REAL && x->value.integer == value;
}

// Whether a KIND_INT may have wrapped, as far as its range tells.
static inline bool may_wrap(const struct expr *x) {
    return x->least == INT32_MIN && x->greatest == INT32_MAX;
}

// ---- Sums of multiples, the form in which indices are simplified

enum { MAX_TERMS = 32 };

struct linear {
    int count;
    struct term {
        struct expr *atom;
        int64_t factor;
    } terms[MAX_TERMS];
    int64_t constant;
    bool is_too_long;
};

struct linear linear_of(struct expr *x);
// The simplest form of an operation on KIND_INT, or NULL if it is that already.
struct expr *simplify_index(struct graph *g, struct expr *form);

// ---- Walks

// Rebuilds `x` from the leaves up. `change` gets each part with its new arguments, and returns it
// or what replaces it.
typedef struct expr *expr_changer(struct graph *g, struct expr *x, void *context);
struct expr *expr_rewrite(struct graph *g, struct expr *x, expr_changer *change, void *context);
struct expr *expr_replace(struct graph *g, struct expr *x, struct expr *old, struct expr *new);
// Replaces the variables from `first` up by those entries of `by` that are not NULL.
struct expr *expr_substitute(struct graph *g, struct expr *x, int first, const struct index *by);

typedef ISA_VECTOR(struct expr *) expr_list;

// Appends each distinct part of `x`, arguments first.
void expr_parts(struct graph *g, struct expr *x, expr_list *parts);
// Roughly how many operations one evaluation takes.
double expr_work(const struct expr *x);

// ---- Formulas: expressions written as in C

// FORMULA(g, "max(x * scale, 0)", load(...), 0.5) gives the names, in the order that they first
// appear, the values that follow: expressions or C numbers. Operands are promoted as in C.
#define FORMULA(g, text, ...)                                                                      \
    formula_of(                                                                                    \
        g, text,                                                                                   \
        (struct expr *[]){FORMULA_PICK(__VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, )(g, __VA_ARGS__), NULL})
#define FORMULA_PICK(a, b, c, d, e, f, h, count, ...) FORMULA_##count
#define FORMULA_1(g, x)                                                                            \
    _Generic((x), struct expr *                                                                    \
             : expr_itself, float                                                                  \
             : expr_real, double                                                                   \
             : expr_real, default                                                                  \
             : expr_integer)(g, x)
#define FORMULA_2(g, x, ...) FORMULA_1(g, x), FORMULA_1(g, __VA_ARGS__)
#define FORMULA_3(g, x, ...) FORMULA_1(g, x), FORMULA_2(g, __VA_ARGS__)
#define FORMULA_4(g, x, ...) FORMULA_1(g, x), FORMULA_3(g, __VA_ARGS__)
#define FORMULA_5(g, x, ...) FORMULA_1(g, x), FORMULA_4(g, __VA_ARGS__)
#define FORMULA_6(g, x, ...) FORMULA_1(g, x), FORMULA_5(g, __VA_ARGS__)
#define FORMULA_7(g, x, ...) FORMULA_1(g, x), FORMULA_6(g, __VA_ARGS__)

static inline struct expr *expr_itself(struct graph *g, struct expr *x) {
    (void)g;
    return x;
}

struct expr *formula_of(struct graph *g, const char *text, struct expr *const *values);
// The same, asking once for the value of each name.
typedef struct expr *formula_resolver(void *context, const char *name);
struct expr *formula_with(struct graph *g, const char *text, formula_resolver *resolve,
                          void *context);

// ---- Tensors and stages

enum place { PLACE_NONE, PLACE_OCM, PLACE_SCRATCH, PLACE_WEIGHTS, PLACE_INPUT, PLACE_OUTPUT };

// What a tensor is as a whole, where that is hard to read off its stages.
struct meaning {
    enum { MEANS_PRODUCT, MEANS_SUM, MEANS_SOFTMAX } kind;
    struct tensor *x, *y; // a product is x times the transpose of y, both of its own rank
    unsigned axes;        // of the others
};

struct tensor {
    const char *name; // NULL for one that lowering made
    enum type type;
    struct shape shape;
    ISA_VECTOR(struct stage *) stages;
    const void *data;  // row-major, once it is known
    struct expr *view; // if it only rearranges another: what stands for a load of it
    bool is_constant, is_non_negative;
    bool is_updated; // an argument that is both read and written
    bool is_padded;  // its true size depends on the data, so only the caller may read it
    bool is_pinned;  // it must be in memory, in its present order
    const struct sequence *sequence;   // if it has no elements, and stands for a list of tensors
    const struct quantised *quantised; // the integers that DequantizeLinear made it from
    const struct rounding *rounding;   // how it was last rounded for the MAC units
    const struct meaning *meaning;
    struct memo *memos; // what sequences/ has made from it
    // A constant with neither data nor stages has this function, which `fold` calls with `recipe`.
    void (*fill)(struct graph *g, void *recipe, void *data);
    // Or this one, if it is real and any run of it can be had without the rest.
    void (*read)(const void *recipe, int64_t first, int64_t count, float *to);
    void *recipe;
    struct file_part {
        const void *start;
        size_t bytes;
    } mapped;                    // the part of a mapped file that its data comes from
    const struct tensor *pooled; // if it is a max pool: of what,
    const struct window *pool;   // and over which window

    // The plan
    bool needs_ddr;
    ISA_VECTOR(struct stage *) readers;
    int inner_axis; // this one runs fastest in memory, and the rest keep their order
    enum place place;
    int bank;       // of the weights
    int64_t offset; // in bytes; for an input or output, its number among the arguments
};

// A node of the model, and those fused into it: one region of the profile.
struct layer {
    const char *name, *type;
    const char *fused; // such as "+Add+Relu"
    bool has_product;  // so the precision bears on it
};

typedef ISA_VECTOR(struct tensor *) tensor_list;
struct writer;

// A stage that is a routine of the library, or an operator from the user's own file.
struct call {
    tensor_list inputs, outputs; // all are pinned; an input that is left out is NULL

    // Writes the body of the step's function, once every tensor has its place. Every core runs it.
    void (*write)(struct writer *out, const struct call *call);
    const char *header; // that the body needs, such as "epu/graph.h"; it may be NULL
    const void *plan;   // whatever else `write` needs to know

    // For a routine that places its own buffers, in the OCM from `free_from` up.
    int64_t least_work, free_from;
    int64_t held_lrm; // bytes that it keeps from a step just before it that asks for as many

    // Only for a user's operator
    const char *function;
    const struct attribute *attributes;
    size_t attribute_count;
};

struct attribute {
    const char *name;
    size_t count;
    const int64_t *integers; // one of these five is set, unless it is an empty list
    const float *reals;
    const char *const *texts;
    struct tensor *tensor;
    const void *graph;
    bool was_read;
};

struct stage {
    struct layer *layer;
    struct tensor *target;
    struct shape domain;
    struct index at; // where in the target
    struct expr *value;
    bool scatters;     // else `at` is each axis plus a constant
    enum op combine;   // how a scatter joins the value to what is there; OP_NONE replaces it
    struct call *call; // if set, none of the above but `layer` is
    size_t position;
    bool has_changed_layer; // by fusion
};

struct graph {
    const struct graph_request *request;
    struct graph_program *program;
    struct isa_pool *pool;
    struct isa_arena arena;
    epu_error *error;
    struct layer *layer; // the one being worked on, for messages

    ISA_VECTOR(struct stage *) stages;
    tensor_list arguments; // the inputs, then the outputs
    int64_t activation_bytes, scratch_bytes, work_bytes;

    expr_list buckets;
    uint32_t expr_count;
    int64_t reduced_count, folding_work;
    uint64_t visits;
};

// Whether the sides of products are FP16.
static inline bool multiplies_halves(const struct graph *g) {
    return g->request->precision == GRAPH_WIDE || g->request->precision == GRAPH_F16;
}

// Ends the compilation, with a message that names the file and the layer.
_Noreturn void refuse(struct graph *g, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define REQUIRE(g, condition, ...) ((condition) ? (void)0 : refuse(g, __VA_ARGS__))

void *graph_allocate(struct graph *g, size_t count, size_t size);
#define NEW(g, type, count) ((type *)graph_allocate(g, count, sizeof(type)))
const char *graph_text(struct graph *g, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// A name from the model, shortened, and with nothing that could end a string or a comment.
const char *printable(struct graph *g, const char *name);
void report_progress(struct graph *g, const char *step, size_t done, size_t total);

struct tensor *new_tensor(struct graph *g, enum type type, struct shape shape);
struct tensor *constant_tensor(struct graph *g, enum type type, struct shape shape,
                               const void *data);
// The variables of a stage over that shape.
struct index axes_of(struct graph *g, struct shape shape);
struct expr *load(struct graph *g, struct tensor *x, struct index index);
// A tensor whose element at axes_of(shape) is `value`.
struct tensor *define(struct graph *g, enum type type, struct shape shape, struct expr *value);
// The same, for one that is never fused into its readers.
struct tensor *define_pinned(struct graph *g, enum type type, struct shape shape,
                             struct expr *value);
// Adds to the stages of a new_tensor, all of which come before anything loads from it.
void add_stage(struct graph *g, struct stage stage);
void give_meaning(struct graph *g, struct tensor *x, struct meaning meaning);
// Adds a stage that fills the call's outputs, each of which is a new_tensor.
void add_call(struct graph *g, struct call call);
// The distinct parts of a stage's value and index. The caller clears the list.
expr_list stage_parts(struct graph *g, const struct stage *stage);

// Computes a tensor's `data`. It may depend on small inputs whose values were given.
const void *fold(struct graph *g, struct tensor *x);
// The same, but it puts the elements in zeroed memory of the caller's, and keeps no copy.
void fold_into(struct graph *g, struct tensor *x, void *to);
// For `fold`: a quick way with a stage that only transposes or rounds a matrix of reals.
bool copies_matrix(const struct stage *stage);
void copy_matrix(struct graph *g, const struct stage *stage, void *data);
// Gives a run of a constant's elements. It folds the whole only if it must.
void read_reals(struct graph *g, struct tensor *x, int64_t first, int64_t count, float *to);
// Lets the host drop the pages that it has read from a mapped file. They can be read again.
void release_pages(const struct tensor *x);
// Does that, and frees what `fold` computed.
void forget_data(struct graph *g, struct tensor *x);

#endif
