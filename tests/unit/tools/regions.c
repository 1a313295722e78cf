// A region's cycles are those of its block, however control enters and leaves it.
#include "tests/support/support.h"

#include <jansson.h>

static const char *regions_in(const char *file) {
    json_t *json = json_load_file(scratch_path(file), 0, NULL), *region;
    const char *text = "";
    size_t index;
    json_array_foreach(json_object_get(json, "regions"), index, region) {
        json_t *timed = json_object_get(region, "limit") ?: region;
        text = text_of("%s%s%s %lld x%lld", text, index ? ", " : "",
                       json_string_value(json_object_get(region, "name")),
                       json_integer_value(json_object_get(timed, "cycles")),
                       json_integer_value(json_object_get(region, "entries")));
    }
    json_decref(json);
    return text;
}

// The emulator and the profiler count apart. A branch, call or return takes 3 cycles.
static void expect_regions(const char *function, const char *body, const char *expected) {
    scratch_write("k.s", text_of(".func f\n%s\nret\n.endfunc\n.kernel k\n%s\n"
                                 "loop 50\nnop\nendloop\nhalt\n.endkernel\n",
                                 function, body));
    const char *err = shell_ok("epu run -q k.s --stats fast.json && epu run -q k.s --engine "
                               "reference --stats slow.json --profile-json profile.json")
                          .err;
    expect_lacks(err, "region");
    cr_expect_str_eq(regions_in("fast.json"), expected);
    cr_expect_str_eq(regions_in("slow.json"), expected);
    cr_expect_str_eq(regions_in("profile.json"), expected);
}

Test(regions, a_branch_out_ends_one) {
    expect_regions("", ".region r\nnop\nbr.eq s1, 0, out\nnop\n.endregion\nout:", "r 4 x1");
    expect_regions("", ".region a\n.region b\nbr.eq s1, 0, out\n.endregion\nnop\n.endregion\nout:",
                   "a 3 x1, b 3 x1");
    expect_regions("", ".region a\n.region b\nbr.eq s1, 0, out\n.endregion\nout: nop\n.endregion",
                   "a 4 x1, b 3 x1");
    expect_regions("", "mov s2, out\n.region r\nbr s2\n.endregion\nout:", "r 3 x1");
}

// Enough turns for the loop to be translated. Every other one leaves early.
Test(regions, so_does_one_in_a_hot_loop) {
    expect_regions("",
                   "loop 2000\nxor s1, s1, 1\n.region r\nnop\nbr.eq s1, 0, next\nnop\n.endregion\n"
                   "next: nop\nendloop",
                   "r 9000 x2000");
    expect_regions("", "again: .region r\nadd s1, s1, 1\nbr.lt s1, 1000, again\n.endregion",
                   "r 4000 x1000");
}

Test(regions, so_does_a_return) {
    expect_regions(".region r\nbr.eq s1, 1, late\nret\nlate: nop\n.endregion",
                   "call f\nnop\nmov s1, 1\ncall f", "r 10 x2");
}

Test(regions, so_does_the_end_of_a_turn) {
    expect_regions("", "loop 3\nnop\nnop\n.region r\nnop\nendloop\n.endregion", "r 3 x3");
}

Test(regions, a_branch_in_starts_one) {
    expect_regions("",
                   "br.eq s1, 0, in\n.region a\nnop\n.region b\nin: nop\n.endregion\nnop\n"
                   ".endregion",
                   "a 2 x1, b 1 x1");
}

Test(regions, calls_and_detours_count) {
    expect_regions("nop", ".region r\ncall f\n.endregion", "r 7 x1");
    expect_regions("",
                   "br.eq s1, 0, start\ncold: nop\nbr back\nstart: .region r\n"
                   "br.eq s1, 0, cold\nback: nop\n.endregion",
                   "r 8 x1");
    expect_regions("", ".region r\ncall local\nbr on\nlocal: ret\non: nop\n.endregion", "r 10 x2");
}

// The outer call takes 3 + 1 + 1 + 3 + 1 cycles, and the inner one 3 and its return 3.
Test(regions, a_recursion_counts_once) {
    expect_regions(".region r\nbr.eq s1, 1, done\nmov s1, 1\nmov s2, lr\ncall f\nmov lr, s2\n"
                   "done: .endregion",
                   "call f", "r 15 x2");
}

Test(regions, marks_by_hand_may_lie_in_other_functions_or_end_twice) {
    expect_regions("region \"r\"", "call f\nnop\nendregion \"r\"", "r 4 x1");
    expect_regions("",
                   "region \"r\"\nbr.eq s1, 0, other\nendregion \"r\"\nhalt\nother: nop\n"
                   "endregion \"r\"",
                   "r 4 x1");
}

Test(regions, halting_inside_ends_one) {
    expect_regions("", ".region r\nbr.ne s1, 0, on\nhalt\non: nop\n.endregion", "r 4 x1");
}

static const char *warnings_of_c(const char *body, const char *options) {
    scratch_write("k.c",
                  text_of("#include <epu/kernel.h>\nEPU_KERNEL void k(int n) {\n%s\n}\n", body));
    return shell_ok("epu run -q k.c n=2 %s", options).err;
}

Test(regions, a_path_round_a_mark_in_c_is_reported) {
    const char *again = "for (int i = 0; i < n; i++) region_begin(\"r\");\nregion_end(\"r\");";
    expect_contains(warnings_of_c(again, "--stats s.json"),
                    "warning: the region `r` was started again");
    cr_expect_str_eq(warnings_of_c(again, ""), "");
    expect_contains(
        warnings_of_c("if (n > 2) region_begin(\"r\");\nregion_end(\"r\");", "--report r.html"),
        "`r` was ended without");
}

Test(regions, a_golden_test_of_cycles_still_passes) {
    scratch_write("k.s", ".kernel k\nendregion \"r\"\nhalt ;! cycles <=100\n.endkernel\n");
    shell_ok("epu test k.s");
}
