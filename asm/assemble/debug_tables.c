// The tables of types, scopes and variables. Each numbers its entries from 1, in order.
#include "asm/assemble/debug.h"

enum { MOST_OPERANDS = 5 };

// A statement's operands, and NULL for those that it leaves out.
struct operands {
    const struct asm_expression *at[MOST_OPERANDS];
};

static struct operands operands_of(const struct asm_statement *statement) {
    struct operands operands = {0};
    const struct asm_expression *node = statement->operands;
    for (size_t i = 0; node && i < MOST_OPERANDS; node = node->next)
        operands.at[i++] = node;
    return operands;
}

static bool is_next(struct assembler *as, const struct asm_expression *node, size_t count) {
    int64_t number;
    return asm_integer_of(&as->evaluator, node, &number) &&
           (number == (int64_t)count + 1 ||
            asm_fail(as->session, node->location,
                     "entries are numbered in order, so this one is %zu", count + 1));
}

static bool name_of(struct assembler *as, const struct asm_expression *node, const char **text) {
    const struct asm_name *name = as_string_of(as, node);
    *text = name ? name->text : "";
    return name;
}

// An operand that is left out is 0.
static bool number_of(struct assembler *as, const struct asm_expression *node, const char *what,
                      uint32_t greatest, uint32_t *number) {
    int64_t value = 0;
    bool is_sound = !node || asm_bounded_of(&as->evaluator, node, what, 0, greatest, &value);
    *number = (uint32_t)value;
    return is_sound;
}

// ---- Types

static void report_fault(struct assembler *as, const struct asm_statement *statement,
                         const char *fault) {
    if (fault && !as->session->faults)
        asm_error(as->session, statement->location, "%s", fault);
}

void as_debug_type(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    static const char *const kinds[] = {"void",   "signed", "unsigned", "bool",      "float",
                                        "fixed",  "enum",   "pointer",  "reference", "array",
                                        "struct", "union",  "function", "alias",     NULL};
    struct isa_source *source = &as->object->source;
    struct operands operands = operands_of(statement);
    const struct asm_expression *last = operands.at[4];
    int kind = as_debug_word(operands.at[1], kinds);
    struct isa_type type = {"", kind < 0 ? ISA_TYPE_VOID : (enum isa_type_kind)kind,
                            .of_index = ISA_NO_INDEX,
                            .first_member = (uint32_t)source->members.count};
    if (kind < 0)
        asm_error(as->session, operands.at[1]->location,
                  "expected void, signed, unsigned, bool, float, fixed, enum, pointer, reference, "
                  "array, struct, union, function or alias");
    if (is_next(as, statement->operands, source->types.count) &&
        name_of(as, operands.at[2], &type.name) &&
        number_of(as, operands.at[3], "the size", UINT32_MAX, &type.bytes) && last) {
        if (kind == ISA_TYPE_FIXED)
            number_of(as, last, "the fraction bits", 63, &type.fraction_bits);
        else
            as_debug_index(as, last, DEBUG_TYPES, 0, &type.of_index);
    }
    isa_push(as->pool, &source->types, type);
    report_fault(as, statement, isa_source_type_fault(source, source->types.count - 1));
}

static void add_member(struct assembler *as, const struct asm_statement *statement,
                       struct isa_member member, bool is_enumerator) {
    struct isa_source *source = &as->object->source;
    struct isa_type *type =
        source->types.count ? &source->types.items[source->types.count - 1] : NULL;
    if (!type || (is_enumerator ? type->kind != ISA_TYPE_ENUM
                                : type->kind != ISA_TYPE_STRUCT && type->kind != ISA_TYPE_UNION)) {
        asm_error(as->session, statement->location, "%s must follow the .debug_type of %s",
                  statement->head->text, is_enumerator ? "an enum" : "a struct or union");
        return;
    }
    isa_push(as->pool, &source->members, member);
    type->member_count++;
    report_fault(as, statement, isa_source_member_fault(source, source->types.count - 1, &member));
}

void as_debug_member(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct operands operands = operands_of(statement);
    struct isa_member member = {0};
    uint32_t offset, first_bit;
    if (!name_of(as, operands.at[0], &member.name) ||
        !as_debug_index(as, operands.at[1], DEBUG_TYPES, 1, &member.type_index) ||
        !number_of(as, operands.at[2], "the offset", UINT32_MAX, &offset) ||
        !number_of(as, operands.at[3], "the number of bits", 64, &member.bits) ||
        !number_of(as, operands.at[4], "the first bit", 7, &first_bit))
        return;
    member.value = (int64_t)offset * 8 + first_bit;
    add_member(as, statement, member, false);
}

void as_debug_enumerator(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct isa_member member = {.type_index = ISA_NO_INDEX};
    if (name_of(as, statement->operands, &member.name) &&
        asm_integer_of(&as->evaluator, statement->operands->next, &member.value))
        add_member(as, statement, member, true);
}

// ---- Scopes and variables

void as_debug_function(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct isa_source *source = &as->object->source;
    struct isa_scope scope = {"", ISA_SCOPE_FUNCTION, .parent = ISA_NO_INDEX};
    if (is_next(as, statement->operands, source->scopes.count))
        name_of(as, statement->operands->next, &scope.name);
    isa_push(as->pool, &source->scopes, scope);
}

static void read_call(struct assembler *as, struct operands operands, struct isa_scope *scope) {
    uint16_t source =
        name_of(as, operands.at[2], &scope->name) ? as_numbered_file(as, operands.at[3]) : 0;
    if (source && number_of(as, operands.at[4], "the line", INT32_MAX, &scope->line))
        scope->file = as_file_index(as, source);
}

void as_debug_inner_scope(struct assembler *as, const struct asm_statement *statement, int kind) {
    struct isa_source *source = &as->object->source;
    struct operands operands = operands_of(statement);
    struct isa_scope scope = {"", .kind = (enum isa_scope_kind)kind};
    if (is_next(as, statement->operands, source->scopes.count) &&
        as_debug_index(as, operands.at[1], DEBUG_SCOPES, 1, &scope.parent) &&
        (scope.parent < (int32_t)source->scopes.count ||
         asm_fail(as->session, operands.at[1]->location, "a scope must lie in an earlier one")) &&
        kind == ISA_SCOPE_INLINED)
        read_call(as, operands, &scope);
    isa_push(as->pool, &source->scopes, scope);
}

void as_debug_variable(struct assembler *as, const struct asm_statement *statement,
                       int is_parameter) {
    struct isa_source *source = &as->object->source;
    struct operands operands = operands_of(statement);
    struct isa_variable variable = {.is_parameter = is_parameter};
    if (is_next(as, statement->operands, source->variables.count) &&
        as_debug_index(as, operands.at[1], DEBUG_SCOPES, is_parameter, &variable.scope) &&
        name_of(as, operands.at[2], &variable.name) &&
        as_debug_index(as, operands.at[3], DEBUG_TYPES, 1, &variable.type))
        as_debug_place(as, operands.at[4], DEBUG_VARIABLES, &variable.home);
    isa_push(as->pool, &source->variables, variable);
}
