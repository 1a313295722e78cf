// The stalls that are known before running, at the ends of their lines. A line that is assembled
// several times shows its worst.
#include "tools/lsp/server.h"

#include <stdlib.h>

enum { STALL_KINDS = ASM_STALL_TURN + 1 };

struct line_stalls {
    const struct asm_stall *worst[STALL_KINDS];
    bool varies[STALL_KINDS];
};

// Fills in one for each line from `first` on.
static void find_stalls(const struct query *query, uint32_t first, uint32_t count,
                        struct line_stalls *lines) {
    const struct asm_output *output = unit_timed(query->server, query->unit);
    for (size_t i = 0; i < output->stall_count; i++) {
        const struct asm_stall *stall = &output->stalls[i];
        if (stall->span.line - first >= count ||
            files_at(&query->server->files, stall->span.path) != query->file)
            continue;
        struct line_stalls *line = &lines[stall->span.line - first];
        const struct asm_stall **worst = &line->worst[stall->kind];
        line->varies[stall->kind] |= *worst && (*worst)->cycles != stall->cycles;
        if (!*worst || stall->cycles > (*worst)->cycles)
            *worst = stall;
    }
}

static void spell(const struct line_stalls *line, struct isa_buffer *text) {
    size_t start = text->size;
    for (int kind = 0; kind < STALL_KINDS; kind++)
        if (line->worst[kind])
            isa_buffer_printf(text, "%s%s%s%s", text->size > start ? "; " : "",
                              kind == ASM_STALL_TURN ? "" : "stalls ",
                              line->varies[kind] && kind != ASM_STALL_TURN ? "up to " : "",
                              line->worst[kind]->text);
}

void describe_stalls(const struct query *query, struct isa_buffer *text) {
    struct line_stalls line = {0};
    find_stalls(query, query->position.line, 1, &line);
    spell(&line, text);
}

// A hint stands after the code, in front of any comment.
static struct position end_of_code(struct file *file, uint32_t line) {
    struct line_words words = line_words(file, line);
    for (struct word word; line_next_word(&words, &word);)
        continue;
    size_t end = words.next;
    while (end && (words.line.text[end - 1] == ' ' || words.line.text[end - 1] == '\t'))
        end--;
    return (struct position){line, (uint32_t)end + 1};
}

json_t *list_hints(const struct query *query) {
    const json_t *range = json_object_get(query->parameters, "range");
    uint32_t first = file_position(query->file, json_object_get(range, "start")).line;
    uint32_t last =
        range ? file_position(query->file, json_object_get(range, "end")).line : UINT32_MAX;
    last = last < file_line_count(query->file) ? last : file_line_count(query->file);
    uint32_t count = last >= first ? last - first + 1 : 0;
    struct line_stalls *lines = calloc(count + 1, sizeof *lines);
    if (!lines)
        return NULL;
    json_t *hints = json_array();
    find_stalls(query, first, count, lines);
    for (uint32_t i = 0; i < count; i++) {
        struct isa_buffer text = {0};
        spell(&lines[i], &text);
        if (text.size)
            json_array_append_new(
                hints,
                json_pack("{so so sb}", "position",
                          file_json_position(query->file, end_of_code(query->file, first + i)),
                          "label", json_take_text(&text), "paddingLeft", true));
    }
    free(lines);
    return hints;
}
