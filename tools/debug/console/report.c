#include "tools/debug/console/report.h"

#include "emu/inspect.h"
#include "tools/base/style.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/c/spell.h"
#include "tools/debug/core/source/spelling.h"
#include "tools/debug/core/values/format.h"

#include <inttypes.h>

enum { LISTED_ACCESSES = 4, LONGEST_LINE = 400 };

static bool has_several_cores(const struct debugger *debugger) {
    return debugger->device->config.cores > 1;
}

void report_pe(const struct debugger *debugger, int32_t pe) {
    int32_t n = (int32_t)debugger->device->config.n;
    if (pe == EMU_SCALAR_UNIT)
        printf("the scalar unit");
    else
        printf("PE %d (row %d, column %d)", pe, pe / n, pe % n);
}

void report_frame(const struct debugger *debugger, uint32_t pc, int32_t expansion) {
    struct statement statement = map_statement(debugger->code, pc, expansion);
    if (expansion != ISA_NO_INDEX)
        printf("%s ",
               debugger->code->program->expansions[expansion].is_inlined ? "inlined" : "macro");
    style_print(stdout, STYLE_YELLOW, "%s", map_frame_name(debugger->code, pc, expansion));
    printf(" at ");
    if (statement.file)
        style_print(stdout, STYLE_GREEN, "%s:%u", statement.file, statement.line);
    else
        printf("0x%x", emu_code_address(pc));
}

bool report_line(struct debugger *debugger, const char *file, uint32_t line) {
    const char *text = file ? sources_line(&debugger->sources, file, line) : NULL;
    if (!text)
        return false;
    style_print(stdout, STYLE_DIM, *text ? "%-7u " : "%u", line);
    for (size_t i = 0; text[i] && i < LONGEST_LINE; i++)
        putchar((unsigned char)text[i] < ' ' && text[i] != '\t' ? '?' : text[i]);
    putchar('\n');
    return true;
}

void report_source(struct debugger *debugger, uint32_t pc, int32_t expansion) {
    struct statement statement = map_statement(debugger->code, pc, expansion);
    if (report_line(debugger, statement.file, statement.line))
        return;
    struct isa_buffer text = {0};
    spell_instruction(debugger, pc, false, &text);
    printf("0x%x      %s\n", emu_code_address(pc), text_in(&text));
    isa_buffer_free(&text);
}

static void print_source_and_state(struct debugger *debugger) {
    const struct emu_core *core = debugger->scope.core;
    struct isa_buffer state = {0};
    report_source(debugger, core->state.pc, debugger->entered);
    if (has_several_cores(debugger))
        isa_buffer_printf(&state, "core %u", core->index);
    if (console_of(debugger)->hides_cycles) {
        stop_describe_pes(core, state.size ? ", " : "", &state);
    } else {
        isa_buffer_printf(&state, "%s", state.size ? ", " : "");
        stop_describe_core(debugger, core, &state);
    }
    if (state.size) {
        style_print(stdout, STYLE_CYAN, "        [%s]", text_in(&state));
        putchar('\n');
    }
    isa_buffer_free(&state);
}

void report_position(struct debugger *debugger) {
    report_frame(debugger, debugger->scope.core->state.pc, debugger->entered);
    putchar('\n');
    print_source_and_state(debugger);
}

// ---- Watchpoints

static void print_access(const struct debugger *debugger, const struct point *point,
                         const struct access *access) {
    struct place element = place_element(&point->place, access->element, access->pe);
    const struct isa_type *type = c_name_place(&point->scope, &element, NULL);
    struct format format =
        format_for((struct format){.letter = type && c_is_pointer(type) ? 'x' : 0},
                   type ? c_machine_type(type) : element.element);
    struct isa_buffer name = {0};
    place_print(&point->scope, &element, &name);
    printf("  %s: ", text_in(&name));
    isa_buffer_free(&name);
    if (access->writes && access->was_lost)
        printf("new ");
    else if (access->writes)
        printf("old %s, new ", format_value(&format, access->change.old, false).text);
    printf("%s, %s by ", format_value(&format, access->change.new, false).text,
           access->writes ? "written" : "read");
    const struct isa_form *form = debugger->code->ops[point->accessor.pc].instruction.form;
    if (element.kind != PLACE_VARIABLE && form->cost == ISA_COST_DMA)
        printf("DMA");
    else if (access->pe == EMU_SCALAR_UNIT && form->simd)
        printf("the array");
    else
        report_pe(debugger, access->pe);
    putchar('\n');
}

// Those that change something come first.
void report_accesses(const struct debugger *debugger, const struct point *point) {
    size_t count = point->accesses.size / sizeof(struct access), listed = 0, changes = 0;
    for (int changed = 1; changed >= 0; changed--) {
        EACH_ITEM (const struct access, access, &point->accesses) {
            if (access_changes(access) != changed)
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
    report_accesses(debugger, point);
    if (point->accessor_steps == accessor->core->state.steps) // it has been undone
        return;
    printf("After ");
    report_frame(debugger, accessor->pc, accessor->expansion);
    putchar('\n');
    report_source(debugger, accessor->pc, accessor->expansion);
}

static void report_break(struct debugger *debugger, const struct point *point) {
    style_print(stdout, STYLE_BOLD, "%sreakpoint %d", point->is_temporary ? "Temporary b" : "B",
                point->number);
    if (point->verdict.pe != PLACE_ANY_PE) {
        printf(", true in ");
        report_pe(debugger, point->verdict.pe);
    }
    printf(", ");
}

static bool report_points(struct debugger *debugger) {
    for (const struct point *point = debugger->points; point; point = point->next)
        if (point->has_fired && point->kinds)
            report_watch(debugger, point);
    bool is_sound = true;
    for (const struct point *point = debugger->points; point; point = point->next) {
        if (point->has_fired && !point->kinds)
            report_break(debugger, point);
        if (point->has_fired && point->commands)
            is_sound &= input_push_text(&console_of(debugger)->input, "commands", point->commands,
                                        &debugger->error);
    }
    return is_sound;
}

// ---- The end of a launch

static void report_trap(const struct debugger *debugger, const epu_trap *trap) {
    style_print(stdout, STYLE_RED, "Trap %s", epu_trap_name(trap->kind));
    printf(" in ");
    report_pe(debugger, trap->pe);
    if (trap->has_address)
        printf(", address 0x%" PRIx64, trap->address);
    printf(": %s\n", trap->detail);
}

static void report_end(const struct debugger *debugger) {
    const epu_device *device = debugger->device;
    const struct emu_core *failed = emu_failed_core(device);
    uint64_t cycles = stop_cycles(debugger);
    if (!failed && console_of(debugger)->hides_cycles)
        printf("Kernel %s finished.\n", epu_kernel_name(debugger->kernel));
    else if (!failed)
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

static void report_start(const struct debugger *debugger) {
    if (debugger->history.position == 0)
        printf("At the start of the launch.\n");
    else
        printf("The history goes back no further within its budget of %s.\n",
               bytes_text(debugger->history_budget).text);
}

bool report_stop(struct debugger *debugger, enum outcome outcome) {
    if (outcome == OUTCOME_REFUSED)
        return false;
    bool is_sound = outcome != OUTCOME_FAILED;
    stop_begin(debugger, outcome);
    if (outcome == OUTCOME_INTERRUPTED)
        printf("\nInterrupted.\n");
    if (outcome == OUTCOME_AT_START)
        report_start(debugger);
    if (!debugger->history.next)
        report_end(debugger);
    if (outcome == OUTCOME_FIRED)
        is_sound = report_points(debugger);
    stop_end(debugger, outcome);
    report_position(debugger);
    command_show_displays(debugger);
    return is_sound;
}
