// A tracker watches the machine run forwards and keeps a shadow of its variable for each call of
// the function that is in progress. To learn a value from the past, it watches ever larger windows
// of the history, from the newest back, and each fills in the bytes that the later ones never saw
// set.
#include "tools/debug/core/run/tracker.h"

#include "isa/support/search.h"
#include "tools/debug/core/run/search.h"

#include <stdlib.h>
#include <string.h>

// PEs that are off may never have had a value, so the search for theirs is cut short.
enum { FIRST_WINDOW = 1 << 10, WINDOW_FOR_PES_OFF = 1 << 20 };

struct tracker {
    struct tracker *next;
    const struct emu_core *core;
    int32_t variable;
    uint32_t bytes;
    struct range routine;
    bool makes_calls;

    // The first shadow is of the call that was in progress when the tracker began to watch.
    struct isa_buffer shadows;
    uint64_t returns;    // how often that call has ended, and its caller has taken its place
    bool has_searched;   // for what happened to it earlier
    uint64_t last_steps; // of the core, after the last marked instruction
    uint32_t last_pc;
};

// ---- Shadows

static size_t shadow_length(const struct tracker *tracker) {
    return (size_t)tracker->bytes * tracker->core->pes;
}

static size_t shadow_bytes(const struct tracker *tracker) {
    return shadow_length(tracker) * sizeof(tracked_byte);
}

static size_t shadow_count(const struct tracker *tracker) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses track of `size`
    return tracker->shadows.size / shadow_bytes(tracker);
}

static tracked_byte *shadow_below_top(const struct tracker *tracker, size_t calls) {
    return (tracked_byte *)tracker->shadows.data +
           (shadow_count(tracker) - 1 - calls) * shadow_length(tracker);
}

static void fill(const struct tracker *tracker, tracked_byte *shadow, tracked_byte value) {
    for (size_t i = 0; i < shadow_length(tracker); i++)
        shadow[i] = value;
}

static void forget_all(struct tracker *tracker) {
    tracker->shadows.size = 0;
    tracker->has_searched = false;
    if (isa_buffer_extend(&tracker->shadows, shadow_bytes(tracker)))
        fill(tracker, shadow_below_top(tracker, 0), BYTE_UNSEEN);
}

// ---- Markers

const struct isa_marker *tracker_next_marker(const struct emu_code *code, uint32_t pc,
                                             int32_t variable, const struct isa_marker *previous) {
    const struct isa_marker *markers = code->program->source.markers.items;
    size_t count = code->program->source.markers.count;
    size_t i = previous ? (size_t)(previous - markers) + 1
               : pc     ? isa_rows_up_to(markers, count, pc, pc - 1)
                        : 0;
    for (; i < count && markers[i].pc == pc; i++)
        if (markers[i].variable == variable)
            return &markers[i];
    return NULL;
}

static tracked_byte byte_at(const struct emu_core *core, const struct isa_place *place, uint32_t pe,
                            uint32_t index) {
    uint32_t word = emu_register(core, place->reg, pe);
    bool is_truth = isa_register_class(place->reg) & (ISA_CLASS_PREDICATE | ISA_CLASS_NEGATED);
    word = (is_truth ? word & 1 : word) + place->number;
    if (place->kind == ISA_PLACE_VALUE)
        return (tracked_byte)(index < sizeof word ? word >> 8 * index & UINT8_MAX : 0);
    if (place->kind == ISA_PLACE_LRM && word + index < core->lrm_bytes)
        return *emu_lrm_byte(core, pe, word + index);
    return place->kind == ISA_PLACE_OCM && word + index < core->ocm_bytes ? core->ocm[word + index]
                                                                          : BYTE_LOST;
}

// `is_certain` is false if the core may have come by a way that does not pass the marker.
static void apply(const struct tracker *tracker, const struct isa_marker *marker, bool is_certain,
                  tracked_byte *shadow) {
    const struct emu_core *core = tracker->core;
    bool is_known = is_certain && marker->mask != ISA_MASK_UNKNOWN;
    for (uint32_t pe = 0; pe < core->pes; pe++) {
        if (is_known && !pe_is_in_mask(core, marker->mask, pe))
            continue;
        for (uint32_t i = 0; i < marker->bytes && marker->offset < tracker->bytes &&
                             i < tracker->bytes - marker->offset;
             i++)
            shadow[pe * tracker->bytes + marker->offset + i] =
                is_known ? byte_at(core, &marker->place, pe, i) : BYTE_LOST;
    }
}

// After these, the last instruction that the tracker saw does not tell which way the core came.
static bool hides_the_way(const struct emu_code *code, uint32_t pc) {
    return map_action(code, pc) == ISA_ACTION_CALL || map_action(code, pc) == ISA_ACTION_BARRIER ||
           map_target(code, pc) == pc + 1;
}

static void apply_all(const struct tracker *tracker, bool only_assignments, tracked_byte *shadow) {
    const struct emu_core *core = tracker->core;
    uint32_t pc = core->state.pc;
    bool fell_through = tracker->last_steps == core->state.steps && tracker->last_pc + 1 == pc;
    for (const struct isa_marker *marker = NULL;
         (marker = tracker_next_marker(core->code, pc, tracker->variable, marker));) {
        bool is_certain = !marker->precedes_label || (pc && !hides_the_way(core->code, pc - 1));
        if ((!marker->precedes_label || fell_through || !is_certain) &&
            !(only_assignments && marker->restates))
            apply(tracker, marker, is_certain, shadow);
    }
}

static void arrive(const struct tracker *tracker, tracked_byte *shadow) {
    if (tracker->core->state.pc == tracker->routine.first)
        fill(tracker, shadow, BYTE_LOST);
    apply_all(tracker, false, shadow);
}

static void remember_instruction(struct tracker *tracker) {
    tracker->last_pc = tracker->core->state.pc;
    tracker->last_steps = tracker->core->state.steps + 1;
}

// The core is about to run a marked instruction.
static void pass(struct tracker *tracker) {
    uint32_t pc = tracker->core->state.pc;
    if (!range_holds(tracker->routine, pc))
        return;
    if (pc == tracker->routine.first && (tracker->makes_calls || shadow_count(tracker) == 1))
        isa_buffer_extend(&tracker->shadows, shadow_bytes(tracker));
    if (tracker->shadows.failed)
        return;
    arrive(tracker, shadow_below_top(tracker, 0));
    remember_instruction(tracker);
    if (map_action(tracker->core->code, pc) != ISA_ACTION_RETURN)
        return;
    tracker->shadows.size -= shadow_bytes(tracker);
    if (!tracker->shadows.size) {
        tracker->returns++;
        forget_all(tracker);
    }
}

// The marks last until the next journey sets its own.
static void mark(const struct debugger *debugger, struct tracker *tracker) {
    const struct emu_code *code = debugger->code;
    for (uint32_t pc = tracker->routine.first; pc < tracker->routine.end; pc++) {
        const struct isa_marker *marker = tracker_next_marker(code, pc, tracker->variable, NULL);
        tracker->makes_calls |= map_action(code, pc) == ISA_ACTION_CALL;
        if (marker || pc == tracker->routine.first || map_action(code, pc) == ISA_ACTION_RETURN)
            emu_set_breakpoint(debugger->kernel->program, pc, true);
        if (marker && marker->precedes_label && pc)
            emu_set_breakpoint(debugger->kernel->program, pc - 1, true);
    }
}

// ---- Searching the past

// Returns the position from which the tracker has watched.
static uint64_t watch_window(struct debugger *debugger, struct tracker *tracker, uint64_t start,
                             uint64_t end) {
    struct emu_history *history = &debugger->history;
    emu_history_seek(history, start);
    forget_all(tracker);
    tracker->returns = 0;
    tracker->last_steps = UINT64_MAX;
    // The first instruction only shows the way to the second. The window before it covers it.
    if (history->position > emu_history_earliest(history) && history->position < end) {
        if (history->next == tracker->core)
            remember_instruction(tracker);
        emu_history_run(history, 1);
    }
    start = history->position;
    while (history->position < end && history->next && !travel_is_interrupted(debugger)) {
        bool is_marked = debugger->code->ops[history->next->state.pc].breakpoint;
        if (is_marked && history->next == tracker->core)
            pass(tracker);
        emu_history_run(history, is_marked ? 1 : end - history->position);
    }
    return start;
}

// Adds a window's findings. `calls` counts the calls inside the wanted one, at the window's end and
// then at its start. True if the wanted call began in the window.
static bool merge(const struct tracker *window, uint64_t *calls, tracked_byte *found) {
    size_t newer = shadow_count(window) - 1;
    for (size_t i = 0; *calls <= newer && i < shadow_length(window); i++)
        if (found[i] == BYTE_UNSEEN)
            found[i] = shadow_below_top(window, *calls)[i];
    if (*calls < newer)
        return true;
    *calls = *calls - newer + window->returns;
    return false;
}

static bool is_complete(const struct tracker *tracker, const tracked_byte *found,
                        const bool *is_wanted) {
    for (size_t i = 0; i < shadow_length(tracker); i++)
        if (found[i] == BYTE_UNSEEN && (!is_wanted || is_wanted[i / tracker->bytes]))
            return false;
    return true;
}

// Fills in the tracker's one shadow as it is at that position, and leaves the history anywhere.
static void search(struct debugger *debugger, struct tracker *tracker, uint64_t position) {
    struct tracker window = *tracker;
    window.shadows = (struct isa_buffer){0};
    tracked_byte *found = shadow_below_top(tracker, 0);
    bool is_on[EMU_MAX_PES];
    for (uint32_t pe = 0; pe < tracker->core->pes; pe++)
        is_on[pe] = pe_is_on(tracker->core, pe);
    fill(tracker, found, BYTE_UNSEEN);
    uint64_t calls = 0, end = position;
    for (uint64_t length = FIRST_WINDOW; end > emu_history_earliest(&debugger->history);
         length *= 4) {
        uint64_t start = watch_window(debugger, &window, end > length ? end - length : 0, end);
        if (end == position)
            tracker->last_pc = window.last_pc, tracker->last_steps = window.last_steps;
        if (window.shadows.failed || travel_is_interrupted(debugger) ||
            merge(&window, &calls, found) ||
            is_complete(tracker, found, length < WINDOW_FOR_PES_OFF ? NULL : is_on))
            break;
        end = start;
    }
    tracker->has_searched = true;
    tracker->shadows.failed |= window.shadows.failed;
    isa_buffer_free(&window.shadows);
}

// ---- Reading

static struct tracker make_tracker(const struct scope *scope, int32_t variable) {
    const struct isa_source *source = &scope->core->code->program->source;
    struct tracker tracker = {.core = scope->core,
                              .variable = variable,
                              .bytes =
                                  source->types.items[source->variables.items[variable].type].bytes,
                              .routine = map_routine_range(scope->core->code, scope->pc),
                              .last_steps = UINT64_MAX};
    forget_all(&tracker);
    mark(scope->debugger, &tracker);
    return tracker;
}

static void read_change(const struct tracker *tracker, bool is_entering,
                        const struct tracker_change *change) {
    memcpy(change->before, shadow_below_top(tracker, 0), shadow_bytes(tracker));
    if (is_entering)
        fill(tracker, change->before, BYTE_LOST);
    fill(tracker, change->assigned, BYTE_UNSEEN);
    apply_all(tracker, true, change->assigned);
}

static bool read_at(struct debugger *debugger, struct tracker *tracker, uint64_t position,
                    const struct tracker_change *change, tracked_byte *now) {
    uint64_t present = debugger->history.position;
    bool is_entering = position == present && tracker->core->state.pc == tracker->routine.first;
    if (!tracker->shadows.failed && shadow_count(tracker) == 1 && !tracker->has_searched &&
        !is_entering)
        search(debugger, tracker, position);
    emu_history_seek(&debugger->history, position);
    if (!tracker->shadows.failed) {
        memcpy(now, shadow_below_top(tracker, 0), shadow_bytes(tracker));
        if (change)
            read_change(tracker, is_entering, change);
        arrive(tracker, now);
    }
    emu_history_seek(&debugger->history, present);
    return !tracker->shadows.failed;
}

static struct tracker *follow(const struct scope *scope, int32_t variable) {
    struct tracker **link = &scope->debugger->trackers;
    while (*link && ((*link)->variable != variable || (*link)->core != scope->core))
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link)))
        **link = make_tracker(scope, variable);
    return *link;
}

bool tracker_read(const struct scope *scope, int32_t variable, const struct tracker_change *change,
                  tracked_byte *now) {
    struct debugger *debugger = scope->debugger;
    if (debugger->is_tracking) {
        struct tracker *tracker = follow(scope, variable);
        return tracker && read_at(debugger, tracker, debugger->history.position, change, now);
    }
    struct tracker tracker = make_tracker(scope, variable);
    bool is_sound =
        read_at(debugger, &tracker,
                scope->is_caller ? scope->call.position : search_position(debugger), change, now);
    isa_buffer_free(&tracker.shadows);
    return is_sound;
}

void tracker_begin(struct debugger *debugger) {
    debugger->is_tracking = true;
}

void tracker_pass(struct debugger *debugger) {
    for (struct tracker *tracker = debugger->trackers; tracker; tracker = tracker->next)
        if (tracker->core == debugger->history.next)
            pass(tracker);
}

void tracker_end(struct debugger *debugger) {
    for (struct tracker *tracker; (tracker = debugger->trackers);) {
        debugger->trackers = tracker->next;
        isa_buffer_free(&tracker->shadows);
        free(tracker);
    }
    debugger->is_tracking = false;
}
