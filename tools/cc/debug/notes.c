// Each note becomes a marker: "the PEs that are on give this variable the value in that register".
#include "tools/cc/debug/tables.h"

#include <string.h>

// NULL for a variable of the library's, or one that Clang made up.
static struct debug_variable *variable_for(struct compiler *compiler, const struct inst *inst) {
    LLVMMetadataRef node = inst->note->variable;
    if (!node || !inst->place || users_line(inst->place) != inst->place)
        return NULL;
    unsigned scope = scope_number(compiler, LLVMDIVariableGetScope(node),
                                  LLVMDILocationGetInlinedAt(inst->place));
    unsigned number = variable_number(compiler, node, scope);
    return number ? &compiler->debug->variables.items[number - 1] : NULL;
}

// Without optimisation the note reads its value and its mask, as any instruction does.
static int mask_of(const struct function *f, const struct inst *inst) {
    return GUARD(inst) && register_of(GUARD(inst)) != NO_REGISTER ? register_of(GUARD(inst))
                                                                  : mask_at(f, inst);
}

// NULL if the value is not to be had.
static const char *place_of(struct function *f, const struct inst *inst) {
    struct inst *value = inst->arg_count ? inst->args[0] : resolve(inst->note->value);
    if (!value || value->op == OP_UNDEFINED || mask_of(f, inst) == NO_REGISTER)
        return NULL;
    int reg = inst->arg_count ? register_of(value) : register_before(f, value, inst);
    if (reg == NO_REGISTER && value->op != OP_CONSTANT)
        return NULL;
    return reg == NO_REGISTER ? value_text(f, value) : register_text(f, reg);
}

static void survey_note(struct function *f, const struct inst *inst) {
    struct debug_variable *variable = variable_for(f->compiler, inst);
    if (!variable)
        return;
    if (inst->note->home)
        variable->home = inst->note->home;
    else if (variable->home && strcmp(variable->home, "tensor") == 0) // the parameter is assigned
        variable->home = NULL;
    if (inst->note->is_address && !variable->is_indirect) {
        variable->is_indirect = true;
        variable->type = reference_number(f->compiler, variable->type);
    }
    variable->has_markers = variable->has_markers || place_of(f, inst);
}

// They stand in the function, since the end of the file cannot name a kernel's buffers.
static void emit_homes(struct compiler *compiler) {
    struct debug_tables *tables = compiler->debug;
    for (; tables->homes_written < tables->variables.count; tables->homes_written++) {
        const struct debug_variable *variable = &tables->variables.items[tables->homes_written];
        if (variable->home)
            emit(compiler, "        .debug_home %zu, %s\t; %s\n", tables->homes_written + 1,
                 variable->home, metadata_text(compiler, variable->node, VARIABLE_NAME));
    }
}

void survey_notes(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->op == OP_NOTE)
                survey_note(f, inst);
    emit_homes(f->compiler);
}

// Whether it can be seen at once that the variable has no value to lose.
static bool has_no_value(const struct debug_variable *variable, const struct inst *inst) {
    const struct inst *loss = variable->last_loss;
    if (loss)
        return loss->block == inst->block && loss->mask == inst->mask &&
               loss->note->offset == inst->note->offset && loss->note->bytes == inst->note->bytes;
    return !variable->has_begun && !inst->block->loop;
}

// `place` may be NULL.
static void emit_marker(struct function *f, const struct inst *inst, const char *place, int mask) {
    struct compiler *compiler = f->compiler;
    const struct note *note = inst->note;
    struct debug_variable *variable = variable_for(compiler, inst);
    if (!variable || variable->home || !variable->has_markers ||
        note->is_address != variable->is_indirect)
        return;
    if (!place && has_no_value(variable, inst))
        return;
    variable->last_loss = place ? NULL : inst;
    variable->has_begun = true;
    bool is_whole =
        !note->offset &&
        (!note->bytes || note->bytes >= compiler->debug->types.items[variable->type - 1].bytes);
    emit_mask(f, mask);
    compiler->debug->ends_in_marker = true;
    emit(compiler, "        .debug_%s %td, %s%s\t; %s\n",
         note->restates && place ? "still" : "value",
         variable - compiler->debug->variables.items + 1, place ? place : "none",
         is_whole || !note->bytes ? "" : format(compiler, ", %u, %u", note->offset, note->bytes),
         metadata_text(compiler, note->variable, VARIABLE_NAME));
}

static bool sets_same_bytes(const struct inst *a, const struct inst *b) {
    return a->note->variable == b->note->variable && a->note->offset == b->note->offset &&
           a->note->bytes == b->note->bytes && resolve(a->mask) == resolve(b->mask) &&
           LLVMDILocationGetInlinedAt(a->place) == LLVMDILocationGetInlinedAt(b->place);
}

// By one of the notes that start at `first`.
static bool is_overwritten(const struct inst *note, const struct inst *first) {
    enum { MOST_LOOKED_AT = 64 };
    for (unsigned i = 0; i < MOST_LOOKED_AT && first->op == OP_NOTE; i++, first = first->next)
        if (sets_same_bytes(first, note))
            return true;
    return false;
}

void debug_note(struct function *f, const struct inst *note) {
    if (!is_overwritten(note, note->next))
        emit_marker(f, note, place_of(f, note), mask_of(f, note));
}

// The block often starts by giving the variable the value of a phi, and then nothing is lost.
void debug_bypassed_note(struct function *f, const struct inst *note, const struct block *block) {
    if (!is_overwritten(note, block->first))
        emit_marker(f, note, NULL, NO_REGISTER);
}
