// .npy files, lists and generators.
#include "tests/support/support.h"

#include <math.h>

static epu_error error;

static const char *npy(int version, const char *type, const char *order, const char *shape,
                       const void *data, size_t size) {
    const char *header =
        text_of("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", type, order, shape);
    char file[512] = {'\x93', 'N', 'U', 'M', 'P', 'Y', (char)version, 0, (char)strlen(header)};
    char *end = stpcpy(file + (version == 1 ? 10 : 12), header);
    memcpy(end, data, size);
    return scratch_write_bytes("t.npy", file, (size_t)(end - file) + size);
}

// The layout and then every element, or the error.
static const char *made(const char *value, epu_type type, uint32_t rank) {
    epu_layout layout = {.type = type, .fraction_bits = type == EPU_FX ? 16 : 0, .rank = rank};
    void *data = epu_make_tensor(value, &layout, &error);
    if (!data)
        return text_of("%s", error.message);
    const char *text = text_of("%s", epu_layout_text(&layout, (char[64]){0}, 64));
    for (size_t i = 0; i < epu_layout_elements(&layout); i++)
        text = text_of("%s %.10g", text, epu_element_value(&layout, data, i));
    free(data);
    return text;
}

Test(npy, every_version_is_read) {
    for (int version = 1; version <= 3; version++)
        cr_expect_str_eq(made(npy(version, "|u1", "False", "3,", "\1\2\3", 3), EPU_U8, 1),
                         "u8[3] 1 2 3");
    expect_contains(made(npy(4, "|u1", "False", "1,", "x", 1), EPU_U8, 1), "version 4");
}

Test(npy, fortran_order_is_transposed) {
    const char columns[] = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
    cr_expect_str_eq(made(npy(1, "|i1", "True", "2, 3, 2", columns, 12), EPU_I8, 3),
                     "i8[2,3,2] 0 1 2 3 4 5 6 7 8 9 10 11");
}

Test(npy, big_endian_is_swapped) {
    cr_expect_str_eq(made(npy(1, ">i2", "False", "2,", "\1\2\xff\xfe", 4), EPU_I16, 1),
                     "i16[2] 258 -2");
    cr_expect_str_eq(made(npy(1, ">f4", "False", "1,", "\x3f\xc0\0\0", 4), EPU_F32, 1),
                     "f32[1] 1.5");
}

Test(npy, other_types_convert_when_every_value_fits) {
    const char *path = npy(1, "<i8", "False", "2, 2", (int64_t[]){0, 255, 256, -1}, 32);
    cr_expect_str_eq(made(path, EPU_I16, 2), "i16[2,2] 0 255 256 -1");
    cr_expect_str_eq(made(path, EPU_FX, 2), "fx16[2,2] 0 255 256 -1");
    expect_contains(made(path, EPU_U8, 2), "t.npy: element [1,0] is 256, which does not fit u8");
    expect_contains(made(path, EPU_U32, 2), "element [1,1] is -1,");
    expect_contains(made(npy(1, "<u8", "False", "1,", &(uint64_t){UINT64_MAX}, 8), EPU_I32, 1),
                    "is 18446744073709551615,");
    cr_expect_str_eq(made(npy(1, "|b1", "False", "2,", "\1\0", 2), EPU_I32, 1), "i32[2] 1 0");
}

Test(npy, reals_round_but_never_to_integers_or_out_of_range) {
    const char *path = npy(1, "<f8", "False", "3,", (double[]){2, 0.1, 32768}, 24);
    expect_contains(made(path, EPU_I32, 1), "element [1] is 0.1,");
    expect_contains(made(path, EPU_FX, 1), "element [2] is 32768, which does not fit fx16");
    cr_expect_str_eq(made(path, EPU_F16, 1), "f16[3] 2 0.09997558594 32768");
    cr_expect_str_eq(made("[0.1,-32768]", EPU_FX, 1), "fx16[2] 0.1000061035 -32768");
    cr_expect_str_eq(made("[65519,2049,2051,3e-8,2e-8]", EPU_F16, 1),
                     "f16[5] 65504 2048 2052 5.960464478e-08 0");
    expect_contains(made("[65520]", EPU_F16, 1), "does not fit f16");
    expect_contains(made(npy(1, "<f8", "False", "1,", &(double){NAN}, 8), EPU_FX, 1), "is nan,");
}

Test(npy, a_wrong_shape_shows_both) {
    expect_contains(made(npy(1, "|u1", "False", "1, 2", "ab", 2), EPU_U8, 3),
                    "its shape is [1,2], but u8[?,?,?] is wanted");
    epu_layout layout = {EPU_U8, 0, 2, {0, 3}};
    cr_expect_null(epu_read_tensor(scratch_path("t.npy"), &layout, &error));
    expect_contains(error.message, "its shape is [1,2], but u8[?,3] is wanted");
}

Test(npy, bad_files_are_refused_by_cause) {
    expect_contains(made(npy(1, "<c8", "False", "1,", "12345678", 8), EPU_F32, 1), "type '<c8'");
    expect_contains(made(npy(1, "<i4", "False", "2,", "1234", 4), EPU_I32, 1),
                    "needs 8 bytes of data, but it has 4");
    expect_contains(made(npy(1, "<i4", "False", "4000000000, 4000000000", "", 0), EPU_I32, 2),
                    "too large");
    expect_contains(made(npy(1, "<i4", "Maybe", "1,", "1234", 4), EPU_I32, 1), "malformed");
    expect_contains(made(scratch_write("a.npy", "PK\3\4"), EPU_U8, 1), ".npz");
    expect_contains(made(scratch_write("a.npy", ""), EPU_U8, 1), "a.npy: it is empty");
    expect_contains(made(scratch_path("none.npy"), EPU_U8, 1), "none.npy: No such file");
}

Test(npy, every_truncation_is_refused) {
    npy(2, "<i2", "True", "2, 2", "abcdefgh", 8);
    size_t size;
    const char *whole = scratch_read("t.npy", &size);
    while (size-- > 0)
        expect_contains(made(scratch_write_bytes("cut.npy", whole, size), EPU_I16, 2), "cut.npy: ");
}

Test(npy, is_written_as_numpy_does_and_fixed_point_as_float64) {
    epu_layout layout = {EPU_FX, 8, 1, {2}};
    cr_assert(epu_write_tensor(scratch_path("x.npy"), &layout, (int32_t[]){384, -1}, &error));
    size_t size;
    const char *file = scratch_read("x.npy", &size);
    cr_assert_eq(size, 128 + 16);
    cr_expect_arr_eq(file, "\x93NUMPY\1\0\x76\0", 10);
    const char *header = "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }";
    cr_expect_arr_eq(file + 10, text_of("%-117s\n", header), 118);
    cr_expect_arr_eq(file + 128, ((double[]){1.5, -1.0 / 256}), 16);
}

Test(literals, lists_and_patterns) {
    cr_expect_str_eq(made("[[1, 2],[3,-4]]", EPU_I8, 2), "i8[2,2] 1 2 3 -4");
    cr_expect_str_eq(made("ramp:2x2:start=5:step=-2", EPU_I32, 2), "i32[2,2] 5 3 1 -1");
    cr_expect_str_eq(made("fill:2:value=0.25", EPU_FX, 1), "fx16[2] 0.25 0.25");
    cr_expect_str_eq(made("zeros:3", EPU_F32, 1), "f32[3] 0 0 0");
    expect_contains(made("[[1,2],[3]]", EPU_I8, 2), "rows of equal length");
    expect_contains(made("ramp:300", EPU_U8, 1), "element [256] would be 256");
    expect_contains(made("random:4x", EPU_U8, 1), "starts with a shape");
    expect_contains(made("random:4:sed=1", EPU_U8, 1), "unknown setting `sed=1`");
    expect_contains(made("random:4:min=3:max=2", EPU_U8, 1), "greater than");
}

// SplitMix64 from 0 starts e220a8397b1dcdaf, 6e789e6aa1b965f4, 06c45d188009454f.
Test(literals, the_random_sequence_is_fixed) {
    cr_expect_str_eq(made("random:3:seed=0", EPU_U8, 1), "u8[3] 175 244 79");
    cr_expect_str_eq(made("random:3:seed=0:min=-8:max=7", EPU_I32, 1), "i32[3] 7 -4 7");
}

Test(tensors, an_impossible_layout_is_an_error) {
    const char *file = npy(1, "|u1", "False", "1,", "x", 1), *out = scratch_path("out.npy");
    epu_layout layouts[] = {{.type = (epu_type)99, .rank = 1},
                            {.type = EPU_U8, .rank = 1000},
                            {.type = EPU_FX, .fraction_bits = 32, .rank = 1}};
    for (epu_layout *layout = layouts; layout < layouts + 3; layout++) {
        cr_expect_null(epu_read_tensor(file, layout, NULL));
        cr_expect_null(epu_make_tensor("zeros:1", layout, NULL));
        cr_expect_not(epu_write_tensor(out, layout, "", &error));
        expect_contains(error.message, "a tensor needs a known type");
    }
}

Test(npy, any_byte_but_zero_is_true) {
    cr_expect_str_eq(made(npy(2, "|b1", "True", "2, 2", "\0\2\200\0", 4), EPU_I8, 2),
                     "i8[2,2] 0 1 1 0");
}

Test(npy, a_name_may_start_like_a_list_or_a_generator) {
    scratch_write("k.s", ".kernel k\n.inout x, u8[1, 1]\nhalt\n.endkernel\n");
    const char *names[] = {"[old] a.pgm", "[draft]", "zeros:1x1.pgm", "ramp:up"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        scratch_write(names[i], "P2 1 1 255 9\n");
        cr_expect_str_eq(shell_ok("epu run k.s 'x=%s' --out x=-", names[i]).out, "[[9]]\n");
        expect_contains(shell("epu run k.s 'x=%s' --stats '%s'", names[i], names[i]).err,
                        "would overwrite an input");
    }
    scratch_write("[[4]]", "P2 1 1 255 9\n");
    cr_expect_str_eq(shell_ok("epu run k.s 'x=[[4]]' --out x=-").out, "[[4]]\n");
    expect_contains(shell("epu run k.s 'x=[2] gone.png'").err, "No such file");
}
