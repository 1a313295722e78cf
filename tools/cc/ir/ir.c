// Making, moving and replacing instructions.
#include "tools/cc/ir/ir.h"

enum { FIXED_USES = 2 }; // the guard and the kept value

struct inst *new_inst(struct function *f, enum op op, unsigned arg_count) {
    struct inst *inst = NEW(f->compiler, struct inst, 1);
    inst->op = op;
    inst->id = f->inst_count++;
    inst->uses = NEW(f->compiler, struct inst *, FIXED_USES + arg_count);
    inst->args = inst->uses + FIXED_USES;
    inst->arg_count = arg_count;
    if (!is_floating(inst)) {
        inst->place = f->place;
        inst->mask = f->mask;
    }
    return inst;
}

void set_arg_count(struct function *f, struct inst *inst, unsigned count) {
    struct inst **uses = NEW(f->compiler, struct inst *, FIXED_USES + count);
    for (unsigned i = 0; i < FIXED_USES + (count < inst->arg_count ? count : inst->arg_count); i++)
        uses[i] = inst->uses[i];
    inst->uses = uses;
    inst->args = uses + FIXED_USES;
    inst->arg_count = count;
}

struct inst *copy_inst(struct function *f, const struct inst *inst) {
    struct inst *copy = NEW(f->compiler, struct inst, 1);
    *copy = *inst;
    copy->id = f->inst_count++;
    copy->block = NULL;
    set_arg_count(f, copy, inst->arg_count);
    if (inst->op == OP_NOTE) {
        copy->note = NEW(f->compiler, struct note, 1);
        *copy->note = *inst->note;
    }
    return copy;
}

struct inst *insert(struct function *f, struct inst *inst) {
    inst->block = f->block;
    inst->next = f->before;
    inst->previous = f->before ? f->before->previous : f->block->last;
    *(inst->previous ? &inst->previous->next : &f->block->first) = inst;
    *(inst->next ? &inst->next->previous : &f->block->last) = inst;
    return inst;
}

void unlink_inst(struct inst *inst) {
    *(inst->previous ? &inst->previous->next : &inst->block->first) = inst->next;
    *(inst->next ? &inst->next->previous : &inst->block->last) = inst->previous;
    inst->block = NULL;
}

void replace(struct inst *inst, struct inst *value) {
    unlink_inst(inst);
    inst->replacement = value;
    if (!value->name && !is_floating(value))
        value->name = inst->name;
}

struct inst *resolve(struct inst *value) {
    struct inst *end = value;
    while (end && end->replacement)
        end = end->replacement;
    while (value != end) {
        struct inst *next = value->replacement;
        value->replacement = end;
        value = next;
    }
    if (end && end->op == OP_NEGATED)
        end->args[0] = resolve(end->args[0]);
    return end;
}

void resolve_operands(struct inst *inst) {
    EACH_USE (use, inst)
        *use = resolve(*use);
}

void resolve_uses(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            resolve_operands(inst);
}

void count_uses(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            inst->use_count = 0;
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            EACH_USE (use, inst)
                ((*use)->op == OP_NEGATED ? (*use)->args[0] : *use)->use_count++;
}

void build_before(struct function *f, struct inst *inst) {
    f->block = inst->block;
    f->before = inst;
    f->place = inst->place;
    f->mask = inst->mask;
}

void build_at_end(struct function *f, struct block *block) {
    f->block = block;
    f->before = NULL;
}

static struct inst *floating(struct function *f, enum op op, bool boolean, void *object,
                             uint32_t number) {
    uintptr_t key = (uintptr_t)number << 8 | op << 1 | boolean;
    void **slot = map_slot(f->compiler, &f->floating, (uintptr_t)object, key);
    if (!*slot) {
        struct inst *value = *slot = new_inst(f, op, op == OP_NEGATED);
        value->boolean = boolean;
        value->number = number;
        value->symbol = op == OP_CONSTANT ? object : NULL;
        value->varying = op == OP_NEGATED || (op == OP_REGISTER && isa_is_per_pe(number));
        if (op == OP_NEGATED)
            value->args[0] = object;
    }
    return *slot;
}

struct inst *constant(struct function *f, uint32_t number) {
    return floating(f, OP_CONSTANT, false, NULL, number);
}

struct inst *truth(struct function *f, bool value) {
    return floating(f, OP_CONSTANT, true, NULL, value);
}

struct inst *address_of(struct function *f, struct symbol *symbol, uint32_t offset) {
    return floating(f, OP_CONSTANT, false, symbol, offset);
}

struct inst *undefined(struct function *f, bool boolean) {
    return floating(f, OP_UNDEFINED, boolean, NULL, 0);
}

struct inst *special(struct function *f, unsigned code) {
    return code == ISA_ZERO ? constant(f, 0) : floating(f, OP_REGISTER, false, NULL, code);
}

struct inst *negated(struct function *f, struct inst *predicate) {
    return predicate->op == OP_NEGATED ? predicate->args[0]
                                       : floating(f, OP_NEGATED, true, predicate, 0);
}

struct inst *build_op(struct function *f, enum op op, struct inst *operand, bool boolean,
                      bool varying) {
    struct inst *inst = new_inst(f, op, operand != NULL);
    if (operand)
        inst->args[0] = operand;
    inst->has_result = true;
    inst->boolean = boolean;
    inst->varying = varying;
    return insert(f, inst);
}

struct inst *build_result(struct function *f, struct inst *source, unsigned number, bool varying) {
    struct inst *result = build_op(f, OP_RESULT, source, false, varying);
    result->number = number;
    return result;
}
