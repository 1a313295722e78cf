// The check of `make lint` that includes point one way.
#include "tests/support/support.h"

static const char *verdict(const char *file, const char *header) {
    shell_ok("rm -rf *");
    scratch_write(header, "");
    scratch_write(file, text_of("#include <stdio.h>\n#include \"%s\"\n", header));
    struct command_result result = shell("\"$ROOT/tools/setup/check-includes.sh\" %s", file);
    cr_expect_eq(result.status, *result.err != '\0');
    return result.err;
}

Test(includes, only_the_allowed_direction_passes) {
    cr_expect_str_eq(verdict("tools/host/a.c", "tools/debug/b.h"), "");
    cr_expect_str_eq(verdict("tools/profile/a.c", "emu/inspect.h"), "");
    expect_contains(verdict("tools/debug/a.c", "tools/host/b.h"), "a.c:2: tools/debug may not");
    expect_contains(verdict("tools/profile/a.c", "emu/reference/reference.h"), "may not");
    expect_contains(verdict("asm/a.c", "emu/include/epu.h"), "may not");
    expect_contains(verdict("kernels/x/a.c", "isa/support/buffer.h"), "may not");
    expect_contains(verdict("tools/new/a.c", "isa/b.h"), "has no row");
}
