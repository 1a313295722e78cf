// The table of directives, the small ones that belong nowhere else, and the keywords of a session.
#include "asm/assemble/debug.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { SAY_ERROR, SAY_WARNING, SAY_NOTE };
enum { STEPS_FOR_A_MESSAGE = 50 };

static void scope(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    as_open_scope(as, SCOPE_BLOCK, statement->location);
}

static void stray_end(struct assembler *as, const struct asm_statement *statement, int is_macro) {
    asm_error(as->session, statement->location, "%s has no %s to close", statement->head->text,
              is_macro ? ".macro" : ".rept or .irp");
}

// Joins strings and numbers into one text. NULL after an error.
static const char *compose(struct assembler *as, const struct asm_expression *node) {
    const char *text = "";
    for (; node; node = node->next) {
        struct asm_value value = value_of(as, node);
        if (value.kind == ASM_VALUE_STRING)
            text = asm_intern_format(as->session, "%s%s", text, value.string->text)->text;
        else if (asm_need_known(&as->evaluator, node, &value))
            text = asm_intern_format(as->session, "%s%" PRId64, text, value.term.number)->text;
        else
            return NULL;
    }
    return text;
}

static void say(struct assembler *as, const struct asm_statement *statement, int severity) {
    const char *text = compose(as, statement->operands);
    as_spend(as, STEPS_FOR_A_MESSAGE, statement->location);
    if (text && severity == SAY_ERROR)
        asm_error(as->session, statement->location, "%s", text);
    else if (text && severity == SAY_WARNING)
        asm_warning_at(as->session, asm_here(as->session, statement->location), "%s", text);
    else if (text)
        asm_remark(as->session, statement->location, text);
}

static void assertion(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands;
    struct asm_value condition = value_of(as, node);
    if (!asm_need_number(&as->evaluator, node, &condition) ||
        (!condition.term.symbol && condition.term.number))
        return;
    const char *text = compose(as, node->next);
    if (!text)
        return;
    text = asm_intern_format(as->session, "assertion failed%s%s", *text ? ": " : "", text)->text;
    if (!condition.term.symbol) {
        asm_error(as->session, node->location, "%s", text);
        return;
    }
    isa_push(as->pool, &as->fixups,
             {.term = condition.term,
              .site = asm_save_site(as->session, node->location),
              .section = ISA_SECTION_TEXT,
              .type = ISA_RELOCATION_ASSERT,
              .assertion = (uint32_t)as->object->assertions.count});
    isa_push(as->pool, &as->object->assertions, text);
}

static void allow(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    static const char *const names[WARNINGS] = {"unused",  "unwritten",  "fallthrough", "return",
                                                "nesting", "misaligned", "unpaired",    "fixed"};
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        unsigned warning = 0;
        while (warning < WARNINGS &&
               (node->kind != ASM_EXPRESSION_NAME || strcmp(node->name->text, names[warning]) != 0))
            warning++;
        current_scope(as)->allowed |= 1u << warning;
        if (warning == WARNINGS)
            asm_error(as->session, node->location,
                      "expected unused, unwritten, fallthrough, return, nesting, misaligned, "
                      "unpaired or fixed");
    }
}

#define ANY UINT_MAX

// clang-format off
static const struct directive directives[] = {
    {".kernel",    "NAME",                    as_unit,          1, 1,   ISA_UNIT_KERNEL,    BLOCK},
    {".endkernel", "",                        as_end_block,     0, 0,   SCOPE_KERNEL,       BLOCK},
    {".func",      "NAME",                    as_unit,          1, 1,   ISA_UNIT_FUNCTION,  BLOCK},
    {".endfunc",   "",                        as_end_block,     0, 0,   SCOPE_FUNCTION,     BLOCK},
    {".scope",     "",                        scope,            0, 0,   0,                  BLOCK},
    {".endscope",  "",                        as_end_block,     0, 0,   SCOPE_BLOCK,        BLOCK},
    {".region",    "NAME",                    as_region,        1, 1,   0,                  BLOCK},
    {".endregion", "[NAME]",                  as_endregion,     0, 1,   0,                  BLOCK},
    {".in",        "NAME, TYPE[SHAPE]",       as_tensor,        2, 2,   ISA_ARGUMENT_IN,    PLAIN},
    {".out",       "NAME, TYPE[SHAPE]",       as_tensor,        2, 2,   ISA_ARGUMENT_OUT,   PLAIN},
    {".inout",     "NAME, TYPE[SHAPE]",       as_tensor,        2, 2,   ISA_ARGUMENT_INOUT, PLAIN},
    {".param",     "NAME, TYPE [= DEFAULT]",  as_param,         2, 2,   0,                  PLAIN},

    {".sreg",      "NAME, ARRAY[LENGTH]...",  as_registers,     1, ANY, ISA_S0,             PLAIN},
    {".vreg",      "NAME, ARRAY[LENGTH]...",  as_registers,     1, ANY, ISA_V0,             PLAIN},
    {".preg",      "NAME, ARRAY[LENGTH]...",  as_registers,     1, ANY, ISA_P0,             PLAIN},
    {".alias",     "NAME, REGISTER",          as_alias,         2, 2,   0,                  PLAIN},
    {".free",      "NAME...",                 as_free,          1, ANY, 0,                  PLAIN},
    {".ocm",       "NAME, BYTES[, ALIGN]",    as_buffer,        2, 3,   ISA_SECTION_OCM,    PLAIN},
    {".lrm",       "NAME, BYTES[, ALIGN]",    as_buffer,        2, 3,   ISA_SECTION_LRM,    PLAIN},
    {".equ",       "NAME, VALUE",             as_equ,           2, 2,   0,                  PLAIN},
    {".set",       "NAME, VALUE",             as_set,           2, 2,   0,                  PLAIN},
    {".global",    "NAME...",                 as_global,        1, ANY, 0,                  PLAIN},
    {".globl",     "NAME...",                 as_global,        1, ANY, 0,                  PLAIN},
    {".extern",    "NAME...",                 as_extern,        1, ANY, 0,                  PLAIN},
    {".struct",    "NAME",                    as_struct,        1, 1,   0,                  BLOCK},
    {".field",     "NAME..., TYPE",           as_field,         2, ANY, 0,                  PLAIN},
    {".endstruct", "",                        as_endstruct,     0, 0,   0,                  BLOCK},

    {".text",      "",                        as_section,       0, 0,   ISA_SECTION_TEXT,   PLAIN},
    {".data",      "",                        as_section,       0, 0,   ISA_SECTION_DATA,   PLAIN},
    {".bss",       "",                        as_section,       0, 0,   ISA_SECTION_OCM,    PLAIN},
    {".previous",  "",                        as_section,       0, 0,   ISA_SECTION_UNDEFINED, PLAIN},
    {".section",   "NAME",                    as_named_section, 1, 1,   0,                  PLAIN},
    {".byte",      "VALUE...",                as_integers,      1, ANY, 1,                  PLAIN},
    {".half",      "VALUE...",                as_integers,      1, ANY, 2,                  PLAIN},
    {".short",     "VALUE...",                as_integers,      1, ANY, 2,                  PLAIN},
    {".word",      "VALUE...",                as_integers,      1, ANY, 4,                  PLAIN},
    {".long",      "VALUE...",                as_integers,      1, ANY, 4,                  PLAIN},
    {".quad",      "VALUE...",                as_integers,      1, ANY, 8,                  PLAIN},
    {".ascii",     "\"TEXT\"...",             as_text,          1, ANY, 0,                  PLAIN},
    {".asciz",     "\"TEXT\"...",             as_text,          1, ANY, 1,                  PLAIN},
    {".string",    "\"TEXT\"...",             as_text,          1, ANY, 1,                  PLAIN},
    {".zero",      "BYTES",                   as_space,         1, 1,   0,                  PLAIN},
    {".space",     "BYTES[, FILL]",           as_space,         1, 2,   0,                  PLAIN},
    {".skip",      "BYTES[, FILL]",           as_space,         1, 2,   0,                  PLAIN},
    {".fill",      "COUNT[, SIZE[, VALUE]]",  as_fill,          1, 3,   0,                  PLAIN},
    {".align",     "BYTES",                   as_align,         1, 1,   false,              PLAIN},
    {".balign",    "BYTES",                   as_align,         1, 1,   false,              PLAIN},
    {".p2align",   "EXPONENT",                as_align,         1, 1,   true,               PLAIN},
    {".incbin",    "\"FILE\"[, SKIP[, BYTES]]", as_incbin,      1, 3,   0,                  PLAIN},
    {".inst",      "WORD...",                 as_inst,          1, ANY, 0,                  PLAIN},
    {".strings",   "\"TEXT\"...",             as_strings,       1, ANY, 0,                  PLAIN},

    {".macro",     "NAME PARAMETER...",       as_macro,         1, 256, 0,                  OPENS_MACRO},
    {".endm",      "",                        stray_end,        0, 0,   true,               CLOSES_MACRO},
    {".exitm",     "",                        as_exitm,         0, 0,   0,                  PLAIN},
    {".rept",      "COUNT[, COUNTER]",        as_rept,          1, 2,   0,                  OPENS_REPEAT},
    {".irp",       "NAME, ITEM...",           as_irp,           1, ANY, 0,                  OPENS_REPEAT},
    {".endr",      "",                        stray_end,        0, 0,   false,              CLOSES_REPEAT},
    {".if",        "CONDITION",               as_if,            1, 1,   IF_TRUE,            CONDITIONAL},
    {".ifdef",     "NAME",                    as_if,            1, 1,   IF_DEFINED,         CONDITIONAL},
    {".ifndef",    "NAME",                    as_if,            1, 1,   IF_UNDEFINED,       CONDITIONAL},
    {".elseif",    "CONDITION",               as_else,          1, 1,   true,               CONDITIONAL},
    {".elif",      "CONDITION",               as_else,          1, 1,   true,               CONDITIONAL},
    {".else",      "",                        as_else,          0, 0,   false,              CONDITIONAL},
    {".endif",     "",                        as_endif,         0, 0,   0,                  CONDITIONAL},
    {".include",   "\"FILE\"",                as_include,       1, 1,   0,                  PLAIN},
    {".once",      "",                        as_once,          0, 0,   0,                  PLAIN},
    {".assert",    "CONDITION[, \"MESSAGE\"]", assertion,       1, 64,  0,                  PLAIN},
    {".error",     "\"MESSAGE\"",             say,              1, 64,  SAY_ERROR,          PLAIN},
    {".warning",   "\"MESSAGE\"",             say,              1, 64,  SAY_WARNING,        PLAIN},
    {".print",     "\"MESSAGE\"",             say,              1, 64,  SAY_NOTE,           PLAIN},
    {".allow",     "WARNING...",              allow,            1, ANY, 0,                  PLAIN},
};

// Those that came after the first release. A program's own macro may have one of their names.
static const struct directive later_directives[] = {
    {".scratch",   "NAME, TYPE[SHAPE]",       as_scratch,       2, 2,   0,                  PLAIN},
    {".compiled",  "",                        as_compiled,      0, 0,   0,                  PLAIN},
    {".weak",      "NAME...",                 as_global,        1, ANY, true,               PLAIN},
    {".file",      "NUMBER \"PATH\"",         as_file,          2, 2,   0,                  PLAIN},
    {".loc",       "FILE LINE [COLUMN]",      as_loc,           2, 3,   0,                  PLAIN},

    {".debug_scope",      "SCOPE",                                   as_debug_scope,       1, 1, 0,                 PLAIN},
    {".debug_mask",       "REGISTER",                                as_debug_mask,        1, 1, 0,                 PLAIN},
    {".debug_value",      "VARIABLE, PLACE[, OFFSET[, BYTES]]",      as_debug_value,       2, 4, false,             PLAIN},
    {".debug_still",      "VARIABLE, PLACE[, OFFSET[, BYTES]]",      as_debug_value,       2, 4, true,              PLAIN},
    {".debug_home",       "VARIABLE, HOME",                          as_debug_home,        2, 2, 0,                 PLAIN},
    {".debug_type",       "NUMBER, KIND, \"NAME\", BYTES[, TYPE]",   as_debug_type,        4, 5, 0,                 PLAIN},
    {".debug_member",     "\"NAME\", TYPE, OFFSET[, BITS[, FIRST]]", as_debug_member,      3, 5, 0,                 PLAIN},
    {".debug_enumerator", "\"NAME\", VALUE",                         as_debug_enumerator,  2, 2, 0,                 PLAIN},
    {".debug_function",   "NUMBER, \"NAME\"",                        as_debug_function,    2, 2, 0,                 PLAIN},
    {".debug_block",      "NUMBER, SCOPE",                           as_debug_inner_scope, 2, 2, ISA_SCOPE_BLOCK,   PLAIN},
    {".debug_inlined",    "NUMBER, SCOPE, \"NAME\", FILE, LINE",     as_debug_inner_scope, 5, 5, ISA_SCOPE_INLINED, PLAIN},
    {".debug_variable",   "NUMBER, SCOPE, \"NAME\", TYPE[, HOME]",   as_debug_variable,    4, 5, false,             PLAIN},
    {".debug_parameter",  "NUMBER, SCOPE, \"NAME\", TYPE[, HOME]",   as_debug_variable,    4, 5, true,              PLAIN},
};
// clang-format on

static struct asm_keyword *add_keyword(struct asm_session *session, const char *text,
                                       struct asm_keyword keyword) {
    struct asm_name *name = asm_intern_text(session, text);
    struct asm_keyword *added = isa_arena_take(&session->pool, &session->arena, sizeof *added);
    *added = keyword;
    added->next = (struct asm_keyword *)name->keyword;
    name->keyword = added;
    return added;
}

static void add_form(struct asm_session *session, const struct isa_form *form, unsigned suffix) {
    char text[ISA_MNEMONIC_BYTES];
    struct asm_keyword *keyword =
        add_keyword(session, isa_mnemonic(form, suffix, text),
                    (struct asm_keyword){.form = form, .suffix = (uint8_t)suffix, .target = -1});
    for (unsigned i = 0; form->operands[i]; i++)
        if (isa_operand_role(form, i) == ISA_ROLE_LABEL)
            keyword->target = (int8_t)i;
    keyword->gives_way = isa_form_version(form) > 1;
    keyword->takes_register = keyword->target == 0 && keyword->next;
}

// sa0, va0, pa0..., in either case like the other registers.
static void name_arguments(struct asm_session *session, const char *letters, int first, int end) {
    for (int code = first; code < end; code++)
        for (int capitals = 0; capitals < 4; capitals++)
            asm_intern_format(session, "%c%c%d", letters[capitals & 1], "aA"[capitals >> 1],
                              code - first)
                ->reg = (int16_t)code;
}

void asm_define_keywords(struct asm_session *session) {
    for (size_t i = 0; i < ISA_COUNT(directives); i++)
        add_keyword(session, directives[i].name, (struct asm_keyword){.directive = &directives[i]});
    for (size_t i = 0; i < ISA_COUNT(later_directives); i++)
        add_keyword(session, later_directives[i].name,
                    (struct asm_keyword){.directive = &later_directives[i], .gives_way = true});
    // Backwards, which leaves each mnemonic's forms in opcode order.
    for (const struct isa_form *form = isa_forms + ISA_OPCODES - 1; form > isa_forms; form--)
        for (unsigned i = 0; form->name && i < isa_suffix_sets[form->suffixes].count; i++)
            add_form(session, form, i);
    name_arguments(session, "sS", ASM_FIRST_SCALAR_ARGUMENT, ISA_SP);
    name_arguments(session, "vV", ASM_FIRST_VECTOR_ARGUMENT, ISA_V0 + ISA_VECTOR_REGISTERS);
    name_arguments(session, "pP", ASM_FIRST_PREDICATE_ARGUMENT, ISA_P0 + ISA_PREDICATES);
}

const struct asm_keyword *as_keyword(struct assembler *as, struct asm_name *name) {
    return name->keyword ? name->keyword : asm_intern_lower(as->session, name)->keyword;
}
