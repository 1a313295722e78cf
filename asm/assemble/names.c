// What names mean in expressions, and the pasting that makes new ones.
#include "asm/assemble/assembler.h"

#include <inttypes.h>
#include <string.h>

enum { BYTES_IN_A_STEP = 256 }; // of a list, which take about as long as a statement

static bool is_parameter(const struct asm_binding *binding) {
    return binding && (binding->kind == BINDING_PARAMETER || binding->kind == BINDING_WORD);
}

// The spelling that a {part} stands for. Lowers `*depth` to the scope that it was written in.
static const char *spelling_of(struct assembler *as, const struct asm_binding *binding,
                               struct asm_location location, uint16_t *depth) {
    if (is_parameter(binding)) {
        uint16_t outer = binding->word.name ? binding->word.depth : binding->depth - 1;
        *depth = outer < *depth ? outer : *depth;
    }
    struct asm_value value = binding->value;
    if (binding->word.name &&
        (binding->kind == BINDING_WORD || !asm_is_number(&value) || value.term.symbol) &&
        value.kind != ASM_VALUE_STRING)
        return binding->word.name->text;
    if (value.kind == ASM_VALUE_STRING)
        return value.string->text;
    if (!asm_need_known(&as->evaluator, &(struct asm_expression){.location = location}, &value))
        return NULL;
    return asm_intern_format(as->session, "%" PRId64, value.term.number)->text;
}

static struct asm_location part_of(struct asm_location whole, ptrdiff_t offset,
                                   const struct asm_name *part) {
    return (struct asm_location){whole.line, whole.column + (uint32_t)offset,
                                 (uint16_t)part->length, whole.source};
}

struct asm_name *as_paste(struct assembler *as, struct asm_name *name, struct asm_location location,
                          bool parameters, uint16_t *depth) {
    const char *result = "";
    for (const char *cursor = name->text; *cursor;) {
        bool braced = *cursor == '{';
        size_t length = braced           ? strcspn(cursor, "}") + 1
                        : *cursor == '.' ? 1
                                         : strcspn(cursor, ".{");
        struct asm_name *part =
            asm_intern(as->session, cursor + braced, length - 2 * (size_t)braced);
        struct asm_binding *binding = as_find(as, (struct scoped_name){part, as->depth});
        const char *text = part->text;
        if (braced && !binding) {
            asm_error(as->session, location, "there is no parameter '%s' to paste", text);
            return NULL;
        }
        if (braced || (parameters && is_parameter(binding) && binding->word.name)) {
            text = spelling_of(as, binding, location, depth);
            as_index_use_of(as, binding, part_of(location, cursor + braced - name->text, part));
        }
        if (!text)
            return NULL;
        if (strlen(result) + strlen(text) >= ASM_MAX_TOKEN_BYTES)
            asm_fatal(as->session, location, "a pasted name is longer than the limit of %d bytes",
                      ASM_MAX_TOKEN_BYTES - 1);
        result = asm_intern_format(as->session, "%s%s", result, text)->text;
        cursor += length;
    }
    return asm_intern_text(as->session, result);
}

static bool is_name(const struct asm_name *name) {
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$.%0123456789";
    return name->length && strspn(name->text, letters) == name->length &&
           (name->text[0] < '0' || name->text[0] > '9');
}

static bool paste_name(struct assembler *as, struct asm_name *name, struct asm_location location,
                       struct scoped_name *pasted) {
    *pasted = (struct scoped_name){name, as->depth};
    if (!name->pasted)
        return true;
    pasted->name = as_paste(as, name, location, false, &pasted->depth);
    return pasted->name &&
           (is_name(pasted->name) ||
            asm_fail(as->session, location, "pasting gives '%s', which is not a name",
                     pasted->name->text));
}

bool as_follow(struct assembler *as, struct asm_name *name, struct asm_location location,
               struct scoped_name *pasted, struct scoped_name *resolved) {
    if (!paste_name(as, name, location, pasted))
        return false;
    *resolved = *pasted;
    const struct asm_binding *binding = as_find(as, *resolved);
    if (is_parameter(binding) && binding->word.name && as_is_lexical(as, binding, resolved->depth))
        *resolved = binding->word;
    return true;
}

bool as_resolve(struct assembler *as, struct asm_name *name, struct asm_location location,
                struct scoped_name *resolved) {
    struct scoped_name pasted;
    if (!as_follow(as, name, location, &pasted, resolved))
        return false;
    as_index_name(as, pasted, location, false);
    return true;
}

bool as_name_of(struct assembler *as, const struct asm_expression *node,
                struct scoped_name *resolved) {
    if (node->kind != ASM_EXPRESSION_NAME || node->name->text[0] == '%')
        return asm_fail(as->session, node->location, "expected a name");
    return as_resolve(as, node->name, node->location, resolved);
}

static bool is_special_register(const struct asm_name *name) {
    return name->text[0] == '%' && name->reg >= 0;
}

static struct asm_value unknown_special(struct assembler *as, const struct asm_name *name,
                                        struct asm_location location) {
#define X(code_name, code, spelling, meaning) asm_intern_text(as->session, spelling);
    ISA_SPECIAL_REGISTERS(X)
#undef X
    asm_error(
        as->session, location, "unknown special register '%s'%s", name->text,
        asm_hint(as->session, asm_nearest_name(as->session, name->text, is_special_register)));
    return ASM_FAILED;
}

static const struct asm_symbol *placed_label(struct scoped_name name) {
    const struct asm_symbol *label = name.name->label;
    while (label && (label->depth > name.depth || label->state == ASM_SYMBOL_FORWARD))
        label = label->hidden;
    return label;
}

struct asm_value as_value_named(struct assembler *as, struct scoped_name name,
                                struct asm_location location) {
    struct asm_binding *binding = as_find(as, name);
    if (!binding) {
        if (name.name->reg >= 0)
            return asm_register_value((struct asm_register){.code = (uint8_t)name.name->reg});
        if (name.name->text[0] == '%')
            return unknown_special(as, name.name, location);
        return asm_term_value((struct asm_term){as_refer(as, name), 0});
    }
    struct asm_symbol *label = name.name->label;
    if (label && label->state == ASM_SYMBOL_PLACED && label->depth == name.depth &&
        label->depth > binding->depth)
        return asm_term_value((struct asm_term){label, 0});
    if (yields(as, binding, name.depth) && placed_label(name))
        return asm_term_value((struct asm_term){as_refer(as, name), 0});
    binding->borrowed |= yields(as, binding, name.depth);
    binding->last_use = as->session->order;
    if (binding->kind == BINDING_WORD)
        return as_value_named(as, binding->word, location);
    if (binding->kind == BINDING_FREED)
        asm_error(as->session, location, "the register '%s' has been freed", name.name->text);
    if (binding->kind == BINDING_STRUCT)
        asm_error(as->session, location, "'%s' is a struct; name a field, or take its sizeof()",
                  name.name->text);
    return binding->value;
}

bool as_is_defined(struct assembler *as, struct scoped_name name) {
    const struct asm_binding *binding = as_find(as, name);
    return (binding && binding->kind != BINDING_FREED) || name.name->macro || placed_label(name);
}

static struct asm_value here(struct assembler *as) {
    struct asm_symbol *symbol = asm_symbol_new(as->session, NULL);
    symbol->state = ASM_SYMBOL_PLACED;
    symbol->section = (int16_t)as->section;
    symbol->term.number = as->object->sections.items[as->section].size;
    return asm_term_value((struct asm_term){symbol, 0});
}

static struct asm_value look_up(struct asm_evaluator *evaluator,
                                const struct asm_expression *node) {
    struct assembler *as = assembler_of(evaluator);
    struct scoped_name name;
    if (node->kind == ASM_EXPRESSION_HERE)
        return here(as);
    if (!paste_name(as, node->name, node->location, &name))
        return ASM_FAILED;
    if (node->kind == ASM_EXPRESSION_LOCAL && name.name->text[name.name->length - 1] == 'b' &&
        !name.name->value)
        return asm_failed(evaluator, node, "there is no label '%.*s:' before this",
                          (int)name.name->length - 1, name.name->text);
    if (as->session->indexer && node->kind == ASM_EXPRESSION_NAME)
        as_index_name(as, name, node->location, false);
    struct asm_value value = as_value_named(as, name, node->location);
    const struct asm_binding *binding = as_find(as, name);
    if (is_parameter(binding))
        name = binding->word;
    value.word = node->kind == ASM_EXPRESSION_NAME ? name.name : NULL;
    value.word_depth = name.depth;
    return value;
}

static struct asm_value size_of(struct assembler *as, const struct asm_expression *node) {
    struct scoped_name name;
    struct type type;
    if (node->kind == ASM_EXPRESSION_NAME) {
        if (!as_name_of(as, node, &name))
            return ASM_FAILED;
        const struct asm_binding *binding = as_find(as, name);
        if (binding && (binding->kind == BINDING_STRUCT || binding->kind == BINDING_FIELD))
            return asm_number(binding->size);
        if (!binding && as_element_type(name.name, &type))
            return asm_number(type.size);
    }
    struct asm_value value = value_of(as, node);
    if (value.kind == ASM_VALUE_ERROR)
        return value;
    if (!asm_is_number(&value) || !value.term.symbol || value.term.number)
        return asm_failed(&as->evaluator, node,
                          "sizeof needs a buffer, data label, struct or type%s",
                          value.kind == ASM_VALUE_LIST ? "; len() counts a list" : "");
    return asm_term_value(asm_size_term(as->session, value.term.symbol));
}

static bool special_call(struct assembler *as, const struct asm_expression *call,
                         struct asm_value *value) {
    bool is_sizeof = strcmp(call->first->name->text, "sizeof") == 0;
    struct scoped_name name;
    if (!is_sizeof && strcmp(call->first->name->text, "defined") != 0)
        return false;
    *value = ASM_FAILED;
    if (!asm_check_arguments(&as->evaluator, call, 1, 1))
        return true;
    if (is_sizeof)
        *value = size_of(as, call->second);
    else if (as_name_of(as, call->second, &name))
        *value = asm_number(as_is_defined(as, name));
    return true;
}

// ISA_ROLE_VALUE for any other word.
static enum isa_role memory_named(const struct asm_name *name) {
    if (name->length == 3 && strcasecmp(name->text, "ocm") == 0)
        return ISA_ROLE_OCM;
    if (name->length == 3 && strcasecmp(name->text, "lrm") == 0)
        return ISA_ROLE_LRM;
    return name->length == 6 && strcmp(name->text, "string") == 0 && !name->value ? ISA_ROLE_STRING
                                                                                  : ISA_ROLE_VALUE;
}

static bool special(struct asm_evaluator *evaluator, const struct asm_expression *node,
                    struct asm_value *value) {
    struct assembler *as = assembler_of(evaluator);
    if (node->kind == ASM_EXPRESSION_CALL)
        return special_call(as, node, value);
    if (node->first->kind != ASM_EXPRESSION_NAME || node->second->next)
        return false;
    enum isa_role role = memory_named(node->first->name);
    struct scoped_name name;
    if (role == ISA_ROLE_VALUE && is_parameter(node->first->name->value) &&
        as_resolve(as, node->first->name, node->first->location, &name) && !name.name->value)
        role = memory_named(name.name);
    if (role == ISA_ROLE_VALUE)
        return false;
    *value = value_of(as, node->second);
    if (value->kind == ASM_VALUE_SUM) {
        value->kind = ASM_VALUE_ADDRESS;
        value->role = (uint8_t)role;
        value->word = NULL;
    } else if (value->kind != ASM_VALUE_ERROR) {
        *value =
            asm_failed(evaluator, node->second, "an address cannot be %s", asm_describe(value));
    }
    return true;
}

static bool knows(struct asm_evaluator *evaluator, struct asm_name *name) {
    struct assembler *as = assembler_of(evaluator);
    const struct asm_binding *binding = as_find(as, (struct scoped_name){name, as->depth});
    return binding && as_is_lexical(as, binding, as->depth);
}

// A list lasts as long as the scope that it was made in.
static void *allocate(struct asm_evaluator *evaluator, size_t size) {
    struct assembler *as = assembler_of(evaluator);
    if (current_scope(as)->in_body)
        as_spend(as, size / BYTES_IN_A_STEP, current_scope(as)->location);
    return isa_arena_take(as->pool, &as->lists, size);
}

static void moves_point(struct asm_evaluator *evaluator, const struct asm_expression *node) {
    struct assembler *as = assembler_of(evaluator);
    if (warns(as, WARN_FIXED))
        asm_warning_at(as->session, asm_here(as->session, node->location),
                       "this treats fixed-point numbers as integers; put it inside fx() for the "
                       "real result [fixed]");
}

void as_init_evaluator(struct assembler *as) {
    as->evaluator =
        (struct asm_evaluator){as->session, look_up, special, knows, allocate, moves_point};
}
