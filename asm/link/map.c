// The map: where each file, kernel, function and buffer went, and what each uses.
#include "asm/common/code.h"
#include "asm/link/link.h"

#include <elf.h>
#include <inttypes.h>

static void write_unit(const struct isa_unit *unit, struct isa_buffer *text) {
    static const char *const kinds[] = {"code", "kernel", "function"};
    isa_register_set used = unit->fixed | unit->named;
    isa_buffer_printf(text, "  0x%08x %9u  %4u %4u %4u    %s%s%s\n", ISA_CODE_BASE + unit->start,
                      unit->end - unit->start, isa_set_count(used & asm_register_bank(ISA_S0)),
                      isa_set_count(used & asm_register_bank(ISA_V0)),
                      isa_set_count(used & asm_register_bank(ISA_P0)), kinds[unit->kind],
                      *unit->name ? " " : "", unit->name);
}

static void write_code(const struct asm_linker *linker, struct isa_buffer *text) {
    const struct isa_object *program = linker->program;
    uint32_t bytes = isa_object_text(program)->size;
    isa_buffer_printf(text, "Code: %u bytes, %u instructions\n  %-10s %9s  sreg vreg preg\n", bytes,
                      bytes / ISA_WORD_BYTES, "address", "bytes");
    ISA_EACH (part, &linker->parts) {
        isa_buffer_printf(text, "  0x%08x %9u  %14s  %s", ISA_CODE_BASE + part->start,
                          part->end - part->start, "", part->name);
        if (part->wanted_for)
            isa_buffer_printf(text, ", for %s", part->wanted_for);
        isa_buffer_printf(text, "\n");
        for (size_t i = part->first_unit;
             i < program->units.count && program->units.items[i].start < part->end; i++)
            write_unit(&program->units.items[i], text);
    }
}

static void write_symbols(const struct isa_object *program, int32_t section,
                          struct isa_buffer *text) {
    ISA_EACH (symbol, &program->symbols) {
        if (symbol->section != section || symbol->type != STT_OBJECT)
            continue;
        isa_buffer_printf(text, "  0x%08" PRIx64 " %9u  %s",
                          program->sections.items[section].address + symbol->value, symbol->size,
                          symbol->name);
        if (symbol->kernel != ISA_NO_INDEX && section < ISA_SECTION_LRM)
            isa_buffer_printf(text, ", in %s", program->kernels.items[symbol->kernel].name);
        isa_buffer_printf(text, "\n");
    }
}

void asm_write_map(const struct asm_linker *linker, struct isa_buffer *text) {
    const struct isa_object *program = linker->program;
    const struct isa_section *sections = program->sections.items;
    write_code(linker, text);
    isa_buffer_printf(text, "\nOCM: %u bytes, of which %u are initialised\n",
                      sections[ISA_SECTION_OCM].address + sections[ISA_SECTION_OCM].size,
                      sections[ISA_SECTION_DATA].size);
    write_symbols(program, ISA_SECTION_DATA, text);
    write_symbols(program, ISA_SECTION_OCM, text);
    isa_buffer_printf(text, "\nLRM shared by all kernels: %u bytes\n",
                      sections[ISA_SECTION_LRM].size);
    write_symbols(program, ISA_SECTION_LRM, text);
    for (size_t i = ISA_SECTION_KERNEL_LRM; i < program->sections.count; i++) {
        isa_buffer_printf(text, "\nLRM of %s: %u of %u bytes, with the shared ones\n",
                          program->kernels.items[i - ISA_SECTION_KERNEL_LRM].name,
                          sections[i].address + sections[i].size,
                          asm_section_limit(linker->session, i));
        write_symbols(program, (int32_t)i, text);
    }
}
