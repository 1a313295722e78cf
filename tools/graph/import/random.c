// Makes up the weights that a model lacks, so that it can be timed.
//
// The nodes that read an initialiser tell what it is for, and so what values keep the activations
// in a sane range. One whose values could change the work that is done, such as a shape or a mask,
// is refused.
#include "tools/base/random.h"
#include "tools/graph/import/import.h"

#include <math.h>
#include <string.h>

// Each run of a tensor is copied from some place in one table of noise, which is far quicker than
// drawing billions of numbers.
enum { RUN = 256, NOISE_STARTS = 1 << 14, MOST_STEPS = 256 };

// In the order in which one gives way to another, where a tensor has several.
enum role {
    UNUSED,
    OFFSET,
    FACTOR,
    WEIGHT,
    QUANTISED,
    STEP,      // of quantisation
    ZERO,      // a zero point
    POSITIONS, // in a constant table
    DECISIVE,
};

// A letter for each input: the role's first, but `r` where the node only rearranges it, and `t` for
// a step. An operator that is not here takes reals as factors.
static const struct {
    const char *types, *inputs;
} readers[] = {
    {"Cast Expand Flatten Identity Reshape Slice Split Squeeze Tile Transpose Unsqueeze", "rd"},
    {"Concat", "r"},
    {"Shape Size", "u"},
    {"CastLike", "ru"},
    {"Add Sub Sum", "o"},
    {"Conv ConvTranspose Gemm", "wwo"},
    {"Einsum MatMul", "w"},
    {"GRU LSTM RNN", "wwwodo"},
    {"BatchNormalization", "ffoof"},
    {"GroupNormalization InstanceNormalization LayerNormalization", "ffo"},
    {"Gather GatherElements", "rp"},
    {"DequantizeLinear", "qtz"},
    {"QuantizeLinear", "wtz"},
    {"ConvInteger MatMulInteger", "qqz"},
    {"QLinearConv QLinearMatMul", "qtzqtztzq"},
    {"Clip NonMaxSuppression Pad Pow Resize Upsample", "fd"},
    {"Equal Greater GreaterOrEqual Less LessOrEqual OneHot Range Where", "d"},
};

static bool is_among(struct graph *g, const char *types, const Onnx__NodeProto *node) {
    return strstr(graph_text(g, " %s ", types),
                  graph_text(g, " %s ", text_or_empty(node->op_type)));
}

// The last letter serves any further inputs.
static char letter_of(struct graph *g, const Onnx__NodeProto *node, size_t input) {
    for (size_t i = 0; i < ISA_COUNT(readers); i++)
        if (is_among(g, readers[i].types, node))
            return readers[i]
                .inputs[least_of((int64_t)input, (int64_t)strlen(readers[i].inputs) - 1)];
    return 'f';
}

struct search {
    struct graph *g;
    const Onnx__GraphProto *graph;
    const struct tensor *x;
    enum role role;
    const Onnx__NodeProto *reader; // that gave it
    int steps_left;
};

static bool is_vector(const struct tensor *x) {
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (x->shape.size[axis] == shape_elements(x->shape))
            return true;
    return x->shape.rank == 0;
}

// Whether it is an initialiser, or one rearranged.
static bool is_table(const struct search *search, const char *name) {
    const Onnx__GraphProto *graph = search->graph;
    for (size_t i = graph->n_node; i-- > 0;) {
        const Onnx__NodeProto *node = graph->node[i];
        if (node->n_output && node->n_input && strcmp(node->output[0], name) == 0 &&
            letter_of(search->g, node, 0) == 'r')
            name = node->input[0];
    }
    for (size_t i = 0; i < graph->n_initializer; i++)
        if (strcmp(text_or_empty(graph->initializer[i]->name), name) == 0)
            return true;
    return false;
}

static bool reads(const Onnx__NodeProto *node, const char *name) {
    for (size_t i = 0; i < node->n_input; i++)
        if (strcmp(node->input[i], name) == 0)
            return true;
    return false;
}

static bool leads_to_softmax(const struct search *search, const Onnx__NodeProto *sum) {
    for (size_t i = 0; i < search->graph->n_node && sum->n_output; i++) {
        const Onnx__NodeProto *node = search->graph->node[i];
        if (!reads(node, sum->output[0]))
            continue;
        if (is_among(search->g, "Softmax", node))
            return true;
        if (is_among(search->g, "Add Cast Max Reshape Where", node))
            sum = node;
    }
    return false;
}

static enum role role_in(const struct search *search, const Onnx__NodeProto *node, char letter) {
    static const char letters[] = "uofwqtzpd";
    enum role role = (enum role)(strchr(letters, letter) - letters);
    if (role == POSITIONS)
        return is_table(search, node->input[0]) ? POSITIONS : DECISIVE;
    if (role == OFFSET && !is_vector(search->x) && leads_to_softmax(search, node))
        return DECISIVE;
    bool needs_reals = role == OFFSET || role == FACTOR || role == WEIGHT;
    return needs_reals && !is_real_type(search->x->type) ? DECISIVE : role;
}

static void note_role(struct search *search, const Onnx__NodeProto *node, enum role role) {
    if (role > search->role) {
        search->role = role;
        search->reader = node;
    }
}

static void follow_readers(struct search *search, const char *name);

static void follow_input(struct search *search, const Onnx__NodeProto *node, size_t input) {
    char letter = letter_of(search->g, node, input);
    bool is_real = is_real_type(search->x->type);
    if (letter != 'r') {
        note_role(search, node, role_in(search, node, letter));
    } else if (is_real && is_among(search->g, "Gather GatherElements", node)) {
        note_role(search, node, WEIGHT);
    } else if (search->steps_left-- <= 0) {
        note_role(search, node, is_real ? FACTOR : DECISIVE);
    } else {
        for (size_t i = 0; i < node->n_output; i++)
            follow_readers(search, node->output[i]);
    }
}

static void follow_readers(struct search *search, const char *name) {
    for (size_t i = 0; *name && i < search->graph->n_node; i++) {
        const Onnx__NodeProto *node = search->graph->node[i];
        for (size_t input = 0; input < node->n_input; input++)
            if (strcmp(node->input[input], name) == 0)
                follow_input(search, node, input);
    }
}

// ---- The values

struct noise {
    const float *table;
    uint64_t seed;
    float middle, spread;
    const struct tensor *tensor;
};

// Each is a sum of four uniform numbers: nearly normal, with a deviation of 1, and within 3.5.
static const float *noise_table(struct importer *importer) {
    if (importer->noise)
        return importer->noise;
    float *table = NEW(importer->g, float, NOISE_STARTS + RUN);
    uint64_t state = 0;
    for (int i = 0; i < NOISE_STARTS + RUN; i++) {
        double sum = 0;
        for (int term = 0; term < 4; term++)
            sum += splitmix_unit(&state);
        table[i] = (float)((sum - 2) * sqrt(3));
    }
    return importer->noise = table;
}

static void read_noise(const void *recipe, int64_t first, int64_t count, float *restrict to) {
    const struct noise *noise = recipe;
    for (int64_t at = first, end = first + count; at < end;) {
        uint64_t state = noise->seed + (uint64_t)(at / RUN);
        const float *from = noise->table + epu_random(&state) % NOISE_STARTS + at % RUN;
        int64_t length = least_of(RUN - at % RUN, end - at);
        for (int64_t i = 0; i < length; i++)
            to[at - first + i] = noise->middle + noise->spread * from[i];
        at += length;
    }
}

static void fill_integers(struct graph *g, void *recipe, void *data) {
    const struct noise *noise = recipe;
    (void)g;
    for (int64_t i = 0, count = shape_elements(noise->tensor->shape); i < count; i++) {
        float value;
        read_noise(noise, i, 1, &value);
        write_element(noise->tensor->type, data, i, (union number){(int64_t)value});
    }
}

// At least the terms in a sum, whichever way round a matrix is, so that no layer amplifies.
static double terms_in(struct shape shape) {
    if (shape.rank > 2)
        return (double)shape_elements(without_axes(shape, 1));
    return (double)greatest_of(greatest_of(shape.size[0], shape.size[1]), 1);
}

static struct noise noise_for(const struct tensor *x, enum role role) {
    float centre = x->type == TYPE_U8 ? 128 : 0;
    switch (role) {
    case UNUSED:
    case FACTOR:
        if (is_vector(x))
            return (struct noise){.middle = 1, .spread = 0.05f};
        // fall through
    case WEIGHT:
        return (struct noise){.spread = (float)(1 / sqrt(terms_in(x->shape)))};
    case OFFSET:
        return (struct noise){.spread = 0.05f};
    case QUANTISED:
        return (struct noise){.middle = centre, .spread = 36};
    case STEP:
        return (struct noise){.middle = 0x1p-11f, .spread = 0x1p-15f};
    case ZERO:
        return (struct noise){.middle = centre};
    default:
        return (struct noise){0};
    }
}

static uint64_t seed_of(const char *name) {
    uint64_t state = 0;
    for (; *name; name++)
        state = epu_random(&state) + (uint8_t)*name;
    return epu_random(&state);
}

void make_up_data(struct scope *scope, struct tensor *x) {
    struct graph *g = scope->importer->g;
    struct search search = {g, scope->graph, x, .steps_left = MOST_STEPS};
    follow_readers(&search, text_or_empty(x->name));
    if (search.role == DECISIVE || (search.role == UNUSED && !is_real_type(x->type)))
        refuse(g,
               "its data is missing, and cannot be made up: %s%s reads this %s%s, which may be a "
               "shape, a mask or a setting, and so decide what work is done. Give the model its "
               "real value",
               search.reader ? "a node of type " : "the graph",
               search.reader ? printable(g, text_or_empty(search.reader->op_type)) : "",
               type_facts(x->type)->name, shape_text(g, x->shape));
    struct noise *noise = x->recipe = NEW(g, struct noise, 1);
    *noise = noise_for(x, search.role);
    noise->table = noise_table(scope->importer);
    noise->seed = seed_of(text_or_empty(x->name));
    noise->tensor = x;
    if (is_real_type(x->type))
        x->read = read_noise;
    else
        x->fill = fill_integers;
    g->program->has_random_weights = true;
}
