// --check-overflow. Each fault has a twin that just fits.
#include "tests/support/support.h"

TestSuite(overflow, .timeout = 120);

static const char *findings(const char *arguments) {
    struct command_result result = shell("epu run -q %s", arguments);
    cr_expect_eq(result.status, *result.err ? EPU_EXIT_TRAP : 0, "%s", result.err);
    return result.err;
}

// The body starts on line 10. Each PE has 64 int16 of 4096 in `run`.
static const char *in_assembly(const char *body, const char *options) {
    scratch_write(
        "k.s",
        text_of(".include \"math.inc\"\n.kernel k\n.in x, fx16[64]\n.param gain, fx16 = 16384.0\n"
                ".ocm buffer, 256\n.lrm run, 132\n.rept 64, i\n"
                "st.i16 lrm[run + 2 * i], 4096\n.endr\n%s\nhalt\n.endkernel\n",
                body));
    return findings(text_of("k.s x=fill:64:value=16384 %s", options));
}

Test(overflow, in_assembly_it_is_found_at_its_line_and_pe) {
    // Each has a %d for the number that decides, which is tried with `fits` and with one more.
    static const struct {
        const char *body;
        int fits;
        const char *finding;
    } cases[] = {
        {"mov v0, %d\nmac.i16.i16 v0, lrm[run], lrm[run], 64", (1 << 30) - 1,
         "k.s:11: finding: overflow on core 0, PE 0 (row 0, column 0): `mac` gives 2147483648, "
         "which needs 33 bits"},
        {"dot.i16.i16 v0, lrm[run], lrm[run], 64\nadd v0, v0, %d\nadd v0, v0, %%pe", (1 << 30) - 64,
         "k.s:12: finding: overflow on core 0, PE 63 (row 7, column 7): `add` of 2147483585 and "
         "63"},
        {"dot.i16.i16 v0, lrm[run], lrm[run], %d\nreduce.add.col v0, v0", 15, "`reduce` gives"},
        {"mov s9, 1.0 * %d\nfxmul s9, s9, 256.0", 127, "scalar unit: `fxmul` of 8388608 and"},
        {"mov s9, 1.0 * %d\nfxdiv s9, s9, 0.25", 8191, "`fxdiv` of 536870912 and 16384"},
        {"neg s9, gain\nmul s9, s9, %d", 2, "gives -3221225472"},
        {"shl s9, gain, %d", 0, "`shl` of"},
        // From a tensor, through OCM, LRM and another PE.
        {"dma.in ocm[buffer], x[0], 256\ndma.wait\nld.tile.i32 v0, ocm[buffer]\n"
         "st.i32 lrm[run], v0\nld.i32 v1, lrm[run]\npick s9, v1, 5\nadd s9, s9, %d",
         (1 << 30) - 1, "k.s:16: finding: overflow"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *body = text_of(cases[i].body, cases[i].fits + 1);
        expect_contains(in_assembly(body, "--check-overflow"), cases[i].finding);
        cr_expect_str_eq(in_assembly(text_of(cases[i].body, cases[i].fits), "--check-overflow"),
                         "");
        if (i == 0)
            cr_expect_str_eq(in_assembly(body, "--check"), "");
    }
}

Test(overflow, what_is_meant_to_wrap_or_saturate_is_sound) {
    const char *const bodies[] = {
        "mul v0, %pe, 0x7654321\nsra s9, gain, 16\nmul s9, s9, 0x7654321",
        "add.sat s9, gain, gain\nfxdiv s9, gain, %zero",
        "carry s10, gain, gain\nadd s9, gain, gain\nmul s9, gain, gain\nmulh s10, gain, gain",
        "mov p0, 0\nmov v0, gain\n@p0 add v0, v0, v0",
        "mov v0, gain\nfx_sin v1, v0",
        ("st.i32 ocm[buffer], gain\nmov s9, 1 << 30\nst.i32 ocm[buffer], s9\n"
         "ld.i32 s9, ocm[buffer]\nadd s9, s9, s9"),
    };
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        cr_expect_str_eq(in_assembly(bodies[i], "--check-overflow"), "", "%s", bodies[i]);
    expect_contains(in_assembly(bodies[0], "--check-overflow=all"),
                    "PE 18 (row 2, column 2): `mul`");
}

// Each statement is on its own line, from line 5 on. The faults have "// here".
static void expect_in_c(const char *file, const char *const *lines, const char *level) {
    const char *body = "";
    for (size_t i = 0; lines[i]; i++)
        body = text_of("%s    { %s\n}", body, lines[i]);
    scratch_write(
        file,
        text_of("#include <epu/fx.h>\n#include <epu/kernel.h>\n"
                "EPU_KERNEL void k(int n, EPU_IN(fx16_t, x, [64]), EPU_OUT(int, y, [8][64])) {\n"
                "    int pe = pe_index();\n"
                "%s\n}\n",
                body));
    const char *found =
        findings(text_of("%s %s n=3 x=fill:64:value=20000 --check-overflow", file, level));
    for (size_t i = 0; i < 8; i++) {
        bool is_found = strstr(found, text_of("%s:%zu: finding: overflow", file, 5 + i));
        cr_expect_eq(is_found, strstr(lines[i], "// here") != NULL, "%s %s\n%s", level, lines[i],
                     found);
    }
}

Test(overflow, in_c_it_is_found_once_the_result_is_used) {
    const char *const lines[] = {
        "y[0][pe] = fx_mul(x[pe], n << 16); // here",
        "int sum = 0; for (int i = 0; i < n; i++) sum += x[i]; y[1][pe] = sum; // here",
        "fx16_t a = (n + pe) << 24 ^ n, b = 100 << 24 ^ n; y[2][pe] = (a + b) / n; // here",
        "int16_t a[4] = {32767, 32767, 32767, 32767}; y[3][pe] = mac_dot(i16.i16, a, a, n); // "
        "here",
        "int v = x[pe] >> (pe & 8); y[4][pe] = v < 100 << 16 ? fx_mul(v, v) : 0;",
        "long long sum = 0; for (int i = 0; i < n; i++) sum += x[i + pe / 2]; y[5][pe] = sum >> 8;",
        "unsigned u = x[pe] * 5u; y[6][pe] = u ^ (x[pe] >> 16) * 2654435761u ^ (int)((long "
        "long)x[pe] * x[n] >> 30);",
        "y[7][pe] = fx_sin(x[pe]) + fx_exp(-x[pe]) + (int)((float)x[pe] * 0.25f);",
        NULL};
    expect_in_c("k.c", lines, "-O0");
    expect_in_c("k.c", lines, "-O2");
}

Test(overflow, so_it_is_in_cpp) {
    scratch_write("k.cpp", "#include <epu/fixed.h>\n#include <epu/kernel.h>\n"
                           "EPU_KERNEL void k(int n, EPU_OUT(int, y, [64])) {\n"
                           "    epu::fixed<16> step(pe_index() * 100), total = 0.0;\n"
                           "    for (int i = 0; i < n; i++)\n"
                           "        total = max(total, total + step) + step;\n"
                           "    y[pe_index()] = total.floor();\n}\n");
    cr_expect_str_eq(findings("k.cpp n=2 --check-overflow"), "");
    const char *found = findings("k.cpp n=3 --check-overflow");
    expect_contains(found, "k.cpp:6: finding: overflow");
    expect_contains(found, "which needs 33 bits, and the value is sent out");
}
