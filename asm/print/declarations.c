// Everything that the disassembler writes besides code.
#include "asm/print/disassembler.h"
#include "isa/floats.h"

#include <elf.h>
#include <inttypes.h>

enum { WORDS_IN_A_LINE = 6, SHORTEST_ZERO_RUN = 16 };

void dis_write_symbols(struct disassembler *dis) {
    for (size_t i = 1; i < dis->object->symbols.count; i++) {
        const struct isa_object_symbol *symbol = &dis->object->symbols.items[i];
        const char *name = dis->symbol_names[i];
        if (symbol->section == ISA_SECTION_ABSOLUTE && symbol->global)
            isa_buffer_printf(dis->text, "        .equ    %s, %" PRId64 "\n", name, symbol->value);
        if (symbol->global && !dis->object->linked)
            isa_buffer_printf(dis->text, "        %s %s\n",
                              symbol->weak                               ? ".weak"
                              : symbol->section == ISA_SECTION_UNDEFINED ? ".extern"
                                                                         : ".global",
                              name);
    }
}

static void write_buffer(struct disassembler *dis, int32_t section, const char *name, uint32_t size,
                         uint32_t *alignment) {
    isa_buffer_printf(dis->text, "        %s    %s, %u, %u\n",
                      section == ISA_SECTION_OCM ? ".ocm" : ".lrm", name, size, *alignment);
    *alignment = 1;
}

// The first buffer carries the section's alignment, and padding becomes buffers of its own.
void dis_write_buffers(struct disassembler *dis, int32_t index) {
    const struct isa_section *section = &dis->object->sections.items[index];
    uint32_t alignment = section->alignment, end = 0;
    ISA_EACH (entry, &dis->placed) {
        const struct isa_object_symbol *symbol = &dis->object->symbols.items[*entry];
        if (symbol->section != index)
            continue;
        uint32_t offset = (uint32_t)symbol->value;
        if (offset < end) {
            if (!dis->object->linked)
                isa_buffer_printf(dis->text, "        ; %s is at %u\n", dis->symbol_names[*entry],
                                  offset);
            continue;
        }
        if (offset > end)
            write_buffer(dis, index, dis_unique_name(dis, "padding", "", 0), offset - end,
                         &alignment);
        write_buffer(dis, index, dis->symbol_names[*entry], symbol->size, &alignment);
        end = offset + symbol->size;
    }
    if (end < section->size)
        write_buffer(dis, index, dis_unique_name(dis, "padding", "", 0), section->size - end,
                     &alignment);
}

static void write_bytes(struct disassembler *dis, uint32_t offset, uint32_t end) {
    const uint8_t *bytes = dis->object->sections.items[ISA_SECTION_DATA].bytes.items;
    while (offset < end) {
        uint32_t zeros = 0;
        while (offset + zeros < end && !bytes[offset + zeros])
            zeros++;
        if (zeros >= SHORTEST_ZERO_RUN) {
            zeros -= offset + zeros < end ? (offset + zeros) % 4 : 0;
            isa_buffer_printf(dis->text, "        .zero   %u\n", zeros);
            offset += zeros;
            continue;
        }
        uint32_t size = offset % 4 || end - offset < 4 ? 1 : 4;
        for (unsigned i = 0;
             i < WORDS_IN_A_LINE && offset + size <= end && (!i || size == 4 || offset % 4);
             i++, offset += size) {
            uint32_t value = 0;
            memcpy(&value, bytes + offset, size);
            isa_buffer_printf(dis->text, "%s0x%0*x",
                              i           ? ", "
                              : size == 4 ? "        .word   "
                                          : "        .byte   ",
                              (int)size * 2, value);
        }
        isa_buffer_printf(dis->text, "\n");
    }
}

// Returns where it stopped, which is past `end` if a relocated value lies across it.
static uint32_t write_values(struct disassembler *dis, uint32_t offset, uint32_t end) {
    static const char *const directives[] = {".byte", ".half", ".word", ".quad"};
    for (const struct isa_relocation *next;
         (next = dis_peek_relocation(dis, ISA_SECTION_DATA)) && next->offset < end;) {
        const char *expression = dis_take_relocation(dis, ISA_SECTION_DATA);
        if (next->offset < offset || next->type < ISA_RELOCATION_DATA)
            continue;
        write_bytes(dis, offset, next->offset);
        isa_buffer_printf(dis->text, "        %s   %s\n",
                          directives[next->type - ISA_RELOCATION_DATA], expression);
        offset = next->offset + (1u << (next->type - ISA_RELOCATION_DATA));
    }
    write_bytes(dis, offset, end);
    return offset > end ? offset : end;
}

void dis_write_data(struct disassembler *dis) {
    const struct isa_section *section = &dis->object->sections.items[ISA_SECTION_DATA];
    uint32_t offset = 0;
    bool any = section->size;
    ISA_EACH (entry, &dis->placed)
        any |= dis->object->symbols.items[*entry].section == ISA_SECTION_DATA;
    if (!any)
        return;
    isa_buffer_printf(dis->text, "\n        .data\n        .align  %u\n", section->alignment);
    ISA_EACH (entry, &dis->placed) {
        const struct isa_object_symbol *symbol = &dis->object->symbols.items[*entry];
        if (symbol->section != ISA_SECTION_DATA)
            continue;
        offset = write_values(dis, offset, (uint32_t)symbol->value);
        isa_buffer_printf(dis->text, "%s:\n", dis->symbol_names[*entry]);
    }
    write_values(dis, offset, section->size);
    isa_buffer_printf(dis->text, "        .text\n");
}

static void write_type(const struct isa_argument *argument, struct isa_buffer *text) {
    if (argument->fraction_bits >= 0)
        isa_buffer_printf(text, "fx%d", argument->fraction_bits);
    else
        isa_buffer_printf(text, "%s", isa_element_name(argument->element));
}

// A real number is written as a fraction, which is exact and needs no decimal point.
static void write_default(const struct isa_argument *argument, struct isa_buffer *text) {
    uint32_t bits = argument->default_value;
    if (argument->element >= ISA_F16) {
        int exponent;
        float value =
            argument->element == ISA_F16 ? isa_f16_value((uint16_t)bits) : isa_f32_value(bits);
        double significand =
            ldexp(frexp(isfinite(value) ? (double)fabsf(value) : 0, &exponent), 24);
        isa_buffer_printf(text, " = %s%.0f * exp2(%d)", signbit(value) ? "-" : "", significand,
                          exponent - 24);
    } else if (argument->fraction_bits >= 0) {
        isa_buffer_printf(text, " = %d / %u", (int32_t)bits, 1u << argument->fraction_bits);
    } else {
        isa_buffer_printf(text, " = %" PRId64,
                          argument->element == ISA_U32 ? (int64_t)bits : (int32_t)bits);
    }
}

static void write_argument(const struct isa_kernel *kernel, const struct isa_argument *argument,
                           struct isa_buffer *text) {
    static const char *const directives[] = {".in", ".out", ".inout", ".param"};
    if (argument->content_bytes)
        isa_buffer_printf(
            text,
            "        ; The binary fills the next tensor with %zu bytes, which source cannot say.\n",
            argument->content_bytes);
    isa_buffer_printf(text, "        %-7s %s, ",
                      argument->is_scratch ? ".scratch" : directives[argument->kind],
                      argument->name);
    write_type(argument, text);
    for (unsigned axis = 0; axis < argument->rank; axis++) {
        const struct isa_dimension *dimension = &argument->shape[axis];
        isa_buffer_printf(text, "%s", axis ? ", " : "[");
        char special[ISA_REGISTER_NAME_BYTES];
        if (dimension->special)
            isa_buffer_printf(text, "%s", isa_register_name(dimension->special, special));
        else if (dimension->argument == ISA_NO_INDEX)
            isa_buffer_printf(text, "%u", dimension->size);
        else
            isa_buffer_printf(text, "%s", kernel->arguments[dimension->argument].name);
    }
    if (argument->has_default)
        write_default(argument, text);
    isa_buffer_printf(text, "%s\n", argument->rank ? "]" : "");
}

// An alias pins each scalar to its register. One that is called `s1` must not hide the real s1.
void dis_write_arguments(struct disassembler *dis, const struct isa_kernel *kernel) {
    const struct isa_argument *arguments = kernel->arguments,
                              *end = arguments + kernel->argument_count;
    bool hides = false;
    for (const struct isa_argument *argument = arguments; argument < end; argument++)
        hides |= asm_intern_text(dis->session, argument->name)->reg >= 0;
    isa_buffer_printf(dis->text, "%s", hides ? "        .scope\n" : "");
    for (const struct isa_argument *argument = arguments; argument < end; argument++)
        if (argument->kind >= ISA_ARGUMENT_PARAM)
            isa_buffer_printf(dis->text, "        .alias  %s, %c%u\n", argument->name,
                              hides ? 'S' : 's', argument->slot);
    for (const struct isa_argument *argument = arguments; argument < end; argument++)
        if (argument->kind != ISA_ARGUMENT_DIMENSION)
            write_argument(kernel, argument, dis->text);
    isa_buffer_printf(dis->text, "%s", hides ? "        .endscope\n" : "");
}
