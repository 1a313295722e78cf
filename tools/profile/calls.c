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

static void leave(struct isa_buffer *calls, const struct cost *spent, struct ledger *ledger) {
    const struct call *call = innermost(calls);
    if (!call->is_recursive) {
        cost_add(&ledger->launch[call->index].called, spent);
        cost_subtract(&ledger->launch[call->index].called, &call->before);
    }
    calls->size -= sizeof *call;
}

bool calls_follow(struct isa_buffer *calls, const struct cost *spent, struct ledger *ledger,
                  uint32_t index, uint32_t next) {
    if (ledger->code->ops[index].instruction.form->action == ISA_ACTION_CALL &&
        ledger->code->program->is_compiled[index]) {
        struct call call = {index, next, is_open(calls, next), *spent};
        isa_buffer_append(calls, &call, sizeof call);
    } else if (ledger->code->ops[index].instruction.form->action == ISA_ACTION_RETURN &&
               innermost(calls) && next == innermost(calls)->index + 1) {
        leave(calls, spent, ledger);
    }
    return !calls->failed;
}

void calls_finish(struct isa_buffer *calls, const struct cost *spent, struct ledger *ledger) {
    while (innermost(calls))
        leave(calls, spent, ledger);
}
