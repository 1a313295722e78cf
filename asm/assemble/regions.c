// `.region` and `.endregion`, which are a pair of marker instructions.
#include "asm/assemble/assembler.h"

static void emit_marker(struct assembler *as, const char *mnemonic, struct asm_name *region,
                        struct asm_location location) {
    struct asm_expression operand = {ASM_EXPRESSION_STRING, .location = location, .name = region};
    struct asm_statement marker = {asm_intern_text(as->session, mnemonic), location, 1,
                                   .operands = &operand};
    as_instruction(as, &marker, marker.head->keyword);
}

// A string, or a bare name for one.
static struct asm_name *region_name(struct assembler *as, const struct asm_expression *node) {
    struct scoped_name name;
    if (node->kind == ASM_EXPRESSION_STRING)
        return node->name;
    if (!as_name_of(as, node, &name))
        return NULL;
    const struct asm_binding *binding = as_find(as, name);
    return binding && binding->value.kind == ASM_VALUE_STRING ? binding->value.string : name.name;
}

void as_region(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct asm_name *name = statement->broken ? NULL : region_name(as, statement->operands);
    isa_push(as->pool, &as->regions, {name, 0, asm_save_site(as->session, statement->location)});
    if (name)
        emit_marker(as, "region", name, statement->location);
}

void as_endregion(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    if (!as->regions.count) {
        asm_error(as->session, statement->location, ".endregion has no .region to close");
        return;
    }
    struct asm_name *name = as->regions.items[--as->regions.count].name;
    struct asm_name *given = statement->operands ? region_name(as, statement->operands) : NULL;
    if (name && given && given != name)
        asm_error(as->session, statement->operands->location, "the open region is '%s'",
                  name->text);
    if (name)
        emit_marker(as, "endregion", name, statement->location);
}
