// One slice of the array, whose registers stay in the host's through a run of instructions. slice.c
// explains the idea. RAX points at the slice's lanes.
#ifndef EMU_TRANSLATE_X86_SLICE_H
#define EMU_TRANSLATE_X86_SLICE_H

#include "emu/translate/x86/translation.h"

enum { ROW_BYTES = EMU_GROUP * 4 };

// Host registers go by number: the vectors from 0, and then the masks.
enum { FIRST_MASK = MOST_VECTORS, HOST_REGISTERS = FIRST_MASK + MASK_REGISTERS };

// A run has at most this many checks. Each leaves what it found in the spare register, the scratch
// row and the words of `found` that have its own number. The slice may use the next spare register.
enum { RUN_CHECKS = EMU_SCRATCH_ROWS };
_Static_assert(RUN_CHECKS + 1 == SPARE_REGISTERS, "a run needs a register for each check");

// An instruction's code may take this many vectors. The rest can be pinned for a whole loop.
enum { INSTRUCTION_REGISTERS = 12 };

// One instruction of a run.
struct step {
    const struct emu_op *op;
    unsigned check; // its number, if it needs one
    bool goes_lane_by_lane;
    // Of a look-up: the copy that it reads, or NULL, and whether its index is sure to lie in that.
    const struct table_copy *copy;
    bool is_bounded;
};

struct slice {
    struct translation *translation;
    struct {
        bool holds_value;
        struct isa_value value; // never a negated predicate
        bool is_newer;          // than the core's copy
        bool is_pinned;
        uint32_t last_used;
    } hosts[HOST_REGISTERS];
    uint32_t instruction; // counts them; what the current one has used cannot be taken from it
    uint64_t rows_wanted; // those that later instructions of the run read before they write them
    int64_t offset;       // from RAX and RDX, when a turn of the loop takes several slices
    unsigned total;       // a pinned register: the bytes that guarded accesses move, or failures
};

static inline bool is_mask(unsigned host) {
    return host >= FIRST_MASK;
}

static inline x86_operand in(const struct slice *slice, unsigned host) {
    return is_mask(host) ? x86_register(ZYDIS_REGISTER_K0 + host - FIRST_MASK)
                         : x86_vector(slice->translation, host);
}

// For the code of checks, which numbers its vectors itself.
#define VECTOR(number) x86_vector(translation, number)

static inline x86_operand in_low_half(const struct slice *slice, unsigned host) {
    return x86_register(slice->translation->target->half + host);
}

static inline x86_operand xmm(unsigned host) {
    return x86_register(ZYDIS_REGISTER_XMM0 + host);
}

static inline x86_operand lanes_at(const struct translation *translation, unsigned code,
                                   int64_t offset) {
    return x86_memory(translation->target->bytes, ZYDIS_REGISTER_RAX,
                      lane_offset(translation, code) + offset);
}

static inline x86_operand scratch_at(const struct translation *translation, unsigned check,
                                     uint16_t bytes, int64_t offset) {
    int64_t row = (int64_t)(EMU_LANE_ROWS + check) * translation->core->lane_stride * 4;
    return x86_memory(bytes, ZYDIS_REGISTER_RAX, row + offset);
}

static inline x86_operand found_by(unsigned check, size_t word) {
    return x86_memory(4, TABLES,
                      (int64_t)(offsetof(struct x86_tables, found) + 8 * check + 4 * word));
}

// ---- slice.c

// A vector or a mask for the current instruction to overwrite.
unsigned slice_scratch(struct slice *slice);
unsigned slice_scratch_mask(struct slice *slice);
// A host register with the value, to read only. A predicate comes as a condition.
unsigned slice_read(struct slice *slice, struct isa_value value);
// The same, but it may leave the value in memory if nothing else will want it.
x86_operand slice_operand(struct slice *slice, struct isa_value value);
bool slice_holds(const struct slice *slice, struct isa_value value);
// Gives up all that the current instruction has used so far, but for one host register.
unsigned slice_keep_only(struct slice *slice, unsigned host);
// Keeps a host register as it is until the loop ends.
unsigned slice_pin(struct slice *slice, unsigned host);
unsigned slice_constant(struct slice *slice, uint32_t value);
// Makes a host register the new value of a PE register or predicate.
void slice_assign(struct slice *slice, unsigned code, unsigned host);
// Stores all that is newer than the core's copy, and forgets all that belongs to this slice.
void slice_finish(struct slice *slice);

// ---- vectors.c

// Each emits one host instruction into a scratch register, and returns that.
unsigned slice_convert(struct slice *slice, ZydisMnemonic mnemonic, x86_operand a);
unsigned slice_apply(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, x86_operand b);
unsigned slice_combine(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, unsigned b);
unsigned slice_with(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, uint32_t constant);
unsigned slice_shift(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, uint32_t count);

// `if_set` in the bytes where `field` is 0xff, and `if_clear` where it is 0.
unsigned slice_merge(struct slice *slice, unsigned field, unsigned if_set, unsigned if_clear);
// The low one or two bytes of each lane, side by side.
unsigned slice_narrow(struct slice *slice, unsigned a, uint16_t size);

// The `width` bits of each lane from bit `position` up, which lie within the word.
unsigned slice_extract(struct slice *slice, unsigned a, uint32_t position, uint32_t width,
                       bool is_signed);

// The instruction's element, from the low bits of each word.
static inline unsigned slice_element(struct slice *slice, const struct emu_op *op, unsigned words) {
    return slice_extract(slice, words, 0, 8u * size_of(op), has_signed_element(op));
}

// The words at base + displacement + lane x lane_bytes + each lane's offset in a scratch row.
unsigned slice_gather(struct slice *slice, unsigned check, unsigned base, int64_t displacement,
                      int64_t lane_bytes);

// ---- conditions.c

// A condition for the current instruction to overwrite.
unsigned slice_new_condition(struct slice *slice);
// Each makes a condition. The second is for host comparisons that take their relation as a number.
unsigned slice_test(struct slice *slice, ZydisMnemonic comparison, unsigned a, x86_operand b);
unsigned slice_test_by(struct slice *slice, ZydisMnemonic comparison, uint8_t relation, unsigned a,
                       x86_operand b);
unsigned slice_everywhere(struct slice *slice, bool is_true);
// A mask register with these lanes set.
unsigned slice_mask(struct slice *slice, uint16_t lanes);
// Of a condition or a vector.
unsigned slice_not(struct slice *slice, unsigned a);
// A vector with 0 where the condition is false, and elsewhere ~0 or a.
unsigned slice_as_lanes(struct slice *slice, unsigned condition);
unsigned slice_where(struct slice *slice, unsigned condition, unsigned a);
// Each chooses between two vectors. The first two can also choose between conditions.
unsigned slice_blend(struct slice *slice, unsigned condition, x86_operand if_true,
                     unsigned if_false);
unsigned slice_select(struct slice *slice, unsigned predicate_code, unsigned if_true,
                      unsigned if_false);
unsigned slice_blend_by_sign(struct slice *slice, unsigned a, unsigned if_negative,
                             unsigned otherwise);
// Changes `sum` itself.
void slice_add_where(struct slice *slice, unsigned predicate_code, unsigned sum, unsigned amount);

// ---- simd.c

// Emits a loop over the array's groups, in which `visit` emits code for each slice of a group. It
// finds the slice's lanes at RAX + `offset`.
typedef void slice_visitor(struct translation *translation, const struct step *step,
                           int64_t offset);
void x86_visit_slices(struct translation *translation, const struct step *step,
                      slice_visitor *visit);

// ---- lrm.c. In the loop, RDX points at the slice's LRM.

// By the scalar registers as they are now.
uint32_t x86_known_lrm_address(const struct translation *translation, const struct emu_op *op);
bool x86_is_in_lrm(const struct translation *translation, const struct emu_op *op,
                   uint64_t elements);
// Whether the access is in LRM, or its address will be checked.
bool x86_may_reach_lrm(const struct translation *translation, const struct emu_op *op);
// Notes the demand too, and leaves the address's offset in a spare register.
void x86_check_lrm_address(struct translation *translation, struct detour *detour, uint32_t index,
                           unsigned check);
unsigned x86_lrm_load(struct slice *slice, const struct emu_op *op, unsigned check);
void x86_lrm_store(struct slice *slice, const struct emu_op *op, unsigned check, unsigned value);

// ---- look_up.c

bool x86_has_sound_table(const struct translation *translation, const struct emu_op *op);
void x86_plan_look_up(const struct translation *translation, struct step *step);
void x86_check_indices(struct translation *translation, struct detour *detour,
                       const struct step *step);
unsigned x86_look_up(struct slice *slice, const struct step *step);

// ---- ocm.c

// Whether a register's tile has the elements of each row of PEs side by side.
bool x86_has_adjacent_rows(const struct translation *translation, const struct emu_op *op);
// Checks a broadcast or such a tile.
void x86_check_ocm(struct translation *translation, struct detour *detour, const struct emu_op *op,
                   unsigned check);
unsigned x86_tile_load(struct slice *slice, const struct emu_op *op, unsigned check);
void x86_tile_store(struct slice *slice, const struct emu_op *op, unsigned check);
// Moves a tile's address on after a slice, if that ends a row or the loop's turn.
void x86_advance_tile(struct slice *slice, const struct emu_op *op, unsigned check, bool ends_turn);

// ---- scattered.c

bool x86_may_scatter_tile(const struct translation *translation, const struct emu_op *op);
void x86_check_scattered(struct translation *translation, struct detour *detour,
                         const struct step *step);
// The word at each PE's address.
unsigned x86_gather(struct slice *slice, unsigned check);
void x86_scatter(struct slice *slice, const struct emu_op *op, unsigned check);

// ---- lanes.c

bool x86_has_lane_code(enum isa_function function);
// The instruction's result, before its guard.
unsigned x86_lane_code(struct slice *slice, const struct isa_instruction *instruction);
// A vector with ~0 in the lanes in which an assert does not hold, whether they are on or not.
unsigned x86_failures(struct slice *slice, const struct isa_instruction *instruction);

#endif
