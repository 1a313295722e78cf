// A trial is a kernel that runs one form of an instruction again and again.
#ifndef TOOLS_BENCH_FORMS_TRIAL_H
#define TOOLS_BENCH_FORMS_TRIAL_H

#include "isa/instruction.h"

enum { TRIAL_COPIES = 8, TRIAL_TENSOR_BYTES = 4096 };

// Any of these may be combined. A plain trial has none.
enum variation {
    GUARDED = 1,   // about half of the PEs are on, in no pattern
    UNALIGNED = 2, // addresses are one element past a round number
    STRIDED = 4,   // the elements of a tile are not side by side in any direction
    VARIATIONS = 8,
};

struct trial {
    const struct isa_form *form;
    unsigned suffix, variations;
};

// Whether each of its variations means something for the form.
bool trial_exists(struct trial trial);

// How many elements one instruction handles in each PE, or in the scalar unit.
uint32_t trial_elements(struct trial trial);

// A kernel with the tensor `data` and the parameter `turns`. Each turn runs TRIAL_COPIES copies.
void trial_source(struct trial trial, struct isa_buffer *source);

// Such as "ld.tile.u8 vd, ocm[sreg + ssrc], guarded".
void trial_name(struct trial trial, struct isa_buffer *name);

#endif
