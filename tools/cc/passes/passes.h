// The passes between the importer and the back end, in the order that they run.
#ifndef TOOLS_CC_PASSES_PASSES_H
#define TOOLS_CC_PASSES_PASSES_H

#include "tools/cc/program.h"

// Finds the values that vary, and the branches that part the PEs.
void find_divergence(struct function *f);
void remark_on_loops(struct function *f);
// Replaces inline assembly with its instructions.
void expand_snippets(struct function *f);
// Turns divergent branches into masks. Afterwards the array takes every branch as one.
void predicate(struct function *f);
// Simplifies, shares equal values, and drops dead code and blocks. It runs between the others.
void clean(struct function *f);
void remove_dead_code(struct function *f);
// Chooses scalar accesses, tiles, gathers and look-ups for loads and stores.
void lower_memory(struct function *f);
// Joins a gather with the store of its value to a local.
void gather_into_lrm(struct function *f);
// Moves what does not change out of loops.
void hoist(struct function *f);
void make_hardware_loops(struct function *f);
// Gives addresses their own counters, in place of multiplying a loop's.
void reduce_strength(struct function *f);
// Repeats the bodies of loops that wait for OCM, so that their loads can overlap.
void unroll(struct function *f);
// Joins pairs of instructions that the ISA has as one, and turns selects into guards.
void combine(struct function *f);
// Gives each instruction its form, and puts in registers what the form cannot hold.
void select_forms(struct function *f);

// ---- linear.c: values as sums

enum { MOST_TERMS = 8 };

struct sum {
    struct term {
        struct inst *value;
        uint32_t factor;
        uint32_t least; // that the value is, if it is a small positive one
    } terms[MOST_TERMS];
    unsigned count;
    uint32_t number;
    bool overflowed;
    const struct inst *strides[2]; // of a tile
};

// Fills in `address`, with which alias.c tells apart the accesses to one array.
void take_addresses_apart(struct function *f);

// Whether the value is a uniform one, plus uniform multiples of %pe, %row and %col.
bool is_affine(const struct inst *value);

struct affine {
    struct inst *base, *per_pe, *per_row, *per_column;
};

struct affine build_affine(struct function *f, struct inst *value);
// (address - start) / size, where that is known to be whole.
struct inst *element_index(struct function *f, struct inst *address, struct inst *start,
                           uint32_t size);

// ---- loops.c

// A header's phi that grows by the same uniform step in each turn.
struct counter {
    struct inst *start, *step, *next;
};

bool read_counter(const struct loop *loop, const struct inst *phi, struct counter *counter);
struct inst *new_counter(struct function *f, const struct loop *loop, struct inst *start,
                         struct inst *step);

static inline struct inst **latch_value(const struct loop *loop, const struct inst *phi) {
    return &phi->args[index_of(&loop->header->predecessors, loop->latch)];
}

static inline bool is_simple(const struct loop *loop) {
    return loop->latch && loop->preheader;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define EACH_BLOCK_IN(name, f, loop)                                                               \
    for (struct block **at_##name = (f)->blocks.items + (loop)->header->order, *name;              \
         at_##name < (f)->blocks.items + (loop)->end && ((name) = *at_##name); at_##name++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- alias.c

// Whether the two may touch the same bytes, and one of them writes.
bool may_conflict(const struct inst *a, const struct inst *b);

#endif
