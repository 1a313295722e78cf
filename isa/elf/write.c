// Lays an object out as ELF32: the headers, each section's contents in turn, then the section
// table. It builds the file in memory, where libelf could only write to a descriptor.
#include "isa/elf/stream.h"

#include <string.h>
#include <zlib.h>

enum { SEGMENTS = 2 };

struct writer {
    struct isa_pool *pool;
    struct isa_object *object;
    isa_bytes file, section_names;
    ISA_VECTOR(Elf32_Shdr) headers;
    uint32_t *order, *position; // of the symbols in the file, which wants the locals first
    uint32_t first_global;
};

static uint32_t add_name(struct writer *writer, isa_bytes *table, const char *name) {
    size_t offset = table->count;
    isa_bytes_append(writer->pool, table, name, strlen(name) + 1);
    return (uint32_t)offset;
}

static void align_file(struct writer *writer) {
    isa_bytes_append(writer->pool, &writer->file, NULL, -writer->file.count % ISA_WORD_BYTES);
}

// Whatever is appended to the file from here until end_section is the section's contents.
static void begin_section(struct writer *writer, const char *name, Elf32_Shdr header) {
    align_file(writer);
    header.sh_name = add_name(writer, &writer->section_names, name);
    header.sh_offset = (uint32_t)writer->file.count;
    header.sh_addralign += !header.sh_addralign;
    isa_push(writer->pool, &writer->headers, header);
}

static void end_section(struct writer *writer) {
    Elf32_Shdr *header = &writer->headers.items[writer->headers.count - 1];
    if (header->sh_type != SHT_NOBITS)
        header->sh_size = (uint32_t)writer->file.count - header->sh_offset;
}

static void append(struct writer *writer, const void *bytes, size_t size) {
    isa_bytes_append(writer->pool, &writer->file, bytes, size);
}

static uint32_t file_address(const struct isa_object *object, size_t section) {
    bool biased = object->linked && section >= ISA_SECTION_LRM;
    return object->sections.items[section].address + (biased ? ISA_ELF_LRM_BASE : 0);
}

static void write_program_section(struct writer *writer, size_t index) {
    const struct isa_section *section = &writer->object->sections.items[index];
    Elf32_Shdr header = {
        .sh_type = index == ISA_SECTION_OCM || index >= ISA_SECTION_LRM ? SHT_NOBITS : SHT_PROGBITS,
        .sh_flags = index == ISA_SECTION_TEXT      ? SHF_ALLOC | SHF_EXECINSTR
                    : index == ISA_SECTION_STRINGS ? SHF_STRINGS
                                                   : SHF_ALLOC | SHF_WRITE,
        .sh_addr = file_address(writer->object, index),
        .sh_size = section->size,
        .sh_addralign = section->alignment,
    };
    begin_section(writer, isa_section_name(writer->pool, writer->object, index), header);
    append(writer, section->bytes.items, section->bytes.count);
    end_section(writer);
}

static void order_symbols(struct writer *writer) {
    size_t count = writer->object->symbols.count;
    writer->order = isa_pool_array(writer->pool, uint32_t, count);
    writer->position = isa_pool_array(writer->pool, uint32_t, count);
    uint32_t next = 0;
    for (int global = 0; global <= 1; global++) {
        writer->first_global = next;
        for (uint32_t i = 0; i < count; i++)
            if (writer->object->symbols.items[i].global == global) {
                writer->position[i] = next;
                writer->order[next++] = i;
            }
    }
}

static Elf32_Sym file_symbol(const struct isa_object *object,
                             const struct isa_object_symbol *symbol) {
    unsigned binding = !symbol->global ? STB_LOCAL : symbol->weak ? STB_WEAK : STB_GLOBAL;
    Elf32_Sym entry = {
        .st_value = (uint32_t)symbol->value,
        .st_size = symbol->size,
        .st_info = (uint8_t)ELF32_ST_INFO(binding, symbol->type),
        .st_other = (uint8_t)((symbol->value < 0 ? ISA_ELF_NEGATIVE : 0) |
                              (symbol->compiled ? ISA_ELF_COMPILED : 0)),
        .st_shndx =
            symbol->section == ISA_SECTION_ABSOLUTE ? SHN_ABS : (uint16_t)(symbol->section + 1),
    };
    if (symbol->section >= 0)
        entry.st_value += file_address(object, (size_t)symbol->section);
    return entry;
}

static void write_symbols(struct writer *writer) {
    isa_bytes names = {0};
    add_name(writer, &names, "");
    begin_section(writer, ".symtab",
                  (Elf32_Shdr){.sh_type = SHT_SYMTAB,
                               .sh_link = (uint32_t)writer->headers.count + 1,
                               .sh_info = writer->first_global,
                               .sh_addralign = 4,
                               .sh_entsize = sizeof(Elf32_Sym)});
    append(writer, NULL, sizeof(Elf32_Sym));
    for (size_t i = 1; i < writer->object->symbols.count; i++) {
        const struct isa_object_symbol *symbol = &writer->object->symbols.items[writer->order[i]];
        Elf32_Sym entry = file_symbol(writer->object, symbol);
        entry.st_name = *symbol->name ? add_name(writer, &names, symbol->name) : 0;
        append(writer, &entry, sizeof entry);
    }
    end_section(writer);
    begin_section(writer, ".strtab", (Elf32_Shdr){.sh_type = SHT_STRTAB});
    append(writer, names.items, names.count);
    end_section(writer);
    isa_clear(writer->pool, &names);
}

static void write_relocations(struct writer *writer, const char *name, uint32_t section) {
    __auto_type relocations = &writer->object->sections.items[section].relocations;
    if (!relocations->count)
        return;
    begin_section(writer, name,
                  (Elf32_Shdr){.sh_type = SHT_RELA,
                               .sh_flags = SHF_INFO_LINK,
                               .sh_link = (uint32_t)writer->object->sections.count + 1,
                               .sh_info = section + 1,
                               .sh_addralign = 4,
                               .sh_entsize = sizeof(Elf32_Rela)});
    ISA_EACH (relocation, relocations) {
        uint32_t symbol = writer->position[relocation->symbol];
        Elf32_Rela entry = {relocation->offset, ELF32_R_INFO(symbol, relocation->type),
                            relocation->addend};
        append(writer, &entry, sizeof entry);
    }
    end_section(writer);
}

static void append_compressed(struct writer *writer, const isa_bytes *bytes) {
    Elf32_Chdr header = {ELFCOMPRESS_ZLIB, (uint32_t)bytes->count, 1};
    append(writer, &header, sizeof header);
    uLong room = compressBound(bytes->count), used = room;
    uint8_t *target = isa_extend(writer->pool, &writer->file, room);
    if (compress2(target, &used, bytes->items, bytes->count, Z_BEST_SPEED) != Z_OK)
        isa_pool_exhausted(writer->pool);
    writer->file.count -= room - used;
}

// Writes what the stream holds as a section, and empties it.
static void flush(struct writer *writer, const char *name, struct isa_stream *stream) {
    bool debug = strncmp(name, ".debug", strlen(".debug")) == 0;
    begin_section(writer, name,
                  (Elf32_Shdr){.sh_type = SHT_PROGBITS,
                               .sh_flags = debug ? SHF_COMPRESSED : 0,
                               .sh_addralign = debug ? 4 : 1});
    if (debug)
        append_compressed(writer, &stream->bytes);
    else
        append(writer, stream->bytes.items, stream->bytes.count);
    end_section(writer);
    stream->bytes.count = 0;
}

static bool has_tensor_table(const struct isa_object *object) {
    ISA_EACH (kernel, &object->kernels)
        for (size_t i = 0; i < kernel->argument_count; i++)
            if (kernel->has_random_weights || kernel->arguments[i].file_type ||
                kernel->arguments[i].content_bytes)
                return true;
    return false;
}

static void write_tables(struct writer *writer) {
    struct isa_object *object = writer->object;
    struct isa_stream stream = {
        .pool = writer->pool, .symbol_order = writer->order, .symbol_places = writer->position};
    isa_stream_kernels(&stream, object);
    flush(writer, ".epu.kernels", &stream);
    if (has_tensor_table(object)) {
        isa_stream_tensors(&stream, object);
        flush(writer, ".epu.tensors", &stream);
    }
    if (!object->linked) {
        isa_stream_link(&stream, object);
        flush(writer, ".epu.link", &stream);
    }
    if (object->lines.count && object->files.count) {
        isa_dwarf_write_abbreviations(&stream);
        flush(writer, ".debug_abbrev", &stream);
        isa_dwarf_write_unit(&stream, object);
        flush(writer, ".debug_info", &stream);
        isa_dwarf_write_lines(&stream, object);
        flush(writer, ".debug_line", &stream);
        isa_stream_debug(&stream, object);
        flush(writer, ".debug_epu", &stream);
        if (!isa_source_is_empty(&object->source)) {
            isa_stream_source(&stream, object);
            flush(writer, ".debug_epu_source", &stream);
        }
    }
    isa_clear(writer->pool, &stream.bytes);
}

static void write_segments(struct writer *writer) {
    const Elf32_Shdr *text = &writer->headers.items[1 + ISA_SECTION_TEXT];
    const Elf32_Shdr *data = &writer->headers.items[1 + ISA_SECTION_DATA];
    const Elf32_Shdr *ocm = &writer->headers.items[1 + ISA_SECTION_OCM];
    Elf32_Phdr segments[SEGMENTS] = {
        {PT_LOAD, data->sh_offset, 0, 0, data->sh_size, ocm->sh_addr + ocm->sh_size, PF_R | PF_W,
         ISA_WORD_BYTES},
        {PT_LOAD, text->sh_offset, text->sh_addr, text->sh_addr, text->sh_size, text->sh_size,
         PF_R | PF_X, ISA_WORD_BYTES},
    };
    memcpy(writer->file.items + sizeof(Elf32_Ehdr), segments, sizeof segments);
}

static void write_headers(struct writer *writer) {
    const struct isa_object *object = writer->object;
    begin_section(writer, ".shstrtab", (Elf32_Shdr){.sh_type = SHT_STRTAB});
    append(writer, writer->section_names.items, writer->section_names.count);
    end_section(writer);
    align_file(writer);
    Elf32_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = object->linked ? ET_EXEC : ET_REL,
        .e_machine = ISA_ELF_MACHINE,
        .e_version = EV_CURRENT,
        .e_shoff = (uint32_t)writer->file.count,
        .e_flags = object->version,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf32_Shdr),
        .e_shnum = (uint16_t)writer->headers.count,
        .e_shstrndx = (uint16_t)(writer->headers.count - 1),
    };
    if (object->linked) {
        header.e_entry = ISA_CODE_BASE + (object->kernels.count ? object->kernels.items->entry : 0);
        header.e_phoff = sizeof header;
        header.e_phentsize = sizeof(Elf32_Phdr);
        header.e_phnum = SEGMENTS;
        write_segments(writer);
    }
    append(writer, writer->headers.items, writer->headers.count * sizeof(Elf32_Shdr));
    memcpy(writer->file.items, &header, sizeof header);
}

isa_bytes isa_object_write(struct isa_pool *pool, const struct isa_object *object) {
    // The streams take the object as writable because they also read into one.
    struct writer writer = {.pool = pool, .object = (struct isa_object *)object};
    append(&writer, NULL,
           sizeof(Elf32_Ehdr) + (object->linked ? SEGMENTS * sizeof(Elf32_Phdr) : 0));
    add_name(&writer, &writer.section_names, "");
    isa_push(pool, &writer.headers, {0});
    order_symbols(&writer);
    for (size_t i = 0; i < object->sections.count; i++)
        write_program_section(&writer, i);
    write_symbols(&writer);
    write_relocations(&writer, ".rela.text", ISA_SECTION_TEXT);
    write_relocations(&writer, ".rela.data", ISA_SECTION_DATA);
    write_tables(&writer);
    write_headers(&writer);
    return writer.file;
}
