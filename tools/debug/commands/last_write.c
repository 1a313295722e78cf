// `last-write`, which goes back to the write that made a value, and says where that came from.
#include "tools/base/style.h"
#include "tools/debug/commands/moves.h"
#include "tools/debug/run/origin.h"
#include "tools/debug/values/format.h"

static void print_value(const struct debugger *debugger, const struct place *place) {
    struct isa_buffer name = {0};
    struct format format = format_for((struct format){0}, place->element);
    place_print(&debugger->scope, place, &name);
    printf("%s = %s", text_in(&name),
           format_value(&format, place_read(debugger->scope.core, place, 0), false).text);
    isa_buffer_free(&name);
}

// Prints the registers that the instruction reads, other than the origin, as one PE sees them.
static void print_operands(const struct debugger *debugger, int32_t pe, const char *opening) {
    const struct isa_instruction *instruction =
        &debugger->code->ops[current_pc(debugger)].instruction;
    struct isa_register_use use = isa_register_use(instruction);
    bool is_listed[ISA_REGISTER_CODES] = {false};
    if (debugger->origin.count && debugger->origin.kind == PLACE_REGISTER)
        is_listed[debugger->origin.slot] = true;
    for (unsigned i = 0; i < use.read_count; i++) {
        struct place operand = place_of_register(use.reads[i], pe);
        if (is_listed[operand.slot] || place_is_grid(&operand))
            continue;
        is_listed[operand.slot] = true;
        printf("%s", opening);
        print_value(debugger, &operand);
        opening = ", ";
    }
    if (debugger->origin.count || *opening == ',')
        putchar('\n');
}

// If several PEs write one element, the last one wins.
static const struct access *winning_write(const struct point *watch) {
    const struct access *winner = (const struct access *)watch->accesses.data;
    EACH_ITEM (const struct access, access, &watch->accesses)
        if (!place_is_per_pe(&watch->place) && access->element == winner->element)
            winner = access;
    return winner;
}

static void report_write(struct debugger *debugger, const struct point *watch) {
    const struct emu_core *core = watch->accessor.core;
    const struct access *write = winning_write(watch);
    frames_enter(debugger, core, watch->accessor.expansion);
    style_print(stdout, STYLE_BOLD, "Before the last write:");
    putchar('\n');
    stop_print_accesses(debugger, watch);
    if (origin_find(core, &watch->place, write, &debugger->origin)) {
        printf("  from ");
        print_value(debugger, &debugger->origin);
        print_operands(debugger, write->pe, ", with ");
    } else {
        debugger->origin.count = 0;
        print_operands(debugger, write->pe, "  from ");
    }
    stop_print_position(debugger);
    command_show_displays(debugger);
}

static bool find_last_write(struct debugger *debugger, struct point *watch) {
    uint64_t position = debugger->history.position;
    enum outcome outcome = travel_back(debugger, (struct goal){.points = watch});
    if (outcome == OUTCOME_FIRED) {
        report_write(debugger, watch);
        return true;
    }
    if (outcome != OUTCOME_AT_START)
        return stop_report(debugger, outcome);
    bool is_complete = debugger->history.position == 0;
    emu_history_seek(&debugger->history, position);
    struct isa_buffer name = {0};
    place_print(&debugger->scope, &watch->place, &name);
    printf("No instruction has written %s%s since the start of the %s.\n", text_in(&name),
           watch->place.count > 1 ? " or the rest" : "", is_complete ? "launch" : "history");
    isa_buffer_free(&name);
    return true;
}

bool command_last_write(struct debugger *debugger, char *arguments) {
    struct place place = debugger->origin;
    if (*arguments &&
        !expression_writable_place(&debugger->scope, arguments, &place, &debugger->error))
        return false;
    if (!place.count)
        return debug_fail(debugger, "name a register or memory: there is no one source to follow");
    // Whatever name the register had then, that write made its value.
    place.named = NULL;
    struct point watch = points_make_watch(debugger, place, ACCESS_WRITE);
    bool is_sound = find_last_write(debugger, &watch);
    isa_buffer_free(&watch.accesses);
    return is_sound;
}
