// The memory that an instruction is about to read and write. For its registers, see op->schedule.
#ifndef EMU_FOOTPRINT_H
#define EMU_FOOTPRINT_H

#include "emu/machine/core.h"

enum emu_memory { EMU_LRM, EMU_OCM, EMU_DDR };

struct emu_touch {
    enum emu_memory memory;
    bool writes;
    int32_t pe;      // EMU_SCALAR_UNIT for scalar accesses, DMA, and the OCM side of a broadcast
    uint32_t buffer; // DDR only
    uint32_t address, bytes;
};

typedef void emu_touch_visitor(void *context, const struct emu_touch *touch);

// Call it before the op runs. It visits each run of adjacent bytes of each PE that is on. If the op
// is about to trap, some may lie outside their memory, and some may be left out.
void emu_footprint(const struct emu_core *core, const struct emu_op *op, emu_touch_visitor *visit,
                   void *context);

// Where a PE finds element k of an access.
uint32_t emu_access_lrm(const struct emu_core *core, const struct isa_access *access, uint32_t pe,
                        uint32_t k);
uint32_t emu_access_ocm(const struct emu_core *core, const struct isa_access *access, uint32_t pe,
                        uint32_t k);

// How many PEs the op's guard leaves on.
uint32_t emu_active_pes(const struct emu_core *core, const struct emu_op *op);

struct emu_pe_count {
    uint32_t on, in_mask;
};

struct emu_bounds {
    uint32_t least, greatest;
};

// Questions about all PEs, answered with the host's vectors.
struct emu_counting {
    // The PEs that a guard leaves on, and those of them that a second predicate holds. Adds `times`
    // to the entry of each of the latter.
    struct emu_pe_count (*count_pes)(const struct emu_core *core, unsigned guard, unsigned mask,
                                     uint32_t *times_on, uint32_t times);
    // Of a register plus a number, in the PEs that are on.
    struct emu_bounds (*bounds)(const struct emu_core *core, unsigned guard, unsigned code,
                                uint32_t added);
};

const struct emu_counting *emu_engine_counting(epu_engine engine);

#endif
