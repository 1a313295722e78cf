// epu compare.
#include "tests/support/support.h"

static void make_runs(void) {
    const char *kernel = "%s.kernel k\n.region work\nloop 100\n%s\nadd v1, v0, 1\nendloop\n"
                         ".endregion\n%shalt\n.endkernel\n";
    scratch_write("old.s", text_of(kernel, "", "div v0, %pe, 4", ""));
    scratch_write("new.s", text_of(kernel, "; faster\n", "shr v0, %pe, 2",
                                   ".region extra\nnop\n.endregion\n"));
    shell_ok(
        "for k in old new; do epu run $k.s --profile-json $k.json --stats $k-stats.json; done");
}

static const char *compared(const char *files) {
    return shell_ok("epu compare %s >out && tr -s ' ' <out", files).out;
}

// Each turn took 33 cycles, and takes 2.
Test(compare, shows_the_totals_stalls_regions_limits_and_lines_that_moved) {
    make_runs();
    const char *text = compared("old.json new.json");
    expect_contains(text, "new.json against old.json: 0.061x the cycles\n");
    expect_contains(text, "\n cycles 3,302 203 -3,099 -93.9% latency (divide) -> issue\n");
    expect_contains(text, "\n stall: divide 3,100 0 -3,100 gone\n");
    expect_contains(text, "\n work 3,301 201 -3,100 -93.9% latency (divide) -> issue\n");
    expect_contains(text, "\n extra 0 1 +1 new issue\n");
    expect_contains(text, "\n add v1, v0, 1 3,200 100 -3,100 -96.9% old.s:5 -> new.s:6\n");
    expect_lacks(text, "halt");
}

Test(compare, takes_stats_of_one_launch_or_many_however_they_are_saved) {
    make_runs();
    shell_ok("(printf '\\357\\273\\277{\"launches\": ['; cat old-stats.json; echo ,; "
             "cat old-stats.json; echo ']}') | sed 's/$/\\r/' | gzip >twice.json.gz");
    expect_contains(compared("old-stats.json twice.json.gz"),
                    "\n work 3,301 6,602 +3,301 +100.0%\n");
    const char *same = compared("new-stats.json new.json");
    expect_contains(same, ": the same cycles\n");
    expect_lacks(same, "Category");
    expect_lacks(same, "Line");
}

Test(compare, refuses_other_files_by_name) {
    make_runs();
    scratch_write("other.json", "{\"traceEvents\": []}");
    const char *const cases[][2] = {{"old.json missing.json", "missing.json"},
                                    {"old.s new.json", "old.s:1: it is not JSON"},
                                    {"old.json other.json", "other.json has no run in it"},
                                    {"old.json", "expected two files"}};
    for (size_t i = 0; i < 4; i++) {
        struct command_result result = shell("epu compare %s", cases[i][0]);
        cr_expect_eq(result.status, i < 3 ? 1 : 2);
        cr_expect_str_empty(result.out);
        expect_contains(result.err, cases[i][1]);
    }
}

Test(compare, every_report_records_the_machine) {
    make_runs();
    const char *text = shell_ok("epu run old.s --side 4 --cost divide=16 --profile --report r.html "
                                "--trace t.json --profile-json small.json")
                           .err;
    expect_contains(text, "1 launch on 1 core of a custom machine\n");
    expect_contains(text, "\n  nano with side 4, costs.divide 16\n");
    expect_contains(scratch_read("r.html", NULL), "costs.ocm_latency</td><td class='r'>20<");
    expect_contains(scratch_read("t.json", NULL), "\"divide\":16");
    expect_contains(
        compared("old.json small.json"),
        " Machine before after change\n side 8 4 -4 -50.0%\n costs.divide 32 16 -16 -50.0%\n\n");
}
