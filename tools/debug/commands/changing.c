// `set`, for the machine and for settings, and `save`.
#include "tools/debug/commands/commands.h"
#include "tools/debug/input/text.h"
#include "tools/debug/run/frames.h"
#include "tools/debug/run/stop.h"
#include "tools/host/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS_SET = 1 << 20 };

// ---- Assignments

// After a trap, this lets the instruction try again.
static bool prepare_to_change(struct debugger *debugger) {
    const struct emu_history *history = &debugger->history;
    uint64_t position = history->position;
    travel_leave_trap(debugger);
    if (emu_history_can_change(history))
        return true;
    emu_history_seek(&debugger->history, position);
    return debug_fail(debugger, "under --check or a profile, the past cannot be changed");
}

static bool edit(struct debugger *debugger, struct emu_edit change) {
    change.core = debugger->scope.core->index;
    return emu_history_edit(&debugger->history, change) || debug_fail_for_memory(debugger);
}

static bool set_pc(struct debugger *debugger, const char *text) {
    const struct emu_core *core = debugger->scope.core;
    struct site site;
    if (!location_find_one(debugger, text, &site) || !prepare_to_change(debugger))
        return false;
    if (core->state.status != EMU_RUNNING || !debugger->history.next)
        return debug_fail(debugger, "the core is not running");
    if (!edit(debugger, (struct emu_edit){EMU_EDIT_PC, .value = site.pc}))
        return false;
    frames_enter(debugger, core, site.expansion);
    return stop_report(debugger, OUTCOME_ARRIVED);
}

static bool check_fits(struct debugger *debugger, const struct place *place, int64_t value) {
    int64_t span = INT64_C(1) << 8 * place_element_bytes(place);
    bool is_predicate = place->kind == PLACE_REGISTER && isa_is_predicate(place->slot);
    return is_predicate || (value >= -span / 2 && value < span) ||
           debug_fail(debugger, "%" PRId64 " does not fit in %u bits", value,
                      8 * place_element_bytes(place));
}

static bool write_elements(struct debugger *debugger, const struct place *place, uint32_t pe,
                           int64_t value) {
    static const enum emu_edit_target targets[] = {[PLACE_REGISTER] = EMU_EDIT_REGISTER,
                                                   [PLACE_LRM] = EMU_EDIT_LRM,
                                                   [PLACE_OCM] = EMU_EDIT_OCM,
                                                   [PLACE_DDR] = EMU_EDIT_DDR};
    for (uint64_t i = 0; i < place->count; i++)
        if (!edit(debugger,
                  (struct emu_edit){targets[place->kind], .pe = pe, .slot = place->slot,
                                    .address = place_element(place, i, 0).address,
                                    .bytes = place_element_bytes(place), .value = (uint32_t)value}))
            return false;
    return true;
}

static bool assign(struct debugger *debugger, const char *target, const char *text) {
    struct scope scope = debugger->scope;
    struct place place;
    struct values values = {0};
    if (!expression_writable_place(&scope, target, &place, &debugger->error))
        return false;
    if (place_is_per_pe(&place)) {
        scope.pes = place_pes(&scope, &place);
        if (!expression_values(&scope, text, &values, &debugger->error))
            return false;
    } else if (!expression_scalar(&scope, text, &values.each[0], &debugger->error)) {
        return false;
    }
    struct selection pes = place_pes(&scope, &place);
    if (place.count * selection_count(pes) > MOST_ELEMENTS_SET)
        return debug_fail(debugger, "`set` changes at most %d elements", MOST_ELEMENTS_SET);
    for (uint32_t i = 0; i < selection_count(pes); i++)
        if (!check_fits(debugger, &place, values.each[selection_pe(pes, scope.core->n, i)]))
            return false;
    bool is_sound = prepare_to_change(debugger);
    for (uint32_t i = 0; i < selection_count(pes) && is_sound; i++) {
        uint32_t pe = selection_pe(pes, scope.core->n, i);
        is_sound = write_elements(debugger, &place, pe, values.each[pe]);
    }
    return is_sound;
}

// ---- Settings

static bool parse_switch(struct debugger *debugger, const char *text, bool *is_on) {
    if (*text && strcasecmp(text, "on") != 0 && strcasecmp(text, "off") != 0)
        return debug_fail(debugger, "expected `on` or `off`");
    *is_on = strcasecmp(text, "off") != 0;
    return true;
}

static bool set_heat(struct debugger *debugger, char *arguments) {
    return parse_switch(debugger, arguments, &debugger->shows_heat);
}

static bool set_tracing(struct debugger *debugger, char *arguments) {
    return parse_switch(debugger, arguments, &debugger->traces_commands);
}

static bool set_budget(struct debugger *debugger, char *arguments) {
    static const struct unit units[] = {{"GiB", 1 << 30}, {"G", 1 << 30},   {"MiB", 1 << 20},
                                        {"M", 1 << 20},   {"KiB", 1 << 10}, {"K", 1 << 10},
                                        {NULL, 0}};
    epu_error error;
    struct words words = {.next = (char *[]){"history-budget", arguments, NULL}, .error = &error};
    uint64_t bytes = 0;
    words_number(&words, "history-budget", units, 1 << 20, UINT64_C(1) << 40, &bytes);
    if (words.failed)
        return debug_fail(debugger, "%.400s", error.message);
    debugger->history_budget = debugger->history.recording.budget = bytes;
    emu_recording_trim(&debugger->history.recording);
    return true;
}

static bool set_nothing(struct debugger *debugger, char *arguments) {
    (void)debugger, (void)arguments;
    return true;
}

const struct command setting_commands[] = {
    {"heat", "", set_heat, "on|off", "Colour every grid by its values, on a terminal", false},
    {"history-budget", "", set_budget, "SIZE", "The memory for going back; 256M at first", false},
    {"trace-commands", "", set_tracing, "on|off", "Print each command that is not typed", false},
    {"pagination", "confirm height width", set_nothing, "off",
     "Does nothing, like confirm, height and width: they are for gdb's scripts", false},
    {0},
};

bool command_set(struct debugger *debugger, char *arguments) {
    const char *value = text_split(arguments, "=");
    if (!value) {
        const struct command *setting =
            command_find(debugger, setting_commands, "setting", &arguments);
        return setting && setting->run(debugger, arguments);
    }
    if (strchr(arguments, ' ') && !text_take(&arguments, "var"))
        text_take(&arguments, "variable");
    return strcmp(arguments, "$pc") == 0 ? set_pc(debugger, value)
                                         : assign(debugger, arguments, value);
}

// ---- save

static bool add_dimension(struct debugger *debugger, epu_layout *layout, int64_t size) {
    if (layout->rank == EPU_MAX_RANK)
        return debug_fail(debugger, "a shape has at most %d dimensions", EPU_MAX_RANK);
    layout->shape[layout->rank++] = (uint32_t)size;
    return (size >= 0 && size <= UINT32_MAX) ||
           debug_fail(debugger, "%" PRId64 " is not the size of a dimension", size);
}

// TYPE[A, B, ...], which then also describes the place.
static bool parse_shape(struct debugger *debugger, char *text, struct place *place,
                        epu_layout *layout) {
    char *open = strchr(text, '['), *last = text + strlen(text) - 1;
    if (!open || *last != ']')
        return debug_fail(debugger, "`%s` is not a shape such as u8[200, 320]", text);
    *open = *last = '\0';
    if (!place_parse_type(text_trim(text), &place->element))
        return debug_fail(debugger, "`%s` is not a type", text);
    epu_layout own = {0};
    for (char *dimension = open + 1, *rest; dimension; dimension = rest) {
        int64_t size;
        rest = text_split(dimension, ",");
        if (!expression_scalar(&debugger->scope, dimension, &size, &debugger->error) ||
            !add_dimension(debugger, layout, size) || !add_dimension(debugger, &own, size))
            return false;
    }
    place->count = epu_layout_elements(&own);
    return place_check(debugger->scope.core, place, &debugger->error);
}

// A tensor, or a row of one, keeps the last of the tensor's dimensions.
static bool infer_shape(struct debugger *debugger, const struct place *place, epu_layout *layout) {
    if (place->kind == PLACE_DDR) {
        const epu_layout *whole = &debugger->device->bindings[place->slot].buffer->layout;
        epu_layout part = *whole;
        while (part.rank > 1 && epu_layout_elements(&part) != place->count)
            memmove(part.shape, part.shape + 1, --part.rank * sizeof *part.shape);
        if (epu_layout_elements(&part) == place->count) {
            *layout = part;
            return true;
        }
    }
    return (place->count == 1 && layout->rank) ||
           add_dimension(debugger, layout, (int64_t)place->count);
}

static bool write_file(struct debugger *debugger, const char *path, const epu_layout *layout,
                       const void *data) {
    epu_error error;
    char shape[128];
    if (!epu_write_tensor(path, layout, data, &error))
        return debug_fail(debugger, "%.500s", error.message);
    printf("Saved %s as %s\n", epu_layout_text(layout, shape, sizeof shape), path);
    return true;
}

static epu_layout layout_of_selection(struct selection pes) {
    return (epu_layout){
        EPU_I32, 0, 2, {pes.rows.end - pes.rows.first, pes.columns.end - pes.columns.first}};
}

static bool save_place(struct debugger *debugger, const char *text, const char *path, char *shape) {
    const struct scope *scope = &debugger->scope;
    struct place place;
    if (!expression_place(scope, text, &place, &debugger->error))
        return false;
    struct selection pes = place_pes(scope, &place);
    epu_layout layout = selection_count(pes) > 1 ? layout_of_selection(pes) : (epu_layout){0};
    if (!(*shape ? parse_shape(debugger, shape, &place, &layout)
                 : infer_shape(debugger, &place, &layout)))
        return false;
    layout.type = place.element.type;
    layout.fraction_bits = place.element.fraction_bits;
    size_t bytes = place.count * place_element_bytes(&place);
    char *data = malloc(bytes * selection_count(pes) + sizeof(uint32_t));
    if (!data)
        return debug_fail_for_memory(debugger);
    for (uint32_t i = 0; i < selection_count(pes); i++)
        place_read_bytes(scope->core, &place, selection_pe(pes, scope->core->n, i),
                         data + i * bytes);
    bool saved = write_file(debugger, path, &layout, data);
    free(data);
    return saved;
}

bool command_save(struct debugger *debugger, char *arguments) {
    const char *what = text_take_word(&arguments), *path = text_take_word(&arguments);
    if (!*path)
        return debug_fail(debugger, "usage: save PLACE FILE [TYPE[SHAPE]]");
    text_take(&arguments, "as");
    return save_place(debugger, what, path, arguments);
}
