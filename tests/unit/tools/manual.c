// The examples in the pages of docs/ about these tools, run as they are written.
#include "tests/support/support.h"

// Saves a page's first block of code in that language.
static void extract(const char *page, const char *language, const char *file) {
    shell_ok("sed -n '/^```%s$/,/^```$/{/^```$/q;/^```/!p}' \"$ROOT/docs/%s\" >%s", language, page,
             file);
}

Test(manual, the_test_in_a_source_passes) {
    extract("guide/testing.md", "asm", "sum.s");
    cr_expect_str_eq(shell_ok("epu test").out, "3 passed, 0 failed\n");
}

Test(manual, the_profile_is_as_shown) {
    extract("guide/profiler.md", "asm", "ratio.s");
    shell_ok("sed -n '/^\\$ epu run ratio.s/,/^\\.\\.\\.$/p' \"$ROOT/docs/guide/profiler.md\" | "
             "sed '1d;$d' >shown && test -s shown && "
             "epu run ratio.s --profile 2>&1 | head -n $(wc -l <shown) | diff shown -");
}

Test(manual, the_host_program_launches_three_times) {
    extract("reference/host-api.md", "c", "thrice.c");
    extract("guide/profiler.md", "asm", "ratio.s");
    shell_ok("%s -I\"$ROOT/emu/include\" -I\"$ROOT/tools/host/include\" thrice.c "
             "-L\"$BUILD/lib\" -l:libepu-host.a -lepu-asm -l:libepu.a %s -o thrice",
             EPU_LINK_COMMAND, EPU_HOST_LIBS);
    expect_contains(shell_ok("./thrice --profile ratio.s --stats s.json --cores 2").err,
                    "Profile of ratio, 3 launches on 2 nano cores");
    cr_expect_str_eq(shell_ok("head -n 1 s.json; grep -c '\"kernel\": \"ratio\"' s.json").out,
                     "{\"launches\": [\n3\n");
    cr_expect_eq(shell("./thrice --cores 0").status, EPU_EXIT_USAGE);
}
