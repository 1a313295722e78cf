// Activations of the form x * gate(x): GELU, SiLU, Mish, ReLU, HardSwish and their like.
//
// Nothing here knows any of them. Stages that depend on one element of one tensor are a function of
// it, which is evaluated at some thousands of points. If a table of straight segments gives its
// gate closely at all of them, the table takes its place. Tabulating the gate and not the function
// keeps small values accurate, and large ones exact.
#include "tools/graph/sequences/layers.h"

#include <math.h>

enum {
    RANGES = 7, // a table spans -1 to 1, or up to -64 to 64
    SAMPLES_IN_A_SEGMENT = 5,
    SAMPLES_IN_A_RANGE = GATE_ENTRIES * SAMPLES_IN_A_SEGMENT,
    FAR_SAMPLES = 2 * 256, // from 2^-28 to 2^100 by half octaves, with both signs
    SAMPLES = RANGES * SAMPLES_IN_A_RANGE + FAR_SAMPLES + 1,
};

// A line through the second and the fourth has the least error for a curve.
static const double sample_places[SAMPLES_IN_A_SEGMENT] = {0.01, 0.146, 0.5, 0.854, 0.99};
static const double most_error = 1e-3, weight_of_the_tails = 10;

// A stage's value, with the stages before it written in, so that it loads only from the source.
struct member {
    struct stage *stage;
    struct expr *value, *load;
};

struct family {
    struct tensor *source;
    struct member members[MOST_MEMBERS];
    int count;
};

// ---- Tables

static float sample_at(int number) {
    int far = number - RANGES * SAMPLES_IN_A_RANGE, segment = number / SAMPLES_IN_A_SEGMENT;
    if (far >= 0)
        return far == FAR_SAMPLES ? 0
                                  : (far & 1 ? -1.0f : 1.0f) * exp2f((float)(far >> 1) / 2 - 28);
    double place = segment % GATE_ENTRIES + sample_places[number % SAMPLES_IN_A_SEGMENT];
    return (float)ldexp(2 * place / (double)GATE_ENTRIES - 1, segment / GATE_ENTRIES);
}

static double gate_at(const float *results, int number) {
    return (double)results[number] / sample_at(number);
}

// The rise also counts in the lower half of the start, so the upper half makes up for it.
static int32_t entry_of(double start, double rise) {
    int64_t lower = lround(ldexp(rise, 14)) & 0xffff;
    return (int32_t)(lround((ldexp(start, 30) - (double)lower) / 65536) * 65536 + lower);
}

static struct gate table_for(const float *results, int range) {
    struct gate gate = {.fraction = 31 - range};
    for (int segment = 0; segment < GATE_ENTRIES; segment++) {
        int first = range * SAMPLES_IN_A_RANGE + segment * SAMPLES_IN_A_SEGMENT;
        double rise = (gate_at(results, first + 3) - gate_at(results, first + 1)) /
                      (sample_places[3] - sample_places[1]);
        gate.entries[segment ^ GATE_ENTRIES / 2] =
            entry_of(gate_at(results, first + 1) - rise * sample_places[1], rise);
    }
    gate.entries[GATE_ENTRIES / 2] = entry_of(gate_at(results, SAMPLES - 2), 0);
    gate.entries[GATE_ENTRIES / 2 - 1] = entry_of(gate_at(results, SAMPLES - 3), 0);
    return gate;
}

static double error_of(const struct gate *gate, const float *results) {
    double worst = 0;
    for (int number = 0; number < SAMPLES - 1; number++) {
        double exact = floor(ldexp(sample_at(number), gate->fraction));
        double place = fmax(INT32_MIN, fmin(exact, INT32_MAX));
        uint32_t at = (uint32_t)(int32_t)place;
        int32_t entry = gate->entries[at >> (32 - GATE_BITS)];
        double value = entry + (double)(int16_t)entry * (at >> (16 - GATE_BITS) & 0xffff);
        double error = fabs(ldexp(value, -30) - gate_at(results, number));
        worst = fmax(worst, place == exact ? error : error * weight_of_the_tails);
    }
    return worst;
}

static const struct gate *best_table(struct graph *g, const float *results) {
    for (int number = 0; number < SAMPLES - 1; number++)
        if (!(fabs(gate_at(results, number)) < 1.9))
            return NULL;
    struct gate *best = NEW(g, struct gate, 1);
    double least = most_error;
    for (int range = 0; range < RANGES && results[SAMPLES - 1] == 0; range++) {
        struct gate gate = table_for(results, range);
        double error = error_of(&gate, results);
        *best = error < least ? gate : *best;
        least = fmin(least, error);
    }
    best->table = constant_tensor(g, TYPE_I32, SHAPE(GATE_ENTRIES), best->entries);
    return least < most_error ? best : NULL;
}

// ---- Functions

static struct tensor *samples_of(struct graph *g) {
    void **memo = memo_of(g, g->arguments.items[0], sample_places, NULL, NULL);
    if (!*memo) {
        float *samples = NEW(g, float, SAMPLES);
        for (int number = 0; number < SAMPLES; number++)
            samples[number] = sample_at(number);
        *memo = constant_tensor(g, TYPE_F32, SHAPE(SAMPLES), samples);
    }
    return *memo;
}

static struct expr *put_in_samples(struct graph *g, struct expr *x, void *source) {
    return x->tensor == source ? element(g, samples_of(g)) : x;
}

static const struct gate *gate_of(struct graph *g, const struct family *family, int member) {
    struct expr *function =
        expr_rewrite(g, family->members[member].value, put_in_samples, family->source);
    void **memo = memo_of(g, samples_of(g), function, NULL, NULL);
    if (!*memo) {
        struct tensor *results = define_pinned(g, TYPE_F32, SHAPE(SAMPLES), function);
        const struct gate **kept = *memo = NEW(g, const struct gate *, 1);
        *kept = best_table(g, fold(g, results));
        forget_data(g, results);
    }
    return *(const struct gate **)*memo;
}

static struct expr *write_in_member(struct graph *g, struct expr *x, void *context) {
    const struct family *family = context;
    for (int i = 0; x->op == OP_LOAD && i < family->count; i++)
        if (family->members[i].stage->target == x->tensor) {
            struct index index = index_of(x);
            return expr_substitute(g, family->members[i].value, VARIABLE_AXIS, &index);
        }
    return x;
}

// Samples would miss what an equality or a remainder does between them, so those are left out.
static bool is_function_of(const struct tensor *source, struct expr *x, struct expr **load,
                           int *parts_left) {
    bool is_comparison =
        (x->op == OP_LESS || x->op == OP_AT_MOST) && x->arguments[0]->kind == KIND_REAL;
    if (x->op == OP_LOAD && x->tensor == source && (!*load || *load == x))
        return (*load = x);
    if (--*parts_left < 0 ||
        !(x->op == OP_CONSTANT || x->op == OP_SELECT || x->op == OP_MATH || is_comparison ||
          (x->op >= OP_NEGATE && x->op <= OP_MAX && x->op != OP_REMAINDER && x->kind == KIND_REAL)))
        return false;
    for (int i = 0; i < x->count; i++)
        if (!is_function_of(source, x->arguments[i], load, parts_left))
            return false;
    return true;
}

static int place_in(const struct family *family, const struct stage *stage) {
    int place = 0;
    while (place < family->count && family->members[place].stage != stage)
        place++;
    return place;
}

static void admit_readers(struct graph *g, struct family *family, const struct tensor *x) {
    ISA_EACH (reader, &x->readers) {
        const struct tensor *target = (*reader)->target;
        if (!target || !elementwise_stage(target) || family->count == MOST_MEMBERS ||
            (target->type != TYPE_F32 && target->type != TYPE_BOOL) ||
            place_in(family, *reader) < family->count)
            continue;
        struct member member = {*reader, expr_rewrite(g, (*reader)->value, write_in_member, family),
                                NULL};
        if (is_function_of(family->source, member.value, &member.load, &(int){200}) && member.load)
            family->members[family->count++] = member;
    }
}

// A stage is admitted when the last of its operands is, so each member comes after its own.
static struct family family_of(struct graph *g, struct tensor *source) {
    struct family family = {.source = source};
    admit_readers(g, &family, source);
    for (int i = 0; i < family.count; i++)
        admit_readers(g, &family, family.members[i].stage->target);
    return family;
}

// Whether only that member and those before it read the source and those before it.
static bool is_closed(const struct family *family, int member) {
    for (int i = -1; i < member; i++) {
        const struct tensor *x = i < 0 ? family->source : family->members[i].stage->target;
        if (!x->readers.count)
            return false;
        ISA_EACH (reader, &x->readers)
            if (place_in(family, *reader) > member)
                return false;
    }
    return true;
}

static bool keeps_order(struct graph *g, const struct member *member) {
    struct tensor *x = member->stage->target;
    return x->type == TYPE_F32 &&
           shape_elements(x->shape) == shape_elements(member->load->tensor->shape) &&
           offset_of(g, member->load) == offset_of(g, element(g, x));
}

const struct gate *follow_gate(struct graph *g, struct chain *chain) {
    struct family family = family_of(g, chain->result);
    for (int last = family.count; last-- > 0;) {
        const struct gate *gate = is_closed(&family, last) && keeps_order(g, &family.members[last])
                                      ? gate_of(g, &family, last)
                                      : NULL;
        for (int i = 0; gate && i <= last; i++)
            take_stage(g, chain, family.members[i].stage);
        if (gate)
            return gate;
    }
    return NULL;
}

const struct gate *gate_in_place(struct graph *g, struct tensor *x, struct stage **stages) {
    struct family family = family_of(g, x);
    for (int last = family.count; last-- > 0;) {
        const struct member *member = &family.members[last];
        const struct tensor *y = member->stage->target;
        bool is_in_place = y->type == TYPE_F32 && !y->is_pinned &&
                           shapes_equal(y->shape, x->shape) && member->load == element(g, x);
        const struct gate *gate =
            is_in_place && is_closed(&family, last) ? gate_of(g, &family, last) : NULL;
        for (int i = 0; gate && i <= last; i++)
            stages[i] = family.members[i].stage;
        if (gate)
            return gate;
    }
    return NULL;
}

// ---- Gates that follow no linear layer stay expressions, and so still fuse with their neighbours.

static struct expr *gated(struct graph *g, const struct gate *gate, struct expr *x) {
    struct expr *limited = FORMULA(g, "(bits(x) & sign) | min(bits(x) & size, most)", x,
                                   (int64_t)INT32_MIN, INT32_MAX, 0x4f000000);
    struct expr *at = FORMULA(g, "nearest(from_bits(x + scale))", limited, gate->fraction << 23);
    struct expr *entry =
        load(g, gate->table,
             INDEX(FORMULA(g, "(at >> shift) & last", at, 32 - GATE_BITS, GATE_ENTRIES - 1)));
    struct expr *value = FORMULA(g, "entry + ((entry << 16) >> 16) * ((at >> shift) & 0xffff)",
                                 entry, at, 16 - GATE_BITS);
    return dequantised(g, value, x, expr_real(g, 0x1p-30));
}

static bool calls_math(const struct expr *x) {
    for (int i = 0; x->op != OP_LOAD && i < x->count; i++)
        if (calls_math(x->arguments[i]))
            return true;
    return x->op == OP_MATH;
}

static void replace_gate(struct graph *g, struct tensor *source) {
    struct family family = family_of(g, source);
    for (int last = family.count; last-- > 0;) {
        struct member *member = &family.members[last];
        const struct gate *gate =
            member->stage->target->type == TYPE_F32 && calls_math(member->value)
                ? gate_of(g, &family, last)
                : NULL;
        if (gate) {
            member->stage->value = gated(g, gate, member->load);
            return;
        }
    }
}

// A source is met through its first reader, since an input has no stage of its own.
void recognise_gate(struct graph *g, struct stage *stage) {
    expr_list parts = stage_parts(g, stage);
    ISA_EACH (part, &parts) {
        struct tensor *x = (*part)->tensor;
        if (x && x->type == TYPE_F32 && !x->is_constant && x->readers.count &&
            x->readers.items[x->readers.count - 1] == stage)
            replace_gate(g, x);
    }
    isa_clear(g->pool, &parts);
}
