// The sections that are not plain ELF: streams of LEB128 numbers and zero-ended strings. One
// function describes each table for both directions, so the reader cannot drift from the writer.
#ifndef ISA_ELF_STREAM_H
#define ISA_ELF_STREAM_H

#include "isa/elf/object.h"

#include <libelf.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are copied to and from memory");

// In st_other: a constant's value is sign-extended, and a function is `.compiled`.
enum { ISA_ELF_NEGATIVE = 0x80, ISA_ELF_COMPILED = 0x40 };

struct isa_stream {
    struct isa_pool *pool;
    isa_bytes bytes;
    bool reading;
    size_t position;
    // When writing: the symbols in the file's order, and the place of each in it.
    const uint32_t *symbol_order, *symbol_places;
    bool damaged; // a read passed the end or a limit; later reads give zeros
};

void isa_put_unsigned(struct isa_stream *stream, uint64_t value);
void isa_put_signed(struct isa_stream *stream, int64_t value);
void isa_put_text(struct isa_stream *stream, const char *text);

// Each writes its table of the object, or reads it. Strings that are read point into the stream.
void isa_stream_kernels(struct isa_stream *stream, struct isa_object *object);
void isa_stream_tensors(struct isa_stream *stream, struct isa_object *object);
void isa_stream_link(struct isa_stream *stream, struct isa_object *object);
void isa_stream_debug(struct isa_stream *stream, struct isa_object *object);
void isa_stream_source(struct isa_stream *stream, struct isa_object *object);

void isa_dwarf_write_abbreviations(struct isa_stream *stream);
void isa_dwarf_write_unit(struct isa_stream *stream, const struct isa_object *object);
void isa_dwarf_write_lines(struct isa_stream *stream, const struct isa_object *object);
bool isa_dwarf_read_lines(struct isa_pool *pool, Elf *elf, struct isa_object *object);

// ".text", ".lrm.KERNEL"...
const char *isa_section_name(struct isa_pool *pool, const struct isa_object *object,
                             size_t section);

#endif
