// The line that long runs show on a terminal. `script` provides one.
#include "tests/support/support.h"

TestSuite(progress, .timeout = 120);

static const char erase[] = "\r\033[K";

static const char *on_a_terminal(const char *command) {
    return shell("TERM=xterm NO_COLOR=1 script -qc '%s' /dev/null", command).out;
}

static const char *after_last(const char *text, const char *part) {
    for (const char *next; (next = strstr(text, part));)
        text = next + strlen(part);
    return text;
}

Test(progress, a_launch_shows_its_cycles_and_time_and_clears_them) {
    scratch_write("spin.s", ".kernel spin\nagain: br again\n.endkernel\n");
    const char *shown = on_a_terminal("timeout --foreground -s INT 3 epu run spin.s --cores 2");
    expect_contains(shown, "\r[0:01] spin: ");
    expect_lacks(shown, "spin: 0 cycles");
    const char *rest = after_last(shown, erase);
    cr_expect_eq(strstr(rest, "spin.s:2: interrupted"), rest, "%s", rest);
}

Test(progress, printed_text_never_shares_its_line) {
    scratch_write("slow.s", ".kernel slow\nagain: loop 100000\nadd s0, %core, 1\nendloop\n"
                            "print \"tick\"\nbr again\n.endkernel\n");
    const char *shown = on_a_terminal("timeout --foreground -s INT 2.5 epu run slow.s");
    expect_contains(shown, text_of("cycles\033[K%stick", erase));
    expect_lacks(shown, "cycles\033[Ktick");
}

Test(progress, short_quiet_and_redirected_runs_show_none) {
    scratch_write("spin.s", ".kernel spin\nagain: br again\n.endkernel\n");
    expect_lacks(on_a_terminal("epu run spin.s --max-cycles 9; "
                               "timeout --foreground -s INT 1.5 epu run -q spin.s & "
                               "timeout --foreground -s INT 1.5 epu run spin.s 2>&1 | cat; wait"),
                 "\033");
}

Test(progress, the_test_runner_counts_files) {
    scratch_write("spin.s", ";! status 0\n.kernel spin\nagain: br again\n.endkernel\n");
    const char *shown = on_a_terminal("epu test --timeout 2");
    expect_contains(shown, "\r[0:01] 0 of 1 files");
    expect_contains(shown, text_of("%sFAIL spin.s", erase));
}
