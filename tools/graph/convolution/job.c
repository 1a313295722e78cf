// Writes a convolution's step: the members of struct epu_convolution, in <epu/convolution/layer.h>.
#include "tools/graph/convolution/convolution.h"
#include "tools/graph/emit/emit.h"

#include <string.h>

struct member {
    const char *name;
    int64_t value;
};

// Those that are 0 are left out.
static void write_members(struct writer *out, const char *prefix, const struct member *members) {
    const char *line = "";
    for (const struct member *each = members; each->name; each++) {
        if (each->value)
            line = graph_text(out->g, "%s .%s%s = %" PRId64 ",", line, prefix, each->name,
                              each->value);
        if (*line && (strlen(line) > 70 || !each[1].name)) {
            write_line(out, "   %s", line);
            line = "";
        }
    }
}

#define WRITE_MEMBERS(out, prefix, ...)                                                            \
    write_members(out, prefix, (const struct member[]){__VA_ARGS__, {0}})

static void write_address(struct writer *out, const char *name, int64_t offset) {
    write_line(out, "    .%s = (int)(activations + %" PRId64 "),", name, offset);
}

static void write_real(struct writer *out, const char *name, float value) {
    write_line(out, "    .%s = %s,", name, write_bare_value(out, expr_real(out->g, value)));
}

static void write_image(struct writer *out, const char *name, struct tensor *x,
                        struct tensor *peaks, int64_t buffer) {
    const char *data = place_of(out, x);
    write_line(out,
               "    .%s = {%s, %s, %" PRId64 ", %" PRId64 ", (int)(activations + %" PRId64 ")},",
               name, data, place_of(out, peaks), peaks ? peaks->shape.size[1] : 0,
               x ? device_bytes(x->type) : 0, buffer);
}

static bool is_fence(const struct graph *g, const struct convolution *conv) {
    const struct arrangement *way = &conv->arrangement;
    bool repeats = way->part_blocks * way->spans * way->cuts > 2 &&
                   (conv->images > 1 || conv->band.rows < way->part_rows);
    for (int i = 0; i < CALL_FILTERS; i++)
        if (is_in_ddr(conv->stage->call->inputs.items[i]))
            return true;
    return repeats || g->request->machine.cores > 1;
}

// The first step of a run describes all of its filters.
static void write_feed(struct writer *out, const struct convolution *first) {
    int64_t layers = 0;
    for (const struct convolution *conv = first; conv; conv = conv->next, layers++) {
        const struct arrangement *way = &conv->arrangement;
        int64_t pieces = way->spans * way->cuts;
        write_line(out, "graph_list_filters(%" PRId64 ",", conv->layer);
        write_address(out, "floor", conv->band.end);
        WRITE_MEMBERS(out, "", {"at", conv->stage->call->inputs.items[CALL_FILTERS]->offset},
                      {"lanes", way->lanes}, {"lane_bytes", way->lane_bytes},
                      {"chunk_bytes", way->chunk_bytes}, {"chunks", way->blocks * pieces},
                      {"parts", way->parts}, {"shares", way->shares},
                      {"share", way->part_blocks * pieces}, {"slot_bytes", way->slot_bytes},
                      {"has_gate", conv->epilogue.gate != NULL},
                      {"is_fence", is_fence(out->g, conv)});
        write_line(out, ");");
    }
    write_line(out, "graph_start_feed(%s, (int)(activations + %" PRId64 "), %" PRId64 ");",
               place_of(out, first->stage->call->inputs.items[CALL_FILTERS]), usable_ocm(out->g),
               layers);
}

static const char *element_name(enum type type, bool is_pooled) {
    return type == TYPE_U8                 ? "EPU_BYTES"
           : type == TYPE_I8               ? "EPU_SIGNED_BYTES"
           : type == TYPE_F32 && is_pooled ? "EPU_WORDS"
                                           : "EPU_HALVES";
}

static void write_input(struct writer *out, const struct convolution *conv) {
    struct lines lines = image_lines(conv);
    int64_t line = conv->x.input * conv->channels, planes = conv->is_planar ? conv->channels : 1;
    WRITE_MEMBERS(out, "", {"images", conv->images}, {"image_size", line * conv->y.input},
                  {"height", lines.count}, {"line", line / planes}, {"planes", planes},
                  {"line_pitch", lines.pitch}, {"padded_line", lines.padded_size},
                  {"top", conv->y.before}, {"left", conv->x.before * conv->channels},
                  {"zero", conv->input_zero}, {"stride", lines.stride},
                  {"reach", window_reach(&conv->y)}, {"limit", conv->limit});
    write_line(out, "    .element = %s,", element_name(conv->element, false));
    write_address(out, "padded", conv->band.padded);
}

static void write_arrangement(struct writer *out, const struct convolution *conv) {
    const struct arrangement *way = &conv->arrangement;
    int64_t bytes = device_bytes(conv->element), groups = way->blocks / way->group_blocks;
    int64_t pixel = (way->held_lines ? conv->y.kernel : conv->channels) * bytes;
    WRITE_MEMBERS(out, "", {"sum_rows", conv->y.output}, {"width", conv->x.output / way->pixels},
                  {"filter_count", conv->filters * way->pixels}, {"part_rows", way->part_rows},
                  {"band_rows", conv->band.rows}, {"output_buffer_step", conv->band.output_step},
                  {"parts", way->parts}, {"shares", way->shares}, {"lanes", way->lanes},
                  {"lane_bytes", way->lane_bytes}, {"blocks", way->blocks},
                  {"part_blocks", way->part_blocks}, {"group_blocks", way->group_blocks},
                  {"group_filters", conv->filters * way->pixels / groups},
                  {"group_step", groups > 1 ? conv->channels / groups * bytes : 0});
    WRITE_MEMBERS(out, "", {"spans", way->spans},
                  {"span_step", way->spans > 1 ? conv->x.dilation * pixel : 0}, {"cuts", way->cuts},
                  {"run", way->run}, {"whole_run", way->whole_run}, {"taps", conv->y.kernel},
                  {"tap_step", conv->y.kernel > 1
                                   ? conv->y.dilation * image_lines(conv).padded_size * bytes
                                   : 0},
                  {"step", way->pixels * conv->x.stride * pixel}, {"slot_bytes", way->slot_bytes});
    if (way->held_lines)
        WRITE_MEMBERS(out, "", {"held_columns", way->held_columns}, {"held_lines", way->held_lines},
                      {"column_stride", conv->x.stride}, {"column_reach", window_reach(&conv->x)});
    write_address(out, "sums", conv->band.sums);
    write_address(out, "peak_buffer", conv->band.peaks);
}

static void write_pool(struct writer *out, const struct convolution *conv, enum type type) {
    const struct window *pool = conv->epilogue.pool;
    struct window none = {0};
    struct window_axis y = window_axis_of(pool ? pool : &none, false);
    WRITE_MEMBERS(out, "pool", {".tap_lines", y.kernel}, {".line_stride", y.stride},
                  {"_top", y.before});
    if (!pool)
        return;
    struct window_axis x = window_axis_of(pool, true);
    write_address(out, "unpooled", conv->band.unpooled);
    write_line(out, "    .pool.element = %s,", element_name(type, true));
    WRITE_MEMBERS(out, "pool.", {"pixel_bytes", conv->filters * device_bytes(type)},
                  {"channels", conv->filters}, {"width", x.input}, {"outputs", x.output},
                  {"tap_columns", x.kernel}, {"stride", x.stride}, {"left", -x.before});
}

void write_convolution(struct writer *out, const struct call *call) {
    const struct convolution *conv = call->plan;
    const struct epilogue *epilogue = &conv->epilogue;
    struct tensor *const *inputs = call->inputs.items, *result = call->outputs.items[CALL_RESULT];
    bool has_peaks = call->outputs.count > CALL_RESULT_PEAKS;
    if (conv->layer == 0)
        write_feed(out, conv);
    write_line(out, "graph_convolve(");
    write_image(out, "input", inputs[CALL_IMAGE], inputs[CALL_IMAGE_PEAKS], conv->band.input);
    write_image(out, "residual", inputs[CALL_RESIDUAL], inputs[CALL_RESIDUAL_PEAKS],
                conv->band.residual);
    write_image(out, "output", result, has_peaks ? call->outputs.items[CALL_RESULT_PEAKS] : NULL,
                conv->band.output);
    write_input(out, conv);
    write_arrangement(out, conv);
    write_pool(out, conv, result->type);
    WRITE_MEMBERS(out, "", {"layer", conv->layer}, {"rows", result_rows(conv)},
                  {"row_size", shape_elements(result->shape) / conv->images / result_rows(conv)},
                  {"adds_last", epilogue->adds_last}, {"ties_to_odd", epilogue->is_odd},
                  {"gate_fraction", epilogue->gate ? epilogue->gate->fraction : 0});
    write_real(out, "gain", conv->gain);
    write_real(out, "offset", conv->offset);
    write_real(out, "least", epilogue->least);
    write_real(out, "greatest", epilogue->greatest);
    write_line(out, ");");
}
