// Every trap of docs/reference/machine.md: its name, and the line, core, PE and address that it
// gives.
#include "tests/unit/conformance/harness.h"

enum { SCALAR = -1, NO_ADDRESS = -1, ANY = -2, OCM_END = 65536 };

// The trap is on the line marked `>`.
struct fault {
    const char *name, *body;
    int pe;
    int64_t address;
};

#define DDR ".in in, u8[100]|.inout out, u8[100]|"
// Bytes 64 to 79 of OCM, and 10 to 25 of the buffer, are in flight.
#define ARRIVING DDR "mov s1, 64|mov s2, 10|dma.in ocm[s1], out[s2], 16|"
#define LEAVING DDR "mov s1, 64|mov s2, 10|dma.out out[s2], ocm[s1], 16|"
// s1 is 16 bytes before the end of OCM.
#define NEAR_END "sub s1, %ocm_size, 16|"

// clang-format off
static const struct fault faults[] = {
    {"lrm-range", "mov s1, 4096|>ld.u8 v1, lrm[s1]", 0, 4096},
    {"lrm-range", "cmp.ge p1, %pe, 9|>@p1 st.u32 lrm[s0 - 4], v1", 9, 0xfffffffc},
    {"lrm-range", ">ld.table.u16 v1, lrm[100], %pe, 5", 5, 110},
    {"lrm-range", "neg v1, %pe|>st.table.u8 lrm[100], v1, 5, v2", 1, 99},
    {"lrm-range", "mov s1, 4090|>ld.table.u8 v1, lrm[s1], %pe, 2000", ANY, ANY},
    {"lrm-range", ">mac.i16.i8 v1, lrm[4000], ocm[s0], 49", 0, 4000},
    {"lrm-range", ">dot.i8.i8 v1, lrm[0], lrm[4000], 97", 0, 4000},
    {"lrm-range", ">ld.tile.u32 lrm[4092], ocm[s0], 2, 8", 0, 4096},
    {"lrm-range", ">st.tile.u32 ocm[s0], lrm[4092], 2, 8", 0, 4096},
    {"lrm-range", ">bcast.u8 lrm[4095], ocm[s0], 2", 0, 4096},
    {"lrm-range", "mov s1, 4096|>gather.u8 lrm[s1], ocm[v1]", 0, 4096},
    {"lrm-range", "mov s1, 4096|>scatter.u8 ocm[v1], lrm[s1]", 0, 4096},

    {"ocm-range", ">ld.u8 s1, ocm[%ocm_size]", SCALAR, OCM_END},
    {"ocm-range", ">st.u32 ocm[s0 - 4], s1", SCALAR, 0xfffffffc},
    {"ocm-range", NEAR_END ">ld.tile.u32 v1, ocm[s1]", 4, OCM_END},
    {"ocm-range", NEAR_END "cmp.gt p1, %pe, 20|>@p1 st.tile.u8 ocm[s1], v1", 21, OCM_END + 5},
    {"ocm-range", NEAR_END ">ld.tile.u8 v1, ocm[s1], 0, 6", 3, OCM_END + 2},
    {"ocm-range", NEAR_END ">ld.tile.u8 lrm[0], ocm[s1], 8, 8", 2, OCM_END},
    {"ocm-range", NEAR_END ">gather.u8 v1, ocm[%pe + s1]", 16, OCM_END},
    {"ocm-range", "neg v1, %col|>scatter.u8 ocm[v1], v2", 1, 0xffffffff},
    {"ocm-range", ">bcast.u8 v1, ocm[%ocm_size]", 0, OCM_END},
    {"ocm-range", NEAR_END ">mac.i8.i8 v1, lrm[0], ocm[s1], 17", 0, OCM_END - 16},
    {"ocm-range", DDR NEAR_END ">dma.in ocm[s1], in[0], 17", SCALAR, OCM_END},
    {"ocm-range", DDR "mov s1, 2|mov s2, -1|>dma.out out[s0], ocm[s1], s1, s1, s1, s2", SCALAR, ANY},

    {"ddr-range", DDR "mov s1, 100|>dma.in ocm[0], in[s1], 1", SCALAR, 100},
    {"ddr-range", DDR ">dma.out out[0], ocm[0], 101", SCALAR, 100},
    {"ddr-range", DDR "mov s1, -1|>dma.in ocm[0], in[s1], 2", SCALAR, 0xffffffff},
    {"ddr-range", DDR "mov s1, 10|mov s2, 11|>dma.in ocm[s0], in[s0], s1, s2, s1, s1", SCALAR, 100},
    {"ddr-range", DDR "mov s1, 2|>dma.in ocm[0], s1[0], 1", SCALAR, ANY},

    {"misaligned", ">ld.u16 s1, ocm[s0 + 7]", SCALAR, 7},
    {"misaligned", ">st.i32 ocm[s0 + 6], s1", SCALAR, 6},
    {"misaligned", "mov s1, 2|>ld.u32 v1, lrm[s1]", 0, 2},
    {"misaligned", "mov s1, 1|>ld.table.u16 v1, lrm[s1], v2, 4", 0, 1},
    {"misaligned", "mov s1, 2|>st.tile.u32 ocm[s1], v1", 0, 2},
    {"misaligned", ">ld.tile.u16 v1, ocm[s0], 0, 3", 1, 3},
    {"misaligned", "shl v1, %pe, 1|>gather.u32 v1, ocm[v1]", 1, 2},
    {"misaligned", "cmp.gt p1, %pe, 5|>@p1 scatter.u16 ocm[%pe], v1", 7, 7},
    {"misaligned", "mov s1, 3|>bcast.u16 v1, ocm[s1]", 0, 3},
    {"misaligned", "mov s1, 3|>mac.i8.i16 v1, lrm[0], ocm[s1], 4", 0, 3},
    {"misaligned", "mov s1, 3|>mac.f16.f16 v1, lrm[s1], lrm[0], 4", 0, 3},

    {"read-only", DDR "mov s1, 7|>dma.out in[s1], ocm[0], 1", SCALAR, 7},

    {"illegal-instruction", "nop|>.inst 0", SCALAR, NO_ADDRESS},
    {"illegal-instruction", "nop|>.inst 0x8a + (1 << 40)", SCALAR, NO_ADDRESS},
    {"illegal-instruction", "nop|>.inst 0x7fff << 12 ^ 0xf0", SCALAR, NO_ADDRESS}, // no such string
    {"illegal-jump", "mov s1, 64|>br s1", SCALAR, 64},
    {"illegal-jump", "mov s1, 0x40000004|>call s1", SCALAR, 0x40000004},
    {"illegal-jump", "mov lr, 0x41000000|>ret", SCALAR, 0x41000000},
    {"illegal-jump", "br a|loop 2|a: nop|>endloop", SCALAR, ANY},
    {"illegal-jump", "loop 2|br a|loop 2|a: nop|>endloop|endloop", SCALAR, ANY},
    {"loop-depth", "loop 2|loop 2|loop 2|loop 2|>loop 2|.rept 5|endloop|.endr", SCALAR, NO_ADDRESS},
    {"loop-depth", "a:|>loop 2|call a|endloop", SCALAR, NO_ADDRESS},

    {"assert", ">assert s1, \"m\"", ANY, NO_ADDRESS},
    {"assert", "sub v1, %pe, 33|>assert v1, \"m\"", 33, NO_ADDRESS},
    {"assert", "cmp.lt p1, %pe, 40|>assert p1, \"m\"", 40, NO_ADDRESS},
    {"assert", "cmp.gt p1, %pe, 49|>@p1 assert.lt %pe, 20, \"m\"", 50, NO_ADDRESS},

    {"dma-hazard", ARRIVING ">ld.u8 s3, ocm[79]", SCALAR, 79},
    {"dma-hazard", ARRIVING "loop 9999|nop|endloop|>st.u8 ocm[64], s0", SCALAR, 64},
    {"dma-hazard", ARRIVING "dma.wait.in 1|dma.wait.out 0|>ld.tile.u32 v1, ocm[0]", 16, 64},
    {"dma-hazard", ARRIVING ">gather.u8 v1, ocm[%pe + 60]", 4, 64},
    {"dma-hazard", ARRIVING ">bcast.u8 v1, ocm[70]", 0, 70},
    {"dma-hazard", ARRIVING ">dot.i8.i8 v1, lrm[0], ocm[s0], 65", 0, 64},
    {"dma-hazard", ARRIVING "mov s3, 50|>dma.out out[s3], ocm[s1], 1", SCALAR, 64},
    {"dma-hazard", ARRIVING ">dma.out out[s2], ocm[0], 1", SCALAR, 10},
    {"dma-hazard", ARRIVING ">dma.in ocm[s1], in[0], 1", SCALAR, 64},
    {"dma-hazard", LEAVING ">st.u8 ocm[79], s0", SCALAR, 79},
    {"dma-hazard", LEAVING "dma.wait.in 0|>st.tile.u16 ocm[0], v1", 32, 64},
    {"dma-hazard", LEAVING ">scatter.u8 ocm[%pe + 60], v1", 4, 64},
    {"dma-hazard", LEAVING ">dma.in ocm[s1], in[0], 1", SCALAR, 64},
    {"dma-hazard", LEAVING ">dma.in ocm[0], out[s2], 1", SCALAR, 10},
    {"dma-overflow", DDR "loop 4097|>dma.in ocm[s1], in[0], 1|add s1, s1, 1|endloop", SCALAR, ANY},
};
// clang-format on

static void expect_trap(const epu_trap *trap, const struct fault *fault, unsigned line,
                        unsigned core, const char *where) {
    if (!trap) {
        cr_expect_fail("%s: no trap", where);
        return;
    }
    int64_t address = trap->has_address ? (int64_t)trap->address : NO_ADDRESS;
    cr_expect(strcmp(epu_trap_name(trap->kind), fault->name) == 0 && trap->line == line &&
                  trap->core == core && (fault->pe == ANY || trap->pe == fault->pe) &&
                  (fault->address == ANY || address == fault->address),
              "%s: %s on line %u, core %u, PE %d, address %lld", where, epu_trap_name(trap->kind),
              trap->line, trap->core, trap->pe, (long long)address);
}

// The devices serve all the faults, so a trap must leave nothing behind that upsets the next
// launch.
static void check(const struct fault *list, size_t count, enum target target, unsigned cores) {
    epu_config config = preset(target, cores);
    config.ocm_bytes = OCM_END;
    struct machines machines;
    open_machines(&machines, config);
    for (const struct fault *fault = list; fault < list + count; fault++) {
        struct binary binary = assemble_kernel(fault->body);
        for (unsigned engine = 0; engine < ENGINES; engine++) {
            const char *where =
                text_of("%s (%s, %s)", fault->body, test_targets[target], engine_names[engine]);
            cr_expect_eq(run_binary(&machines, engine, &binary).status, EPU_TRAPPED, "%s", where);
            expect_trap(epu_last_trap(machines.devices[engine]), fault, binary.tested_line,
                        cores / 2, where);
        }
        isa_buffer_free(&binary.bytes);
    }
    close_machines(&machines);
}

Test(traps, name_their_kind_line_pe_and_address) {
    for (enum target target = NANO; target < TARGETS; target++)
        check(faults, ISA_COUNT(faults), target, 1);
}

// `check` expects the middle core.
Test(traps, name_their_core) {
    static const struct fault in_core_2[] = {
        {"assert", ">assert.ne %core, 2, \"m\"|barrier", ANY, NO_ADDRESS},
        {"misaligned", "cmp.eq s1, %core, 2|barrier|>gather.u16 v1, ocm[v1 + s1]", 0, 1},
        {"barrier", "br.ne %core, 2, a|>barrier|a: nop", SCALAR, NO_ADDRESS}};
    check(in_core_2, ISA_COUNT(in_core_2), PERFORM, 4);
}

Test(traps, running_off_the_end_is_an_illegal_jump) {
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        epu_device *device = open_device("nano", 1, (epu_engine)engine);
        cr_expect_not(epu_launch(
            load_source(device, ".kernel k\n.allow fallthrough\nnop\n.endkernel"), NULL));
        cr_expect_eq(epu_last_trap(device)->kind, EPU_TRAP_ILLEGAL_JUMP);
        epu_close(device);
    }
}

// The first PEs' addresses are good. OCM survives the trap, so a second launch can look.
Test(traps, leave_memory_unchanged) {
    static const char *const stores[] = {"st.tile.u32 ocm[s1], v1", "scatter.u8 ocm[%pe + s1], v1",
                                         "st.tile.u8 ocm[s1], lrm[0], 1, 1"};
    struct machines machines;
    open_machines(&machines, preset(NANO, 1));
    for (size_t i = 0; i < ISA_COUNT(stores); i++) {
        struct binary binary = assemble_kernel(text_of(
            "%sld.u8 s2, ocm[s1]|print s2|mov v1, 9|st.u8 lrm[0], v1|%s", NEAR_END, stores[i]));
        for (unsigned run = 0; run < 2 * ENGINES; run++) {
            cr_expect_eq(run_binary(&machines, run % ENGINES, &binary).status, EPU_TRAPPED);
            cr_expect_str_eq(machines.printed.data, "0\n", "%s", stores[i]);
        }
        isa_buffer_free(&binary.bytes);
    }
    close_machines(&machines);
}

Test(traps, the_cycle_limit_stops_every_kind_of_endless_loop) {
    static const char *const bodies[] = {"a: br a", "a: br.none p1, a", "a: call a",
                                         "loop 0x7fffffff|nop|endloop", "a: barrier|br a"};
    epu_config config = preset(NANO, 2);
    config.max_cycles = 10000;
    struct machines machines;
    open_machines(&machines, config);
    for (size_t i = 0; i < ISA_COUNT(bodies); i++) {
        struct binary binary = assemble_kernel(bodies[i]);
        for (unsigned engine = 0; engine < ENGINES; engine++)
            cr_expect_eq(run_binary(&machines, engine, &binary).status, EPU_CYCLE_LIMIT, "%s (%s)",
                         bodies[i], engine_names[engine]);
        isa_buffer_free(&binary.bytes);
    }
    close_machines(&machines);
}
