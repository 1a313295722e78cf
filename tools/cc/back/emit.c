// Writes a function as assembly. Registers have numbers, so that callers and callees agree on them,
// and those that hold a variable of the source also get its name.
#include "tools/cc/back/back.h"
#include "tools/cc/debug/debug.h"

#include <string.h>

struct emitter {
    struct function *f;
    struct compiler *compiler;
    struct map names;
    const char **labels; // by order; NULL for a block that nothing jumps to
};

static bool emits_nothing(const struct inst *inst) {
    if (inst->op == OP_SYNC)
        return true;
    return inst->op == OP_COPY &&
           (inst->args[0]->op == OP_UNDEFINED || register_of(inst) == register_of(inst->args[0]));
}

// Without optimisation a block stays for its notes.
static bool only_jumps(const struct function *f, const struct block *block) {
    if (block->last->op != OP_JUMP || !block->dominator ||
        (block->loop && block->loop->header == block))
        return false;
    EACH_INST (inst, block)
        if (inst != block->last && !emits_nothing(inst) &&
            (inst->op != OP_NOTE || !f->compiler->options.optimise))
            return false;
    return true;
}

static struct block *destination(const struct function *f, struct block *block) {
    while (only_jumps(f, block))
        block = block->successors.items[0];
    return block;
}

static struct block *block_after(const struct function *f, const struct block *block) {
    for (size_t at = block->order + 1; at < f->blocks.count; at++)
        if (!only_jumps(f, f->blocks.items[at]))
            return f->blocks.items[at];
    return NULL;
}

// How a block ends: a branch to `taken`, a jump to `otherwise`, both or neither.
struct ending {
    struct block *taken, *otherwise;
    bool is_inverted;
};

static struct ending ending_of(const struct function *f, const struct block *block) {
    if (!block->successors.count)
        return (struct ending){0};
    struct block *next = block_after(f, block), *first = destination(f, block->successors.items[0]);
    struct block *last = destination(f, block->successors.items[block->successors.count - 1]);
    struct ending ending = {.otherwise = block->last->op == OP_LOOP ? first : last};
    if (block->last->op == OP_BRANCH && first != last)
        ending = first == next ? (struct ending){last, first, true}
                               : (struct ending){first, last, false};
    ending.otherwise = ending.otherwise == next ? NULL : ending.otherwise;
    return ending;
}

static void name_labels(struct emitter *emitter) {
    EACH_BLOCK (block, emitter->f) {
        struct ending ending =
            only_jumps(emitter->f, block) ? (struct ending){0} : ending_of(emitter->f, block);
        struct block *targets[] = {ending.taken, ending.otherwise};
        for (size_t i = 0; i < 2; i++)
            if (targets[i] && !emitter->labels[targets[i]->order])
                emitter->labels[targets[i]->order] =
                    local_name(emitter->compiler, &emitter->names, targets[i]->name);
    }
}

static const char *buffer_text(struct function *f, const struct inst *buffer) {
    if (f->variant->kernel && is_number(buffer))
        ISA_EACH (argument, &f->variant->kernel->arguments)
            if (argument->direction && argument->slot == buffer->number)
                return argument->name;
    return value_text(f, buffer);
}

static const char *operand_text(struct function *f, const struct inst *inst, unsigned index) {
    const struct inst *first = OPERAND(inst, index), *second = SECOND_PART(inst, index);
    switch (isa_operand_role(inst->form, index)) {
    case ISA_ROLE_RESULT:
        return value_text(f, inst);
    case ISA_ROLE_LRM:
        return address_text(f, "lrm", first, second);
    case ISA_ROLE_OCM:
        return address_text(f, "ocm", first, second);
    case ISA_ROLE_DDR:
        return address_text(f, buffer_text(f, first), second, NULL);
    case ISA_ROLE_STRING:
        return quoted(f->compiler, inst->text, strlen(inst->text));
    default:
        return value_text(f, first);
    }
}

static void emit_machine(struct function *f, const struct inst *inst) {
    char mnemonic[ISA_MNEMONIC_BYTES];
    const char *operands = "";
    for (unsigned i = 0; i < inst->arg_count / 2; i++)
        operands = format(f->compiler, "%s%s%s", operands, i ? ", " : "", operand_text(f, inst, i));
    emit_instruction(f, GUARD(inst) ? value_text(f, GUARD(inst)) : NULL,
                     isa_mnemonic(inst->form, inst->suffix, mnemonic), "%s", operands);
}

static void emit_ending(struct emitter *emitter, const struct inst *end) {
    struct function *f = emitter->f;
    struct ending ending = ending_of(f, end->block);
    if (ending.taken || ending.otherwise || end->op == OP_LOOP || end->op == OP_END_LOOP)
        debug_instruction(f, end);
    else
        debug_fall_through(f, end);
    if (end->op == OP_LOOP)
        emit_instruction(f, NULL, "loop", "%s", value_text(f, end->args[0]));
    if (end->op == OP_END_LOOP)
        emit_instruction(f, NULL, "endloop", "%s", "");
    if (ending.taken) {
        enum isa_function relation = end->form->function;
        const char *mnemonic =
            relation_form(ISA_ACTION_BRANCH,
                          ending.is_inverted ? opposite_relation(relation) : relation)
                ->name;
        emit_instruction(f, NULL, mnemonic, "%s, %s, %s", value_text(f, OPERAND(end, 0)),
                         value_text(f, OPERAND(end, 1)), emitter->labels[ending.taken->order]);
    }
    if (ending.otherwise)
        emit_instruction(f, NULL, "br", "%s", emitter->labels[ending.otherwise->order]);
}

static void emit_inst(struct emitter *emitter, const struct inst *inst) {
    struct function *f = emitter->f;
    if (inst->op >= OP_JUMP && inst->op != OP_RETURN) {
        emit_ending(emitter, inst);
        return;
    }
    if (inst->op == OP_NOTE)
        debug_note(f, inst);
    else if (inst->op != OP_RESULT && !emits_nothing(inst))
        debug_instruction(f, inst);
    if (inst->op == OP_MACHINE)
        emit_machine(f, inst);
    else if (inst->op == OP_COPY && !emits_nothing(inst))
        emit_move(f, register_of(inst), value_text(f, inst), register_of(inst->args[0]),
                  value_text(f, inst->args[0]));
    else if (inst->op == OP_ENTRY)
        emit_entry(f, inst);
    else if (inst->op == OP_CALL)
        emit_call(f, inst);
    else if (inst->op == OP_RETURN)
        emit_return(f, inst);
}

// A block that only jumps has no code. Its notes can stand where it would, if only the block before
// it comes that way.
static bool is_fallen_into(const struct function *f, struct block *block) {
    struct block *from = block->predecessors.items[0];
    if (block->predecessors.count != 1 || from->order + 1 != block->order ||
        destination(f, block) != block_after(f, block))
        return false;
    if (only_jumps(f, from))
        return is_fallen_into(f, from);
    struct ending ending = ending_of(f, from);
    return !ending.otherwise && (from->last->op != OP_BRANCH || ending.taken);
}

static void emit_notes_on_the_way(struct function *f, struct block *block) {
    EACH_INST (inst, block)
        if (inst->op == OP_NOTE && is_fallen_into(f, block))
            debug_note(f, inst);
}

static void emit_bypassed_notes(struct function *f, const struct block *block,
                                const struct block *target) {
    ISA_EACH (from, &block->predecessors) {
        if (!only_jumps(f, *from) || is_fallen_into(f, *from))
            continue;
        emit_bypassed_notes(f, *from, target);
        EACH_INST (inst, *from)
            if (inst->op == OP_NOTE)
                debug_bypassed_note(f, inst, target);
    }
}

static void emit_argument(struct function *f, const struct argument *argument) {
    struct compiler *compiler = f->compiler;
    if (!argument->direction) {
        if (!argument->is_dimension)
            emit_instruction(f, NULL, ".param", "%s, %s%s%s", argument->name, argument->element,
                             argument->default_value ? " = " : "",
                             argument->default_value ? argument->default_value : "");
        return;
    }
    const char *shape = "";
    ISA_EACH (size, &argument->shape)
        shape = format(compiler, "%s%s%s", shape, *shape ? ", " : "", *size);
    emit_instruction(f, NULL, format(compiler, ".%s", argument->direction), "%s, %s[%s]",
                     argument->name, argument->element, shape);
}

static void emit_kernel_head(struct emitter *emitter) {
    struct function *f = emitter->f;
    ISA_EACH (argument, &f->variant->kernel->arguments)
        if (!argument->direction)
            emit_instruction(f, NULL, ".alias", "%s, s%u", argument->name, argument->slot);
    ISA_EACH (argument, &f->variant->kernel->arguments)
        emit_argument(f, argument);
    ISA_EACH (buffer, &f->ocm.buffers)
        emit_instruction(f, NULL, ".ocm", "%s, %u, %u", (*buffer)->name, (*buffer)->size,
                         (*buffer)->alignment);
    ISA_EACH (buffer, &f->lrm.buffers)
        emit_instruction(f, NULL, ".lrm", "%s, %u, %u", (*buffer)->name, (*buffer)->size,
                         (*buffer)->alignment);
}

static void start_stacks(struct emitter *emitter) {
    struct function *f = emitter->f;
    const char *stack = local_name(emitter->compiler, &emitter->names, "stack");
    emit_instruction(f, NULL, ".lrm", "%s, 0, 8", stack);
    emit_instruction(f, NULL, "mov", "s55, %s", stack);
    emit_instruction(f, NULL, "and", "sp, %%ocm_size, -8");
}

// Variables with one name in the source share it if they share a register.
static void name_variables(struct emitter *emitter) {
    struct function *f = emitter->f;
    struct map given = {0};
    if (f->variant->kernel)
        ISA_EACH (argument, &f->variant->kernel->arguments)
            if (!argument->direction)
                *map_text_slot(f->compiler, &given,
                               format(f->compiler, "%s %u", argument->name, argument->slot)) =
                    (void *)argument->name;
    ISA_EACH (at, &f->variables) {
        struct variable *variable = *at;
        if (!variable->name || !*variable->name || !variable->ranges.count) {
            variable->name = NULL;
            continue;
        }
        void **name = map_text_slot(f->compiler, &given,
                                    format(f->compiler, "%s %d", variable->name, variable->reg));
        if (!*name) {
            *name = (void *)local_name(f->compiler, &emitter->names, variable->name);
            emit_instruction(f, NULL, ".alias", "%s, %s", (const char *)*name,
                             register_text(f, variable->reg));
        }
        variable->name = *name;
    }
    map_clear(f->compiler, &given);
}

void emit_function(struct function *f) {
    struct compiler *compiler = f->compiler;
    struct emitter emitter = {f, compiler, {0}, NEW(compiler, const char *, f->blocks.count)};
    const char *kind = f->variant->kernel ? "kernel" : "func";
    emit(compiler, "\n");
    if (!f->variant->kernel)
        emit_visibility(compiler, f->variant->symbol);
    emit(compiler, ".%-6s %s\n        .compiled\n", kind, f->variant->symbol->name);
    if (f->variant->kernel)
        emit_kernel_head(&emitter);
    name_variables(&emitter);
    name_labels(&emitter);
    debug_begin_function(f);
    if (f->variant->kernel &&
        (f->makes_calls || LLVMGetNamedGlobal(compiler->module, "__epu_lrm_taken") ||
         LLVMGetNamedGlobal(compiler->module, "__epu_stack_limit")))
        start_stacks(&emitter);
    EACH_BLOCK (block, f) {
        if (only_jumps(f, block)) {
            emit_notes_on_the_way(f, block);
            continue;
        }
        if (emitter.labels[block->order])
            emit(compiler, "%s:\n", emitter.labels[block->order]);
        emit_bypassed_notes(f, block, block);
        EACH_INST (inst, block)
            emit_inst(&emitter, inst);
    }
    emit(compiler, ".end%s\n", kind);
    map_clear(compiler, &emitter.names);
}
