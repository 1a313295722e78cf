// The one reader of text.
#include "tests/support/support.h"

Test(text, every_encoding_gives_the_same_utf8) {
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE",
                                            "UTF-32BE"};
    shell_ok("yes 'a \xc3\xa9 \xf0\x9f\x98\x80' | head -n 5000 >plain");
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        shell_ok("printf '\\357\\273\\277' | cat - plain | iconv -f UTF-8 -t %s >saved",
                 encodings[i]);
        size_t size;
        char *text = epu_read_text(scratch_path("saved"), 1 << 20, &size, NULL);
        cr_assert(text, "%s", encodings[i]);
        cr_expect(size == 50000 && strcmp(text, scratch_read("plain", NULL)) == 0, "%s",
                  encodings[i]);
        free(text);
    }
}

Test(text, damage_is_named) {
    epu_error error;
    cr_expect_not(
        epu_read_text(scratch_write_bytes("t", "\xff\xfe\0\xd8x\0", 6), 99, NULL, &error));
    expect_contains(error.message, "t: cannot read it as UTF-16LE");
}
