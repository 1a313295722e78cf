// The timing model: a scoreboard that says when each register, LRM bank and unit is next ready.
// The emulator's engines and the assembler's listing all time instructions here. Timing never
// affects results, which take effect in program order. DMA transfers are timed in emu/.
#ifndef ISA_TIMING_H
#define ISA_TIMING_H

#include "isa/access.h"
#include "isa/machine.h"

// The scoreboard's slots. Registers come first, at their own codes.
enum isa_slot {
    ISA_SLOT_BANK_WRITTEN = ISA_REGISTER_CODES,                    // + bank: its last write lands
    ISA_SLOT_BANK_READ = ISA_SLOT_BANK_WRITTEN + ISA_LRM_BANKS,    // + bank: its last read ends
    ISA_SLOT_OCM_QUEUE = ISA_SLOT_BANK_READ + ISA_LRM_BANKS,       // + entry, oldest first: it ends
    ISA_SLOT_MAC_QUEUE = ISA_SLOT_OCM_QUEUE + ISA_MAX_QUEUE_DEPTH, // the same
    ISA_SLOT_DIVIDER = ISA_SLOT_MAC_QUEUE + ISA_MAX_QUEUE_DEPTH,
    ISA_SLOT_REDUCER,
    ISA_SLOT_BUS,    // the broadcast bus
    ISA_SLOT_STORED, // the last OCM store ends
    ISA_SLOTS_USED,
    ISA_SLOTS_AT_ONCE = 18, // the scoreboard can be read in whole steps of this many
    ISA_SLOTS = (ISA_SLOTS_USED + ISA_SLOTS_AT_ONCE - 1) / ISA_SLOTS_AT_ONCE * ISA_SLOTS_AT_ONCE,
};

// A cycle and, in the low byte, the isa_stall that waiting for it is blamed on. The greater of two
// moments is the later.
typedef uint64_t isa_moment;

static inline isa_moment isa_moment_at(uint64_t cycle, enum isa_stall cause) {
    return cycle << 8 | cause;
}

static inline uint64_t isa_moment_cycle(isa_moment moment) {
    return moment >> 8;
}

static inline enum isa_stall isa_moment_cause(isa_moment moment) {
    return (enum isa_stall)(moment & 0xff);
}

// Start from {0}. `work` and `stall` always add up to `cycle`.
struct isa_timing {
    uint64_t cycle; // the first in which the next instruction could issue
    uint64_t work[ISA_WORKS];
    uint64_t stall[ISA_STALLS];
    uint64_t busy[ISA_UNITS]; // the cycles of work that each has been given
    isa_moment ready[ISA_SLOTS];
};

// The part of an instruction's timing that its word and the machine decide.
struct isa_schedule {
    struct isa_register_use registers;
    uint8_t cost, work;
    bool reads_ocm, writes_ocm;
    uint8_t unit;     // the slot that says when its unit can take it; %zero's is never set
    uint16_t latency; // see isa_latency
    uint16_t further; // the stall after a branch, or the latency of an OCM read
};

// The longest tile, on this machine or the largest preset. Anything longer traps, or has all its
// PEs off.
static inline uint32_t isa_longest_demand(const struct isa_machine *machine) {
    return (machine->side > 32 ? machine->side : 32) *
           (machine->lrm_bytes > ISA_LRM_BYTES ? machine->lrm_bytes : ISA_LRM_BYTES);
}

// The part that scalar operands decide.
struct isa_demand {
    uint32_t cycles;                    // for which its unit is busy
    uint16_t banks_read, banks_written; // one bit for each LRM bank
};

// The cycles that a result takes whatever the operands: from issue, or for a MAC from the end of
// its run. For a branch on a predicate, those of its vote.
uint32_t isa_latency(const struct isa_costs *costs, enum isa_cost cost);

struct isa_schedule isa_schedule(const struct isa_machine *machine,
                                 const struct isa_instruction *instruction);

// `scalars` holds the scalar and shared special registers, by code, before the instruction runs.
struct isa_demand isa_demand(const struct isa_machine *machine,
                             const struct isa_instruction *instruction, const uint32_t *scalars);

// Lists the registers that isa_demand reads, but for the special ones, and returns how many.
unsigned isa_demand_registers(const struct isa_instruction *instruction,
                              uint8_t registers[ISA_MAX_OPERANDS]);

// Whether isa_demand reads no register but the special ones.
bool isa_demand_is_fixed(const struct isa_instruction *instruction);

// What the next instruction would wait for. `slot` means nothing when `cycles` is 0.
struct isa_wait {
    uint64_t cycles;
    enum isa_stall cause;
    enum isa_slot slot;
};

struct isa_wait isa_timing_wait(const struct isa_timing *timing,
                                const struct isa_schedule *schedule, struct isa_demand demand);

// Stalls as needed and issues the instruction, with the stall that follows a branch.
void isa_timing_issue(struct isa_timing *timing, const struct isa_schedule *schedule,
                      struct isa_demand demand);

// The cycle in which a unit ends the work that it has been given. If that has passed, engines
// differ in which past cycle this is.
uint64_t isa_timing_unit_free(const struct isa_timing *timing, enum isa_worker unit);

void isa_timing_stall_until(struct isa_timing *timing, isa_moment moment);

#endif
