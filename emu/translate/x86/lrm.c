// A slice's loads and stores in LRM. An address that is not a constant is checked before
// the loop, and its offset from RDX then stays in a spare register.
#include "emu/translate/x86/slice.h"

static const struct isa_operand *address_of(const struct emu_op *op) {
    return &op->instruction.operands[isa_operand_role(op->instruction.form, 1) == ISA_ROLE_LRM];
}

uint32_t x86_known_lrm_address(const struct translation *translation, const struct emu_op *op) {
    const uint32_t *scalars = translation->core->state.scalars;
    return isa_scalar(scalars, address_of(op)->part[0]) + address_of(op)->part[1].constant;
}

bool x86_is_in_lrm(const struct translation *translation, const struct emu_op *op,
                   uint64_t elements) {
    uint32_t address = x86_known_lrm_address(translation, op);
    return address + elements * size_of(op) <= translation->core->lrm_bytes &&
           address % size_of(op) == 0;
}

bool x86_may_reach_lrm(const struct translation *translation, const struct emu_op *op) {
    return !op->fixed_demand || x86_is_in_lrm(translation, op, 1);
}

// What the check of an access to part of a word finds: how many bits up it lies, and a mask of
// them.
enum { BIT_POSITION, FIELD };

static uint32_t lowest_field(const struct emu_op *op) {
    return (1u << 8 * size_of(op)) - 1;
}

void x86_check_lrm_address(struct translation *translation, struct detour *detour, uint32_t index,
                           unsigned check) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_op *op = &translation->ops[index];
    x86_operand address = x86_register(spare_register(check));
    EMIT(out, MOV, address, scalar_home(address_of(op)->part[0].reg));
    EMIT(out, ADD, address, IMM32(address_of(op)->part[1].constant));
    uint32_t bytes = translation->core->lrm_bytes;
    bool is_power_of_two = (bytes & (bytes - 1)) == 0;
    EMIT(out, TEST, address, IMM32(~((is_power_of_two ? bytes : ISA_MAX_LRM_BYTES) - size_of(op))));
    x86_detour_if(translation, detour, HOST(JNZ));
    if (!is_power_of_two) {
        EMIT(out, CMP, address, IMM(bytes));
        x86_detour_if(translation, detour, HOST(JNB));
    }

    // Its demand has one bank.
    size_t banks = op->instruction.form->action == ISA_ACTION_LRM_LOAD
                       ? offsetof(struct isa_demand, banks_read)
                       : offsetof(struct isa_demand, banks_written);
    EMIT(out, MOV, REG(ECX), address);
    EMIT(out, SHR, REG(ECX), IMM(__builtin_ctz(ISA_LRM_BANK_BYTES)));
    if (bytes > ISA_LRM_BANKS * ISA_LRM_BANK_BYTES)
        EMIT(out, AND, REG(ECX), IMM(ISA_LRM_BANKS - 1));
    EMIT(out, MOV, REG(RAX), IMM(UINT64_C(1) << 8 * banks));
    EMIT(out, SHL, REG(RAX), REG(CL));
    EMIT(out, OR, REG(RAX), IMM(op->demand.cycles));
    EMIT(out, MOV, x86_note(translation, index), REG(RAX));

    if (size_of(op) < 4) {
        EMIT(out, IMUL, REG(ECX), address, IMM(8));
        EMIT(out, AND, REG(ECX), IMM(24));
        EMIT(out, MOV, found_by(check, BIT_POSITION), REG(ECX));
        EMIT(out, MOV, REG(EAX), IMM(lowest_field(op)));
        EMIT(out, SHL, REG(EAX), REG(CL));
        EMIT(out, MOV, found_by(check, FIELD), REG(EAX));
        EMIT(out, AND, address, IMM(-4));
    }
    EMIT(out, SHL, address, IMM(__builtin_ctz(ROW_BYTES / 4)));
}

// Shifts by an access's bit position, left or right.
static unsigned shift_by_position(struct slice *slice, const struct emu_op *op, unsigned check,
                                  unsigned a, bool left) {
    if (op->fixed_demand)
        return slice_shift(slice, left ? HOST(VPSLLD) : HOST(VPSRLD), a,
                           x86_known_lrm_address(slice->translation, op) % 4 * 8);
    unsigned count = slice_convert(slice, HOST(VPBROADCASTD), found_by(check, BIT_POSITION));
    return slice_combine(slice, left ? HOST(VPSLLVD) : HOST(VPSRLVD), a, count);
}

static x86_operand lrm_word(const struct slice *slice, const struct emu_op *op, unsigned check) {
    if (op->fixed_demand)
        return x86_memory(slice->translation->target->bytes, ZYDIS_REGISTER_RDX,
                          x86_known_lrm_address(slice->translation, op) / 4 * ROW_BYTES +
                              slice->offset);
    return x86_indexed(slice->translation->target->bytes, ZYDIS_REGISTER_RDX,
                       x86_wide(spare_register(check)), 1, slice->offset);
}

static unsigned read_word(struct slice *slice, const struct emu_op *op, unsigned check) {
    return slice_convert(slice, HOST(VMOVDQA), lrm_word(slice, op, check));
}

unsigned x86_lrm_load(struct slice *slice, const struct emu_op *op, unsigned check) {
    unsigned word = read_word(slice, op, check);
    return size_of(op) == 4
               ? word
               : slice_element(slice, op, shift_by_position(slice, op, check, word, false));
}

void x86_lrm_store(struct slice *slice, const struct emu_op *op, unsigned check, unsigned value) {
    bool is_guarded = op->instruction.guard != ISA_ALWAYS, is_part = size_of(op) < 4;
    unsigned old = is_guarded || is_part ? read_word(slice, op, check) : value;
    if (is_part) {
        unsigned field =
            op->fixed_demand
                ? slice_constant(slice,
                                 lowest_field(op)
                                     << x86_known_lrm_address(slice->translation, op) % 4 * 8)
                : slice_convert(slice, HOST(VPBROADCASTD), found_by(check, FIELD));
        value = slice_merge(slice, field, shift_by_position(slice, op, check, value, true), old);
    }
    if (is_guarded)
        value = slice_select(slice, op->instruction.guard, value, old);
    EMIT(&slice->translation->emitter, VMOVDQA, lrm_word(slice, op, check), in(slice, value));
}
