// Scopes and what they declare. Each name leads to its innermost binding, so a look-up needs no
// search. Labels are kept apart from values, which lets a register and a label share a name.
//
// Using a label makes a forward symbol in the current scope. If the scope ends without declaring
// it, it becomes the same as the enclosing scope's label of that name, and so on outwards.
#include "asm/assemble/debug.h"
#include "asm/common/index.h"

static const char *const openers[] = {"", ".kernel", ".func", ".scope"};
static const char *const closers[] = {"", ".endkernel", ".endfunc", ".endscope"};

void as_open_scope(struct assembler *as, enum scope_kind kind, struct asm_location location) {
    if (as->depth == ASM_MAX_SCOPE_DEPTH)
        asm_fatal(as->session, location,
                  "macros, repeats and scopes are nested deeper than the limit of %d%s",
                  ASM_MAX_SCOPE_DEPTH, kind == SCOPE_MACRO ? "; is the recursion endless?" : "");
    const struct scope *outer = current_scope(as);
    as->scopes[as->depth + 1] = (struct scope){
        .kind = kind,
        .author = outer->author == BY_PROGRAM ? BY_PROGRAM : BY_LIBRARY_BODY,
        .lexical = as->depth,
        .location = location,
        .lists = as->lists,
        .serial = ++as->scope_serial,
        .first_order = as->session->order,
        .skipped_before = as->skipped,
        .first_waiting = as->session->indexer ? as->session->indexer->waiting.count : 0,
        .expansion = outer->expansion,
        .allowed = outer->allowed,
        .in_body = kind >= SCOPE_MACRO || (outer->in_body && kind == SCOPE_BLOCK),
    };
    as->depth++;
}

static struct asm_binding *bound_at(struct asm_binding *binding, uint16_t depth) {
    while (binding && binding->depth > depth)
        binding = binding->hidden;
    return binding && binding->depth == depth ? binding : NULL;
}

// Finds a meaning for a label that its scope used and did not declare.
static void pass_outward(struct assembler *as, struct asm_symbol *symbol) {
    const struct asm_binding *binding = bound_at(symbol->name->value, as->depth);
    struct asm_term meaning;
    if (binding && binding->kind != BINDING_VARIABLE && asm_is_number(&binding->value) &&
        !binding->word.name)
        meaning = binding->value.term;
    else if (as->depth)
        meaning =
            (struct asm_term){as_refer(as, (struct scoped_name){symbol->name, as->depth - 1}), 0};
    else
        return;
    if (!asm_equate(symbol, meaning))
        asm_error(as->session, symbol->name->declared, "'%s' depends on itself",
                  symbol->name->text);
}

static void warn_if_unused(struct assembler *as, const struct asm_binding *binding) {
    const struct scope *scope = current_scope(as);
    // What a macro declares may be for a branch of an .if that this expansion did not take.
    bool may_be_used = as->skipped != scope->skipped_before && scope->in_body;
    if (binding->kind == BINDING_REGISTERS && !binding->last_use && !may_be_used &&
        warns(as, WARN_UNUSED) && !as->session->faults && !as->exiting &&
        (as->depth || binding->site.frame == 0))
        asm_warning_at(as->session, binding->site, "the register '%s' is never used [unused]",
                       binding->name->text);
}

void as_close_scope(struct assembler *as) {
    struct scope *scope = current_scope(as);
    if (as->structure.open && as->structure.binding && as->structure.binding->depth == as->depth) {
        asm_error(as->session, as->structure.location, "this .struct has no .endstruct");
        as->structure = (struct structure){0};
    }
    as_index_scope_end(as);
    for (struct asm_symbol *symbol = scope->labels; symbol; symbol = symbol->next) {
        if (symbol->name->label == symbol)
            symbol->name->label = symbol->hidden;
        if (symbol->state == ASM_SYMBOL_FORWARD)
            pass_outward(as, symbol);
    }
    for (struct asm_binding *binding = scope->bindings, *next; binding; binding = next) {
        next = binding->next;
        warn_if_unused(as, binding);
        as_debug_end_binding(as, binding);
        if (binding->records)
            as_release(as, binding);
        *(binding->kind == BINDING_MACRO ? &binding->name->macro : &binding->name->value) =
            binding->hidden;
        binding->next = as->spare_bindings;
        as->spare_bindings = binding;
    }
    if (scope->kind == SCOPE_KERNEL || scope->kind == SCOPE_FUNCTION) {
        as_end_unit(as);
        as_begin_unit(as, ISA_UNIT_LOOSE, ASM_NOWHERE);
    }
    if (as->depth) {
        isa_arena_rewind(as->pool, &as->lists, scope->lists);
        as->depth--;
    }
}

void as_close_scopes_to(struct assembler *as, uint16_t depth) {
    while (as->depth > depth) {
        const struct scope *scope = current_scope(as);
        if (!as->exiting)
            asm_error(as->session, scope->location, "this %s has no %s", openers[scope->kind],
                      closers[scope->kind]);
        as_close_scope(as);
    }
}

void as_end_block(struct assembler *as, const struct asm_statement *statement, int kind) {
    uint16_t depth = as->depth;
    while (kind != SCOPE_BLOCK && as->scopes[depth].kind == SCOPE_BLOCK)
        depth--;
    enum scope_kind open = as->scopes[depth].kind;
    bool is_unit = open == SCOPE_KERNEL || open == SCOPE_FUNCTION;
    if ((int)open != kind) {
        asm_error(as->session, statement->location, "%s has no %s to close%s", closers[kind],
                  openers[kind], open >= SCOPE_MACRO ? " in this body" : "");
        if (!is_unit || kind == SCOPE_BLOCK)
            return;
        asm_note(as->session, as->scopes[depth].location, "this ends with %s", closers[open]);
    }
    as_close_scopes_to(as, depth);
    as->scopes[depth].location = statement->location;
    as_close_scope(as);
}

bool as_is_lexical(const struct assembler *as, const struct asm_binding *binding, uint16_t from) {
    while (from > binding->depth)
        from = as->scopes[from].lexical;
    return from == binding->depth;
}

// Of the bindings whose author is among `authors`, the one that the text around a use would
// suggest, or failing that a caller's.
static struct asm_binding *nearest(struct assembler *as, struct asm_binding *innermost,
                                   uint16_t from, bool has_default, unsigned authors) {
    struct asm_binding *callers = NULL;
    for (struct asm_binding *binding = innermost; binding; binding = binding->hidden) {
        if (!(authors >> binding->author & 1))
            continue;
        if (as_is_lexical(as, binding, from))
            return binding;
        callers = callers ? callers : binding;
    }
    return has_default ? NULL : callers;
}

// Where the program and libc-epu have both declared a name, the text of each means its own.
static struct asm_binding *choose(struct assembler *as, struct asm_binding *innermost,
                                  uint16_t from, bool has_default, enum author writer) {
    while (innermost && innermost->depth > from)
        innermost = innermost->hidden;
    if (!innermost || (!innermost->hidden && !has_default))
        return innermost;
    struct asm_binding *found = nearest(as, innermost, from, has_default, ~0u), *own = NULL;
    if (found && writer == BY_PROGRAM && found->author == BY_LIBRARY_FILE)
        own = nearest(as, innermost, from, has_default, ~(1u << BY_LIBRARY_FILE));
    else if (found && writer != BY_PROGRAM && found->author == BY_PROGRAM)
        own = nearest(as, innermost, from, true, 1u << BY_LIBRARY_FILE);
    return own ? own : found;
}

struct asm_binding *as_find(struct assembler *as, struct scoped_name name) {
    if (!name.name->value)
        return NULL;
    return choose(as, name.name->value, name.depth, name.name->reg >= 0,
                  as->scopes[name.depth].author);
}

struct asm_binding *as_find_macro(struct assembler *as, struct scoped_name name) {
    if (!name.name->macro)
        return NULL;
    return choose(as, name.name->macro, as->depth, false, as->scopes[name.depth].author);
}

void as_report_second(struct assembler *as, const struct asm_name *name,
                      struct asm_location location, struct asm_location first) {
    asm_error(as->session, location, "'%s' is already declared in this scope", name->text);
    if (first.source)
        asm_note(as->session, first, "it was declared here");
}

// One pass cannot go back to the uses that took the library's name for the program's.
static void check_not_borrowed(struct assembler *as, struct scoped_name name,
                               struct asm_location location) {
    const struct asm_binding *binding = bound_at(name.name->value, name.depth);
    if (binding && binding->borrowed && yields(as, binding, name.depth))
        asm_error(as->session, location,
                  "'%s' was used above to mean libc-epu's; declare yours before its first use",
                  name.name->text);
}

// The first from `binding` on that a new one in the scope at `depth` could not stand beside.
static const struct asm_binding *rival(const struct assembler *as,
                                       const struct asm_binding *binding, uint16_t depth) {
    for (; binding && binding->depth == depth; binding = binding->hidden)
        if (binding->author == as->scopes[depth].author)
            return binding->kind == BINDING_FREED ? NULL : binding;
    return NULL;
}

struct asm_binding *as_bind(struct assembler *as, struct scoped_name name, enum binding_kind kind,
                            struct asm_value value, struct asm_location location) {
    struct asm_binding **link = kind == BINDING_MACRO ? &name.name->macro : &name.name->value;
    while (*link && (*link)->depth > name.depth)
        link = &(*link)->hidden;
    const struct asm_binding *first = rival(as, *link, name.depth);
    if (first) {
        as_report_second(as, name.name, location, first->site.location);
        return NULL;
    }
    if (kind != BINDING_MACRO && kind != BINDING_PLACE)
        check_not_borrowed(as, name, location);
    struct asm_binding *binding = as->spare_bindings;
    if (binding)
        as->spare_bindings = binding->next;
    else
        binding = isa_arena_take(as->pool, &as->session->arena, sizeof *binding);
    *binding = (struct asm_binding){.name = name.name,
                                    .hidden = *link,
                                    .next = as->scopes[name.depth].bindings,
                                    .value = value,
                                    .site = asm_here(as->session, location),
                                    .start = code_offset(as),
                                    .depth = name.depth,
                                    .kind = (uint8_t)kind,
                                    .author = (uint8_t)as->scopes[name.depth].author};
    if (name.depth != as->depth) // the frame may be gone before the binding is
        asm_save_site(as->session, location);
    if (kind != BINDING_MACRO)
        name.name->declared = location;
    if (as->session->indexer)
        as_index_binding(as, binding);
    return *link = as->scopes[name.depth].bindings = binding;
}

struct asm_symbol *as_refer(struct assembler *as, struct scoped_name name) {
    struct asm_symbol **link = &name.name->label;
    while (*link && (*link)->depth > name.depth)
        link = &(*link)->hidden;
    if (*link && (*link)->depth == name.depth)
        return *link;
    struct asm_symbol *symbol = asm_symbol_new(as->session, name.name);
    symbol->depth = name.depth;
    symbol->hidden = *link;
    symbol->next = as->scopes[name.depth].labels;
    return *link = as->scopes[name.depth].labels = symbol;
}

struct asm_symbol *as_place(struct assembler *as, struct scoped_name name, int section,
                            uint32_t offset, struct asm_location location) {
    struct asm_symbol *symbol = as_refer(as, name);
    if (symbol->state == ASM_SYMBOL_SAME && !symbol->location.source) {
        asm_error(as->session, location, "'%s' was used above to mean a label further out",
                  name.name->text);
        return NULL;
    }
    if (symbol->state != ASM_SYMBOL_FORWARD) {
        as_report_second(as, name.name, location, symbol->location);
        return NULL;
    }
    check_not_borrowed(as, name, location);
    symbol->state = ASM_SYMBOL_PLACED;
    symbol->section = (int16_t)section;
    symbol->term.number = offset;
    symbol->location = name.name->declared = location;
    symbol->indexed = as_index_declaration(as, name, location, ASM_NAME_LABEL);
    return symbol;
}
