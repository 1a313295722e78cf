#include "tools/profile/calls.h"

#include "tools/base/items.h"

struct call {
    uint32_t index, target;
    bool is_recursive; // so an outer call is already counting these cycles
    struct cost before;
};

static struct call *innermost(const struct isa_buffer *calls) {
    return calls->size ? (struct call *)(calls->data + calls->size) - 1 : NULL;
}

static bool is_open(const struct isa_buffer *calls, uint32_t target) {
    EACH_ITEM (const struct call, call, calls) {
        if (call->target == target)
            return true;
    }
    return false;
}

static void leave(struct isa_buffer *calls, const struct cost *spent, struct cost *called) {
    const struct call *call = innermost(calls);
    if (!call->is_recursive) {
        cost_add(&called[call->index], spent);
        cost_subtract(&called[call->index], &call->before);
    }
    calls->size -= sizeof *call;
}

bool calls_follow(struct isa_buffer *calls, const struct cost *spent, const struct emu_core *core,
                  uint32_t index, struct cost *called) {
    uint32_t next = core->state.pc;
    if (core->code->ops[index].instruction.form->action == ISA_ACTION_CALL &&
        core->code->program->is_compiled[index]) {
        struct call call = {index, next, is_open(calls, next), *spent};
        isa_buffer_append(calls, &call, sizeof call);
    } else if (core->code->ops[index].instruction.form->action == ISA_ACTION_RETURN &&
               innermost(calls) && next == innermost(calls)->index + 1) {
        leave(calls, spent, called);
    }
    return !calls->failed;
}

void calls_finish(struct isa_buffer *calls, const struct cost *spent, struct cost *called) {
    while (innermost(calls))
        leave(calls, spent, called);
}
