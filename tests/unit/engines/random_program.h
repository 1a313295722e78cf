// Seeded random programs, made from the instruction table.
//
// Operands are mostly drawn from registers that hold sound addresses, counts and strides, so a
// program usually runs to its end. Now and then one is wild, to reach every trap.
#ifndef TESTS_UNIT_ENGINES_RANDOM_PROGRAM_H
#define TESTS_UNIT_ENGINES_RANDOM_PROGRAM_H

#include "isa/support/buffer.h"

#include <stdint.h>

enum {
    RANDOM_OCM_BYTES = 32768,
    RANDOM_TENSOR_BYTES = 4096,
    RANDOM_MAX_WORDS = 512,
    RANDOM_BATCH = 20
};

// Appends the source of a kernel with the arguments `input` and `state`, both u8 tensors.
void random_program(uint64_t seed, struct isa_buffer *source);
// The same, with addresses all over an LRM of that size.
void random_program_for(uint64_t seed, uint32_t lrm_bytes, struct isa_buffer *source);

// Assembling and loading take longer than running. So a long test loads a blank kernel once, and
// writes batches of programs over it. Each program's first word is left for the blank kernel's own.
struct random_batch {
    uint32_t starts[RANDOM_BATCH], length;
    uint64_t words[RANDOM_BATCH * RANDOM_MAX_WORDS];
};

void random_batch(uint64_t first_seed, uint32_t lrm_bytes, struct random_batch *batch);
void random_program_blank(struct isa_buffer *source);

#endif
