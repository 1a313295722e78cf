// A slice's look-ups, in a table in LRM or in a copy of it.
#include "emu/translate/x86/slice.h"

// One permute reaches two vectors of words, by five bits of an index.
enum { PERMUTED_BITS = 5, PERMUTE_LEVELS = 3 };
_Static_assert(MOST_COPIED_WORDS == 1 << (PERMUTED_BITS + PERMUTE_LEVELS), "permutes reach a copy");

static uint32_t entries_of(const struct translation *translation, const struct emu_op *op) {
    return isa_operand_scalar(&op->instruction, 3, translation->core->state.scalars);
}

static struct isa_value index_of(const struct emu_op *op) {
    return op->instruction.operands[2].part[0];
}

// How many elements share the table's first word and lie before it.
static uint32_t skipped_of(const struct translation *translation, const struct emu_op *op) {
    return x86_known_lrm_address(translation, op) % 4 / size_of(op);
}

// From an element's index to its word's.
static uint32_t word_shift(const struct emu_op *op) {
    return 2u / size_of(op);
}

static const struct table_copy *copy_for(const struct translation *translation,
                                         const struct emu_op *op) {
    uint32_t address = x86_known_lrm_address(translation, op);
    uint32_t words = (address % 4 + entries_of(translation, op) * size_of(op) + 3) / 4;
    return x86_find_copy(translation, op, address & ~3u, words);
}

void x86_plan_look_up(const struct translation *translation, struct step *step) {
    const struct emu_op *op = step->op;
    step->copy = copy_for(translation, op);
    step->goes_lane_by_lane = !step->copy;
    step->is_bounded =
        step->copy && x86_upper_bound(translation, op, index_of(op)) < entries_of(translation, op);
}

// A table whose address is in a register is reached only through a copy, and must start a word.
bool x86_has_sound_table(const struct translation *translation, const struct emu_op *op) {
    uint32_t entries;
    if (!is_known(translation, op->instruction.operands[3].part[0], &entries) || entries == 0 ||
        !x86_is_in_lrm(translation, op, entries))
        return false;
    return op->fixed_demand || (skipped_of(translation, op) == 0 && copy_for(translation, op));
}

// ---- The check.

// Its host registers.
enum { HIGHEST, LIMIT, SKIPPED, INDEX };

// A PE that is off has the index 0.
static void read_indices(struct translation *translation, const struct step *step, int64_t offset) {
    struct x86_emitter *out = &translation->emitter;
    unsigned guard = step->op->instruction.guard;
    x86_operand indices = lanes_at(translation, index_of(step->op).reg, offset);
    EMIT(out, VMOVDQA, VECTOR(INDEX),
         guard == ISA_ALWAYS ? indices : lanes_at(translation, guard, offset));
    if (guard != ISA_ALWAYS)
        EMIT_AS(out, emu_negation(guard) ? HOST(VPANDN) : HOST(VPAND), VECTOR(INDEX), VECTOR(INDEX),
                indices);
    EMIT(out, VPMAXUD, VECTOR(HIGHEST), VECTOR(HIGHEST), VECTOR(INDEX));
}

// Leaves the offsets of the words from the table's first in the scratch row.
static void note_indices(struct translation *translation, const struct step *step, int64_t offset) {
    struct x86_emitter *out = &translation->emitter;
    read_indices(translation, step, offset);
    if (size_of(step->op) < 4) {
        EMIT(out, VPADDD, VECTOR(INDEX), VECTOR(INDEX), VECTOR(SKIPPED));
        EMIT(out, VPSRLD, VECTOR(INDEX), VECTOR(INDEX), IMM(word_shift(step->op)));
    }
    EMIT(out, VPSLLD, VECTOR(INDEX), VECTOR(INDEX), IMM(__builtin_ctz(ROW_BYTES)));
    EMIT(out, VMOVDQA, scratch_at(translation, step->check, translation->target->bytes, offset),
         VECTOR(INDEX));
}

void x86_check_indices(struct translation *translation, struct detour *detour,
                       const struct step *step) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_op *op = step->op;
    if (step->is_bounded)
        return;
    EMIT(out, VPBROADCASTD, VECTOR(LIMIT),
         x86_constant(translation, entries_of(translation, op) - 1));
    EMIT(out, VMOVDQA, VECTOR(HIGHEST), VECTOR(LIMIT));
    if (size_of(op) < 4)
        EMIT(out, VPBROADCASTD, VECTOR(SKIPPED),
             x86_constant(translation, skipped_of(translation, op)));
    x86_visit_slices(translation, step, step->copy ? read_indices : note_indices);
    EMIT(out, VPXOR, VECTOR(HIGHEST), VECTOR(HIGHEST), VECTOR(LIMIT));
    x86_test_vector(translation, VECTOR(HIGHEST));
    x86_detour_if(translation, detour, HOST(JNZ));
}

// ---- In the loop.

// Each permute looks in one part of the copy, by the low bits of an index. The higher bits choose
// among the results, in a tree whose subtrees wait in `partial`.
static unsigned permute(struct slice *slice, const struct table_copy *copy, unsigned index) {
    struct x86_emitter *out = &slice->translation->emitter;
    const uint16_t bytes = slice->translation->target->bytes;
    uint32_t parts = ((copy->count - 1) >> PERMUTED_BITS) + 1;
    unsigned is_upper[PERMUTE_LEVELS] = {0}, partial[PERMUTE_LEVELS + 1];
    for (unsigned level = 0; level < PERMUTE_LEVELS && 1u << level < parts; level++)
        is_upper[level] =
            slice_test(slice, HOST(VPTESTMD), index,
                       x86_constants(slice->translation, 1u << (PERMUTED_BITS + level)));
    for (size_t i = 0; i < ISA_COUNT(partial); i++)
        partial[i] = slice_scratch(slice);
    for (uint32_t part = 0, count = 0; part < parts; part++) {
        int64_t words = x86_in_tables(slice->translation, copy->words + (part << PERMUTED_BITS));
        x86_operand found = in(slice, partial[count++]);
        EMIT(out, VMOVDQA, found, x86_memory(bytes, TABLES, words));
        EMIT(out, VPERMT2D, found, in(slice, index), x86_memory(bytes, TABLES, words + bytes));
        // The last part closes every subtree that is still open.
        for (unsigned level = 0; level < PERMUTE_LEVELS; level++) {
            if (part >> level & 1) {
                count--;
                EMIT(out, VMOVDQA, in(slice, partial[count - 1]), in(slice, is_upper[level]),
                     in(slice, partial[count]));
            } else if (part + 1 < parts) {
                break;
            }
        }
    }
    return slice_keep_only(slice, partial[0]);
}

static unsigned word_of_entry(struct slice *slice, const struct step *step) {
    const struct translation *translation = slice->translation;
    if (!step->copy)
        return slice_gather(
            slice, step->check, ZYDIS_REGISTER_RDX,
            x86_known_lrm_address(translation, step->op) / 4 * ROW_BYTES + slice->offset, 4);
    unsigned index = slice_read(slice, index_of(step->op));
    if (skipped_of(translation, step->op))
        index = slice_with(slice, HOST(VPADDD), index, skipped_of(translation, step->op));
    return permute(slice, step->copy,
                   slice_shift(slice, HOST(VPSRLD), index, word_shift(step->op)));
}

unsigned x86_look_up(struct slice *slice, const struct step *step) {
    const struct emu_op *op = step->op;
    uint32_t table = x86_known_lrm_address(slice->translation, op);
    unsigned words = word_of_entry(slice, step);
    if (size_of(op) == 4)
        return words;
    unsigned bit =
        slice_shift(slice, HOST(VPSLLD), slice_read(slice, index_of(op)), 2u + size_of(op));
    if (table % 4)
        bit = slice_with(slice, HOST(VPADDD), bit, table % 4 * 8);
    bit = slice_extract(slice, bit, 0, 5, false);
    return slice_element(slice, op, slice_combine(slice, HOST(VPSRLVD), words, bit));
}
