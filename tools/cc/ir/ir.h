// The one IR of the back end. A function is blocks of instructions in SSA form, and an instruction
// is also the value that it gives: a 32-bit word or a boolean. A value is uniform if it is the same
// in every PE, and otherwise varying. That decides its register:
//
//                 uniform   varying
//     word        scalar    PE register
//     boolean     scalar    predicate
#ifndef TOOLS_CC_IR_IR_H
#define TOOLS_CC_IR_IR_H

#include "isa/forms.h"
#include "tools/cc/compiler.h"

// A pointer into LRM has this added, so that a pointer tells its own memory.
#define LRM_TAG 0x20000000u

enum {
    SCRATCH_REGISTER = 54, // for prologues; holds no value
    LRM_STACK_POINTER = 55,
    FIRST_SCALAR_ARGUMENT = 56,
    FIRST_VECTOR_ARGUMENT = ISA_V0 + 28,
    PREDICATE_CARRIER = ISA_V0 + 31, // brings back predicates after a call
    MASK_ARGUMENT = ISA_P0 + 6,
    MASK_RESULT = 100, // of a function's entry, besides its arguments
    LINK_RESULT,
    MOST_REGISTER_WORDS = 12, // further arguments go through memory
};

enum op {
    // These four stand in no block, and equal ones are one object.
    OP_CONSTANT, // number, plus the address of symbol if there is one
    OP_UNDEFINED,
    OP_REGISTER, // the special register or stack pointer whose code is number
    OP_NEGATED,  // `!p` as an operand

    OP_ARITHMETIC, // function(args)
    OP_PHI,        // one argument for each predecessor
    OP_ANY,        // whether the boolean is true in any PE
    OP_SOME,       // the boolean itself, which is known to be true in some PE
    OP_ACTIVE,     // the mask of the PEs that are on
    OP_FIRST,      // the value in the first PE that is on
    OP_GET,        // reads variable `number`, until SSA form is restored
    OP_SET,
    OP_LOAD,    // from address args[0]
    OP_STORE,   // args[1] to address args[0]
    OP_SNIPPET, // inline assembly
    OP_MACHINE, // an instruction of the ISA: part p of operand i is args[2 * i + p]
    OP_ENTRY,
    OP_CALL,   // args[0] is the target, and the rest are the arguments
    OP_RESULT, // result `number` of args[0], an entry, call or snippet that it directly follows
    OP_SYNC,   // pe_sync(): no access to OCM moves past it
    OP_COPY,
    OP_NOTE, // tells the debugger about a variable of the source

    // Each block ends in one of these.
    OP_JUMP,
    OP_BRANCH,   // to the first successor if args[0]; once selected, `form` compares two operands
    OP_LOOP,     // enters a hardware loop of args[0] turns
    OP_END_LOOP, // the first successor is the loop's header
    OP_RETURN,
};

enum space { SPACE_OCM = 1, SPACE_LRM = 2, SPACE_EITHER = 3 };
enum class { CLASS_PREDICATE, CLASS_SCALAR, CLASS_VECTOR, CLASSES };

struct symbol {
    const char *name;
    LLVMValueRef global; // or NULL
    enum space space;    // 0 for code
    uint32_t size, alignment;
    bool read_only;
    uint32_t likely_address; // in LRM, for the scheduler
};

// What an address is known to point into.
struct region {
    enum space space;
    const void *object; // two different objects never overlap; NULL if unknown
    struct inst *start; // of an object in LRM, with its size
    uint32_t size;
};

typedef struct {
    uint64_t scalars, others; // the second has the PE registers, then the predicates
} register_set;

// Where a call's words travel. Callers and callees both read it.
struct convention {
    unsigned argument_count, result_count;
    uint8_t arguments[MOST_REGISTER_WORDS + 1], results[4]; // register codes
    bool masked;                                            // pa0 says which PEs are on
};

struct call {
    LLVMValueRef callee;                     // NULL through a pointer
    const char *registers;                   // from EPU_ASSEMBLY, or NULL
    uint8_t spaces[MOST_REGISTER_WORDS + 1]; // of the words that are pointers
    uint16_t varying;                        // one bit for each word
    bool pure;                               // harmless in PEs that are off
    struct variant *variant;                 // the callee's code, if it is compiled here
    struct convention convention;
    register_set changed, saved; // by the callee, and by the caller around the call
};

// A variable of the source takes a value, or a home in memory, from here on.
struct note {
    LLVMMetadataRef variable;
    uint32_t offset, bytes; // of the part of the variable
    const char *home;       // as the assembler spells it, if its address is fixed in the frame
    bool restates;          // the value is a phi, and not an assignment
    bool is_address;        // `value` is its address, and not its contents
    struct inst *value;     // NULL if it is gone. A note keeps no value alive.
};

struct inst {
    enum op op;
    enum isa_function function;
    bool boolean, varying, has_result;
    bool no_wrap, no_unsigned_wrap; // the source promises that a sum does not overflow
    bool scales_index;              // nor does this product, as it is an offset in an array
    bool is_volatile, selected;
    bool is_loop_mask; // it says which PEs are still in a divergent loop
    uint32_t number;
    struct symbol *symbol;
    const struct isa_form *form;
    uint8_t suffix;                     // of the form; for loads and stores, the isa_element
    const char *text;                   // an instruction's string
    const char *name;                   // of the value in the source
    struct sum *address;                // of a load or store of the source, once it is taken apart
    bool is_indexed;                    // it is such an access, to OCM
    struct region region, local_region; // for an instruction with both, the OCM end and the LRM end
    const void *second_local;           // the other object, for one that reads two runs of LRM
    union {
        struct call *call;
        struct snippet *snippet;
        struct note *note;
    };

    // `uses` is the guard, then the value that PEs which are off keep, then `args`. Any may be
    // NULL.
    struct inst **uses, **args;
    unsigned arg_count;

    source_place place;
    struct inst *mask; // of the PEs that were on, for the debugger; it keeps no value alive
    struct block *block;
    struct inst *previous, *next;
    struct inst *replacement; // what its users should use instead
    unsigned id, use_count;   // see count_uses
    unsigned position;        // for a pass's own use
    struct variable *variable;
    unsigned rank;         // in the order that the scheduler chose
    struct block *home;    // of a copy that merging removed
    struct inst *stand_in; // that gives the value, if its variable was spilled
};

#define GUARD(inst) ((inst)->uses[0])
#define KEPT(inst) ((inst)->uses[1])

typedef ISA_VECTOR(struct inst *) insts;
typedef ISA_VECTOR(struct block *) blocks;

struct block {
    struct inst *first, *last;
    blocks predecessors, successors;
    const char *name;
    unsigned id;

    // From analyse_graph.
    unsigned order, last_dominated; // it dominates no block past the second
    unsigned enter, leave;          // of a walk over the dominator tree
    struct block *dominator;
    struct loop *loop; // the innermost

    // From find_divergence.
    bool diverges;  // its branch may part the PEs
    bool is_join;   // PEs that were parted may arrive from different predecessors
    bool is_masked; // it may run with fewer PEs than began this turn of its loop
};

struct loop {
    struct block *header;
    struct block *latch, *preheader; // its predecessors, inside and outside; NULL if there are more
    struct loop *parent;
    unsigned depth;
    unsigned end; // its blocks are those from the header's `order` up to this
    bool divergent;
};

struct frame {
    uint32_t size;
    ISA_VECTOR(struct symbol *) buffers; // a kernel's frame is static
};

struct function {
    struct compiler *compiler;
    struct variant *variant;
    blocks blocks;                   // the first is the entry
    ISA_VECTOR(struct loop *) loops; // outer before inner
    struct map floating;
    unsigned inst_count, block_count;
    bool is_selected; // classes are now fixed
    struct frame lrm, ocm;
    ISA_VECTOR(struct variable *) variables;
    unsigned positions; // see find_ranges
    insts calls;
    bool makes_calls;
    struct frame_slot *saves; // by register

    // Where new instructions go.
    struct block *block;
    struct inst *before; // NULL for the block's end
    source_place place;
    struct inst *mask;
};

static inline struct inst **present_use(const struct inst *user, struct inst **use) {
    while (use < user->args + user->arg_count && !*use)
        use++;
    return use < user->args + user->arg_count ? use : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define EACH_BLOCK(name, f)                                                                        \
    for (struct block **at_##name = (f)->blocks.items, *name;                                      \
         at_##name < (f)->blocks.items + (f)->blocks.count && (name = *at_##name); at_##name++)
// The current instruction may be removed.
#define EACH_INST(name, block)                                                                     \
    for (struct inst *name = (block)->first, *next_##name;                                         \
         name && (next_##name = name->next, true); name = next_##name)
#define EACH_PHI(name, block)                                                                      \
    for (struct inst *name = (block)->first, *next_##name;                                         \
         name && name->op == OP_PHI && (next_##name = name->next, true); name = next_##name)
// `name` points to each operand that is present.
#define EACH_USE(name, user)                                                                       \
    for (struct inst **name = present_use(user, (user)->uses); name;                               \
         name = present_use(user, name + 1))
// NOLINTEND(bugprone-macro-parentheses)

// ---- ir.c: making and changing instructions

struct inst *new_inst(struct function *f, enum op op, unsigned arg_count);
// Puts it at the cursor, and returns it.
struct inst *insert(struct function *f, struct inst *inst);
void unlink_inst(struct inst *inst);
// Removes `inst`. Its users see `value` after resolve_uses.
void replace(struct inst *inst, struct inst *value);
struct inst *resolve(struct inst *value);
void resolve_operands(struct inst *inst);
void resolve_uses(struct function *f);
void count_uses(struct function *f);
struct inst *copy_inst(struct function *f, const struct inst *inst);
void set_arg_count(struct function *f, struct inst *inst, unsigned count);

// New instructions go before `inst`, and take its place in the source.
void build_before(struct function *f, struct inst *inst);
void build_at_end(struct function *f, struct block *block);

struct inst *constant(struct function *f, uint32_t number);
struct inst *truth(struct function *f, bool value);
struct inst *address_of(struct function *f, struct symbol *symbol, uint32_t offset);
struct inst *undefined(struct function *f, bool boolean);
struct inst *special(struct function *f, unsigned code);
struct inst *negated(struct function *f, struct inst *predicate);
// An operation of one operand, or none.
struct inst *build_op(struct function *f, enum op op, struct inst *operand, bool boolean,
                      bool varying);
struct inst *build_result(struct function *f, struct inst *source, unsigned number, bool varying);

static inline bool is_floating(const struct inst *value) {
    return value->op <= OP_NEGATED;
}

static inline bool is_number(const struct inst *value) {
    return value->op == OP_CONSTANT && !value->symbol;
}

static inline bool equals(const struct inst *value, uint32_t number) {
    return is_number(value) && value->number == number;
}

#define IS(value, name) ((value)->op == OP_ARITHMETIC && (value)->function == ISA_FUNCTION_##name)

static inline enum class class_of(const struct inst *value) {
    return !value->varying  ? CLASS_SCALAR
           : value->boolean ? CLASS_PREDICATE
                            : CLASS_VECTOR;
}

// ---- effects.c

enum effect { READS = 1, WRITES = 2 };

// How an instruction touches OCM or LRM. Calls and DMA count as reading and writing.
unsigned effect_on(const struct inst *inst, enum space space);
// The operand of a machine instruction that is an address in that memory, or -1.
int memory_operand(const struct isa_form *form, enum space space);
// Whether its value depends only on its operands, and it does nothing else.
bool is_pure(const struct inst *inst);
// Whether it must stay, even if nothing uses its value.
bool is_needed(const struct inst *inst);

// ---- fold.c, words.c, booleans.c and divide.c: arithmetic, simplified as it is built

struct inst *arithmetic(struct function *f, enum isa_function function, struct inst *a,
                        struct inst *b, struct inst *c);
#define OP1(f, name, a) arithmetic(f, ISA_FUNCTION_##name, a, NULL, NULL)
#define OP2(f, name, a, b) arithmetic(f, ISA_FUNCTION_##name, a, b, NULL)
#define OP3(f, name, a, b, c) arithmetic(f, ISA_FUNCTION_##name, a, b, c)
#define OPN(f, name, a, number) OP2(f, name, a, constant(f, (uint32_t)(number)))
struct inst *to_word(struct function *f, struct inst *value);
struct inst *to_boolean(struct function *f, struct inst *value);
struct inst *build_any(struct function *f, struct inst *predicate);
// Extends the low `bits` bits to 32.
struct inst *extend(struct function *f, struct inst *value, unsigned bits, bool is_signed);
// A simpler value that equals the instruction's, built at the cursor, or NULL.
struct inst *fold(struct function *f, struct inst *inst);
struct inst *fold_word(struct function *f, struct inst *inst);
struct inst *fold_boolean(struct function *f, struct inst *inst);
struct inst *divide_by_constant(struct function *f, struct inst *inst);

static inline bool is_comparison(enum isa_function function) {
    return function >= ISA_FUNCTION_eq && function <= ISA_FUNCTION_geu;
}

enum isa_function opposite_relation(enum isa_function relation);
enum isa_function swapped_relation(enum isa_function relation);

// ---- bits.c

// A number that the value, read as unsigned, never exceeds.
uint32_t upper_bound(const struct inst *value);
// How many of its top bits are known to be equal: 1 to 32.
unsigned sign_bits(const struct inst *value);
// Whether it is a constant or a size of the machine, or a product of those, and above 0.
bool is_positive(const struct inst *value);
unsigned trailing_zeros(const struct inst *value);

// ---- machine.c: instructions of the ISA

const struct isa_form *form_at(unsigned opcode);
// An instruction that is not yet inserted. Set its operands with OPERAND.
struct inst *new_machine(struct function *f, const struct isa_form *form, unsigned suffix);
#define OPERAND(inst, index) ((inst)->args[2 * (size_t)(index)])
#define SECOND_PART(inst, index) ((inst)->args[2 * (size_t)(index) + 1])
// The first form with that function, for a result of that class, or NULL.
const struct isa_form *arithmetic_form(enum isa_function function, enum class class);
const struct isa_form *relation_form(enum isa_action action, enum isa_function relation);
struct inst *build_assert(struct function *f, struct inst *condition, const char *message);
// The value of the first PE that is on. It traps unless all that are on agree.
struct inst *insist_uniform(struct function *f, struct inst *value);

// Opcodes never change.
enum {
    OPCODE_BARRIER = 0x088,
    OPCODE_VOTE = 0x090,
    OPCODE_PICK = 0x091,
    OPCODE_SCALAR_LOAD = 0x0a0,
    OPCODE_SCALAR_STORE = 0x0a1,
    OPCODE_DMA_WAIT = 0x0b4,
    OPCODE_REDUCE = 0x192,
    OPCODE_LOCAL_LOAD = 0x1a0,
    OPCODE_LOCAL_STORE = 0x1a1,
    OPCODE_TABLE_LOAD = 0x1a2,
    OPCODE_TABLE_STORE = 0x1a3,
    OPCODE_DENSE_LOAD = 0x1b0,
    OPCODE_STRIDED_LOAD = 0x1b2,
    OPCODE_DENSE_STORE = 0x1b8,
    OPCODE_STRIDED_STORE = 0x1ba,
    OPCODE_BROADCAST = 0x1c0,
    OPCODE_GATHER = 0x1c4,
    OPCODE_LOCAL_GATHER = 0x1c5,
    OPCODE_SCATTER = 0x1c6,
    OPCODE_ASSERT = 0x1f8,
};

// ---- graph.c and order.c: blocks

struct block *new_block(struct function *f, const char *name);
void add_edge(struct function *f, struct block *from, struct block *to);
// Drops the edge, and the phis' arguments for it.
void remove_edge(struct block *from, struct block *to);
// Puts a block that only jumps on the edge.
struct block *split_edge(struct function *f, struct block *from, struct block *to);
size_t index_of(const blocks *list, const struct block *block);
void build_jump(struct function *f, struct block *to);
void build_branch(struct function *f, struct inst *condition, struct block *yes, struct block *no);
struct inst *new_phi(struct function *f, struct block *block, bool boolean);

// Drops unreachable blocks, finds dominators and loops, and sorts the blocks so that all edges but
// those back to a header go forwards, and each loop and what each block dominates lie together.
void analyse_graph(struct function *f);

static inline bool dominates(const struct block *above, const struct block *below) {
    return above->enter <= below->enter && below->leave <= above->leave;
}

// Every block is in the loop NULL.
static inline bool loop_contains(const struct loop *loop, const struct block *block) {
    return !loop || (block->order >= loop->header->order && block->order < loop->end);
}

static inline bool is_invariant(const struct loop *loop, const struct inst *value) {
    return is_floating(value) ? value->op != OP_NEGATED || is_invariant(loop, value->args[0])
                              : !loop_contains(loop, value->block);
}

static inline unsigned loop_depth(const struct block *block) {
    return block->loop ? block->loop->depth : 0;
}

// ---- variables.c

// Turns OP_GET and OP_SET into phis.
void restore_ssa(struct function *f);
// Works out `varying` again from the operands, once all branches are uniform.
void propagate_varying(struct function *f);

// ---- frame.c

// The address of new bytes in the function's frame, as a stack pointer or NULL, plus a constant.
struct frame_slot {
    struct inst *base, *offset;
};

struct frame_slot frame_slot(struct function *f, enum space space, uint32_t size,
                             uint32_t alignment, const char *name);

// ---- dump.c

void dump(struct function *f, const char *pass);

#endif
