// The requests beyond the protocol, for drawing: a value in each PE, and memory as a picture.
#include "tools/debug/core/text.h"
#include "tools/debug/dap/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 1024, SHORTEST_SIDE = 64 }; // of a picture that is thinned out

typedef bool drawer(struct adapter *adapter, const json_t *arguments, const char *text,
                    struct format format, json_t *body);

static bool draw(struct adapter *adapter, const json_t *arguments, json_t *body, drawer *function) {
    char *copy = strdup(member_text(arguments, "expression"));
    char *text = copy ? text_trim(copy) : NULL;
    struct format format;
    bool is_sound = (copy || adapter_fail(adapter, "out of memory")) &&
                    format_parse(&text, &format, adapter->error) &&
                    function(adapter, arguments, text, format, body);
    free(copy);
    return is_sound;
}

// ---- The grid

static bool draw_grid(struct adapter *adapter, const json_t *arguments, const char *text,
                      struct format format, json_t *body) {
    (void)arguments;
    struct scope scope = adapter->debugger->scope;
    struct values values;
    scope.pes = selection_of_all(scope.core->n);
    if (!value_lanes(&scope, text, &values, &format, adapter->error))
        return false;
    json_t *cells = json_array();
    for (uint32_t pe = 0; pe < scope.core->pes; pe++) {
        uint32_t lane = values.is_per_pe ? pe : 0;
        double number = format_magnitude(&format, values.each[lane]);
        bool is_known = !values.states[lane];
        json_array_append_new(
            cells,
            json_pack(
                "{so so sb}", "value",
                is_known && isfinite(number) ? json_real(number) : json_null(), "text",
                json_text(is_known ? format_value(&format, values.each[lane], false).text : "?"),
                "on", pe_is_on(scope.core, pe)));
    }
    member_set(body, "side", json_integer(scope.core->n));
    member_set(body, "cells", cells);
    return true;
}

bool request_grid(struct adapter *adapter, const json_t *arguments, json_t *body) {
    return draw(adapter, arguments, body, draw_grid);
}

// ---- Pictures

struct canvas {
    uint64_t width, height, channels;
    uint64_t pixel_stride, channel_stride; // in elements
};

// A C kernel's copy of a tensor in OCM has the tensor's shape.
static epu_layout find_shape(const struct scope *scope, const char *text,
                             const struct place *place) {
    const struct isa_argument *named = names_find_argument(scope, text);
    struct place tensor = *place;
    if (named && named->kind <= ISA_ARGUMENT_INOUT) {
        tensor.kind = PLACE_DDR;
        tensor.slot = named->slot;
    }
    epu_layout shape = value_shape(scope, &tensor, 0);
    while (shape.rank > 2 && shape.shape[0] == 1)
        memmove(shape.shape, shape.shape + 1, --shape.rank * sizeof *shape.shape);
    return shape;
}

// [H, W, 3] and [3, H, W] are colour. Anything else is rows of its last dimension, and one long
// row is folded into a square.
static struct canvas lay_out(const epu_layout *shape, uint64_t count, uint64_t width) {
    const uint32_t *sizes = shape->shape;
    if (!width && shape->rank == 3 && (sizes[2] == 1 || sizes[2] == 3 || sizes[2] == 4))
        return (struct canvas){sizes[1], sizes[0], sizes[2] == 1 ? 1 : 3, sizes[2], 1};
    if (!width && shape->rank == 3 && sizes[0] == 3)
        return (struct canvas){sizes[2], sizes[1], 3, 1, count / 3};
    if (!width && shape->rank > 1)
        width = sizes[shape->rank - 1];
    if (!width)
        for (width = 1; width * width < count;)
            width *= 2;
    return (struct canvas){width, (count + width - 1) / width, 1, 1, 0};
}

// Both sides are thinned alike, unless that would leave too little of this one.
static uint64_t step_along(uint64_t side, uint64_t other) {
    uint64_t longer = side > other ? side : other;
    uint64_t shared = (longer + LONGEST_SIDE - 1) / LONGEST_SIDE, most = side / SHORTEST_SIDE;
    uint64_t step = shared < most ? shared : most;
    return step ? step : 1;
}

static void sample(const struct scope *scope, const struct place *place, struct format format,
                   struct canvas canvas, json_t *body) {
    uint64_t step_across = step_along(canvas.width, canvas.height);
    uint64_t step_down = step_along(canvas.height, canvas.width);
    uint32_t pe = selection_pe(place_pes(scope, place), scope->core->n, 0);
    struct isa_buffer data = {0};
    for (uint64_t y = 0; y < canvas.height; y += step_down) {
        for (uint64_t x = 0; x < canvas.width; x += step_across) {
            for (uint64_t channel = 0; channel < canvas.channels; channel++) {
                uint64_t index =
                    (y * canvas.width + x) * canvas.pixel_stride + channel * canvas.channel_stride;
                struct place element = place_element(place, index, (int32_t)pe);
                float number =
                    index < place->count
                        ? (float)format_magnitude(&format, place_read(scope->core, &element, pe))
                        : NAN;
                isa_buffer_append(&data, &number, sizeof number);
            }
        }
    }
    json_t *figures =
        json_pack("{sI sI sI s[II] so}", "width",
                  (json_int_t)((canvas.width + step_across - 1) / step_across), "height",
                  (json_int_t)((canvas.height + step_down - 1) / step_down), "channels",
                  (json_int_t)canvas.channels, "steps", (json_int_t)step_down,
                  (json_int_t)step_across, "data", memory_encode(data.data, data.size));
    json_object_update(body, figures);
    json_decref(figures);
    isa_buffer_free(&data);
}

static bool draw_picture(struct adapter *adapter, const json_t *arguments, const char *text,
                         struct format format, json_t *body) {
    const struct scope *scope = &adapter->debugger->scope;
    struct place place;
    char type[128];
    if (!expression_place(scope, text, &place, adapter->error))
        return false;
    if (place.kind == PLACE_REGISTER || place.kind == PLACE_VARIABLE || !place.count)
        return adapter_fail(adapter, "`%s` is not a tensor or buffer with elements", text);
    epu_layout shape = find_shape(scope, text, &place);
    member_set(body, "type", json_text(epu_layout_text(&shape, type, sizeof type)));
    sample(scope, &place, format_for(format, place.element),
           lay_out(&shape, place.count, member_count(arguments, "width", INT32_MAX)), body);
    return true;
}

bool request_picture(struct adapter *adapter, const json_t *arguments, json_t *body) {
    return draw(adapter, arguments, body, draw_picture);
}
