// `epu sweep`: its rows are those of single runs, whatever fails beside them.
#include "isa/support/error.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

#define GRAY "\"$ROOT\"/kernels/grayscale/grayscale.s image=random:40x50x3 "

static const char spins[] =
    ".kernel spin\n.param turns, i32\n.param side, i32 = 1\n.lrm buffer, 2048\n"
    ".sreg q\nassert turns, \"no \\\"turns\\\", none\"\n"
    "loop turns\ndiv q, turns, side\nendloop\nhalt\n.endkernel\n";

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

Test(sweep, rows_equal_single_runs_in_order) {
    const char *line =
        "epu sweep " GRAY "--vary target=nano,ultra --vary ocm_size=128K,1M --cores 2";
    const char *csv = shell_ok("%s -j 3", line).out, *at = csv;
    cr_expect_str_eq(shell_ok("%s -j 1 -q -o out.csv && cat out.csv", line).out, csv);
    cr_expect(strstr(csv, "target,ocm_size,cycles,seconds,") == csv);
    cr_expect_eq(count_of(csv, "\n"), 5);
    for (unsigned i = 0; i < 4; i++) {
        const char *target = i / 2 ? "ultra" : "nano", *ocm = i % 2 ? "1M" : "128K";
        shell_ok("epu run " GRAY "--target %s --ocm-size %s --cores 2 --stats s.json", target, ocm);
        long cycles = strtol(strstr(scratch_read("s.json", NULL), "\"cycles\":") + 9, NULL, 10);
        at = strstr(at, text_of("\n%s,%s,%ld,", target, ocm, cycles));
        cr_assert_not_null(at, "%s", csv);
    }
}

Test(sweep, arguments_costs_and_files_vary) {
    scratch_write("spin.s", spins);
    scratch_write("m.json", "{\"costs\": {\"divide\": 7}}");
    const char *csv =
        shell_ok("epu sweep spin.s turns=1 --vary turns=10,20 --vary costs.divide=5,9").out;
    expect_contains(csv, "\n10,5,52,");
    expect_contains(csv, "\n20,9,182,");
    csv = shell_ok("epu sweep spin.s turns=10 --vary machine=m.json,nano --vary arg.side=3").out;
    expect_contains(csv, "\nm.json,3,72,");
    expect_contains(csv, "\nnano,3,322,");
    csv =
        shell_ok(
            "epu sweep \"$ROOT\"/kernels/matmul/matmul.s b=ramp:2x2 --vary 'a=[[1,2]], zeros:3x2'")
            .out;
    expect_contains(csv, "\n\"[[1,2]]\",");
    expect_contains(csv, "\nzeros:3x2,");
}

Test(sweep, a_failed_point_has_its_message_and_the_rest_go_on) {
    scratch_write("spin.s", spins);
    struct command_result result = shell_ok("epu sweep spin.s --vary turns=0,1,99999 --vary "
                                            "lrm_size=1K,2K,3 --max-cycles 1K --plot p.svg");
    expect_contains(result.out,
                    ",\"the kernel 'spin' needs 2048 bytes of LRM, but the machine has 1024\"\n");
    expect_contains(result.out, "no \"\"turns\"\", none");
    expect_contains(result.out, "passed the cycle limit");
    expect_contains(result.out, "lrm_size takes a multiple of 256");
    expect_contains(result.out, "\n1,2K,34,");
    expect_contains(result.err, "8 of 9 points failed");
    expect_contains(scratch_read("p.svg", NULL), ">failed<");
    cr_expect_eq(shell("epu sweep spin.s --vary turns=0").status, EPU_EXIT_BAD_INPUT);
}

Test(sweep, wrong_usage_changes_no_file) {
    scratch_write("spin.s", spins);
    scratch_write("out.csv", "old");
    static const char *const cases[][2] = {
        {"", "nothing is varied"},
        {"--vary cores", "KEY=A,B,C"},
        {"--vary cores=1,,2", "empty value"},
        {"--vary cores=1 --vary cores=2", "varied twice"},
        {"--vary coers=1,2", "the nearest is `cores`"},
        {"--vary truns=1,2", "the nearest is `turns`"},
        {"--vary costs.div=1,2", "the nearest is `costs.divide`"},
        {"--vary cores=1,2 other=1", "no argument `other`"},
        {"--vary cores=1,2 --profile", "epu run"},
        {"--vary cores=1,2 --plot p.png", ".svg"},
        {"--vary cores=1,2 --plot p.svg --column second", "the nearest is `seconds`"},
    };
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        struct command_result result = shell("epu sweep spin.s turns=1 -o out.csv %s", cases[i][0]);
        cr_expect_eq(result.status, EPU_EXIT_USAGE, "%s", cases[i][0]);
        expect_contains(result.err, cases[i][1]);
    }
    cr_expect_eq(shell("epu sweep spin.s turns=many --vary cores=1,2 -o out.csv").status,
                 EPU_EXIT_BAD_INPUT);
    cr_expect_neq(shell("epu sweep spin.s --vary turns=1 -o spin.s").status, 0);
    cr_expect_str_eq(scratch_read("out.csv", NULL), "old");
    cr_expect_str_eq(scratch_read("spin.s", NULL), spins);
}

// The signal comes once the first point has been reported, while the second runs for ever.
Test(sweep, ctrl_c_keeps_the_files_and_gives_the_finished_points) {
    scratch_write("k.s", ".kernel k\n.param stays, i32\n1: br.ne stays, 0, 1b\nhalt\n.endkernel\n");
    scratch_write("out.csv", "old");
    struct command_result result =
        shell("mkfifo log; env --default-signal=INT epu sweep k.s --vary stays=0,1,2 -o out.csv -j "
              "1 2> log &"
              " { read -r first; kill -INT $!; cat >&2; } < log; wait $!");
    cr_expect_eq(result.status, EPU_EXIT_INTERRUPTED);
    expect_contains(result.err, "after 1 of 3 points");
    cr_expect_eq(count_of(result.out, "\n"), 2);
    cr_expect_str_eq(scratch_read("out.csv", NULL), "old");
}

Test(sweep, a_terminal_gets_a_table) {
    scratch_write("spin.s", spins);
    const char *text =
        shell_ok("NO_COLOR=1 script -qec 'epu sweep spin.s -q --vary turns=100,50' /dev/null").out;
    expect_contains(text, "turns  cycles");
    expect_contains(text, "   50   1,602");
    expect_contains(text, "2.00x");
}

static const char *plot_of(struct epu_sweep_table table) {
    char *svg = epu_sweep_plot(&table, NULL);
    cr_assert_not_null(svg);
    const char *kept = text_of("%s", svg);
    free(svg);
    expect_lacks(kept, "nan ");
    expect_lacks(kept, "inf");
    return kept;
}

Test(sweep, the_plot_suits_its_values) {
    const char *keys[] = {"ocm_size", "a<b", "target"};
    const char *svg = plot_of((struct epu_sweep_table){
        NULL, NULL, keys, 1, (const char *[]){"4M", "65536", "1M"}, (double[]){10, 1000, 100}, 3});
    expect_contains(svg, ">OCM size (log scale)<");
    expect_contains(svg, ">Cycles (log scale)<");
    cr_expect(strstr(svg, ">64 KiB<") && strstr(svg, ">64 KiB<") < strstr(svg, ">4 MiB<"));

    svg = plot_of((struct epu_sweep_table){"x & y", "seconds", keys + 1, 1,
                                           (const char *[]){"1", "2", "3"}, (double[]){3, 2, 2.5},
                                           3});
    expect_lacks(svg, "log scale");
    expect_contains(svg, ">0<");
    expect_contains(svg, ">a&lt;b<");
    expect_contains(svg, ">x &amp; y<");

    svg = plot_of((struct epu_sweep_table){
        NULL, NULL, keys + 2, 1, (const char *[]){"nano", "ultra"}, (double[]){2500, 0}, 2});
    cr_expect_eq(count_of(svg, "<rect x="), 2);
    expect_contains(svg, ">2.5k<");

    svg = plot_of((struct epu_sweep_table){NULL, NULL, keys, 3,
                                           (const char *[]){"1M", "1", "nano", "2M", "2", "ultra"},
                                           (double[]){NAN, NAN}, 2});
    expect_contains(svg, ">Target = ultra<");
}
