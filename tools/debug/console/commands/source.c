// The commands that show where the cores are: frames, source and instructions.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/source/spelling.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_LINES = 10, LARGEST_ROUTINE_SHOWN = 48, INSTRUCTIONS_AROUND = 8 };

// ---- Frames and cores

static void print_frame(const struct debugger *debugger, uint32_t number, struct frame frame) {
    printf("#%-2u ", number);
    report_frame(debugger, frame.pc, frame.expansion);
    putchar('\n');
}

static uint32_t clamp(uint64_t number) {
    return number < UINT32_MAX ? (uint32_t)number : UINT32_MAX - 1;
}

bool command_backtrace(struct debugger *debugger, char *arguments) {
    uint64_t count = UINT32_MAX;
    struct isa_buffer frames = {0};
    bool found = (!*arguments || command_parse_count(debugger, arguments, &count)) &&
                 frames_list(debugger, clamp(count - 1), &frames);
    uint32_t number = 0;
    EACH_ITEM (const struct frame, frame, &frames)
        print_frame(debugger, number++, *frame);
    isa_buffer_free(&frames);
    return found;
}

static bool select_frame(struct debugger *debugger, uint64_t number) {
    struct frame frame;
    if (!frames_find(debugger, clamp(number), &frame))
        return false;
    frames_select(debugger, clamp(number), frame);
    print_frame(debugger, debugger->frame_number, frame);
    report_source(debugger, frame.pc, frame.expansion);
    return true;
}

bool command_frame(struct debugger *debugger, char *arguments) {
    int64_t number = debugger->frame_number;
    if (*arguments && !expression_scalar(&debugger->scope, arguments, &number, &debugger->error))
        return false;
    return select_frame(debugger, (uint64_t)number);
}

bool command_up(struct debugger *debugger, char *arguments) {
    uint64_t count;
    return command_parse_count(debugger, arguments, &count) &&
           select_frame(debugger, debugger->frame_number + count);
}

bool command_down(struct debugger *debugger, char *arguments) {
    uint64_t count;
    if (!command_parse_count(debugger, arguments, &count))
        return false;
    if (count > debugger->frame_number)
        return debug_fail(debugger, "frame 0 is the innermost");
    return select_frame(debugger, debugger->frame_number - count);
}

bool command_core(struct debugger *debugger, char *arguments) {
    int64_t index = debugger->scope.core->index;
    if ((*arguments && !expression_scalar(&debugger->scope, arguments, &index, &debugger->error)) ||
        !frames_select_core(debugger, index))
        return false;
    report_position(debugger);
    return true;
}

// ---- list

static bool list_lines(struct debugger *debugger, const char *file, uint32_t first, uint64_t end) {
    uint32_t count = sources_line_count(&debugger->sources, file);
    if (!count)
        return debug_fail(debugger, "cannot read %s", file);
    if (first > count)
        return debug_fail(debugger, "%s has only %u lines", file, count);
    struct listing *listing = &console_of(debugger)->listing;
    *listing = (struct listing){file, first, first, debugger->selections};
    while (listing->end < end && report_line(debugger, file, listing->end))
        listing->end++;
    return true;
}

static uint32_t line_before(uint32_t line, uint32_t count) {
    return line > count ? line - count : 1;
}

// Several files of one name are listed in turn, each under its path. `last` may be NULL.
static bool list_each(struct debugger *debugger, const struct isa_buffer *lines, bool is_centred,
                      const struct statement *last) {
    bool has_listed = false;
    EACH_ITEM (const struct statement, line, lines) {
        uint32_t first = is_centred ? line_before(line->line, LISTED_LINES / 2) : line->line;
        if (lines->size > sizeof *line)
            printf("%s:\n", line->file);
        has_listed |= list_lines(debugger, line->file, first,
                                 last ? (uint64_t)last->line + 1 : (uint64_t)first + LISTED_LINES);
    }
    return has_listed;
}

bool command_list(struct debugger *debugger, char *arguments) {
    const struct listing *listing = &console_of(debugger)->listing;
    const char *file = listing->selections == debugger->selections ? listing->file : NULL;
    bool goes_back = strcmp(arguments, "-") == 0;
    if (file && !*arguments)
        return list_lines(debugger, file, listing->end, listing->end + LISTED_LINES);
    if (file && goes_back)
        return list_lines(debugger, file, line_before(listing->first, LISTED_LINES),
                          listing->first);
    const char *last = text_split(arguments, ",");
    struct isa_buffer firsts = {0}, lasts = {0};
    bool is_sound =
        location_find_lines(debugger, goes_back || strcmp(arguments, ".") == 0 ? "" : arguments,
                            &firsts) &&
        (!last || !*last || location_find_lines(debugger, last, &lasts)) &&
        list_each(debugger, &firsts, !last, (const struct statement *)lasts.data);
    isa_buffer_free(&firsts);
    isa_buffer_free(&lasts);
    return is_sound;
}

// ---- disassemble

static void list_instruction(struct debugger *debugger, uint32_t pc, bool is_raw) {
    struct isa_buffer label = {0}, text = {0};
    struct scope scope = debugger->scope;
    names_print_address(&scope, ISA_SPACE_CODE, emu_code_address(pc), &label);
    isa_buffer_printf(&label, ">:");
    spell_instruction(debugger, pc, is_raw, &text);
    printf("%s 0x%x <%-16s ", pc == scope.pc ? "=>" : "  ", emu_code_address(pc), text_in(&label));
    if (is_raw)
        printf("%016" PRIx64 "  ", debugger->code->program->code[pc]);
    printf("%s\n", text_in(&text));
    isa_buffer_free(&label);
    isa_buffer_free(&text);
}

void command_list_instructions(struct debugger *debugger, struct range range, bool is_raw,
                               bool with_source) {
    for (uint32_t pc = range.first; pc < range.end && !travel_is_interrupted(debugger); pc++) {
        if (with_source) {
            struct statement statement =
                map_statement(debugger->code, pc, map_expansion(debugger->code, pc));
            report_line(debugger, statement.file, statement.line);
        }
        list_instruction(debugger, pc, is_raw);
    }
}

static bool find_instructions(struct debugger *debugger, char *text, struct range *range) {
    char *last = text_split(text, ",");
    struct site from, to;
    uint64_t count;
    if (!location_find_one(debugger, text, &from))
        return false;
    *range = map_routine_range(debugger->code, from.pc);
    if (last && *last == '+') {
        if (!command_parse_count(debugger, last + 1, &count))
            return false;
        uint32_t left = debugger->code->count - from.pc;
        *range = (struct range){from.pc, from.pc + (count < left ? (uint32_t)count : left)};
    } else if (last) {
        if (!location_find_one(debugger, last, &to))
            return false;
        *range = (struct range){from.pc, to.pc};
    } else if (range->end - range->first > LARGEST_ROUTINE_SHOWN &&
               (!*text || from.pc > range->first)) {
        if (from.pc - range->first > INSTRUCTIONS_AROUND)
            range->first = from.pc - INSTRUCTIONS_AROUND;
        if (range->end - from.pc > 2 * INSTRUCTIONS_AROUND)
            range->end = from.pc + 2 * INSTRUCTIONS_AROUND;
    }
    return true;
}

bool command_disassemble(struct debugger *debugger, char *arguments) {
    const char *flags = *arguments == '/' ? text_take_word(&arguments) + 1 : "";
    struct range range;
    if (flags[strspn(flags, "rsm")])
        return debug_fail(debugger, "`disassemble` takes /r and /s");
    if (!find_instructions(debugger, arguments, &range))
        return false;
    command_list_instructions(debugger, range, strchr(flags, 'r'), strpbrk(flags, "sm"));
    return true;
}
