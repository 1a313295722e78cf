#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/vectors/types.h"
#include "emu/reference/reference.h"

static emu_handler *choose_mac(const struct isa_instruction *instruction) {
    if (isa_suffix_of(instruction)->first == ISA_F16)
        return VARIANT(choose_float_mac)(instruction);
    return isa_operand_role(instruction->form, 2) == ISA_ROLE_OCM
               ? VARIANT(choose_broadcast_mac)(instruction)
               : VARIANT(choose_lrm_mac)(instruction);
}

// The handlers of these take each row of the array as whole vectors.
static bool goes_by_rows(enum isa_action action) {
    return action == ISA_ACTION_NEIGHBOUR || action == ISA_ACTION_REDUCE ||
           action == ISA_ACTION_SPREAD || action == ISA_ACTION_TILE_LOAD ||
           action == ISA_ACTION_TILE_STORE;
}

static emu_handler *choose_narrower(const struct isa_instruction *instruction, uint32_t side) {
#ifdef EMU_FOR_AVX512
    return emu_choose_handler_avx2(instruction, side);
#else
    (void)side;
    return emu_reference_handler(instruction);
#endif
}

emu_handler *VARIANT(choose_handler)(const struct isa_instruction *instruction, uint32_t side) {
    const struct isa_form *form = instruction->form;
    if (side < WIDTH && goes_by_rows(form->action))
        return choose_narrower(instruction, side);
    switch (form->action) {
    case ISA_ACTION_ARITHMETIC:
        return VARIANT(choose_arithmetic)(instruction);
    case ISA_ACTION_VOTE:
    case ISA_ACTION_PICK:
    case ISA_ACTION_NEIGHBOUR:
    case ISA_ACTION_REDUCE:
    case ISA_ACTION_SPREAD:
        return VARIANT(choose_exchange)(instruction);
    case ISA_ACTION_MAC:
    case ISA_ACTION_DOT:
        return choose_mac(instruction);
    case ISA_ACTION_LRM_LOAD:
    case ISA_ACTION_LRM_STORE:
    case ISA_ACTION_TABLE_LOAD:
    case ISA_ACTION_TABLE_STORE:
        return VARIANT(choose_lrm)(instruction);
    case ISA_ACTION_SCALAR_LOAD:
    case ISA_ACTION_SCALAR_STORE:
        return VARIANT(scalar_access);
    case ISA_ACTION_BROADCAST:
        return VARIANT(broadcast);
    case ISA_ACTION_GATHER:
        return VARIANT(gather);
    case ISA_ACTION_SCATTER:
        return VARIANT(scatter);
    case ISA_ACTION_TILE_LOAD:
    case ISA_ACTION_TILE_STORE:
        return VARIANT(choose_tile)(instruction);
    case ISA_ACTION_ASSERT:
    case ISA_ACTION_ASSERT_RELATION:
        return VARIANT(assertion);
    default:
        return emu_reference_handler(instruction);
    }
}
