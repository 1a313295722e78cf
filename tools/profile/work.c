// Counts what depends on the values in registers: which PEs are on, and which buffers are reached.
// It takes several instructions at a time, so its work goes by stretches and not by instructions.
#include "tools/profile/collect.h"

bool work_needs(const struct emu_core *core, const struct emu_op *op, unsigned code) {
    const struct isa_instruction *instruction = &op->instruction;
    uint32_t index = (uint32_t)(op - core->code->ops);
    if (isa_is_predicate(code))
        return op->counts_as_simd &&
               (emu_lane_row(code) == emu_lane_row(instruction->guard) ||
                emu_lane_row(code) == emu_lane_row(mask_of(core->code, index)));
    return traffic_needs(instruction, code);
}

void work_tally_pes(struct profile *profile) {
    struct collector *collector = profile->collector;
    for (uint32_t pe = 0; pe < profile->device->cores->pes; pe++) {
        profile->guarded_on[pe] += collector->times_on[pe];
        collector->times_on[pe] = 0;
    }
    collector->untallied = 0;
}

// Returns how many PEs the guard leaves on.
static uint32_t count_pes(struct profile *profile, const struct emu_core *core, uint32_t first,
                          uint32_t end) {
    struct collector *collector = profile->collector;
    const struct op_facts *facts = profile->ledger->facts;
    uint32_t simd = facts[end].simd_before - facts[first].simd_before;
    struct emu_pe_count count = {core->pes, core->pes};
    if (simd == 0)
        return 0;
    if (facts[first].guard == ISA_ALWAYS && facts[first].mask == ISA_ALWAYS) {
        profile->unguarded_simd += simd;
    } else {
        count = collector->counting->count_pes(core, facts[first].guard, facts[first].mask,
                                               collector->times_on, simd);
        if ((collector->untallied += simd) > INT32_MAX)
            work_tally_pes(profile);
    }
    struct op_counts *counts = profile->ledger->counts;
    counts[first].changes.on += count.on;
    counts[end].changes.on -= count.on;
    counts[first].changes.active += count.in_mask;
    counts[end].changes.active -= count.in_mask;
    struct cost *worked = &collector->cores[core->index].worked;
    worked->simd_issued += simd;
    worked->active_pes += (uint64_t)simd * count.in_mask;
    return count.on;
}

static void follow_call(struct profile *profile, const struct emu_core *core, uint32_t index) {
    const struct isa_instruction *instruction = &core->code->ops[index].instruction;
    const uint32_t *scalars = core->state.scalars;
    uint32_t target = instruction->form->action == ISA_ACTION_RETURN
                          ? scalars[ISA_LR]
                          : isa_operand_scalar(instruction, 0, scalars);
    struct core_watch *watch = &profile->collector->cores[core->index];
    profile->failed |= !calls_follow(&watch->worked_calls, &watch->worked, profile->ledger, index,
                                     emu_code_index(target));
}

void work_count(struct profile *profile, const struct emu_core *core, uint32_t first,
                uint32_t end) {
    const struct op_facts *facts = profile->ledger->facts;
    struct op_counts *counts = profile->ledger->counts;
    counts[first].changes.begun++;
    counts[end].changes.begun--;
    while (first < end) {
        uint32_t stop = facts[first].stretch_end < end ? facts[first].stretch_end : end;
        uint32_t on = count_pes(profile, core, first, stop);
        for (uint32_t index = facts[first].next_visit; index < stop;
             index = facts[index + 1].next_visit) {
            const struct emu_op *op = &core->code->ops[index];
            if (op->kind == EMU_OP_CONTROL)
                follow_call(profile, core, index);
            else
                traffic_count(&profile->collector->traffic, &counts[index].hints, core, op,
                              op->counts_as_simd ? on : 1);
        }
        first = stop;
    }
}
