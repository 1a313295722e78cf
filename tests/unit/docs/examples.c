// Assembles the listings and runs the commands of every page, and follows its links.
#include "tests/unit/docs/pages.h"

#include "isa/support/error.h"

#include <ctype.h>
#include <unistd.h>

// A fragment of assembly is known by a line of its own, and gets what it lacks: something before
// that line, and the end of a kernel.
static const struct {
    const char *line, *before;
} fragments[] = {
    {"        ld.i32  z, ocm[record", ".kernel k\n.sreg z, record"},
    {"        .param  gain,  fx16 = 1.0", ""},
    {"        accumulate sum, a,", ".kernel k\n.vreg sum, a[3], x, y, z"},
    {"        mov     va0, value", ".kernel k\n.vreg value"},
    {"        ...\n        st.i32  ocm[job", ".kernel k\n.sreg length"},
};

static const char *complete(const char *text) {
    for (size_t i = 0; i < ISA_COUNT(fragments); i++) {
        const char *line = strstr(text, fragments[i].line);
        if (line && !strstr(text, ".endkernel"))
            return text_of("%.*s%s\n%shalt\n.endkernel\n", (int)(line - text), text,
                           fragments[i].before, line);
    }
    return text;
}

Test(examples, listings_assemble) {
    int count = 0;
    for (size_t i = 0; page_at(i); i++) {
        struct reader reader = open_page(page_at(i));
        for (struct block block; next_block(&reader, &block);) {
            if (strcmp(block.language, "asm") != 0)
                continue;
            scratch_write("listing.s", complete(block.text));
            struct command_result result =
                shell("sed '/^ *\\.\\.\\.$/d' listing.s | epu as - -o out -I "
                      "\"$ROOT\"/kernels/attention %s",
                      strstr(block.text, ".endkernel") ? "-Werror" : "-c");
            cr_expect_eq(result.status, 0, "%s:\n%s", block.place, result.err);
            count++;
        }
    }
    cr_expect_geq(count, 10);
}

// Commands that want a window, a download, a file of the reader's or minutes; and those that other
// tests run, which are `make`, the compiler and what it made.
static bool is_left_out(const char *command) {
    static const char *const pieces[] = {" play",        "mine.wad", "epu-llm",
                                         "--frames 360", ".onnx",    "resnet18"};
    for (size_t i = 0; i < ISA_COUNT(pieces); i++)
        if (strstr(command, pieces[i]))
            return true;
    return !starts_with(command, "epu") && !starts_with(command, "build/bin/epu");
}

static int run_commands(const char *place, const char *text) {
    int count = 0;
    for (const char *command; (command = take_line(&text));) {
        while (*command && command[strlen(command) - 1] == '\\')
            command = text_of("%s\n%s", command, take_line(&text));
        if (is_left_out(command))
            continue;
        struct command_result result = shell("%s", command);
        cr_expect_eq(result.status, 0, "%s: %s\n%s", place, command, result.err);
        count++;
    }
    return count;
}

// A page's commands may name one of its listings after the kernel in it.
static void save_kernel(const char *listing, const char *opening, const char *extension) {
    const char *name = strstr(listing, opening);
    if (!name)
        return;
    name += strlen(opening);
    scratch_write(text_of("%.*s.%s", (int)strcspn(name, " (\n"), name, extension), listing);
}

Test(examples, commands_succeed) {
    shell_ok("ln -s \"$ROOT/kernels\" kernels && ln -s \"$BUILD\" build && "
             "cp kernels/grayscale/ragged.png photo.png");
    int count = 0;
    for (size_t i = 0; page_at(i); i++) {
        struct reader reader = open_page(page_at(i));
        for (struct block block; next_block(&reader, &block);)
            if (strcmp(block.language, "asm") == 0)
                save_kernel(block.text, ".kernel ", "s");
            else if (strcmp(block.language, "c") == 0)
                save_kernel(block.text, "EPU_KERNEL void ", "c");
            else if (strcmp(block.language, "sh") == 0)
                count += run_commands(block.place, block.text);
    }
    cr_expect_geq(count, 10);
}

// GitHub's rule: lower case, a hyphen for each space, and no other punctuation.
static bool has_anchor(const char *path, const char *anchor) {
    const char *text = open_page(path).rest;
    for (const char *line; (line = take_line(&text));) {
        char name[256] = "";
        size_t length = 0;
        for (const char *c = line + strspn(line, "# "); *line == '#' && *c; c++)
            if (length < sizeof name - 1 && (isalnum((unsigned char)*c) || strchr(" -_", *c)))
                name[length++] = *c == ' ' ? '-' : (char)tolower(*c);
        if (strcmp(name, anchor) == 0)
            return true;
    }
    return false;
}

static void follow_link(const char *page, const char *link) {
    const char *slash = strrchr(page, '/'), *anchor = strchr(link, '#'), *path = page;
    if (anchor != link)
        path = text_of("%.*s%.*s", slash ? (int)(slash + 1 - page) : 0, page,
                       (int)strcspn(link, "#"), link);
    cr_expect(access(path, F_OK) == 0 && (!anchor || has_anchor(path, anchor + 1)),
              "%s: the link to %s leads nowhere", page, link);
}

Test(examples, links_lead_somewhere) {
    for (size_t i = 0; page_at(i); i++)
        for (const char *at = open_page(page_at(i)).rest; (at = strstr(at, "]("));) {
            at += strlen("](");
            if (!starts_with(at, "https://") && !starts_with(at, "http://"))
                follow_link(page_at(i), text_of("%.*s", (int)strcspn(at, ")"), at));
        }
}

Test(examples, the_index_lists_every_page) {
    const char *index = open_page("docs/index.md").rest;
    for (size_t i = 0; page_at(i); i++)
        if (starts_with(page_at(i), "docs/") && strcmp(page_at(i), "docs/index.md") != 0)
            cr_expect(strstr(index, text_of("](%s)", page_at(i) + strlen("docs/"))),
                      "docs/index.md has no row for %s", page_at(i));
}
