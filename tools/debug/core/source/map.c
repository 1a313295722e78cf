#include "tools/debug/core/source/map.h"

#include <string.h>

// Running off the end is shown at the last instruction.
static uint32_t address_of(const struct emu_code *code, uint32_t pc) {
    return emu_code_address(pc == code->count && pc ? pc - 1 : pc);
}

static int32_t parent_of(const struct emu_code *code, int32_t expansion) {
    return code->program->expansions[expansion].parent;
}

int32_t map_expansion(const struct emu_code *code, uint32_t pc) {
    const struct isa_line *row = isa_program_line(code->program, address_of(code, pc));
    return row ? row->expansion : ISA_NO_INDEX;
}

bool map_is_within(const struct emu_code *code, int32_t inner, int32_t outer) {
    while (inner != outer && inner != ISA_NO_INDEX)
        inner = parent_of(code, inner);
    return inner == outer;
}

int32_t map_common_expansion(const struct emu_code *code, int32_t a, int32_t b) {
    while (!map_is_within(code, b, a))
        a = parent_of(code, a);
    return a;
}

struct statement map_statement(const struct emu_code *code, uint32_t pc, int32_t expansion) {
    const struct isa_line *row = isa_program_line(code->program, address_of(code, pc));
    if (!row)
        return (struct statement){.callee = ISA_NO_INDEX};
    struct statement statement = {row->file, row->line, ISA_NO_INDEX};
    for (int32_t link = row->expansion; link != expansion && link != ISA_NO_INDEX;
         link = parent_of(code, link)) {
        const struct isa_expansion *call = &code->program->expansions[link];
        statement = (struct statement){call->file, call->line, link};
    }
    return statement;
}

bool map_starts_statement(const struct emu_code *code, uint32_t pc, int32_t expansion) {
    if (pc == 0 || pc >= code->count)
        return true;
    struct statement here = map_statement(code, pc, expansion);
    int32_t before = map_expansion(code, pc - 1);
    if (here.callee != ISA_NO_INDEX)
        return !map_is_within(code, before, here.callee);
    struct statement previous = map_statement(code, pc - 1, before);
    return before != expansion || !here.file || !previous.file || previous.line != here.line ||
           strcmp(previous.file, here.file) != 0;
}

struct range map_statement_range(const struct emu_code *code, uint32_t pc, int32_t expansion) {
    struct range range = {pc, pc + 1};
    while (!map_starts_statement(code, range.first, expansion))
        range.first--;
    while (range.end < code->count &&
           map_is_within(code, map_expansion(code, range.end), expansion) &&
           !map_starts_statement(code, range.end, expansion))
        range.end++;
    return range;
}

// Such a macro may well declare the routine, and then there is no call in it to step over.
static bool holds_whole_routine(const struct emu_code *code, uint32_t pc, int32_t expansion) {
    struct range routine = map_routine_range(code, pc);
    return pc == routine.first &&
           map_is_within(code, map_expansion(code, routine.end - 1), expansion);
}

int32_t map_arrival(const struct emu_code *code, uint32_t pc, int32_t from) {
    int32_t expansion = map_expansion(code, pc);
    while (pc < code->count && !map_is_within(code, from, expansion) &&
           map_starts_statement(code, pc, parent_of(code, expansion)) &&
           !holds_whole_routine(code, pc, expansion))
        expansion = parent_of(code, expansion);
    return expansion;
}

const struct isa_symbol *map_routine(const struct emu_code *code, uint32_t pc) {
    const struct isa_program *program = code->program;
    const struct isa_symbol *best = NULL;
    for (size_t i = 0; i < program->symbol_count; i++) {
        const struct isa_symbol *symbol = &program->symbols[i];
        if (symbol->space == ISA_SPACE_CODE &&
            address_of(code, pc) - symbol->address < symbol->size &&
            (!best || symbol->size < best->size))
            best = symbol;
    }
    return best;
}

struct range map_routine_range(const struct emu_code *code, uint32_t pc) {
    const struct isa_symbol *routine = map_routine(code, pc);
    uint32_t first = routine ? emu_code_index(routine->address) : UINT32_MAX;
    if (!routine || first > pc)
        return (struct range){0, code->count};
    uint32_t end = first + routine->size / ISA_WORD_BYTES;
    return (struct range){first, end < code->count ? end : code->count};
}

const char *map_frame_name(const struct emu_code *code, uint32_t pc, int32_t expansion) {
    if (expansion != ISA_NO_INDEX)
        return code->program->expansions[expansion].macro;
    const struct isa_scope *scopes = code->program->source.scopes.items;
    uint32_t body = map_c_body(code, pc);
    for (int32_t i = body == UINT32_MAX ? ISA_NO_INDEX : map_span(code, body)->scope;
         i != ISA_NO_INDEX; i = scopes[i].parent)
        if (scopes[i].kind == ISA_SCOPE_FUNCTION)
            return scopes[i].name;
    const struct isa_symbol *routine = map_routine(code, pc);
    return routine ? routine->name : "??";
}

uint32_t map_target(const struct emu_code *code, uint32_t pc) {
    const struct isa_instruction *instruction = &code->ops[pc].instruction;
    for (unsigned i = 0; instruction->form && instruction->form->operands[i]; i++)
        if (isa_operand_role(instruction->form, i) == ISA_ROLE_LABEL)
            return emu_code_index(instruction->operands[i].part[0].constant);
    enum isa_action action = map_action(code, pc);
    return action == ISA_ACTION_JUMP || action == ISA_ACTION_CALL ? MAP_ANY_TARGET : MAP_NO_TARGET;
}

const struct isa_span *map_span(const struct emu_code *code, uint32_t pc) {
    return isa_source_span(&code->program->source, emu_code_index(address_of(code, pc)));
}

bool map_is_c(const struct emu_code *code, uint32_t pc) {
    return map_span(code, pc)->scope != ISA_NO_INDEX &&
           isa_program_line(code->program, address_of(code, pc));
}

uint32_t map_c_body(const struct emu_code *code, uint32_t pc) {
    struct range routine =
        map_is_compiled(code, pc) ? map_routine_range(code, pc) : (struct range){0};
    for (pc = routine.first; pc < routine.end; pc++)
        if (map_is_c(code, pc))
            return pc;
    return UINT32_MAX;
}

bool map_is_on_line(const struct emu_code *code, uint32_t pc, int32_t expansion,
                    struct statement line) {
    struct statement here = map_statement(code, pc, expansion);
    return here.line == line.line && here.file && line.file && strcmp(here.file, line.file) == 0 &&
           map_is_within(code, map_expansion(code, pc), expansion);
}
