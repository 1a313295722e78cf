// Element types, and structs, which are names for the offsets in a record.
#include "asm/assemble/assembler.h"

#include <stdlib.h>
#include <string.h>

bool as_element_type(const struct asm_name *name, struct type *type) {
    const char *digits = name->text + 2;
    *type = (struct type){ISA_I32, -1, 4, 4};
    if (strncasecmp(name->text, "fx", 2) == 0 && name->length > 2 && name->length <= 4 &&
        strspn(digits, "0123456789") == name->length - 2) {
        type->fraction_bits = (int)strtol(digits, NULL, 10);
        return type->fraction_bits < 32;
    }
    for (unsigned i = 0; i <= ISA_F32; i++)
        if (strcasecmp(name->text, isa_element_name(i)) == 0) {
            type->element = i;
            type->size = type->alignment = isa_element_bits(i) / 8;
            return true;
        }
    return false;
}

bool as_type_of(struct assembler *as, const struct asm_expression *node, bool structs,
                struct type *type) {
    struct scoped_name name = {0};
    if (node->kind == ASM_EXPRESSION_NAME && !as_name_of(as, node, &name))
        return false;
    if (name.name && as_element_type(name.name, type))
        return true;
    const struct asm_binding *binding = name.name && structs ? as_find(as, name) : NULL;
    if (binding && binding->kind == BINDING_STRUCT && binding != as->structure.binding) {
        *type = (struct type){.size = binding->size, .alignment = binding->alignment};
        return true;
    }
    return asm_fail(as->session, node->location,
                    "expected a type: u8, i8, u16, i16, u32, i32, f16, f32, fx0 to fx31%s",
                    structs ? " or an earlier struct" : "");
}

void as_struct(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct scoped_name name;
    if (as->structure.open)
        asm_error(as->session, as->structure.location, "this .struct has no .endstruct");
    as->structure = (struct structure){.location = statement->location, .open = true};
    if (statement->broken || !as_name_of(as, statement->operands, &name))
        return;
    as->structure.binding =
        as_bind(as, name, BINDING_STRUCT, ASM_FAILED, statement->operands->location);
    if (as->structure.binding)
        as->structure.binding->alignment = 1;
}

static bool field_type(struct assembler *as, const struct asm_expression *node, struct type *type) {
    bool is_array = node->kind == ASM_EXPRESSION_INDEX;
    if (!as_type_of(as, is_array ? node->first : node, true, type))
        return false;
    for (const struct asm_expression *axis = is_array ? node->second : NULL; axis;
         axis = axis->next) {
        int64_t count, most = ISA_MAX_OCM_BYTES / (type->size ? type->size : 1);
        if (!asm_bounded_of(&as->evaluator, axis, "the length", 0, most, &count))
            return false;
        type->size *= (uint32_t)count;
    }
    return true;
}

static void add_field(struct assembler *as, const struct asm_expression *node, struct type type) {
    struct asm_binding *structure = as->structure.binding;
    struct scoped_name name = {node->name, structure->depth};
    uint64_t offset = isa_round_up(structure->size, type.alignment);
    if (!as_name_of(as, node, &name))
        return;
    if (offset + type.size > ISA_MAX_OCM_BYTES) {
        asm_error(as->session, node->location, "the struct is larger than the limit of %d bytes",
                  ISA_MAX_OCM_BYTES);
        return;
    }
    name = (struct scoped_name){
        asm_intern_format(as->session, "%s.%s", structure->name->text, name.name->text),
        structure->depth};
    struct asm_binding *field =
        as_bind(as, name, BINDING_FIELD, asm_number((int64_t)offset), node->location);
    if (field)
        field->size = type.size;
    if (!as->scopes[name.depth].in_body)
        isa_push(as->pool, &as->constants,
                 {name.name, {NULL, (int64_t)offset}, as->kernel, .site = 0});
    structure->size = (uint32_t)offset + type.size;
    if (type.alignment > structure->alignment)
        structure->alignment = type.alignment;
}

void as_field(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *last = statement->operands;
    struct type type;
    while (last->next)
        last = last->next;
    if (!as->structure.open)
        asm_error(as->session, statement->location, ".field belongs inside a .struct");
    if (!as->structure.binding || !field_type(as, last, &type))
        return;
    for (const struct asm_expression *node = statement->operands; node != last; node = node->next)
        add_field(as, node, type);
}

void as_endstruct(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct asm_binding *structure = as->structure.binding;
    if (!as->structure.open)
        asm_error(as->session, statement->location, ".endstruct has no .struct to close");
    if (structure) {
        structure->size = isa_round_up(structure->size, structure->alignment);
        as_index_body(as, structure->indexed, statement->location);
    }
    as->structure = (struct structure){0};
}
