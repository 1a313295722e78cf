// A host program's locale changes nothing. Turkish has a decimal comma, and its I is not i's
// capital.
#include "tests/support/support.h"

#include <epu_cli.h>

#include <locale.h>
#include <stdlib.h>

static void speak_turkish(void) {
    shell_ok("localedef -i tr_TR -f ISO-8859-9 ./tr_TEST");
    setenv("LOCPATH", scratch_path(""), 1);
    cr_assert(setlocale(LC_ALL, "tr_TEST"));
    cr_assert_str_eq(text_of("%.1f", 0.5), "0,5");
}

static void expect_options_and_reports(void) {
    char *argv[] = {
        "h", "go", "--gain=2.5", "--ocm-size=1.5MIB", "--report", (char *)scratch_path("r.html"),
        NULL};
    int argc = 6;
    epu_error error;
    epu_host *host = epu_host_new("h", &argc, argv, &error);
    cr_assert(host, "%s", error.message);
    double gain = 0;
    const struct epu_cli_command commands[] = {{"go", NULL}, {0}};
    const struct epu_cli_option options[] = {{"--gain", 1, .real = &gain, .greatest = 9}, {0}};
    struct epu_cli_syntax syntax = {"h", "", "", commands, options, NULL};
    cr_expect(epu_cli_parse(&syntax, argv, &(struct epu_cli_line){0}, &error) && gain == 2.5);

    epu_device *device = epu_host_open(host, &error);
    cr_assert(device && epu_device_config(device)->ocm_bytes == 3 << 19);
    epu_kernel *kernel =
        load_source(device, ".kernel k\n.param n, i32 = 1\nnop\nnop\nhalt\n.endkernel\n");
    cr_expect_not(epu_set_scalar(kernel, "n", 0.25, &error));
    expect_contains(error.message, "0.25");
    cr_assert(epu_host_launch(host, kernel, &error) && epu_host_finish(host, &error));
    expect_contains(scratch_read("r.html", NULL), "66.7%");
    epu_host_free(host);
}

Test(locale, options_values_and_reports_are_as_in_c, .init = speak_turkish, .timeout = 120) {
    expect_options_and_reports();
    epu_layout layout = {.type = EPU_F32, .rank = 1};
    float *ramp = make_tensor("ramp:2:start=0.5:step=0.25", &layout);
    cr_expect(ramp[0] == 0.5f && ramp[1] == 0.75f);
    free(ramp);
    cr_expect_str_eq(text_of("%.1f", 0.5), "0,5", "the program's own locale was changed");
    setlocale(LC_ALL, "C");
}
