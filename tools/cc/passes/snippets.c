// Inline assembly joins the IR, so that it is simplified, predicated, scheduled and given registers
// like any other code. Each register of the assembled text maps to the value that it holds so far.
#include "isa/instruction.h"
#include "tools/cc/passes/passes.h"
#include "tools/cc/passes/snippet.h"

struct expansion {
    struct function *f;
    const struct isa_program *program;
    struct inst *values[ISA_REGISTER_CODES];
    struct region regions[ISA_REGISTER_CODES];
};

static struct inst *read_register(struct expansion *expansion, unsigned code) {
    struct function *f = expansion->f;
    if (isa_register_class(code) == ISA_CLASS_NEGATED)
        return OP1(f, not, read_register(expansion, code - ISA_NEGATED));
    if (expansion->values[code])
        return expansion->values[code];
    if (f->variant->signature.single_core && (code == ISA_CORE || code == ISA_CORES))
        return constant(f, code == ISA_CORES);
    bool is_special = isa_register_class(code) & (ISA_CLASS_UNIFORM | ISA_CLASS_POSITION);
    return is_special || code == ISA_SP || code == LRM_STACK_POINTER
               ? special(f, code)
               : undefined(f, isa_is_predicate(code));
}

static struct inst *read_part(struct expansion *expansion, struct isa_value part) {
    return part.is_constant ? constant(expansion->f, part.constant)
                            : read_register(expansion, part.reg);
}

static struct inst *read_operand(struct expansion *expansion, const struct isa_instruction *source,
                                 unsigned index) {
    return index < isa_operand_count(source->form)
               ? read_part(expansion, source->operands[index].part[0])
               : NULL;
}

static struct inst *expand_arithmetic(struct expansion *expansion,
                                      const struct isa_instruction *source) {
    struct function *f = expansion->f;
    enum isa_function function = source->form->function;
    struct inst *a = read_operand(expansion, source, 1), *b = read_operand(expansion, source, 2),
                *c = read_operand(expansion, source, 3);
    struct inst *value = function == ISA_FUNCTION_mad   ? OP2(f, add, OP2(f, mul, a, b), c)
                         : function == ISA_FUNCTION_sel ? OP3(f, sel, to_boolean(f, a), b, c)
                                                        : arithmetic(f, function, a, b, c);
    value = source->form->operands[0] == ISA_OPERAND_PD ? to_boolean(f, value) : to_word(f, value);
    return source->guard == ISA_ALWAYS ? value
                                       : OP3(f, sel, read_register(expansion, source->guard), value,
                                             read_operand(expansion, source, 0));
}

static struct inst *expand_vote(struct expansion *expansion, const struct isa_instruction *source) {
    struct function *f = expansion->f;
    enum isa_vote vote = isa_suffix_of(source)->first;
    struct inst *predicate = read_operand(expansion, source, 1);
    struct inst *any = build_any(f, vote == ISA_VOTE_ALL ? OP1(f, not, predicate) : predicate);
    return to_word(f, vote == ISA_VOTE_ANY ? any : OP1(f, not, any));
}

static void note_region(struct expansion *expansion, struct inst *inst, enum space space,
                        const struct isa_operand *operand) {
    struct region region = expansion->regions[operand->part[0].reg];
    if (region.space == SPACE_LRM && space == SPACE_OCM)
        fail(expansion->f->compiler, inst->place,
             "this needs an array in OCM, but is given a local one; make the array static");
    struct region *own = space == SPACE_OCM ? &inst->region : &inst->local_region;
    if (region.space != space)
        region = (struct region){.space = space};
    if (own->space && region.object)
        inst->second_local = region.object;
    else
        *own = region;
}

static void copy_operand(struct expansion *expansion, struct inst *inst,
                         const struct isa_instruction *source, unsigned index) {
    const struct isa_value *parts = source->operands[index].part;
    enum isa_role role = isa_operand_role(source->form, index);
    if (role == ISA_ROLE_STRING)
        inst->text = expansion->program->strings + parts[0].constant;
    else if (role != ISA_ROLE_RESULT)
        OPERAND(inst, index) = read_part(expansion, parts[0]);
    if (role == ISA_ROLE_DDR)
        SECOND_PART(inst, index) = read_part(expansion, parts[1]);
    if (role == ISA_ROLE_LRM || role == ISA_ROLE_OCM) {
        OPERAND(inst, index) =
            OP2(expansion->f, add, OPERAND(inst, index), read_part(expansion, parts[1]));
        note_region(expansion, inst, role == ISA_ROLE_OCM ? SPACE_OCM : SPACE_LRM,
                    &source->operands[index]);
    }
}

static struct inst *expand_other(struct expansion *expansion,
                                 const struct isa_instruction *source) {
    struct function *f = expansion->f;
    bool is_alone = f->variant->signature.single_core && source->form->action == ISA_ACTION_BARRIER;
    struct inst *inst =
        new_machine(f, is_alone ? form_at(OPCODE_DMA_WAIT) : source->form, source->suffix);
    for (unsigned i = 0; i < isa_operand_count(source->form); i++)
        copy_operand(expansion, inst, source, i);
    if (source->guard != ISA_ALWAYS)
        GUARD(inst) = read_register(expansion, source->guard);
    if (inst->has_result && (GUARD(inst) || source->form->action == ISA_ACTION_MAC))
        KEPT(inst) = read_operand(expansion, source, 0);
    return insert(f, inst);
}

static void expand_instruction(struct expansion *expansion, const struct isa_instruction *source) {
    enum isa_action action = source->form->action;
    if (action >= ISA_ACTION_JUMP && action <= ISA_ACTION_END_LOOP)
        fail(
            expansion->f->compiler, expansion->f->place,
            "asm cannot branch, loop or call; write that part in C, or as a function in a .s file");
    struct inst *value = action == ISA_ACTION_ARITHMETIC ? expand_arithmetic(expansion, source)
                         : action == ISA_ACTION_VOTE     ? expand_vote(expansion, source)
                                                         : expand_other(expansion, source);
    uint8_t written = isa_register_use(source).written;
    if (written != ISA_ZERO) {
        expansion->values[written] = value;
        expansion->regions[written] = (struct region){0};
    }
}

static void bind_inputs(struct expansion *expansion, struct inst *inst) {
    const struct snippet *snippet = inst->snippet;
    for (unsigned i = snippet->outputs; i < snippet->count; i++) {
        unsigned code = snippet->operands[i].code;
        struct inst *value = inst->args[i - snippet->outputs];
        if (code == ISA_ZERO)
            continue;
        expansion->values[code] = isa_is_predicate(code) ? to_boolean(expansion->f, value)
                                  : code < ISA_V0        ? insist_uniform(expansion->f, value)
                                                         : value;
        expansion->regions[code] = snippet->operands[i].region;
    }
}

// Gives the instruction that follows the snippet and its results.
static struct inst *expand(struct function *f, struct inst *inst) {
    build_before(f, inst);
    struct expansion expansion = {.f = f, .program = assemble_snippet(f, inst)};
    bind_inputs(&expansion, inst);
    if (inst->snippet->touches_memory && expansion.program->code_words == 1)
        insert(f, new_inst(f, OP_SYNC, 0));
    for (size_t i = 0; i + 1 < expansion.program->code_words; i++) { // all but the closing halt
        struct isa_instruction source;
        if (!isa_decode(expansion.program->code[i], ISA_CODE_BASE, &source))
            fail(f->compiler, inst->place, "this asm holds an illegal instruction");
        expand_instruction(&expansion, &source);
    }
    while (inst->next->op == OP_RESULT) {
        struct inst *result = inst->next;
        struct inst *value =
            to_word(f, read_register(&expansion, inst->snippet->operands[result->number].code));
        replace(result, result->varying ? value : insist_uniform(f, value));
    }
    struct inst *next = inst->next;
    unlink_inst(inst);
    return next;
}

static void insist_on_scalars(struct function *f, struct inst *inst) {
    build_before(f, inst);
    for (unsigned i = 1; inst->op == OP_CALL && inst->call->registers && i < inst->arg_count; i++)
        if (assembly_letter(inst->call->registers, i - 1) != 'v')
            inst->args[i] = insist_uniform(f, inst->args[i]);
    for (unsigned i = 0; inst->op == OP_RETURN && i < inst->arg_count; i++)
        if (f->variant->convention.results[i] < ISA_V0)
            inst->args[i] = insist_uniform(f, inst->args[i]);
}

void expand_snippets(struct function *f) {
    EACH_BLOCK (block, f)
        for (struct inst *inst = block->first; inst;) {
            resolve_operands(inst);
            insist_on_scalars(f, inst);
            inst = inst->op == OP_SNIPPET ? expand(f, inst) : inst->next;
        }
    resolve_uses(f);
}
