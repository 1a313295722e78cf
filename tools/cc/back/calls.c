// Entries, calls and returns. The caller saves: a callee may change any register, but one that is
// compiled here is finished first, so its callers know the few that it does change.
#include "tools/cc/back/back.h"
#include "tools/cc/debug/debug.h"

enum { STACK_ALIGNMENT = 8, MOST_MOVES = 64 };

int result_register(const struct function *f, const struct inst *result) {
    if (result->args[0]->op == OP_CALL)
        return result->args[0]->call->convention.results[result->number];
    return f->variant->kernel              ? (int)result->number
           : result->number == MASK_RESULT ? MASK_ARGUMENT
           : result->number == LINK_RESULT ? ISA_LR
                                           : f->variant->convention.arguments[result->number];
}

int argument_register(const struct function *f, const struct inst *user, struct inst *const *use) {
    if (use == &GUARD(user))
        return MASK_ARGUMENT;
    unsigned index = (unsigned)(use - user->args);
    if (user->op == OP_CALL)
        return index ? user->call->convention.arguments[index - 1] : SCRATCH_REGISTER;
    return f->makes_calls && index + 1 == user->arg_count ? ISA_LR
                                                          : f->variant->convention.results[index];
}

static size_t first_call_from(const struct function *f, unsigned position) {
    size_t low = 0, high = f->calls.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (f->calls.items[middle]->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared
#define EACH_CALL_DURING(at, f, range)                                                             \
    for (size_t at = first_call_from(f, (range)->start);                                           \
         at < (f)->calls.count && (f)->calls.items[at]->position + 1 < (range)->end; at++)
// NOLINTEND(bugprone-macro-parentheses)

register_set changed_during(const struct function *f, const struct variable *variable) {
    register_set changed = {0};
    ISA_EACH (range, &variable->ranges)
        EACH_CALL_DURING (at, f, range)
            add_registers(&changed, f->calls.items[at]->call->changed);
    return changed;
}

static void save_around_calls(struct function *f, const struct variable *variable) {
    unsigned reg = (unsigned)variable->reg;
    ISA_EACH (range, &variable->ranges)
        EACH_CALL_DURING (at, f, range) {
            struct call *call = f->calls.items[at]->call;
            if (!has_register(call->changed, reg))
                continue;
            add_register(&call->saved, reg);
            if (!f->saves[reg].offset)
                f->saves[reg] = frame_slot(f, reg < ISA_V0 ? SPACE_OCM : SPACE_LRM, 4, 4, "saved");
        }
}

void plan_saves(struct function *f) {
    register_set changed = {0};
    f->saves = NEW(f->compiler, struct frame_slot, ISA_REGISTER_CODES);
    ISA_EACH (variable, &f->variables)
        if ((*variable)->ranges.count) {
            add_register(&changed, (unsigned)(*variable)->reg);
            save_around_calls(f, *variable);
        }
    ISA_EACH (call, &f->calls)
        add_registers(&changed, (*call)->call->changed);
    f->variant->changed = changed;
    if (f->lrm.size > ISA_LRM_BYTES)
        fail(f->compiler, f->blocks.items[0]->first->place,
             "out of LRM stack: the locals and spilled values of '%s' take %u bytes, and each PE "
             "has %d",
             f->variant->symbol->name, f->lrm.size, ISA_LRM_BYTES);
}

struct moves {
    struct move {
        int to, from;
        const char *to_text, *from_text;
    } list[MOST_MOVES];
    size_t count;
};

static bool is_read(const struct moves *moves, const struct move *writer) {
    for (const struct move *move = moves->list; move < moves->list + moves->count; move++)
        if (move != writer && move->from == writer->to)
            return true;
    return false;
}

// Does the move by exchanging the two registers, so the other moves find theirs swapped.
static void exchange(struct function *f, struct moves *moves, struct move pair) {
    const char *a = register_text(f, pair.to), *b = register_text(f, pair.from);
    emit_instruction(f, NULL, "xor", "%s, %s, %s", a, a, b);
    emit_instruction(f, NULL, "xor", "%s, %s, %s", b, a, b);
    emit_instruction(f, NULL, "xor", "%s, %s, %s", a, a, b);
    for (struct move *move = moves->list; move < moves->list + moves->count; move++)
        if (move->from == pair.to || move->from == pair.from) {
            move->from = move->from == pair.to ? pair.from : pair.to;
            move->from_text = register_text(f, move->from);
        }
}

// The moves all read before any writes.
static void emit_moves(struct function *f, struct moves *moves) {
    while (moves->count) {
        size_t at = 0;
        while (at < moves->count && moves->list[at].from != moves->list[at].to &&
               is_read(moves, &moves->list[at]))
            at++;
        if (at == moves->count) {
            exchange(f, moves, moves->list[0]);
            continue;
        }
        struct move move = moves->list[at];
        emit_move(f, move.to, move.to_text, move.from, move.from_text);
        moves->list[at] = moves->list[--moves->count];
    }
}

static void send_arguments(struct function *f, const struct inst *user) {
    struct moves moves = {0};
    EACH_USE (use, user) {
        int to = argument_register(f, user, use);
        if ((*use)->op != OP_UNDEFINED && !(to == SCRATCH_REGISTER && (*use)->symbol))
            moves.list[moves.count++] =
                (struct move){to, register_of(*use), register_text(f, to), value_text(f, *use)};
    }
    emit_moves(f, &moves);
}

static void receive_results(struct function *f, const struct inst *source) {
    struct moves moves = {0};
    for (const struct inst *result = source->next; result->op == OP_RESULT; result = result->next) {
        int from = result_register(f, result);
        moves.list[moves.count++] =
            (struct move){register_of(result), from, value_text(f, result), register_text(f, from)};
    }
    emit_moves(f, &moves);
}

static const char *save_slot(struct function *f, unsigned reg) {
    return address_text(f, reg < ISA_V0 ? "ocm" : "lrm", f->saves[reg].base, f->saves[reg].offset);
}

static void save(struct function *f, unsigned reg) {
    const char *name = register_text(f, (int)reg);
    if (!isa_is_predicate(reg)) {
        emit_instruction(f, NULL, "st.i32", "%s, %s", save_slot(f, reg), name);
        return;
    }
    emit_instruction(f, NULL, "st.i32", "%s, 0", save_slot(f, reg));
    emit_instruction(f, name, "st.i32", "%s, 1", save_slot(f, reg));
}

// A predicate comes back through an argument register that holds no result.
static void restore(struct function *f, unsigned reg) {
    int carrier = isa_is_predicate(reg) ? PREDICATE_CARRIER : (int)reg;
    emit_instruction(f, NULL, "ld.i32", "%s, %s", register_text(f, carrier), save_slot(f, reg));
    emit_move(f, (int)reg, register_text(f, (int)reg), carrier, register_text(f, carrier));
}

static void for_each_saved(struct function *f, const struct call *call, unsigned first,
                           unsigned end, void (*action)(struct function *, unsigned)) {
    for (unsigned reg = first; reg < end; reg++)
        if (has_register(call->saved, reg))
            action(f, reg);
}

void emit_call(struct function *f, const struct inst *inst) {
    const struct call *call = inst->call;
    for_each_saved(f, call, ISA_S0, ISA_PE, save);
    for_each_saved(f, call, ISA_P0, ISA_ALWAYS, save);
    send_arguments(f, inst);
    emit_instruction(f, NULL, "call", "%s",
                     inst->args[0]->symbol ? value_text(f, inst->args[0])
                                           : register_text(f, SCRATCH_REGISTER));
    for_each_saved(f, call, ISA_P0, ISA_ALWAYS, restore);
    receive_results(f, inst);
    for_each_saved(f, call, ISA_S0, ISA_PE, restore);
}

static uint32_t rounded(const struct frame *frame) {
    return (frame->size + STACK_ALIGNMENT - 1) & -(uint32_t)STACK_ALIGNMENT;
}

static void open_frames(struct function *f) {
    // A launch clears the registers, so assembly that has set up no stack leaves a pointer at 0.
    if (f->variant->signature.is_public && (f->lrm.size || f->makes_calls))
        emit_instruction(f, NULL, "sel", "s55, s55, s55, align(__lrm_end, 8)");
    if (f->variant->signature.is_public && (f->ocm.size || f->makes_calls))
        emit_instruction(f, NULL, "sel", "sp, sp, sp, %%ocm_size");
    if (f->lrm.size) {
        emit_instruction(f, NULL, "add", "s55, s55, %u", rounded(&f->lrm));
        emit_instruction(
            f, NULL, "assert.leu",
            "s55, %%lrm_size, \"out of LRM stack: the calls in progress need more than a PE has\"");
    }
    if (f->ocm.size) {
        emit_instruction(f, NULL, "sub", "sp, sp, %u", rounded(&f->ocm));
        emit_instruction(f, NULL, "ld.i32", "s54, ocm[__epu_stack_limit]");
        emit_instruction(f, NULL, "assert.ge", "sp, s54, \"out of stack in OCM\"");
    }
}

void emit_entry(struct function *f, const struct inst *entry) {
    if (!f->variant->kernel)
        open_frames(f);
    receive_results(f, entry);
}

void emit_return(struct function *f, const struct inst *end) {
    if (f->variant->kernel) {
        emit_instruction(f, NULL, "halt", "%s", "");
        return;
    }
    send_arguments(f, end);
    if (f->lrm.size) {
        emit_instruction(f, NULL, "sub", "s55, s55, %u", rounded(&f->lrm));
        debug_frame_closed(f);
    }
    if (f->ocm.size) {
        emit_instruction(f, NULL, "add", "sp, sp, %u", rounded(&f->ocm));
        debug_frame_closed(f);
    }
    emit_instruction(f, NULL, "ret", "%s", "");
}
