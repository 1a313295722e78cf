// Tells the index what each name in the text declares or means. A name that has a binding means
// that. Any other may be a label that is still to come, so it waits for the end of its scope, and
// then for the end of the one around that. The rest of the assembler does not depend on any of
// this.
#include "asm/assemble/assembler.h"
#include "asm/common/index.h"

#include <string.h>

static enum asm_name_kind kind_of(enum binding_kind kind) {
    static const enum asm_name_kind kinds[] = {
        [BINDING_CONSTANT] = ASM_NAME_CONSTANT, [BINDING_VARIABLE] = ASM_NAME_VARIABLE,
        [BINDING_PLACE] = ASM_NAME_BUFFER,      [BINDING_REGISTERS] = ASM_NAME_REGISTER,
        [BINDING_ALIAS] = ASM_NAME_REGISTER,    [BINDING_PARAMETER] = ASM_NAME_PARAMETER,
        [BINDING_WORD] = ASM_NAME_PARAMETER,    [BINDING_FIELD] = ASM_NAME_FIELD,
        [BINDING_STRUCT] = ASM_NAME_STRUCT,     [BINDING_MACRO] = ASM_NAME_MACRO,
        [BINDING_FREED] = ASM_NAME_REGISTER};
    return kinds[kind];
}

// Where the outermost caller wrote a name that has been handed down to the macro that declares it.
static struct asm_location first_written(const struct assembler *as, struct scoped_name name,
                                         struct asm_location location) {
    for (unsigned depth = name.depth + 1u; depth <= as->depth; depth++)
        for (const struct asm_binding *each = as->scopes[depth].bindings; each; each = each->next)
            if (each->word.name == name.name && each->word_location.source)
                return each->word_location;
    return location;
}

uint32_t as_index_declaration(struct assembler *as, struct scoped_name name,
                              struct asm_location location, enum asm_name_kind kind) {
    bool is_numbered = name.name->text[0] >= '0' && name.name->text[0] <= '9';
    if (!as->session->indexer || !location.source || is_numbered)
        return 0;
    uint32_t number =
        asm_index_declare(as->session, name.name, first_written(as, name, location), kind);
    asm_declaration(as->session, number)->kind = kind;
    return number;
}

void as_index_binding(struct assembler *as, struct asm_binding *binding) {
    binding->indexed = as_index_declaration(as, (struct scoped_name){binding->name, binding->depth},
                                            binding->site.location, kind_of(binding->kind));
}

void as_index_kind(struct assembler *as, uint32_t number, enum asm_name_kind kind) {
    if (number)
        asm_declaration(as->session, number)->kind = kind;
}

void as_index_body(struct assembler *as, uint32_t number, struct asm_location end) {
    struct asm_declaration *declaration = number ? asm_declaration(as->session, number) : NULL;
    if (declaration && end.source == declaration->location.source &&
        end.line > declaration->last_line)
        declaration->last_line = end.line;
}

// `sprite.x` is a use of the struct and then of its field.
void as_index_use_of(struct assembler *as, const struct asm_binding *binding,
                     struct asm_location location) {
    if (!as->session->indexer)
        return;
    const char *text = binding->name->text;
    if (binding->kind == BINDING_FIELD && binding->indexed &&
        location.length == binding->name->length) {
        uint16_t prefix = (uint16_t)(strrchr(text, '.') - text);
        const struct asm_binding *structure =
            as_find(as, (struct scoped_name){asm_intern(as->session, text, prefix), as->depth});
        if (structure && structure->kind == BINDING_STRUCT) {
            as_index_use_of(
                as, structure,
                (struct asm_location){location.line, location.column, prefix, location.source});
            location.column += prefix + 1u;
            location.length = (uint16_t)(location.length - prefix - 1);
        }
    }
    asm_index_use(as->session,
                  (struct asm_use){binding->name, location, .definition = binding->indexed});
}

static void wait_for_scope(struct assembler *as, struct scoped_name name,
                           struct asm_location location) {
    isa_push(as->pool, &as->session->indexer->waiting, {name.name, location, .depth = name.depth});
}

void as_index_name(struct assembler *as, struct scoped_name name, struct asm_location location,
                   bool prefers_label) {
    if (!as->session->indexer || name.name->text[0] == '%')
        return;
    const struct asm_binding *binding = as_find(as, name);
    const struct asm_symbol *label = name.name->label;
    bool is_parameter = binding && kind_of(binding->kind) == ASM_NAME_PARAMETER;
    bool is_hidden = binding && label && label->state == ASM_SYMBOL_PLACED &&
                     label->depth == name.depth && label->depth > binding->depth;
    if (binding && (is_parameter || (!prefers_label && !is_hidden)))
        as_index_use_of(as, binding, location);
    else if (name.name->reg < 0)
        wait_for_scope(as, name, location);
}

void as_index_export(struct assembler *as, struct scoped_name name) {
    if (as->session->indexer)
        wait_for_scope(as, name, ASM_NOWHERE);
}

static uint32_t declared_in(const struct asm_binding *binding, uint16_t depth) {
    return binding && binding->depth == depth ? binding->indexed : 0;
}

// A macro's name counts too, since one may be an argument of another.
static uint32_t declared_here(const struct assembler *as, const struct asm_name *name) {
    const struct asm_symbol *label = name->label;
    if (label && label->depth == as->depth && label->indexed)
        return label->indexed;
    const struct asm_binding *value = name->value;
    bool is_parameter = value && kind_of(value->kind) == ASM_NAME_PARAMETER;
    uint32_t number = is_parameter ? 0 : declared_in(value, as->depth);
    return number ? number : declared_in(name->macro, as->depth);
}

void as_index_scope_end(struct assembler *as) {
    struct asm_indexer *indexer = as->session->indexer;
    if (!indexer)
        return;
    size_t kept = current_scope(as)->first_waiting;
    for (size_t i = kept; i < indexer->waiting.count; i++) {
        struct asm_use use = indexer->waiting.items[i];
        if (use.depth >= as->depth && (use.definition = declared_here(as, use.name))) {
            asm_index_use(as->session, use);
        } else if (as->depth) {
            use.depth = use.depth < as->depth ? use.depth : (uint16_t)(as->depth - 1);
            indexer->waiting.items[kept++] = use;
        } else {
            isa_push(as->pool, &indexer->foreign, use);
        }
    }
    indexer->waiting.count = kept;
}
