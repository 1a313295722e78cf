// What a word is: an instruction's forms, meaning and cost, a name's declaration and comments, or
// the use of a directive, function or special register.
#include "tools/lsp/server.h"
#include "tools/reference/entries.h"

#include <string.h>

enum { MOST_COMMENT_LINES = 30 };

static void describe_line(const struct query *query, struct isa_buffer *text) {
    struct isa_buffer stalls = {0};
    describe_stalls(query, &stalls);
    if (stalls.size)
        isa_buffer_printf(text, "\n**Here:** %s\n\n", stalls.data);
    isa_buffer_free(&stalls);
}

// ---- Instructions

static bool is_spelled(const struct entry *entry, const char *mnemonic) {
    const struct isa_form *form = entry->forms[0];
    char own[ISA_MNEMONIC_BYTES];
    for (unsigned suffix = 0; suffix < isa_suffix_sets[form->suffixes].count; suffix++)
        if (strcasecmp(isa_mnemonic(form, suffix, own), mnemonic) == 0)
            return true;
    return false;
}

static void describe_entry(const struct isa_machine *machine, const struct entry *entry,
                           bool operands[ISA_OPERAND_KINDS], struct isa_buffer *text) {
    struct reference_text meaning = entry_meaning(entry);
    char cost[ISA_COST_TEXT_BYTES];
    isa_buffer_printf(text, "```epu\n");
    for (size_t i = 0; i < entry->count; i++) {
        isa_buffer_printf(text, "%s\n", entry_spelling(entry, i).text);
        for (unsigned operand = 0; operand < isa_operand_count(entry->forms[i]); operand++)
            operands[entry->forms[i]->operands[operand]] = true;
    }
    isa_buffer_printf(text, "```\n");
    for (const char *next = meaning.text; *next; next++)
        isa_buffer_printf(text, "%s%c", strchr("*_<\\", *next) ? "\\" : "", *next);
    isa_buffer_printf(text, "\n\n**Cycles:** %s\n\n",
                      isa_cost_text(&machine->costs, entry->forms[0], cost));
}

// A whole mnemonic gives its own forms, and the start of some gives the family.
static bool describe_instruction(const struct query *query, const char *mnemonic,
                                 struct isa_buffer *text) {
    struct entry entries[ISA_OPCODES];
    bool operands[ISA_OPERAND_KINDS] = {false}, is_whole = false;
    size_t count = entries_find(mnemonic, entries);
    for (size_t i = 0; i < count; i++)
        is_whole |= is_spelled(&entries[i], mnemonic);
    for (size_t i = 0; i < count; i++)
        if (!is_whole || is_spelled(&entries[i], mnemonic))
            describe_entry(&query->unit->machine, &entries[i], operands, text);
    if (count)
        describe_line(query, text);
    for (int kind = ISA_OPERAND_NONE + 1; kind < ISA_OPERAND_KINDS; kind++)
        if (operands[kind] && kind != ISA_OPERAND_LOOP_EXIT)
            isa_buffer_printf(text, "- `%s`: %s\n", isa_operand_types[kind].spelling,
                              isa_operand_types[kind].meaning);
    return count;
}

// ---- Names

static struct line trimmed(const char *text, size_t length) {
    for (; length && (*text == ' ' || *text == '\t'); length--)
        text++;
    while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    return (struct line){text, length};
}

// Splits a line into its code, which it returns, and the text of its comment.
static struct line split_line(struct file *file, uint32_t number, struct line *comment) {
    struct line_words words = line_words(file, number);
    for (struct word word; line_next_word(&words, &word);)
        continue;
    size_t start = words.next;
    while (start < words.line.length && strchr(";/", words.line.text[start]))
        start++;
    *comment = trimmed(words.line.text + start, words.line.length - start);
    return trimmed(words.line.text, words.next);
}

struct line declaration_of(struct server *server, const struct asm_definition *definition) {
    struct file *file = files_at(&server->files, definition->span.path);
    return file ? split_line(file, definition->span.line, &(struct line){0}) : (struct line){"", 0};
}

static bool is_comment(struct file *file, uint32_t number) {
    struct line comment, whole = file_line(file, number);
    return trimmed(whole.text, whole.length).length && !split_line(file, number, &comment).length &&
           !(comment.length && *comment.text == '!'); // a test's expectation
}

// The comments above and beside a declaration are shown as source, which keeps their layout.
static void describe_name(struct server *server, const struct asm_definition *definition,
                          struct isa_buffer *text) {
    struct file *file = files_at(&server->files, definition->span.path);
    uint32_t own = definition->span.line, first = own;
    while (file && definition->kind != ASM_NAME_PARAMETER && own - first < MOST_COMMENT_LINES &&
           is_comment(file, first - 1))
        first--;
    isa_buffer_printf(text, "```epu\n");
    for (uint32_t number = first; file && number <= own; number++) {
        struct line comment, code = split_line(file, number, &comment);
        isa_buffer_printf(text, "%.*s%s%.*s\n", (int)code.length, code.text,
                          !code.length     ? "; "
                          : comment.length ? "  ; "
                                           : "",
                          (int)comment.length, comment.text);
    }
    isa_buffer_printf(text, "```\n`%s:%u`\n", basename(definition->span.path), own);
}

static void describe_term(const struct term *terms, struct word word, struct isa_buffer *text) {
    for (; terms->name; terms++)
        if (word_is_any_case(word, terms->name))
            isa_buffer_printf(text, "```epu\n%s%s\n```\n%s\n", terms->name, terms->usage,
                              terms->meaning);
}

json_t *hover(const struct query *query) {
    struct word word = word_at(query->file, query->position);
    const struct asm_definition *definition = definition_at(query);
    struct isa_buffer text = {0};
    char mnemonic[ISA_MNEMONIC_BYTES];
    snprintf(mnemonic, sizeof mnemonic, "%.*s", (int)word.length, word.text);
    if (definition)
        describe_name(query->server, definition, &text);
    else if (!word.is_head)
        describe_term(word.length && word.text[word.length] == '(' ? function_terms
                                                                   : register_terms,
                      word, &text);
    else if (!describe_instruction(query, mnemonic, &text))
        describe_term(directive_terms, word, &text);
    if (definition && word.is_head)
        describe_line(query, &text);
    if (!text.size)
        return json_null();
    return json_pack(
        "{s{ss so} so}", "contents", "kind", "markdown", "value", json_take_text(&text), "range",
        file_range(query->file, (struct position){query->position.line, word.column}, word.length));
}
