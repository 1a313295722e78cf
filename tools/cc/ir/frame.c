// Frames. A kernel never calls itself, so its locals are named buffers. Any other function has a
// frame on the LRM stack, which grows up, and one on the OCM stack, which grows down.
#include "tools/cc/ir/ir.h"
#include "tools/cc/program.h"

enum { STACK_ALIGNMENT = 8 };

static uint32_t round_up(uint32_t size, uint32_t alignment) {
    return (size + alignment - 1) & -alignment;
}

static struct frame_slot static_slot(struct function *f, enum space space, struct symbol symbol) {
    struct frame *frame = space == SPACE_LRM ? &f->lrm : &f->ocm;
    struct symbol *buffer = NEW(f->compiler, struct symbol, 1);
    *buffer = symbol;
    buffer->name = unique_name(f->compiler, symbol.name);
    PUSH(f->compiler, &frame->buffers, buffer);
    frame->size += round_up(symbol.size, 4);
    return (struct frame_slot){NULL, address_of(f, buffer, 0)};
}

struct frame_slot frame_slot(struct function *f, enum space space, uint32_t size,
                             uint32_t alignment, const char *name) {
    alignment = alignment < 4 ? 4 : alignment;
    if (f->variant->kernel)
        return static_slot(
            f, space,
            (struct symbol){.name = name, .space = space, .size = size, .alignment = alignment});
    alignment = alignment > STACK_ALIGNMENT ? STACK_ALIGNMENT : alignment;
    if (space == SPACE_LRM) {
        f->lrm.size = round_up(f->lrm.size + size, alignment);
        return (struct frame_slot){special(f, LRM_STACK_POINTER), constant(f, -f->lrm.size)};
    }
    uint32_t offset = round_up(f->ocm.size, alignment);
    f->ocm.size = offset + size;
    return (struct frame_slot){special(f, ISA_SP), constant(f, offset)};
}
