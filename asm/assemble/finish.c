// The end of a file: everything that waited for a later declaration is filled in, or turned into
// symbols and relocations for the linker.
#include "asm/assemble/debug.h"
#include "isa/match.h"

#include <elf.h>

struct finisher {
    struct assembler *as;
    uint32_t *section_symbols;
    const struct fixup *fixup; // in hand
};

// ---- Relocations

static void add_relocation(struct finisher *finisher, unsigned type, uint32_t symbol,
                           int64_t addend) {
    const struct fixup *fixup = finisher->fixup;
    isa_push(finisher->as->pool, &finisher->as->object->sections.items[fixup->section].relocations,
             {fixup->offset, symbol, (int32_t)addend, type, fixup->site});
}

// The object's symbol for one of ours. A place that is not listed is its section plus `*offset`.
static uint32_t symbol_index(struct finisher *finisher, struct asm_symbol *symbol,
                             int64_t *offset) {
    bool placed = symbol->state == ASM_SYMBOL_PLACED && !symbol->index;
    uint32_t *index = placed ? &finisher->section_symbols[symbol->section] : &symbol->index;
    *offset = placed ? symbol->term.number : 0;
    if (!*index)
        *index = as_add_symbol(
            finisher->as,
            (struct isa_object_symbol){.name = placed ? "" : symbol->name->text,
                                       .section = placed ? symbol->section : ISA_SECTION_UNDEFINED,
                                       .kernel = ISA_NO_INDEX,
                                       .type = placed ? STT_SECTION : STT_NOTYPE,
                                       .global = !placed,
                                       .weak = symbol->weak},
            ASM_NOWHERE);
    return *index;
}

static bool fits_addend(int64_t number) {
    return number > INT32_MIN / 2 && number < INT32_MAX / 2; // leaves room for a section's offset
}

static void push_constant(struct finisher *finisher, int64_t number) {
    if (fits_addend(number)) {
        add_relocation(finisher, ISA_RELOCATION_PUSH, 0, number);
        return;
    }
    push_constant(finisher, number >> 16);
    push_constant(finisher, 16);
    add_relocation(finisher, ISA_RELOCATION_OPERATOR, 0, ASM_SHIFT_LEFT);
    push_constant(finisher, number & 0xffff);
    add_relocation(finisher, ISA_RELOCATION_OPERATOR, 0, ASM_OR);
}

static bool is_simple(struct asm_term term) {
    return (!term.symbol || term.symbol->state <= ASM_SYMBOL_PLACED) && fits_addend(term.number);
}

static void add_simple(struct finisher *finisher, unsigned type, struct asm_term term) {
    int64_t offset = 0;
    uint32_t symbol = term.symbol ? symbol_index(finisher, term.symbol, &offset) : 0;
    add_relocation(finisher, type, symbol, offset + term.number);
}

static void push_term(struct finisher *finisher, struct asm_term term) {
    struct asm_symbol *symbol = term.symbol;
    if (is_simple(term)) {
        add_simple(finisher, ISA_RELOCATION_PUSH, term);
    } else if (!symbol) {
        push_constant(finisher, term.number);
    } else if (term.number) {
        push_term(finisher, (struct asm_term){symbol, 0});
        push_constant(finisher, term.number);
        add_relocation(finisher, ISA_RELOCATION_OPERATOR, 0, ASM_ADD);
    } else if (symbol->state == ASM_SYMBOL_SIZE) {
        add_simple(finisher, ISA_RELOCATION_SIZE, symbol->term);
    } else {
        push_term(finisher, symbol->term);
        push_term(finisher, *symbol->second);
        add_relocation(finisher, ISA_RELOCATION_OPERATOR, 0, symbol->operation);
    }
}

static void relocate(struct finisher *finisher, struct asm_term term) {
    const struct fixup *fixup = finisher->fixup;
    if (is_simple(term) && fixup->type != ISA_RELOCATION_ASSERT) {
        add_simple(finisher, fixup->type, term);
    } else {
        push_term(finisher, term);
        add_relocation(finisher, fixup->type, 0, fixup->assertion);
    }
}

// ---- Fixups

static bool patch(struct assembler *as, const struct fixup *fixup, int64_t value,
                  epu_error *error) {
    return asm_patch(as->object, fixup->section, fixup->offset, fixup->type, fixup->assertion,
                     value, error);
}

// A jump out of its unit ties the two together as a call does.
static void note_jump(struct assembler *as, const struct fixup *fixup, int64_t target) {
    const struct isa_unit *unit = isa_object_unit(as->object, fixup->offset);
    struct isa_instruction jump;
    if ((target < unit->start || target >= unit->end) &&
        asm_decode_at(as->object, fixup->offset, &jump) && jump.form->action != ISA_ACTION_CALL) {
        isa_push(as->pool, &as->object->calls, {0, fixup->offset});
        isa_push(as->pool, &as->call_sites, fixup->site);
    }
}

// Targets are filled in as if the code began at ISA_CODE_BASE, so that its flow can be followed.
static bool settle_target(struct finisher *finisher, struct asm_term term, epu_error *error) {
    struct assembler *as = finisher->as;
    const struct fixup *fixup = finisher->fixup;
    bool placed = term.symbol && term.symbol->state == ASM_SYMBOL_PLACED;
    if (placed && term.symbol->section != ISA_SECTION_TEXT)
        return isa_fail(error, "the target of a jump must be code, and this is data");
    int64_t target = term.symbol ? -ISA_WORD_BYTES : term.number;
    if (placed && !asm_operate(ASM_ADD, term.number, term.symbol->term.number + ISA_CODE_BASE,
                               &target, error))
        return false;
    note_jump(as, fixup, target < 0 ? -1 : target - ISA_CODE_BASE);
    if (!placed || !fixup->is_relative || term.symbol->weak)
        relocate(finisher, term);
    if (placed)
        return patch(as, fixup, target, error);
    if (term.symbol || !patch(as, fixup, target, error))
        patch(as, fixup, ISA_CODE_BASE - ISA_WORD_BYTES, error);
    return true;
}

static void settle(struct finisher *finisher, const struct fixup *fixup) {
    struct assembler *as = finisher->as;
    struct asm_term term = fixup->term;
    epu_error error;
    finisher->fixup = fixup;
    bool ok = asm_reduce(
        &term, fixup->type >= ISA_RELOCATION_OPERAND ? ASM_KEEP_DISTANCES : ASM_FOLD_ALL, &error);
    if (ok && fixup->is_target)
        ok = settle_target(finisher, term, &error);
    else if (ok && term.symbol)
        relocate(finisher, term);
    else if (ok)
        ok = patch(as, fixup, term.number, &error);
    if (!ok)
        asm_error_at(as->session, site_at(as, fixup->site), "%s", error.message);
}

static void settle_doubt(struct assembler *as, const struct doubt *doubt) {
    struct asm_term term = {doubt->label, 0};
    struct isa_instruction instruction;
    if (!asm_reduce(&term, ASM_FOLD_ALL, NULL) || !term.symbol ||
        term.symbol->state != ASM_SYMBOL_PLACED || term.symbol->section != ISA_SECTION_TEXT ||
        term.symbol->depth < doubt->depth ||
        !asm_decode_at(as->object, doubt->offset, &instruction))
        return;
    if (term.symbol->depth == doubt->depth) {
        asm_error_at(as->session, site_at(as, doubt->site),
                     "'%s' is both a label and a scalar register, and either could be the target",
                     doubt->label->name->text);
        return;
    }
    const struct asm_keyword *by_label =
        asm_intern_text(as->session, instruction.form->name)->keyword;
    struct isa_written written = {
        ISA_ALWAYS, 1, {{.term = {.has_constant = true, .pending = true}}}};
    struct isa_match match;
    isa_match(by_label->form, 0, &written, ISA_CODE_BASE + doubt->offset, &match);
    *isa_object_word(as->object, doubt->offset) =
        isa_encode(&match.instruction, ISA_CODE_BASE + doubt->offset);
    isa_push(as->pool, &as->fixups,
             {term, doubt->offset, doubt->site, ISA_SECTION_TEXT, ISA_RELOCATION_OPERAND,
              .is_target = true});
}

// ---- Symbols

// False for a value that a symbol table cannot hold.
static bool list_constant(struct assembler *as, const struct constant *constant, bool global) {
    struct asm_term term = constant->term;
    struct isa_object_symbol entry = {constant->name->text, .section = ISA_SECTION_ABSOLUTE,
                                      .kernel = constant->kernel, .global = global,
                                      .weak = constant->weak};
    int64_t least = INT32_MIN, greatest = UINT32_MAX;
    if (term.symbol) {
        if (term.symbol->state != ASM_SYMBOL_PLACED)
            return false;
        entry.section = term.symbol->section;
        entry.value = term.symbol->term.number;
        least = -entry.value;
        greatest = as->object->sections.items[entry.section].size - entry.value;
    }
    if (term.number < least || term.number > greatest)
        return false;
    entry.value += term.number;
    as_add_symbol(as, entry, ASM_NOWHERE);
    return true;
}

static void export(struct assembler *as, struct constant *exported) {
    epu_error error;
    if (!asm_reduce(&exported->term, ASM_FOLD_ALL, &error)) {
        asm_error_at(as->session, site_at(as, exported->site), "%s", error.message);
        return;
    }
    const struct asm_symbol *symbol = exported->term.symbol;
    if (symbol && symbol->name == exported->name && symbol->state == ASM_SYMBOL_FORWARD)
        return; // as in GNU as, this only declares another file's name
    if (symbol && symbol->name == exported->name && symbol->index)
        as->object->symbols.items[symbol->index].global = true;
    else if (!list_constant(as, exported, true))
        asm_error_at(
            as->session, site_at(as, exported->site),
            "'%s' cannot be global: it is neither a 32-bit constant nor a place in this file",
            exported->name->text);
}

// This comes before the fixups, since a use of a weak name must be left to the linker.
static void mark_weak(struct assembler *as, const struct constant *exported) {
    struct asm_term term = exported->term;
    if (!exported->weak || !asm_reduce(&term, ASM_FOLD_ALL, NULL) || !term.symbol ||
        term.symbol->name != exported->name)
        return;
    term.symbol->weak = true;
    if (term.symbol->index)
        as->object->symbols.items[term.symbol->index].weak = true;
    ISA_EACH (kernel, &as->object->kernels)
        if (kernel->name == exported->name->text)
            asm_error_at(as->session, site_at(as, exported->site), "a kernel cannot be weak");
}

static void list_constants(struct assembler *as) {
    struct asm_map exported = {0};
    for (int weak = 1; weak >= 0; weak--) // `.weak` wins over a `.global` of the same name
        ISA_EACH (constant, &as->exports)
            if (constant->weak == weak && !(*asm_map_at(as->session, &exported, constant->name))++)
                export(as, constant);
    ISA_EACH (constant, &as->constants) {
        epu_error error;
        if (!asm_reduce(&constant->term, ASM_FOLD_ALL, &error))
            asm_error(as->session, constant->name->declared, "%s", error.message);
        else if (!asm_map_get(&exported, constant->name))
            list_constant(as, constant, false);
    }
}

static void drop_empty_register_names(struct isa_object *object) {
    size_t kept = 0;
    ISA_EACH (name, &object->registers)
        if (name->end > name->start)
            object->registers.items[kept++] = *name;
    object->registers.count = kept;
}

void as_finish(struct assembler *as) {
    struct finisher finisher = {as, isa_pool_array(as->pool, uint32_t, as->object->sections.count),
                                NULL};
    ISA_EACH (exported, &as->exports)
        mark_weak(as, exported);
    ISA_EACH (doubt, &as->doubts)
        settle_doubt(as, doubt);
    ISA_EACH (fixup, &as->fixups)
        settle(&finisher, fixup);
    isa_clear(as->pool, &as->fixups);
    list_constants(as);
    as_debug_finish(as);
    if (!as->session->faults)
        as_check_flow(as);
    drop_empty_register_names(as->object);
}
