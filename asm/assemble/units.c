// Where kernels and functions begin and end.
#include "asm/assemble/debug.h"

#include <elf.h>
#include <string.h>

void as_begin_unit(struct assembler *as, enum isa_unit_kind kind, struct asm_location location) {
    as->unit = (struct unit){
        .emitted = {.name = "", .start = code_offset(as), .kind = kind},
        .site = asm_here(as->session, location),
        .first_record = as->object->registers.count,
        .first_call = as->object->calls.count,
        .last_label = UINT32_MAX,
    };
}

static void close_openings(struct assembler *as) {
    ISA_EACH (loop, &as->loops)
        asm_error_at(as->session, site_at(as, loop->site), "this loop has no endloop");
    ISA_EACH (region, &as->regions)
        asm_error_at(as->session, site_at(as, region->site), "this .region has no .endregion");
    as->loops.count = as->regions.count = 0;
}

static void check_ending(struct assembler *as) {
    const struct unit *unit = &as->unit;
    const char *what = unit->emitted.kind == ISA_UNIT_KERNEL ? "kernel" : "function";
    if (unit->emitted.start == unit->emitted.end) {
        if (!as->session->faults)
            asm_error_at(as->session, unit->site, "this %s has no instructions", what);
        return;
    }
    if (warns(as, WARN_FALLTHROUGH))
        isa_push(as->pool, &as->open_ends,
                 {unit->emitted.start, asm_save_site(as->session, current_scope(as)->location),
                  unit->last_label == unit->emitted.end});
    if (unit->emitted.kind == ISA_UNIT_FUNCTION && unit->first_return && !unit->restores_lr &&
        unit->call_site && warns(as, WARN_RETURN)) {
        asm_warning_at(as->session, site_at(as, unit->first_return),
                       "'%s' returns without restoring lr, which its call overwrites [return]",
                       unit->emitted.name);
        asm_note(as->session, site_at(as, unit->call_site).location,
                 "keep lr in a named register before this call, and move it back before ret");
    }
}

void as_end_unit(struct assembler *as) {
    struct unit *unit = &as->unit;
    unit->emitted.end = code_offset(as);
    close_openings(as);
    as_debug_end_unit(as);
    if (unit->emitted.kind != ISA_UNIT_LOOSE) {
        check_ending(as);
        as->session->origin = 0;
    }
    if (unit->symbol) {
        as_index_body(as, unit->symbol->indexed, current_scope(as)->location);
        as->object->symbols.items[unit->symbol->index].size = unit->symbol->size =
            unit->emitted.end - unit->emitted.start;
    }
    if (as->kernel != ISA_NO_INDEX) {
        struct isa_kernel *kernel = &as->object->kernels.items[as->kernel];
        kernel->arguments = as->arguments.items;
        kernel->argument_count = as->arguments.count;
        memset(&as->arguments, 0, sizeof as->arguments);
        as->kernel = ISA_NO_INDEX;
    }
    if (unit->emitted.end > unit->emitted.start)
        isa_push(as->pool, &as->object->units, unit->emitted);
}

static void name_unit(struct assembler *as, const struct asm_expression *node, uint16_t depth) {
    struct scoped_name name;
    if (!as_name_of(as, node, &name) || !as_is_declarable(as, name, node->location))
        return;
    // A kernel is global, and a function that a macro defines is for its caller to use.
    name.depth = as->unit.emitted.kind == ISA_UNIT_KERNEL ? 0
                 : name.depth < depth                     ? name.depth
                                                          : depth;
    as->unit.emitted.name = name.name->text;
    as->unit.symbol = as_place(as, name, ISA_SECTION_TEXT, code_offset(as), node->location);
    if (!as->unit.symbol)
        return;
    as_list_symbol(as, as->unit.symbol, STT_FUNC);
    bool is_kernel = as->unit.emitted.kind == ISA_UNIT_KERNEL;
    as_index_kind(as, as->unit.symbol->indexed, is_kernel ? ASM_NAME_KERNEL : ASM_NAME_FUNCTION);
    if (is_kernel)
        as_index_export(as, name);
}

static void add_kernel(struct assembler *as, struct asm_location location) {
    if (as->object->kernels.count == ISA_MAX_KERNELS)
        asm_fatal(as->session, location, "more than the limit of %d kernels", ISA_MAX_KERNELS);
    as->kernel = (int32_t)as->object->kernels.count;
    isa_object_add_kernel(as->pool, as->object,
                          (struct isa_kernel){as->unit.emitted.name, .entry = code_offset(as)});
    if (as->unit.symbol)
        as->object->symbols.items[as->unit.symbol->index].global = true;
}

// Reports a unit that starts inside another, and ends that one if it can.
static bool leave_unit(struct assembler *as, const struct asm_statement *statement) {
    uint16_t depth = as->depth;
    while (as->scopes[depth].kind == SCOPE_BLOCK)
        depth--;
    if (as->scopes[depth].kind < SCOPE_BLOCK) {
        as_close_scopes_to(as, depth - 1);
        return true;
    }
    return asm_fail(as->session, statement->location, "%s cannot stand inside '%s'",
                    statement->head->text, as->unit.emitted.name);
}

void as_unit(struct assembler *as, const struct asm_statement *statement, int kind) {
    if (as->unit.emitted.kind != ISA_UNIT_LOOSE && !leave_unit(as, statement))
        isa_pool_abandon(as->pool);
    if (as->held)
        asm_fatal(as->session, statement->location,
                  "registers of an enclosing scope cannot reach into a kernel or function; declare "
                  "them inside it, or at file level");
    uint16_t depth = as->depth;
    while (as->scopes[depth].kind == SCOPE_MACRO)
        depth--;
    as_switch_section(as, ISA_SECTION_TEXT);
    as_end_unit(as);
    as_begin_unit(as, (enum isa_unit_kind)kind, statement->location);
    if (!statement->broken)
        name_unit(as, statement->operands, depth);
    if (kind == ISA_UNIT_KERNEL)
        add_kernel(as, statement->location);
    as_open_scope(as, kind == ISA_UNIT_KERNEL ? SCOPE_KERNEL : SCOPE_FUNCTION, statement->location);
}

void as_compiled(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    if (as->unit.emitted.kind == ISA_UNIT_LOOSE) {
        asm_error(as->session, statement->location, ".compiled belongs inside a .kernel or .func");
        return;
    }
    isa_object_needs_version(as->object, 2);
    as->unit.emitted.compiled = true;
    if (as->unit.symbol)
        as->object->symbols.items[as->unit.symbol->index].compiled = true;
    as_fix_register(as, ASM_LRM_STACK_POINTER, statement->location);
}
