// Commands from options, scripts and pipes; mistakes in them; and host programs.
#include "tests/unit/debug/session.h"

#include "tools/debug/console/commands/commands.h"

Test(input, options_and_scripts_run_in_order_and_then_standard_input) {
    copy_kernels();
    scratch_write("inner", "echo three\n");
    scratch_write("outer", "echo two\nsource inner\necho four\n");
    expect_contains(shell_ok("echo 'echo six' | epu debug " SAMPLE
                             " -ex 'echo one' -x outer -ex 'echo five\\n'")
                        .out,
                    "one\ntwo\nthree\nfour\nfive\nsix\n");
}

Test(input, a_failed_command_ends_its_script_and_fails_the_batch) {
    copy_kernels();
    scratch_write("script", "echo before\n\nprint nonesuch\necho skipped\n");
    struct command_result result =
        shell("epu debug " SAMPLE " words=out.npy --batch -x script -ex continue");
    cr_expect_eq(result.status, 1);
    cr_expect_str_eq(result.err, "script:3: error: nothing is called `nonesuch` here\n");
    expect_lacks(result.out, "skipped");
    expect_contains(result.out, "finished");
    cr_expect_not(scratch_exists("out.npy"));
    cr_expect_eq(shell("epu debug " SAMPLE " --batch -x missing").status, 1);
    cr_expect_eq(shell("epu debug " SAMPLE " -ex nonesuch").status, 0);
    cr_expect_eq(shell("epu debug " SAMPLE " --batch -ex help >/dev/full").status, 1);
}

Test(input, outputs_are_written_only_from_the_end) {
    debug_ok(SAMPLE " words=early.npy", "continue\nreverse-stepi\n");
    cr_expect_not(scratch_exists("early.npy"));
    debug_ok(SAMPLE " words=late.npy", "continue\nquit\necho never\n");
    debug_ok(SAMPLE " words=detached.npy", "break again\ndetach\n");
    shell_ok("cmp late.npy detached.npy");
}

Test(input, scripts_work_as_people_and_editors_save_them) {
    const char *clean =
        debug_ok(SAMPLE, "break 49 if count == 2\ncontinue\necho a \"b\" # c\nprint count - 1\n");
    static const char *const variants[] = {
        "\xef\xbb\xbf"
        "break 49 if count == 2\r\ncontinue\r\necho a \"b\" # c\r\nprint count - 1\r\n\x1a",
        "break 49 if count == 2\rcontinue\recho a \"b\" # c\rprint count - 1",
        "# caf\xe9 \\\n\n\tBREAK\t49 IF count == 2  # why\n  Continue ; so\n// and\necho a \"b\" # "
        "c \nprint count - 1\n\n",
        "break\u00a049 if \\\n count == 2\ncontinue\necho a \u201cb\u201d # c\nprint count \u2212 "
        "1\n"};
    for (size_t i = 0; i < ISA_COUNT(variants); i++)
        cr_expect_str_eq(debug_ok(SAMPLE, variants[i]), clean, "variant %zu", i);
    static const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < ISA_COUNT(encodings); i++)
        expect_contains(shell_ok("iconv -f UTF-8 -t %s commands >wide && epu debug " SAMPLE
                                 " --batch -x wide",
                                 encodings[i])
                            .out,
                        clean);
    expect_contains(shell_ok("printf 'next\\r\\nprint bytes\\r\\n' | epu debug " SAMPLE).out,
                    "bytes = 64\n");
}

Test(input, mistakes_are_named) {
    static const char *const cases[][2] = {
        {"frobnicate", "there is no command `frobnicate`"},
        {"rev", "`rev` could be reverse-continue, reverse-step"},
        {"info nonesuch", "there is no topic `nonesuch`"},
        {"print", "an expression is missing"},
        {"print 1 / 0", "division by zero"},
        {"print 1 / (%pe - 5)", "in PE 5: division by zero"},
        {"print product", "the register `product` is not in scope here"},
        {"print x[64]", "there is no PE 64"},
        {"print x[0, 8]", "outside the 8 x 8 array"},
        {"print pair[2]", "use pair[0] to pair[1]"},
        {"print count[0]", "too many indices"},
        {"print table[4, 0]", "index 4 is outside `table`, which is i16[4,8]"},
        {"print table[1] + 1", "an index is missing"},
        {"print ocm[-1]", "-1 is outside `ocm`"},
        {"print lrm[4093]", "do not fit in LRM"},
        {"print/z 1", "there is no format /z"},
        {"x/4000000000 inbox", "do not fit in OCM"},
        {"set count = %pe", "differs from PE to PE"},
        {"set inbox[0] = 256", "256 does not fit in 8 bits"},
        {"set %pe = 1", "never changes"},
        {"set TURNS = 1", "is a constant"},
        {"set history-budget lots", "history-budget"},
        {"watch count + 1", "is not a register"},
        {"break nowhere", "there is no label, function or macro `nowhere`"},
        {"break other.s:3", "no source file `other.s`"},
        {"break 999", "no code at or after line 999"},
        {"break 99999999999999999999", "there is no line"},
        {"break *3", "no instruction lies at 0x3"},
        {"printf \"%d %d\", 1", "needs more values"},
        {"delete 7", "there is no breakpoint or watchpoint 7"},
        {"stepi 0", "must be 1 or more"},
        {"pe 8, 0", "there is no row 8"},
        {"core 1", "there is no core 1"},
        {"save x x.png", "is not an image"},
        {"save words missing/words.npy", "missing/words.npy"},
        {"source commands", "scripts nest more than 32 deep"},
        {"source sample.epu", "not a text file"},
        {"break\ncommands\nprint 1", "`commands` has no `end`"},
        {"continue\nstep", "the launch has ended"}};
    copy_kernels();
    shell_ok("epu as sample.s -o sample.epu");
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        struct command_result result = debug("sample.epu table=ramp:4x8", cases[i][0]);
        cr_expect_eq(result.status, 1, "%s", cases[i][0]);
        expect_contains(result.err, cases[i][1]);
    }
}

Test(input, every_command_has_help_and_a_place_in_the_manual) {
    const char *manual = shell_ok("cat \"$ROOT\"/docs/guide/debugger.md").out, *script = "help\n";
    for (const struct command *command = debugger_commands; command->name; command++) {
        if (!command->run)
            continue;
        script = text_of("%shelp %s\n", script, command->name);
        cr_expect(strstr(manual, text_of("`%s", command->name)), "%s", command->name);
    }
    for (const struct command *topic = info_commands; topic->name; topic++) {
        script = text_of("%sinfo %s\n", script, topic->name);
        cr_expect(strstr(manual, text_of("`%s", topic->name)), "info %s", topic->name);
    }
    expect_contains(debug_ok(SAMPLE, script), "last-write [PLACE]\nGo back to");
}

Test(input, the_manual_shows_the_golden_transcript) {
    const char *quoted =
        shell_ok("sed -n '/^## From a wrong/,/^## Commands/p' \"$ROOT\"/docs/guide/debugger.md |"
                 "sed -n '/^```text/,/^```$/p' | grep -v '^```\\|^\\$ epu'")
            .out;
    cr_expect_str_eq(quoted, shell_ok("cat \"$ROOT\"/tests/golden/debug/vignette.txt").out);
}

// ---- A host program that launches a kernel three times, and prints a total at the end

static struct command_result debug_host(const char *commands) {
    scratch_write(
        "tally.s",
        ".kernel tally\n.inout total, i32[1]\n.param add, i32\n.ocm cell, 4\n.sreg at, sum\n"
        "mov at, cell\ndma.in ocm[at], total[0], 4\ndma.wait\nld.i32 sum, ocm[at]\n"
        "adding: add sum, sum, add\nst.i32 ocm[at], sum\ndma.out total[0], ocm[at], "
        "4\nhalt\n.endkernel\n");
    scratch_write("commands", commands);
    return shell("debugged-host --debug --batch -x commands");
}

Test(input, one_session_serves_all_of_a_host_programs_launches) {
    struct command_result result =
        debug_host("break adding if add == 3\nc\nc\np sum\nset sum = 100\nc\n");
    cr_expect_eq(result.status, 0, "%s", result.err);
    expect_lacks(result.out, "Launch 2");
    expect_contains(result.out, "Launch 3: tally\nBreakpoint 1");
    expect_contains(result.out, "sum = 3\n");
    expect_contains(result.out, "total 103\n");

    result =
        debug_host("next-launch\nwatch total\nc\nreverse-continue\nrc\nprint total[0]\ndetach\n");
    expect_contains(result.out, "total[0]: old 1, new 3, written by DMA");
    expect_contains(result.out, "total[0] = 1\ntotal 6\n");
    expect_contains(debug_host("continue\n").out, "total 6\n");

    result = debug_host("continue\nquit\n");
    cr_expect_eq(result.status, 0);
    expect_lacks(result.out, "total 6");
    result = debug_host("continue\ncontinue\nprint sum\n");
    cr_expect_eq(result.status, 1);
    expect_contains(result.err, "the program ended before the debugger's commands did");
}
