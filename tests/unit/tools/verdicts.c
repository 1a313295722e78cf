// The profiler's verdicts, on kernels that are each built to hit one limit.
#include "tests/support/support.h"

#include <jansson.h>

TestSuite(verdicts, .timeout = 120);

static json_t *profile;

static void profile_kernel(const char *body, const char *options) {
    scratch_write("k.s", text_of(".kernel k\n.in x, u8[16000]\n.out y, u8[16000]\n"
                                 ".ocm a, 16000\n.ocm b, 16000\n%s\nhalt\n.endkernel\n",
                                 body));
    shell_ok("epu run -q k.s x=zeros:16000 --profile-json p.json --stats s.json %s", options);
    json_decref(profile);
    profile = json_load_file(scratch_path("p.json"), 0, NULL);
    cr_assert(profile);
}

// By a path such as "regions/0/limit/by".
static json_t *at(const char *path) {
    json_t *value = profile;
    for (char *rest = (char *)text_of("%s", path), *key; (key = strsep(&rest, "/"));)
        value = json_is_array(value) ? json_array_get(value, (size_t)atoi(key))
                                     : json_object_get(value, key);
    return value;
}

#define expect_text(path, text) cr_expect_str_eq(json_string_value(at(path)) ?: "none", text)
#define expect_count(path, count)                                                                  \
    cr_expect(json_integer_value(at(path)) == (count), "%s is %lld", path,                         \
              json_integer_value(at(path)))

static void expect_verdict(const char *body, const char *label, int bound, const char *advice) {
    profile_kernel(body, "");
    expect_text("limit/label", label);
    expect_count("limit/bound", bound);
    expect_contains(json_string_value(at("limit/advice/0")), advice);
}

// Each of the five does some of the others' work too.
Test(verdicts, issue) {
    expect_verdict("dma.in ocm[a], x[0], 1600\nloop 100\nld.tile.u8 v1, ocm[b]\n"
                   ".rept 30\nadd v0, v0, 1\n.endr\nendloop",
                   "issue", 3103, "use fewer");
}

Test(verdicts, the_ocm_queue) {
    expect_verdict("loop 100\ngather.u8 v1, ocm[v0 + a]\ndot.i8.i8 v2, lrm[0], lrm[0], 32\n"
                   "add v3, v3, 1\nendloop",
                   "OCM queue", 100 * 16, "Gathers and scatters are 100%");
}

Test(verdicts, the_mac_units) {
    expect_verdict("dma.in ocm[b], x[0], 16000\nloop 100\nmac.i8.i8 v1, lrm[0], ocm[s0], 256\n"
                   "ld.tile.u8 v2, ocm[a]\nendloop",
                   "MAC units", 100 * 256 / 8, "100% of their int8 peak");
}

Test(verdicts, a_dma_channel) {
    const char *work = "loop 100\nadd v0, v0, 1\nendloop\ndma.wait\nendloop";
    expect_verdict(
        text_of("loop 10\ndma.in ocm[a], x[0], 16000\ndma.out y[0], ocm[b], 160\n%s", work),
        "DMA in", 10 * 1000, "fewer bytes");
    expect_verdict(
        text_of("loop 10\ndma.in ocm[a], x[0], 160\ndma.out y[0], ocm[b], 16000\n%s", work),
        "DMA out", 10 * 1000, "fewer bytes");
}

Test(verdicts, latency) {
    expect_verdict("loop 100\nld.i32 s0, ocm[s0 + a]\nendloop", "latency (load)", 102,
                   "load earlier");
    expect_text("limit/by", "latency");
    expect_verdict("loop 100\ndma.in ocm[a], x[0], 64\ndma.wait\nendloop", "latency (dma in)",
                   100 * 4, "start transfers earlier");
    expect_verdict("loop 100\ndiv v0, v0, 3\nendloop", "latency (divide)", 100 * 32, "reciprocal");
    expect_verdict("again: add s0, s0, 1\nbr.any p0, again\nbr.lt s0, 100, again",
                   "latency (branch)", 301, "hardware loops");
}

Test(verdicts, the_advice_follows_the_waste) {
    expect_verdict("loop 100\nmac.i16.i16 v1, lrm[0], lrm[0], 256\nendloop", "MAC units",
                   100 * 256 / 2, "25% of their int8 peak");
    expect_verdict("mov s1, 4\nmov s2, 2000\nmov s3, 8\ndma.in ocm[s0], x[s0], s1, s2, s1, s3",
                   "DMA in", 2000, "Only 25% of what DMA moves");
    expect_verdict("cmp.lt p0, %pe, 16\nloop 1000\n@p0 add v0, v0, 1\nendloop", "issue", 1003,
                   "Only 25% of the PEs");
    expect_verdict("dma.in ocm[a], x[0], 16000\ndma.wait\nloop 800\nadd v0, v0, 1\nendloop",
                   "DMA in", 1000, "had nothing to do");
}

Test(verdicts, layers_that_are_alike_get_their_advice_once) {
    const char *layer =
        "dma.in ocm[a], x[0], 16000\ndma.wait\n.rept 60\ngather.u8 v1, ocm[v0 + a]\n.endr\n"
        "add v1, v1, 1\nloop 900\nnop\nendloop\ndma.out y[0], ocm[a], 14000\ndma.wait\n.endregion";
    profile_kernel(
        text_of(".region \"the first layer of a model that gives its layers long names\"\n%s\n"
                ".region second\n%s",
                layer, layer),
        "");
    const char *text = shell_ok("epu run k.s x=zeros:16000 --profile 2>&1 | tr -s ' \\n' ' '").out;
    expect_contains(text, "Try next the first layer of a mo..s its layers long names Issue, the "
                          "units and DMA mostly take turns");
    expect_contains(text, "The same holds for 1 more. Hottest");
}

Test(verdicts, work_counts_in_the_region_where_it_is_done) {
    profile_kernel(".region start\ndma.in ocm[a], x[0], 16000\n.endregion\n"
                   ".region beside\nloop 300\nnop\nendloop\ndot.i8.i8 v1, lrm[0], lrm[0], 800\n"
                   ".endregion\n.region wait\ndma.wait\n.endregion",
                   "");
    expect_count("regions/0/limit/busy/dma_in", 1);
    expect_count("regions/1/limit/busy/dma_in", 302);
    expect_count("regions/2/limit/busy/dma_in", 1000 - 303);
    expect_count("regions/1/limit/busy/mac", 1);
    expect_count("regions/2/limit/busy/mac", 99);
    expect_text("regions/1/limit/by", "issue");
    expect_contains(json_string_value(at("regions/1/limit/advice/1")), "DMA in is busy beside it");
    expect_text("regions/2/limit/by", "dma_in");
}

Test(verdicts, a_region_is_judged_on_its_busiest_core) {
    profile_kernel("mul s0, %core, 1000\nloop s0\nadd v0, v0, 1\nendloop\n"
                   ".region meet\nbarrier\n.endregion",
                   "--cores 2");
    expect_count("limit/core", 1);
    expect_text("limit/by", "issue");
    expect_contains(json_string_value(at("limit/advice/0")), "share it more evenly");
    expect_text("regions/0/limit/by", "other_cores");
}

// Eight gathers hold the queue for 128 cycles, of which 9 have passed at the wait.
Test(verdicts, dma_is_not_blamed_for_the_queue_before_it) {
    profile_kernel(".rept 8\ngather.u8 v1, ocm[v0 + b]\n.endr\ndma.in ocm[a], x[0], 160\ndma.wait",
                   "");
    expect_count("stall/queue_drain", 128 - 9);
    expect_count("stall/dma_in", 10 + 115);
    profile_kernel("mac.i8.i8 v1, lrm[0], ocm[s0], 4000\ndma.in ocm[b], x[0], 160\ndma.wait", "");
    expect_count("stall/mac", 500 - 2);
    expect_count("stall/dma_in", 10 + 115);
}

Test(verdicts, a_pick_is_no_vote) {
    profile_kernel("pick s0, v0, 3\nadd s0, s0, 1\nvote.any s1, p0\nnop\nadd s1, s1, 1", "");
    expect_count("stall/pick", 3);
    expect_count("stall/vote", 2);
}

Test(verdicts, lines_are_in_the_json) {
    profile_kernel("div v1, v0, 3\nadd v2, v1, 1", "");
    expect_text("files/0/file", "k.s");
    expect_count("files/0/lines/1/line", 7);
    expect_count("files/0/lines/1/cycles", 32);
    expect_count("files/0/lines/1/stall/divide", 31);
    expect_count("files/0/lines/1/waits_for/line", 6);
    expect_count("line_cycles", 34);
}

Test(verdicts, the_tables_say_the_same) {
    profile_kernel(".region look\nloop 100\ngather.u8 v1, ocm[v0 + a]\nendloop\n.endregion", "");
    const char *text = shell_ok("epu run k.s x=zeros:16000 --profile 2>&1 | tr -s ' #'").out;
    expect_contains(text, "\n k OCM queue 1,622 1,600 1.01x 6% 99%\n");
    expect_contains(text, "\n look Gathers and scatters are 100%");
    expect_contains(text, "\n OCM queue busy 98.6% # the cycles\n");
}
