// Dominators, loops and the order of blocks. LLVM has already made the graph reducible.
//
// The order is a walk of the dominator tree that takes children in reverse postorder, except that
// blocks after a loop wait until the loop is complete. Predication and hardware loops rely on it.
#include "tools/cc/ir/ir.h"

#include <limits.h>

enum { UNSEEN = UINT_MAX };

struct sorter {
    struct function *f;
    blocks sorted;
    blocks *children, *after_loop; // by id
};

static void walk_postorder(struct sorter *sorter, struct block *block) {
    block->order = 0;
    // The first successor is walked last, so that it comes first in the reverse.
    for (size_t i = block->successors.count; i--;)
        if (block->successors.items[i]->order == UNSEEN)
            walk_postorder(sorter, block->successors.items[i]);
    PUSH(sorter->f->compiler, &sorter->sorted, block);
}

static void keep_reachable(struct sorter *sorter) {
    struct function *f = sorter->f;
    EACH_BLOCK (block, f)
        block->order = UNSEEN;
    walk_postorder(sorter, f->blocks.items[0]);
    EACH_BLOCK (block, f)
        while (block->order == UNSEEN && block->successors.count)
            remove_edge(block, block->successors.items[0]);
    EACH_BLOCK (block, f)
        while (block->order == UNSEEN && block->first)
            unlink_inst(block->first);
    for (f->blocks.count = 0; sorter->sorted.count; f->blocks.count++) {
        struct block *block = sorter->sorted.items[--sorter->sorted.count];
        block->order = (unsigned)f->blocks.count;
        block->dominator = NULL;
        block->loop = NULL;
        f->blocks.items[f->blocks.count] = block;
    }
}

static bool goes_back(const struct block *from, const struct block *to) {
    return to->order <= from->order;
}

static struct block *common_dominator(struct block *a, struct block *b) {
    while (a != b) {
        if (a->order > b->order)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

// In a reducible graph, edges that go back decide no dominator.
static void find_dominators(struct function *f) {
    EACH_BLOCK (block, f)
        ISA_EACH (from, &block->predecessors)
            if (!goes_back(*from, block))
                block->dominator =
                    block->dominator ? common_dominator(block->dominator, *from) : *from;
}

static void claim_for_loop(struct loop *loop, struct block *block) {
    if (block->loop) {
        struct loop *outermost = block->loop;
        while (outermost->parent)
            outermost = outermost->parent;
        if (outermost == loop)
            return;
        outermost->parent = loop;
        block = outermost->header;
    } else {
        block->loop = loop;
    }
    ISA_EACH (from, &block->predecessors)
        claim_for_loop(loop, *from);
}

static void find_loop_at(struct function *f, struct block *header) {
    unsigned latches = 0;
    ISA_EACH (from, &header->predecessors)
        latches += goes_back(*from, header);
    if (!latches)
        return;
    struct loop *loop = header->loop = NEW(f->compiler, struct loop, 1);
    loop->header = header;
    ISA_EACH (from, &header->predecessors) {
        if (goes_back(*from, header)) {
            loop->latch = latches == 1 ? *from : NULL;
            claim_for_loop(loop, *from);
        } else if (header->predecessors.count == latches + 1) {
            loop->preheader = *from;
        }
    }
}

static bool is_within(const struct block *block, const struct loop *loop) {
    const struct loop *own = block->loop;
    while (own && own != loop)
        own = own->parent;
    return own == loop;
}

static void adopt(struct sorter *sorter, struct block *block) {
    struct loop *left = NULL;
    for (struct loop *loop = block->dominator->loop; !is_within(block, loop); loop = loop->parent)
        left = loop;
    blocks *list =
        left ? &sorter->after_loop[left->header->id] : &sorter->children[block->dominator->id];
    PUSH(sorter->f->compiler, list, block);
}

static void place(struct sorter *sorter, struct block *block) {
    struct loop *loop = block->loop && block->loop->header == block ? block->loop : NULL;
    block->order = (unsigned)sorter->sorted.count;
    PUSH(sorter->f->compiler, &sorter->sorted, block);
    if (loop) {
        loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
        PUSH(sorter->f->compiler, &sorter->f->loops, loop);
    }
    ISA_EACH (child, &sorter->children[block->id])
        place(sorter, *child);
    if (loop)
        loop->end = (unsigned)sorter->sorted.count;
    ISA_EACH (child, &sorter->after_loop[block->id])
        place(sorter, *child);
    block->last_dominated = (unsigned)sorter->sorted.count - 1;
    CLEAR(sorter->f->compiler, &sorter->children[block->id]);
    CLEAR(sorter->f->compiler, &sorter->after_loop[block->id]);
}

// Gives each block a range of numbers that holds those of the blocks it dominates.
static void number_dominator_tree(struct function *f) {
    EACH_BLOCK (block, f)
        block->leave = 1; // for now, the size of its subtree
    for (size_t i = f->blocks.count; --i;)
        f->blocks.items[i]->dominator->leave += f->blocks.items[i]->leave;
    unsigned *next_free = isa_pool_array(&f->compiler->pool, unsigned, f->blocks.count);
    EACH_BLOCK (block, f) {
        unsigned size = block->leave;
        block->enter = block->dominator ? next_free[block->dominator->order] : 0;
        if (block->dominator)
            next_free[block->dominator->order] += size;
        block->leave = block->enter + size;
        next_free[block->order] = block->enter + 1;
    }
    isa_pool_release(&f->compiler->pool, next_free);
}

void analyse_graph(struct function *f) {
    struct isa_pool *pool = &f->compiler->pool;
    struct sorter sorter = {.f = f,
                            .children = isa_pool_array(pool, blocks, f->block_count),
                            .after_loop = isa_pool_array(pool, blocks, f->block_count)};
    keep_reachable(&sorter);
    find_dominators(f);
    for (size_t i = f->blocks.count; i--;) // inner loops first
        find_loop_at(f, f->blocks.items[i]);
    EACH_BLOCK (block, f)
        if (block->dominator)
            adopt(&sorter, block);
    f->loops.count = 0;
    place(&sorter, f->blocks.items[0]);
    CLEAR(f->compiler, &f->blocks);
    f->blocks = sorter.sorted;
    number_dominator_tree(f);
    isa_pool_release(pool, sorter.children);
    isa_pool_release(pool, sorter.after_loop);
}
