// The profiler, on kernels whose costs can be worked out from the manual.
#include "tests/support/support.h"
#include "tools/profile/totals.h"

#include <jansson.h>

TestSuite(profile, .timeout = 120);

// The rows of a table of --profile, with single spaces and no bars.
static const char *table_of(const char *heading, const char *arguments) {
    return shell_ok("epu run -q --profile %s 2>&1 | sed -n '/^  %s /,/^$/p' | tr -d '#' | "
                    "tr -s ' ' | sed '1d; s/^ //; s/ $//'",
                    arguments, heading)
        .out;
}

static void expect_start(const char *text, const char *start) {
    cr_expect(strncmp(text, start, strlen(start)) == 0, "expected \"%s\" to start:\n%s", start,
              text);
}

static void plant(const char *slow, const char *user) {
    scratch_write("k.s", text_of(".kernel k\n.in x, u8[1600]\n.ocm buffer, 4096\n"
                                 "mov v0, 0\nloop 10\n%s\n%s ; waits\nadd v0, v0, 0\nendloop\n"
                                 "halt\n.endkernel\n",
                                 slow, user));
}

Test(profile, a_planted_stall_tops_it_with_its_cause_and_its_source) {
    static const struct {
        const char *slow, *user, *cause, *cycles;
    } stalls[] = {
        {"div v1, v0, 3", "add v2, v1, 1", "divide", "310"},                    // 32 - 1
        {"gather.u8 v1, ocm[v0 + buffer]", "add v2, v1, 1", "load", "350"},     // 2N + 20 - 1
        {"reduce.add.row v1, v0", "add v2, v1, 1", "reduce", "70"},             // N - 1
        {"dot.i8.i8 v1, lrm[0], lrm[0], 800", "add v2, v1, 1", "mac", "1,010"}, // 800 / M + 2 - 1
        {"dma.in ocm[%zero], x[0], 1600", "dma.wait", "dma in", "2,140"}, // 1600 / 16 + 115 - 1
    };
    for (size_t i = 0; i < sizeof stalls / sizeof *stalls; i++) {
        plant(stalls[i].slow, stalls[i].user);
        expect_start(table_of("Category", "k.s x=zeros:1600"),
                     text_of("stall: %s %s ", stalls[i].cause, stalls[i].cycles));
        const char *lines = table_of("Hottest line", "k.s x=zeros:1600");
        const char *hottest = text_of("%.*s", (int)strcspn(lines, "\n") + 1, lines);
        expect_start(hottest, "k.s:7 ");
        expect_contains(hottest, text_of(" %s ", stalls[i].cause));
        expect_contains(hottest, text_of("%% (line 6) %s\n", stalls[i].user));
    }
}

Test(profile, active_pes_traffic_and_energy) {
    scratch_write("k.s", ".kernel k\n.ocm first, 256\n.ocm second, 256\n.lrm local, 4\n"
                         "cmp.lt p0, %pe, 16\n"
                         "@p0 ld.tile.i32 v0, ocm[second]\n"
                         "@p0 st.u8 lrm[local], v0\n"
                         "@!p0 st.tile.u8 ocm[first], 0\n"
                         "halt\n.endkernel\n");
    expect_start(table_of("Use", "k.s"), "PEs active 56.2%"); // (64 + 16 + 16 + 48) / 256
    expect_start(table_of("Memory", "k.s"), "registers 64 B 64 B 32 1.6%\n"
                                            "LRM 0 B 16 B 12 0.6%\n"
                                            "OCM 64 B 48 B 1,960 97.8%\n");
    expect_start(table_of("Buffer", "k.s"), "second OCM 64 B 0 B 57.1%\n"
                                            "first OCM 0 B 48 B 42.9%\n"
                                            "local LRM 0 B 16 B 100.0%\n");
}

Test(profile, a_macro_call_is_charged_once_for_all_that_is_inside_it) {
    scratch_write("k.s", ".macro nops count\nnop\n.if count > 1\nnops count - 1\n.endif\n.endm\n"
                         ".kernel k\nnops 9\nhalt\n.endkernel\n");
    expect_start(table_of("Hottest line", "k.s"), "k.s:2 9 90.0% 9 nop\n");
    expect_start(table_of("Macro call", "k.s"),
                 "k.s:8 9 90.0% 9 nops 9\nk.s:4 8 80.0% 8 nops count");
}

// Core 1 works for 100 cycles while core 0 waits for it.
static const char lopsided[] =
    ".kernel k\n.region \"<work>\"\nmul s0, %core, 100\nnop\nloop s0\nnop\n"
    "endloop\n.endregion\nbarrier\nhalt ; <script>\n.endkernel\n";

Test(profile, cores_and_barriers) {
    scratch_write("k.s", lopsided);
    expect_start(table_of("Core", "k.s --cores 2"), "0 220 2.3% 97.7%\n1 220 47.7% 52.3%\n");
    expect_start(table_of("Hottest line", "k.s --cores 2"),
                 "k.s:9 332 75.5% 2 barrier 99% barrier");
}

static json_t *find_event(json_t *trace, const char *name, int process) {
    size_t index;
    json_t *event;
    json_array_foreach(json_object_get(trace, "traceEvents"), index, event) {
        if (strcmp(json_string_value(json_object_get(event, "name")), name) == 0 &&
            json_integer_value(json_object_get(event, "pid")) == process)
            return event;
    }
    cr_assert_fail("no event %s", name);
    return NULL;
}

static void expect_span(json_t *trace, const char *name, int core, double start, double length) {
    json_t *event = find_event(trace, name, core + 1);
    cr_expect_float_eq(json_real_value(json_object_get(event, "ts")), start, 1e-9);
    cr_expect_float_eq(json_real_value(json_object_get(event, "dur")), length, 1e-9);
}

Test(profile, the_trace_has_each_cores_spans_at_the_targets_clock) {
    scratch_write("k.s", lopsided);
    shell_ok("epu run k.s --cores 2 --clock 1MHz --trace t.json.gz && gzip -d t.json.gz");
    json_t *trace = json_load_file(scratch_path("t.json"), 0, NULL);
    expect_span(trace, "<work>", 0, 0, 3);
    expect_span(trace, "<work>", 1, 0, 103);
    expect_span(trace, "barrier", 0, 4, 215);
    expect_span(trace, "k", 1, 0, 220);
    json_decref(trace);
}

Test(profile, the_report_is_escaped_and_self_contained) {
    scratch_write("<k>.s", lopsided);
    shell_ok("epu run '<k>.s' --report r.html");
    const char *html = scratch_read("r.html", NULL);
    const char *parts[] = {
        "halt ; &lt;script&gt;",  "&lt;k&gt;.s", "&lt;work&gt;", "'Timeline'", "'Roofline'",
        "PE 63 (row 7, column 7)"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        expect_contains(html, parts[i]);
    const char *absent[] = {"<script>", "<k>", "<work>", "src=", "http", "nan'", "url("};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        expect_lacks(html, absent[i]);
}

Test(profile, a_binary_without_its_source_shows_disassembly) {
    plant("div v1, v0, 3", "add v2, v1, 1");
    shell_ok("epu as k.s -o k.epu && rm k.s");
    expect_contains(table_of("Hottest line", "k.epu x=zeros:1600 --report r.html"),
                    "add v2, v1, 1");
    expect_contains(scratch_read("r.html", NULL), "div v1, v0, 3");
}

Test(profile, the_timeline_is_bounded_and_loses_no_cycle) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    struct profile *profile = profile_new(device, "nano");
    launch_ok(load_source(device, ".kernel k\nloop 200000\n.region r\nnop\n.endregion\nnop\n"
                                  "endloop\nhalt\n.endkernel\n"));
    const struct core_timeline *core = &profile->timeline.cores[0];
    const struct track *track = (const struct track *)core->tracks.data + TRACK_FIRST_REGION;
    uint64_t count = 0, busy = 0, end = 0, active = 0;
    EACH_ITEM (const struct span, span, &track->spans) {
        cr_assert_geq(span->start, end);
        count += span->count, busy += span->busy, end = span->end;
    }
    for (size_t i = 0; i < profile->timeline.bucket_count; i++)
        active += core->buckets[i][ACTIVITY_COMPUTE];
    cr_expect_leq(track->spans.size / sizeof(struct span), TIMELINE_MAX_SPANS);
    cr_expect(count == 200000 && busy == 200000 && active == 400000);
    profile_free(profile);
    epu_close(device);
}

// The emulator counts cycles and OCM bytes by itself, so the two must agree.
Test(profile, several_launches_add_up_to_the_emulators_own_counts) {
    static uint8_t image[150 * 301 * 3];
    epu_device *device = open_device("nano", 3, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, "kernels/grayscale/grayscale.s", NULL);
    set_input(kernel, "image", (uint32_t[]){150, 301, 3}, image);
    add_output(kernel, "gray");
    epu_stats plain = *launch_ok(kernel);
    struct profile *profile = profile_new(device, "nano");
    launch_ok(kernel);
    cr_expect_arr_eq(launch_ok(kernel), &plain, sizeof plain);
    cr_assert(profile_finish(profile));

    cr_assert(profile_finish(profile));
    uint64_t line_cycles = 0, core_cycles = 0, ocm_bytes = 0;
    EACH_ITEM (const struct line_total, line, &profile->lines) {
        line_cycles += line->own.cycles;
    }
    for (uint32_t i = 0; i < 3; i++)
        core_cycles += profile->all.cores[i].cycles;
    EACH_ITEM (const struct buffer_total, buffer, &profile->buffers) {
        ocm_bytes += buffer->memory == EMU_OCM ? buffer->traffic.read + buffer->traffic.written : 0;
    }
    cr_expect_eq(profile->all.stats.cycles, 2 * plain.cycles);
    cr_expect_eq(profile->cost.issued, 2 * plain.instructions);
    cr_expect_eq(line_cycles, core_cycles);
    cr_expect_eq(ocm_bytes,
                 2 * (plain.ocm_read + plain.ocm_write + plain.ddr_read + plain.ddr_write));
    profile_free(profile);
    epu_close(device);
}

Test(profile, a_line_is_shown_up_to_its_comment) {
    scratch_write("k.s", ".kernel k\nmov s0, ';' // one\nmov s1, 4 / 2 ; two\nhalt\n.endkernel\n");
    const char *lines = table_of("Hottest", "k.s");
    expect_contains(lines, " mov s0, ';'\n");
    expect_contains(lines, " mov s1, 4 / 2\n");
}

Test(profile, a_line_of_c_answers_for_what_it_inlines_and_calls) {
    scratch_write("k.c", "#include <epu/kernel.h>\n"
                         "__attribute__((noinline)) static int fib(int n) {\n"
                         "    return n < 2 ? n : fib(n - 1) + fib(n - 2);\n}\n"
                         "EPU_KERNEL void k(int n, EPU_OUT(float, y, [64])) {\n"
                         "    float x = (float)pe_index();\n"
                         "    if (pe_index() < 16)\n"
                         "        for (int i = 0; i < 1000; i++) x = x * x + 1; // slow\n"
                         "    y[pe_index()] = x + (float)fib(n);\n}\n");
    const char *lines = table_of("Hottest line", "k.c n=5");
    expect_start(lines, "k.c:8 ");
    expect_contains(lines, " for (int i = 0; i < 1000; i++) x = x * x + 1;\n");
    int percent_on; // a quarter, less the floats' own guarded instructions
    cr_expect(sscanf(lines, "%*s %*s %*s %*s %d%%", &percent_on) == 1 && percent_on > 20 &&
                  percent_on <= 25,
              "%s", lines);

    // The outermost call has all of the recursion, once.
    const char *calls = table_of("Call", "k.c n=16");
    expect_start(calls, "k.c:9 ");
    expect_lacks(calls, "k.c:3 ");
}
