// Sets the assembler up for one source file, runs it, and finishes its object.
#include "asm/assemble/assembler.h"

#include <string.h>

static void define(struct assembler *as, const char *definition) {
    struct asm_session *session = as->session;
    size_t length = strcspn(definition, "=");
    const char *name = asm_intern_format(session, "-D %.*s", (int)length, definition)->text;
    const char *value = definition[length] ? definition + length + 1 : "1";
    uint16_t source = asm_source_add(session, name, "");
    const struct asm_name *line =
        asm_intern_format(session, ".equ %.*s, %s", (int)length, definition, value);
    *session->sources.items[source] =
        (struct asm_source){name, "", line->text, .size = line->length};
    as_run_file(as, source);
}

static struct assembler *begin(struct asm_session *session, uint16_t source) {
    struct assembler *as = isa_pool_array(&session->pool, struct assembler, 1);
    as->session = session;
    as->pool = &session->pool;
    as->object = isa_object_new(as->pool, session->sources.items[source]->name);
    as->kernel = ISA_NO_INDEX;
    as->repeats = 1;
    as->scopes[0] = (struct scope){.serial = ++as->scope_serial, .expansion = ISA_NO_INDEX};
    as->strings = asm_symbol_new(session, NULL);
    as->strings->state = ASM_SYMBOL_PLACED;
    as->strings->section = ISA_SECTION_STRINGS;
    // With a first chunk in place, rewinding after each line frees nothing.
    isa_arena_refill(as->pool, &as->trees, 0);
    isa_arena_refill(as->pool, &as->lists, 0);
    as_init_evaluator(as);
    as_begin_unit(as, ISA_UNIT_LOOSE, ASM_NOWHERE);
    as_file_index(as, source);
    const char *path = session->sources.items[source]->path;
    isa_push(as->pool, &as->inclusions, {as_file_identity(as, path), source, 0});
    return as;
}

struct isa_object *asm_assemble(struct asm_session *session, uint16_t source) {
    struct assembler *as = begin(session, source);
    for (const char *const *definition = session->options.defines; definition && *definition;
         definition++)
        define(as, *definition);
    as_run_file(as, source);
    as_close_scopes_to(as, 0);
    if (as->structure.open && !as->structure.binding)
        asm_error(session, as->structure.location, "this .struct has no .endstruct");
    as_switch_section(as, ISA_SECTION_TEXT);
    as_close_scope(as);
    as_end_unit(as);
    session->origin = 0;
    as_finish(as);
    struct isa_object *object = as->object;
    isa_pool_release(as->pool, as);
    return object;
}
