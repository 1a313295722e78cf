// What the random programs seldom reach: long runs, tiles of every shape up to the edges of OCM,
// and all pairs of the values at which the host's arithmetic differs from ours.
#include "asm/asm.h"
#include "emu/machine/device.h"
#include "tests/support/support.h"
#include "tests/unit/engines/machine.h"

static void open_row(struct machine *row, const char *target) {
    for (unsigned engine = 0; engine < ENGINES; engine++)
        cr_assert(machine_open(&row[engine], target, 1, machine_engines[engine]));
}

static void close_row(struct machine *row) {
    for (unsigned engine = 0; engine < ENGINES; engine++)
        machine_close(&row[engine]);
}

// Returns whether the kernel ran to its end. This seed has every block translated at once.
static bool agree(struct machine *row, const struct isa_buffer *body) {
    struct isa_buffer source = {0};
    isa_buffer_printf(&source,
                      ".kernel k\n.in input, u8[%d]\n.inout state, u8[%d]\n%shalt\n.endkernel\n",
                      RANDOM_TENSOR_BYTES, RANDOM_TENSOR_BYTES, body->data);
    struct asm_input input = {"macs.s", source.data, source.size};
    struct asm_output output;
    cr_assert(
        asm_build(&input, 1, &(struct asm_options){.no_libc = true, .no_warnings = true}, &output),
        "%s", output.messages.data);
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        epu_program *program = machine_run(&row[engine], &output.binary, 1);
        cr_assert_null(machine_difference(&row[0], &row[engine]), "engine %d:\n%s",
                       machine_engines[engine], source.data);
        epu_unload(program);
    }
    asm_output_free(&output);
    isa_buffer_free(&source);
    return row[0].error.status == EPU_OK;
}

static uint32_t size_of(enum isa_element element) {
    return (isa_element_bits(element) + 7) / 8;
}

// Each start within a word, with both kinds of second run.
static void add_products(struct isa_buffer *body, const struct isa_suffix *types, uint32_t bytes) {
    uint32_t first_bits = isa_element_bits(types->first),
             second_bits = isa_element_bits(types->second);
    uint32_t count = bytes * 8 / (first_bits > second_bits ? first_bits : second_bits);
    for (uint32_t start = 0, v = 0; start < 4; start += size_of(types->first), v += 2) {
        uint32_t other = start * 3 % 4 / size_of(types->second) * size_of(types->second);
        isa_buffer_printf(body, "mov s0, %u\nmac.%s v%u, lrm[%u], ocm[s0], %u\n", other,
                          types->text, v, start, count - start);
        isa_buffer_printf(body, "dot.%s v%u, lrm[%u], lrm[%u], %u\n", types->text, v + 1, start,
                          other + 8, count - start);
    }
}

Test(engines, long_and_extreme_dot_products_agree) {
    static const char *const fillings[] = {"0x80808080", "0x7f7f7f7f", "0xffffffff", "0x80008000"};
    struct machine row[ENGINES];
    open_row(row, "nano");
    const struct isa_suffixes *set = &isa_suffix_sets[ISA_SUFFIXES_MAC];
    for (const struct isa_suffix *types = set->list; types < set->list + set->count; types++) {
        struct isa_buffer body = {0};
        add_products(&body, types, 4080);
        cr_assert(agree(row, &body));
        for (size_t i = 0; i < ISA_COUNT(fillings) * ISA_COUNT(fillings); i++) {
            body.size = 0;
            isa_buffer_printf(&body,
                              "mov v31, %s\nst.tile.u32 ocm[0], v31\nmov v31, %s\n"
                              ".rept 16, i\nst.u32 lrm[4 * i], v31\n.endr\n",
                              fillings[i % ISA_COUNT(fillings)], fillings[i / ISA_COUNT(fillings)]);
            add_products(&body, types, 40);
            cr_assert(agree(row, &body));
        }
        isa_buffer_free(&body);
    }
    close_row(row);
}

// The first few serve as counts of bits too, and the last are floats.
static const uint32_t edges[64] = {
    0,          1,          16,         31,         32,         33,         63,         64,
    2,          3,          7,          8,          15,         30,         62,         255,
    256,        -1u,        -2u,        -3u,        -32u,       -65536u,    0x7fff,     0x8000,
    0xffff,     0x10000,    0xffffff,   0x1ffffff,  0x3fffffff, 0x40000000, 0x7ffffffe, 0x7fffffff,
    0x80000000, 0x80000001, 0xc0000000, 0xbfffffff, 0x55555555, 0xaaaaaaab, 0x7ffffffd, 0x12345678,
    0x7c00,     0xfc01,     0x3ff,      0x7bff,     0x7f800000, 0xff800000, 0x7f800001, 0xffc00000,
    0x4f000000, 0xcf000000, 0x4effffff, 0xcf000001, 0x3f000000, 0x3fc00000, 0xc0200000, 0x477fe000,
    0x477ff000, 0x477fefff, 0x33000000, 0x33000001, 0x387fe000, 0x007fffff, 0x3f801000, 0x3f803000};

// PE i has edge i as a, and v4 gathers a checksum over all values of b, and some of c.
static void add_all_pairs(struct isa_buffer *body, const struct isa_form *form) {
    static const char *const sources[] = {"", "v1", "v1, v2", "v1, v2, v3"};
    unsigned count = isa_operand_count(form) - 1;
    for (size_t i = 0; i < ISA_COUNT(edges); i++)
        isa_buffer_printf(body, "mov s0, %u\nst.u32 ocm[%zu], s0\n", edges[i], 4 * i);
    isa_buffer_printf(body,
                      "ld.tile.u32 v1, ocm[0]\nmov s1, 0\nloop %d\nbcast.u32 v3, ocm[s1]\n"
                      "add s1, s1, 4\nmov s0, 0\nloop 64\nbcast.u32 v2, ocm[s0]\nadd s0, s0, 4\n"
                      "%s v0, %s\nmad v4, v4, 33, v0\nendloop\nendloop\n",
                      count == 3 ? 8 : 1, form->name, sources[count]);
}

Test(engines, arithmetic_agrees_on_all_pairs_of_edge_values) {
    struct machine row[ENGINES];
    open_row(row, "nano");
    for (const struct isa_form *form = isa_forms; form < isa_forms + ISA_OPCODES; form++) {
        unsigned last =
            form->name ? form->operands[isa_operand_count(form) - 1u + !form->operands[0]] : 0;
        if (form->action != ISA_ACTION_ARITHMETIC || form->operands[0] != ISA_OPERAND_VD ||
            form->operands[1] == ISA_OPERAND_P ||
            (last != ISA_OPERAND_SRC && last != ISA_OPERAND_REG))
            continue;
        struct isa_buffer body = {0};
        add_all_pairs(&body, form);
        cr_assert(agree(row, &body), "%s", form->name);
        isa_buffer_free(&body);
    }
    close_row(row);
}

// The translator guesses that the stride stays as it first sees it, and in the end stops guessing.
Test(engines, a_tile_whose_stride_changes_agrees) {
    struct machine row[ENGINES];
    open_row(row, "nano");
    struct isa_buffer body = {0};
    isa_buffer_printf(&body, "mov s0, 64\nmov s3, 100\nmov s4, 4\nloop 9\nadd v2, v2, v1\n"
                             "@p0 ld.tile.u32 v1, ocm[s0], s3, s4\nadd s0, s0, 4\nxor v3, v3, v1\n"
                             "xor s4, s4, 12\nendloop\n");
    cr_assert(agree(row, &body));
    isa_buffer_free(&body);
    close_row(row);
}

// Each holds at first in the PEs that are on, or for the scalars. Then one PE, or one scalar,
// differs.
Test(engines, asserts_fail_only_when_they_should) {
    static const char *const relations[] = {"eq", "ne",  "lt",  "le",  "gt",
                                            "ge", "ltu", "leu", "gtu", "geu"};
    struct machine row[ENGINES];
    open_row(row, "nano");
    for (size_t i = 0; i < 2 * ISA_COUNT(relations); i++) {
        const char *relation = relations[i / 2];
        struct isa_buffer body = {0};
        isa_buffer_printf(&body, "rem v1, v1, 2\nrem v2, v2, 2\ncmp.%s p0, v1, v2\nnot p1, p0\n",
                          relation);
        isa_buffer_printf(&body, "@p0 assert.%s v1, v2, \"a\"\n@!p1 assert p0, \"b\"\n", relation);
        cr_assert(agree(row, &body), "%s", body.data);
        isa_buffer_printf(&body, i % 2 ? "@p1 assert.%s v1, v2, \"c\"\n" : "assert p0, \"%s\"\n",
                          relation);
        cr_assert_not(agree(row, &body), "%s", body.data);
        for (int a = -1; a <= 1; a++) {
            body.size = 0;
            isa_buffer_printf(&body, "mov s0, %d\nassert.%s s0, %d, \"d\"\n", a, relation,
                              (int)i % 2);
            agree(row, &body);
        }
        isa_buffer_free(&body);
    }
    close_row(row);
}

// One that lays the tile out as kernels do, in either direction, or overlaps its parts.
static int32_t random_stride(struct random *random, int32_t size, int32_t inner) {
    const int32_t strides[] = {size,         size, inner,    inner,
                               inner + size, 0,    3 * size, inner / 2 / size * size};
    int32_t stride = strides[random_word(random) % ISA_COUNT(strides)];
    return random_word(random) % 8 ? stride : -stride;
}

// The PEs that are on are a random half, all, or the first few, as at the edge of an image.
static void add_random_tile(struct isa_buffer *body, struct random *random,
                            const struct emu_core *core) {
    static const char *const forms[][2] = {
        {"v1, ocm[s0]", "ocm[s0], v1"},
        {"v1, ocm[s0], s3", "ocm[s0], v1, s3"},
        {"v1, ocm[s0], s3, s4", "ocm[s0], v1, s3, s4"},
        {"lrm[s1], ocm[s0], s2, s4", "ocm[s0], lrm[s1], s2, s4"},
        {"lrm[s1], ocm[s0], s2, s3, s4, s5", "ocm[s0], lrm[s1], s2, s3, s4, s5"},
        {"lrm[s1], ocm[s0], s2, s3, s4, s5, s6", "ocm[s0], lrm[s1], s2, s3, s4, s5, s6"}};
    static const char *const guards[] = {"", "@p0", "@!p0", "@p1", "@p1"};
    const struct isa_suffix *type =
        &isa_suffix_sets[ISA_SUFFIXES_TYPE].list[random_word(random) % 6];
    uint32_t form = random_word(random) % ISA_COUNT(forms), stores = random_word(random) % 2;
    int32_t size = (int32_t)size_of(type->first), n = (int32_t)core->n;
    int32_t count = form < 3 ? 1 : (int32_t)random_between(random, 1, 160 / size);
    int32_t step = random_stride(random, size, random_word(random) % 2 ? size : n * size);
    int32_t column_stride = random_stride(random, size, count * size);
    int32_t row_stride = random_stride(random, size, n * column_stride);
    uint32_t near = (uint32_t)random_between(random, 0, n * n * count) * (uint32_t)size;
    const uint32_t addresses[] = {near, core->ocm_bytes / 2 - near, core->ocm_bytes - near};
    isa_buffer_printf(body,
                      "mov s0, %u\nmov s1, %d\nmov s2, %d\nmov s3, %d\nmov s4, %d\nmov s5, %d\n"
                      "mov s6, %d\ncmp.lt p1, %%pe, %d\n",
                      addresses[random_word(random) % 3],
                      2048 + size * (int)random_between(random, 0, 3), count, row_stride,
                      column_stride, step, random_stride(random, size, 4),
                      (int)random_between(random, 0, n * n));
    if (random_word(random) % 2) // the translator then sees the registers' values
        isa_buffer_printf(body, "br 1f\n1:\n");
    if (random_word(random) % 4 == 0)
        isa_buffer_printf(body, "mov s7, %u\ndma.in ocm[s7], input[0], 5\n", core->ocm_bytes / 2);
    isa_buffer_printf(body, "%s %s.tile.%s %s\n", guards[random_word(random) % ISA_COUNT(guards)],
                      stores ? "st" : "ld", type->text, forms[form][stores]);
}

Test(engines, tiles_of_every_shape_agree) {
    struct random random = {1};
    for (unsigned target = 0; target < TEST_TARGETS; target++) {
        struct machine row[ENGINES];
        open_row(row, test_targets[target]);
        unsigned tiles = target == 0 ? 1500 : target == 1 ? 400 : 40, ended = 0;
        for (unsigned i = 0; i < tiles; i++) {
            struct isa_buffer body = {0};
            add_random_tile(&body, &random, row[0].device->cores);
            ended += agree(row, &body);
            isa_buffer_free(&body);
        }
        cr_expect(ended > tiles / 2 && ended < tiles, "%u of %u ended", ended, tiles);
        close_row(row);
    }
}

// s0 is a slot of OCM, s1 a place near it, and s2 a place in a tensor, up to its very end.
static void add_stream_step(struct isa_buffer *body, struct random *random, uint32_t slot_bytes) {
    static const char *const uses[] = {"ld.tile.u32 lrm[8], ocm[s0], s6, s3, s4, s5",
                                       "@p0 ld.tile.u32 lrm[16], ocm[s0], s6, s3, s4, s5",
                                       "ld.tile.u8 lrm[25], ocm[s0], 8, 8",
                                       "ld.tile.u32 lrm[40], ocm[s1], 1, 4",
                                       "ld.tile.u16 v1, ocm[s1]",
                                       "@p1 st.tile.u8 ocm[s1], v2",
                                       "ld.u32 s7, ocm[s1]\nadd s8, s8, s7",
                                       "st.u32 ocm[s1], s8",
                                       "mac.i8.i8 v2, lrm[8], ocm[s1], 40",
                                       "dma.out state[s2], ocm[s1], 100\ndma.wait",
                                       "dma.in ocm[s1], state[s2], 100\ndma.wait",
                                       "dma.in ocm[s1], input[s2], s4, s4, s3, s4\ndma.wait"};
    int64_t slot = random_between(random, 0, 5) * slot_bytes,
            last = RANDOM_TENSOR_BYTES - slot_bytes;
    isa_buffer_printf(body, "mov s0, %u\nmov s2, %u\ndma.in ocm[s0], %s[s2], %u\ndma.wait\n",
                      (uint32_t)slot,
                      (uint32_t)(random_word(random) % 8 ? random_between(random, 0, last) : last),
                      random_word(random) % 2 ? "input" : "state", slot_bytes);
    for (uint32_t count = random_word(random) % 4; count; count--)
        isa_buffer_printf(
            body, "mov s1, %u\n%s\nmac.u8.i8 v3, lrm[0], lrm[3], 48\nadd v3, v3, v1\n",
            4 * (uint32_t)random_between(random, 0, (slot + slot_bytes) / 4),
            uses[random_word(random) % (random_word(random) % 2 ? 3 : ISA_COUNT(uses))]);
}

// The fast engines load such tiles straight from DDR, and copy to OCM only what something else
// reads.
Test(engines, transfers_on_their_way_to_lrm_agree) {
    struct random random = {1};
    for (unsigned target = 0; target < 2; target++) {
        struct machine row[ENGINES];
        open_row(row, test_targets[target]);
        const uint32_t n = row[0].device->cores->n;
        for (unsigned i = 0; i < 100; i++) {
            struct isa_buffer body = {0};
            isa_buffer_printf(&body, "mov s3, %u\nmov s4, 4\nmov s5, %u\nmov s6, 2\nloop 4\n",
                              4 * n, 4 * n * n);
            for (unsigned step = 0; step < 8; step++)
                add_stream_step(&body, &random, 8 * n * n + 64 * (random_word(&random) % 2));
            isa_buffer_printf(&body, "endloop\n");
            cr_assert(agree(row, &body), "%s", row[0].error.message);
            isa_buffer_free(&body);
        }
        close_row(row);
    }
}
