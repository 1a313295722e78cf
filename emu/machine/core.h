// One core: its registers, memories, scoreboard and counters.
#ifndef EMU_MACHINE_CORE_H
#define EMU_MACHINE_CORE_H

#include "emu/machine/code.h"
#include "emu/machine/deferred.h"
#include "emu/machine/foresight.h"
#include "emu/machine/regions.h"

#include <epu.h>

enum {
    EMU_MAX_PES = ISA_MAX_SIDE * ISA_MAX_SIDE,
    EMU_MAX_CORES = ISA_MAX_CORES,
    // LRM is stored for groups of this many PEs at a time, and in each group word by word, so that
    // one address in all its PEs is one run of host memory. A smaller array is padded to one group,
    // in LRM and in its lanes. Engines may leave anything in the padding, and nothing depends on
    // it.
    EMU_GROUP = 64,
    EMU_FEWEST_PES = 16,
    // The rows of `lanes`: v0 to v31, %pe, %row, %col, p0 to p6, and one that is always true.
    EMU_FIRST_PREDICATE_ROW = ISA_COL + 1 - ISA_V0,
    EMU_LANE_ROWS = EMU_FIRST_PREDICATE_ROW + ISA_PREDICATES + 1,
    EMU_SCRATCH_ROWS = 5, // after those, for translated code; no part of the machine's state
    EMU_PADDING = 64, // after OCM and LRM, for long loads and for the stores of PEs that are off
    EMU_SCALAR_UNIT = -1, // in place of a PE's index
};

enum emu_status {
    EMU_RUNNING,
    EMU_AT_BARRIER,
    EMU_HALTED,
    EMU_TRAPPED, // pc is at the instruction, which has changed nothing
    EMU_OVER_CYCLE_LIMIT,
    EMU_OUT_OF_MEMORY,
};

// Instruction indices: the body is from `start` up to but not including `exit`.
struct emu_loop {
    uint32_t start, exit, turns_left;
};

// The part of a core's state that holds no pointer.
struct emu_state {
    uint32_t scalars[ISA_REGISTER_CODES]; // by code, with the shared specials; other entries are 0
    uint32_t pc;                          // an index into the code
    enum emu_status status;
    uint64_t steps; // words executed, free ones too
    uint32_t loop_depth;
    struct emu_loop loops[ISA_LOOP_DEPTH + 1]; // [0] covers all code, [loop_depth] is innermost
    struct emu_traffic traffic;
    // Engines differ in what they leave in slots whose cycle has passed, which has no effect.
    struct isa_timing timing;
    uint32_t open_regions, entered_regions;
    epu_trap trap;
};

struct emu_core {
    struct emu_state state;
    uint32_t *lanes; // EMU_LANE_ROWS rows of lane_stride. A predicate's lanes are 0 or ~0.
    uint32_t *lrm;   // see emu_lrm_row
    uint8_t *ocm;    // ocm_bytes
    struct emu_dma dma;
    struct isa_buffer ddr_log; // with several cores: writes that the others cannot see yet
    struct emu_span ddr_logged[ISA_MAX_BUFFERS];
    struct emu_region *regions; // one for each of the code's region names
    struct isa_buffer printed;  // not yet handed to the host

    uint32_t index, n, pes, lane_stride, lrm_bytes, ocm_bytes;
    // By channel, the OCM around its unfinished transfers and owed copies. Reads must check inside
    // the first, and writes inside either. While writes are watched, the second is all of OCM.
    struct emu_window guarded[2];
    struct emu_deferred deferred;
    void *ocm_allocation;
    const struct emu_code *code;
    epu_device *device;
    struct emu_foresight foresight;
    char apart[2 * EMU_CACHE_LINE]; // from the next core, which another thread runs
};

// Rows a multiple of 1 KB apart would crowd into a few sets of the host's cache.
static inline uint32_t emu_lane_stride(uint32_t pes) {
    return pes > EMU_GROUP ? pes + EMU_CACHE_LINE / 4 : EMU_GROUP;
}

static inline uint32_t emu_groups(const struct emu_core *core) {
    return (core->pes + EMU_GROUP - 1) / EMU_GROUP;
}

// Of the host's memory.
static inline size_t emu_all_lrm_bytes(const struct emu_core *core) {
    return (size_t)emu_groups(core) * EMU_GROUP * core->lrm_bytes;
}

static inline uint32_t emu_lane_row(unsigned code) {
    return isa_is_predicate(code) ? EMU_FIRST_PREDICATE_ROW + code % ISA_NEGATED : code - ISA_V0;
}

// The lanes of a PE register or predicate, without its negation.
static inline uint32_t *emu_lanes(const struct emu_core *core, unsigned code) {
    return core->lanes + (size_t)emu_lane_row(code) * core->lane_stride;
}

// What to XOR those lanes with.
static inline uint32_t emu_negation(unsigned code) {
    return isa_is_predicate(code) && (code & ISA_NEGATED) ? UINT32_MAX : 0;
}

// Any register's value as one PE sees it.
static inline uint32_t emu_register(const struct emu_core *core, unsigned code, uint32_t pe) {
    return isa_is_per_pe(code) ? emu_lanes(core, code)[pe] ^ emu_negation(code)
                               : core->state.scalars[code];
}

static inline uint32_t emu_value(const struct emu_core *core, struct isa_value value, uint32_t pe) {
    return emu_register(core, value.reg, pe) + value.constant;
}

static inline bool emu_is_on(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    return emu_register(core, op->instruction.guard, pe);
}

// The word at `address` in `pe` and in the rest of its group.
static inline uint32_t *emu_lrm_row(const struct emu_core *core, uint32_t pe, uint32_t address) {
    return core->lrm + (size_t)(pe / EMU_GROUP) * (EMU_GROUP / 4) * core->lrm_bytes +
           address / 4 * EMU_GROUP + pe % EMU_GROUP;
}

static inline uint8_t *emu_lrm_byte(const struct emu_core *core, uint32_t pe, uint32_t address) {
    return (uint8_t *)emu_lrm_row(core, pe, address) + address % 4;
}

bool emu_core_init(struct emu_core *core, epu_device *device, uint32_t index);
void emu_core_release(struct emu_core *core);

// Clears everything but OCM, and stands at instruction `entry`.
bool emu_core_reset(struct emu_core *core, const struct emu_code *code, uint32_t entry);

// Recomputes `guarded`, after the DMA queues or the watcher have changed.
void emu_core_update_guards(struct emu_core *core);

static inline bool emu_is_guarded(const struct emu_core *core, uint64_t start, uint64_t end,
                                  bool writes) {
    return emu_window_meets(core->guarded[EMU_DMA_IN], start, end) ||
           (writes && emu_window_meets(core->guarded[EMU_DMA_OUT], start, end));
}

// Each stops the core and returns false.
bool emu_trap(struct emu_core *core, epu_trap_kind kind, int32_t pe, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool emu_trap_at(struct emu_core *core, epu_trap_kind kind, int32_t pe, uint64_t address,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));
bool emu_out_of_memory(struct emu_core *core);

#endif
