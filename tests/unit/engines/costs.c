// Every figure in a machine's description is one that the engines and the listing obey.
#include "asm/asm.h"
#include "emu/machine/device.h"
#include "tests/support/support.h"
#include "tests/unit/engines/machine.h"

#define COST(name) #name, offsetof(struct isa_costs, name)

// The code is bound by one figure. With `changed` for it, it takes `more` cycles than on nano.
static const struct {
    const char *name;
    size_t offset;
    uint32_t changed;
    int more;
    const char *code;
} cases[] = {
    {COST(multiply), 5, 3, "mul s0, s0, s0"},
    {COST(compare), 1, -1, "cmp.eq p0, %pe, 0"},
    {COST(neighbour), 4, 2, "nbr.west v0, %pe, 0"},
    {COST(lookup), 7, 5, "ld.table.u8 v0, lrm[0], %pe, 64"},
    {COST(vote), 9, 10, "vote.any s0, p0\nadd s0, s0, 1\nbr.any p0, 1f\n1:"},
    {COST(divide), 16, -32, "div s0, s1, 3\ndiv v0, v1, 3"},
    {COST(branch_stall), 0, -2, "br 1f\n1:"},
    {COST(reduce_step), 3, 16, "reduce.add.row v0, %pe"},
    {COST(gather_step), 5, 24, "gather.u8 v0, ocm[%pe]"},
    {COST(scalar_access), 4, 3, "ld.u32 s0, ocm[0]"},
    {COST(tile_words), 3, -5, "ld.tile.u32 v0, ocm[0]"},
    // The third load is issued in cycle 8, when the first leaves, and not in cycle 2.
    {COST(queue_depth), 2, 6,
     ".rept 3, i\nld.tile.u32 v{i}, ocm[0]\n.endr\ndiv s0, s1, 3\ndiv s0, s1, 3"},
    {COST(mac_latency), 1, -1, "dot.i8.i8 v0, lrm[0], lrm[64], 64"},
    {COST(ocm_latency), 12, -16,
     "bcast.u8 v0, ocm[0]\nmov v0, 0\ndot.i8.i8 v0, lrm[0], ocm[s0], 64"},
    {COST(dma_latency), 15, -100, ".scratch t, u8[64]\ndma.in ocm[0], t[0], 64"},
    {COST(barrier_latency), 200, 85, "barrier"},
};

static const char *kernel_of(const char *code) {
    return text_of(".kernel k\n.allow unwritten\n%s\nhalt\n.endkernel\n", code);
}

static int64_t cycles_on(const struct isa_machine *machine, epu_engine engine, const char *code) {
    epu_device *device = epu_open_machine(machine, &(epu_config){.engine = engine}, NULL);
    cr_assert_not_null(device);
    int64_t cycles = launch_ok(load_source(device, kernel_of(code)))->cycles;
    epu_close(device);
    return cycles;
}

Test(costs, each_figure_moves_the_cycles_on_every_engine) {
    cr_assert_eq(ISA_COUNT(cases), sizeof(struct isa_costs) / sizeof(uint32_t));
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        struct isa_machine machine = isa_nano;
        memcpy((char *)&machine.costs + cases[i].offset, &cases[i].changed, sizeof(uint32_t));
        for (unsigned k = 0; k < ENGINES; k++) {
            int64_t more = cycles_on(&machine, machine_engines[k], cases[i].code) -
                           cycles_on(&isa_nano, machine_engines[k], cases[i].code);
            cr_expect_eq(more, cases[i].more, "%s: %ld more", cases[i].name, more);
        }
    }
}

Test(costs, the_listing_is_timed_for_the_machine) {
    struct isa_machine machine = isa_nano;
    machine.costs.divide = 11;
    const char *source = kernel_of("div s0, s1, 3");
    struct asm_output output;
    cr_assert(asm_build(&(struct asm_input){"t.s", source, strlen(source)}, 1,
                        &(struct asm_options){.want_listing = true, .machine = &machine}, &output));
    expect_contains(output.listing.data, "10 divide: ");
    asm_output_free(&output);
}

Test(costs, a_figure_out_of_range_is_named) {
    struct isa_machine machine = isa_nano;
    machine.costs.queue_depth = 0;
    epu_error error;
    cr_expect_null(epu_open_machine(&machine, &(epu_config){0}, &error));
    cr_expect_str_eq(error.message, "costs.queue_depth is 0, but must be from 1 to 16");
}
