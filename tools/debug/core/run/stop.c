#include "tools/debug/core/run/stop.h"

#include "emu/inspect.h"
#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/waits.h"

#include <inttypes.h>

static void look_at_stop(struct debugger *debugger, enum outcome outcome) {
    const struct emu_core *core = debugger->history.next;
    if (!core && !(core = emu_failed_core(debugger->device)))
        core = debugger->scope.core;
    uint32_t pc = core->state.pc;
    int32_t expansion = map_expansion(debugger->code, pc);
    if (outcome == OUTCOME_AT_START)
        expansion = map_arrival(debugger->code, pc, ISA_NO_INDEX);
    for (const struct point *point = debugger->points; point; point = point->next) {
        const struct site *site = point->has_fired ? location_site_at(&point->sites, pc) : NULL;
        if (site)
            expansion = site->expansion;
    }
    frames_enter(debugger, core, expansion);
}

void stop_begin(struct debugger *debugger, enum outcome outcome) {
    debugger->origin.count = 0;
    debugger->stops++;
    debugger->last_outcome = outcome;
    if (outcome != OUTCOME_ARRIVED)
        look_at_stop(debugger, outcome);
    for (struct point *point = debugger->points; point; point = point->next) {
        point->was_hit = point->has_fired && outcome == OUTCOME_FIRED;
        if (point->was_hit) {
            point->hits++;
            debugger->last_hit = point->number;
        }
    }
}

void stop_end(struct debugger *debugger, enum outcome outcome) {
    for (struct point *point = debugger->points, *next; point; point = next) {
        next = point->next;
        if (point->has_fired && point->is_temporary && outcome == OUTCOME_FIRED)
            points_delete(debugger, point);
    }
    points_forget_hits(debugger->points);
}

uint64_t stop_cycles(const struct debugger *debugger) {
    const epu_device *device = debugger->device;
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < device->config.cores; i++)
        if (device->cores[i].state.timing.cycle > cycles)
            cycles = device->cores[i].state.timing.cycle;
    return cycles;
}

void stop_describe_pes(const struct emu_core *core, const char *opening, struct isa_buffer *text) {
    uint32_t pc = core->state.pc, on = 0;
    for (uint32_t pe = 0; pe < core->pes; pe++)
        on += pe_is_on(core, pe);
    if (pe_mask(core) != ISA_ALWAYS)
        isa_buffer_printf(text, "%s%u of %u PEs on", opening, on, core->pes);
    else if (map_is_c(core->code, pc) && map_span(core->code, pc)->mask == ISA_MASK_UNKNOWN)
        isa_buffer_printf(text, "%sunknown which PEs are on", opening);
}

void stop_describe_core(const struct debugger *debugger, const struct emu_core *core,
                        struct isa_buffer *text) {
    static const char *const states[] = {[EMU_AT_BARRIER] = "waiting at the barrier",
                                         [EMU_HALTED] = "halted",
                                         [EMU_TRAPPED] = "trapped",
                                         [EMU_OVER_CYCLE_LIMIT] = "past the cycle limit",
                                         [EMU_OUT_OF_MEMORY] = "out of memory"};
    uint32_t pc = core->state.pc;
    isa_buffer_printf(text, "cycle %" PRIu64 ", ", core->state.timing.cycle);
    if (core->state.status != EMU_RUNNING) {
        isa_buffer_printf(text, "%s", states[core->state.status]);
        return;
    }
    int32_t expansion =
        core == debugger->scope.core ? debugger->entered : map_expansion(core->code, pc);
    struct scope scope = scope_at(&debugger->scope, core, pc, expansion);
    waits_describe(&scope, text);
    stop_describe_pes(core, ", ", text);
}
