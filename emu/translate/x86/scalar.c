// Scalar arithmetic, loads and stores. A result is made in a spare host register, stored to the
// core at once, and stays in that register for the instructions after it.
#include "emu/translate/x86/translation.h"

#include <string.h>

static const struct {
    ZydisMnemonic set, jump;
} relations[ISA_FUNCTIONS] = {
#define RELATION(function, condition)                                                              \
    [ISA_FUNCTION_##function] = {ZYDIS_MNEMONIC_SET##condition, ZYDIS_MNEMONIC_J##condition}
    RELATION(eq, Z),  RELATION(ne, NZ), RELATION(lt, L),   RELATION(le, LE),   RELATION(gt, NLE),
    RELATION(ge, NL), RELATION(ltu, B), RELATION(leu, BE), RELATION(gtu, NBE), RELATION(geu, NB),
#undef RELATION
};

// The host instruction that combines the result with b. For min and max it follows a comparison.
static const ZydisMnemonic combiners[ISA_FUNCTIONS] = {
    [ISA_FUNCTION_add] = ZYDIS_MNEMONIC_ADD,      [ISA_FUNCTION_sub] = ZYDIS_MNEMONIC_SUB,
    [ISA_FUNCTION_and] = ZYDIS_MNEMONIC_AND,      [ISA_FUNCTION_or] = ZYDIS_MNEMONIC_OR,
    [ISA_FUNCTION_xor] = ZYDIS_MNEMONIC_XOR,      [ISA_FUNCTION_shl] = ZYDIS_MNEMONIC_SHL,
    [ISA_FUNCTION_shr] = ZYDIS_MNEMONIC_SHR,      [ISA_FUNCTION_sra] = ZYDIS_MNEMONIC_SAR,
    [ISA_FUNCTION_min] = ZYDIS_MNEMONIC_CMOVNLE,  [ISA_FUNCTION_max] = ZYDIS_MNEMONIC_CMOVL,
    [ISA_FUNCTION_minu] = ZYDIS_MNEMONIC_CMOVNBE, [ISA_FUNCTION_maxu] = ZYDIS_MNEMONIC_CMOVB,
    [ISA_FUNCTION_mov] = ZYDIS_MNEMONIC_MOV,      [ISA_FUNCTION_sel] = ZYDIS_MNEMONIC_CMOVZ,
    [ISA_FUNCTION_neg] = ZYDIS_MNEMONIC_NEG,      [ISA_FUNCTION_not] = ZYDIS_MNEMONIC_NOT,
    [ISA_FUNCTION_mul] = ZYDIS_MNEMONIC_IMUL,     [ISA_FUNCTION_mad] = ZYDIS_MNEMONIC_IMUL,
    [ISA_FUNCTION_fxmul] = ZYDIS_MNEMONIC_IMUL,   [ISA_FUNCTION_mulh] = ZYDIS_MNEMONIC_IMUL,
    [ISA_FUNCTION_mulhu] = ZYDIS_MNEMONIC_IMUL,   [ISA_FUNCTION_andn] = ZYDIS_MNEMONIC_AND,
    [ISA_FUNCTION_ext] = ZYDIS_MNEMONIC_SAR,      [ISA_FUNCTION_extu] = ZYDIS_MNEMONIC_SHR,
    [ISA_FUNCTION_abs] = ZYDIS_MNEMONIC_CMOVNS,   [ISA_FUNCTION_carry] = ZYDIS_MNEMONIC_ADD,
    [ISA_FUNCTION_subu_sat] = ZYDIS_MNEMONIC_SUB,
};

void x86_forget_scalars(struct translation *translation) {
    translation->cache = (struct scalar_cache){0};
    memset(translation->cache.held, ISA_REGISTER_CODES, sizeof translation->cache.held);
}

void x86_reload_scalars(struct translation *translation, const struct scalar_cache *cache) {
    for (unsigned i = 0; i < SPARE_REGISTERS; i++)
        if (cache->held[i] != ISA_REGISTER_CODES)
            EMIT(&translation->emitter, MOV, x86_register(spare_register(i)),
                 scalar_home(cache->held[i]));
}

// The host register that holds `code`, or else the one that has gone unused longest.
static x86_operand claim(struct scalar_cache *cache, uint8_t code, bool *was_held) {
    unsigned chosen = 0;
    for (unsigned i = 0; i < SPARE_REGISTERS && cache->held[chosen] != code; i++)
        if (cache->held[i] == code || cache->last_used[i] < cache->last_used[chosen])
            chosen = i;
    *was_held = cache->held[chosen] == code;
    cache->held[chosen] = code;
    cache->last_used[chosen] = ++cache->clock;
    return x86_register(spare_register(chosen));
}

x86_operand x86_scalar(struct translation *translation, struct isa_value value) {
    uint32_t known;
    if (is_known(translation, value, &known))
        return IMM32(known);
    bool was_held;
    x86_operand host = claim(&translation->cache, value.reg, &was_held);
    if (!was_held)
        EMIT(&translation->emitter, MOV, host, scalar_home(value.reg));
    return host;
}

// One bit for each register that is read before it is written. SIMD code would evict them all.
static uint64_t find_carried(const struct translation *translation) {
    uint64_t read_first = 0, written = 0;
    for (uint32_t index = translation->first; index < translation->end; index++) {
        const struct emu_op *op = &translation->ops[index];
        const struct isa_register_use *use = &op->schedule.registers;
        if (op->instruction.form->simd)
            return 0;
        for (unsigned i = 0; i < use->read_count; i++)
            if (use->reads[i] < ISA_SCALAR_REGISTERS)
                read_first |= UINT64_C(1) << use->reads[i] & ~written;
        if (use->written < ISA_SCALAR_REGISTERS)
            written |= UINT64_C(1) << use->written;
    }
    return read_first & written;
}

void x86_load_carried_scalars(struct translation *translation) {
    uint64_t carried = x86_may_repeat(translation) ? find_carried(translation) : 0;
    x86_forget_scalars(translation);
    for (unsigned count = 0; carried && count < SPARE_REGISTERS - 2; count++) {
        x86_scalar(translation, (struct isa_value){.reg = (uint8_t)__builtin_ctzll(carried)});
        carried &= carried - 1;
    }
    translation->carried = translation->cache;
}

void x86_carry_scalars(struct translation *translation) {
    struct scalar_cache now = translation->cache;
    for (unsigned i = 0; translation->carried.held[i] != ISA_REGISTER_CODES; i++) {
        uint8_t code = translation->carried.held[i],
                *found = memchr(now.held + i, code, SPARE_REGISTERS - i);
        x86_operand wanted = x86_register(spare_register(i));
        if (!found) {
            EMIT(&translation->emitter, MOV, wanted, scalar_home(code));
        } else if (found != now.held + i) {
            EMIT(&translation->emitter, XCHG, wanted,
                 x86_register(spare_register((unsigned)(found - now.held))));
            *found = now.held[i];
        }
    }
}

// The value in a host register: its own, or `scratch` for a constant.
static x86_operand in_register(struct translation *translation, struct isa_value value,
                               x86_operand scratch) {
    x86_operand operand = x86_scalar(translation, value);
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
        return operand;
    EMIT(&translation->emitter, MOV, scratch, operand);
    return scratch;
}

// A spare register to make a result in. Until it is kept, it goes by %zero's code.
static x86_operand new_result(struct translation *translation) {
    bool was_held;
    return claim(&translation->cache, ISA_ZERO, &was_held);
}

// A result that starts as a copy of `source`. If it will replace that, it takes over its register.
static x86_operand result_from(struct translation *translation, const struct emu_op *op,
                               struct isa_value source) {
    uint8_t code = op->instruction.operands[0].part[0].reg;
    if (source.reg != code) {
        x86_operand result = new_result(translation), operand = x86_scalar(translation, source);
        EMIT(&translation->emitter, MOV, result, operand);
        return result;
    }
    x86_operand result = x86_scalar(translation, source);
    *(uint8_t *)memchr(translation->cache.held, code, SPARE_REGISTERS) = ISA_ZERO;
    return result;
}

static void keep_result(struct translation *translation, const struct emu_op *op,
                        x86_operand result) {
    uint8_t code = op->instruction.operands[0].part[0].reg;
    struct scalar_cache *cache = &translation->cache;
    for (unsigned i = 0; i < SPARE_REGISTERS; i++) {
        if (cache->held[i] == code) {
            cache->held[i] = ISA_REGISTER_CODES;
            cache->last_used[i] = 0;
        } else if (cache->held[i] == ISA_ZERO) {
            cache->held[i] = code;
        }
    }
    EMIT(&translation->emitter, MOV, scalar_home(code), result);
}

ZydisMnemonic x86_compare(struct translation *translation, enum isa_function relation,
                          struct isa_value a, struct isa_value b) {
    x86_operand left = in_register(translation, a, REG(ECX)), right = x86_scalar(translation, b);
    EMIT(&translation->emitter, CMP, left, right);
    return relations[relation].jump;
}

static void combine(struct translation *translation, ZydisMnemonic mnemonic, x86_operand result,
                    struct isa_value value) {
    x86_operand operand = x86_scalar(translation, value);
    EMIT_AS(&translation->emitter, mnemonic, result, operand);
}

// For host instructions that take no immediate.
static void combine_register(struct translation *translation, ZydisMnemonic mnemonic,
                             x86_operand result, struct isa_value value) {
    x86_operand operand = in_register(translation, value, REG(EDX));
    EMIT_AS(&translation->emitter, mnemonic, result, operand);
}

// Leaves the lesser of a value and `limit` in ECX.
static void load_count(struct translation *translation, struct isa_value value, uint32_t limit) {
    uint32_t count;
    bool is_constant = is_known(translation, value, &count);
    EMIT(&translation->emitter, MOV, REG(ECX), IMM(is_constant && count < limit ? count : limit));
    if (is_constant)
        return;
    combine(translation, ZYDIS_MNEMONIC_CMP, REG(ECX), value);
    combine(translation, ZYDIS_MNEMONIC_CMOVNBE, REG(ECX), value);
}

// The host takes counts modulo the width, so one that may reach 32 shifts 64 bits.
static void shift(struct translation *translation, enum isa_function function, x86_operand result,
                  struct isa_value count) {
    struct x86_emitter *out = &translation->emitter;
    uint32_t known;
    if (is_known(translation, count, &known) && known < 32) {
        EMIT_AS(out, combiners[function], result, IMM(known));
        return;
    }
    load_count(translation, count, 32);
    if (function == ISA_FUNCTION_sra)
        EMIT(out, MOVSXD, REG(RAX), result);
    else
        EMIT(out, MOV, REG(EAX), result);
    EMIT_AS(out, combiners[function], REG(RAX), REG(CL));
    EMIT(out, MOV, result, REG(EAX));
}

static void multiply_fixed(struct translation *translation, x86_operand result, struct isa_value b,
                           struct isa_value fraction) {
    struct x86_emitter *out = &translation->emitter;
    EMIT(out, MOVSXD, REG(RAX), result);
    combine_register(translation, ZYDIS_MNEMONIC_MOVSXD, REG(RDX), b);
    EMIT(out, IMUL, REG(RAX), REG(RDX));
    load_count(translation, fraction, 63);
    EMIT(out, SAR, REG(RAX), REG(CL));
    EMIT(out, MOV, result, REG(EAX));
}

static void bit_field(struct x86_emitter *out, ZydisMnemonic shift_right, x86_operand result,
                      uint32_t position, uint32_t width) {
    uint32_t above = position + width < 32 ? 32 - position - width : 0;
    EMIT(out, SHL, result, IMM(above));
    EMIT_AS(out, shift_right, result, IMM(position + above));
}

// Those that take a few host instructions, with EAX or EDX to help. False if it is none of them.
static bool combine_with_help(struct translation *translation, enum isa_function function,
                              x86_operand result, struct isa_value b) {
    struct x86_emitter *out = &translation->emitter;
    switch (function) {
    case ISA_FUNCTION_abs:
        EMIT(out, MOV, REG(EAX), result);
        EMIT(out, NEG, REG(EAX));
        EMIT(out, CMOVNS, result, REG(EAX));
        return true;
    case ISA_FUNCTION_andn:
        combine(translation, ZYDIS_MNEMONIC_MOV, REG(EAX), b);
        EMIT(out, NOT, REG(EAX));
        EMIT(out, AND, result, REG(EAX));
        return true;
    case ISA_FUNCTION_carry:
    case ISA_FUNCTION_subu_sat:
        EMIT(out, XOR, REG(EAX), REG(EAX));
        combine(translation, combiners[function], result, b);
        if (function == ISA_FUNCTION_carry)
            EMIT(out, SETB, REG(AL));
        EMIT_AS(out, function == ISA_FUNCTION_carry ? ZYDIS_MNEMONIC_MOV : ZYDIS_MNEMONIC_CMOVB,
                result, REG(EAX));
        return true;
    case ISA_FUNCTION_mulh:
    case ISA_FUNCTION_mulhu:
        combine(translation, ZYDIS_MNEMONIC_MOV, REG(EAX), b);
        EMIT_AS(out, function == ISA_FUNCTION_mulh ? ZYDIS_MNEMONIC_IMUL : ZYDIS_MNEMONIC_MUL,
                result);
        EMIT(out, MOV, result, REG(EDX));
        return true;
    default:
        return false;
    }
}

bool x86_has_scalar_code(const struct isa_form *form) {
    enum isa_function function = form->function;
    return form->action == ISA_ACTION_ARITHMETIC && !form->simd &&
           (combiners[function] || relations[function].set);
}

static void arithmetic(struct translation *translation, const struct emu_op *op) {
    const struct isa_operand *operands = op->instruction.operands;
    enum isa_function function = op->instruction.form->function;
    struct isa_value a = operands[1].part[0], b = operands[2].part[0], c = operands[3].part[0];
    ZydisMnemonic combiner = combiners[function];
    x86_operand result = combiner
                             ? result_from(translation, op, function == ISA_FUNCTION_sel ? b : a)
                             : new_result(translation);
    switch (function) {
    case ISA_FUNCTION_mov:
        break;
    case ISA_FUNCTION_neg:
    case ISA_FUNCTION_not:
        EMIT_AS(&translation->emitter, combiner, result);
        break;
    case ISA_FUNCTION_shl:
    case ISA_FUNCTION_shr:
    case ISA_FUNCTION_sra:
        shift(translation, function, result, b);
        break;
    case ISA_FUNCTION_min:
    case ISA_FUNCTION_max:
    case ISA_FUNCTION_minu:
    case ISA_FUNCTION_maxu:
        combine(translation, ZYDIS_MNEMONIC_CMP, result, b);
        // fall through
    case ISA_FUNCTION_mul:
        combine_register(translation, combiner, result, b);
        break;
    case ISA_FUNCTION_mad:
        combine_register(translation, combiner, result, b);
        combine(translation, ZYDIS_MNEMONIC_ADD, result, c);
        break;
    case ISA_FUNCTION_ext:
    case ISA_FUNCTION_extu:
        bit_field(&translation->emitter, combiner, result, b.constant, c.constant);
        break;
    case ISA_FUNCTION_fxmul:
        multiply_fixed(translation, result, b, c);
        break;
    case ISA_FUNCTION_sel:
        x86_compare(translation, ISA_FUNCTION_eq, a, (struct isa_value){.reg = ISA_ZERO});
        combine_register(translation, combiner, result, c);
        break;
    default:
        if (combiner) {
            if (!combine_with_help(translation, function, result, b))
                combine(translation, combiner, result, b);
            break;
        }
        x86_compare(translation, function, a, b);
        EMIT_AS(&translation->emitter, relations[function].set, REG(DL));
        EMIT(&translation->emitter, MOVZX, result, REG(DL));
    }
    keep_result(translation, op, result);
}

static void access(struct translation *translation, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_op *op = &translation->ops[index];
    uint16_t size = size_of(op);
    bool stores = op->schedule.writes_ocm;
    struct detour *detour = x86_open_detour(translation, index, 1);
    x86_check_ocm_run(translation, detour, op, IMM(size - 1));
    EMIT(out, ADD, x86_traffic(stores), IMM(size));

    x86_operand memory = x86_indexed(size, OCM, ZYDIS_REGISTER_RDX, 1, 0);
    struct isa_value stored = op->instruction.operands[1].part[0];
    if (stores && size == 4) {
        combine(translation, ZYDIS_MNEMONIC_MOV, memory, stored);
    } else if (stores) {
        combine(translation, ZYDIS_MNEMONIC_MOV, REG(EAX), stored);
        EMIT(out, MOV, memory, size == 2 ? REG(AX) : REG(AL));
    } else {
        ZydisMnemonic extend = has_signed_element(op) ? ZYDIS_MNEMONIC_MOVSX : ZYDIS_MNEMONIC_MOVZX;
        x86_operand result = new_result(translation);
        EMIT_AS(out, size == 4 ? ZYDIS_MNEMONIC_MOV : extend, result, memory);
        keep_result(translation, op, result);
    }
    x86_close_detour(translation, detour);
}

static void pick(struct translation *translation, const struct emu_op *op) {
    const struct isa_operand *operands = op->instruction.operands;
    combine(translation, ZYDIS_MNEMONIC_MOV, REG(EAX), operands[2].part[0]);
    EMIT(&translation->emitter, AND, REG(EAX), IMM(translation->core->pes - 1));
    x86_operand result = new_result(translation);
    EMIT(&translation->emitter, MOV, result,
         x86_indexed(4, LANES, ZYDIS_REGISTER_RAX, 4,
                     lane_offset(translation, operands[1].part[0].reg)));
    keep_result(translation, op, result);
}

static void vote(struct translation *translation, const struct emu_op *op) {
    bool is_not_zero = x86_vote(translation, isa_suffix_of(&op->instruction)->first,
                                op->instruction.operands[1].part[0].reg) == ZYDIS_MNEMONIC_JNZ;
    x86_operand result = new_result(translation);
    EMIT_AS(&translation->emitter, is_not_zero ? ZYDIS_MNEMONIC_SETNZ : ZYDIS_MNEMONIC_SETZ,
            REG(DL));
    EMIT(&translation->emitter, MOVZX, result, REG(DL));
    keep_result(translation, op, result);
}

// One that no PE has a part in. simd.c takes the others.
static void assertion(struct translation *translation, uint32_t index) {
    const struct isa_instruction *instruction = &translation->ops[index].instruction;
    bool relates = instruction->form->action == ISA_ACTION_ASSERT_RELATION;
    struct detour *detour = x86_open_detour(translation, index, 1);
    ZydisMnemonic holds = x86_compare(
        translation, relates ? instruction->form->function : ISA_FUNCTION_ne,
        instruction->operands[0].part[0],
        relates ? instruction->operands[1].part[0] : (struct isa_value){.reg = ISA_ZERO});
    detour->checks[detour->check_count++] = x86_jump_unless(&translation->emitter, holds);
    x86_close_detour(translation, detour);
}

bool x86_translate_scalar(struct translation *translation, uint32_t index) {
    const struct emu_op *op = &translation->ops[index];
    const struct isa_form *form = op->instruction.form;
    if (form->cost == ISA_COST_SCALAR_ACCESS)
        access(translation, index);
    else if (x86_has_scalar_code(form))
        arithmetic(translation, op);
    else if (form->action == ISA_ACTION_PICK)
        pick(translation, op);
    else if (form->action == ISA_ACTION_VOTE)
        vote(translation, op);
    else if (is_assertion(op))
        assertion(translation, index);
    else
        return form->action == ISA_ACTION_NOP;
    return true;
}
