// `last-write`, which goes back to the write that made a value, and says where that came from.
#include "tools/debug/core/run/last_write.h"
#include "tools/base/style.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/console/show_c.h"
#include "tools/debug/core/run/products.h"
#include "tools/debug/core/values/format.h"

#include <inttypes.h>

enum { MOST_FACTORS = 16 };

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

// Registers mean nothing in C, so the line's variables stand in their place.
static void print_c_sources(struct debugger *debugger, int32_t pe) {
    if (debugger->origin.count && debugger->origin.kind != PLACE_REGISTER) {
        printf("  from ");
        print_value(debugger, &debugger->origin);
        putchar('\n');
    }
    show_c_operands(debugger, pe == EMU_SCALAR_UNIT ? 0 : (uint32_t)pe);
}

static void print_run(const struct debugger *debugger, const struct place *run) {
    struct isa_buffer name = {0};
    struct format format = format_for((struct format){0}, run->element);
    place_print(&debugger->scope, run, &name);
    printf("    %s@%" PRIu64 " =", text_in(&name), run->count);
    for (uint64_t i = 0; i < run->count && i < MOST_FACTORS; i++) {
        struct place element = place_element(run, i, run->pe);
        printf(" %s",
               format_value(&format, place_read(debugger->scope.core, &element, 0), false).text);
    }
    puts(run->count > MOST_FACTORS ? " ..." : "");
    isa_buffer_free(&name);
}

// What `last-write` would follow comes first.
static void print_products(const struct debugger *debugger, int32_t pe) {
    struct products products = products_find(debugger->scope.core, (uint32_t)pe);
    printf("  from ");
    if (products.is_mostly_sum)
        print_value(debugger, &debugger->origin);
    if (products.count) {
        printf("%s", products.is_mostly_sum ? ", plus " : "");
        print_value(debugger, &products.largest[0]);
        printf(" times ");
        print_value(debugger, &products.largest[1]);
    }
    if (products.count > 1)
        printf(", the largest of %u products:", products.count);
    putchar('\n');
    for (unsigned i = 0; i < 2 && products.count > 1; i++)
        print_run(debugger, &products.runs[i]);
}

static void report_write(struct debugger *debugger, const struct last_write *found) {
    style_print(stdout, STYLE_BOLD, "Before the last write:");
    putchar('\n');
    report_accesses(debugger, &found->watch);
    if (found->is_of_products) {
        print_products(debugger, found->pe);
    } else if (map_is_c(debugger->code, current_pc(debugger))) {
        print_c_sources(debugger, found->pe);
    } else {
        if (debugger->origin.count) {
            printf("  from ");
            print_value(debugger, &debugger->origin);
        }
        print_operands(debugger, found->pe, debugger->origin.count ? ", with " : "  from ");
    }
    report_position(debugger);
    command_show_displays(debugger);
}

static void report_no_write(const struct debugger *debugger, const struct last_write *found) {
    const struct place *place = &found->watch.place;
    struct isa_buffer name = {0};
    place_print(&debugger->scope, place, &name);
    if (place->kind == PLACE_VARIABLE)
        printf("%s has not been assigned, or is optimised out.\n", text_in(&name));
    else
        printf("No instruction has written %s%s since the start of the %s.\n", text_in(&name),
               place->count > 1 ? " or the rest" : "", found->searched_all ? "launch" : "history");
    isa_buffer_free(&name);
}

bool command_last_write(struct debugger *debugger, char *arguments) {
    struct last_write found;
    enum outcome outcome = last_write_find(debugger, arguments, &found);
    bool is_sound = true;
    if (outcome == OUTCOME_FIRED)
        report_write(debugger, &found);
    else if (outcome == OUTCOME_AT_START)
        report_no_write(debugger, &found);
    else
        is_sound = report_stop(debugger, outcome);
    last_write_free(&found);
    return is_sound;
}
