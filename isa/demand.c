// How long an instruction keeps its unit busy, and which LRM banks it uses.
#include "isa/timing.h"

static uint32_t cycles_for(const struct isa_machine *machine, uint64_t amount, uint32_t per_cycle) {
    uint64_t cycles = (amount + per_cycle - 1) >> __builtin_ctz(per_cycle); // a power of two
    uint32_t longest = isa_longest_demand(machine);
    return cycles == 0 ? 1 : cycles > longest ? longest : (uint32_t)cycles;
}

// An access outside LRM traps unless every PE is off, and then has no banks there.
static uint16_t banks_between(const struct isa_machine *machine, int64_t first, int64_t last) {
    first = first < 0 ? 0 : first;
    last = last >= machine->lrm_bytes ? machine->lrm_bytes - 1 : last;
    if (first > last)
        return 0;
    uint32_t start = (uint32_t)first / ISA_LRM_BANK_BYTES;
    uint32_t further = (uint32_t)last / ISA_LRM_BANK_BYTES - start;
    if (further >= ISA_LRM_BANKS)
        return UINT16_MAX;
    uint32_t banks = ((2u << further) - 1) << start % ISA_LRM_BANKS;
    return (uint16_t)(banks | banks >> ISA_LRM_BANKS);
}

static uint16_t access_banks(const struct isa_machine *machine, const struct isa_access *access) {
    if (access->count == 0)
        return 0;
    int64_t first = (int32_t)access->lrm;
    int64_t last = first + (int64_t)(access->count - 1) * (int32_t)access->lrm_step;
    return first <= last ? banks_between(machine, first, last + access->size - 1)
                         : banks_between(machine, last, first + access->size - 1);
}

static uint32_t tile_cycles(const struct isa_machine *machine, const struct isa_access *access) {
    uint32_t n = machine->side, rate = machine->costs.tile_words;
    uint64_t share = (uint64_t)access->count * access->size;
    bool pe_by_pe =
        access->column_stride == share && (access->count == 1 || access->step == access->size);
    bool interleaved = access->column_stride == access->size && access->step == n * access->size;
    uint32_t words =
        cycles_for(machine, n * (pe_by_pe || interleaved ? share : (share + 3) / 4 * 4), 4);
    return rate == 1 ? words : (words + rate - 1) / rate; // spares the usual case a division
}

static struct isa_demand access_demand(const struct isa_machine *machine,
                                       const struct isa_instruction *instruction,
                                       const uint32_t *scalars) {
    struct isa_access access = isa_access(instruction, scalars);
    struct isa_demand demand = {.cycles = 1};
    if (instruction->form->cost == ISA_COST_TILE)
        demand.cycles = tile_cycles(machine, &access);
    else if (instruction->form->cost == ISA_COST_RAU)
        demand.cycles = machine->costs.gather_step * machine->side;
    else if (instruction->form->cost == ISA_COST_SCALAR_ACCESS)
        demand.cycles = machine->costs.scalar_access;
    else if (instruction->form->cost == ISA_COST_BROADCAST)
        demand.cycles = cycles_for(machine, (uint64_t)access.count * access.size, machine->macs);
    if (access.uses_lrm && isa_operand_role(instruction->form, 0) == ISA_ROLE_LRM)
        demand.banks_written = access_banks(machine, &access);
    else if (access.uses_lrm)
        demand.banks_read = access_banks(machine, &access);
    return demand;
}

static struct isa_demand mac_demand(const struct isa_machine *machine,
                                    const struct isa_instruction *instruction,
                                    const uint32_t *scalars) {
    struct isa_mac mac = isa_mac(instruction, scalars);
    struct isa_demand demand = {0};
    uint32_t rate = machine->macs >> (mac.runs[0].element == ISA_F16);
    for (unsigned i = 0; i < 2; i++) {
        const struct isa_mac_run *run = &mac.runs[i];
        int64_t first = (int32_t)run->address;
        rate >>= run->element == ISA_I16;
        if (!run->in_ocm)
            demand.banks_read |= banks_between(machine, first, first + (int64_t)run->bytes - 1);
    }
    demand.cycles = cycles_for(machine, mac.count, rate);
    return demand;
}

struct isa_demand isa_demand(const struct isa_machine *machine,
                             const struct isa_instruction *instruction, const uint32_t *scalars) {
    if (isa_is_access(instruction->form))
        return access_demand(machine, instruction, scalars);
    if (instruction->form->cost == ISA_COST_MAC)
        return mac_demand(machine, instruction, scalars);
    if (instruction->form->cost == ISA_COST_REDUCE)
        return (struct isa_demand){.cycles = machine->costs.reduce_step * machine->side};
    return (struct isa_demand){.cycles = 1};
}

unsigned isa_demand_registers(const struct isa_instruction *instruction,
                              uint8_t registers[ISA_MAX_OPERANDS]) {
    const struct isa_form *form = instruction->form;
    if (!isa_is_access(form) && form->cost != ISA_COST_MAC)
        return 0;
    // OCM addresses and the values moved do not matter. LRM addresses, counts and strides do.
    unsigned last_shape = form->action == ISA_ACTION_TABLE_STORE ? 2 : ISA_MAX_OPERANDS, count = 0;
    for (unsigned operand = 0; form->operands[operand]; operand++) {
        enum isa_role role = isa_operand_role(form, operand);
        bool is_shape = role == ISA_ROLE_VALUE && operand >= 2 && operand <= last_shape;
        uint8_t code = instruction->operands[operand].part[0].reg;
        if ((role == ISA_ROLE_LRM || is_shape) && code < ISA_SCALAR_REGISTERS)
            registers[count++] = code;
    }
    return count;
}

bool isa_demand_is_fixed(const struct isa_instruction *instruction) {
    return isa_demand_registers(instruction, (uint8_t[ISA_MAX_OPERANDS]){0}) == 0;
}
