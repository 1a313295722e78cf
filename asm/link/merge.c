// Appends one object to the program. The first object becomes the program, so linking a single
// source copies nothing.
#include "asm/link/link.h"

struct asm_location asm_location_of_code(struct asm_session *session,
                                         const struct isa_object *object, uint32_t offset) {
    struct isa_object_line line = object->lines.items[offset / ISA_WORD_BYTES];
    if (!line.line)
        return ASM_NOWHERE;
    return (struct asm_location){line.line, line.column,
                                 .source =
                                     asm_source_of_file(session, object->files.items[line.file])};
}

static struct asm_location whole_file(struct asm_session *session, const char *name) {
    return (struct asm_location){.source = asm_source_add(session, name, "")};
}

// Relocations that were read from a file have only the line table to say where they came from.
static void find_sites(struct asm_session *session, struct isa_object *object) {
    for (int section = ISA_SECTION_TEXT; section <= ISA_SECTION_DATA; section++)
        ISA_EACH (relocation, &object->sections.items[section].relocations) {
            if (relocation->site)
                continue;
            struct asm_location location = ASM_NOWHERE;
            if (relocation->type >= ISA_RELOCATION_OPERAND ||
                (section == ISA_SECTION_TEXT && relocation->offset &&
                 relocation->offset < isa_object_text(object)->size))
                location = asm_location_of_code(session, object, relocation->offset);
            relocation->site = asm_save_site(
                session, location.source ? location : whole_file(session, object->name));
        }
}

static uint32_t append_section(struct asm_linker *linker, const struct isa_object *object,
                               size_t index) {
    const struct isa_section *from = &object->sections.items[index];
    struct isa_section *to = &linker->program->sections.items[index];
    uint32_t start = from->size ? isa_round_up(to->size, from->alignment) : to->size;
    if ((uint64_t)start + from->size > asm_section_limit(linker->session, index))
        asm_fatal(linker->session, whole_file(linker->session, object->name),
                  "with this file the program's %s passes the limit of %u bytes",
                  index == ISA_SECTION_TEXT  ? "code"
                  : index == ISA_SECTION_LRM ? "LRM"
                                             : "OCM",
                  asm_section_limit(linker->session, index));
    if (from->bytes.count) {
        isa_bytes_append(&linker->session->pool, &to->bytes, NULL, start - to->size);
        isa_bytes_append(&linker->session->pool, &to->bytes, from->bytes.items, from->bytes.count);
    }
    to->size = start + from->size;
    to->alignment = from->alignment > to->alignment ? from->alignment : to->alignment;
    return start;
}

// Equal strings are stored once, so a region has one offset however many files open it.
static int32_t merge_string(struct asm_linker *linker, const struct isa_object *object,
                            int64_t offset) {
    struct asm_session *session = linker->session;
    const struct isa_section *from = &object->sections.items[ISA_SECTION_STRINGS];
    struct isa_section *to = &linker->program->sections.items[ISA_SECTION_STRINGS];
    if (offset < 0 || offset >= from->size)
        asm_fatal(session, ASM_NOWHERE, "%s: the file is damaged (in its relocations)",
                  object->name);
    const struct asm_name *string =
        asm_intern_text(session, (const char *)from->bytes.items + offset);
    uint32_t *known = asm_map_at(session, &linker->strings, string);
    if (!*known) {
        *known = to->size + 1;
        isa_bytes_append(&session->pool, &to->bytes, string->text, string->length + 1);
        to->size += string->length + 1;
    }
    if (to->size > ISA_MAX_STRING_BYTES)
        asm_fatal(session, whole_file(session, object->name),
                  "with this file the program's strings pass the limit of %d bytes",
                  ISA_MAX_STRING_BYTES);
    return (int32_t)*known - 1;
}

static void index_strings(struct asm_linker *linker) {
    const struct isa_section *section = &linker->program->sections.items[ISA_SECTION_STRINGS];
    for (uint32_t offset = 0; offset < section->size;) {
        const struct asm_name *string =
            asm_intern_text(linker->session, (const char *)section->bytes.items + offset);
        uint32_t *known = asm_map_at(linker->session, &linker->strings, string);
        *known = *known ? *known : offset + 1;
        offset += string->length + 1;
    }
}

static void append_relocations(struct asm_linker *linker, const struct isa_object *object,
                               const struct asm_shift *shift, int section) {
    ISA_EACH (entry, &object->sections.items[section].relocations) {
        struct isa_relocation relocation = *entry;
        const struct isa_object_symbol *symbol = &object->symbols.items[relocation.symbol];
        relocation.offset += shift->offsets[section];
        if (symbol->section == ISA_SECTION_STRINGS) {
            relocation.addend = merge_string(linker, object, symbol->value + relocation.addend);
            relocation.symbol = 0;
        }
        relocation.symbol += relocation.symbol ? shift->symbols : 0;
        if (relocation.type == ISA_RELOCATION_ASSERT)
            relocation.addend += (int32_t)shift->assertions;
        isa_push(&linker->session->pool, &linker->program->sections.items[section].relocations,
                 relocation);
    }
}

static void append_symbols(struct asm_linker *linker, const struct isa_object *object,
                           const struct asm_shift *shift) {
    for (size_t i = 1; i < object->symbols.count; i++) {
        struct isa_object_symbol symbol = object->symbols.items[i];
        if (symbol.section >= ISA_SECTION_KERNEL_LRM)
            symbol.section += shift->kernels;
        else if (symbol.section >= 0)
            symbol.value += shift->offsets[symbol.section];
        symbol.kernel = shift_index(symbol.kernel, shift->kernels);
        isa_push(&linker->session->pool, &linker->program->symbols, symbol);
    }
}

static void append_code_tables(struct asm_linker *linker, struct isa_object *object,
                               uint32_t code) {
    struct isa_pool *pool = &linker->session->pool;
    struct isa_object *program = linker->program;
    if (program->kernels.count + object->kernels.count > ISA_MAX_KERNELS)
        asm_fatal(linker->session, ASM_NOWHERE, "more than the limit of %d kernels",
                  ISA_MAX_KERNELS);
    for (size_t i = 0; i < object->kernels.count; i++) {
        object->kernels.items[i].entry += code;
        isa_push(pool, &program->kernels, object->kernels.items[i]);
        isa_push(pool, &program->sections, object->sections.items[ISA_SECTION_KERNEL_LRM + i]);
    }
    ISA_EACH (unit, &object->units) {
        unit->start += code;
        unit->end += code;
        isa_push(pool, &program->units, *unit);
    }
    ISA_EACH (call, &object->calls)
        isa_push(pool, &program->calls, {call->held, call->offset + code});
    ISA_EACH (message, &object->assertions)
        isa_push(pool, &program->assertions, *message);
}

static uint32_t file_index(struct asm_linker *linker, const char *file) {
    const struct asm_name *name = asm_intern_text(linker->session, file);
    uint32_t *index = asm_map_at(linker->session, &linker->files, name);
    if (!*index) {
        isa_push(&linker->session->pool, &linker->program->files, name->text);
        *index = (uint32_t)linker->program->files.count;
    }
    return *index - 1;
}

static void append_debug_tables(struct asm_linker *linker, struct isa_object *object,
                                struct asm_shift *shift) {
    struct isa_pool *pool = &linker->session->pool;
    struct isa_object *program = linker->program;
    uint32_t code = shift->offsets[ISA_SECTION_TEXT];
    shift->files = isa_pool_array(pool, uint32_t, object->files.count + 1);
    for (size_t i = 0; i < object->files.count; i++)
        shift->files[i] = file_index(linker, object->files.items[i]);
    ISA_EACH (line, &object->lines)
        isa_push(pool, &program->lines, {line->line, shift->files[line->file], line->column});
    ISA_EACH (expansion, &object->expansions)
        isa_push(pool, &program->expansions,
                 {expansion->macro,
                  {expansion->call.line, shift->files[expansion->call.file], 0},
                  expansion->start + code,
                  expansion->end + code,
                  shift_index(expansion->parent, shift->expansions)});
    ISA_EACH (name, &object->registers)
        isa_push(pool, &program->registers,
                 {name->name, name->start + code, name->end + code,
                  shift_index(name->expansion, shift->expansions), name->reg, name->naming});
}

static void append(struct asm_linker *linker, struct isa_object *object) {
    const struct isa_object *program = linker->program;
    struct asm_shift shift = {.kernels = (int32_t)program->kernels.count,
                              .expansions = (int32_t)program->expansions.count,
                              .symbols = (uint32_t)program->symbols.count - 1,
                              .assertions = (uint32_t)program->assertions.count};
    for (size_t i = 0; i < ISA_SECTION_KERNEL_LRM; i++)
        if (i != ISA_SECTION_STRINGS)
            shift.offsets[i] = append_section(linker, object, i);
    append_relocations(linker, object, &shift, ISA_SECTION_TEXT);
    append_relocations(linker, object, &shift, ISA_SECTION_DATA);
    append_symbols(linker, object, &shift);
    append_code_tables(linker, object, shift.offsets[ISA_SECTION_TEXT]);
    append_debug_tables(linker, object, &shift);
    asm_merge_source(linker, &object->source, &shift);
}

void asm_merge(struct asm_linker *linker, struct isa_object *object, const char *wanted_for) {
    struct asm_part part = {object->name, wanted_for, .shared = object->shared_registers.items,
                            .shared_count = object->shared_registers.count};
    find_sites(linker->session, object);
    if (linker->program) {
        part.start = isa_object_text(linker->program)->size;
        part.first_unit = linker->program->units.count;
        part.first_register = linker->program->registers.count;
        part.first_symbol = linker->program->symbols.count;
        isa_object_needs_version(linker->program, object->version);
        append(linker, object);
    } else {
        linker->program = object;
        index_strings(linker);
        for (uint32_t i = 0; i < object->files.count; i++)
            *asm_map_at(linker->session, &linker->files,
                        asm_intern_text(linker->session, object->files.items[i])) = i + 1;
    }
    part.end = isa_object_text(linker->program)->size;
    isa_push(&linker->session->pool, &linker->parts, part);
}
