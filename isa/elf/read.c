// Reads an ELF file into an object, trusting nothing in it.
#include "isa/elf/stream.h"

#include <string.h>

struct reader {
    struct isa_pool *pool;
    struct isa_object *object;
    epu_error *error;
    Elf *elf;
    size_t section_names;
    struct isa_arena names;
    bool stops_at_symbols;
};

static bool damaged(struct reader *reader, const char *part) {
    return isa_fail(reader->error, "%s: the file is damaged (in %s)", reader->object->name, part);
}

static size_t end_of_section_table(const Elf32_Ehdr *header) {
    return header->e_shoff + (size_t)header->e_shnum * sizeof(Elf32_Shdr);
}

static bool is_whole(size_t size, size_t needed, const char *name, epu_error *error) {
    return needed <= size || isa_fail(error, "%s: the file is truncated: it has %zu of %zu bytes",
                                      name, size, needed);
}

static bool check_header(const void *bytes, size_t size, const char *name, epu_error *error) {
    Elf32_Ehdr header;
    if (size == 0)
        return isa_fail(error, "%s: the file is empty", name);
    if (memcmp(bytes, ELFMAG, size < SELFMAG ? size : SELFMAG) != 0)
        return isa_fail(error, "%s: not an EPU binary (it is not an ELF file)", name);
    if (size < sizeof header)
        return isa_fail(error, "%s: the file is truncated: it has only %zu bytes", name, size);
    memcpy(&header, bytes, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS32 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != ISA_ELF_MACHINE)
        return isa_fail(error, "%s: not an EPU binary (it is an ELF file for another machine, %u)",
                        name, header.e_machine);
    if (header.e_flags < 1 || header.e_flags > ISA_FORMAT_VERSION)
        return isa_fail(error, "%s: format version %u is %s than this toolchain's, which is %d",
                        name, header.e_flags,
                        header.e_flags > ISA_FORMAT_VERSION ? "newer" : "older",
                        ISA_FORMAT_VERSION);
    if (!is_whole(size, end_of_section_table(&header), name, error))
        return false;
    if ((header.e_type != ET_REL && header.e_type != ET_EXEC) || header.e_shoff % 4 ||
        !header.e_shnum)
        return isa_fail(error, "%s: the file is damaged (in the ELF header)", name);
    return true;
}

static bool is_named(struct reader *reader, Elf_Scn *section, const char *name) {
    const Elf32_Shdr *header = elf32_getshdr(section);
    const char *own = header ? elf_strptr(reader->elf, reader->section_names, header->sh_name) : "";
    return own && strcmp(own, name) == 0;
}

static Elf_Scn *find_section(struct reader *reader, const char *name) {
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(reader->elf, section)) && !is_named(reader, section, name))
        continue;
    return section;
}

// Copies a section's contents, which leaves them aligned and owned by the pool.
static bool read_contents(struct reader *reader, Elf_Scn *section, isa_bytes *bytes) {
    const Elf32_Shdr *header = elf32_getshdr(section);
    if (!header || (header->sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
        return false;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || (data->d_size && !data->d_buf))
        return false;
    isa_bytes_append(reader->pool, bytes, data->d_buf, data->d_size);
    return true;
}

static bool read_program_section(struct reader *reader, size_t index) {
    const char *name = isa_section_name(reader->pool, reader->object, index);
    Elf_Scn *source = elf_getscn(reader->elf, index + 1);
    const Elf32_Shdr *header = elf32_getshdr(source);
    if (!header || !is_named(reader, source, name) || header->sh_flags & SHF_COMPRESSED)
        return damaged(reader, name);
    struct isa_section *section = &reader->object->sections.items[index];
    bool linked = reader->object->linked, is_lrm = index >= ISA_SECTION_LRM;
    section->address = header->sh_addr - (linked && is_lrm ? ISA_ELF_LRM_BASE : 0);
    section->size = header->sh_size;
    section->alignment = header->sh_addralign;
    uint32_t base = linked && index == ISA_SECTION_TEXT ? ISA_CODE_BASE : 0;
    bool is_buffers = is_lrm || index == ISA_SECTION_OCM;
    bool ok =
        (section->address == base || (linked && is_buffers)) &&
        (uint64_t)section->address - base + section->size <= isa_section_limit(index) &&
        __builtin_popcount(section->alignment) == 1 && section->alignment <= ISA_MAX_ALIGNMENT &&
        (is_buffers ||
         (read_contents(reader, source, &section->bytes) && section->bytes.count == section->size));
    if (ok && index == ISA_SECTION_TEXT)
        ok = section->size % ISA_WORD_BYTES == 0 && section->alignment == ISA_WORD_BYTES;
    if (ok && index == ISA_SECTION_OCM && linked)
        ok = section->address >= reader->object->sections.items[ISA_SECTION_DATA].size;
    if (ok && index == ISA_SECTION_STRINGS && section->size)
        ok = section->bytes.items[section->size - 1] == 0;
    return ok || damaged(reader, name);
}

static bool read_table(struct reader *reader, const char *name,
                       void (*transfer)(struct isa_stream *, struct isa_object *)) {
    struct isa_stream stream = {.pool = reader->pool, .reading = true};
    if (!read_contents(reader, find_section(reader, name), &stream.bytes))
        return damaged(reader, name);
    transfer(&stream, reader->object);
    return (!stream.damaged && stream.position == stream.bytes.count) || damaged(reader, name);
}

static bool read_symbol(struct reader *reader, const Elf32_Sym *entry, size_t names) {
    struct isa_object *object = reader->object;
    const char *name = elf_strptr(reader->elf, names, entry->st_name);
    if (!name)
        return false;
    struct isa_object_symbol symbol = {
        .name = isa_arena_text(reader->pool, &reader->names, name),
        .value = entry->st_value,
        .size = entry->st_size,
        .section = entry->st_shndx == SHN_ABS ? ISA_SECTION_ABSOLUTE : entry->st_shndx - 1,
        .kernel = ISA_NO_INDEX,
        .type = ELF32_ST_TYPE(entry->st_info),
        .global = ELF32_ST_BIND(entry->st_info) != STB_LOCAL,
        .weak = ELF32_ST_BIND(entry->st_info) == STB_WEAK,
        .compiled = entry->st_other & ISA_ELF_COMPILED,
    };
    if (symbol.section == ISA_SECTION_ABSOLUTE && entry->st_other & ISA_ELF_NEGATIVE)
        symbol.value = (int32_t)entry->st_value;
    if (symbol.section == ISA_SECTION_UNDEFINED && (object->linked || !symbol.global))
        return false;
    if (symbol.section >= (int32_t)object->sections.count)
        return false;
    if (symbol.section >= 0) {
        const struct isa_section *section = &object->sections.items[symbol.section];
        bool biased = object->linked && symbol.section >= ISA_SECTION_LRM;
        symbol.value -= section->address + (biased ? ISA_ELF_LRM_BASE : 0);
        if (symbol.value < 0 || symbol.value + symbol.size > section->size)
            return false;
    }
    isa_push(reader->pool, &object->symbols, symbol);
    return true;
}

static bool read_symbols(struct reader *reader) {
    Elf_Scn *section = find_section(reader, ".symtab");
    isa_bytes bytes = {0};
    if (!read_contents(reader, section, &bytes))
        return damaged(reader, ".symtab");
    size_t names = elf32_getshdr(section)->sh_link;
    for (size_t i = 1; i < bytes.count / sizeof(Elf32_Sym); i++)
        if (!read_symbol(reader, (const Elf32_Sym *)bytes.items + i, names))
            return damaged(reader, ".symtab");
    isa_clear(reader->pool, &bytes);
    return true;
}

static bool relocation_fits(const struct isa_object *object, size_t section,
                            const struct isa_relocation *relocation) {
    uint64_t size = object->sections.items[section].size;
    uint32_t type = relocation->type;
    if (relocation->symbol >= object->symbols.count)
        return false;
    if (type >= ISA_RELOCATION_OPERAND)
        return type < ISA_RELOCATION_TYPES && section == ISA_SECTION_TEXT &&
               relocation->offset < size && relocation->offset % ISA_WORD_BYTES == 0;
    if (type >= ISA_RELOCATION_DATA)
        return type <= ISA_RELOCATION_DATA + 3 &&
               relocation->offset + (1ull << (type - ISA_RELOCATION_DATA)) <= size;
    if (type == ISA_RELOCATION_ASSERT)
        return (size_t)relocation->addend < object->assertions.count;
    return type >= ISA_RELOCATION_PUSH && type <= ISA_RELOCATION_OPERATOR;
}

static bool read_relocations(struct reader *reader, const char *name, size_t section) {
    Elf_Scn *source = find_section(reader, name);
    isa_bytes bytes = {0};
    if (source && !read_contents(reader, source, &bytes))
        return damaged(reader, name);
    for (size_t i = 0; i < bytes.count / sizeof(Elf32_Rela); i++) {
        const Elf32_Rela *entry = (const Elf32_Rela *)bytes.items + i;
        struct isa_relocation relocation = {entry->r_offset, ELF32_R_SYM(entry->r_info),
                                            entry->r_addend, ELF32_R_TYPE(entry->r_info), 0};
        if (!relocation_fits(reader->object, section, &relocation))
            return damaged(reader, name);
        isa_push(reader->pool, &reader->object->sections.items[section].relocations, relocation);
    }
    isa_clear(reader->pool, &bytes);
    return true;
}

static bool read_debug(struct reader *reader) {
    struct isa_object *object = reader->object;
    size_t words = isa_object_text(object)->size / ISA_WORD_BYTES;
    object->lines.items = isa_pool_array(reader->pool, struct isa_object_line, words);
    object->lines.count = object->lines.capacity = words;
    if (!find_section(reader, ".debug_line"))
        return true;
    if (!isa_dwarf_read_lines(reader->pool, reader->elf, object))
        return damaged(reader, ".debug_line");
    return read_table(reader, ".debug_epu", isa_stream_debug) &&
           (!find_section(reader, ".debug_epu_source") ||
            read_table(reader, ".debug_epu_source", isa_stream_source));
}

static bool read_object(struct reader *reader) {
    struct isa_object *object = reader->object;
    const Elf32_Ehdr *header = elf32_getehdr(reader->elf);
    if (!header || elf_getshdrstrndx(reader->elf, &reader->section_names))
        return damaged(reader, "the ELF header");
    object->linked = header->e_type == ET_EXEC;
    object->version = header->e_flags;
    // The table of kernels needs the size of the code, and tells how many sections follow.
    for (size_t i = 0; i < object->sections.count; i++)
        if (!read_program_section(reader, i) ||
            (i == ISA_SECTION_TEXT && !read_table(reader, ".epu.kernels", isa_stream_kernels)))
            return false;
    if (reader->stops_at_symbols)
        return read_symbols(reader);
    if (find_section(reader, ".epu.tensors") &&
        !read_table(reader, ".epu.tensors", isa_stream_tensors))
        return false;
    if (!read_symbols(reader) || !read_debug(reader))
        return false;
    return object->linked || (read_table(reader, ".epu.link", isa_stream_link) &&
                              read_relocations(reader, ".rela.text", ISA_SECTION_TEXT) &&
                              read_relocations(reader, ".rela.data", ISA_SECTION_DATA));
}

static void end_elf(void *context) {
    struct reader *reader = context;
    elf_end(reader->elf);
    reader->elf = NULL;
}

// They follow the ELF file, which ends at `end`.
static bool find_contents(struct isa_object *object, const uint8_t *bytes, size_t size, size_t end,
                          epu_error *error) {
    ISA_EACH (kernel, &object->kernels)
        for (size_t i = 0; i < kernel->argument_count; i++) {
            struct isa_argument *argument = &kernel->arguments[i];
            if (!argument->content_bytes)
                continue;
            end += -end % ISA_CONTENTS_ALIGNMENT;
            argument->contents = end <= size ? bytes + end : NULL;
            end += argument->content_bytes;
        }
    return is_whole(size, end, object->name, error);
}

static struct isa_object *read_file(struct isa_pool *pool, const void *bytes, size_t size,
                                    const char *name, bool stops_at_symbols, epu_error *error) {
    if (!check_header(bytes, size, name, error))
        return NULL;
    struct reader *reader = isa_pool_array(pool, struct reader, 1);
    *reader = (struct reader){.pool = pool,
                              .object = isa_object_new(pool, name),
                              .error = error,
                              .stops_at_symbols = stops_at_symbols};
    isa_pool_defer(pool, end_elf, reader);
    Elf32_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    bool has_trailer = header.e_flags >= ISA_TRAILING_CONTENTS;
    size_t elf_size = has_trailer ? end_of_section_table(&header) : size;
    // libelf writes to the image when it decompresses a section.
    char *image = memcpy(isa_pool_resize(pool, NULL, elf_size), bytes, elf_size);
    elf_version(EV_CURRENT);
    reader->elf = elf_memory(image, elf_size);
    bool ok = read_object(reader) &&
              (!has_trailer || find_contents(reader->object, bytes, size, elf_size, error));
    end_elf(reader);
    isa_pool_release(pool, image);
    return ok ? reader->object : NULL;
}

struct isa_object *isa_object_read(struct isa_pool *pool, const void *bytes, size_t size,
                                   const char *name, epu_error *error) {
    return read_file(pool, bytes, size, name, false, error);
}

struct isa_object *isa_object_read_symbols(struct isa_pool *pool, const void *bytes, size_t size,
                                           const char *name, epu_error *error) {
    return read_file(pool, bytes, size, name, true, error);
}
