#include "emu/history/history.h"

#include "emu/launch.h"
#include "emu/machine/ddr.h"

#include <string.h>

enum { SLICE_STEPS = 8192, LAST_LEG_STEPS = 64 };

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

// ---- Edits

static size_t edit_count(const struct emu_history *history) {
    return history->edits.size / sizeof(struct emu_edit);
}

static const struct emu_edit *edit_at(const struct emu_history *history, size_t index) {
    return (const struct emu_edit *)history->edits.data + index;
}

static uint64_t next_edit_position(const struct emu_history *history) {
    return history->edits_made < edit_count(history)
               ? edit_at(history, history->edits_made)->position
               : UINT64_MAX;
}

// The core's own unpublished writes would hide the edit, so it joins them too.
static void edit_ddr(struct emu_core *core, const struct emu_edit *edit) {
    const struct emu_write_watcher *watcher = &core->device->watcher;
    const struct emu_binding *binding = &core->device->bindings[edit->slot];
    watcher->before_ddr_write(watcher->context, core, edit->slot, edit->address, edit->bytes);
    memcpy(binding->data + edit->address, &edit->value, edit->bytes);
    if (emu_span_meets(core->ddr_logged[binding->canonical], edit->address,
                       (uint64_t)edit->address + edit->bytes) &&
        !emu_ddr_write(core, edit->slot, edit->address, &edit->value, edit->bytes))
        emu_out_of_memory(core);
}

static void apply(struct emu_core *core, const struct emu_edit *edit) {
    switch (edit->target) {
    case EMU_EDIT_REGISTER:
        if (isa_is_predicate(edit->slot))
            emu_lanes(core, edit->slot)[edit->pe] =
                (edit->value ? UINT32_MAX : 0) ^ emu_negation(edit->slot);
        else if (isa_is_per_pe(edit->slot))
            emu_lanes(core, edit->slot)[edit->pe] = edit->value;
        else
            core->state.scalars[edit->slot] = edit->value;
        break;
    case EMU_EDIT_LRM:
        for (uint32_t i = 0; i < edit->bytes; i++)
            *emu_lrm_byte(core, edit->pe, edit->address + i) = (uint8_t)(edit->value >> 8 * i);
        break;
    case EMU_EDIT_OCM:
        emu_before_ocm_write(core, edit->address, edit->bytes);
        memcpy(core->ocm + edit->address, &edit->value, edit->bytes);
        break;
    case EMU_EDIT_DDR:
        edit_ddr(core, edit);
        break;
    case EMU_EDIT_PC:
        core->state.pc = edit->value;
    }
}

static void make_due_edits(struct emu_history *history) {
    while (next_edit_position(history) == history->position) {
        const struct emu_edit *edit = edit_at(history, history->edits_made++);
        history->recording.changed_cores |= UINT64_C(1) << edit->core;
        apply(&history->recording.device->cores[edit->core], edit);
    }
}

static void forget_future(struct emu_history *history) {
    history->edits.size = history->edits_made * sizeof(struct emu_edit);
    history->heard = history->position;
}

bool emu_history_can_change(const struct emu_history *history) {
    return !history->recording.device->observers || history->heard == history->position;
}

bool emu_history_edit(struct emu_history *history, struct emu_edit edit) {
    forget_future(history);
    edit.position = history->position;
    isa_buffer_append(&history->edits, &edit, sizeof edit);
    make_due_edits(history);
    return !history->edits.failed;
}

// ---- Running

bool emu_history_start(struct emu_history *history, epu_device *device, size_t budget) {
    *history = (struct emu_history){.next = device->cores};
    return emu_recording_start(&history->recording, device, budget);
}

void emu_history_stop(struct emu_history *history) {
    emu_recording_stop(&history->recording);
    isa_buffer_free(&history->edits);
}

uint64_t emu_history_earliest(const struct emu_history *history) {
    const struct emu_recording *recording = &history->recording;
    return recording->count ? recording->snapshots[0]->position : history->position;
}

// A snapshot is taken before the edits at its position, so restoring it makes them again.
static void advance(struct emu_history *history, uint64_t steps) {
    struct emu_core *core = history->next;
    uint64_t before = core->state.steps;
    steps = least(least(steps, SLICE_STEPS), next_edit_position(history) - history->position);
    history->recording.changed_cores |= UINT64_C(1) << core->index;
    emu_core_run(core, steps);
    enum emu_status status = core->state.status;
    history->position +=
        core->state.steps - before + (status == EMU_TRAPPED || status == EMU_OUT_OF_MEMORY);
    if (status != EMU_RUNNING)
        history->next = emu_next_core(core->device);
    if (history->next)
        emu_recording_offer(&history->recording, history->position,
                            history->position == history->waypoint);
    make_due_edits(history);
}

static void advance_unheard(struct emu_history *history, uint64_t steps) {
    epu_device *device = history->recording.device;
    epu_print_handler *print = device->print;
    struct emu_observer *observers = device->observers;
    device->print = NULL;
    device->observers = NULL;
    advance(history, steps);
    device->print = print;
    device->observers = observers;
}

void emu_history_run(struct emu_history *history, uint64_t steps) {
    if (history->position < history->heard) {
        advance_unheard(history, least(steps, history->heard - history->position));
    } else {
        advance(history, steps);
        history->heard = history->position;
    }
}

// ---- Seeking

// What a snapshot or the present is measured by: its position, or a core's steps or cycle.
enum measure { POSITION, STEPS, CYCLE };

static uint64_t measure_of(enum measure measure, uint64_t position, const struct emu_state *state) {
    return measure == POSITION ? position : measure == STEPS ? state->steps : state->timing.cycle;
}

// One step back is usually followed by another. So a seek leaves a snapshot each time that it has
// gone three quarters of the way that was left, and the next has little to replay. Returns how far
// to run, of the steps that remain.
static uint64_t next_leg(struct emu_history *history, uint64_t remaining) {
    if (history->waypoint <= history->position && remaining > LAST_LEG_STEPS)
        history->waypoint = history->position + remaining - remaining / 4;
    return history->waypoint > history->position
               ? least(history->waypoint - history->position, remaining)
               : remaining;
}

// Restores the newest snapshot whose measure is below the bound, or else the oldest.
static void rewind_below(struct emu_history *history, enum measure measure, uint32_t core,
                         uint64_t bound) {
    struct emu_recording *recording = &history->recording;
    if (!recording->count)
        return;
    size_t index = recording->count - 1;
    while (index && measure_of(measure, recording->snapshots[index]->position,
                               &recording->snapshots[index]->cores[core].state) >= bound)
        index--;
    emu_recording_rewind(recording, index);
    history->position = history->waypoint = recording->snapshots[index]->position;
    history->next = emu_next_core(recording->device);
    while (history->edits_made &&
           edit_at(history, history->edits_made - 1)->position >= history->position)
        history->edits_made--;
    make_due_edits(history);
}

void emu_history_seek(struct emu_history *history, uint64_t position) {
    // After a look ahead, go back far enough for the host to hear what it has missed.
    uint64_t from = least(position, history->heard);
    if (history->position > from)
        rewind_below(history, POSITION, 0, from + 1);
    while (history->next && history->position < position)
        emu_history_run(history, next_leg(history, position - history->position));
}

static void find_step(struct emu_history *history, uint32_t core, uint64_t steps) {
    rewind_below(history, STEPS, core, steps + 1);
    const struct emu_core *wanted = &history->recording.device->cores[core];
    while (history->next && wanted->state.steps <= steps &&
           (history->next != wanted || wanted->state.steps < steps))
        advance_unheard(history, history->next == wanted
                                     ? next_leg(history, steps - wanted->state.steps)
                                     : UINT64_MAX);
}

void emu_history_seek_step(struct emu_history *history, uint32_t core, uint64_t steps) {
    if (history->recording.count)
        find_step(history, core, steps);
}

// A step may take any number of cycles, so this looks ahead in slices, and then steps through the
// slice that went too far.
void emu_history_seek_cycle(struct emu_history *history, uint32_t core, uint64_t cycle) {
    epu_device *device = history->recording.device;
    const struct emu_core *wanted = &device->cores[core];
    const uint64_t *now = &wanted->state.timing.cycle;
    if (*now >= cycle)
        rewind_below(history, CYCLE, core, cycle);
    uint64_t earlier = history->position;
    while (history->next && *now < cycle && !atomic_load(&device->interrupted)) {
        earlier = history->position;
        advance_unheard(history, UINT64_MAX);
    }
    if (*now >= cycle) {
        rewind_below(history, POSITION, 0, earlier + 1);
        while (history->next && history->position < earlier)
            advance_unheard(history, earlier - history->position);
        while (history->next && (*now < cycle || history->next != wanted))
            advance_unheard(history, history->next == wanted ? 1 : UINT64_MAX);
        if (*now > cycle)
            emu_history_seek_step(history, core, wanted->state.steps - 1);
    }
    emu_history_seek(history, history->position);
}

bool emu_history_restart(struct emu_history *history) {
    bool is_observed = history->recording.device->observers;
    size_t edits = edit_count(history);
    if (emu_history_earliest(history) > 0 ||
        (is_observed && edits && edit_at(history, edits - 1)->position > 0))
        return false;
    emu_history_seek(history, 0);
    if (!is_observed)
        forget_future(history);
    return true;
}
