// Completion. It offers all that fits the place in the statement, and the client picks by what has
// been typed.
#include "isa/instruction.h"
#include "tools/base/files/contents.h"
#include "tools/lsp/server.h"

#include <dirent.h>
#include <string.h>

enum item_kind {
    ITEM_METHOD = 2,
    ITEM_FUNCTION,
    ITEM_FIELD = 5,
    ITEM_VARIABLE,
    ITEM_KEYWORD = 14,
    ITEM_FILE = 17,
    ITEM_REFERENCE,
    ITEM_CONSTANT = 21,
    ITEM_STRUCT,
    ITEM_TYPE = 25,
};

struct offers {
    const struct query *query;
    json_t *range; // what an item replaces, since clients do not take `.` or `%` as part of a word
    json_t *items; // by label
};

// Takes over `detail`. It and `documentation` may be NULL. The first of a label wins.
static void offer(struct offers *offers, const char *label, enum item_kind kind, json_t *detail,
                  const char *documentation) {
    json_t *item = json_pack("{ss si so* ss* s{sO ss}}", "label", label, "kind", kind, "detail",
                             detail, "documentation", documentation, "textEdit", "range",
                             offers->range, "newText", label);
    if (item && !json_object_get(offers->items, label))
        json_object_set(offers->items, label, item);
    json_decref(item);
}

static void offer_terms(struct offers *offers, const struct term *terms, enum item_kind kind) {
    for (; terms->name; terms++)
        offer(offers, terms->name, kind, json_format("%s%s", terms->name, terms->usage),
              terms->meaning);
}

static void offer_mnemonics(struct offers *offers) {
    char mnemonic[ISA_MNEMONIC_BYTES];
    for (const struct isa_form *form = isa_forms; form < isa_forms + ISA_OPCODES; form++) {
        for (unsigned suffix = 0; form->name && suffix < isa_suffix_sets[form->suffixes].count;
             suffix++) {
            struct isa_buffer spelling = {0};
            isa_print_form(form, isa_mnemonic(form, suffix, mnemonic), &spelling);
            offer(offers, mnemonic, ITEM_KEYWORD, json_take_text(&spelling), form->meaning);
        }
    }
}

// Those of a body come first, since they hide those of the file.
static void offer_names(struct offers *offers, bool wants_macros) {
    static const enum item_kind kinds[] = {
        [ASM_NAME_KERNEL] = ITEM_FUNCTION,    [ASM_NAME_FUNCTION] = ITEM_FUNCTION,
        [ASM_NAME_MACRO] = ITEM_METHOD,       [ASM_NAME_STRUCT] = ITEM_STRUCT,
        [ASM_NAME_LABEL] = ITEM_REFERENCE,    [ASM_NAME_BUFFER] = ITEM_VARIABLE,
        [ASM_NAME_TENSOR] = ITEM_VARIABLE,    [ASM_NAME_REGISTER] = ITEM_VARIABLE,
        [ASM_NAME_CONSTANT] = ITEM_CONSTANT,  [ASM_NAME_VARIABLE] = ITEM_VARIABLE,
        [ASM_NAME_PARAMETER] = ITEM_VARIABLE, [ASM_NAME_FIELD] = ITEM_FIELD};
    const struct query *query = offers->query;
    const struct asm_index *index = &query->unit->output.index;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < index->definition_count; i++) {
            const struct asm_definition *each = &index->definitions[i];
            if ((each->kind == ASM_NAME_MACRO) != wants_macros || (each->parent == NULL) != pass ||
                !definition_is_visible(query, each))
                continue;
            struct line line = declaration_of(query->server, each);
            offer(offers, each->name, kinds[each->kind],
                  json_format("%.*s", (int)line.length, line.text), NULL);
        }
    }
}

static void offer_operands(struct offers *offers, struct word head) {
    static const char *const typed[] = {".in", ".out", ".inout", ".param", ".scratch", ".field"};
    offer_names(offers, false);
    offer_terms(offers, register_terms, ITEM_VARIABLE);
    offer_terms(offers, function_terms, ITEM_FUNCTION);
    offer(offers, "ocm", ITEM_KEYWORD, json_string("ocm[ADDRESS]"), NULL);
    offer(offers, "lrm", ITEM_KEYWORD, json_string("lrm[ADDRESS]"), NULL);
    for (size_t i = 0; i < ISA_COUNT(typed); i++) {
        if (!word_is_any_case(head, typed[i]))
            continue;
        for (enum isa_element element = ISA_U8; element <= ISA_F32; element++)
            offer(offers, isa_element_name(element), ITEM_TYPE, NULL, NULL);
        offer(offers, "fx16", ITEM_TYPE, NULL, NULL);
    }
}

static void offer_folder(struct offers *offers, struct isa_buffer *path) {
    DIR *folder = path->data ? opendir(path->data) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (path_ends_with(entry->d_name, ".inc"))
            offer(offers, entry->d_name, ITEM_FILE, NULL, NULL);
    if (folder)
        closedir(folder);
    isa_buffer_free(path);
}

static void offer_includes(struct offers *offers) {
    const char *own = offers->query->file->path;
    struct isa_buffer path = {0};
    isa_buffer_printf(&path, "%.*s", (int)(basename(own) - own), own);
    offer_folder(offers, &path);
    asm_source_path("<libc-epu>/", &path);
    offer_folder(offers, &path);
}

// ---- The place

struct context {
    struct word typed, head;
    enum { AT_HEAD, AT_OPERAND, IN_STRING, IN_COMMENT } place;
};

// Only the text before the cursor counts.
static struct context find_context(const struct query *query) {
    struct line_words words = line_words(query->file, query->position.line);
    struct context context = {{"", query->position.column, .length = 0}, .place = AT_OPERAND};
    size_t end = words.line.length = query->position.column - 1, passed = 0;
    const char *text = words.line.text;
    for (struct word word; line_next_word(&words, &word); passed = words.next)
        if (words.next == end)
            context.typed = word;
    context.head = words.head;
    size_t quotes = 0, opened = 0, token = end;
    for (size_t i = passed; i < end; i++)
        if (text[i] == '"' && ++quotes)
            opened = i + 1;
    while (token && !strchr(" \t:", text[token - 1]))
        token--;
    if (quotes % 2)
        context.typed.column = (uint32_t)opened + 1;
    else if (!context.typed.length && end && text[end - 1] == '%')
        context.typed.column--;
    bool is_guard = token < end && text[token] == '@';
    context.place = words.next < end                                                ? IN_COMMENT
                    : quotes % 2                                                    ? IN_STRING
                    : !is_guard && (context.typed.is_head || !words.is_in_operands) ? AT_HEAD
                                                                                    : AT_OPERAND;
    return context;
}

json_t *complete(const struct query *query) {
    struct context context = find_context(query);
    struct position start = {query->position.line, context.typed.column};
    struct offers offers = {query,
                            file_range(query->file, start, query->position.column - start.column),
                            json_object()};
    if (context.place == AT_HEAD) {
        offer_names(&offers, true);
        offer_mnemonics(&offers);
        offer_terms(&offers, directive_terms, ITEM_KEYWORD);
    } else if (context.place == AT_OPERAND) {
        offer_operands(&offers, context.head);
    } else if (context.place == IN_STRING && word_is_any_case(context.head, ".include")) {
        offer_includes(&offers);
    }
    json_t *items = json_array(), *item;
    const char *label;
    json_object_foreach (offers.items, label, item)
        json_array_append(items, item);
    json_decref(offers.items);
    json_decref(offers.range);
    return json_pack("{sb so}", "isIncomplete", false, "items", items);
}
