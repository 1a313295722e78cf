// Blocks and the edges between them. A phi's arguments are in the order of the predecessors.
#include "tools/cc/ir/ir.h"

struct block *new_block(struct function *f, const char *name) {
    struct block *block = NEW(f->compiler, struct block, 1);
    block->name = name;
    block->id = f->block_count++;
    PUSH(f->compiler, &f->blocks, block);
    return block;
}

void add_edge(struct function *f, struct block *from, struct block *to) {
    PUSH(f->compiler, &from->successors, to);
    PUSH(f->compiler, &to->predecessors, from);
}

size_t index_of(const blocks *list, const struct block *block) {
    size_t index = 0;
    while (index < list->count && list->items[index] != block)
        index++;
    return index;
}

static void remove_at(blocks *list, size_t index) {
    for (list->count--; index < list->count; index++)
        list->items[index] = list->items[index + 1];
}

void remove_edge(struct block *from, struct block *to) {
    size_t index = index_of(&to->predecessors, from);
    EACH_PHI (phi, to) {
        phi->arg_count--;
        for (size_t i = index; i < phi->arg_count; i++)
            phi->args[i] = phi->args[i + 1];
    }
    remove_at(&to->predecessors, index);
    remove_at(&from->successors, index_of(&from->successors, to));
}

struct block *split_edge(struct function *f, struct block *from, struct block *to) {
    struct block *middle = new_block(f, to->name);
    from->successors.items[index_of(&from->successors, to)] = middle;
    to->predecessors.items[index_of(&to->predecessors, from)] = middle;
    PUSH(f->compiler, &middle->predecessors, from);
    PUSH(f->compiler, &middle->successors, to);
    build_before(f, from->last);
    build_at_end(f, middle);
    insert(f, new_inst(f, OP_JUMP, 0));
    return middle;
}

void build_jump(struct function *f, struct block *to) {
    insert(f, new_inst(f, OP_JUMP, 0));
    add_edge(f, f->block, to);
}

void build_branch(struct function *f, struct inst *condition, struct block *yes, struct block *no) {
    if (yes == no) {
        build_jump(f, yes);
        return;
    }
    insert(f, new_inst(f, OP_BRANCH, 1))->args[0] = condition;
    add_edge(f, f->block, yes);
    add_edge(f, f->block, no);
}

// It goes first in the block. The cursor stays where it is.
struct inst *new_phi(struct function *f, struct block *block, bool boolean) {
    struct inst *phi = new_inst(f, OP_PHI, (unsigned)block->predecessors.count);
    phi->has_result = true;
    phi->boolean = boolean;
    phi->block = block;
    phi->next = block->first;
    *(block->first ? &block->first->previous : &block->last) = phi;
    block->first = phi;
    return phi;
}
