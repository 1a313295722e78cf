#include "tools/debug/run/frames.h"

#include "tools/base/style.h"
#include "tools/debug/run/travel.h"
#include "tools/debug/source/spelling.h"

enum { LONGEST_LINE = 400 };

static size_t frame_count(const struct isa_buffer *frames) {
    return frames->size / sizeof(struct frame);
}

static void add_chain(const struct emu_code *code, struct frame frame, struct isa_buffer *frames) {
    isa_buffer_append(frames, &frame, sizeof frame);
    while (frame.expansion != ISA_NO_INDEX) {
        frame.expansion = code->program->expansions[frame.expansion].parent;
        isa_buffer_append(frames, &frame, sizeof frame);
    }
}

bool frames_list(struct debugger *debugger, uint32_t last_number, struct isa_buffer *frames) {
    const struct emu_code *code = debugger->code;
    add_chain(code, (struct frame){debugger->scope.core->state.pc, debugger->entered, 0}, frames);
    struct isa_buffer calls = {0};
    bool found = frame_count(frames) > last_number || travel_find_calls(debugger, &calls);
    uint32_t depth = 0;
    EACH_ITEM (const uint32_t, call, &calls)
        add_chain(code, (struct frame){*call, map_expansion(code, *call), ++depth}, frames);
    isa_buffer_free(&calls);
    if (frame_count(frames) > last_number)
        frames->size = ((size_t)last_number + 1) * sizeof(struct frame);
    return found && (!frames->failed || debug_fail_for_memory(debugger));
}

bool frames_find(struct debugger *debugger, uint32_t number, struct frame *frame) {
    struct isa_buffer frames = {0};
    bool found = frames_list(debugger, number, &frames) &&
                 (number < frame_count(&frames) ||
                  debug_fail(debugger, "frame %zu is the outermost", frame_count(&frames) - 1));
    if (found)
        *frame = ((const struct frame *)frames.data)[number];
    isa_buffer_free(&frames);
    return found;
}

void frames_select(struct debugger *debugger, uint32_t number, struct frame frame) {
    debugger->frame_number = number;
    debugger->scope.pc = frame.pc;
    debugger->scope.expansion = frame.expansion;
    debugger->listed_file = NULL;
}

void frames_enter(struct debugger *debugger, const struct emu_core *core, int32_t expansion) {
    debugger->scope.core = core;
    debugger->entered = expansion;
    frames_select(debugger, 0, (struct frame){core->state.pc, expansion, 0});
}

void frames_print(const struct debugger *debugger, uint32_t pc, int32_t expansion) {
    struct statement statement = map_statement(debugger->code, pc, expansion);
    printf("%s", expansion == ISA_NO_INDEX ? "" : "macro ");
    style_print(stdout, STYLE_YELLOW, "%s", map_frame_name(debugger->code, pc, expansion));
    printf(" at ");
    if (statement.file)
        style_print(stdout, STYLE_GREEN, "%s:%u", statement.file, statement.line);
    else
        printf("0x%x", emu_code_address(pc));
}

bool frames_print_line(struct debugger *debugger, const char *file, uint32_t line) {
    const char *text = file ? sources_line(&debugger->sources, file, line) : NULL;
    if (!text)
        return false;
    style_print(stdout, STYLE_DIM, *text ? "%-7u " : "%u", line);
    for (size_t i = 0; text[i] && i < LONGEST_LINE; i++)
        putchar((unsigned char)text[i] < ' ' && text[i] != '\t' ? '?' : text[i]);
    putchar('\n');
    return true;
}

void frames_print_source(struct debugger *debugger, uint32_t pc, int32_t expansion) {
    struct statement statement = map_statement(debugger->code, pc, expansion);
    if (frames_print_line(debugger, statement.file, statement.line))
        return;
    struct isa_buffer text = {0};
    spell_instruction(debugger, pc, false, &text);
    printf("0x%x      %s\n", emu_code_address(pc), text_in(&text));
    isa_buffer_free(&text);
}
