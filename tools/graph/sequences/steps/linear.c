// The call of a linear layer.
#include "tools/graph/sequences/steps/tiles.h"

void write_gate(struct writer *out, const struct gate *gate) {
    write_line(out, "static const int gate[] = {");
    for (const int32_t *at = gate->entries; at < gate->entries + GATE_ENTRIES; at += 4)
        write_line(out, "    %d, %d, %d, %d,", at[0], at[1], at[2], at[3]);
    write_line(out, "};");
}

void write_ending(struct writer *out, const struct linear_step *step) {
    static const char *const joins[] = {"JOIN_NONE", "JOIN_ADD", "JOIN_MULTIPLY"};
    if (step->gate)
        write_line(out, "    .gate = gate, .gate_fraction = %d,", step->gate->fraction);
    write_line(out, "    .join = %s, .cores = %u,", joins[step->join],
               out->g->request->machine.cores);
    write_line(out, "});");
}

static void write_tile(struct writer *out, struct tile tile) {
    write_line(out,
               "    .whole = {%" PRId64 ", %" PRId64 ", %" PRId64 "}, .pass = {%" PRId64
               ", %" PRId64 ", %" PRId64 "}, .blocks = %" PRId64 ",",
               tile.whole.held, tile.whole.broadcast, tile.whole.depth, tile.pass.held,
               tile.pass.broadcast, tile.pass.depth, tile.blocks);
    write_line(out, "    .holds_rows = %d, .keeps_broadcast = %d,", tile.holds_rows,
               tile.keeps_broadcast);
}

// A partner's weights and columns pass through the layer's own buffers.
static void write_streams(struct writer *out, const struct linear_step *step,
                          const struct streams *streams, int64_t used) {
    for (int number = 0; number < STREAMS; number++) {
        struct operand x = streams->at[number];
        if (!x.tensor)
            continue;
        const char *buffers = take_work(out, &used, stream_bytes(streams, number));
        write_line(out, "    .%s = %s,", x.name, matrix_text(out, x, buffers));
        if (!step->partner || (number != HELD && number != HELD_SCALES))
            continue;
        x.tensor = number == HELD ? step->partner->weights->rounded : step->partner->columns;
        write_line(out, "    .partner_%s = %s,", x.name, matrix_text(out, x, buffers));
    }
    if (step->partner)
        write_line(out, "    .partner_results = %s,",
                   take_work(out, &used, streams->partner_bytes));
    write_line(out,
               "    .broadcast_slots = %" PRId64 ", .other_slots = %" PRId64
               ", .out_slots = %" PRId64 ",",
               streams->slots[BROADCAST], streams->slots[OTHER], streams->slots[OUT]);
}

static void write_linear(struct writer *out, const struct call *call) {
    const struct linear_step *step = call->plan;
    struct tile tile = choose_tile(out->g, step, room_of(out->g, call));
    struct streams streams = streams_of(step, tile);
    if (step->gate)
        write_gate(out, step->gate);
    write_line(out, "sequence_product(&(const struct product){");
    write_tile(out, tile);
    write_streams(out, step, &streams, start_of_work(out->g, call));
    if (step->weights->rounded->type == TYPE_F16)
        write_line(out, "    .has_halves = true,");
    write_line(out, "    .element_bytes = %" PRId64 ",", device_bytes(step->rows->rounded->type));
    write_ending(out, step);
}

struct call linear_call(struct graph *g, const struct linear_step *step) {
    struct call call = {.write = write_linear, .header = "epu/sequence/product.h", .plan = step};
    const struct linear_step *partner = step->partner;
    struct tensor *inputs[] = {step->weights->rounded,
                               step->columns,
                               step->rows->rounded,
                               step->rows->scales,
                               partner ? partner->weights->rounded : NULL,
                               partner ? partner->columns : step->other};
    for (size_t i = 0; i < ISA_COUNT(inputs); i++)
        isa_push(g->pool, &call.inputs, inputs[i]);
    isa_push(g->pool, &call.outputs, step->out);
    return call;
}

struct linear_step *linear_step_of(const struct stage *stage) {
    bool is_linear = stage->call && stage->call->write == write_linear;
    return is_linear ? (struct linear_step *)stage->call->plan : NULL;
}
