// `local[i] = shared[anywhere]` becomes one gather into LRM. Nothing waits for that until the local
// is read, so a loop can keep any number of them in flight.
#include "tools/cc/passes/passes.h"

static bool is_instruction(const struct inst *inst, unsigned opcode) {
    return inst->op == OP_MACHINE && inst->form == form_at(opcode) && !inst->is_volatile;
}

static bool is_only_stored(const struct inst *gather, const struct inst *store) {
    return is_instruction(gather, OPCODE_GATHER) && gather->use_count == 1 &&
           gather->block == store->block && GUARD(gather) == GUARD(store) && !KEPT(gather) &&
           isa_element_bits(gather->suffix) == isa_element_bits(store->suffix);
}

static bool can_wait_until(const struct inst *gather, const struct inst *store) {
    for (const struct inst *between = gather->next; between != store; between = between->next)
        if (may_conflict(gather, between))
            return false;
    return true;
}

static void join(struct function *f, struct inst *gather, struct inst *store) {
    struct inst *joined = new_machine(f, form_at(OPCODE_LOCAL_GATHER), store->suffix);
    GUARD(joined) = GUARD(store);
    OPERAND(joined, 0) = OPERAND(store, 0);
    SECOND_PART(joined, 0) = SECOND_PART(store, 0);
    OPERAND(joined, 1) = OPERAND(gather, 1);
    SECOND_PART(joined, 1) = SECOND_PART(gather, 1);
    joined->region = gather->region;
    joined->local_region = store->local_region;
    build_before(f, store);
    insert(f, joined);
    unlink_inst(store);
}

void gather_into_lrm(struct function *f) {
    count_uses(f);
    EACH_BLOCK (block, f)
        EACH_INST (store, block)
            if (is_instruction(store, OPCODE_LOCAL_STORE) &&
                is_only_stored(OPERAND(store, 1), store) &&
                can_wait_until(OPERAND(store, 1), store))
                join(f, OPERAND(store, 1), store);
}
