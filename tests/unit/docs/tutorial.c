// Follows docs/guide/tutorial.md as a reader would: saves each listing, makes each edit, types each
// command, and compares what comes back with the page.
#include "tests/unit/docs/pages.h"

// A listing's first line is a comment that holds its name.
static void save_listing(const struct block *block) {
    const char *rest = block->text, *name = strchr(take_line(&rest), ' ');
    cr_assert_not_null(name, "%s: the listing has no name", block->place);
    scratch_write(name + 1, block->text);
}

static void replace_once(const char *file, const char *before, const char *after) {
    const char *text = scratch_read(file, NULL), *found = strstr(text, before);
    cr_assert(found && !strstr(found + 1, before), "%s should hold this once:\n%s", file, before);
    scratch_write(file,
                  text_of("%.*s%s%s", (int)(found - text), text, after, found + strlen(before)));
}

// Each hunk opens with "@@ FILE".
static void apply_edits(const struct block *block) {
    const char *rest = block->text;
    for (const char *heading; (heading = take_line(&rest));) {
        const char *before = "", *after = "";
        while (*rest && !starts_with(rest, "@@ ")) {
            const char *line = take_line(&rest);
            before = *line == '+' ? before : text_of("%s%s\n", before, line + 1);
            after = *line == '-' ? after : text_of("%s%s\n", after, line + 1);
        }
        replace_once(heading + strlen("@@ "), before, after);
    }
}

Test(tutorial, typed_as_written_gives_what_it_shows) {
    struct reader reader = open_page("docs/guide/tutorial.md");
    for (struct block block; next_block(&reader, &block);) {
        if (strcmp(block.language, "console") == 0)
            expect_session(&block);
        else if (strcmp(block.language, "diff") == 0)
            apply_edits(&block);
        else
            save_listing(&block);
    }
    cr_expect(scratch_exists("stretch.epu"), "the last step was not reached");
}
