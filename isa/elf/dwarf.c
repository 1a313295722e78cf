// DWARF 4: one compilation unit, its routines and its line table. libdw reads them; it has no
// writer.
#include "isa/elf/stream.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { VERSION = 4, LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };
enum { UNIT_ENTRY = 1, ROUTINE_ENTRY };

static void put_fixed(struct isa_stream *stream, uint32_t value, size_t bytes) {
    isa_bytes_append(stream->pool, &stream->bytes, &value, bytes);
}

// Fills in a 4-byte length that counts what follows it.
static void close_length(struct isa_stream *stream, size_t position) {
    uint32_t length = (uint32_t)(stream->bytes.count - position - 4);
    memcpy(stream->bytes.items + position, &length, sizeof length);
}

void isa_dwarf_write_abbreviations(struct isa_stream *stream) {
    // clang-format off
    static const uint8_t table[] = {
        UNIT_ENTRY, DW_TAG_compile_unit, DW_CHILDREN_yes,
            DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
            DW_AT_language, DW_FORM_data2, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
        ROUTINE_ENTRY, DW_TAG_subprogram, DW_CHILDREN_no,
            DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
            0, 0,
        0,
    };
    // clang-format on
    isa_bytes_append(stream->pool, &stream->bytes, table, sizeof table);
}

static void put_entry(struct isa_stream *stream, uint32_t kind, const char *name, uint32_t address,
                      uint32_t size) {
    put_fixed(stream, kind, 1);
    isa_put_text(stream, name);
    put_fixed(stream, address, 4);
    put_fixed(stream, size, 4);
}

void isa_dwarf_write_unit(struct isa_stream *stream, const struct isa_object *object) {
    const struct isa_section *text = isa_object_text(object);
    put_fixed(stream, 0, 4);
    put_fixed(stream, VERSION, 2);
    put_fixed(stream, 0, 4); // where the abbreviations are
    put_fixed(stream, 4, 1); // bytes in an address
    put_entry(stream, UNIT_ENTRY, object->files.items[0], text->address, text->size);
    put_fixed(stream, DW_LANG_Mips_Assembler, 2); // the customary code for any assembly language
    put_fixed(stream, 0, 4);                      // where the lines are
    ISA_EACH (symbol, &object->symbols)
        if (symbol->type == STT_FUNC)
            put_entry(stream, ROUTINE_ENTRY, symbol->name, text->address + (uint32_t)symbol->value,
                      symbol->size);
    put_fixed(stream, 0, 1);
    close_length(stream, 0);
}

static void write_line_header(struct isa_stream *stream, const struct isa_object *object) {
    static const uint8_t settings[] = {ISA_WORD_BYTES,     1,          1,
                                       (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE};
    static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    put_fixed(stream, 0, 4);
    put_fixed(stream, VERSION, 2);
    size_t header = stream->bytes.count;
    put_fixed(stream, 0, 4);
    isa_bytes_append(stream->pool, &stream->bytes, settings, sizeof settings);
    isa_bytes_append(stream->pool, &stream->bytes, operand_counts, sizeof operand_counts);
    put_fixed(stream, 0, 1); // no folders
    ISA_EACH (file, &object->files) {
        isa_put_text(stream, *file);
        put_fixed(stream, 0, 3); // folder, time and size
    }
    put_fixed(stream, 0, 1);
    close_length(stream, header);
}

static void write_row(struct isa_stream *stream, size_t instructions, int64_t lines) {
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        put_fixed(stream, DW_LNS_advance_line, 1);
        isa_put_signed(stream, lines);
        lines = 0;
    }
    if (instructions >= (256 - OPCODE_BASE) / LINE_RANGE) {
        put_fixed(stream, DW_LNS_advance_pc, 1);
        isa_put_unsigned(stream, instructions);
        instructions = 0;
    }
    size_t opcode = OPCODE_BASE + (size_t)(lines - LINE_BASE) + LINE_RANGE * instructions;
    isa_push(stream->pool, &stream->bytes, (uint8_t)opcode);
}

void isa_dwarf_write_lines(struct isa_stream *stream, const struct isa_object *object) {
    write_line_header(stream, object);
    put_fixed(stream, 5 << 8 | DW_LNE_set_address << 16, 3);
    put_fixed(stream, isa_object_text(object)->address, 4);
    struct isa_object_line state = {.line = 1};
    size_t position = 0;
    for (size_t i = 0; i < object->lines.count; i++) {
        struct isa_object_line row = object->lines.items[i];
        if (i && row.file == state.file && row.line == state.line && row.column == state.column)
            continue;
        if (row.file != state.file) {
            put_fixed(stream, DW_LNS_set_file, 1);
            isa_put_unsigned(stream, row.file + 1);
        }
        if (row.column != state.column) {
            put_fixed(stream, DW_LNS_set_column, 1);
            isa_put_unsigned(stream, row.column);
        }
        write_row(stream, i - position, (int64_t)row.line - state.line);
        state = row;
        position = i;
    }
    put_fixed(stream, DW_LNS_advance_pc, 1);
    isa_put_unsigned(stream, object->lines.count - position);
    put_fixed(stream, 1 << 8 | DW_LNE_end_sequence << 16, 3);
    close_length(stream, 0);
}

// Each row holds until the next one's address.
static bool read_rows(Dwarf_Lines *rows, size_t count, struct isa_object *object) {
    struct isa_object_line current = {0};
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        Dwarf_Files *files;
        size_t file;
        int line, column;
        if (dwarf_lineaddr(row, &address) || dwarf_lineno(row, &line) ||
            dwarf_linecol(row, &column) || dwarf_line_file(row, &files, &file) ||
            file - 1 >= object->files.count)
            return false;
        uint64_t word = (address - isa_object_text(object)->address) / ISA_WORD_BYTES;
        if (word > object->lines.count)
            return false;
        while (filled < word)
            object->lines.items[filled++] = current;
        current = (struct isa_object_line){(uint32_t)line, (uint32_t)file - 1, (uint32_t)column};
    }
    return true;
}

static void end_dwarf(void *slot) {
    dwarf_end(*(Dwarf **)slot);
    *(Dwarf **)slot = NULL;
}

static bool read_table(struct isa_pool *pool, Dwarf *dwarf, struct isa_object *object) {
    Dwarf_Off next;
    Dwarf_CU *unit = NULL;
    Dwarf_Files *files;
    Dwarf_Lines *rows;
    size_t file_count, row_count;
    if (dwarf_next_lines(dwarf, 0, &next, &unit, &files, &file_count, &rows, &row_count))
        return false;
    struct isa_arena names = {0};
    for (size_t i = 1; i < file_count; i++) {
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        if (!name)
            return false;
        isa_push(pool, &object->files, isa_arena_text(pool, &names, name));
    }
    return read_rows(rows, row_count, object);
}

bool isa_dwarf_read_lines(struct isa_pool *pool, Elf *elf, struct isa_object *object) {
    Dwarf **dwarf = isa_pool_array(pool, Dwarf *, 1);
    isa_pool_defer(pool, end_dwarf, dwarf);
    *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    bool ok = *dwarf && read_table(pool, *dwarf, object);
    end_dwarf(dwarf);
    return ok;
}
