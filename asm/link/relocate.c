// Applies relocations, with the assembler's own operators and range checks.
#include "asm/common/code.h"
#include "asm/expression/operators.h"
#include "asm/link/link.h"

#include <elf.h>
#include <stdlib.h>

struct machine {
    struct asm_linker *linker;
    int section;
    int64_t stack[ASM_MAX_EXPRESSION_DEPTH + 16]; // a large constant takes a few entries of its own
    size_t depth;
    bool used_address; // in OCM or LRM, by the expression in hand
    epu_error error;
};

static bool is_target(const struct isa_object *program, const struct isa_relocation *relocation) {
    if (relocation->type < ISA_RELOCATION_OPERAND)
        return false;
    const struct isa_form *form =
        &isa_forms[*isa_object_word(program, relocation->offset) % ISA_OPCODES];
    return isa_operand_role(form, (relocation->type - ISA_RELOCATION_OPERAND) / 2) ==
           ISA_ROLE_LABEL;
}

static bool symbol_value(struct machine *machine, const struct isa_relocation *relocation,
                         int64_t *value) {
    const struct isa_object *program = machine->linker->program;
    const struct isa_object_symbol *symbol = &program->symbols.items[relocation->symbol];
    if (relocation->type == ISA_RELOCATION_SIZE) {
        *value = (int64_t)symbol->size + relocation->addend;
        return true;
    }
    *value = symbol->value + relocation->addend;
    machine->used_address |=
        symbol->section > ISA_SECTION_TEXT && symbol->section != ISA_SECTION_STRINGS;
    if (symbol->section == ISA_SECTION_TEXT && !is_target(program, relocation)) {
        int64_t offset = symbol->type == STT_SECTION ? *value : symbol->value;
        const struct isa_unit *unit = isa_object_unit(program, (uint32_t)offset);
        if (unit && (unit->start == offset || unit->kind == ISA_UNIT_LOOSE))
            machine->linker->address_taken[unit - program->units.items] = true;
    } else if (symbol->section > ISA_SECTION_TEXT && is_target(program, relocation)) {
        return isa_fail(&machine->error, "the target of a jump must be code, and '%s' is data",
                        symbol->name);
    }
    *value += symbol->section < 0 ? 0 : program->sections.items[symbol->section].address;
    return true;
}

static bool malformed(struct machine *machine) {
    return isa_fail(&machine->error, "the file is damaged (in its relocations)");
}

static bool store(struct machine *machine, const struct isa_relocation *relocation, int64_t value) {
    return asm_patch(machine->linker->program, machine->section, relocation->offset,
                     relocation->type, (uint32_t)relocation->addend, value, &machine->error);
}

static bool run(struct machine *machine, const struct isa_relocation *relocation) {
    int64_t value;
    if (relocation->type == ISA_RELOCATION_OPERATOR) {
        if (machine->depth < 2 || (uint32_t)relocation->addend >= ASM_OPERATORS)
            return malformed(machine);
        int64_t *top = &machine->stack[--machine->depth - 1];
        return asm_operate((enum asm_operator)relocation->addend, top[0], top[1], top,
                           &machine->error);
    }
    if (relocation->type < ISA_RELOCATION_OPERATOR) {
        if (machine->depth == ISA_COUNT(machine->stack))
            return malformed(machine);
        return symbol_value(machine, relocation, &machine->stack[machine->depth++]);
    }
    if (machine->depth > 1)
        return malformed(machine);
    if (machine->depth)
        return store(machine, relocation, machine->stack[--machine->depth]);
    return symbol_value(machine, relocation, &value) && store(machine, relocation, value);
}

// Tells the checker which buffer an operand's constant points into.
static void add_reference(struct asm_linker *linker, const struct isa_relocation *relocation) {
    struct isa_object *program = linker->program;
    bool is_one_buffer = program->symbols.items[relocation->symbol].type == STT_OBJECT;
    isa_push(&linker->session->pool, &program->references,
             {relocation->offset, is_one_buffer ? (int32_t)relocation->symbol : ISA_NO_INDEX,
              (uint8_t)((relocation->type - ISA_RELOCATION_OPERAND) / 2)});
}

static int compare_references(const void *left, const void *right) {
    const struct isa_reference *a = left, *b = right;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : a->operand - b->operand;
}

void asm_relocate(struct asm_linker *linker) {
    struct asm_session *session = linker->session;
    struct machine machine = {.linker = linker};
    linker->program->references.count = 0;
    linker->address_taken = isa_pool_array(&session->pool, bool, linker->program->units.count);
    for (machine.section = ISA_SECTION_TEXT; machine.section <= ISA_SECTION_DATA;
         machine.section++) {
        bool failed = false; // the rest of a failed expression is skipped
        ISA_EACH (relocation, &linker->program->sections.items[machine.section].relocations) {
            if (!failed && (failed = !run(&machine, relocation)))
                asm_error_at(session, session->sites.items[relocation->site], "%s",
                             machine.error.message);
            if (relocation->type >= ISA_RELOCATION_OPERAND && machine.used_address)
                add_reference(linker, relocation);
            if (relocation->type > ISA_RELOCATION_OPERATOR) {
                failed = machine.used_address = false;
                machine.depth = 0;
            }
        }
    }
    if (linker->program->references.count)
        qsort(linker->program->references.items, linker->program->references.count,
              sizeof(struct isa_reference), compare_references);
}
