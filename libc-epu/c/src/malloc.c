// malloc over libc-epu's arena. The PEs take turns, so the work is uniform and needs no lock. Free
// blocks are kept in order of address and joined to their neighbours, and the first that fits is
// used.
#include "turns.h"

#include <epu/arrays.h>
#include <stdlib.h>
#include <string.h>

enum { GRAIN = 16, LARGEST = 1 << 30 };

struct block {
    _Alignas(GRAIN) size_t bytes; // with this header
    struct block *next;           // itself, while the block is in use
};

// A launch empties this when it empties the arena.
struct block *__epu_free_blocks;

static struct block *block_at(void *from, size_t offset) {
    return (struct block *)((char *)from + offset);
}

static void give_back(struct block *block) {
    struct block *before = NULL, *after = __epu_free_blocks;
    for (; after && after < block; after = after->next)
        before = after;
    block->next = after;
    if (block_at(block, block->bytes) == after) {
        block->bytes += after->bytes;
        block->next = after->next;
    }
    if (before && block_at(before, before->bytes) == block) {
        before->bytes += block->bytes;
        block = block->next;
    }
    *(before ? &before->next : &__epu_free_blocks) = block;
}

// Cuts a block in two, and returns the second.
static struct block *split(struct block *block, size_t bytes) {
    struct block *rest = block_at(block, bytes);
    rest->bytes = block->bytes - bytes;
    rest->next = block->next;
    block->bytes = bytes;
    return rest;
}

// The last free block, if it ends where the arena does, needs only to grow.
static struct block *take(size_t bytes) {
    struct block **link = &__epu_free_blocks, **last = NULL;
    for (; *link; last = link, link = &(*link)->next) {
        struct block *block = *link;
        if (block->bytes >= bytes) {
            *link = block->bytes > bytes ? split(block, bytes) : block->next;
            return block;
        }
    }
    bool grows = last && block_at(*last, (*last)->bytes) == epu_alloc(0, 1);
    size_t more = grows ? bytes - (*last)->bytes : bytes;
    if (epu_available() < more + GRAIN)
        return NULL;
    struct block *block = epu_alloc(more, GRAIN);
    if (grows) {
        block = *last;
        *last = NULL;
    }
    block->bytes = bytes;
    return block;
}

static void *allocate(size_t bytes, size_t alignment) {
    if (bytes > LARGEST || alignment > LARGEST || (alignment & (alignment - 1)))
        return NULL;
    size_t slack = alignment > GRAIN ? alignment - GRAIN : 0;
    struct block *block = take(sizeof *block + (bytes + GRAIN - 1) / GRAIN * GRAIN + slack);
    if (!block)
        return NULL;
    size_t unaligned = -(uintptr_t)(block + 1) & slack;
    if (unaligned) {
        struct block *front = block;
        block = split(front, unaligned);
        give_back(front);
    }
    block->next = block;
    return block + 1;
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    void *own = NULL;
    for (int pe = pe_after(-1); pe != NO_PE; pe = pe_after(pe)) {
        void *made = allocate(value_in(pe, bytes), value_in(pe, alignment));
        own = has_turn(pe) ? made : own;
    }
    return own;
}

void *malloc(size_t bytes) {
    return aligned_alloc(GRAIN, bytes);
}

void free(void *memory) {
    for (int pe = pe_after(-1); pe != NO_PE; pe = pe_after(pe)) {
        struct block *block = (struct block *)value_in(pe, (uintptr_t)memory);
        if (!block)
            continue;
        block--;
        epu_assert(block->next == block, "free: not a block from malloc, or already freed");
        give_back(block);
    }
}

void *calloc(size_t count, size_t size) {
    uint64_t bytes = (uint64_t)count * size;
    void *memory = bytes > LARGEST ? NULL : malloc((size_t)bytes);
    return memory ? memset(memory, 0, (size_t)bytes) : NULL;
}

void *realloc(void *memory, size_t bytes) {
    size_t held = memory ? ((struct block *)memory)[-1].bytes - sizeof(struct block) : 0;
    if (memory && bytes <= held)
        return memory;
    void *larger = malloc(bytes);
    if (larger) {
        memcpy(larger, memory, held);
        free(memory);
    }
    return larger;
}
