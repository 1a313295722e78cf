// Sums and exchanges between cores, against plain loops. Each kernel calls twice in a row, on one
// scratch tensor and under the checker, which would see a race.
#include "emu/check/check.h"
#include "isa/support/error.h"
#include "tests/support/support.h"

enum { MOST_WORDS = 5000, MOST_CORES = 16 };

// Row i of x goes to core i's `own`, and its `own` comes back as row i of y.
static const char source[] = ".kernel k\n"
                             " .in x, i32[CORES, WORDS]\n"
                             " .out y, i32[CORES, RESULTS]\n"
                             " .scratch meeting, i32[%%cores, 3, WORDS]\n"
                             " .ocm own, 4 * 5000\n"
                             " .sreg bytes, at\n"
                             " shl bytes, WORDS, 2\n"
                             " mul at, bytes, %%core\n"
                             " .rept 2\n"
                             "  dma.in ocm[own], x[at], bytes\n"
                             "  dma.wait\n"
                             "  mov sa0, own\n"
                             "  %s\n"
                             " .endr\n"
                             " shl bytes, RESULTS, 2\n"
                             " mul at, bytes, %%core\n"
                             " dma.out y[at], ocm[own], bytes\n"
                             " halt\n"
                             ".endkernel\n";

static const char source_in_c[] =
    "#include <epu/kernel.h>\n"
    "EPU_KERNEL void k(int CORES, int WORDS, int RESULTS, EPU_IN(int32_t, x, [CORES][WORDS]),\n"
    "                  EPU_OUT(int32_t, y, [CORES][RESULTS]),\n"
    "                  EPU_SCRATCH(int32_t, meeting, [core_count()][WORDS])) {\n"
    "    EPU_BUFFER int32_t own[5000];\n"
    "    for (int turn = 0; turn < 2; turn++) {\n"
    "        dma_in(own, x[core_index()], 4 * WORDS);\n"
    "        dma_wait();\n"
    "        %s\n"
    "    }\n"
    "    dma_out(y[core_index()], own, 4 * RESULTS);\n"
    "}\n";

static int32_t x[MOST_CORES * MOST_WORDS], expected[MOST_CORES * MOST_WORDS];

// A call that ends in a semicolon is C.
static void check(const char *call, uint32_t cores, uint32_t words, uint32_t results) {
    epu_device *device =
        open_device(test_targets[(cores + words) % TEST_TARGETS], cores, EPU_ENGINE_FAST);
    struct emu_checker *checker = emu_checker_new(device);
    epu_kernel *kernel =
        strchr(call, ';')
            ? load_kernel(device, scratch_write("k.c", text_of(source_in_c, call)), NULL)
            : load_source(device, text_of(source, call));
    set_input(kernel, "x", (uint32_t[]){cores, words}, x);
    set_scalar(kernel, "RESULTS", results);
    const int32_t *y = add_output(kernel, "y");
    launch_ok(kernel);
    expect_no_findings(checker, call);
    cr_expect(memcmp(y, expected, sizeof *y * cores * results) == 0, "%u words on %u cores: %s",
              words, cores, call);
    emu_checker_free(checker);
    epu_close(device);
}

static int32_t combine(const char *name, int32_t a, int32_t b) {
    if (strcmp(name, "sum") == 0)
        return (int32_t)((uint32_t)a + (uint32_t)b);
    return (a < b) == (strcmp(name, "min") == 0) ? a : b;
}

Test(cores, combine_each_element) {
    static const uint32_t cases[][2] = {{1, 5},   {2, 0},    {2, 1},    {3, 70}, {4, 512},
                                        {4, 513}, {3, 5000}, {16, 129}, {16, 3}, {7, 2500}};
    static const char *const names[] = {"sum", "min", "max"};
    random_fill(&(struct random){1}, x, sizeof x);
    for (size_t i = 0; i < ISA_COUNT(cases) * ISA_COUNT(names); i++) {
        uint32_t cores = cases[i / 3][0], words = cases[i / 3][1];
        for (uint32_t k = 0; k < words; k++) {
            int32_t total = x[k];
            for (uint32_t core = 1; core < cores; core++)
                total = combine(names[i % 3], total, x[core * words + k]);
            for (uint32_t core = 0; core < cores; core++)
                expected[core * words + k] = total;
        }
        check(text_of("mov sa1, WORDS\nmov sa2, meeting\nmov sa3, bytes\ncall epu_cores_%s",
                      names[i % 3]),
              cores, words, words);
        if (words == 70)
            check(text_of("core_%s_each(own, WORDS, meeting);", names[i % 3]), cores, words, words);
        if (words == 1)
            check(text_of("own[0] = core_%s(own[0], meeting);", names[i % 3]), cores, words, words);
    }
}

Test(cores, gather_in_order) {
    random_fill(&(struct random){2}, x, sizeof x);
    for (uint32_t cores = 1, words = 37; cores <= MOST_CORES; cores += 5) {
        for (uint32_t core = 0; core < cores; core++)
            memcpy(expected + core * cores * words, x, sizeof *x * cores * words);
        check("mov sa1, own\nmov sa2, bytes\nmov sa3, meeting\nmov sa4, 8\ncall epu_cores_gather",
              cores, words, cores * words);
        if (cores == 6)
            check("core_gather(own, own, 4 * WORDS, meeting);", cores, words, cores * words);
    }
}

// The first core has no core before it, and so keeps its own.
Test(cores, exchange_with_the_core_before) {
    random_fill(&(struct random){3}, x, sizeof x);
    for (uint32_t cores = 1, words = 21; cores <= MOST_CORES; cores += 5) {
        for (uint32_t core = 0; core < cores; core++)
            memcpy(expected + core * words, x + (core ? core - 1 : 0) * words, sizeof *x * words);
        check("mov sa1, own\nmov sa2, bytes\nsub sa3, %core, 1\nmov sa4, meeting\nmov sa5, 8\n"
              "call epu_cores_exchange",
              cores, words, words);
        if (cores == 6)
            check("core_exchange(own, own, 4 * WORDS, core_index() - 1, meeting);", cores, words,
                  words);
    }
}
