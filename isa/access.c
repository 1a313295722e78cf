#include "isa/access.h"

// Inlined, a description is built in registers. Copying one that was just written field by field
// stalls the host for longer than all the rest takes.
#define INLINE static inline __attribute__((always_inline))

INLINE void set_tile_shape(struct isa_access *access, const struct isa_instruction *instruction,
                           const uint32_t *scalars) {
    uint32_t extra[ISA_MAX_OPERANDS - 2] = {0};
    unsigned extras = isa_operand_count(instruction->form) - 2, n = scalars[ISA_N];
    for (unsigned i = 0; i < extras; i++)
        extra[i] = isa_operand_scalar(instruction, i + 2, scalars);
    if (!access->uses_lrm) {
        access->column_stride = extras == 2 ? extra[1] : access->size;
        access->row_stride = extras ? extra[0] : n * access->size;
        return;
    }
    access->count = extra[0];
    if (extras == 2) {
        access->column_stride = extra[1];
        access->row_stride = n * extra[1];
        return;
    }
    access->row_stride = extra[1];
    access->column_stride = extra[2];
    access->step = extra[3];
    if (extras == 5)
        access->lrm_step = extra[4];
}

// Sorts one of the two ends of the move by where it lies.
INLINE void add_end(struct isa_access *access, const struct isa_instruction *instruction,
                    unsigned operand, const uint32_t *scalars) {
    struct isa_value first = instruction->operands[operand].part[0];
    switch (isa_operand_role(instruction->form, operand)) {
    case ISA_ROLE_LRM:
        access->uses_lrm = true;
        access->lrm = isa_operand_scalar(instruction, operand, scalars);
        break;
    case ISA_ROLE_OCM:
        access->uses_ocm = true;
        access->ocm = isa_operand_scalar(instruction, operand, scalars);
        if (isa_is_per_pe(first.reg))
            access->per_pe = first.reg;
        break;
    default:
        access->data = first;
    }
}

struct isa_access isa_access(const struct isa_instruction *instruction, const uint32_t *scalars) {
    const struct isa_form *form = instruction->form;
    enum isa_element element = isa_suffix_of(instruction)->first;
    uint32_t size = isa_element_bits(element) / 8;
    struct isa_access access = {.element = element,
                                .size = size,
                                .count = 1,
                                .lrm_step = size,
                                .step = size,
                                .per_pe = ISA_ZERO,
                                .data.reg = ISA_ZERO};
    add_end(&access, instruction, 0, scalars);
    bool to_lrm = access.uses_lrm, to_ocm = access.uses_ocm;
    add_end(&access, instruction, form->action == ISA_ACTION_TABLE_STORE ? 3 : 1, scalars);
    access.stores = to_ocm || (to_lrm && !access.uses_ocm);

    if (isa_is_lookup(form)) {
        unsigned index = access.stores ? 1 : 2;
        access.per_pe = instruction->operands[index].part[0].reg;
        access.count = isa_operand_scalar(instruction, index + 1, scalars);
    } else if (form->cost == ISA_COST_TILE) {
        set_tile_shape(&access, instruction, scalars);
    } else if (form->action == ISA_ACTION_BROADCAST && to_lrm) {
        access.count = isa_operand_scalar(instruction, 2, scalars);
    }
    return access;
}

INLINE struct isa_mac_run mac_run(const struct isa_instruction *instruction, unsigned operand,
                                  enum isa_element element, uint32_t count,
                                  const uint32_t *scalars) {
    return (struct isa_mac_run){.element = element,
                                .address = isa_operand_scalar(instruction, operand, scalars),
                                .bytes = ((uint64_t)count * isa_element_bits(element) + 7) / 8,
                                .in_ocm =
                                    isa_operand_role(instruction->form, operand) == ISA_ROLE_OCM};
}

struct isa_mac isa_mac(const struct isa_instruction *instruction, const uint32_t *scalars) {
    const struct isa_suffix *types = isa_suffix_of(instruction);
    uint32_t count = isa_operand_scalar(instruction, 3, scalars);
    return (struct isa_mac){{mac_run(instruction, 1, types->first, count, scalars),
                             mac_run(instruction, 2, types->second, count, scalars)},
                            count};
}

struct isa_transfer isa_transfer(const struct isa_instruction *instruction,
                                 const uint32_t *scalars) {
    bool inward = instruction->form->action == ISA_ACTION_DMA_IN;
    unsigned ddr = inward, ocm = !inward;
    struct isa_transfer transfer = {
        .inward = inward,
        .buffer = isa_scalar(scalars, instruction->operands[ddr].part[0]),
        .ddr = isa_scalar(scalars, instruction->operands[ddr].part[1]),
        .ddr_stride = isa_operand_scalar(instruction, 4 + ddr, scalars),
        .ocm = isa_operand_scalar(instruction, ocm, scalars),
        .ocm_stride = isa_operand_scalar(instruction, 4 + ocm, scalars),
        .row_bytes = isa_operand_scalar(instruction, 2, scalars),
        .rows = instruction->form->operands[3] ? isa_operand_scalar(instruction, 3, scalars) : 1};
    if (transfer.rows == 0 || transfer.row_bytes == 0)
        transfer.rows = transfer.row_bytes = 0;
    return transfer;
}
