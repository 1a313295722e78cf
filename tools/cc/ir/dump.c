// The IR as text, for --dump. A value's letter is its class: s, v or p.
#include "tools/cc/ir/ir.h"
#include "tools/cc/program.h"

static const char *const op_names[] = {
    [OP_PHI] = "phi",          [OP_ANY] = "any",       [OP_SOME] = "some",
    [OP_ACTIVE] = "active",    [OP_FIRST] = "first",   [OP_GET] = "get",
    [OP_SET] = "set",          [OP_LOAD] = "load",     [OP_STORE] = "store",
    [OP_SNIPPET] = "snippet",  [OP_ENTRY] = "entry",   [OP_CALL] = "call",
    [OP_RESULT] = "result",    [OP_COPY] = "copy",     [OP_SYNC] = "sync",
    [OP_JUMP] = "jump",        [OP_BRANCH] = "branch", [OP_LOOP] = "loop",
    [OP_END_LOOP] = "endloop", [OP_RETURN] = "return",
};

static const char *const function_names[] = {
#define FUNCTION(name) #name,
#include "isa/functions.def"
};

static void dump_value(const struct inst *value) {
    char name[ISA_REGISTER_NAME_BYTES];
    if (value->op == OP_NEGATED) {
        fputc('!', stderr);
        dump_value(value->args[0]);
    } else if (value->op == OP_UNDEFINED) {
        fputs("undefined", stderr);
    } else if (value->op == OP_REGISTER) {
        fputs(isa_register_name(value->number, name), stderr);
    } else if (value->op != OP_CONSTANT) {
        fprintf(stderr, "%c.%u", "psv"[class_of(value)], value -> id);
    } else if (value->symbol) {
        fprintf(stderr, "%s%+d", value->symbol->name, (int)value->number);
    } else {
        fprintf(stderr, value->boolean ? value->number ? "true" : "false" : "%d",
                (int)value->number);
    }
}

static void dump_inst(const struct inst *inst) {
    char mnemonic[ISA_MNEMONIC_BYTES];
    fputs("    ", stderr);
    if (inst->has_result) {
        dump_value(inst);
        fputs(" = ", stderr);
    }
    fputs(inst->form                  ? isa_mnemonic(inst->form, inst->suffix, mnemonic)
          : inst->op == OP_ARITHMETIC ? function_names[inst->function]
                                      : op_names[inst->op],
          stderr);
    if (inst->op == OP_RESULT || inst->op == OP_GET || inst->op == OP_SET)
        fprintf(stderr, " #%u", inst->number);
    EACH_USE (use, inst) {
        fputs(use == &GUARD(inst) ? " @" : use == &KEPT(inst) ? " keeping " : " ", stderr);
        dump_value(*use);
    }
    if (inst->op >= OP_JUMP)
        ISA_EACH (to, &inst->block->successors)
            fprintf(stderr, " b%u", (*to)->id);
    if (inst->text || inst->name)
        fprintf(stderr, "  ; %s", inst->text ? inst->text : inst->name);
    fputc('\n', stderr);
}

void dump(struct function *f, const char *pass) {
    if (!wants_dump(f->compiler, pass))
        return;
    fprintf(stderr, "==== %s after %s\n", f->variant->symbol->name, pass);
    EACH_BLOCK (block, f) {
        fprintf(stderr, "b%u: %s%s%s%s", block->id, block->name,
                block->diverges ? ", diverges" : "", block->is_join ? ", joins" : "",
                block->predecessors.count ? ", from" : "");
        ISA_EACH (from, &block->predecessors)
            fprintf(stderr, " b%u", (*from)->id);
        fputc('\n', stderr);
        EACH_INST (inst, block)
            if (inst->op != OP_NOTE)
                dump_inst(inst);
    }
}
