// A program's words, decoded once when it is loaded.
#ifndef EMU_MACHINE_CODE_H
#define EMU_MACHINE_CODE_H

#include "isa/program.h"
#include "isa/timing.h"

struct emu_core;
struct emu_op;

// Carries out an instruction's effect, but not its timing. False if the core has stopped.
typedef bool emu_handler(struct emu_core *core, const struct emu_op *op);

enum emu_op_kind {
    EMU_OP_DATA,    // goes on to the next instruction, and does not look at the clock
    EMU_OP_CONTROL, // sets pc
    EMU_OP_SYSTEM,  // needs the clock and counters to be up to date, or is illegal
};

struct emu_op {
    emu_handler *handler; // the device's engine's, for EMU_OP_DATA
    uint8_t kind;         // emu_op_kind
    bool fixed_demand;
    bool counts_as_simd;
    bool breakpoint;
    bool is_region_edge; // a mark of a region's block, or a branch that may enter or leave one
    uint16_t region;     // of `region` and `endregion`
    // Where in a core's `lanes` the guard is, and each of the first operands that all PEs do not
    // share.
    uint32_t guard_lanes, operand_lanes[4];
    struct isa_schedule schedule;
    struct isa_demand demand;           // if it is fixed
    struct isa_instruction instruction; // its form is NULL for an illegal word
};

enum { EMU_MAX_REGIONS = 1024 };

struct emu_code {
    const struct isa_program *program;
    struct emu_op *ops; // `count` of them, and an illegal one for running off the end
    uint32_t count;
    const char **region_names;
    uint32_t region_count;
    uint32_t *region_blocks; // for each op, the innermost that holds it; NULL without regions
    struct emu_fast *fast[ISA_MAX_CORES]; // what the fast engine has learnt about this code
};

static inline uint32_t emu_code_address(uint32_t index) {
    return ISA_CODE_BASE + index * ISA_WORD_BYTES;
}

// An index of `count` or more means that no instruction lies there.
static inline uint32_t emu_code_index(uint32_t address) {
    return address % ISA_WORD_BYTES ? UINT32_MAX : (address - ISA_CODE_BASE) / ISA_WORD_BYTES;
}

// A region's block is known by its first instruction, which follows the mark that opens it.
enum { EMU_NO_BLOCK = 0 };

static inline uint32_t emu_outer_block(const struct emu_code *code, uint32_t block) {
    return code->region_blocks[block - 1];
}

// False when memory runs out.
bool emu_find_region_blocks(struct emu_code *code);

// Picks the handler for an EMU_OP_DATA.
typedef emu_handler *emu_handler_chooser(const struct isa_instruction *instruction);
// The same, for an array of that side.
typedef emu_handler *emu_engine_chooser(const struct isa_instruction *instruction, uint32_t side);

bool emu_code_init(struct emu_code *code, const struct isa_program *program,
                   const struct isa_machine *machine, emu_engine_chooser *choose, epu_error *error);
void emu_code_release(struct emu_code *code);

#endif
