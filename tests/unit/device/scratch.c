// `.scratch` tensors, which the device supplies.
#include "tests/support/support.h"

// Each core leaves x + its index in its row, and core 0 then copies the last core's row out.
static const char source[] =
    ".kernel relay\n.in x, u8[N]\n.scratch rows, u8[%cores, N]\n.out y, u8[N]\n.ocm row, 64\n"
    ".sreg at\n.vreg v\n.preg live\ncmp.lt live, %pe, N\ndma.in ocm[row], x[0], N\ndma.wait\n"
    "@live ld.tile.u8 v, ocm[row]\n@live add v, v, %core\n@live st.tile.u8 ocm[row], v\n"
    "mul at, %core, N\ndma.out rows[at], ocm[row], N\nbarrier\nbr.ne %core, 0, done\n"
    "mul at, %cores, N\nsub at, at, N\ndma.in ocm[row], rows[at], N\ndma.wait\n"
    "dma.out y[0], ocm[row], N\ndone: halt\n.endkernel\n";

Test(scratch, a_launch_supplies_it_in_the_shape_of_that_launch) {
    epu_device *device = open_device("nano", 3, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_source(device, source);
    const char *const listed[] = {"x", "N", "y"};
    for (size_t i = 0; i < 3; i++)
        cr_expect_str_eq(epu_kernel_argument(kernel, i)->name, listed[i]);
    cr_expect_null(epu_kernel_argument(kernel, 3));
    for (uint32_t length = 2; length <= 8; length += 3) {
        epu_set_buffer(kernel, "y", NULL, NULL);
        set_input(kernel, "x", &length, "abcdefgh");
        const char *y = add_output(kernel, "y");
        launch_ok(kernel);
        launch_ok(kernel);
        cr_expect_arr_eq(y, "cdefghij", length);
    }
    epu_close(device);
}

Test(scratch, the_host_may_set_it_to_look_inside) {
    epu_device *device = open_device("nano", 3, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_source(device, source);
    set_input(kernel, "x", (uint32_t[]){2}, "ak");
    add_output(kernel, "y");
    const char *rows = add_output(kernel, "rows");
    launch_ok(kernel);
    cr_expect_arr_eq(rows, "akblcm", 6);
    epu_error error;
    cr_expect_not(epu_set_buffer(
        kernel, "rows", epu_alloc(device, &(epu_layout){EPU_U8, 0, 2, {2, 2}}, NULL), &error));
    expect_contains(error.message, "is u8[3,N], but was given u8[2,2]");
    epu_close(device);
}

Test(scratch, commands_neither_ask_for_it_nor_take_it_for_an_output) {
    scratch_write("relay.s", source);
    struct command_result run = shell_ok("epu as relay.s && epu dis relay.epu >again.s && "
                                         "epu run again.s --cores 4 'x=[1,2]' y=- --check");
    expect_contains(run.out, "4");
    expect_contains(run.out, "5");
    expect_lacks(run.err, "rows");
    scratch_write("idle.s", ".kernel idle\n.scratch spare, f32[%pes, 3]\nhalt\n.endkernel\n");
    expect_lacks(shell_ok("epu run idle.s --check").err, "spare");
}

Test(scratch, a_shape_that_cannot_be_had_is_refused) {
    const char *const cases[][2] = {
        {".in x, u8[%cores]", "only a .scratch tensor's shape can name '%cores'"},
        {".scratch t, u8[%core]", "a shape can name %cores, %pes, %n or %m"},
        {".scratch t, u8[ROWS]", "needs its argument 'ROWS'"},
        {".scratch t, i32[%pes, 1 << 30]", "scratch tensor 't': a buffer of i32[64,1073741824]"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scratch_write("bad.s", text_of(".kernel bad\n%s\nhalt\n.endkernel\n", cases[i][0]));
        struct command_result run = shell("epu run bad.s");
        cr_expect_neq(run.status, 0);
        expect_contains(run.err, cases[i][1]);
    }
}
