#include "tools/debug/run/stop.h"

#include "emu/footprint.h"
#include "emu/launch.h"
#include "tools/base/style.h"
#include "tools/debug/commands/commands.h"
#include "tools/debug/run/frames.h"
#include "tools/debug/run/waits.h"
#include "tools/debug/values/format.h"

#include <inttypes.h>

enum { LISTED_ACCESSES = 4 };

static bool has_several_cores(const struct debugger *debugger) {
    return debugger->device->config.cores > 1;
}

void stop_print_pe(const struct debugger *debugger, int32_t pe) {
    int32_t n = (int32_t)debugger->device->config.n;
    if (pe == EMU_SCALAR_UNIT)
        printf("the scalar unit");
    else
        printf("PE %d (row %d, column %d)", pe, pe / n, pe % n);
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
    waits_describe(&(struct scope){core, pc, expansion, debugger->scope.pes}, text);
    const struct emu_op *op = &core->code->ops[pc];
    if (op->instruction.form && op->instruction.guard != ISA_ALWAYS)
        isa_buffer_printf(text, ", %u of %u PEs on", emu_active_pes(core, op), core->pes);
}

static void print_source_and_state(struct debugger *debugger) {
    const struct emu_core *core = debugger->scope.core;
    struct isa_buffer state = {0};
    frames_print_source(debugger, core->state.pc, debugger->entered);
    if (has_several_cores(debugger))
        isa_buffer_printf(&state, "core %u, ", core->index);
    stop_describe_core(debugger, core, &state);
    style_print(stdout, STYLE_CYAN, "        [%s]", text_in(&state));
    putchar('\n');
    isa_buffer_free(&state);
}

void stop_print_position(struct debugger *debugger) {
    frames_print(debugger, debugger->scope.core->state.pc, debugger->entered);
    putchar('\n');
    print_source_and_state(debugger);
}

// ---- Watchpoints

static void print_access(const struct debugger *debugger, const struct point *point,
                         const struct access *access) {
    struct place element = place_element(&point->place, access->element, access->pe);
    struct format format = format_for((struct format){0}, element.element);
    struct isa_buffer name = {0};
    place_print(&point->scope, &element, &name);
    printf("  %s: ", text_in(&name));
    isa_buffer_free(&name);
    if (access->writes)
        printf("old %s, new ", format_value(&format, access->change.old, false).text);
    printf("%s, %s by ", format_value(&format, access->change.new, false).text,
           access->writes ? "written" : "read");
    const struct isa_form *form = debugger->code->ops[point->accessor.pc].instruction.form;
    if (form->cost == ISA_COST_DMA)
        printf("DMA");
    else if (form->simd && access->pe == EMU_SCALAR_UNIT)
        printf("the array");
    else
        stop_print_pe(debugger, access->pe);
    putchar('\n');
}

// Those that change something come first.
void stop_print_accesses(const struct debugger *debugger, const struct point *point) {
    size_t count = point->accesses.size / sizeof(struct access), listed = 0, changes = 0;
    for (int changed = 1; changed >= 0; changed--) {
        EACH_ITEM (const struct access, access, &point->accesses) {
            if ((access->change.old != access->change.new) != changed)
                continue;
            if (listed++ < LISTED_ACCESSES)
                print_access(debugger, point, access);
            else
                changes += (size_t)changed;
        }
    }
    if (count > LISTED_ACCESSES)
        printf("  and %zu more, of which %zu changed\n", count - LISTED_ACCESSES, changes);
}

static void report_watch(struct debugger *debugger, const struct point *point) {
    const struct scope *accessor = &point->accessor;
    style_print(stdout, STYLE_BOLD, "Watchpoint %d", point->number);
    printf(": %s\n", point->text);
    stop_print_accesses(debugger, point);
    if (point->accessor_steps == accessor->core->state.steps) // it has been undone
        return;
    printf("After ");
    frames_print(debugger, accessor->pc, accessor->expansion);
    putchar('\n');
    frames_print_source(debugger, accessor->pc, accessor->expansion);
}

static void report_break(struct debugger *debugger, const struct point *point) {
    style_print(stdout, STYLE_BOLD, "%sreakpoint %d", point->is_temporary ? "Temporary b" : "B",
                point->number);
    if (point->verdict.pe != PLACE_ANY_PE) {
        printf(", true in ");
        stop_print_pe(debugger, point->verdict.pe);
    }
    printf(", ");
}

static bool report_points(struct debugger *debugger) {
    for (const struct point *point = debugger->points; point; point = point->next)
        if (point->has_fired && point->kinds)
            report_watch(debugger, point);
    bool is_sound = true;
    for (struct point *point = debugger->points, *next; point; point = next) {
        next = point->next;
        if (!point->has_fired)
            continue;
        point->hits++;
        debugger->last_hit = point->number;
        if (!point->kinds)
            report_break(debugger, point);
        if (point->commands)
            is_sound &=
                input_push_text(&debugger->input, "commands", point->commands, &debugger->error);
        if (point->is_temporary)
            points_delete(debugger, point);
    }
    return is_sound;
}

// ---- The end of a launch

static void report_trap(const struct debugger *debugger, const epu_trap *trap) {
    style_print(stdout, STYLE_RED, "Trap %s", epu_trap_name(trap->kind));
    printf(" in ");
    stop_print_pe(debugger, trap->pe);
    if (trap->has_address)
        printf(", address 0x%" PRIx64, trap->address);
    printf(": %s\n", trap->detail);
}

static void report_end(const struct debugger *debugger) {
    const epu_device *device = debugger->device;
    const struct emu_core *failed = emu_failed_core(device);
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < device->config.cores; i++)
        if (device->cores[i].state.timing.cycle > cycles)
            cycles = device->cores[i].state.timing.cycle;
    if (!failed)
        printf("Kernel %s finished in %" PRIu64 " cycle%s.\n", epu_kernel_name(debugger->kernel),
               cycles, plural(cycles));
    else if (failed->state.status == EMU_TRAPPED)
        report_trap(debugger, &failed->state.trap);
    else if (failed->state.status == EMU_OVER_CYCLE_LIMIT)
        printf("Stopped by the cycle limit of %" PRIu64 ".\n", device->config.max_cycles);
    else
        printf("Stopped for lack of memory.\n");
}

// ---- Stops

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

static void report_start(const struct debugger *debugger) {
    if (debugger->history.position == 0)
        printf("At the start of the launch.\n");
    else
        printf("The history goes back no further within its budget of %s.\n",
               bytes_text(debugger->history_budget).text);
}

bool stop_report(struct debugger *debugger, enum outcome outcome) {
    bool is_sound = outcome != OUTCOME_FAILED;
    debugger->origin.count = 0;
    if (outcome != OUTCOME_ARRIVED)
        look_at_stop(debugger, outcome);
    if (outcome == OUTCOME_INTERRUPTED)
        printf("\nInterrupted.\n");
    if (outcome == OUTCOME_AT_START)
        report_start(debugger);
    if (!debugger->history.next)
        report_end(debugger);
    if (outcome == OUTCOME_FIRED)
        is_sound = report_points(debugger);
    points_forget_hits(debugger->points);
    stop_print_position(debugger);
    command_show_displays(debugger);
    return is_sound;
}
