// Scheduling interleaves the lines around an assignment. While instructions from both sides of it
// are running, neither the old value nor the new one is right at every stop, so the variable has
// none. A declaration has no old value, and takes its own as soon as that is computed.
#include "tools/cc/debug/tables.h"

// Ranks count from 1, and a note "at" a rank follows that instruction.
struct placing {
    struct inst *note;
    unsigned lost_at, at;
};

struct placer {
    struct function *f;
    const insts *code;
    struct inst *end;
    struct inst **by_rank;
    unsigned *latest_before, *earliest_from; // of the ranks, by old position
    struct map last;                         // each variable's last placing
};

static unsigned greater(unsigned a, unsigned b) {
    return a > b ? a : b;
}

// 0 if it is computed before the stretch.
static unsigned rank_of(const struct placer *placer, struct inst *value) {
    value = resolve(value);
    value = value && value->op == OP_NEGATED ? resolve(value->args[0]) : value;
    return value && value->rank <= placer->code->count && placer->by_rank[value->rank] == value
               ? value->rank
               : 0;
}

static void insert_at(const struct placer *placer, struct inst *note, unsigned rank) {
    build_before(placer->f, rank < placer->code->count ? placer->by_rank[rank + 1] : placer->end);
    insert(placer->f, note);
}

static struct placing plan(struct placer *placer, struct inst *note) {
    const struct inst *previous = placer->code->items[note->rank - 1];
    bool declares =
        note->note->variable && previous->place &&
        LLVMDIVariableGetLine(note->note->variable) >= LLVMDILocationGetLine(previous->place);
    unsigned computed = greater(rank_of(placer, note->note->value), rank_of(placer, note->mask));
    unsigned lost_at = placer->earliest_from[note->rank] - 1,
             latest = placer->latest_before[note->rank];
    return (struct placing){note, lost_at,
                            greater(computed, declares ? computed ? 0 : lost_at : latest)};
}

// A later assignment must not be overtaken by an earlier one, nor show before that one's readers.
static void follow(struct placer *placer, struct placing *placing) {
    const struct inst *note = placing->note;
    source_place call = note->place ? LLVMDILocationGetInlinedAt(note->place) : NULL;
    void **slot = map_slot(placer->f->compiler, &placer->last, (uintptr_t)note->note->variable,
                           (uintptr_t)call + note->note->offset);
    struct placing *earlier = *slot;
    *slot = placing;
    if (!earlier)
        return;
    placing->at = greater(placing->at, placer->latest_before[note->rank]);
    placing->at = greater(placing->at, earlier->at);
    if (earlier->at > placing->lost_at)
        earlier->note->note->value = NULL;
}

static void measure(struct placer *placer) {
    struct compiler *compiler = placer->f->compiler;
    unsigned count = (unsigned)placer->code->count;
    struct inst **code = placer->code->items;
    placer->by_rank = NEW(compiler, struct inst *, count + 1);
    placer->latest_before = NEW(compiler, unsigned, count + 1);
    placer->earliest_from = NEW(compiler, unsigned, count + 1);
    placer->earliest_from[count] = count + 1;
    for (unsigned i = 0, back = count - 1; i < count; i++, back--) {
        placer->by_rank[code[i]->rank] = code[i];
        placer->latest_before[i + 1] = greater(placer->latest_before[i], code[i]->rank);
        unsigned later = placer->earliest_from[back + 1];
        placer->earliest_from[back] = code[back]->rank < later ? code[back]->rank : later;
    }
}

void place_notes(struct function *f, const insts *code, const insts *notes, struct inst *end) {
    struct placer placer = {f, code, .end = end};
    struct placing *placings = NEW(f->compiler, struct placing, notes->count + 1);
    measure(&placer);
    for (size_t i = 0; i < notes->count; i++) {
        placings[i] = plan(&placer, notes->items[i]);
        follow(&placer, &placings[i]);
    }
    for (const struct placing *placing = placings; placing->note; placing++) {
        if (placing->lost_at < placing->at && !placing->note->note->home) {
            struct inst *loss = copy_inst(f, placing->note);
            loss->note->value = NULL;
            insert_at(&placer, loss, placing->lost_at);
        }
        if (placing->note->note->value || placing->note->note->home ||
            placing->lost_at >= placing->at)
            insert_at(&placer, placing->note, placing->at);
    }
    map_clear(f->compiler, &placer.last);
}
