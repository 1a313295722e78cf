// Labels, constants, variables and buffers.
#include "asm/assemble/debug.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

uint32_t as_add_symbol(struct assembler *as, struct isa_object_symbol symbol,
                       struct asm_location location) {
    if (as->object->symbols.count >= ASM_MAX_SYMBOLS)
        asm_fatal(as->session, location, "more than the limit of %d symbols", ASM_MAX_SYMBOLS);
    isa_push(as->pool, &as->object->symbols, symbol);
    return (uint32_t)as->object->symbols.count - 1;
}

void as_list_symbol(struct assembler *as, struct asm_symbol *symbol, unsigned type) {
    struct isa_object_symbol entry = {symbol->name->text,
                                      symbol->term.number,
                                      symbol->size,
                                      symbol->section,
                                      symbol->depth ? as->kernel : ISA_NO_INDEX,
                                      .type = (uint8_t)type};
    symbol->index = as_add_symbol(as, entry, symbol->location);
}

bool as_is_declarable(struct assembler *as, struct scoped_name name, struct asm_location location) {
    return name.name->reg < 0 ||
           asm_fail(as->session, location, "'%s' is the name of a register", name.name->text);
}

// A buffer or data label is a value too, so that it hides a register further out.
static struct asm_symbol *place_data(struct assembler *as, struct scoped_name name, int section,
                                     uint32_t offset, struct asm_location location) {
    const struct asm_binding *outer = as_find(as, name);
    if (outer && outer->depth < name.depth &&
        outer->last_use > as->scopes[name.depth].first_order) {
        asm_error(as->session, location, "'%s' was used above to mean a name further out",
                  name.name->text);
        asm_note(as->session, outer->site.location, "that one was declared here");
    }
    struct asm_symbol *symbol = as_place(as, name, section, offset, location);
    if (symbol)
        as_bind(as, name, BINDING_PLACE, asm_term_value((struct asm_term){symbol, 0}), location);
    return symbol;
}

// `1:` is the label that `1f` has been waiting for, and from here on is `1b`.
static void numbered_label(struct assembler *as, const struct asm_statement *statement) {
    struct scoped_name ahead = {asm_intern_format(as->session, "%sf", statement->head->text),
                                as->depth};
    struct scoped_name behind = {asm_intern_format(as->session, "%sb", statement->head->text),
                                 as->depth};
    struct asm_symbol *symbol = as_place(
        as, ahead, as->section, as->object->sections.items[as->section].size, statement->location);
    ahead.name->declared = ASM_NOWHERE;
    if (!symbol)
        return;
    ahead.name->label = symbol->hidden;
    struct asm_value value = asm_term_value((struct asm_term){symbol, 0});
    if (behind.name->value && behind.name->value->depth == as->depth)
        behind.name->value->value = value;
    else
        as_bind(as, behind, BINDING_VARIABLE, value, ASM_NOWHERE);
}

void as_label(struct assembler *as, const struct asm_statement *statement) {
    uint32_t offset = as->object->sections.items[as->section].size;
    struct scoped_name name;
    if (as->section == ISA_SECTION_TEXT) {
        as->unit.last_label = offset;
        as_debug_label(as);
    }
    if (statement->head->text[0] >= '0' && statement->head->text[0] <= '9') {
        numbered_label(as, statement);
        return;
    }
    if (!as_resolve(as, statement->head, statement->location, &name) ||
        !as_is_declarable(as, name, statement->location))
        return;
    if (as->section == ISA_SECTION_TEXT) {
        struct asm_symbol *symbol = as_place(as, name, as->section, offset, statement->location);
        if (symbol && !as->scopes[name.depth].in_body)
            as_list_symbol(as, symbol, STT_NOTYPE);
        return;
    }
    as_switch_section(as, as->section);
    as->data_label = place_data(as, name, as->section, offset, statement->location);
    if (as->data_label) {
        as->data_label->growing = true;
        as_list_symbol(as, as->data_label, STT_OBJECT);
    }
}

// A list dies with the scope that made it, so one that goes further out is copied.
struct asm_value as_keep(struct assembler *as, struct asm_value value, uint16_t depth) {
    if (value.word_depth > depth)
        value.word = NULL;
    if (value.kind != ASM_VALUE_LIST || depth == as->depth || !asm_length(&value))
        return value;
    as_spend(as, asm_length(&value), current_scope(as)->location);
    struct asm_value *items =
        isa_arena_take(as->pool, &as->session->arena, asm_length(&value) * sizeof value);
    for (size_t i = 0; i < asm_length(&value); i++)
        items[i] = as_keep(as, value.items[i], depth);
    value.items = items;
    return value;
}

// Gives its value to a constant that was used before it was declared.
static void settle_uses(struct assembler *as, struct scoped_name name,
                        const struct asm_value *value, struct asm_location location) {
    struct asm_symbol *symbol = name.name->label;
    while (symbol && symbol->depth > name.depth)
        symbol = symbol->hidden;
    if (!symbol || symbol->depth != name.depth)
        return;
    if (symbol->state == ASM_SYMBOL_PLACED) {
        as_report_second(as, name.name, location, symbol->location);
    } else if (symbol->state == ASM_SYMBOL_FORWARD) {
        symbol->location = location;
        if (asm_is_number(value) && !asm_equate(symbol, value->term))
            asm_error(as->session, location, "'%s' depends on itself", name.name->text);
        if (symbol->state == ASM_SYMBOL_FORWARD &&
            (value->kind == ASM_VALUE_ERROR || asm_is_number(value)))
            asm_equate(symbol, (struct asm_term){0});
    }
}

void as_equ(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *target = statement->operands;
    struct scoped_name name;
    if (!as_name_of(as, target, &name) || !as_is_declarable(as, name, target->location))
        return;
    struct asm_value value = as_keep(as, value_of(as, target->next), name.depth);
    struct asm_binding *binding = as_bind(as, name, BINDING_CONSTANT, value, target->location);
    if (!binding)
        return;
    if (binding->author != BY_LIBRARY_FILE)
        settle_uses(as, name, &value, target->location);
    if (asm_is_number(&value) && !as->scopes[name.depth].in_body)
        isa_push(as->pool, &as->constants,
                 {name.name, value.term, name.depth ? as->kernel : ISA_NO_INDEX, .site = 0});
}

void as_set(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *target = statement->operands;
    struct scoped_name name;
    if (!as_name_of(as, target, &name) || !as_is_declarable(as, name, target->location))
        return;
    struct asm_value value = value_of(as, target->next);
    struct asm_binding *old = as_find(as, name), *own = target->name->value;
    if (old && yields(as, old, name.depth))
        old = NULL;
    if (own && own->kind == BINDING_PARAMETER && own->word.name == name.name)
        own->value = as_keep(as, value, own->depth);
    if (old && old->kind == BINDING_VARIABLE &&
        (as_is_lexical(as, old, name.depth) || old->last_use == as->session->order)) {
        old->value = as_keep(as, value, old->depth);
    } else if (old && old->depth == name.depth && old->kind != BINDING_FREED) {
        asm_error(as->session, target->location, "'%s' is not a variable", name.name->text);
        asm_note(as->session, old->site.location, "it was declared here, and not with .set");
    } else {
        as_bind(as, name, BINDING_VARIABLE, as_keep(as, value, name.depth), target->location);
    }
}

void as_global(struct assembler *as, const struct asm_statement *statement, int weak) {
    isa_object_needs_version(as->object, weak ? 2 : 1);
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        struct scoped_name name;
        if (!as_name_of(as, node, &name))
            continue;
        as_index_export(as, name);
        struct asm_value value = as_value_named(as, name, node->location);
        if (asm_need_number(&as->evaluator, node, &value))
            isa_push(as->pool, &as->exports,
                     {name.name, value.term, ISA_NO_INDEX,
                      asm_save_site(as->session, node->location), weak});
    }
}

// Any name that a file leaves undeclared is external, so this only checks the spelling.
void as_extern(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    for (const struct asm_expression *node = statement->operands; node; node = node->next)
        as_name_of(as, node, &(struct scoped_name){0});
}

static void list_lrm_buffers(struct assembler *as, int section) {
    enum { MOST_LISTED = 32 };
    unsigned listed = 0;
    ISA_EACH (symbol, &as->object->symbols)
        if (symbol->section == section && listed++ < MOST_LISTED)
            asm_detail(as->session, "%-24s %4u bytes at %4" PRId64, symbol->name, symbol->size,
                       symbol->value);
}

// Such as i32[16], as a tensor would have it.
static bool is_shape(const struct asm_expression *node) {
    return node->kind == ASM_EXPRESSION_INDEX && node->first->kind == ASM_EXPRESSION_NAME &&
           !node->first->name->value && as_element_type(node->first->name, &(struct type){0});
}

void as_buffer(struct assembler *as, const struct asm_statement *statement, int section) {
    const struct asm_expression *target = statement->operands, *size = target->next;
    int64_t bytes = 0, alignment = 4, limit = isa_section_limit((size_t)section);
    struct scoped_name name;
    if (!as_name_of(as, target, &name) || !as_is_declarable(as, name, target->location))
        return;
    if (is_shape(size))
        asm_error(as->session, size->location,
                  "a buffer's size is in bytes, such as 16 * sizeof(%s)", size->first->name->text);
    else
        asm_bounded_of(&as->evaluator, size, "the size", 0, limit, &bytes);
    if (size->next)
        as_alignment_of(as, size->next, limit, &alignment);
    if (section == ISA_SECTION_LRM && as->kernel != ISA_NO_INDEX && name.depth)
        section = ISA_SECTION_KERNEL_LRM + as->kernel;
    struct isa_section *space = &as->object->sections.items[section];
    int64_t padding = -(int64_t)space->size & (alignment - 1);
    if (!as_has_room(as, section, (uint64_t)(padding + bytes), target->location)) {
        if (section != ISA_SECTION_OCM)
            list_lrm_buffers(as, section);
        padding = bytes = 0;
    }
    if (section == as->section)
        as_switch_section(as, section);
    struct asm_symbol *symbol =
        place_data(as, name, section, space->size + (uint32_t)padding, target->location);
    if (!symbol)
        return;
    space->size += (uint32_t)(padding + bytes);
    if (alignment > space->alignment)
        space->alignment = (uint32_t)alignment;
    symbol->size = (uint32_t)bytes;
    as_list_symbol(as, symbol, STT_OBJECT);
}
