// Sections, initialised data, and the strings that instructions name.
#include "asm/assemble/assembler.h"

#include <inttypes.h>
#include <string.h>

static struct isa_section *current_section(struct assembler *as) {
    return &as->object->sections.items[as->section];
}

bool as_has_room(struct assembler *as, int section, uint64_t bytes, struct asm_location location) {
    uint64_t needed = as->object->sections.items[section].size + bytes;
    uint32_t limit = asm_section_limit(as->session, (size_t)section);
    if (needed <= limit)
        return true;
    const char *space = section == ISA_SECTION_STRINGS ? "strings"
                        : section >= ISA_SECTION_LRM   ? "LRM"
                                                       : "OCM";
    return asm_fail(
        as->session, location, "this needs %" PRIu64 " bytes of %s in all, and the limit is %u%s",
        needed, space, limit,
        section >= ISA_SECTION_LRM && needed <= ISA_MAX_LRM_BYTES ? " without a larger --lrm-size"
                                                                  : "");
}

// Also ends the data label that was growing.
void as_switch_section(struct assembler *as, int section) {
    if (as->data_label)
        as->data_label->growing = false;
    as->data_label = NULL;
    if (section != as->section)
        as->previous_section = as->section;
    as->section = section;
}

void as_section(struct assembler *as, const struct asm_statement *statement, int section) {
    (void)statement;
    as_switch_section(as, section == ISA_SECTION_UNDEFINED ? as->previous_section : section);
}

void as_named_section(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands;
    const char *name = node->kind == ASM_EXPRESSION_NAME ? node->name->text : "";
    if (strcasecmp(name, ".text") == 0)
        as_switch_section(as, ISA_SECTION_TEXT);
    else if (strcasecmp(name, ".data") == 0 || strcasecmp(name, ".rodata") == 0)
        as_switch_section(as, ISA_SECTION_DATA);
    else if (strcasecmp(name, ".bss") == 0)
        as_switch_section(as, ISA_SECTION_OCM);
    else
        asm_error(as->session, node->location, "the sections are .text, .data, .rodata and .bss");
}

static bool takes_data(struct assembler *as, const struct asm_statement *statement, bool zeros) {
    if (as->section == ISA_SECTION_DATA || (zeros && as->section == ISA_SECTION_OCM))
        return true;
    return asm_fail(as->session, statement->location, "%s belongs in .data%s",
                    statement->head->text,
                    as->section == ISA_SECTION_TEXT ? "; in code, .inst emits a word" : "");
}

// NULL gives zeros.
static bool pad(struct assembler *as, const void *bytes, uint64_t size,
                struct asm_location location) {
    if (!as_has_room(as, as->section, size, location))
        return false;
    if (as->section == ISA_SECTION_DATA)
        isa_bytes_append(as->pool, &current_section(as)->bytes, bytes, size);
    current_section(as)->size += (uint32_t)size;
    as->idle_steps = size ? 0 : as->idle_steps;
    return true;
}

// The same, and the bytes count towards the last label's size.
static bool emit(struct assembler *as, const void *bytes, uint64_t size,
                 struct asm_location location) {
    struct asm_symbol *label = as->data_label;
    if (!pad(as, bytes, size, location))
        return false;
    if (label && label->growing)
        as->object->symbols.items[label->index].size = label->size =
            current_section(as)->size - (uint32_t)label->term.number;
    return true;
}

static void check_alignment(struct assembler *as, const struct asm_statement *statement,
                            unsigned size) {
    unsigned wanted = size < 4 ? size : 4;
    if (current_section(as)->size % wanted && warns(as, WARN_MISALIGNED))
        asm_warning_at(as->session, asm_here(as->session, statement->location),
                       "this data is not aligned, so loading it will trap; put '.align %u' before "
                       "it and its label [misaligned]",
                       wanted);
}

static void emit_integer(struct assembler *as, const struct asm_expression *node,
                         struct asm_value value, unsigned size) {
    uint8_t bytes[sizeof(int64_t)] = {0};
    uint32_t offset = current_section(as)->size;
    epu_error error;
    if (value.kind == ASM_VALUE_LIST) {
        for (size_t i = 0; i < asm_length(&value); i++)
            emit_integer(as, node, value.items[i], size);
        return;
    }
    bool is_number = asm_need_number(&as->evaluator, node, &value);
    if (is_number && !value.term.symbol && !asm_patch_data(bytes, size, value.term.number, &error))
        asm_error(as->session, node->location, "%s", error.message);
    if (emit(as, bytes, size, node->location) && is_number && value.term.symbol)
        isa_push(as->pool, &as->fixups,
                 {.term = value.term,
                  .offset = offset,
                  .site = asm_save_site(as->session, node->location),
                  .section = ISA_SECTION_DATA,
                  .type = (uint8_t)(ISA_RELOCATION_DATA + __builtin_ctz(size))});
}

void as_integers(struct assembler *as, const struct asm_statement *statement, int size) {
    if (!takes_data(as, statement, false))
        return;
    check_alignment(as, statement, (unsigned)size);
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        bool is_pattern = node->kind == ASM_EXPRESSION_HUGE && size == sizeof(int64_t);
        emit_integer(as, node,
                     is_pattern
                         ? asm_number(node->integer)
                         : value_of(as, node->kind == ASM_EXPRESSION_SPREAD ? node->first : node),
                     (unsigned)size);
    }
}

struct asm_name *as_string_of(struct assembler *as, const struct asm_expression *node) {
    struct asm_value value = value_of(as, node);
    if (value.kind == ASM_VALUE_STRING)
        return value.string;
    if (value.kind != ASM_VALUE_ERROR)
        asm_error(as->session, node->location, "expected a string, but this is %s",
                  asm_describe(&value));
    return NULL;
}

void as_text(struct assembler *as, const struct asm_statement *statement, int closing_zeros) {
    if (!takes_data(as, statement, false))
        return;
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        const struct asm_name *string = as_string_of(as, node);
        if (string)
            emit(as, string->text, string->length + (unsigned)closing_zeros, node->location);
    }
}

static void emit_copies(struct assembler *as, const struct asm_statement *statement, int64_t size,
                        const struct asm_expression *filler) {
    const struct asm_expression *node = statement->operands;
    uint8_t bytes[sizeof(int64_t)];
    int64_t count, value = 0;
    epu_error error;
    if (!asm_bounded_of(&as->evaluator, node, "the count", 0, ISA_MAX_OCM_BYTES, &count) ||
        (filler && !asm_integer_of(&as->evaluator, filler, &value)) ||
        !takes_data(as, statement, value == 0))
        return;
    if (filler && !asm_patch_data(bytes, (unsigned)size, value, &error)) {
        asm_error(as->session, filler->location, "%s", error.message);
        return;
    }
    struct isa_section *section = current_section(as);
    uint32_t start = section->size;
    if (emit(as, NULL, (uint64_t)(count * size), node->location) && value)
        for (int64_t i = 0; i < count; i++)
            memcpy(section->bytes.items + start + i * size, bytes, (size_t)size);
}

void as_space(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    emit_copies(as, statement, 1, statement->operands->next);
}

void as_fill(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands->next;
    int64_t size = 1;
    if (!node || asm_bounded_of(&as->evaluator, node, "the size", 1, sizeof(int64_t), &size))
        emit_copies(as, statement, size, node ? node->next : NULL);
}

bool as_alignment_of(struct assembler *as, const struct asm_expression *node, int64_t greatest,
                     int64_t *alignment) {
    int64_t given;
    greatest = greatest < ISA_MAX_ALIGNMENT ? greatest : ISA_MAX_ALIGNMENT;
    if (!asm_bounded_of(&as->evaluator, node, "the alignment", 1, greatest, &given))
        return false;
    if (given & (given - 1))
        return asm_fail(as->session, node->location,
                        "the alignment must be a power of two, not %" PRId64, given);
    *alignment = given;
    return true;
}

void as_align(struct assembler *as, const struct asm_statement *statement, int is_exponent) {
    const struct asm_expression *node = statement->operands;
    int64_t alignment;
    if (is_exponent ? !asm_bounded_of(&as->evaluator, node, "the exponent", 0,
                                      __builtin_ctz(ISA_MAX_ALIGNMENT), &alignment)
                    : !as_alignment_of(as, node, ISA_MAX_ALIGNMENT, &alignment))
        return;
    alignment = is_exponent ? INT64_C(1) << alignment : alignment;
    struct isa_section *section = current_section(as);
    if (as->section == ISA_SECTION_TEXT) {
        if (alignment > ISA_WORD_BYTES)
            asm_error(as->session, node->location,
                      "code gains nothing from alignment; is .data missing?");
        return;
    }
    if (alignment > section->alignment)
        section->alignment = (uint32_t)alignment;
    pad(as, NULL, (uint64_t)(-(int64_t)section->size & (alignment - 1)), node->location);
}

void as_incbin(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands, *from = node->next;
    struct found_file file;
    epu_error error;
    if (!takes_data(as, statement, false) || !as_find_file(as, node, &file))
        return;
    uint16_t index = asm_source_add(as->session, file.name, file.path); // which keeps the bytes
    struct asm_source *source = as->session->sources.items[index];
    if (!source->raw &&
        !asm_read_file(as->session, file.path, &source->raw, &source->raw_size, &error)) {
        asm_error(as->session, node->location, "%s", error.message);
        return;
    }
    const char *bytes = source->raw;
    size_t size = source->raw_size;
    int64_t skip = 0, count;
    if (from && !asm_bounded_of(&as->evaluator, from, "the bytes to skip", 0, (int64_t)size, &skip))
        return;
    count = (int64_t)size - skip;
    if (!from || !from->next ||
        asm_bounded_of(&as->evaluator, from->next, "the bytes to take", 0, count, &count))
        emit(as, bytes + skip, (uint64_t)count, node->location);
}

static bool append_string(struct assembler *as, struct asm_name *string,
                          struct asm_location location) {
    struct isa_section *section = &as->object->sections.items[ISA_SECTION_STRINGS];
    if (strlen(string->text) != string->length)
        return asm_fail(as->session, location, "an instruction's string cannot hold a zero byte");
    if (!as_has_room(as, ISA_SECTION_STRINGS, string->length + 1, location))
        return false;
    uint32_t *known = asm_map_at(as->session, &as->string_offsets, string);
    *known = *known ? *known : section->size + 1;
    isa_bytes_append(as->pool, &section->bytes, string->text, string->length + 1);
    section->size += string->length + 1;
    return true;
}

bool as_string_offset(struct assembler *as, struct asm_name *string, struct asm_location location,
                      int64_t *offset) {
    if (!asm_map_get(&as->string_offsets, string) && !append_string(as, string, location))
        return false;
    *offset = asm_map_get(&as->string_offsets, string) - 1;
    return true;
}

void as_strings(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        struct asm_name *string = as_string_of(as, node);
        if (string)
            append_string(as, string, node->location);
    }
}
