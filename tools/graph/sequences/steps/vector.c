// The call of linear layers of one row.
#include "tools/graph/sequences/steps/steps.h"

enum {
    COLUMN_BYTES = 20, // a struct column, and an element of the other matrix
    LEAST_SLICE = 8,   // below it a group's reduction takes longer than its transfer
    BANK = 256,
    LRM_FOR_C = 512,
    SLACK = 256, // for aligning each buffer
};

static int64_t slot_bytes(int64_t depth, int64_t block) {
    return aligned_bytes(block * (depth + COLUMN_BYTES));
}

static int64_t work_bytes(const struct rows_step *rows, int64_t block) {
    int64_t depth = rows->length, terms = rows->terms ? tensor_bytes(rows->terms) : 0;
    return 6 * depth + terms + 2 * slot_bytes(depth, block) + 8 * block + SLACK;
}

bool can_take_vector(const struct graph *g, const struct rows_step *rows) {
    int64_t side = g->request->machine.n, slice = divide_up(rows->length, side);
    return slice >= LEAST_SLICE && 4 * BANK * divide_up(slice, BANK) <= lrm_bytes(g) - LRM_FOR_C &&
           work_bytes(rows, side) <= usable_ocm(g) / 4;
}

static void write_row(struct writer *out, const struct rows_step *rows, int64_t *used) {
    int64_t depth = rows->length;
    struct operand x = {"x", rows->x.tensor, 4 * rows->x.start, 4 * depth, 4 * depth};
    write_line(out, "    .x = %s,", matrix_text(out, x, take_work(out, used, 4 * depth)));
    write_line(out, "    .depth = %" PRId64 ", .limit = %" PRId64 ", .rounded = %s,", depth,
               rounding_limit(rows), take_work(out, used, 2 * depth));
    if (!rows->terms)
        return;
    int64_t bytes = tensor_bytes(rows->terms);
    struct operand terms = {"terms", rows->terms, 0, bytes, bytes};
    write_line(out, "    .terms = %s,", matrix_text(out, terms, take_work(out, used, bytes)));
    write_line(out, "    .centres = %d, .epsilon = %s,", rows->centres,
               write_bare_value(out, expr_real(out->g, rows->epsilon)));
}

// NULL for a partner, whose results only the next layer sees.
static struct tensor *output_of(const struct vector_step *step, int number) {
    const struct linear_step *layer = step->layers[number];
    return step->layers[step->count - 1]->partner == layer ? NULL : layer->out;
}

static void write_layers(struct writer *out, const struct vector_step *step) {
    write_line(out, "    .layer_count = %d,", step->count);
    for (int i = 0; i < step->count; i++) {
        const struct linear_step *layer = step->layers[i];
        const char *weights = place_of(out, layer->weights->rounded);
        const char *columns = place_of(out, layer->columns);
        write_line(out, "    .layers[%d] = {%s, %s, %s, %" PRId64 "},", i, weights, columns,
                   place_of(out, output_of(step, i)), layer->weights->columns);
    }
}

static void write_vector(struct writer *out, const struct call *call) {
    struct graph *g = out->g;
    const struct vector_step *step = call->plan;
    const struct linear_step *last = step->layers[step->count - 1];
    int64_t side = g->request->machine.n, block = side * side, used = start_of_work(g, call);
    while (block > side && work_bytes(last->rows, block) > room_of(g, call))
        block -= side;
    if (last->gate)
        write_gate(out, last->gate);
    write_line(out, "sequence_vector(&(const struct vector){");
    write_row(out, last->rows, &used);
    write_layers(out, step);
    int64_t slot = slot_bytes(last->rows->length, block);
    write_line(out, "    .block = %" PRId64 ", .slots = %s, .slot_bytes = %" PRId64 ",", block,
               take_work(out, &used, 2 * slot), slot);
    write_line(out, "    .results = %s,", take_work(out, &used, 8 * block));
    if (last->other)
        write_line(out, "    .other = %s,",
                   matrix_text(out, (struct operand){"other", last->other, .block_bytes = 4}, "0"));
    write_ending(out, last);
}

struct call vector_call(struct graph *g, const struct vector_step *step) {
    const struct linear_step *last = step->layers[step->count - 1];
    struct call call = {.write = write_vector,
                        .header = "epu/sequence/vector.h",
                        .plan = step,
                        .least_work = work_bytes(last->rows, g->request->machine.n)};
    for (int i = 0; i < step->count; i++) {
        isa_push(g->pool, &call.inputs, step->layers[i]->weights->rounded);
        isa_push(g->pool, &call.inputs, step->layers[i]->columns);
        if (output_of(step, i))
            isa_push(g->pool, &call.outputs, output_of(step, i));
    }
    isa_push(g->pool, &call.inputs, last->rows->x.tensor);
    isa_push(g->pool, &call.inputs, last->rows->terms);
    isa_push(g->pool, &call.inputs, last->other);
    return call;
}
