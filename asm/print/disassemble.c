// Writes the code, having first found its routines, labels, loops and strings.
#include "asm/assemble/assemble.h"
#include "asm/print/disassembler.h"
#include "isa/format.h"
#include "isa/support/search.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

enum { COMMENT_COLUMN = 56, LONGEST_RUN_OF_LABELS = 1000 };

static uint32_t code_size(const struct disassembler *dis) {
    return isa_object_text(dis->object)->size;
}

#define EACH_OFFSET(offset, dis)                                                                   \
    for (uint32_t(offset) = 0; (offset) < code_size(dis); (offset) += ISA_WORD_BYTES)

// ---- Routines and labels

static void add_routine(struct disassembler *dis, struct routine routine) {
    struct routine *last =
        dis->routines.count ? &dis->routines.items[dis->routines.count - 1] : NULL;
    if (last && last->start == routine.start)
        return;
    if (last && last->end > routine.start)
        last->end = routine.start;
    isa_push(dis->pool, &dis->routines, routine);
}

static void find_routines(struct disassembler *dis) {
    const struct isa_object *object = dis->object;
    int32_t *kernel_at = isa_pool_array(dis->pool, int32_t, code_size(dis) / ISA_WORD_BYTES + 1);
    ISA_EACH (kernel, &object->kernels)
        kernel_at[kernel->entry / ISA_WORD_BYTES] = (int32_t)(kernel - object->kernels.items) + 1;
    ISA_EACH (entry, &dis->placed) {
        const struct isa_object_symbol *symbol = &object->symbols.items[*entry];
        uint32_t start = (uint32_t)symbol->value;
        if (symbol->section != ISA_SECTION_TEXT || (start | symbol->size) % ISA_WORD_BYTES)
            continue;
        if (symbol->type == STT_FUNC && symbol->size) {
            add_routine(dis, (struct routine){start, start + symbol->size,
                                              kernel_at[start / ISA_WORD_BYTES] - 1,
                                              dis->symbol_names[*entry], symbol->compiled});
        } else {
            // Several names for one place are written as several labels.
            const char **label = &dis->labels[start / ISA_WORD_BYTES];
            if (*label && strlen(*label) > LONGEST_RUN_OF_LABELS)
                continue;
            *label = *label ? asm_intern_format(dis->session, "%s:\n%s", *label,
                                                dis->symbol_names[*entry])
                                  ->text
                            : dis->symbol_names[*entry];
        }
    }
}

static const struct routine *routine_at(const struct disassembler *dis, uint32_t offset) {
    size_t ended = isa_rows_up_to(dis->routines.items, dis->routines.count, end, offset);
    return ended < dis->routines.count && dis->routines.items[ended].start <= offset
               ? &dis->routines.items[ended]
               : NULL;
}

// A loop is written without its exit if the assembler would pair it with the right endloop.
static void pair_loops(struct disassembler *dis) {
    ISA_VECTOR(uint32_t) open = {0};
    const struct routine *routine = NULL;
    EACH_OFFSET (offset, dis) {
        struct isa_instruction instruction, loop;
        uint32_t exit = 0;
        if (routine != routine_at(dis, offset))
            open.count = 0;
        routine = routine_at(dis, offset);
        if (!asm_decode_at(dis->object, offset, &instruction))
            continue;
        if (instruction.form->action == ISA_ACTION_LOOP) {
            dis->is_explicit[offset / ISA_WORD_BYTES] = true;
            isa_push(dis->pool, &open, offset);
        }
        while (instruction.form->action == ISA_ACTION_END_LOOP && open.count &&
               exit != offset + ISA_WORD_BYTES) {
            uint32_t start = open.items[--open.count];
            asm_decode_at(dis->object, start, &loop);
            asm_target_of(&loop, &exit);
            dis->is_explicit[start / ISA_WORD_BYTES] = exit != offset + ISA_WORD_BYTES;
        }
    }
}

static void label_targets(struct disassembler *dis) {
    EACH_OFFSET (offset, dis) {
        struct isa_instruction instruction;
        uint32_t target;
        if (!asm_decode_at(dis->object, offset, &instruction) ||
            !asm_target_of(&instruction, &target) || target >= code_size(dis) ||
            dis->labels[target / ISA_WORD_BYTES] ||
            (instruction.form->action == ISA_ACTION_LOOP &&
             !dis->is_explicit[offset / ISA_WORD_BYTES]))
            continue;
        const struct routine *routine = routine_at(dis, target);
        if (!routine || routine->start != target)
            dis->labels[target / ISA_WORD_BYTES] = dis_unique_name(dis, NULL, "at", target);
    }
}

// ---- Strings

static const char *string_at(const struct disassembler *dis, uint32_t offset) {
    return (const char *)dis->object->sections.items[ISA_SECTION_STRINGS].bytes.items + offset;
}

// The instruction's string, if it can be written as text.
static bool literal_of(const struct disassembler *dis, const struct isa_instruction *instruction,
                       uint32_t *offset) {
    unsigned count = isa_operand_count(instruction->form), operand = 0;
    while (operand < count && isa_operand_role(instruction->form, operand) != ISA_ROLE_STRING)
        operand++;
    if (operand == count)
        return false;
    *offset = instruction->operands[operand].part[0].constant;
    return *offset < dis->object->sections.items[ISA_SECTION_STRINGS].size &&
           dis->is_literal[*offset] &&
           (instruction->form->action != ISA_ACTION_PRINT ||
            isa_format_check(string_at(dis, *offset), count - 1, NULL));
}

// The table is spelt out unless the instructions' own strings rebuild it.
static void write_strings(struct disassembler *dis) {
    uint32_t size = dis->object->sections.items[ISA_SECTION_STRINGS].size, rebuilt = 0, string;
    struct asm_map seen = {0};
    bool in_order = true;
    dis->is_literal = isa_pool_array(dis->pool, bool, size);
    for (uint32_t at = 0; at < size; at += (uint32_t)strlen(string_at(dis, at)) + 1)
        dis->is_literal[at] = !(
            *asm_map_at(dis->session, &seen, asm_intern_text(dis->session, string_at(dis, at))))++;
    EACH_OFFSET (offset, dis) {
        struct isa_instruction instruction;
        if (!asm_decode_at(dis->object, offset, &instruction) ||
            !literal_of(dis, &instruction, &string))
            continue;
        in_order &= string <= rebuilt;
        rebuilt += string == rebuilt ? (uint32_t)strlen(string_at(dis, string)) + 1 : 0;
    }
    if (!dis->object->linked || (in_order && rebuilt == size))
        return;
    for (uint32_t at = 0; at < size; at += (uint32_t)strlen(string_at(dis, at)) + 1) {
        isa_buffer_printf(dis->text, "        .strings ");
        dis_quote(string_at(dis, at), dis->text);
        isa_buffer_printf(dis->text, "\n");
    }
}

// ---- Instructions

struct spelling {
    struct disassembler *dis;
    const struct isa_instruction *instruction;
    uint32_t offset;
    const char *relocated[ISA_MAX_OPERANDS];
};

// A label inside a routine cannot be seen from outside it.
static bool spell_label(void *context, uint32_t address, struct isa_buffer *text) {
    const struct spelling *spelling = context;
    uint32_t target = address - ISA_CODE_BASE;
    if (target >= code_size(spelling->dis))
        return false;
    const struct routine *routine = routine_at(spelling->dis, target);
    const char *label = spelling->dis->labels[target / ISA_WORD_BYTES];
    if (!label || (routine && routine != routine_at(spelling->dis, spelling->offset)))
        label = routine && routine->start == target ? routine->name : NULL;
    if (label)
        isa_buffer_printf(text, "%.*s", (int)strcspn(label, ":"), label);
    return label;
}

static void take_relocations(struct spelling *spelling) {
    struct disassembler *dis = spelling->dis;
    for (const struct isa_relocation *next;
         (next = dis_peek_relocation(dis, ISA_SECTION_TEXT)) && next->offset <= spelling->offset;) {
        const char *expression = dis_take_relocation(dis, ISA_SECTION_TEXT);
        if (next->type == ISA_RELOCATION_ASSERT)
            isa_buffer_printf(dis->text, "        .assert %s\n", expression);
        else if (next->offset == spelling->offset && next->type >= ISA_RELOCATION_OPERAND)
            spelling->relocated[(next->type - ISA_RELOCATION_OPERAND) / 2] = expression;
    }
}

// `printed` is the operand as isa_print has it, with a number for a string or relocated constant.
static void write_operand(const struct spelling *spelling, unsigned operand, const char *printed,
                          int length) {
    struct isa_buffer *text = spelling->dis->text;
    const struct isa_value *parts = spelling->instruction->operands[operand].part;
    enum isa_role role = isa_operand_role(spelling->instruction->form, operand);
    const char *expression = spelling->relocated[operand];
    char base[ISA_REGISTER_NAME_BYTES];
    uint32_t string;
    if (expression && role >= ISA_ROLE_LRM) {
        bool has_base = role != ISA_ROLE_DDR && parts[0].reg != ISA_ZERO;
        isa_buffer_printf(text, "%.*s[%s%s%s]", (int)strcspn(printed, "["), printed,
                          has_base ? isa_register_name(parts[0].reg, base) : "",
                          has_base ? " + " : "", expression);
    } else if (expression) {
        isa_buffer_printf(text, "%s", expression);
    } else if (role == ISA_ROLE_STRING &&
               literal_of(spelling->dis, spelling->instruction, &string)) {
        dis_quote(string_at(spelling->dis, string), text);
    } else {
        isa_buffer_printf(text, "%.*s", length, printed);
    }
}

static void write_instruction(struct spelling *spelling) {
    struct disassembler *dis = spelling->dis;
    struct isa_buffer *plain = &dis->session->scratch;
    const struct isa_instruction *instruction = spelling->instruction;
    isa_print(instruction, &(struct isa_namer){spell_label, NULL, spelling}, plain);
    if (dis->is_explicit[spelling->offset / ISA_WORD_BYTES]) {
        uint32_t exit = instruction->operands[1].part[0].constant;
        isa_buffer_printf(plain, ", ");
        if (!spell_label(spelling, exit, plain))
            isa_buffer_printf(plain, "%#x", exit);
    }
    if (plain->failed)
        isa_pool_exhausted(dis->pool);
    const char *cursor = plain->data;
    int guard = *cursor == '@' ? (int)strcspn(cursor, " ") + 1 : 0,
        mnemonic = (int)strcspn(cursor + guard, " ");
    isa_buffer_printf(dis->text, "%8.*s%-7.*s", guard, cursor, mnemonic, cursor + guard);
    cursor += guard + mnemonic;
    for (unsigned operand = 0; *cursor; operand++) {
        isa_buffer_printf(dis->text, "%s", operand ? ", " : " ");
        cursor += operand ? 2 : 1;
        int length = (int)strcspn(cursor, ",");
        write_operand(spelling, operand, cursor, length);
        cursor += length;
    }
    plain->size = 0;
}

static void write_word(struct disassembler *dis, uint32_t offset) {
    struct isa_instruction instruction;
    struct spelling spelling = {dis, &instruction, offset, {0}};
    uint64_t word = *isa_object_word(dis->object, offset);
    take_relocations(&spelling);
    size_t start = dis->text->size;
    if (asm_decode_at(dis->object, offset, &instruction))
        write_instruction(&spelling);
    else
        isa_buffer_printf(dis->text, "        .inst   0x%016" PRIx64, word);
    size_t width = dis->text->size - start;
    isa_buffer_printf(dis->text, "%*s; %08x  %016" PRIx64 "\n",
                      width < COMMENT_COLUMN ? (int)(COMMENT_COLUMN - width) : 1, "",
                      isa_object_text(dis->object)->address + offset, word);
}

static void write_code(struct disassembler *dis) {
    EACH_OFFSET (offset, dis) {
        const struct routine *routine = routine_at(dis, offset);
        bool is_kernel = routine && routine->kernel != ISA_NO_INDEX;
        if (routine && routine->start == offset)
            isa_buffer_printf(dis->text, "\n%s %s\n%s", is_kernel ? ".kernel" : ".func",
                              routine->name, routine->compiled ? "        .compiled\n" : "");
        if (is_kernel && routine->start == offset) {
            dis_write_arguments(dis, &dis->object->kernels.items[routine->kernel]);
            dis_write_buffers(dis, ISA_SECTION_KERNEL_LRM + routine->kernel);
        }
        if (dis->labels[offset / ISA_WORD_BYTES])
            isa_buffer_printf(dis->text, "%s:\n", dis->labels[offset / ISA_WORD_BYTES]);
        write_word(dis, offset);
        if (routine && routine->end == offset + ISA_WORD_BYTES)
            isa_buffer_printf(dis->text, "%s\n", is_kernel ? ".endkernel" : ".endfunc");
    }
    if (dis->labels[code_size(dis) / ISA_WORD_BYTES])
        isa_buffer_printf(dis->text, "%s:\n", dis->labels[code_size(dis) / ISA_WORD_BYTES]);
    take_relocations(&(struct spelling){dis, .offset = UINT32_MAX});
}

struct request {
    const void *binary;
    size_t size;
    const char *name;
    struct isa_buffer *text;
    epu_error error;
    bool done;
};

static void run(struct asm_session *session, void *context) {
    struct request *request = context;
    struct disassembler dis = {session, &session->pool, .text = request->text};
    dis.object =
        isa_object_read(dis.pool, request->binary, request->size, request->name, &request->error);
    if (!dis.object)
        return;
    asm_define_keywords(session);
    dis.labels = isa_pool_array(dis.pool, const char *, code_size(&dis) / ISA_WORD_BYTES + 1);
    dis.is_explicit = isa_pool_array(dis.pool, bool, code_size(&dis) / ISA_WORD_BYTES);
    dis_name_symbols(&dis);
    find_routines(&dis);
    pair_loops(&dis);
    label_targets(&dis);
    if (!dis.object->linked)
        isa_buffer_printf(dis.text,
                          "; An object: the linker may still move what were named registers.\n");
    isa_buffer_printf(
        dis.text,
        "        .allow  unwritten, fallthrough, return, nesting, misaligned, unpaired\n");
    dis_write_symbols(&dis);
    write_strings(&dis);
    dis_write_buffers(&dis, ISA_SECTION_OCM);
    dis_write_buffers(&dis, ISA_SECTION_LRM);
    dis_write_data(&dis);
    write_code(&dis);
    request->done = !dis.text->failed;
}

bool asm_disassemble(const void *binary, size_t size, const char *name, struct isa_buffer *text,
                     epu_error *error) {
    struct request request = {binary, size, name, text, {EPU_NO_MEMORY, "out of memory"}, false};
    struct asm_output output;
    asm_session_run(NULL, &output, run, &request);
    asm_output_free(&output);
    return request.done || isa_fail(error, "%s", request.error.message);
}
