// A tight loop is a block that repeats itself and cannot trap: one run of SIMD instructions, then
// scalar arithmetic that the run does not read.
//
// Doing the scalars first tells whether another turn is certain. If it is, the run need not store
// the registers that the next turn writes before it reads them. On a large array those temporaries
// would not fit in the host's first cache.
#include "emu/translate/x86/translation.h"

// Returns the temporaries' rows, and notes which scalar registers are read.
static uint64_t find_temporaries(const struct emu_op *run, uint32_t length,
                                 uint64_t *scalars_read) {
    uint64_t read = 0, temporaries = 0;
    for (const struct emu_op *op = run; op < run + length; op++) {
        const struct isa_register_use *use = &op->schedule.registers;
        for (unsigned i = 0; i < use->read_count; i++) {
            read |= row_bit(use->reads[i]);
            if (use->reads[i] < ISA_SCALAR_REGISTERS)
                *scalars_read |= UINT64_C(1) << use->reads[i];
        }
        if (op->instruction.guard != ISA_ALWAYS)
            read |= row_bit(use->written);
        temporaries |= row_bit(use->written) & ~read;
    }
    return temporaries;
}

bool x86_translate_tight_loop(struct translation *translation) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_op *ops = translation->ops;
    uint32_t first = translation->first, last = translation->end - 1;
    if (!x86_may_repeat(translation))
        return false;
    uint32_t length = x86_simd_run_length(translation, first);
    for (uint32_t index = first; index < first + length; index++)
        if (x86_needs_check(&ops[index]))
            return false;
    uint64_t scalars_read = 0, temporaries = find_temporaries(ops + first, length, &scalars_read);
    for (uint32_t index = first + length; index < last; index++)
        if (!x86_has_scalar_code(ops[index].instruction.form) ||
            scalars_read >> ops[index].schedule.registers.written & 1)
            return false;
    if (temporaries == 0)
        return false;

    for (uint32_t index = first + length; index < last; index++)
        x86_translate_scalar(translation, index);
    size_t jumps[4];
    EMIT(out, CMP, x86_register(BUDGET), IMM(2 * (translation->end - first)));
    jumps[0] = x86_jump(out, ZYDIS_MNEMONIC_JB);
    unsigned count = 1 + x86_jump_unless_repeating(translation, jumps + 1);
    x86_translate_simd_run(translation, first, length, temporaries);
    x86_continue_at(translation, first);

    while (count)
        x86_aim_here(out, jumps[--count]);
    x86_forget_scalars(translation);
    x86_translate_simd_run(translation, first, length, 0);
    return true;
}
