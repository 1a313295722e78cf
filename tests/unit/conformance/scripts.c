// Short programs and what they print: control flow, the services, several cores, and the corners of
// arithmetic that the manual spells out.
#include "tests/unit/conformance/harness.h"

#include <ctype.h>

struct script {
    const char *body;
    const char *printed; // with one space for each run of white space
    unsigned cores;
    enum target target;
};

#define SHOW(instruction, result)                                                                  \
    { instruction "|print s1", #result, 1, NANO }
#define SCRIPT(body, printed)                                                                      \
    { body, printed, 1, NANO }
#define ROW(value) value " " value " " value " " value " " value " " value " " value " " value
#define SIZES "print %n|print %pes|print %log_n|print %log_pes|print %m|print %ocm_size"

// clang-format off
static const struct script scripts[] = {
    SHOW("div s1, 7, s0", -1),
    SHOW("mov s1, %lrm_size", 4096),
    SCRIPT("mov s1, 0x169|>print.char 'h'|>print.char s1|@p1 print.char 'x'|cmp.eq p1, %pe, 9|"
           "@p1 print.char '!'|print 5", "hi!5"),
    SHOW("rem s1, 7, s0", 7),
    SHOW("mov s2, -1|div s1, 0x80000000, s2", -2147483648),
    SHOW("mov s2, -1|rem s1, 0x80000000, s2", 0),
    SHOW("mov s2, -7|div s1, s2, 2", -3),
    SHOW("mov s2, -7|sra s1, s2, 32", -1),
    SHOW("mov s2, -7|shl s1, s2, 32", 0),
    SHOW("mov s2, -3|sra.round s1, s2, 1", -1),
    SHOW("mov s2, -1|fxmul s1, s2, 0.5", -1),
    SHOW("mov s2, -1.0|fxdiv s1, s2, 3.0", -21845),
    SHOW("mov s2, 20000.0|fxdiv s1, s2, 0.5", 2147483647),
    SHOW("fxdiv s1, -1, s0", -2147483648),
    SHOW("cvt.f16.f32 s1, 0x477ff000", 31744),
    SHOW("cvt.fx.f32 s1, 2.5f32, s0", 2),

    {SIZES, "8 64 3 6 8 4194304", 1, NANO},
    {SIZES, "16 256 4 8 16 2097152", 1, PERFORM},
    {SIZES, "32 1024 5 10 32 8388608", 1, ULTRA},
    {"pick s1, %pe, 67|pick s2, %row, 67|pick s3, %col, 67|print \"%d %d %d\", s1, s2, s3",
     "67 4 3", 1, PERFORM},

    SCRIPT(">nop|print 1|>halt|print 2", "1"),
    SCRIPT(">br a|print 1|a: print 2", "2"),
    SCRIPT("mov s1, a|>br s1|print 1|a: print 2", "2"),
    SCRIPT(">call f|a: sub s1, lr, a|print s1|halt|f: print 5|>ret", "5 0"),
    SCRIPT("mov lr, f|>call lr|print 2|halt|f: print 1|ret", "1 2"),
    SCRIPT(">loop 3|add s1, s1, 1|print s1|>endloop", "1 2 3"),
    SCRIPT("loop 0|print 1|endloop|mov s1, -5|loop s1|print 2|endloop|print 3", "3"),
    SCRIPT("mov s1, 2|loop s1|add s1, s1, 5|print s1|endloop", "7 12"),
    SHOW("loop 2|loop 3|loop 4|loop 5|add s1, s1, 1|endloop|endloop|endloop|endloop", 120),
    // Leaving early ends the loop, or the fifth time round would trap.
    SHOW("a: loop 9|add s1, s1, 1|br b|endloop|b: br.lt s1, 6, a", 6),
    SHOW("a: loop 9|loop 9|add s1, s1, 1|br.none p1, b|endloop|endloop|b: br.lt s1, 6, a", 6),
    SHOW("loop 6|loop 9|add s1, s1, 1|br b|endloop|b: nop|endloop", 6),
    SHOW("loop 6|add s1, s1, 1|br a|add s1, s1, 100|a: endloop", 6),
    SHOW("br a|f: loop 9|add s1, s1, 1|ret|endloop|a: loop 6|call f|endloop", 6),
    SHOW("br a|f: loop 2|add s1, s1, 1|endloop|ret|a: loop 3|call f|endloop", 6),

    SCRIPT(">print -5|mov s1, 0x80000000|print s1", "-5 -2147483648"),
    SCRIPT("add v1, v1, 7|>print v1", ROW(ROW("7"))),
    SCRIPT("cmp.lt p1, %col, 2|>print p1", ROW("1 1 0 0 0 0 0 0")),
    SCRIPT("cmp.lt p1, %col, 2|@p1 print %col", ROW("0 1 . . . . . .")),
    SCRIPT(">print \"text\"|>print \"(%3d)\", 7|print \"(%-3d)\", 7", "text ( 7) (7 )"),
    SCRIPT("mov s1, -1|mov s2, 65|>print \"%d %u\", s1, s1|>print \"%x %c %04d\", s1, s2, s2",
           "-1 4294967295 ffffffff A 0065"),
    SCRIPT("mov s1, -1.5|mov s2, 0.25q24|mov s3, 2.5f32|mov s4, 0.5f16|"
           ">print \"%.2f %.3q24 %g %h\", s1, s2, s3, s4", "-1.50 0.250 2.5 0.5"),
    SCRIPT("cmp.ne p1, %pe, 0|>assert 1, \"a\"|>@p1 assert %pe, \"b\"|>@p1 assert p1, \"c\"", ""),
    SCRIPT(">region \"r\"|region \"r\"|>endregion \"r\"|endregion \"never\"|print 1", "1"),

    // A PE that is off raises no trap, and memory never written is zero.
    SHOW("mov v1, -1|@p1 gather.u32 v1, ocm[v1]|@p1 ld.u32 v1, lrm[s0 - 1]|pick s1, v1, 0", -1),
    SHOW("sub s2, %ocm_size, 4|cmp.eq p1, %pe, 0|@p1 ld.tile.u32 v1, ocm[s2]|pick s1, v1, 0", 0),
    SHOW("st.u32 lrm[4092], 9|ld.u32 v1, lrm[4092]|pick s1, v1, 0", 9),
    SHOW("sub s2, %ocm_size, 4|st.u32 ocm[s2], 0x01020304|ld.u8 s1, ocm[s2]", 4),
    // DMA may share bytes that nobody writes, and those between its rows are free.
    SHOW(".inout d, u8[64]|dma.out d[0], ocm[0], 64|ld.u8 s1, ocm[63]", 0),
    SHOW(".in d, u8[64]|dma.in ocm[0], d[0], 64|mov s4, 3|st.u8 ocm[64], s4|ld.u8 s1, ocm[64]", 3),
    SHOW(".in d, u8[64]|mov s2, 4|mov s3, 8|dma.in ocm[s0], d[s0], s2, s2, s3, s3|"
         "mov s4, 3|st.u32 ocm[4], s4|ld.u8 s1, ocm[4]", 3),
    SHOW(".in d, u8[64]|dma.in ocm[0], d[64], s0|dma.wait", 0),
    SHOW(".in d, u8[64]|loop 4096|dma.in ocm[s1], d[0], 1|add s1, s1, 1|endloop", 4096),

    {"br.ne %core, 2, a|print %core|print %cores|a: nop", "2 5", 5, NANO},
    // Each core has its own OCM, and sees the others' DDR writes only after a barrier. Core 1 takes
    // its time before it looks.
    {".inout d, u8[4]|add s1, %core, 1|st.u8 ocm[0], s1|dma.out d[%core], ocm[0], 1|dma.wait|"
     "mul s2, %core, 5000|loop s2|nop|endloop|call show|>barrier|call show|halt|"
     "show: mov s3, 4|dma.in ocm[s3], d[0], 4|dma.wait|ld.u32 s1, ocm[4]|br.ne %core, 1, a|"
     "print \"%x\", s1|a: ret", "200 4030201", 4, PERFORM},
    // The higher core wins, though it writes first.
    {".inout d, u8[1]|sub s2, %cores, %core|mul s2, s2, 500|loop s2|nop|endloop|"
     "st.u8 ocm[0], %core|dma.out d[0], ocm[0], 1|barrier|dma.in ocm[0], d[0], 1|dma.wait|"
     "br.ne %core, 0, a|ld.u8 s1, ocm[0]|print s1|a: nop", "15", 16, NANO},
};

// Whether each relation holds for (-1, 1), (1, 1) and (1, -1).
static const char *const relations[][2] = {
    {"eq", "0 1 0"}, {"ne", "1 0 1"}, {"lt", "1 0 0"}, {"le", "1 1 0"}, {"gt", "0 0 1"},
    {"ge", "0 1 1"}, {"ltu", "0 0 1"}, {"leu", "0 1 1"}, {"gtu", "1 0 0"}, {"geu", "1 1 0"}};
static const int pairs[3][2] = {{-1, 1}, {1, 1}, {1, -1}};
// clang-format on

static void squeeze(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (!isspace(*from))
            *to++ = *from;
        else if (to > text && from[1] && !isspace(from[1]))
            *to++ = ' ';
    *to = 0;
}

static void check(const struct script *script, epu_status status) {
    struct machines machines;
    struct binary binary = assemble_kernel(script->body);
    open_machines(&machines, preset(script->target, script->cores));
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        epu_error error = run_binary(&machines, engine, &binary);
        cr_expect_eq(error.status, status, "%s (%s): %s", script->body, engine_names[engine],
                     error.message);
        squeeze(machines.printed.data);
        cr_expect_str_eq(machines.printed.data, script->printed, "%s (%s) printed \"%s\"",
                         script->body, engine_names[engine], machines.printed.data);
    }
    close_machines(&machines);
    isa_buffer_free(&binary.bytes);
}

static void try_script(const struct script *script, epu_status status, struct coverage *coverage) {
    if (coverage)
        cover(coverage, script->body);
    else
        check(script, status);
}

static void try_relation(const char *name, const char *outcomes, struct coverage *coverage) {
    for (unsigned i = 0; i < ISA_COUNT(pairs); i++) {
        bool holds = outcomes[2 * i] == '1';
        const char *body = text_of("mov s1, %d|mov s2, %d|mov v1, s1|>br.%s s1, s2, a|print 1|a:|"
                                   ">br.%s s1, %d, b|print 2|b:|>assert.%s v1, s2, \"m\"",
                                   pairs[i][0], pairs[i][1], name, name, pairs[i][1], name);
        try_script(&(struct script)SCRIPT(body, holds ? "" : "1 2"), holds ? EPU_OK : EPU_TRAPPED,
                   coverage);
    }
}

void cover_scripts(struct coverage *coverage) {
    for (size_t i = 0; i < ISA_COUNT(scripts); i++)
        try_script(&scripts[i], EPU_OK, coverage);
    for (size_t i = 0; i < ISA_COUNT(relations); i++)
        try_relation(relations[i][0], relations[i][1], coverage);
}

Test(results, scripts) {
    cover_scripts(NULL);
}

// The second launch would print something else if anything but OCM survived the first.
Test(results, a_launch_clears_registers_and_lrm_and_keeps_ocm) {
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        epu_device *device = open_device("nano", 1, (epu_engine)engine);
        epu_kernel *kernel = load_source(
            device, ".kernel k\n.allow unwritten\n ld.u32 s2, ocm[64]\n ld.u32 v2, lrm[4092]\n"
                    " add v2, v2, v31\n pick s3, v2, 63\n vote.any s4, p6\n"
                    " print \"%d %d %d %d\", s2, s3, s4, sp\n mov sp, 7\n st.u32 ocm[64], sp\n"
                    " st.u32 lrm[4092], 7\n mov v31, 7\n mov p6, 1\n halt\n.endkernel");
        launch_ok(kernel);
        launch_ok(kernel);
        cr_expect_str_eq(printed_text(), "0 0 0 0\n7 0 0 0\n");
        epu_close(device);
    }
}

Test(results, a_region_counts_the_cycles_between_its_marks) {
    struct machines machines;
    struct binary binary =
        assemble_kernel("nop|region \"outer\"|loop 3|region \"inner\"|nop|nop|endregion \"inner\"|"
                        "endloop|endregion \"outer\"|nop");
    open_machines(&machines, preset(NANO, 1));
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        cr_assert_eq(run_binary(&machines, engine, &binary).status, EPU_OK);
        const epu_region *outer = epu_last_region(machines.devices[engine], 0);
        const epu_region *inner = epu_last_region(machines.devices[engine], 1);
        cr_assert(outer && inner);
        cr_expect(outer->stats.cycles == 7 && outer->entries == 1 && outer->depth == 0);
        cr_expect(inner->stats.cycles == 6 && inner->entries == 3 && inner->depth == 1);
    }
    close_machines(&machines);
    isa_buffer_free(&binary.bytes);
}
