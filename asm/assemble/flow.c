// The checks that follow jumps: ends that can be reached, reads that can come before any write, and
// calls to a label in the same unit. Each starts from a cheap suspicion, so most code is never
// walked.
#include "asm/assemble/assembler.h"
#include "isa/support/search.h"

#include <stdlib.h>
#include <string.h>

struct walk {
    struct assembler *as;
    const struct isa_unit *unit;
    uint8_t *seen;              // for each instruction, and one past the last
    ISA_VECTOR(uint32_t) found; // the offsets reached
    bool end_has_label;
    int barrier; // a register whose writers are not passed, or -1
    bool barrier_is_fixed;
};

static void reach(struct walk *walk, uint32_t offset) {
    if (offset < walk->unit->start || offset > walk->unit->end ||
        walk->seen[offset / ISA_WORD_BYTES])
        return;
    walk->seen[offset / ISA_WORD_BYTES] = true;
    isa_push(walk->as->pool, &walk->found, offset);
}

static void step(struct walk *walk, uint32_t offset) {
    struct isa_instruction instruction;
    uint32_t target;
    if (offset == walk->unit->end || !asm_decode_at(walk->as->object, offset, &instruction))
        return;
    if (walk->barrier >= 0 && isa_register_use(&instruction).written == walk->barrier)
        return;
    bool has_target = asm_target_of(&instruction, &target);
    bool is_local = has_target && target >= walk->unit->start && target < walk->unit->end;
    // The next unit starts where this one ends, so a jump there may be meant for it.
    if (is_local ||
        (has_target && (walk->end_has_label || instruction.form->action == ISA_ACTION_LOOP)))
        reach(walk, target);
    bool may_write = instruction.form->action == ISA_ACTION_CALL && walk->barrier >= 0 &&
                     (is_local || walk->barrier_is_fixed);
    if (asm_goes_on(&instruction) && !may_write)
        reach(walk, offset + ISA_WORD_BYTES);
}

static void begin_walk(struct walk *walk, uint32_t start) {
    ISA_EACH (offset, &walk->found)
        walk->seen[*offset / ISA_WORD_BYTES] = false;
    walk->found.count = 0;
    walk->unit = isa_object_unit(walk->as->object, start);
    reach(walk, start);
}

static void finish_walk(struct walk *walk) {
    for (size_t i = 0; i < walk->found.count; i++)
        step(walk, walk->found.items[i]);
}

static void walk_from(struct walk *walk, uint32_t start) {
    begin_walk(walk, start);
    finish_walk(walk);
}

static void check_end(struct walk *walk, const struct open_end *end) {
    struct assembler *as = walk->as;
    const struct isa_unit *unit = isa_object_unit(as->object, end->start);
    struct isa_instruction last;
    if (!end->has_label &&
        (!asm_decode_at(as->object, unit->end - ISA_WORD_BYTES, &last) || !asm_goes_on(&last)))
        return;
    walk->barrier = -1;
    walk->end_has_label = end->has_label;
    walk_from(walk, unit->start);
    walk->end_has_label = false;
    if (walk->seen[unit->end / ISA_WORD_BYTES])
        asm_warning_at(as->session, site_at(as, end->site),
                       "'%s' can run past its end; add '%s' [fallthrough]", unit->name,
                       unit->kind == ISA_UNIT_KERNEL ? "halt" : "ret");
}

static void check_read(struct walk *walk, const struct suspect *suspect) {
    struct assembler *as = walk->as;
    bool named = suspect->record != ISA_NO_INDEX;
    const struct isa_object_register *name =
        named ? &as->object->registers.items[suspect->record] : NULL;
    char spelling[ISA_REGISTER_NAME_BYTES];
    walk->barrier = name ? name->reg : suspect->code;
    walk->barrier_is_fixed = !named;
    walk_from(walk, name ? name->start : isa_object_unit(as->object, suspect->offset)->start);
    if (walk->seen[suspect->offset / ISA_WORD_BYTES])
        asm_warning_at(as->session, site_at(as, suspect->site),
                       "the register '%s' is read before it is written [unwritten]",
                       name ? name->name : isa_register_name(suspect->code, spelling));
}

// ---- Calls within a unit

// In a unit with more subroutines than this, one walk serves them all, which keeps the time linear.
// It can only find too many clashes, never too few.
enum { MOST_SEPARATE_TARGETS = 256 };

struct local_call {
    uint32_t target, index;
};

struct extent {
    uint32_t first, last;                     // of the writes to a register
    const struct isa_object_register *holder; // the one that was found last
};

static int compare_targets(const void *left, const void *right) {
    const struct local_call *a = left, *b = right;
    return a->target != b->target ? (a->target > b->target) - (a->target < b->target)
                                  : (a->index > b->index) - (a->index < b->index);
}

static isa_register_set find_writes(struct walk *walk, struct extent extents[ISA_REGISTER_CODES]) {
    isa_register_set written = 0;
    ISA_EACH (offset, &walk->found) {
        struct isa_instruction instruction;
        if (*offset == walk->unit->end || !asm_decode_at(walk->as->object, *offset, &instruction))
            continue;
        unsigned code = isa_register_use(&instruction).written;
        if (!(written & isa_set_of(code)))
            extents[code] = (struct extent){*offset, *offset, NULL};
        written |= isa_set_of(code);
        extents[code].first = *offset < extents[code].first ? *offset : extents[code].first;
        extents[code].last = *offset > extents[code].last ? *offset : extents[code].last;
    }
    return written;
}

// The name that holds a register at an offset. Names are in order of their starts.
static const struct isa_object_register *holder_at(const struct isa_object *object, unsigned code,
                                                   uint32_t offset) {
    size_t begun = isa_rows_up_to(object->registers.items, object->registers.count, start, offset);
    while (begun--) {
        const struct isa_object_register *name = &object->registers.items[begun];
        if (name->reg == code && name->naming == ISA_NAMING_OWN && name->end > offset)
            return name;
    }
    return NULL;
}

static void check_local_call(struct assembler *as, uint32_t index, isa_register_set written,
                             struct extent *extents) {
    const struct isa_call *call = &as->object->calls.items[index];
    ISA_EACH_REGISTER (code, call->held & written) {
        struct extent *writes = &extents[code];
        const struct isa_object_register *held = writes->holder;
        if (!held || call->offset < held->start || call->offset >= held->end)
            held = writes->holder = holder_at(as->object, code, call->offset);
        if (!held || (writes->first >= held->start && writes->last < held->end))
            continue;
        const struct isa_object_register *other =
            holder_at(as->object, code, writes->first < held->start ? writes->first : writes->last);
        asm_error_at(as->session, site_at(as, as->call_sites.items[index]),
                     "this call would overwrite '%s', whose register is '%s' in the code that it "
                     "calls; make that code a .func",
                     held->name, other ? other->name : "?");
        return;
    }
}

// `call_at` gives each instruction's index among the calls, plus 1.
static void check_together(struct walk *walk, const struct local_call *calls, size_t count,
                           const uint32_t *call_at) {
    struct isa_call *all = walk->as->object->calls.items;
    struct extent extents[ISA_REGISTER_CODES] = {0};
    begin_walk(walk, calls->target);
    for (size_t i = 1; i < count; i++)
        reach(walk, calls[i].target);
    finish_walk(walk);
    isa_register_set written = find_writes(walk, extents), held = 0;
    for (size_t i = 0; i < count; i++) {
        check_local_call(walk->as, calls[i].index, written, extents);
        held |= all[calls[i].index].held;
    }
    // What the callers hold must also survive the calls that the called code makes to functions.
    ISA_EACH (offset, &walk->found)
        if (*offset < walk->unit->end && call_at[*offset / ISA_WORD_BYTES])
            all[call_at[*offset / ISA_WORD_BYTES] - 1].held |= held;
}

static void check_local_calls(struct walk *walk) {
    struct assembler *as = walk->as;
    ISA_VECTOR(struct local_call) calls = {0};
    uint32_t *call_at = isa_pool_array(as->pool, uint32_t, code_offset(as) / ISA_WORD_BYTES);
    for (uint32_t i = 0; i < as->object->calls.count; i++) {
        const struct isa_call *call = &as->object->calls.items[i];
        struct isa_instruction instruction;
        uint32_t target;
        if (!asm_decode_at(as->object, call->offset, &instruction) ||
            !asm_target_of(&instruction, &target) ||
            !asm_is_within(isa_object_unit(as->object, call->offset), target))
            call_at[call->offset / ISA_WORD_BYTES] = i + 1;
        else if (call->held)
            isa_push(as->pool, &calls, {target, i});
    }
    if (calls.count)
        qsort(calls.items, calls.count, sizeof(struct local_call), compare_targets);
    walk->barrier = -1;
    for (size_t first = 0, end = 0; first < calls.count; first = end) {
        uint32_t unit_end = isa_object_unit(as->object, calls.items[first].target)->end;
        size_t targets = 1;
        for (end++; end < calls.count && calls.items[end].target < unit_end; end++)
            targets += calls.items[end].target != calls.items[end - 1].target;
        if (targets <= MOST_SEPARATE_TARGETS)
            for (end = first;
                 end < calls.count && calls.items[end].target == calls.items[first].target;)
                end++;
        check_together(walk, calls.items + first, end - first, call_at);
    }
    isa_pool_release(as->pool, call_at);
}

void as_check_flow(struct assembler *as) {
    struct walk walk = {as,
                        .seen = isa_pool_zeroed(as->pool, code_offset(as) / ISA_WORD_BYTES + 1, 1)};
    ISA_EACH (end, &as->open_ends)
        check_end(&walk, end);
    ISA_EACH (suspect, &as->suspects)
        check_read(&walk, suspect);
    check_local_calls(&walk);
    isa_pool_release(as->pool, walk.seen);
    isa_clear(as->pool, &walk.found);
}
