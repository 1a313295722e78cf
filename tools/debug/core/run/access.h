// Which elements of a place an instruction reads or writes.
#ifndef TOOLS_DEBUG_CORE_RUN_ACCESS_H
#define TOOLS_DEBUG_CORE_RUN_ACCESS_H

#include "tools/debug/core/values/expression.h"

enum { ACCESS_READ = 1, ACCESS_WRITE = 2 };

// One PE's access to some or all of the bytes of one element.
struct access {
    int32_t pe; // or EMU_SCALAR_UNIT
    bool writes;
    bool was_lost; // so the old value means nothing
    uint32_t element;
    uint32_t address; // of the first byte touched
    struct change change;
};

static inline bool access_changes(const struct access *access) {
    return access->was_lost || access->change.old != access->change.new;
}

static inline const struct emu_op *access_next_op(const struct emu_core *core) {
    return &core->code->ops[core->state.pc];
}

// Whether the instruction could make such an access at all.
bool access_is_possible(const struct emu_op *op, const struct place *place, unsigned kinds);

// Lists what the core's next instruction will do to the place, with the old values. `pes` limits
// a grid.
void access_list(const struct emu_core *core, const struct place *place, struct selection pes,
                 unsigned kinds, struct isa_buffer *accesses);
// Fills in the new values, once it has run.
void access_finish(const struct emu_core *core, const struct place *place,
                   struct isa_buffer *accesses);

// Lists the writes that the markers of the core's next instruction make to a PLACE_VARIABLE. False
// when memory runs out.
bool access_list_changes(const struct scope *scope, const struct place *place,
                         struct isa_buffer *accesses);

#endif
