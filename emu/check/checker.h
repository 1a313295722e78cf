// The checker's state. It looks at each instruction before it runs: first at what it reads, then it
// marks what it writes. It must expect addresses that are about to trap.
#ifndef EMU_CHECK_CHECKER_H
#define EMU_CHECK_CHECKER_H

#include "emu/check/bitmap.h"
#include "emu/check/check.h"
#include "emu/machine/device.h"

enum { MAX_GROUPS = EMU_MAX_PES / EMU_GROUP, LRM_STACK_POINTER = ISA_S0 + 55 };

// One bit for each PE.
struct pe_set {
    uint64_t groups[MAX_GROUPS];
};

// The named buffer that a value points into, as its symbol's index + 1; or one of these.
enum { ORIGIN_NONE = 0, ORIGIN_MIXED = -1 };
typedef int64_t origin;

// Or else it points into a stack of compiled code, and is known by the instruction that read the
// stack pointer, and by what that held.
static inline origin origin_on_stack(uint32_t index, uint32_t stack_pointer) {
    return INT64_MIN + ((int64_t)index << 32 | stack_pointer);
}

static inline bool origin_is_on_stack(origin pointer) {
    return pointer < ORIGIN_MIXED;
}

static inline uint32_t origin_index(origin pointer) {
    return (uint32_t)((pointer - INT64_MIN) >> 32);
}

static inline uint32_t origin_stack_pointer(origin pointer) {
    return (uint32_t)pointer;
}

static inline bool is_stack_pointer(unsigned code) {
    return code == ISA_SP || code == ISA_STACK_REGISTER;
}

// The variable on a stack that an instruction has accessed, during one call of its function.
struct stack_binding {
    origin pointer;
    uint64_t call;
    struct isa_symbol variable; // its size is 0 if there is none
};

// How far from its start a buffer is known to be written, in every PE.
struct written_prefix {
    const struct isa_symbol *buffer;
    uint32_t end;
};

// The load or overflow that a value's unknown bits came from, as its instruction's index + 1; or 0.
typedef uint32_t blame;

// What unknown.c follows through compiled code.
struct unknowns {
    blame of_register[ISA_REGISTER_CODES]; // 0 if every bit is known, whatever the masks say
    uint32_t scalars[ISA_REGISTER_CODES];
    uint32_t lanes[EMU_LANE_ROWS][EMU_MAX_PES];
    blame of_lrm[ISA_MAX_LRM_BYTES / 4]; // for each word to which unknown bytes have been stored
    blame of_ocm[];
};

// A read of memory that was never written, or a result that overflowed.
struct suspect {
    const struct isa_symbol *buffer; // may be NULL
    bool in_lrm;
    uint32_t core, address;
    int32_t pe;
    uint32_t lr;
    int64_t exact; // the result that did not fit; 0 for a read
    int32_t operands[2];
};

// What fixed.c follows.
struct fixed_marks {
    bool registers[ISA_REGISTER_CODES];
    uint64_t *in[2]; // bitmaps of LRM and OCM
    bool is_any_in_memory;
};

struct core_shadow {
    struct fixed_marks fixed;
    uint64_t calls[64]; // a number for each of the innermost calls that are under way
    uint32_t call_depth;
    struct written_prefix prefixes[32]; // a cache, by symbol
    bool wholly_written[ISA_REGISTER_CODES];
    struct pe_set written_lanes[EMU_LANE_ROWS];
    origin origins[ISA_REGISTER_CODES];
    uint64_t *lrm;             // for each group and byte, the PEs that have written it
    uint64_t *ocm;             // a bitmap
    struct unknowns *unknowns; // NULL unless the program has compiled code
    bool met_unwritten;        // in the load under inspection
    uint32_t lrm_end;          // of what has been written on the stack
    uint32_t least_sp;         // at compiled code's accesses since the last return
};

// What the assembler knew about an instruction's constants.
struct op_origins {
    origin operands[4]; // later operands are never addresses
};

struct emu_checker {
    epu_device *device;
    struct emu_observer observer;
    struct core_shadow shadows[EMU_MAX_CORES];
    struct op_origins *op_origins;        // by instruction
    struct suspect *suspects;             // by instruction, for those that may be blamed
    struct stack_binding *stack_bindings; // by instruction
    uint64_t call_count;
    enum emu_overflows overflows;
    uint8_t *excuses;  // by instruction: whether it may wrap, once that has been decided
    uint8_t *reported; // by instruction: a bit for each kind of finding
    uint64_t *outputs[ISA_MAX_BUFFERS]; // bitmaps of the bytes written, for .out tensors
    struct isa_buffer ddr_accesses;     // since the last barrier
    struct emu_finding findings[EMU_MAX_FINDINGS];
    size_t finding_count;
    bool is_complete;
};

// One instruction under inspection.
struct inspection {
    struct emu_checker *checker;
    struct core_shadow *shadow;
    const struct emu_core *core;
    const struct emu_op *op;
    uint32_t index, groups;
    const struct pe_set *on;
    bool is_compiled;
};

// The bits of a group that stand for PEs.
static inline uint64_t whole_group(const struct emu_core *core) {
    return core->pes < EMU_GROUP ? (UINT64_C(1) << core->pes) - 1 : UINT64_MAX;
}

static inline bool has_pe(const struct pe_set *set, uint32_t pe) {
    return set->groups[pe / EMU_GROUP] >> pe % EMU_GROUP & 1;
}

static inline unsigned without_negation(unsigned code) {
    return emu_negation(code) ? code - ISA_NEGATED : code;
}

struct culprit {
    uint32_t core, index; // of the instruction
    int32_t pe;
    bool has_address;
    uint64_t address;
    uint32_t lr; // 0 if it is not known
};

static inline struct culprit culprit_at(const struct inspection *at, int32_t pe, uint64_t address) {
    return (struct culprit){
        at->core->index, at->index, pe, true, address, at->core->state.scalars[ISA_LR]};
}

void check_report(struct emu_checker *checker, enum emu_finding_kind kind, struct culprit culprit,
                  const char *format, ...) __attribute__((format(printf, 4, 5)));

// registers.c
void check_find_active(const struct emu_core *core, unsigned predicate, struct pe_set *set);
// For `pick`, `spread`, `nbr` and `wrap`: the PE whose value `pe` takes, or -1 if it takes the
// fill.
int32_t check_source_pe(const struct inspection *at, uint32_t pe);
void check_register_reads(const struct inspection *at);
void check_register_write(const struct inspection *at);

// origins.c
bool check_load_origins(struct emu_checker *checker, const struct isa_program *program);
void check_pass_origin(const struct inspection *at);
origin check_origin_of(const struct inspection *at, unsigned operand);
// The named buffer that an address operand was derived from, or NULL.
const struct isa_symbol *check_buffer_of(const struct inspection *at, unsigned operand);

// stack.c
void check_follow_calls(const struct inspection *at);
void check_stack_access(const struct inspection *at);

// memory.c
void check_bounds(const struct inspection *at, const struct isa_symbol *buffer, int32_t pe,
                  uint32_t address, uint64_t bytes, bool writes);
void check_access(const struct inspection *at);
void check_mac(const struct inspection *at);
void check_ocm_run(const struct inspection *at, const struct isa_symbol *buffer, int32_t pe,
                   uint32_t address, uint64_t bytes, bool writes);

// `use` ends the message.
void check_report_read(struct emu_checker *checker, uint32_t index, const struct suspect *read,
                       const char *use);

// unknown.c
bool check_start_unknowns(struct emu_checker *checker, const struct isa_program *program);
bool check_touches_unknowns(const struct unknowns *unknowns, const struct isa_register_use *use);
// These are for compiled code. The first comes before check_access, and the second after it.
void check_unknown_uses(const struct inspection *at);
void check_pass_unknowns(const struct inspection *at);
// After both: the result is unknown in those PEs, and the instruction is to blame.
void check_make_unknown(const struct inspection *at, const struct pe_set *pes);
// For assembly, which follows no unknown bits: an overflow must not be lost there.
void check_overflows_handed_on(const struct inspection *at);
// `use` is such as "decides a branch".
void check_report_blamed(const struct inspection *at, blame load, const char *use);

// unknown_bits.c: which bits of a result may depend on the unknown bits of its operands.
struct partial {
    uint32_t value, unknown;
};

uint32_t check_unknown_bits(enum isa_function function, struct partial a, struct partial b,
                            struct partial c);

// ddr.c
bool check_start_outputs(struct emu_checker *checker);
void check_transfer(const struct inspection *at);
void check_races(struct emu_checker *checker);
void check_outputs(struct emu_checker *checker);

#endif
