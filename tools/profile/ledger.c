#include "tools/profile/ledger.h"

#include <stdlib.h>
#include <string.h>

// Compiled arithmetic runs in every PE, and the debug tables say for which of them it is meant.
unsigned mask_of(const struct emu_code *code, uint32_t index) {
    if (!code->program->is_compiled[index])
        return ISA_ALWAYS;
    unsigned mask = isa_source_span(&code->program->source, index)->mask;
    return mask == ISA_MASK_UNKNOWN ? ISA_ALWAYS : mask;
}

static bool is_visited(const struct emu_code *code, uint32_t index) {
    const struct isa_form *form = code->ops[index].instruction.form;
    return form && (traffic_moves_bytes(form) || form->action == ISA_ACTION_RETURN ||
                    (form->action == ISA_ACTION_CALL && code->program->is_compiled[index]));
}

static void find_facts(const struct emu_code *code, struct op_facts *facts) {
    uint32_t end = code->count + 1;
    struct op_facts next = {ISA_ALWAYS, ISA_ALWAYS, end, end, 0};
    facts[end] = next;
    for (uint32_t index = end; index-- > 0;) {
        const struct emu_op *op = &code->ops[index];
        uint8_t mask = op->counts_as_simd ? (uint8_t)mask_of(code, index) : next.mask;
        if (op->counts_as_simd && (op->instruction.guard != next.guard || mask != next.mask))
            next = (struct op_facts){op->instruction.guard, mask, index + 1, next.next_visit, 0};
        next.next_visit = is_visited(code, index) ? index : next.next_visit;
        facts[index] = next;
    }
    for (uint32_t index = 0; index < end; index++)
        facts[index + 1].simd_before = facts[index].simd_before + code->ops[index].counts_as_simd;
}

struct ledger *ledger_new(const struct emu_code *code) {
    struct ledger *ledger = malloc(sizeof *ledger);
    if (!ledger)
        return NULL;
    size_t entries = (size_t)code->count + 2;
    *ledger = (struct ledger){
        code, calloc(entries, sizeof *ledger->facts), calloc(entries, sizeof *ledger->counts),
        calloc(entries, sizeof *ledger->launch), calloc(entries, sizeof *ledger->totals)};
    if (!ledger->facts || !ledger->counts || !ledger->launch || !ledger->totals) {
        ledger_free(ledger);
        return NULL;
    }
    find_facts(code, ledger->facts);
    return ledger;
}

void ledger_free(struct ledger *ledger) {
    if (!ledger)
        return;
    free(ledger->facts);
    free(ledger->counts);
    free(ledger->launch);
    free(ledger->totals);
    free(ledger);
}

void ledger_drop_launch(struct ledger *ledger) {
    memset(ledger->counts, 0, (ledger->code->count + 2) * sizeof *ledger->counts);
    memset(ledger->launch, 0, (ledger->code->count + 2) * sizeof *ledger->launch);
}

static void move_total(struct op_total *total, struct op_total *launch) {
    if (!launch->cost.cycles && !launch->called.cycles && !launch->called.simd_issued)
        return;
    cost_add(&total->cost, &launch->cost);
    cost_add(&total->called, &launch->called);
    if (launch->vote.awaited != NO_OP && launch->vote.weight > total->vote.weight)
        total->vote = launch->vote;
    *launch = (struct op_total){0};
}

uint64_t ledger_end_launch(struct ledger *ledger, struct traffic_counter *traffic) {
    struct op_changes own = {0};
    uint64_t operations = 0;
    for (uint32_t index = 0; index < ledger->code->count + 2; index++) {
        struct op_counts counts = ledger->counts[index];
        ledger->counts[index] = (struct op_counts){0};
        own = (struct op_changes){own.begun + counts.changes.begun,
                                  own.issued + counts.changes.issued, own.on + counts.changes.on,
                                  own.active + counts.changes.active};
        const struct emu_op *op = &ledger->code->ops[index];
        if (!own.begun || op->schedule.cost == ISA_COST_FREE)
            continue;
        struct op_total *total = &ledger->totals[index];
        total->cost.cycles += own.issued;
        total->cost.issued += own.issued;
        move_total(total, &ledger->launch[index]);
        traffic_count_registers(traffic, op, own.begun, op->counts_as_simd ? own.on : own.begun);
        if (!op->counts_as_simd)
            continue;
        total->cost.simd_issued += own.begun;
        total->cost.active_pes += own.active;
        operations += op->instruction.form->action == ISA_ACTION_ARITHMETIC ? own.active : 0;
    }
    return operations;
}
