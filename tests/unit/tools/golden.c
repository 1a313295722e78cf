// `epu test`: above all, that it fails when it should.
#include "tests/support/support.h"

// Copies x to y, with `bump` added to the first byte.
static void write_kernel(void) {
    scratch_write("t/k.s", ".kernel k\n.in x, u8[H, W]\n.out y, u8[H, W]\n.param bump, i32 = 0\n"
                           ".ocm buffer, 4096\nmul s0, H, W\ndma.in ocm[buffer], x[0], s0\n"
                           "dma.wait\nld.u8 s1, ocm[buffer]\nadd s1, s1, bump\n"
                           "st.u8 ocm[buffer], s1\ndma.out y[0], ocm[buffer], s0\n"
                           "br.ge bump, 0, done\nprint \"N is %d\", %n\ndone: halt\n.endkernel\n");
}

TestSuite(golden, .init = write_kernel, .timeout = 120);

static void expect_pass(const char *file, const char *text) {
    scratch_write(file, text);
    expect_contains(shell_ok("epu test %s", file).out, " passed, 0 failed");
}

static const char *expect_fail(const char *file, const char *text, const char *message) {
    scratch_write(file, text);
    struct command_result result = shell("epu test %s", file);
    cr_expect_eq(result.status, 1, "this passed:\n%s", text);
    expect_contains(result.out, message);
    return result.out;
}

static const char *in_kernel(const char *lines) {
    return text_of(".kernel k\n%s\nhalt\n.endkernel\n", lines);
}

Test(golden, printed_lines) {
    expect_pass("a.s", in_kernel("print \"a  ;! b\" ;! prints a ;! b\nprint 2 ;! prints 2"));
    expect_fail("a.s", in_kernel("print 1 ;! prints 2"), "a.s:2: the printed output differs");
    expect_fail("a.s", in_kernel(";! prints 2"), "(the end)");
    expect_fail("a.s", in_kernel("print 1 ;! prints 1\nprint 5"), "printed more");
}

Test(golden, diagnostics_need_their_kind_text_and_line) {
    expect_pass("a.s", in_kernel("frob s0 ;! error frob"));
    expect_pass("a.s", in_kernel(".warning \"careful\" ;! warning careful"));
    expect_fail("a.s", in_kernel("frob s0 ;! error twiddle"), "no error on this line says");
    expect_fail("a.s", in_kernel("frob s0\nnop ;! error frob"), "no error on this line says");
    expect_fail("a.s", in_kernel("frob s0 ;! error frob\ntwiddle s0"), "unexpected error");
    expect_fail("a.s", in_kernel("nop ;! error frob"), "the exit status is 0, not 1");
    expect_fail("a.s", in_kernel(".warning \"careful\" ;! targets nano"), "unexpected warning");
}

Test(golden, traps_need_their_text_and_line) {
    expect_pass("a.s", in_kernel("ld.i32 s0, ocm[-4] ;! trap ocm-range"));
    expect_fail("a.s", in_kernel("ld.i32 s0, ocm[-4] ;! trap misaligned"), "no trap on this line");
    expect_fail("a.s", in_kernel("ld.i32 s0, ocm[-4]\nnop ;! trap ocm-range"), "no trap on this");
    expect_fail("a.s", in_kernel("ld.i32 s0, ocm[-4] ;! targets nano"), "status is 3, not 0");
}

Test(golden, tensors_exactly_or_within_a_tolerance) {
    const char *start = "set x=[[10, 20], [30, 40]] bump=2 # a comment\nexpect y=[[10,20],[30,40]]";
    expect_pass("t/k.test", text_of("%s abs=2", start));
    expect_pass("t/k.test", text_of("%s abs=1 rel=0.1", start));
    expect_fail("t/k.test", text_of("%s abs=1.9", start), "1 of 4 elements, by up to 2");
    const char *report = expect_fail("t/k.test", start, "y[0,0] is 12, expected 10");
    expect_contains(report, "cd t/ && epu run k.s 'x=[[10, 20], [30, 40]]' bump=2 --target nano");
    expect_fail("t/k.test", "set x=ramp:2x2\nexpect y=[0,1,2,3]", "shape [2,2], not [4]");
    expect_fail("t/k.test", "set x=ramp:2x2\nexpect y=none.npy", "--update writes it");
    expect_fail("t/k.test", "set x=ramp:2x2\nexpect y=crc32:1", "has crc32:8bb98613, not crc32:1");
    expect_fail("t/k.test", "set x=ramp:2x2\nexpect z=[1]", "there is no argument `z`");
}

Test(golden, a_case_overrides_what_is_common) {
    expect_pass("t/k.test", "\xef\xbb\xbfset x=[[1]] bump=1\r\nexpect y=[[2]]\r\ncase plain\r\n"
                            "case other\r\nset bump=5 # a lone CR ends it\rexpect y=[[6]]\r\n");
}

Test(golden, a_wrong_image_leaves_a_difference_image) {
    shell_ok("epu run t/k.s x=zeros:1x2 y=t/y.png");
    expect_fail("t/k.test", "set x=zeros:1x2 bump=9\nexpect y=y.png", "difference image: ");
    epu_layout layout = {EPU_U8, 0, 3, {1, 2, 3}};
    uint8_t *pixels = epu_read_tensor(
        scratch_path("epu-test-failures/t-k.test-nano-y-difference.png"), &layout, NULL);
    cr_assert_not_null(pixels);
    cr_expect_arr_eq(pixels, ((uint8_t[]){255, 0, 0, 160, 160, 160}), 6);
    free(pixels);
}

Test(golden, cycle_counts_and_bounds) {
    expect_pass("a.s", in_kernel("nop ;! cycles 2\n;! cycles <=2"));
    expect_fail("a.s", in_kernel("nop ;! cycles 3"), "it took 2 cycles, not 3 (-1)");
    expect_fail("a.s", in_kernel("nop ;! cycles nano<=1"), "more than 1");
    expect_fail("a.s", in_kernel("nop ;! cycles nano=2\n;! cores 1 2"), "recorded for nano/2");
}

Test(golden, update_records_and_the_record_then_holds) {
    scratch_write("t/k.test", "targets nano perform\nset x=ramp:2x2 bump=-1\n"
                              "stdout gold/{target}.out\n"
                              "case file\nexpect y=gold/{case}.npy.gz\n"
                              "case sum\nexpect y=crc32:0 # why\ncycles nano=1\n");
    cr_expect_eq(shell("epu test").status, 1);
    expect_contains(shell_ok("epu test --update").out, "4 passed, 0 failed, 4 updated");
    expect_contains(shell_ok("epu test --update").out, "4 passed, 0 failed, 0 updated");
    cr_expect_str_eq(shell_ok("cat t/gold/nano.out t/gold/perform.out").out, "N is 8\nN is 16\n");
    // The checksum is zlib's of the bytes 255, 1, 2, 3.
    expect_contains(scratch_read("t/k.test", NULL), "y=crc32:55bc80e2 # why\ncycles nano=2");
    expect_contains(scratch_read("t/k.test", NULL), " perform=2");

    shell_ok("sed -i s/bump=-1/bump=-2/ t/k.test");
    expect_contains(shell("epu test").out, "0 passed, 4 failed");
}

Test(golden, update_never_hides_a_disagreement_or_a_stated_value) {
    scratch_write("t/k.test", "targets all\nset x=ramp:1x1 bump=-1\nstdout shared.out\n");
    scratch_write("t/bound.s", in_kernel("print 1 ;! prints 2\n;! cycles <=0"));
    struct command_result result = shell("epu test --update t");
    cr_expect_eq(result.status, 1);
    expect_contains(result.out, "1 passed, 3 failed");
    expect_contains(scratch_read("t/bound.s", NULL), "prints 2\n;! cycles <=0");
}

// Records every kind of result, and then changes them all.
static void record_and_change(const char *locks) {
    scratch_write("t/k.test", "set x=ramp:2x2 bump=-1\nstdout k.out\ncycles\n"
                              "case file\nexpect y=gold/{case}.npy\ncase sum\nexpect y=crc32:0\n");
    shell_ok("epu test --update && cp -R t old && sed -i s/bump=-1/bump=1/ t/k.test && "
             "sed -i 's/^mul/nop\\n&/' t/k.s && sed -i '%s' t/k.test",
             locks);
}

static const char *results_changed(void) {
    return shell("cmp -s old/k.out t/k.out || printf 'stdout '; "
                 "cmp -s old/gold/file.npy t/gold/file.npy || printf 'file '; "
                 "for word in crc32 nano=; do grep -qxF \"$(grep $word old/k.test)\" t/k.test || "
                 "printf '%%s ' $word; done; rm -r old")
        .out;
}

Test(golden, cycles_can_be_updated_alone) {
    record_and_change("");
    struct command_result result = shell("epu test --update-cycles t");
    cr_expect_eq(result.status, 1);
    expect_contains(result.out, "0 passed, 2 failed, 1 updated");
    cr_expect_str_eq(results_changed(), "nano= ");
}

Test(golden, update_leaves_what_is_locked) {
    const char *const cases[][2] = {{"", "stdout file crc32 nano= "},
                                    {"1i lock", "nano= "},
                                    {"1i lock y cycles", "stdout "},
                                    {"/case file/a lock y", "stdout crc32 nano= "},
                                    {"/case sum/a lock", "file nano= "}};
    for (size_t i = 0; i < 5; i++) {
        record_and_change(cases[i][0]);
        struct command_result result = shell("epu test --update t");
        cr_expect_eq(result.status, i > 0);
        if (i > 0)
            expect_contains(result.out, "a `lock` keeps --update from accepting this");
        cr_expect_str_eq(results_changed(), cases[i][1]);
    }
}

Test(golden, a_lock_holds_against_other_tests_and_for_a_missing_file) {
    record_and_change("1i lock");
    scratch_write("t/a.test", "program k.s\nset x=ramp:2x2 bump=9\nexpect y=../t/gold/file.npy\n");
    expect_contains(shell("epu test --update t --filter a.test").out, "0 passed, 1 failed");
    cr_expect_str_eq(results_changed(), "");
    expect_lacks(shell("rm t/gold/file.npy && epu test --update t").out, "--update writes it");
    cr_expect(!scratch_exists("t/gold/file.npy"));
}

Test(golden, a_lock_must_name_a_result) {
    expect_fail("t/k.test", "set x=ramp:1x1\nexpect y=[[0]]\nlock z",
                "k.test:3: nothing called `z`");
    scratch_write("c/mutex.c", "//! lock the mutex first\n");
    expect_contains(shell("epu test c").err, "no tests found");
}

Test(golden, a_test_that_would_check_nothing_fails) {
    expect_fail("t/k.test", "set x=ramp:1x1\nexpcet y=[[0]]", "k.test:2: unknown directive");
    expect_fail("t/k.test", "targets\u00a0all", "no-break space");
    expect_fail("t/k.test", "targets nanu", "not `nanu`");
    expect_fail("t/k.test", "# empty", "no directives");
    expect_fail("a.s", in_kernel("nop"), "no directives");
    cr_expect_eq(shell("mkdir empty && epu test empty").status, 1);
    cr_expect_eq(shell("epu test t --filter nothing-has-this").status, 1);
    cr_expect_eq(shell("epu test missing").status, 1);
}

Test(golden, a_hang_fails_only_its_own_test) {
    scratch_write("t/a.s", ".kernel k ;! targets nano\nagain: br again\n.endkernel\n");
    struct command_result result = shell("epu test t/a.s --timeout 1");
    expect_contains(result.out, "stopped after 1 s");
}

Test(golden, engines_and_junit) {
    scratch_write("t/<&>.s", in_kernel("print \"<b>\" ;! prints \xff"));
    scratch_write("t/k.test", "set x=ramp:1x1\n");
    struct command_result result = shell("epu test -v --engine fast --engine reference --junit j");
    expect_contains(result.out, "pass t/k.test nano fast\npass t/k.test nano reference\n");
    const char *xml = scratch_read("j", NULL);
    expect_contains(xml, "<testsuites tests=\"4\" failures=\"2\"");
    expect_contains(xml, "classname=\"t/&lt;&amp;&gt;.s\" name=\"nano fast\"");
    expect_lacks(xml, "<b>");
    expect_lacks(xml, "\xff");
}

Test(golden, findings_are_expected_or_fail) {
    const char *unwritten = "ld.i32 s0, ocm[0]";
    expect_pass("a.s", in_kernel(text_of("%s ;! finding unwritten-ocm", unwritten)));
    expect_fail("a.s", in_kernel("nop ;! finding unwritten-ocm"), "status is 0, not 3");
    expect_pass("a.s", in_kernel(text_of("%s ;! targets nano", unwritten)));
    expect_contains(shell("epu test a.s --check").out, "finding: unwritten-ocm");
}

Test(golden, a_debugger_transcript) {
    scratch_write("t/session", "print bump + 1\n");
    scratch_write("t/k.test", "set x=ramp:1x1 bump=41\ndebug session\nstdout session.out\n");
    shell_ok("epu test --update && epu test && grep -w 42 t/session.out");
    scratch_write("t/session", "print bump + 2\n");
    expect_contains(shell("epu test").out, "stdout differs from t/session.out");
}

Test(golden, ctrl_c_stops_the_runs_and_leaves_no_scratch_folder) {
    scratch_write("spin.s", in_kernel("again: br again ;! targets all"));
    struct command_result result =
        shell("mkdir tmp; TMPDIR=$PWD/tmp env --default-signal=INT epu test spin.s & "
              "until ls tmp | grep -q .; do sleep 0.01; done; kill -INT $!; wait $!");
    cr_expect_eq(result.status, 130);
    expect_contains(result.err, "interrupted");
    cr_expect_str_empty(shell_ok("ls tmp").out);
}

Test(golden, tests_that_share_a_file_by_any_path_must_agree) {
    scratch_write("a/one.s", in_kernel("print 1 ;! stdout ../shared/out.txt"));
    scratch_write("b/two.s", in_kernel("print 1 ;! stdout link/out.txt"));
    shell_ok(
        "mkdir shared && ln -s ../shared b/link && epu test --update -j 2 a b && epu test a b");
    scratch_write("b/two.s", in_kernel("print 2 ;! stdout link/out.txt"));
    for (int jobs = 1; jobs <= 2; jobs++) {
        struct command_result result = shell("epu test --update -j %d a b", jobs);
        cr_expect_eq(result.status, 1);
        expect_contains(result.out, "they disagree");
        expect_contains(result.out, "1 passed, 1 failed");
    }
}

Test(golden, update_keeps_the_encoding_of_a_test) {
    shell_ok("cd t && printf 'set x=[[1]]\\nexpect y=\"[1] y.npy\"\\ncycles\\n' | "
             "iconv -t UTF-16 >k.test && epu test --update && epu test && "
             "iconv -f UTF-16 k.test | grep 'cycles nano=' && test -f '[1] y.npy'");
}
