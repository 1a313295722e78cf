// Counts one launch's bytes for each memory level and each named buffer. A gather or scatter is
// charged address by address, and any other access to the buffer in which it starts.
#ifndef TOOLS_PROFILE_TRAFFIC_H
#define TOOLS_PROFILE_TRAFFIC_H

#include "tools/profile/totals.h"

struct named_range {
    const struct isa_symbol *symbol;
    struct traffic traffic;
};

// The buffers of LRM or OCM, by address.
struct memory_map {
    struct named_range *ranges;
    size_t count;
    struct traffic unnamed;
};

// Addresses from `start` to `last` are charged to `traffic`, unless that is NULL.
struct zone {
    uint32_t start, last;
    struct traffic *traffic;
};

// Where an instruction's last accesses fell, as its next ones probably will.
struct traffic_hints {
    struct zone zones[2];
};

struct traffic_counter {
    const struct emu_counting *counting;
    struct memory_map lrm, ocm;
    struct traffic registers, ddr[ISA_MAX_BUFFERS];
};

bool traffic_counter_init(struct traffic_counter *counter, const epu_kernel *kernel);
void traffic_counter_free(struct traffic_counter *counter);

// Whether the form reaches LRM, OCM or DDR.
bool traffic_moves_bytes(const struct isa_form *form);
// Whether traffic_count reads that register, apart from the guard.
bool traffic_needs(const struct isa_instruction *instruction, unsigned code);
// For an op that moves bytes. `active` is how many PEs are on, or 1 for a scalar instruction.
void traffic_count(struct traffic_counter *counter, struct traffic_hints *hints,
                   const struct emu_core *core, const struct emu_op *op, uint32_t active);
// For any op that has run that many times, with `active` summed over them.
void traffic_count_registers(struct traffic_counter *counter, const struct emu_op *op,
                             uint64_t times, uint64_t active);
void traffic_fold(const struct traffic_counter *counter, struct profile *profile);

#endif
