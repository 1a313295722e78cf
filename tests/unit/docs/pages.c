#include "tests/unit/docs/pages.h"

#include <glob.h>

const char *page_at(size_t index) {
    glob_t pages;
    cr_assert_eq(glob("{*.md,docs/*.md,docs/*/*.md,kernels/*/*.md}", GLOB_BRACE, NULL, &pages), 0);
    const char *page = index < pages.gl_pathc ? text_of("%s", pages.gl_pathv[index]) : NULL;
    globfree(&pages);
    return page;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *take_line(const char **text) {
    if (!**text)
        return NULL;
    int length = (int)strcspn(*text, "\n");
    const char *line = text_of("%.*s", length, *text);
    *text += length + ((*text)[length] == '\n');
    return line;
}

struct reader open_page(const char *page) {
    return (struct reader){page, shell_ok("cat \"$ROOT/%s\"", page).out, 0};
}

static const char *take_fence(struct reader *reader) {
    for (const char *line; (line = take_line(&reader->rest));) {
        reader->line++;
        if (starts_with(line, "```"))
            return line;
    }
    return NULL;
}

bool next_block(struct reader *reader, struct block *block) {
    const char *opening = take_fence(reader), *start = reader->rest;
    if (!opening)
        return false;
    block->language = opening + strlen("```");
    block->place = text_of("%s:%d", reader->page, reader->line);
    cr_assert(take_fence(reader), "%s: the block is not closed", block->place);
    block->text = text_of("%.*s", (int)(reader->rest - start - strlen("```\n")), start);
    return true;
}

static bool matches(const char *shown, const char *printed) {
    while (!starts_with(shown, "...\n")) {
        const char *expected = take_line(&shown), *actual = take_line(&printed);
        if (!expected || !actual)
            return expected == actual;
        if (strcmp(expected, actual) != 0)
            return false;
    }
    take_line(&shown);
    while (!matches(shown, printed))
        if (!take_line(&printed))
            return false;
    return true;
}

// Without a terminal the debugger shows no prompt, so it is asked to print what it reads.
static const char *type_command(const char *command, const char *shown) {
    const char *typed = "";
    for (const char *line; (line = take_line(&shown));)
        if (starts_with(line, "(epu) "))
            typed = text_of("%s%s\n", typed, line + strlen("(epu) "));
    if (!*typed)
        return shell("(%s\n) 2>&1", command).out;
    scratch_write(".typed", text_of("set trace-commands on\n%s", typed));
    return shell("%s <.typed 2>&1", command).out;
}

void expect_session(const struct block *block) {
    const char *rest = block->text;
    for (const char *line; (line = take_line(&rest));) {
        cr_assert(starts_with(line, "$ "), "%s: a session opens with a command", block->place);
        const char *start = rest;
        while (*rest && !starts_with(rest, "$ "))
            take_line(&rest);
        const char *shown = text_of("%.*s", (int)(rest - start), start);
        const char *printed = type_command(line + strlen("$ "), shown);
        if (!matches(shown, printed)) {
            fprintf(stderr, "%s\n%s", line, printed);
            cr_expect_fail("%s: the page differs from the session above", block->place);
        }
    }
}
