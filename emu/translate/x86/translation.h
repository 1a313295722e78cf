// One block on its way to host code.
//
// The core's memory is always up to date between instructions, or between runs of SIMD ones. So
// translated code can call an instruction's handler at any such point, and does so for all that it
// has no code for, and whenever an address fails a quick check.
#ifndef EMU_TRANSLATE_X86_TRANSLATION_H
#define EMU_TRANSLATE_X86_TRANSLATION_H

#include "emu/fast/block.h"
#include "emu/translate/x86/target.h"

// Host registers that keep their meaning in all translated code. RAX, RCX and RDX are scratch.
enum {
    CORE = ZYDIS_REGISTER_RBX,
    LANES = ZYDIS_REGISTER_RBP,
    TRAIL = ZYDIS_REGISTER_R12, // the running block's entry
    BUDGET = ZYDIS_REGISTER_R13,
    OCM = ZYDIS_REGISTER_R14,
    TABLES = ZYDIS_REGISTER_R15,
};

enum {
    MOST_CONSTANTS = 1 << 17,
    KNOWN_DEMAND_BITS = 10,
    SPARE_REGISTERS = 6,
    RUN_LOOK_UPS = 8, // at most
    CHECKS_PER_DETOUR = 6 * EMU_SCRATCH_ROWS + 2 * RUN_LOOK_UPS,
    ALL_BANKS = (1 << ISA_LRM_BANKS) - 1,
    MOST_COPIES = 64 - ISA_LRM_BANKS,
    MOST_COPIED_WORDS = 256,
};

// The demand that an instruction had when its shape's registers held these values.
struct known_demand {
    _Alignas(EMU_CACHE_LINE) struct isa_demand demand;
    uint32_t address; // of the instruction
    uint32_t values[ISA_MAX_OPERANDS];
};

// Of a look-up table that is the same in all PEs.
struct table_copy {
    uint8_t base; // the scalar register that has its address, or ISA_ZERO if that is fixed
    uint32_t address, count; // of its words in LRM
    uint64_t doubts;         // those that concern it
    int64_t credit;          // its uses, less what it has cost to keep up to date
    _Alignas(EMU_CACHE_LINE) uint32_t words[MOST_COPIED_WORDS];
};

struct x86_tables {
    uint32_t scattered[EMU_CACHE_LINE / 4]; // a vector on its way to OCM
    uint64_t doubts; // a bit for each bank that has been written, then for each copy that is stale
    uint32_t copy_count;
    uint32_t found[EMU_SCRATCH_ROWS][2]; // what each of a run's checks leaves for its loop
    struct known_demand demands[1 << KNOWN_DEMAND_BITS];
    struct table_copy copies[MOST_COPIES];
    uint32_t constants[MOST_CONSTANTS][8]; // each is a whole vector of AVX2's
    const void *entries[];                 // where to go for each instruction index
};

// Scalar registers that also sit in spare host registers, by code, or ISA_REGISTER_CODES for none.
struct scalar_cache {
    uint8_t held[SPARE_REGISTERS];
    uint32_t last_used[SPARE_REGISTERS], clock;
};

// Out-of-line code that runs instructions through their handlers after a check has failed.
struct detour {
    size_t checks[CHECKS_PER_DETOUR];
    unsigned check_count;
    bool rests_on_guess; // which a more cautious translation would not make
    uint32_t first, count;
    size_t resume;
    struct scalar_cache cache; // at `resume`
};

struct translation {
    struct x86_emitter emitter;
    const struct x86_target *target;
    const struct emu_core *core;
    const struct emu_op *ops;
    struct emu_block *block;
    uint32_t first, end; // the block's instructions
    uint32_t trail_words;
    int64_t leave; // the place of the code that returns to C, with the next pc in EAX
    struct x86_tables *tables;
    uint32_t *constant_count;
    struct scalar_cache cache;
    size_t next_turn;            // where the block goes when it repeats
    struct scalar_cache carried; // at `next_turn`
    struct detour detours[EMU_LONGEST_BLOCK];
    unsigned detour_count;
};

#define CORE_FIELD(field)                                                                          \
    x86_memory(sizeof(((struct emu_core *)0)->field), CORE, offsetof(struct emu_core, field))

// The displacement from TABLES.
static inline int64_t x86_in_tables(const struct translation *translation, const void *field) {
    return (const char *)field - (const char *)translation->tables;
}

static inline x86_operand window_field(enum emu_channel_name channel, size_t field) {
    return x86_memory(4, CORE,
                      (int64_t)(offsetof(struct emu_core, guarded) +
                                channel * sizeof(struct emu_window) + field));
}

#define WINDOW(channel, field) window_field(channel, offsetof(struct emu_window, field))

static inline x86_operand scalar_home(unsigned code) {
    return x86_memory(4, CORE, (int64_t)offsetof(struct emu_core, state.scalars) + 4 * code);
}

static inline int64_t lane_offset(const struct translation *translation, unsigned code) {
    return (int64_t)emu_lane_row(code) * translation->core->lane_stride * 4;
}

static inline uint64_t row_bit(unsigned code) {
    return isa_is_per_pe(code) ? UINT64_C(1) << emu_lane_row(code) : 0;
}

// The 32-bit name of a spare host register.
static inline unsigned spare_register(unsigned index) {
    return index < 2 ? ZYDIS_REGISTER_ESI + index : ZYDIS_REGISTER_R8D + index - 2;
}

static inline x86_operand x86_vector(const struct translation *translation, unsigned number) {
    return x86_register(translation->target->vector + number);
}

static inline enum isa_element element_of(const struct emu_op *op) {
    return isa_suffix_of(&op->instruction)->first;
}

static inline uint16_t size_of(const struct emu_op *op) {
    return (uint16_t)(isa_element_bits(element_of(op)) / 8);
}

static inline bool has_signed_element(const struct emu_op *op) {
    return element_of(op) == ISA_I8 || element_of(op) == ISA_I16;
}

static inline bool writes_lrm(const struct emu_op *op) {
    return isa_operand_role(op->instruction.form, 0) == ISA_ROLE_LRM;
}

static inline bool is_tile(const struct emu_op *op) {
    return op->instruction.form->cost == ISA_COST_TILE;
}

static inline bool is_assertion(const struct emu_op *op) {
    enum isa_action action = op->instruction.form->action;
    return action == ISA_ACTION_ASSERT || action == ISA_ACTION_ASSERT_RELATION;
}

// Whether a value is known now. The special registers never change for a core.
static inline bool is_known(const struct translation *translation, struct isa_value value,
                            uint32_t *known) {
    *known = isa_scalar(translation->core->state.scalars, value);
    return isa_register_class(value.reg) == ISA_CLASS_UNIFORM;
}

// ---- block.c

void x86_translate_block(struct translation *translation);
// Where these words can be read.
x86_operand x86_pattern(struct translation *translation, const uint32_t words[4]);
// An operand for 32-bit lanes that all have the value, and where one word with it can be read.
x86_operand x86_constants(struct translation *translation, uint32_t value);
x86_operand x86_constant(struct translation *translation, uint32_t value);
// Where a scalar register or a constant can be read.
x86_operand x86_scalar_in_memory(struct translation *translation, struct isa_value value);
// Calls a function of the core, an op and RDX.
void x86_call_unchecked(struct translation *translation, uintptr_t function, uint32_t index);
// The same, and leaves if it returns false.
void x86_call(struct translation *translation, uintptr_t function, uint32_t index);
// Add checks to it, emit the quick code, then close it.
struct detour *x86_open_detour(struct translation *translation, uint32_t first, uint32_t count);
void x86_detour_if(struct translation *translation, struct detour *detour, ZydisMnemonic jump);
void x86_close_detour(struct translation *translation, struct detour *detour);
// Accounts for the block, and goes on at the instruction whose index is in EAX, or at `index`.
void x86_continue_at_eax(struct translation *translation);
void x86_continue_at(struct translation *translation, uint32_t index);

// ---- demand.c

// Where an instruction's demand goes in the trail.
x86_operand x86_note(const struct translation *translation, uint32_t index);
// Puts it there. No spare register keeps its value.
void x86_note_demand(struct translation *translation, uint32_t index);

// ---- copies.c

// A copy of a look-up's table, which is now in these words, or NULL if it is not worth trying.
const struct table_copy *x86_find_copy(const struct translation *translation,
                                       const struct emu_op *op, uint32_t address, uint32_t words);
// Brings it up to date, or takes the detour. No spare register keeps its value.
void x86_check_copy(struct translation *translation, struct detour *detour, uint32_t index,
                    const struct table_copy *copy);
// To follow the code of these instructions.
void x86_note_lrm_writes(struct translation *translation, uint32_t first, uint32_t end);

// ---- bounds.c

// No lane of the value, taken as unsigned, is greater when the instruction reads it.
uint32_t x86_upper_bound(const struct translation *translation, const struct emu_op *reader,
                         struct isa_value value);

// ---- scalar.c

void x86_forget_scalars(struct translation *translation);
void x86_reload_scalars(struct translation *translation, const struct scalar_cache *cache);
// Loads the registers that one turn of a scalar loop hands to the next, and sets `carried`.
void x86_load_carried_scalars(struct translation *translation);
// Puts them back in the same host registers, for another turn.
void x86_carry_scalars(struct translation *translation);
// A host register or an immediate.
x86_operand x86_scalar(struct translation *translation, struct isa_value value);
// Sets the flags for a comparison, and returns the jump that is taken when it holds.
ZydisMnemonic x86_compare(struct translation *translation, enum isa_function relation,
                          struct isa_value a, struct isa_value b);
// Whether it is scalar arithmetic that needs no handler.
bool x86_has_scalar_code(const struct isa_form *form);
// False, with nothing emitted, if the instruction needs its handler.
bool x86_translate_scalar(struct translation *translation, uint32_t index);

// ---- ocm.c

// Checks the bytes of OCM that a scalar access, a broadcast or a tile takes, and leaves their
// address in RDX. The last of them is `reach` past the first.
void x86_check_ocm_run(struct translation *translation, struct detour *detour,
                       const struct emu_op *op, x86_operand reach);

static inline x86_operand x86_traffic(bool writes) {
    return writes ? CORE_FIELD(state.traffic.ocm_write) : CORE_FIELD(state.traffic.ocm_read);
}

// ---- simd.c

// Translates as many instructions from `index` up to `end` as fit in one loop, and returns how
// many.
uint32_t x86_translate_simd_run(struct translation *translation, uint32_t index, uint32_t end);

// ---- control.c

void x86_translate_control(struct translation *translation, uint32_t index);
// Whether the block may loop straight back to its start.
bool x86_may_repeat(const struct translation *translation);

// ---- conditions.c

// Sets the flags for a vote, and returns the jump that is taken when it is carried.
ZydisMnemonic x86_vote(struct translation *translation, enum isa_vote vote, unsigned predicate);
// Sets the zero flag if no bit of the vector is set.
void x86_test_vector(struct translation *translation, x86_operand vector);

#endif
