// A region whose marks control goes round has wrong figures, and the run says so.
#include "tests/support/support.h"

static const char *messages(const char *body, const char *options) {
    scratch_write("k.s", text_of(".func f\n.region inner\nbr.eq s1, 1, late\nret\nlate: nop\n"
                                 ".endregion\nret\n.endfunc\n"
                                 ".kernel k\nmov s1, %%core\n%s\nhalt\n.endkernel\n",
                                 body));
    return shell_ok("epu run -q k.s %s", options).err;
}

Test(regions, a_return_past_the_end_is_reported) {
    const char *warning = "k.s:2: warning: the region `inner` was left without reaching its end";
    expect_contains(messages("call f", "--stats s.json"), warning);
    expect_contains(messages("call f", "--report r.html"), warning);
    expect_contains(messages("call f", "--stats s.json --engine reference"), warning);
    cr_expect_str_eq(messages("call f", ""), "");
}

Test(regions, so_is_one_that_a_later_pass_closes) {
    expect_contains(messages("call f\nmov s1, 1\ncall f", "--stats s.json"), "was started again");
}

Test(regions, so_is_a_branch_into_one_on_any_core) {
    const char *body = "br.eq s1, 1, in\n.region r\nin: nop\n.endregion";
    cr_expect_str_eq(messages(body, "--stats s.json"), "");
    expect_contains(messages(body, "--stats s.json --cores 2"), "`r` was ended without");
}

Test(regions, halting_inside_and_branching_out_and_back_are_sound) {
    cr_expect_str_eq(
        messages(".region r\nbr.ne s1, 0, on\nhalt\non: nop\n.endregion", "--stats s.json"), "");
    cr_expect_str_eq(
        messages(".region r\nbr.eq s1, 0, cold\nback: nop\n.endregion\nhalt\ncold: br back",
                 "--stats s.json"),
        "");
}

Test(regions, a_golden_test_of_cycles_still_passes) {
    messages("call f ;! cycles <=100", "");
    shell_ok("epu test k.s");
}
