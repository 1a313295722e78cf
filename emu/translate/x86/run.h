// A run of SIMD instructions that can share one loop over the slices.
#ifndef EMU_TRANSLATE_X86_RUN_H
#define EMU_TRANSLATE_X86_RUN_H

#include "emu/translate/x86/slice.h"

struct run {
    struct step steps[EMU_LONGEST_BLOCK]; // without the scalar ones
    uint32_t count, checks, look_ups;
    bool uses_lrm, writes_lrm, reads_ocm, writes_ocm;
    uint64_t rows_written, scalars_written;
};

static inline bool reaches_ocm(const struct emu_op *op) {
    return op->schedule.reads_ocm || op->schedule.writes_ocm;
}

static inline bool reaches_lrm(const struct emu_op *op) {
    return writes_lrm(op) || isa_operand_role(op->instruction.form, 1) == ISA_ROLE_LRM;
}

static inline bool is_broadcast(const struct emu_op *op) {
    return op->instruction.form->action == ISA_ACTION_BROADCAST;
}

static inline bool is_look_up(const struct emu_op *op) {
    return op->instruction.form->action == ISA_ACTION_TABLE_LOAD;
}

// Each has a bit for each row of lanes or scalar register.
uint64_t x86_rows_read(const struct emu_op *op);
uint64_t x86_scalars_read(const struct emu_op *op);

// Fills an empty run with as many instructions from `index` up to `end` as it can take.
void x86_find_run(const struct translation *translation, uint32_t index, uint32_t end,
                  struct run *run);

#endif
