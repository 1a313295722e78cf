// Accesses to OCM that go lane by lane: gathers, scatters, and tiles whose elements lie apart. The
// check works out every PE's address, and leaves them in its scratch row.
#include "emu/translate/x86/slice.h"

// The host registers of the check. There is a START and a NEAREST for each channel of DMA: where
// its window starts, and the least distance past that.
enum {
    BASE,
    ROW_STRIDE,
    COLUMN_STRIDE,
    ONES,
    HIGHEST,
    ALL_BITS,
    ADDRESS,
    OFF,
    SPARE,
    START,
    NEAREST = START + 2
};

static const struct isa_operand *address_of(const struct emu_op *op) {
    return &op->instruction.operands[!op->schedule.writes_ocm];
}

// A load must stay clear of what is coming in, and a store of what is going out too.
static unsigned channels_of(const struct emu_op *op) {
    return op->schedule.writes_ocm ? EMU_DMA_OUT + 1 : EMU_DMA_IN + 1;
}

static void spread(struct translation *translation, unsigned vector, x86_operand word) {
    EMIT(&translation->emitter, VPBROADCASTD, VECTOR(vector), word);
}

static void spread_shape(struct translation *translation, const struct emu_op *op) {
    const struct isa_instruction *instruction = &op->instruction;
    spread(translation, BASE, x86_scalar_in_memory(translation, address_of(op)->part[1]));
    if (!is_tile(op))
        return;
    spread(translation, SPARE, x86_scalar_in_memory(translation, address_of(op)->part[0]));
    EMIT(&translation->emitter, VPADDD, VECTOR(BASE), VECTOR(BASE), VECTOR(SPARE));
    spread(translation, ROW_STRIDE,
           x86_scalar_in_memory(translation, instruction->operands[2].part[0]));
    spread(translation, COLUMN_STRIDE,
           instruction->form->operands[3]
               ? x86_scalar_in_memory(translation, instruction->operands[3].part[0])
               : x86_constant(translation, size_of(op)));
}

static void find_addresses(struct translation *translation, const struct emu_op *op,
                           int64_t offset) {
    struct x86_emitter *out = &translation->emitter;
    if (!is_tile(op)) {
        EMIT(out, VPADDD, VECTOR(ADDRESS), VECTOR(BASE),
             lanes_at(translation, address_of(op)->part[0].reg, offset));
        return;
    }
    EMIT(out, VPMULLD, VECTOR(ADDRESS), VECTOR(ROW_STRIDE), lanes_at(translation, ISA_ROW, offset));
    EMIT(out, VPMULLD, VECTOR(SPARE), VECTOR(COLUMN_STRIDE),
         lanes_at(translation, ISA_COL, offset));
    EMIT(out, VPADDD, VECTOR(ADDRESS), VECTOR(ADDRESS), VECTOR(BASE));
    EMIT(out, VPADDD, VECTOR(ADDRESS), VECTOR(ADDRESS), VECTOR(SPARE));
}

// A PE that is off loads from address 0, and stores to the padding after OCM.
static void note_addresses(struct translation *translation, const struct step *step,
                           int64_t offset) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_op *op = step->op;
    unsigned guard = op->instruction.guard, noted = ADDRESS;
    find_addresses(translation, op, offset);
    if (guard != ISA_ALWAYS) {
        if (emu_negation(guard))
            EMIT(out, VMOVDQA, VECTOR(OFF), lanes_at(translation, guard, offset));
        else
            EMIT(out, VPXOR, VECTOR(OFF), VECTOR(ONES), lanes_at(translation, guard, offset));
        EMIT(out, VPANDN, VECTOR(ADDRESS), VECTOR(OFF), VECTOR(ADDRESS));
    }
    if (guard != ISA_ALWAYS && op->schedule.writes_ocm) {
        noted = SPARE;
        EMIT(out, VPAND, VECTOR(noted), VECTOR(OFF),
             x86_constants(translation, translation->core->ocm_bytes));
        EMIT(out, VPOR, VECTOR(noted), VECTOR(noted), VECTOR(ADDRESS));
    }
    EMIT(out, VMOVDQA, scratch_at(translation, step->check, translation->target->bytes, offset),
         VECTOR(noted));
    EMIT(out, VPMAXUD, VECTOR(HIGHEST), VECTOR(HIGHEST), VECTOR(ADDRESS));
    if (size_of(op) > 1)
        EMIT(out, VPOR, VECTOR(ALL_BITS), VECTOR(ALL_BITS), VECTOR(ADDRESS));
    for (unsigned channel = 0; channel < channels_of(op); channel++) {
        EMIT(out, VPSUBD, VECTOR(SPARE), VECTOR(ADDRESS), VECTOR(START + channel));
        if (guard != ISA_ALWAYS)
            EMIT(out, VPOR, VECTOR(SPARE), VECTOR(SPARE), VECTOR(OFF));
        EMIT(out, VPMINUD, VECTOR(NEAREST + channel), VECTOR(NEAREST + channel), VECTOR(SPARE));
    }
}

// Sets bits in ALL_BITS if the vector has moved from its limit.
static void note_change(struct translation *translation, unsigned vector, x86_operand limit) {
    spread(translation, SPARE, limit);
    EMIT(&translation->emitter, VPXOR, VECTOR(SPARE), VECTOR(SPARE), VECTOR(vector));
    EMIT(&translation->emitter, VPOR, VECTOR(ALL_BITS), VECTOR(ALL_BITS), VECTOR(SPARE));
}

static bool has_stride_in_register(const struct emu_op *op) {
    return is_tile(op) && op->instruction.operands[3].part[0].reg < ISA_SCALAR_REGISTERS;
}

// Such a stride may turn out to put the elements side by side, which the handler does far quicker.
bool x86_may_scatter_tile(const struct translation *translation, const struct emu_op *op) {
    return !has_stride_in_register(op) || translation->block->patience > 0;
}

// HIGHEST and NEAREST start at their limits, and an address that fails moves one of them.
void x86_check_scattered(struct translation *translation, struct detour *detour,
                         const struct step *step) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_op *op = step->op;
    x86_operand last = x86_constant(translation, translation->core->ocm_bytes - size_of(op));
    if (has_stride_in_register(op)) {
        EMIT(out, CMP, scalar_home(op->instruction.operands[3].part[0].reg), IMM(size_of(op)));
        x86_detour_if(translation, detour, HOST(JZ));
        detour->rests_on_guess = true;
    }
    spread_shape(translation, op);
    if (op->instruction.guard != ISA_ALWAYS)
        spread(translation, ONES, x86_constant(translation, UINT32_MAX));
    spread(translation, HIGHEST, last);
    for (unsigned channel = 0; channel < channels_of(op); channel++) {
        spread(translation, START + channel, WINDOW(channel, start));
        spread(translation, NEAREST + channel, WINDOW(channel, bytes));
    }
    EMIT(out, VPXOR, xmm(ALL_BITS), xmm(ALL_BITS), xmm(ALL_BITS));
    x86_visit_slices(translation, step, note_addresses);

    EMIT(out, VPAND, VECTOR(ALL_BITS), VECTOR(ALL_BITS),
         x86_constants(translation, size_of(op) - 1u));
    note_change(translation, HIGHEST, last);
    for (unsigned channel = 0; channel < channels_of(op); channel++)
        note_change(translation, NEAREST + channel, WINDOW(channel, bytes));
    x86_test_vector(translation, VECTOR(ALL_BITS));
    x86_detour_if(translation, detour, HOST(JNZ));
}

// OCM is padded, so the last byte can be read as a word.
unsigned x86_gather(struct slice *slice, unsigned check) {
    return slice_gather(slice, check, OCM, 0, 0);
}

// The low bytes of a spare register.
static x86_operand low_part(unsigned name, uint16_t size) {
    unsigned number = name - ZYDIS_REGISTER_EAX;
    return x86_register(size == 4   ? name
                        : size == 2 ? ZYDIS_REGISTER_AX + number
                                    : ZYDIS_REGISTER_SPL + number -
                                          (ZYDIS_REGISTER_ESP - ZYDIS_REGISTER_EAX));
}

// Plain stores beat the host's scatter instruction. They go in the order of the PEs.
void x86_scatter(struct slice *slice, const struct emu_op *op, unsigned check) {
    struct translation *translation = slice->translation;
    struct x86_emitter *out = &translation->emitter;
    const int64_t values = offsetof(struct x86_tables, scattered);
    unsigned address = spare_register(RUN_CHECKS), value = spare_register(check);
    x86_operand vector = in(slice, slice_read(slice, op->instruction.operands[1].part[0]));
    EMIT(out, VMOVDQA, x86_memory(translation->target->bytes, TABLES, values), vector);
    for (int64_t lane = 0; lane < translation->target->lanes; lane++) {
        EMIT(out, MOV, x86_register(address),
             scratch_at(translation, check, 4, slice->offset + 4 * lane));
        EMIT(out, MOV, x86_register(value), x86_memory(4, TABLES, values + 4 * lane));
        EMIT(out, MOV, x86_indexed(size_of(op), OCM, x86_wide(address), 1, 0),
             low_part(value, size_of(op)));
    }
}
