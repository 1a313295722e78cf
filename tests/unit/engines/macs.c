// Dot products whose runs are longer than those of the random programs, or hold the extreme values
// that the host's 16-bit sums could overflow on.
#include "asm/asm.h"
#include "tests/support/support.h"
#include "tests/unit/engines/machine.h"

static void expect_agreement(struct machine *row, const struct isa_buffer *body) {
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
        cr_assert_eq(row[engine].error.status, EPU_OK, "%s", row[engine].error.message);
        cr_assert_null(machine_difference(&row[0], &row[engine]), "engine %d:\n%s",
                       machine_engines[engine], source.data);
        epu_unload(program);
    }
    asm_output_free(&output);
    isa_buffer_free(&source);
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
    for (unsigned engine = 0; engine < ENGINES; engine++)
        cr_assert(machine_open(&row[engine], "nano", 1, machine_engines[engine]));
    const struct isa_suffixes *set = &isa_suffix_sets[ISA_SUFFIXES_MAC];
    for (const struct isa_suffix *types = set->list; types < set->list + set->count; types++) {
        struct isa_buffer body = {0};
        add_products(&body, types, 4080);
        expect_agreement(row, &body);
        for (size_t i = 0; i < ISA_COUNT(fillings) * ISA_COUNT(fillings); i++) {
            body.size = 0;
            isa_buffer_printf(&body,
                              "mov v31, %s\nst.tile.u32 ocm[0], v31\nmov v31, %s\n"
                              ".rept 16, i\nst.u32 lrm[4 * i], v31\n.endr\n",
                              fillings[i % ISA_COUNT(fillings)], fillings[i / ISA_COUNT(fillings)]);
            add_products(&body, types, 40);
            expect_agreement(row, &body);
        }
        isa_buffer_free(&body);
    }
    for (unsigned engine = 0; engine < ENGINES; engine++)
        machine_close(&row[engine]);
}
