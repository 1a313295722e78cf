// `epu run`, as a user meets it.
#include "tests/support/support.h"

#include <jansson.h>

static const char scale_source[] = ".kernel scale\n"
                                   ".in x, i32[COUNT]\n"
                                   ".out y, i32[COUNT]\n"
                                   ".param factor, i32 = 2\n"
                                   ".ocm buffer, 4096\n"
                                   "shl s0, COUNT, 2\n"
                                   "dma.in ocm[buffer], x[0], s0\n"
                                   "dma.wait\n"
                                   "cmp.lt p0, %pe, COUNT\n"
                                   "@p0 ld.tile.i32 v0, ocm[buffer]\n"
                                   "@p0 mul v0, v0, factor\n"
                                   "@p0 st.tile.i32 ocm[buffer], v0\n"
                                   "assert.ne factor, 13, \"unlucky\"\n"
                                   "dma.out y[0], ocm[buffer], s0\n"
                                   "halt\n"
                                   ".endkernel\n";

static void write_sources(void) {
    scratch_write("scale.s", scale_source);
    scratch_write("spin.s", ".kernel spin\nagain: br again\n.endkernel\n");
    scratch_write("chatter.s", ".kernel chatter\nagain: print 1\nbr again\n.endkernel\n");
}

TestSuite(run, .init = write_sources, .timeout = 120);

static void expect_failure(const char *arguments, int status, const char *message) {
    struct command_result result = shell("epu run %s", arguments);
    cr_expect_eq(result.status, status, "%s gave %d: %s", arguments, result.status, result.err);
    expect_contains(result.err, message);
    cr_expect_str_empty(result.out);
}

Test(run, results_go_to_standard_output_and_the_summary_to_standard_error) {
    struct command_result result = shell_ok("epu run scale.s 'x=[1,-2]' y=- factor=0x10");
    cr_expect_str_eq(result.out, "[16, -32]\n");
    expect_contains(result.err, "and 9 instructions on 1 nano core\n");
    expect_contains(shell_ok("epu run scale.s x=ramp:3").err, "`y` was not saved");
    cr_expect_str_empty(shell_ok("epu run -q scale.s x=ramp:3").err);
}

Test(run, files_binaries_objects_and_pipes) {
    cr_expect_str_eq(shell_ok("epu as scale.s -o binary && epu as -c scale.s -o scale.o && "
                              "epu run binary x=ramp:3 y=a.npy.gz && "
                              "epu run scale.o x=a.npy.gz y=/dev/stdout | "
                              "epu run scale.s x=/dev/stdin y=-")
                         .out,
                     "[0, 8, 16]\n");
}

Test(run, standard_output_that_is_a_file_is_appended_to) {
    shell_ok("echo first >log && epu run scale.s x=ramp:1 --stats /dev/stdout >>log");
    expect_contains(scratch_read("log", NULL), "first\n{");
}

Test(run, wrong_usage_has_status_2) {
    expect_failure("", EPU_EXIT_USAGE, "no program");
    expect_failure("scale.s", EPU_EXIT_USAGE, ".in    x, i32[COUNT]");
    expect_failure("scale.s x=ramp:1 z=1", EPU_EXIT_USAGE, "there is no argument `z`");
    expect_failure("scale.s x=ramp:1 x=ramp:2", EPU_EXIT_USAGE, "given twice");
    expect_failure("scale.s x.npy", EPU_EXIT_USAGE, "not NAME=VALUE");
    expect_failure("scale.s --target huge", EPU_EXIT_USAGE, "nano, perform or ultra");
    expect_failure("scale.s --cores 65", EPU_EXIT_USAGE, "from 1 to 64");
    expect_failure("scale.s --macs 12", EPU_EXIT_USAGE, "power of two");
    expect_failure("scale.s --clock 1.7", EPU_EXIT_USAGE, "GHz");
    expect_failure("scale.s --stats", EPU_EXIT_USAGE, "needs a value");
}

Test(run, bad_input_has_status_1) {
    expect_failure("missing.s", EPU_EXIT_BAD_INPUT, "missing.s: No such file");
    expect_failure("scale.s x=ramp:1 factor=1.5", EPU_EXIT_BAD_INPUT, "factor");
    expect_failure("scale.s x=ramp:1 factor=two", EPU_EXIT_BAD_INPUT, "`two` is not a number");
    expect_failure("scale.s x=ramp:2x2", EPU_EXIT_BAD_INPUT, "[2,2], but i32[COUNT] is wanted");
    expect_failure("scale.s x=ramp:1 y=y.png", EPU_EXIT_BAD_INPUT, "not an image");
    expect_failure("scale.s --kernel other", EPU_EXIT_BAD_INPUT, "other");
    // It would spin for ever if the path were not tested first.
    expect_failure("spin.s --stats no/such.json", EPU_EXIT_BAD_INPUT, "cannot write no/such.json");
}

Test(run, a_failure_changes_no_output) {
    shell_ok("echo old | tee y.npy >stats.json");
    expect_failure("scale.s x=ramp:1 y=y.npy factor=13 --stats stats.json", EPU_EXIT_TRAP,
                   "unlucky");
    expect_failure("scale.s x=ramp:1 y=y.npy --stats /dev/full", EPU_EXIT_BAD_INPUT, "No space");
    cr_expect_str_eq(shell_ok("cat y.npy stats.json; find . -name '*.tmp'").out, "old\nold\n");
}

Test(run, a_trap_shows_its_line_pe_and_macro_call) {
    scratch_write("trap.s", ".macro fetch at\r\n"
                            "\tgather.i32 v1, ocm[at]\r\n"
                            ".endm\r\n"
                            ".kernel k\r\n"
                            "cmp.eq p0, %pe, 11\r\n"
                            "sel v0, p0, 6, 0\r\n"
                            "fetch v0\r\n"
                            "halt\r\n"
                            ".endkernel");
    expect_failure("trap.s", EPU_EXIT_TRAP,
                   "trap.s:2: trap: misaligned on core 0, PE 11 (row 1, column 3), address 0x6: ");
    expect_failure("trap.s", EPU_EXIT_TRAP,
                   "\n    2 |         gather.i32 v1, ocm[at]\n"
                   "trap.s:7: note: in the macro 'fetch', called here\n"
                   "    7 | fetch v0\n");
}

Test(run, a_trap_quotes_its_line_whatever_ends_the_lines) {
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const char *end = endings[i];
        scratch_write(
            "k.s", text_of(".kernel k%s%sassert 0, \"no\"%shalt%s.endkernel", end, end, end, end));
        expect_failure("k.s", EPU_EXIT_TRAP, "\n    3 | assert 0, \"no\"\n");
    }
}

Test(run, the_cycle_limit_has_status_3_and_keeps_the_profile) {
    expect_failure("spin.s --max-cycles 1K --profile", EPU_EXIT_TRAP, "cycle limit of 1,000");
    expect_failure("spin.s --max-cycles 1K --profile", EPU_EXIT_TRAP, "stall: branch");
}

Test(run, a_closed_pipe_stops_the_kernel) {
    struct command_result result = shell_ok("(epu run chatter.s; echo $? >status) | head -1");
    expect_contains(result.err, "standard output: Broken pipe");
    cr_expect_str_eq(scratch_read("status", NULL), "1\n");
}

// The first line of output shows that the kernel is running.
Test(run, ctrl_c_says_where_the_kernel_was) {
    struct command_result result =
        shell_ok("(sh -c 'echo $$ >pid; exec env --default-signal=INT epu run chatter.s'; "
                 "echo $? >status) | (read -r line; kill -INT $(cat pid); cat >/dev/null)");
    expect_contains(result.err, ": interrupted: core 0 was here");
    cr_expect_str_eq(scratch_read("status", NULL), "130\n");
}

Test(run, an_inout_goes_back_to_its_npy_file_unless_told_otherwise) {
    scratch_write("bump.s", ".kernel bump\n.inout x, i32[1]\n.ocm cell, 4\nmov s1, 4\n"
                            "dma.in ocm[cell], x[0], s1\ndma.wait\nld.i32 s0, ocm[cell]\n"
                            "add s0, s0, STEP\nst.i32 ocm[cell], s0\ndma.out x[0], ocm[cell], s1\n"
                            "halt\n.endkernel\n");
    cr_expect_str_eq(shell_ok("epu run bump.s -DSTEP=1 x=zeros:1 --out x=x.npy && "
                              "epu run bump.s -D STEP=10 x=x.npy --out x=./x.npy && "
                              "epu run bump.s -D STEP=10000 x=x.npy 2>back && "
                              "epu run bump.s -DSTEP=100 x=x.npy --keep-inputs 2>summary && "
                              "epu run bump.s -DSTEP=1000 x=x.npy --out x=-")
                         .out,
                     "[11011]\n");
    expect_contains(scratch_read("summary", NULL), "`x` was not saved; add --out x=FILE.npy");
    expect_contains(scratch_read("back", NULL), "`x` was written back to x.npy");
}

Test(run, an_inout_image_is_not_replaced_unasked) {
    scratch_write("wipe.s", ".kernel wipe\n.inout x, u8[2, 2]\n.ocm cell, 4\n"
                            "dma.out x[0], ocm[cell], BYTES\nhalt\n.endkernel\n");
    shell_ok("epu run wipe.s -DBYTES=1 x=fill:2x2:value=9 --out x=x.png && cp x.png old.png && "
             "epu run wipe.s -DBYTES=4 x=x.png && cmp x.png old.png && "
             "epu run wipe.s -DBYTES=4 x=x.png --out x=x.png && ! cmp -s x.png old.png");
}

static json_int_t sum_of(json_t *object) {
    json_int_t sum = 0;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        sum += json_integer_value(value);
    return sum;
}

Test(run, machine_options_reach_the_kernel_and_the_stats) {
    scratch_write("show.s", ".kernel show\nprint \"%d %d %d %d\", %n, %m, %cores, %ocm_size\n"
                            "ld.i32 s0, ocm[0]\nhalt\n.endkernel\n");
    cr_expect_str_eq(shell_ok("epu run show.s --target=perform --macs 64 --cores 2 --threads 2 "
                              "--ocm-size 0.5M --clock 1.7GHz --ddr-bandwidth 10GB/s "
                              "--engine reference --stats s.json")
                         .out,
                     "16 64 2 524288\n16 64 2 524288\n");
    json_t *stats = json_load_file(scratch_path("s.json"), 0, NULL), *exec, *stall;
    json_int_t cycles, clock_hz, instructions, macs, bytes[4];
    cr_assert_eq(json_unpack(stats, "{sI sI sI sI so so s{sI sI sI sI}}", "cycles", &cycles,
                             "clock_hz", &clock_hz, "instructions", &instructions, "macs", &macs,
                             "exec", &exec, "stall", &stall, "bytes", "ddr_read", &bytes[0],
                             "ddr_write", &bytes[1], "ocm_read", &bytes[2], "ocm_write", &bytes[3]),
                 0);
    cr_expect_eq(clock_hz, 1700000000);
    cr_expect_eq(instructions, 4);
    cr_expect_eq(bytes[2], 8);
    cr_expect_eq(sum_of(exec) + sum_of(stall), cycles);
    json_decref(stats);
}

Test(run, findings_have_status_3_and_come_before_a_trap) {
    scratch_write("k.s", ".kernel k\ncmp.ne p0, %pe, 9\n@p0 mov v0, 1\nloop 2\nadd v1, v0, 1\n"
                         "endloop\nassert.eq %n, 8, \"too large\"\nhalt\n.endkernel\n");
    shell_ok("epu run k.s");
    expect_failure("k.s --check", EPU_EXIT_TRAP,
                   "k.s:5: finding: unwritten-register on core 0, PE 9 (row 1, column 1)");
    expect_failure("k.s --check", EPU_EXIT_TRAP,
                   "times)\n    5 | add v1, v0, 1\nepu run: --check has 1 finding\n");
    expect_failure("k.s --check --target ultra", EPU_EXIT_TRAP, "v0, 1\nk.s:7: trap: assert");
}

Test(run, a_source_that_is_newer_than_its_binary_is_noted) {
    expect_lacks(shell_ok("epu as scale.s && epu run scale.epu x=ramp:1").err, "newer");
    expect_contains(shell_ok("touch -d '1 hour ago' scale.epu && epu run scale.epu x=ramp:1").err,
                    "note: scale.s is newer than scale.epu");
}

// `script` gives the command a terminal.
Test(run, colour_needs_a_terminal_and_no_color_turns_it_off) {
    const char *command = "script -qc 'epu run spin.s --max-cycles 9 --profile' /dev/null";
    expect_contains(shell("NO_COLOR= TERM=xterm %s", command).out, "\033[");
    const char *plain = shell("NO_COLOR=1 TERM=xterm %s", command).out;
    expect_contains(plain, "cycle limit");
    expect_lacks(plain, "\033");
}
