// What the functions do beyond the kernels: parts of tensors, one core's own work, and little room.
#include "emu/check/check.h"
#include "kernels/conv/model.h"
#include "kernels/matmul/model.h"
#include "tests/support/support.h"

enum { CORES = 3, SLOT = 1 << 16 };

// Each core works alone, in its own slot of each tensor. The guards around the work areas, and a
// named register, must come back as they were.
static const char source[] =
    ".include \"matrix.inc\"\n.kernel k\n.in x, i8[3, 65536]\n.in w, i8[3, 65536]\n"
    ".inout y, i32[3, 16384]\n.ocm job, 64\n.ocm work, %d\n.ocm guard, 4\n"
    ".lrm low, 12\n.lrm local, %d\n.lrm high, 4\n.sreg at, seen\n.vreg mark\n"
    "mul at, %%core, 65536\nst.u32 ocm[guard], 77\nst.u32 lrm[low + 8], 77\nst.u32 lrm[high], 77\n"
    "store_words job, work, sizeof(work), 0, 1, x, at, w, at, y, at, %s\n"
    ".rept 2\nmatrix_call %s, job, local\n.endr\n"
    "ld.u32 seen, ocm[guard]\nassert.eq seen, 77\n.irp guard, low + 8, high\n"
    "ld.u32 mark, lrm[guard]\nassert.eq mark, 77\n.endr\nmul seen, %%core, 65536\n"
    "assert.eq at, seen\nhalt\n.endkernel\n";

static int8_t x[CORES][SLOT], w[CORES][SLOT];
static int32_t expected[CORES][SLOT / 4];

static void fill_inputs(void) {
    random_fill(&(struct random){1}, x, sizeof x);
    random_fill(&(struct random){2}, w, sizeof w);
}

static void check(const char *function, const char *fields, int work_bytes, int lrm_bytes) {
    epu_device *device = open_device("nano", CORES, EPU_ENGINE_FAST);
    struct emu_checker *checker = emu_checker_new(device);
    epu_kernel *kernel =
        load_source(device, text_of(source, work_bytes, lrm_bytes, fields, function));
    set_input(kernel, "x", (uint32_t[]){CORES, SLOT}, x);
    set_input(kernel, "w", (uint32_t[]){CORES, SLOT}, w);
    const int32_t *y = add_output(kernel, "y");
    launch_ok(kernel);
    expect_no_findings(checker, function);
    cr_expect(memcmp(y, expected, sizeof expected) == 0, "%s in %d and %d bytes", function,
              work_bytes, lrm_bytes);
    emu_checker_free(checker);
    epu_close(device);
}

Test(routines, multiply_parts_of_larger_matrices) {
    enum { ROWS = 21, COLUMNS = 70, DEPTH = 700, A_PITCH = 703, B_PITCH = 900, C_WORDS = 75 };
    fill_inputs();
    for (size_t core = 0; core < CORES; core++)
        for (size_t row = 0; row < ROWS; row++)
            for (size_t column = 0; column < COLUMNS; column++)
                matmul_model((struct matmul_shape){1, 1, DEPTH}, &x[core][row * A_PITCH],
                             &w[core][column * B_PITCH], &expected[core][row * C_WORDS + column]);
    const char *fields =
        text_of("%d, %d, %d, %d, %d, %d", ROWS, COLUMNS, DEPTH, A_PITCH, B_PITCH, 4 * C_WORDS);
    check("epu_matmul", fields, 1 << 20, 4000);
    check("epu_matmul", fields, 1 << 20, 756);
    check("epu_matmul", fields, 6000, 2000);
}

Test(routines, convolve_an_image_on_each_core) {
    fill_inputs();
    for (size_t core = 0; core < CORES; core++)
        conv_model((struct conv_shape){11, 18, 67, 9}, x[core], w[core], expected[core]);
    check("epu_conv3x3", "11, 18, 67, 9", 1 << 20, 3000);
    check("epu_conv3x3", "11, 18, 67, 9", 1 << 20, 756);
    check("epu_conv3x3", "11, 18, 67, 9", 6000, 2000);
}

Test(routines, refuse_too_little_room) {
    const char *fields = "1, 1, 1, 1, 1, 4";
    const char *run = "epu run k.s --cores 3 x=random:3x65536 w=random:3x65536 y=random:3x16384";
    scratch_write("k.s", text_of(source, 4096, 752, fields, "epu_matmul"));
    expect_contains(shell("%s", run).err, "must hold two whole banks");
    scratch_write("k.s", text_of(source, 500, 756, fields, "epu_matmul"));
    expect_contains(shell("%s", run).err, "OCM is too small");
}
