// Links in five steps: merge the objects and the archive members that they need, resolve names, lay
// out memory, apply relocations, and choose registers around calls.
#include "asm/link/link.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

#define OCM_END "__ocm_end"
#define LRM_END "__lrm_end"

static const char *file_of_symbol(const struct asm_linker *linker, size_t symbol) {
    size_t part = linker->parts.count - 1;
    while (linker->parts.items[part].first_symbol > symbol)
        part--;
    return linker->parts.items[part].name;
}

// Of two definitions, a weak one gives way, and stays as a name of its own file.
static void add_global(struct asm_linker *linker, uint32_t index) {
    struct asm_session *session = linker->session;
    struct isa_object_symbol *symbols = linker->program->symbols.items, *symbol = &symbols[index];
    uint32_t *first = asm_map_at(session, &linker->globals, asm_intern_text(session, symbol->name));
    if (!*first) {
        *first = index;
    } else if (symbol->weak) {
        symbol->global = false;
    } else if (symbols[*first].weak) {
        symbols[*first].global = false;
        *first = index;
    } else {
        asm_error(session, ASM_NOWHERE, "'%s' is defined in both %s and %s", symbol->name,
                  file_of_symbol(linker, *first), file_of_symbol(linker, index));
    }
}

static void add_object(struct asm_linker *linker, struct isa_object *object,
                       const char *wanted_for) {
    asm_merge(linker, object, wanted_for);
    const struct isa_object *program = linker->program;
    for (size_t i = linker->parts.items[linker->parts.count - 1].first_symbol;
         i < program->symbols.count; i++) {
        const struct isa_object_symbol *symbol = &program->symbols.items[i];
        if (symbol->global && symbol->section != ISA_SECTION_UNDEFINED)
            add_global(linker, (uint32_t)i);
    }
}

// Members add to the symbols, so this also finds what they need in turn.
static void add_members(struct asm_linker *linker) {
    const struct asm_name *ocm_end = asm_intern_text(linker->session, OCM_END);
    for (size_t i = 0; i < linker->program->symbols.count; i++) {
        const struct isa_object_symbol *symbol = &linker->program->symbols.items[i];
        if (symbol->section != ISA_SECTION_UNDEFINED || symbol->weak)
            continue;
        const struct asm_name *name = asm_intern_text(linker->session, symbol->name);
        struct isa_object *member = name == ocm_end || asm_map_get(&linker->globals, name)
                                        ? NULL
                                        : asm_take_member(linker, name);
        if (member)
            add_object(linker, member, name->text);
    }
}

static void define_ocm_end(struct asm_linker *linker) {
    struct isa_object *program = linker->program;
    struct isa_section *buffers = &program->sections.items[ISA_SECTION_OCM];
    struct asm_name *name = asm_intern_text(linker->session, OCM_END);
    uint32_t *index = asm_map_at(linker->session, &linker->globals, name);
    if (*index)
        asm_error(linker->session, ASM_NOWHERE,
                  "%s defines '" OCM_END "', which is the linker's to define",
                  file_of_symbol(linker, *index));
    *index = (uint32_t)program->symbols.count;
    name->exported = true;
    buffers->size = isa_round_up(buffers->size, 4);
    isa_push(
        &linker->session->pool, &program->symbols,
        {name->text, buffers->size, 0, ISA_SECTION_OCM, ISA_NO_INDEX, STT_NOTYPE, .global = true});
}

// The symbol's index, or 0 if the program does not use it or has its own. It is placed later.
static uint32_t declare_lrm_end(struct asm_linker *linker) {
    struct isa_object *program = linker->program;
    const struct asm_name *name = asm_intern_text(linker->session, LRM_END);
    bool is_used = false;
    ISA_EACH (symbol, &program->symbols)
        is_used |= symbol->section == ISA_SECTION_UNDEFINED && strcmp(symbol->name, LRM_END) == 0;
    if (!is_used || asm_map_get(&linker->globals, name))
        return 0;
    isa_push(&linker->session->pool, &program->symbols,
             {name->text, 0, 0, ISA_SECTION_LRM, ISA_NO_INDEX, STT_NOTYPE, .global = true});
    return *asm_map_at(linker->session, &linker->globals, name) =
               (uint32_t)program->symbols.count - 1;
}

// It goes in the section that ends last.
static void place_lrm_end(struct isa_object *program, struct isa_object_symbol *symbol) {
    struct isa_section *last = &program->sections.items[ISA_SECTION_LRM];
    for (size_t i = ISA_SECTION_KERNEL_LRM; i < program->sections.count; i++) {
        struct isa_section *section = &program->sections.items[i];
        if (section->address + section->size > last->address + last->size)
            last = section;
    }
    symbol->section = (int32_t)(last - program->sections.items);
    symbol->value = last->size = isa_round_up(last->address + last->size, 4) - last->address;
}

static bool is_declared(const struct asm_name *name) {
    return name->declared.source || name->exported;
}

static void mark_exported(struct asm_session *session, const struct isa_object *object) {
    ISA_EACH (symbol, &object->symbols)
        if (symbol->global && symbol->section != ISA_SECTION_UNDEFINED)
            asm_intern_text(session, symbol->name)->exported = true;
}

static void report_undefined(struct asm_linker *linker, uint32_t site,
                             const struct asm_name *name) {
    struct asm_session *session = linker->session;
    if (!linker->hints_ready) {
        mark_exported(session, linker->program);
        ISA_EACH (member, &linker->members)
            if (member->outline)
                mark_exported(session, member->outline);
    }
    linker->hints_ready = true;
    // The name is missing from what the code was generated from, so that is the place to show.
    struct asm_site place = session->sites.items[site];
    if (place.origin)
        place = (struct asm_site){session->origins.items[place.origin], .order = place.order};
    asm_report_undefined(session, place, name, is_declared);
}

// Points each relocation at the symbol's definition.
static void resolve(struct asm_linker *linker) {
    struct isa_object *program = linker->program;
    for (int section = ISA_SECTION_TEXT; section <= ISA_SECTION_DATA; section++)
        ISA_EACH (relocation, &program->sections.items[section].relocations) {
            const struct isa_object_symbol *symbol = &program->symbols.items[relocation->symbol];
            if (symbol->section != ISA_SECTION_UNDEFINED && !symbol->weak)
                continue;
            const struct asm_name *name = asm_intern_text(linker->session, symbol->name);
            relocation->symbol = asm_map_get(&linker->globals, name);
            if (!relocation->symbol && !symbol->weak)
                report_undefined(linker, relocation->site, name);
        }
}

static void report_full_lrm(struct asm_linker *linker, size_t kernel) {
    const struct isa_object *program = linker->program;
    const struct isa_section *own = &program->sections.items[ISA_SECTION_KERNEL_LRM + kernel];
    asm_error(linker->session,
              asm_location_of_code(linker->session, program, program->kernels.items[kernel].entry),
              "the kernel '%s' needs %u bytes of LRM, with the buffers that all kernels share, and "
              "there are %u",
              program->kernels.items[kernel].name, own->address + own->size,
              asm_section_limit(linker->session, ISA_SECTION_LRM));
    ISA_EACH (symbol, &program->symbols)
        if (symbol->size && (symbol->section == ISA_SECTION_LRM ||
                             symbol->section == ISA_SECTION_KERNEL_LRM + (int32_t)kernel))
            asm_detail(linker->session, "%-24s %4u bytes at %4" PRId64, symbol->name, symbol->size,
                       program->sections.items[symbol->section].address + symbol->value);
}

static void lay_out(struct asm_linker *linker) {
    struct isa_section *sections = linker->program->sections.items,
                       *buffers = &sections[ISA_SECTION_OCM];
    sections[ISA_SECTION_TEXT].address = ISA_CODE_BASE;
    buffers->address = isa_round_up(sections[ISA_SECTION_DATA].size, buffers->alignment);
    if (buffers->address + buffers->size > ISA_MAX_OCM_BYTES)
        asm_error(linker->session, ASM_NOWHERE,
                  "data and buffers need %u bytes of OCM, and the limit is %d",
                  buffers->address + buffers->size, ISA_MAX_OCM_BYTES);
    for (size_t kernel = 0; kernel < linker->program->kernels.count; kernel++) {
        struct isa_section *own = &sections[ISA_SECTION_KERNEL_LRM + kernel];
        own->address = isa_round_up(sections[ISA_SECTION_LRM].size, own->alignment);
        if (own->address + own->size > asm_section_limit(linker->session, ISA_SECTION_LRM))
            report_full_lrm(linker, kernel);
        if (own->address + own->size > ISA_LRM_BYTES)
            isa_object_needs_version(linker->program, 2);
    }
}

static void drop_link_symbols(struct isa_pool *pool, struct isa_object *program) {
    int32_t *moved_to = isa_pool_array(pool, int32_t, program->symbols.count), kept = 0;
    ISA_EACH (symbol, &program->symbols) {
        moved_to[symbol - program->symbols.items] = kept;
        if (symbol->section != ISA_SECTION_UNDEFINED && symbol->type != STT_SECTION)
            program->symbols.items[kept++] = *symbol;
    }
    program->symbols.count = (size_t)kept;
    ISA_EACH (reference, &program->references)
        if (reference->symbol != ISA_NO_INDEX)
            reference->symbol = moved_to[reference->symbol];
    isa_pool_release(pool, moved_to);
}

struct isa_object *asm_link(struct asm_linker *linker) {
    struct asm_session *session = linker->session;
    if (!linker->objects.count) {
        asm_error(session, ASM_NOWHERE, "there is no source or object to link");
        return NULL;
    }
    session->order++;
    ISA_EACH (object, &linker->objects)
        add_object(linker, *object, NULL);
    add_members(linker);
    define_ocm_end(linker);
    uint32_t lrm_end = declare_lrm_end(linker);
    resolve(linker);
    if (!session->faults)
        lay_out(linker);
    if (!session->faults && lrm_end)
        place_lrm_end(linker->program, &linker->program->symbols.items[lrm_end]);
    if (!session->faults)
        asm_relocate(linker);
    if (!session->faults)
        asm_allocate_registers(linker);
    if (session->faults)
        return NULL;
    for (int section = ISA_SECTION_TEXT; section <= ISA_SECTION_DATA; section++)
        isa_clear(&session->pool, &linker->program->sections.items[section].relocations);
    drop_link_symbols(&session->pool, linker->program);
    linker->program->linked = true;
    return linker->program;
}
