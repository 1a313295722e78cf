// One machine: its sizes and what its instructions cost. The engines, the profiler and the
// assembler's listing all read this, and hold no figure of their own. An ALU result always takes
// one cycle, and the numbers of registers are fixed by the encoding.
#ifndef ISA_MACHINE_H
#define ISA_MACHINE_H

#include "isa/forms.h"
#include "isa/support/error.h"

enum { ISA_MAX_SIDE = 64, ISA_MAX_CORES = 64, ISA_MAX_QUEUE_DEPTH = 16, ISA_MAX_COST = 4096 };

// X(name, the presets' figure, least, greatest). Each is in cycles unless it says otherwise.
#define ISA_MACHINE_COSTS(X)                                                                       \
    X(multiply, 2, 1, ISA_MAX_COST) /* these six: until the result */                              \
    X(compare, 2, 1, ISA_MAX_COST)                                                                 \
    X(neighbour, 2, 1, ISA_MAX_COST)                                                               \
    X(lookup, 2, 1, ISA_MAX_COST)                                                                  \
    X(vote, 4, 1, ISA_MAX_COST)                                                                    \
    X(divide, 32, 1, ISA_MAX_COST)                                                                 \
    X(branch_stall, 2, 0, ISA_MAX_COST)                                                            \
    X(reduce_step, 1, 1, ISA_MAX_COST)        /* for each PE along the side */                     \
    X(gather_step, 2, 1, ISA_MAX_COST)        /* the same */                                       \
    X(scalar_access, 1, 1, ISA_MAX_COST)      /* in the OCM queue */                               \
    X(tile_words, 1, 1, ISA_MAX_SIDE)         /* that a row of PEs moves in a cycle */             \
    X(queue_depth, 8, 1, ISA_MAX_QUEUE_DEPTH) /* entries of the OCM queue and of the MAC queue */  \
    X(mac_latency, 2, 0, ISA_MAX_COST)                                                             \
    X(ocm_latency, 20, 0, ISA_MAX_COST)                                                            \
    X(dma_latency, 115, 0, ISA_MAX_COST)                                                           \
    X(barrier_latency, 115, 0, ISA_MAX_COST)

struct isa_costs {
#define X(name, ...) uint32_t name;
    ISA_MACHINE_COSTS(X)
#undef X
};

struct isa_machine {
    const char *base; // the preset that it was made from
    uint32_t side;    // of the array of PEs
    uint32_t macs;    // in each PE
    uint32_t cores;
    uint32_t lrm_bytes; // in each PE
    uint32_t ocm_bytes;
    uint32_t dma_port_bytes; // in a cycle
    uint64_t clock_hz;
    uint64_t ddr_bytes_per_second; // all cores together
    struct isa_costs costs;
};

extern const struct isa_machine isa_nano;

// "nano", "perform" or "ultra", with one core. NULL for another name.
const struct isa_machine *isa_machine_preset(const char *name);

// What a figure counts, for those who read and print it with a unit.
enum isa_measure { ISA_MEASURE_COUNT, ISA_MEASURE_BYTES, ISA_MEASURE_HZ, ISA_MEASURE_RATE };

// One figure of a machine, under the name that machine files give it.
struct isa_figure {
    const char *key;
    enum isa_measure measure;
    uint32_t multiple; // that it must be of; 0 if it must be a power of two
    uint64_t least, greatest;
    size_t offset, bytes;
};

// The sizes and then the costs, whose keys start with "costs.". NULL past the last.
const struct isa_figure *isa_figure_at(size_t index);
// The message names the nearest key.
const struct isa_figure *isa_figure_named(const char *key, epu_error *error);
bool isa_figure_allows(const struct isa_figure *figure, uint64_t value, epu_error *error);

uint64_t isa_machine_get(const struct isa_machine *machine, const struct isa_figure *figure);
bool isa_machine_set(struct isa_machine *machine, const struct isa_figure *figure, uint64_t value,
                     epu_error *error);

// Whether the figure is not that of the machine's base. A preset has any number of cores.
bool isa_machine_departs(const struct isa_machine *machine, const struct isa_figure *figure);

// Names the first figure that is out of range.
bool isa_machine_check(const struct isa_machine *machine, epu_error *error);

// Sets the special registers that all PEs share, by code, but for %core.
void isa_machine_specials(const struct isa_machine *machine, uint32_t scalars[ISA_REGISTER_CODES]);

enum { ISA_COST_TEXT_BYTES = 96 };

// Writes a form's cost in the manual's words, and returns `text`.
const char *isa_cost_text(const struct isa_costs *costs, const struct isa_form *form,
                          char text[ISA_COST_TEXT_BYTES]);

#endif
