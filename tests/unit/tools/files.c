// Output files: a failure changes nothing, and links, devices and pipes work.
#include "tests/support/support.h"
#include "tools/base/files/contents.h"
#include "tools/base/markup.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static epu_error error;

Test(files, a_link_survives_and_its_target_keeps_its_mode) {
    shell_ok("mkdir real && echo old >real/file && chmod 640 real/file && ln -s real/file link && "
             "ln -s real/new dangling");
    scratch_write("link", "new");
    scratch_write("dangling", "made");
    cr_expect_str_eq(shell_ok("readlink link dangling; stat -c %%a real/file; cat real/*").out,
                     "real/file\nreal/new\n640\nnewmade");
}

Test(files, a_circle_of_links_is_an_error) {
    shell_ok("ln -s a b && ln -s b a");
    cr_expect_not(epu_write_file(scratch_path("a"), "x", 1, &error));
    expect_contains(error.message, "symbolic links");
}

Test(files, devices_are_written_in_place) {
    cr_expect(epu_write_file("/dev/null", "x", 1, &error));
    cr_expect_not(epu_write_file("/dev/full", "x", 1, &error));
    cr_expect_str_eq(error.message, "cannot write /dev/full: No space left on device");
}

Test(files, a_closed_pipe_is_an_error) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    cr_expect_not(epu_write_file(text_of("/dev/fd/%d", ends[1]), "x", 1, &error));
    expect_contains(error.message, "Broken pipe");
}

Test(files, a_short_write_leaves_the_old_file_and_no_other) {
    static char large[8192];
    const char *path = scratch_write("kept", "old");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max});
    bool written = epu_write_file(path, large, sizeof large, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_expect_not(written);
    cr_expect_str_eq(shell_ok("cat kept; ls -A | grep -v std").out, "oldkept\n");
}

Test(files, a_discarded_batch_changes_nothing) {
    struct output_batch batch = {0};
    cr_expect(output_stage(&batch, scratch_write("first", "old"), "new", 3, &error));
    cr_expect_not(output_stage(&batch, scratch_path("missing/second"), "new", 3, &error));
    output_discard(&batch);
    cr_expect_str_eq(shell_ok("cat first; ls -A | grep -v std").out, "oldfirst\n");
}

Test(files, gzip_agrees_with_the_gzip_program) {
    struct isa_buffer text = {0};
    isa_buffer_printf(&text, "%100000s", "end");
    cr_assert(contents_write(scratch_path("ours.gz"), &text, &error));
    isa_buffer_free(&text);
    cr_expect_str_eq(shell_ok("gzip -dc ours.gz | tr -d ' '").out, "end");

    shell_ok("(printf one | gzip; printf two | gzip) >joined.gz; head -c 40 ours.gz >cut.gz");
    cr_assert(contents_read(scratch_path("joined.gz"), 100, &text, &error));
    cr_expect_str_eq(text.data, "onetwo");
    isa_buffer_free(&text);
    cr_expect_not(contents_read(scratch_path("cut.gz"), 1 << 20, &text, &error));
    expect_contains(error.message, "cut.gz: the gzip data is truncated");
    cr_expect_not(contents_read(scratch_path("ours.gz"), 1000, &text, &error));
    expect_contains(error.message, "more than the limit of 1000 bytes");
}

Test(files, markup_holds_only_what_xml_allows) {
    struct isa_buffer markup = {0};
    markup_append(&markup, "<a b='&\">\xc3\xa9\x01\xe9\xc0\xaf");
    cr_expect_str_eq(markup.data, "&lt;a b=&#39;&amp;&quot;&gt;\u00e9\ufffd\ufffd\ufffd\ufffd");
    isa_buffer_free(&markup);
}
