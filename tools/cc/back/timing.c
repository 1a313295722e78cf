// Asks the emulator's own timing model what an instruction costs. Registers are not chosen yet, so
// the scheduler keeps track of those, and the model of the queues, the units and the banks of LRM.
#include "tools/cc/back/back.h"

enum { OPCODE_MOVE = 0x101, GUESSED_OPERAND = 64, SMALLEST_BANKED = 16 };

static uint32_t lay_out(struct function *f, uint32_t smallest_banked, bool keep) {
    uint32_t end = 0;
    ISA_EACH (buffer, &f->lrm.buffers) {
        uint32_t alignment = (*buffer)->alignment;
        if ((*buffer)->size >= smallest_banked && alignment < ISA_LRM_BANK_BYTES)
            alignment = ISA_LRM_BANK_BYTES;
        (*buffer)->likely_address = (end + alignment - 1) & -alignment;
        end = (*buffer)->likely_address + (*buffer)->size;
        if (keep)
            (*buffer)->alignment = alignment;
    }
    return end;
}

void lay_out_lrm(struct function *f) {
    // Spills need a little room, and the frames of calls as much as they can get.
    uint32_t packed = lay_out(f, UINT32_MAX, false), room = ISA_LRM_BYTES - ISA_LRM_BANK_BYTES;
    if (f->makes_calls && packed < room)
        room = packed + (room - packed) / 4;
    uint32_t smallest = SMALLEST_BANKED;
    while (smallest <= ISA_LRM_BYTES && lay_out(f, smallest, false) > room)
        smallest *= 2;
    lay_out(f, smallest, true);
}

static uint32_t likely_constant(const struct inst *value) {
    return value->number + (value->symbol ? value->symbol->likely_address : 0);
}

static struct isa_value likely_part(const struct inst *value) {
    if (value && value->op == OP_CONSTANT)
        return (struct isa_value){likely_constant(value), ISA_ZERO, true};
    bool is_known = value && value->op == OP_REGISTER && value->number != ISA_SP;
    return (struct isa_value){.reg = (uint8_t)(is_known                   ? value->number
                                               : !value || value->varying ? ISA_ZERO
                                                                          : ISA_S0)};
}

struct cost cost_of(struct function *f, const struct inst *inst) {
    const struct isa_machine *machine = f->compiler->options.machine;
    struct isa_instruction likely;
    uint32_t scalars[ISA_REGISTER_CODES] = {
        [ISA_S0] = GUESSED_OPERAND, [LRM_STACK_POINTER] = f->lrm.size};
    isa_machine_specials(machine, scalars);
    isa_instruction_init(&likely, inst->op == OP_MACHINE ? inst->form : form_at(OPCODE_MOVE));
    likely.suffix = inst->op == OP_MACHINE ? inst->suffix : 0;
    for (unsigned i = 0; inst->op == OP_MACHINE && i < inst->arg_count; i++)
        likely.operands[i / 2].part[i % 2] = likely_part(inst->args[i]);
    int local = inst->op == OP_MACHINE ? memory_operand(inst->form, SPACE_LRM) : -1;
    const struct inst *start = inst->local_region.start;
    if (local >= 0 && likely.operands[local].part[0].reg == ISA_S0 && start && start->symbol) {
        likely.operands[local].part[0] =
            (struct isa_value){start->symbol->likely_address, ISA_ZERO, true};
        likely.operands[local].part[1].constant = 0;
    }
    struct cost cost = {isa_schedule(machine, &likely), isa_demand(machine, &likely, scalars)};
    cost.schedule.registers = (struct isa_register_use){.written = ISA_V0};
    return cost;
}

uint64_t issue(struct isa_timing *timing, const struct cost *cost, uint64_t earliest) {
    if (cost->schedule.cost == ISA_COST_FREE)
        return timing->cycle;
    isa_timing_stall_until(timing, isa_moment_at(earliest, ISA_STALL_NONE));
    isa_timing_issue(timing, &cost->schedule, cost->demand);
    uint64_t ready = isa_moment_cycle(timing->ready[ISA_V0]);
    timing->ready[ISA_V0] = 0;
    return ready > timing->cycle ? ready : timing->cycle;
}
