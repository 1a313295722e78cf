#include "tools/debug/core/run/frames.h"

#include "tools/debug/core/run/travel.h"

#include <inttypes.h>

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
    add_chain(code, (struct frame){debugger->scope.core->state.pc, debugger->entered, .depth = 0},
              frames);
    struct isa_buffer calls = {0};
    bool found = frame_count(frames) > last_number || travel_find_calls(debugger, &calls);
    uint32_t depth = 0;
    EACH_ITEM (const struct call_site, call, &calls)
        add_chain(code, (struct frame){call->pc, map_expansion(code, call->pc), ++depth, *call},
                  frames);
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
    debugger->scope.is_caller = debugger->scope.has_stacks = frame.depth > 0;
    debugger->scope.call = frame.call;
    debugger->selections++;
}

void frames_enter(struct debugger *debugger, const struct emu_core *core, int32_t expansion) {
    debugger->scope.core = core;
    debugger->entered = expansion;
    frames_select(debugger, 0, (struct frame){core->state.pc, expansion, .depth = 0});
}

bool frames_select_core(struct debugger *debugger, int64_t index) {
    uint32_t cores = debugger->device->config.cores;
    if (index < 0 || index >= cores)
        return debug_fail(debugger, "there is no core %" PRId64 "; the last is %u", index,
                          cores - 1);
    const struct emu_core *core = &debugger->device->cores[index];
    if (core != debugger->scope.core) {
        frames_enter(debugger, core, map_expansion(debugger->code, core->state.pc));
        debugger->origin.count = 0;
    }
    return true;
}
