// `info` and its topics.
#include "tools/base/style.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/console/show.h"
#include "tools/debug/console/show_c.h"
#include "tools/debug/core/c/variables.h"
#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/waits.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <string.h>

// ---- Registers and names

static void print_register(const struct debugger *debugger, const char *name,
                           const struct place *place) {
    char number[ISA_REGISTER_NAME_BYTES];
    isa_register_name(place->slot, number);
    printf("%-16s %-4s ", name, strcmp(name, number) == 0 ? "" : number);
    show_summary(&debugger->scope, place, (struct format){0});
}

static void print_named(const struct debugger *debugger, bool is_shown[ISA_REGISTER_CODES]) {
    const struct isa_program *program = debugger->code->program;
    for (size_t i = 0; i < program->register_name_count; i++) {
        const struct isa_register_name *named = &program->register_names[i];
        struct place place;
        if (names_can_see(&debugger->scope, named) &&
            names_find_register(&debugger->scope, named->name) == named &&
            place_find(&debugger->scope, named->name, NULL, 0, &place, NULL)) {
            print_register(debugger, named->name, &place);
            is_shown[named->reg] = true;
        }
    }
}

static bool is_all_zero(const struct emu_core *core, unsigned code) {
    for (uint32_t pe = 0; pe < core->pes; pe++)
        if (emu_register(core, code, pe))
            return false;
    return true;
}

static void print_unnamed(const struct debugger *debugger, const bool *is_shown, bool with_zeros) {
    for (unsigned code = 0; code < ISA_P0 + ISA_PREDICATES; code++) {
        struct place place = place_of_register(code, PLACE_ANY_PE);
        char name[ISA_REGISTER_NAME_BYTES];
        if (isa_register_class(code) && !is_shown[code] &&
            (with_zeros ||
             (place_is_ordinary_register(&place) && !is_all_zero(debugger->scope.core, code))))
            print_register(debugger, isa_register_name(code, name), &place);
    }
}

static bool print_chosen(struct debugger *debugger, char *names) {
    while (*names) {
        const char *name = text_take_word(&names);
        struct place place;
        if (!expression_place(&debugger->scope, name, &place, &debugger->error))
            return false;
        if (place.kind != PLACE_REGISTER)
            return debug_fail(debugger, "`%s` is not a register", name);
        print_register(debugger, name, &place);
    }
    return true;
}

static bool info_registers(struct debugger *debugger, char *arguments) {
    bool is_shown[ISA_REGISTER_CODES] = {false}, wants_all = text_take(&arguments, "all");
    if (*arguments)
        return print_chosen(debugger, arguments);
    print_named(debugger, is_shown);
    print_unnamed(debugger, is_shown, wants_all);
    struct isa_buffer label = {0};
    uint32_t address = emu_code_address(debugger->scope.pc);
    names_print_address(&debugger->scope, ISA_SPACE_CODE, address, &label);
    printf("%-21s 0x%x <%s>\n%-21s %" PRIu64 "\n", "$pc", address, text_in(&label), "$cycle",
           debugger->scope.core->state.timing.cycle);
    isa_buffer_free(&label);
    return true;
}

static bool info_locals(struct debugger *debugger, char *arguments) {
    (void)arguments;
    bool is_shown[ISA_REGISTER_CODES] = {false};
    if (c_scope_of(&debugger->scope) != ISA_NO_INDEX)
        show_c_variables(debugger, VARIABLES_LOCAL);
    else
        print_named(debugger, is_shown);
    return true;
}

static bool info_globals(struct debugger *debugger, char *arguments) {
    (void)arguments;
    show_c_variables(debugger, VARIABLES_GLOBAL);
    return true;
}

static bool info_args(struct debugger *debugger, char *arguments) {
    static const char *const kinds[] = {".in", ".out", ".inout", ".param", "size"};
    (void)arguments;
    if (c_scope_of(&debugger->scope) != ISA_NO_INDEX) {
        show_c_variables(debugger, VARIABLES_PARAMETER);
        return true;
    }
    const struct isa_kernel *kernel = debugger->kernel->declared;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const struct isa_argument *argument = &kernel->arguments[i];
        char shape[128];
        struct place place;
        printf("%-16s %-7s", argument->name,
               argument->is_scratch ? ".scratch " : kinds[argument->kind]);
        if (argument->kind <= ISA_ARGUMENT_INOUT)
            puts(epu_layout_text(&debugger->device->bindings[argument->slot].buffer->layout, shape,
                                 sizeof shape));
        else if (place_find(&debugger->scope, argument->name, NULL, 0, &place, NULL))
            show_summary(&debugger->scope, &place, (struct format){0});
        else
            puts("not in scope");
    }
    if (!kernel->argument_count)
        printf("The kernel has no arguments.\n");
    return true;
}

static bool info_buffers(struct debugger *debugger, char *arguments) {
    (void)arguments;
    const struct isa_program *program = debugger->code->program;
    size_t count = 0;
    for (enum isa_space space = ISA_SPACE_OCM; space <= ISA_SPACE_LRM; space++) {
        for (size_t i = 0; i < program->symbol_count; i++) {
            const struct isa_symbol *symbol = &program->symbols[i];
            if (symbol->space != space || !symbol->size || !names_is_own(&debugger->scope, symbol))
                continue;
            printf("%-16s %s 0x%-7x %u byte%s\n", symbol->name,
                   space == ISA_SPACE_OCM ? "OCM" : "LRM", symbol->address, symbol->size,
                   plural(symbol->size));
            count++;
        }
    }
    if (!count)
        printf("The kernel has no named buffers.\n");
    return true;
}

// ---- Work in flight

static void print_transfer(const struct debugger *debugger, const struct emu_transfer *transfer) {
    const struct isa_transfer *shape = &transfer->shape;
    const char *tensor = debugger->device->bindings[shape->buffer].name;
    struct isa_buffer ocm = {0};
    names_print_address(&debugger->scope, ISA_SPACE_OCM, shape->ocm, &ocm);
    if (shape->inward)
        printf("dma.in  ocm[%s], %s[%u], ", text_in(&ocm), tensor, shape->ddr);
    else
        printf("dma.out %s[%u], ocm[%s], ", tensor, shape->ddr, text_in(&ocm));
    isa_buffer_free(&ocm);
    if (shape->rows > 1)
        printf("%u rows of ", shape->rows);
    printf("%u byte%s\n        issued in cycle %" PRIu64 " by ", shape->row_bytes,
           plural(shape->row_bytes), transfer->issued);
    report_frame(debugger, transfer->pc, map_expansion(debugger->code, transfer->pc));
    printf(", done in cycle %" PRIu64 "\n", transfer->finished);
}

static bool info_dma(struct debugger *debugger, char *arguments) {
    (void)arguments;
    struct isa_buffer transfers = {0};
    waits_list_transfers(debugger->scope.core, &transfers);
    if (!transfers.size)
        printf("No transfer is pending.\n");
    EACH_ITEM (const struct emu_transfer, transfer, &transfers)
        print_transfer(debugger, transfer);
    isa_buffer_free(&transfers);
    return true;
}

static void print_queue(const struct emu_core *core, const char *name, unsigned first_slot) {
    const struct isa_timing *timing = &core->state.timing;
    struct isa_buffer ends = {0};
    unsigned count = 0;
    for (unsigned slot = first_slot; slot < first_slot + ISA_MAX_QUEUE_DEPTH; slot++)
        if (isa_moment_cycle(timing->ready[slot]) > timing->cycle)
            isa_buffer_printf(&ends, "%s%" PRIu64, count++ ? ", " : "",
                              isa_moment_cycle(timing->ready[slot]));
    printf("%s queue: %u of %u entries in use", name, count,
           core->device->machine.costs.queue_depth);
    if (count)
        printf(", ending in cycle%s %s", plural(count), text_in(&ends));
    putchar('\n');
    isa_buffer_free(&ends);
}

static bool info_queue(struct debugger *debugger, char *arguments) {
    (void)arguments;
    const struct isa_timing *timing = &debugger->scope.core->state.timing;
    print_queue(debugger->scope.core, "OCM", ISA_SLOT_OCM_QUEUE);
    print_queue(debugger->scope.core, "MAC", ISA_SLOT_MAC_QUEUE);
    for (unsigned slot = 0; slot < ISA_SLOTS; slot++) {
        uint64_t ready = isa_moment_cycle(timing->ready[slot]);
        if (ready <= timing->cycle || (slot >= ISA_SLOT_OCM_QUEUE && slot < ISA_SLOT_DIVIDER))
            continue;
        struct isa_buffer name = {0};
        waits_name_slot(&debugger->scope, slot, &name);
        printf("until cycle %" PRIu64 ": %s (%s)\n", ready, text_in(&name),
               isa_stall_names[isa_moment_cause(timing->ready[slot])]);
        isa_buffer_free(&name);
    }
    return true;
}

static bool info_loops(struct debugger *debugger, char *arguments) {
    (void)arguments;
    const struct emu_state *state = &debugger->scope.core->state;
    if (!state->loop_depth)
        printf("No loop is open.\n");
    for (uint32_t depth = state->loop_depth; depth > 0; depth--) {
        const struct emu_loop *loop = &state->loops[depth];
        printf("loop in ");
        report_frame(debugger, loop->start - 1, map_expansion(debugger->code, loop->start - 1));
        printf(", %u more turn%s after this one\n", loop->turns_left - 1,
               plural(loop->turns_left - 1));
    }
    return true;
}

static bool info_cycles(struct debugger *debugger, char *arguments) {
    (void)arguments;
    const struct isa_timing *timing = &debugger->scope.core->state.timing;
    printf("%12" PRIu64 " cycles so far\n", timing->cycle);
    for (unsigned i = 0; i < ISA_WORKS; i++)
        if (timing->work[i])
            printf("%12" PRIu64 " executing: %s\n", timing->work[i], isa_work_names[i]);
    for (unsigned i = 0; i < ISA_STALLS; i++)
        if (timing->stall[i])
            printf("%12" PRIu64 " stalled: %s\n", timing->stall[i], isa_stall_names[i]);
    return true;
}

// ---- The session

static bool info_cores(struct debugger *debugger, char *arguments) {
    (void)arguments;
    for (uint32_t i = 0; i < debugger->device->config.cores; i++) {
        const struct emu_core *core = &debugger->device->cores[i];
        bool is_selected = core == debugger->scope.core;
        struct isa_buffer state = {0};
        stop_describe_core(debugger, core, &state);
        printf("%c %-2u ", is_selected ? '*' : ' ', i);
        report_frame(debugger, core->state.pc,
                     is_selected ? debugger->entered
                                 : map_expansion(debugger->code, core->state.pc));
        printf(" [%s]\n", text_in(&state));
        isa_buffer_free(&state);
    }
    return true;
}

static bool info_history(struct debugger *debugger, char *arguments) {
    (void)arguments;
    const struct emu_history *history = &debugger->history;
    const struct emu_recording *recording = &history->recording;
    printf("Launch %" PRIu64 ", step %" PRIu64 ". The history goes back to step %" PRIu64 ".\n",
           debugger->launches, history->position, emu_history_earliest(history));
    printf("%zu snapshot%s in %s, of a budget of %s.\n", recording->count, plural(recording->count),
           bytes_text(recording->store.bytes).text, bytes_text(recording->budget).text);
    return true;
}

const struct command info_commands[] = {
    {"registers", "r reg", info_registers, "[all | NAME...]",
     "Named registers in scope, and the others that are not 0", false},
    {"locals", "l", info_locals, "", "Named registers in scope, or C's local variables", false},
    {"args", "arguments", info_args, "", "The kernel's arguments, or a C function's", false},
    {"globals", "variables", info_globals, "", "C's global variables", false},
    {"buffers", "", info_buffers, "", "Named buffers in OCM and LRM", false},
    {"breakpoints", "b watchpoints watch", command_info_breakpoints, "",
     "Breakpoints and watchpoints", false},
    {"display", "", command_info_display, "", "What is printed at each stop", false},
    {"values", "convenience", command_info_values, "", "The convenience variables", false},
    {"dma", "", info_dma, "", "Transfers that have not been waited for", false},
    {"queue", "queues", info_queue, "", "The OCM and MAC queues, and results on their way", false},
    {"loops", "", info_loops, "", "Open hardware loops", false},
    {"cycles", "", info_cycles, "", "The cycles so far, by category", false},
    {"cores", "threads", info_cores, "", "Where each core is", false},
    {"stack", "s", command_backtrace, "[N]", "The same as `backtrace`", false},
    {"history", "record", info_history, "", "How far back the history goes, and its size", false},
    {0},
};

bool command_info(struct debugger *debugger, char *arguments) {
    if (!*arguments)
        return command_help(debugger, (char[]){"info"});
    const struct command *topic = command_find(debugger, info_commands, "topic", &arguments);
    return topic && (*topic->usage || command_takes_nothing(debugger, arguments)) &&
           topic->run(debugger, arguments);
}
