// The cost table and the interlocks of docs/reference/machine.md. Each case gives the cycle,
// counting from 0, in which its last instruction issues on nano, perform and ultra: N and M are 8,
// 16 and 32 there, and the DMA port moves 16, 32 and 32 bytes. The arithmetic rows' latencies are
// in arithmetic.c.
#include "tests/unit/conformance/harness.h"

struct timing {
    const char *body;
    uint64_t cycles[TARGETS];
};

#define ALL(cycle)                                                                                 \
    { cycle, cycle, cycle }
#define N(times, plus)                                                                             \
    { 8 * (times) + (plus), 16 * (times) + (plus), 32 * (times) + (plus) }
#define OVER_M(work, plus)                                                                         \
    { (work) / 8 + (plus), (work) / 16 + (plus), (work) / 32 + (plus) }
#define OVER_PORT(bytes, plus)                                                                     \
    { (bytes) / 16 + (plus), (bytes) / 32 + (plus), (bytes) / 32 + (plus) }

#define USE "|mov v9, v1"
#define TIMES(count, line) ".rept " #count "|" line "|.endr"
#define DDR ".inout ddr, u8[16384]|"

void expect_halt_at(struct machines *machines, const char *body, uint64_t cycle) {
    struct binary binary = assemble_kernel(body);
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        epu_error error = run_binary(machines, engine, &binary);
        cr_assert_eq(error.status, EPU_OK, "%s: %s", body, error.message);
        const epu_stats *stats = epu_last_stats(machines->devices[engine]);
        uint64_t counted = 0;
        for (unsigned i = 0; i < EPU_MAX_CATEGORIES; i++)
            counted += stats->exec[i] + stats->stall[i];
        cr_expect_eq(stats->cycles, cycle + 1, "%s (N = %u, %s): %lld cycles late", body,
                     epu_device_config(machines->devices[engine])->n, engine_names[engine],
                     (long long)(stats->cycles - cycle - 1));
        cr_expect_eq(counted, stats->cycles, "%s: the categories do not add up", body);
    }
    isa_buffer_free(&binary.bytes);
}

// A run of `nop` that outlasts all the work of a case shows when its last instruction issued.
static void expect_last_issue(struct machines *machines, const char *body, uint64_t cycle) {
    if (strstr(body, "halt"))
        expect_halt_at(machines, body, cycle);
    else
        expect_halt_at(machines, text_of("%s|loop 1999|nop|endloop", body), cycle + 2001);
}

static void check(const struct timing *cases, size_t count, unsigned cores) {
    for (enum target target = NANO; target < TARGETS; target++) {
        struct machines machines;
        open_machines(&machines, preset(target, cores));
        for (size_t i = 0; i < count; i++)
            expect_last_issue(&machines, cases[i].body, cases[i].cycles[target]);
        close_machines(&machines);
    }
}

#define TIMINGS(name, cores, ...)                                                                  \
    Test(cycles, name) {                                                                           \
        static const struct timing cases[] = {__VA_ARGS__};                                        \
        check(cases, ISA_COUNT(cases), cores);                                                     \
    }

// clang-format off
TIMINGS(of_short_latencies, 1,
    {"halt", ALL(0)},
    {"nop|nop|halt", ALL(2)},
    {"and p1, p2, p3|@p1 mov v1, 1", ALL(1)},
    {"ld.u8 v1, lrm[3]" USE, ALL(1)},
    {"st.u32 lrm[0], v2|ld.u32 v1, lrm[0]" USE, ALL(2)},
    {"mul v3, v2, 3|mul v4, v2, 5|mul v1, v2, 7" USE, ALL(4)},
    {"mul v1, v2, 3|nop" USE, ALL(2)},
    {"nbr.east v1, v2, 0" USE, ALL(2)},
    {"wrap.north v3, v2|wrap.south v1, v2" USE, ALL(3)},
    {"ld.table.u8 v3, lrm[0], v2, 16|ld.table.u8 v1, lrm[0], v2, 16" USE, ALL(3)},
    {"vote.any s1, p1|mov s2, s1", ALL(4)},
    {"pick s2, v1, 0|pick s1, v1, 3|mov s3, s1", ALL(5)})

TIMINGS(of_the_divider_and_reductions, 1,
    {"div v1, v2, 3|add v3, v2, 1", ALL(1)},
    {"div v1, v2, 3|rem v3, v2, 3", ALL(32)},
    {"divu s1, s2, 3|fxdiv v1, v2, 3" USE, ALL(64)},
    {"reduce.add.row v1, v2" USE, N(1, 0)},
    {"spread.col v1, v2, 0" USE, N(1, 0)},
    {"reduce.max.col v1, v2|add v3, v2, 1", ALL(1)},
    {"reduce.max.col v3, v2|spread.row v1, v2, 0" USE, N(2, 0)},
    {"div v3, v2, 3|reduce.or.row v1, v2" USE, N(1, 1)})

TIMINGS(of_control, 1,
    {"br a|a: nop", ALL(3)},
    {"br.eq s1, s2, a|nop|a: nop", ALL(3)},
    {"br.eq s1, 5, a|a: nop", ALL(3)},
    {"mov s1, a|br s1|a: nop", ALL(4)},
    {"call f|br a|f: ret|a: nop", ALL(9)},
    {"mul s1, s1, 3|br.ne s1, 0, a|a: nop", ALL(5)},
    {"br.any p1, a|a: nop", ALL(7)},
    {"br.none p1, a|nop|a: nop", ALL(7)},
    {"cmp.eq p1, v1, 0|br.all p1, a|a: nop", ALL(9)},
    {"loop 10|nop|endloop|halt", ALL(11)},
    {"loop 0|nop|endloop|halt", ALL(1)},
    {"loop 1000|endloop|halt", ALL(1)},
    {"loop 3|loop 5|nop|nop|endloop|endloop|halt", ALL(1 + 3 * (1 + 5 * 2))},
    {"loop 100|mul v1, v1, 3|endloop" USE, ALL(1 + 100 * 2)},
    {"loop 100|div v1, v2, 3|nop|endloop" USE, ALL(1 + 100 * 32)})

TIMINGS(of_services, 1,
    {"print 1|print \"a\"|assert 1, \"b\"|assert.eq s1, 0, \"c\"|halt", ALL(0)},
    {"region \"r\"|endregion \"r\"|halt", ALL(0)},
    {"div s1, s2, 3|print s1|assert.eq s1, 0, \"d\"|nop", ALL(1)})

TIMINGS(of_macs, 1,
    {"mac.i8.i8 v1, lrm[0], lrm[0], 256" USE, OVER_M(256, 2)},
    {"dot.u8.i4 v1, lrm[0], lrm[0], 256" USE, OVER_M(256, 2)},
    {"mac.i16.i8 v1, lrm[0], lrm[0], 256" USE, OVER_M(512, 2)},
    {"mac.i4.i16 v1, lrm[0], lrm[0], 256" USE, OVER_M(512, 2)},
    {"mac.f16.f16 v1, lrm[0], lrm[0], 256" USE, OVER_M(512, 2)},
    {"mac.i16.i16 v1, lrm[0], lrm[0], 256" USE, OVER_M(1024, 2)},
    {"mac.i8.i8 v1, lrm[0], lrm[0], 257" USE, OVER_M(256, 3)},
    {"mac.i8.i8 v1, lrm[0], ocm[s0], 256" USE, OVER_M(256, 22)},
    {"dot.i8.i16 v1, lrm[0], ocm[s0], 256" USE, OVER_M(512, 22)},
    {"@p1 mac.i8.i8 v1, lrm[0], ocm[s0], 256" USE, OVER_M(256, 22)},
    {"mac.i8.i8 v1, lrm[0], ocm[s0], 256|add v2, v2, 1", ALL(1)},
    {TIMES(20, "mac.i8.i8 v1, lrm[0], ocm[s0], 256") USE, OVER_M(20 * 256, 22)},
    {TIMES(8, "mac.i8.i8 v1, lrm[0], lrm[0], 1024"), ALL(7)},
    {TIMES(9, "mac.i8.i8 v1, lrm[0], lrm[0], 1024"), OVER_M(1024, 0)},
    {"dot.i8.i8 v2, lrm[0], lrm[0], 1024|dot.i8.i8 v1, lrm[0], ocm[s0], 256" USE, OVER_M(1280, 2)})

// s1 = 4 and s2 = 1,000.
#define STRIDES "mov s1, 4|mov s2, 1000|"

TIMINGS(of_tiles, 1,
    {"ld.tile.u32 v1, ocm[0]" USE, N(1, 20)},
    {"ld.tile.i16 v1, ocm[0]" USE, {24, 28, 36}},
    {"ld.tile.u8 v1, ocm[0]" USE, {22, 24, 28}},
    {"ld.tile.u8 v1, ocm[s0], 1000" USE, {22, 24, 28}},
    {"ld.tile.u8 v1, ocm[s0], 1000, 1" USE, {22, 24, 28}},
    {"ld.tile.u8 v1, ocm[s0], 1000, 2" USE, N(1, 20)},
    {"ld.tile.u8 v1, ocm[s0], 1, 0" USE, N(1, 20)},
    {"@p1 ld.tile.u32 v1, ocm[0]" USE, N(1, 20)},
    {"ld.tile.u8 lrm[0], ocm[s0], 6, 6|ld.u8 v1, lrm[0]", {32, 44, 68}},
    {"ld.tile.u8 lrm[0], ocm[s0], 6, 7|ld.u8 v1, lrm[0]", N(2, 20)},
    {"ld.tile.u32 lrm[0], ocm[s0], 6, 100|ld.u8 v1, lrm[0]", N(6, 20)},
    {STRIDES "ld.tile.u16 lrm[0], ocm[s0], s1, s2, s1, s2|ld.u8 v1, lrm[0]", N(2, 22)},
    {STRIDES "ld.tile.u8 lrm[0], ocm[s0], s1, s2, s1, s2, s1|ld.u8 v1, lrm[0]", N(1, 22)},
    {"st.tile.u32 ocm[0], v1|halt", N(1, 0)},
    {"st.tile.u8 ocm[0], v1|halt", {2, 4, 8}},
    {"st.tile.u16 ocm[s0], v1, 1000|halt", {4, 8, 16}},
    {"st.tile.u8 ocm[s0], v1, 1000, 3|halt", N(1, 0)},
    {"st.tile.u8 ocm[s0], lrm[0], 9, 10|halt", N(3, 0)},
    {STRIDES "st.tile.u32 ocm[s0], lrm[0], s1, s2, s1, s2|halt", N(4, 2)},
    {STRIDES "st.tile.u8 ocm[s0], lrm[0], s1, s2, s1, s2, s1|halt", N(1, 2)})

TIMINGS(of_the_ocm_queue, 1,
    {"ld.u8 s1, ocm[0]|mov s2, s1", ALL(21)},
    {"st.u32 ocm[0], s1|halt", ALL(1)},
    {"gather.u8 v1, ocm[v2]" USE, N(2, 20)},
    {"gather.u32 lrm[0], ocm[v2]|ld.u8 v1, lrm[0]", N(2, 20)},
    {"scatter.u16 ocm[v2], v1|halt", N(2, 0)},
    {"scatter.u16 ocm[v2], lrm[0]|halt", N(2, 0)},
    {"gather.u8 v3, ocm[v2]|gather.u8 v1, ocm[v2]" USE, N(4, 20)},
    {"scatter.u8 ocm[v2], v2|ld.tile.u32 v1, ocm[0]|ld.u8 s1, ocm[0]|mov s2, s1", N(3, 21)},
    {TIMES(8, "gather.u8 v1, ocm[v2]"), ALL(7)},
    {TIMES(9, "gather.u8 v1, ocm[v2]"), N(2, 0)},
    {TIMES(9, "scatter.u8 ocm[v2], v1") "|st.u8 ocm[0], s1", N(4, 0)},
    {"gather.u8 v2, ocm[v2]|dot.i8.i8 v1, lrm[0], ocm[s0], 32" USE, OVER_M(32, 23)})

TIMINGS(of_broadcasts, 1,
    {"bcast.u32 v1, ocm[0]" USE, ALL(21)},
    {"bcast.u16 lrm[0], ocm[s0], 128|ld.u8 v1, lrm[0]", OVER_M(256, 20)},
    {"bcast.u8 lrm[0], ocm[s0], 257|ld.u8 v1, lrm[0]", OVER_M(256, 21)},
    {"bcast.u8 lrm[0], ocm[s0], 256|bcast.u8 v1, ocm[0]", OVER_M(256, 0)},
    {"mac.i8.i8 v2, lrm[0], ocm[s0], 256|bcast.u8 v1, ocm[0]", OVER_M(256, 0)},
    {"bcast.u8 lrm[256], ocm[s0], 256|mac.i8.i8 v1, lrm[0], ocm[s0], 256" USE, OVER_M(512, 22)},
    {"gather.u8 v2, ocm[v2]|bcast.u8 v1, ocm[0]" USE, ALL(22)},
    {"bcast.u8 lrm[0], ocm[s0], 1024|ld.u8 s1, ocm[0]|mov s2, s1", ALL(22)},
    {"scatter.u8 ocm[v2], v2|bcast.u8 v1, ocm[64]" USE, N(2, 21)},
    {"scatter.u8 ocm[v2], v2|dot.i8.i8 v1, lrm[0], ocm[s0], 32" USE, {42, 56, 87}})

TIMINGS(of_register_interlocks, 1,
    {"div s1, s2, 3|add v1, v1, s1", ALL(32)},
    {"div s1, s2, 3|ld.u8 v1, lrm[s1]", ALL(32)},
    {"div s1, s2, 3|loop s1|endloop", ALL(32)},
    {"cmp.eq p1, v1, 0|@!p1 mov v2, 1", ALL(2)},
    {"div s1, s2, 3|mov s1, 0", ALL(32)},
    {"div lr, s2, 3|call a|a: nop", ALL(35)},
    {"ld.u8 s1, ocm[0]|mov s1, 0", ALL(21)},
    {"div s1, s2, 3|mov s2, 0", ALL(1)},
    {"scatter.u8 ocm[v2], v1|mov v1, 0|mov v2, 0", ALL(2)},
    {"gather.u8 v1, ocm[v2]|ld.tile.u8 v1, ocm[0]", ALL(1)},
    {"mac.i8.i8 v1, lrm[0], lrm[0], 256|dot.i8.i8 v1, lrm[0], lrm[0], 256", ALL(1)},
    {"mac.i8.i8 v1, lrm[0], lrm[0], 256|ld.tile.u8 v1, ocm[0]", OVER_M(256, 2)},
    {"gather.u8 v1, ocm[v2]|mac.i8.i8 v1, lrm[0], lrm[0], 256", N(2, 20)},
    {"div s1, s2, 3|halt", ALL(32)},
    {"gather.u8 v1, ocm[v2]|halt", N(2, 20)},
    {"mac.i8.i8 v1, lrm[0], lrm[0], 256|halt", OVER_M(256, 2)})

// Each fills or reads the last 16 bytes of bank 1. The MAC reads bank 4 too.
#define FILL "ld.tile.u32 lrm[496], ocm[s0], 4, 16|"
#define DRAIN "st.tile.u32 ocm[s0], lrm[496], 4, 16|"
#define READ "mac.i8.i8 v2, lrm[256], lrm[1024], 256|"

TIMINGS(of_lrm_interlocks, 1,
    {FILL "ld.u8 v1, lrm[256]", N(4, 20)},
    {FILL "ld.u8 v1, lrm[255]|ld.u8 v1, lrm[512]", ALL(2)},
    {FILL "st.u8 lrm[256], v1", N(4, 20)},
    {FILL "mac.i8.i8 v1, lrm[0], ocm[s0], 257", N(4, 20)},
    {FILL "mac.i8.i8 v1, lrm[0], ocm[s0], 256", ALL(1)},
    {FILL "st.tile.u8 ocm[s0], lrm[256], 1, 1", N(4, 20)},
    {FILL "gather.u8 lrm[256], ocm[v2]", ALL(1)},
    {FILL "ld.table.u8 v1, lrm[0], v2, 257", N(4, 20)},
    {FILL "ld.table.u8 v1, lrm[0], v2, 256", ALL(1)},
    {"ld.tile.u32 lrm[500], ocm[s0], 4, 16|ld.u8 v1, lrm[767]", N(4, 20)},
    {"st.table.u8 lrm[0], v2, 512, v1|ld.u8 v1, lrm[300]", ALL(2)},
    {DRAIN "st.u8 lrm[256], v1", N(4, 0)},
    {DRAIN "ld.u8 v1, lrm[496]|st.u8 lrm[512], v1", ALL(2)},
    {READ "st.u8 lrm[511], v1", OVER_M(256, 0)},
    {READ "st.u8 lrm[1024], v1", OVER_M(256, 0)},
    {READ "gather.u8 lrm[256], ocm[v3]", OVER_M(256, 0)},
    {READ "ld.u8 v1, lrm[256]|st.u8 lrm[512], v1", ALL(2)})

#define IN "dma.in ocm[0], ddr[0], 3200|"
#define OUT "mov s9, 8192|dma.out ddr[s9], ocm[s9], 3200|"

TIMINGS(of_dma, 1,
    {DDR "mov s1, 3200|dma.in ocm[0], ddr[0], s1|nop", ALL(2)},
    {DDR IN "dma.wait", OVER_PORT(3200, 115)},
    {DDR IN "halt", OVER_PORT(3200, 115)},
    {DDR OUT "dma.wait.out 0", OVER_PORT(3200, 116)},
    {DDR OUT "halt", OVER_PORT(3200, 116)},
    {DDR "dma.in ocm[0], ddr[0], 3201|dma.wait", OVER_PORT(3200, 116)},
    {DDR "mov s1, 33|mov s2, 10|dma.in ocm[s0], ddr[s0], s1, s2, s1, s1|dma.wait", {147, 137, 137}},
    {DDR "mov s1, 33|mov s2, 10|dma.out ddr[s0], ocm[s0], s1, s2, s1, s1|halt", {147, 137, 137}},
    {DDR IN "mov s1, 4000|dma.in ocm[s1], ddr[0], 3200|dma.wait.in 0", OVER_PORT(6400, 115)},
    {DDR IN "mov s1, 4000|dma.in ocm[s1], ddr[0], 3200|dma.wait.in 1", OVER_PORT(3200, 115)},
    {DDR IN "dma.wait.in 1|dma.wait.out 0", ALL(2)},
    {DDR IN OUT "dma.wait", OVER_PORT(3200, 117)},
    {DDR IN "loop 1000|nop|endloop|dma.wait", ALL(1002)},
    {DDR "scatter.u8 ocm[v2], v2|" OUT "dma.wait", {331, 247, 279}},
    {DDR "gather.u8 v1, ocm[v2]|" OUT "dma.wait", OVER_PORT(3200, 117)},
    {DDR "scatter.u8 ocm[v2], v2|" IN "dma.wait", {331, 247, 279}},
    {DDR "gather.u8 v1, ocm[v2]|" IN "dma.wait", {331, 247, 279}},
    {DDR "dot.i8.i8 v1, lrm[0], ocm[s0], 1024|" IN "dma.wait", {443, 279, 247}})

// Sixteen cores get 80/17, 6 and 8 bytes a cycle each. With both channels busy, DDR is never idle.
TIMINGS(of_dma_when_cores_share_ddr, 16,
    {DDR "dma.in ocm[0], ddr[0], 4800|dma.wait", {1020 + 115, 800 + 115, 600 + 115}},
    {DDR "dma.in ocm[0], ddr[0], 4832|dma.wait", {1027 + 115, 806 + 115, 604 + 115}},
    {DDR "mov s9, 8192|dma.in ocm[0], ddr[0], 4832|dma.out ddr[s9], ocm[s9], 4832|dma.wait",
     {1 + 2054 + 115, 1 + 1611 + 115, 1 + 1208 + 115}})

TIMINGS(of_barriers, 4,
    {"barrier|nop", ALL(1 + 115)},
    {"mul s1, %core, 100|loop s1|nop|endloop|barrier|nop", ALL(303 + 1 + 115)},
    {"div s1, s2, 3|barrier|barrier|nop", ALL(32 + 2 * (1 + 115))},
    {DDR "dma.in ocm[0], ddr[0], 960|barrier|nop", {60 + 231, 40 + 231, 30 + 231}},
    {"mul s1, %core, 100|loop s1|nop|endloop|halt", ALL(303)})
// clang-format on

Test(cycles, follow_the_machine_options) {
    epu_config config = preset(NANO, 1);
    config.m = 64;
    config.clock_hz = 1000000000;
    config.ddr_bytes_per_second = 4000000000;
    struct machines machines;
    open_machines(&machines, config);
    expect_last_issue(&machines, "mac.i8.i8 v1, lrm[0], ocm[s0], 256" USE, 4 + 22);
    expect_last_issue(&machines, DDR IN "dma.wait", 800 + 115);
    close_machines(&machines);
}
