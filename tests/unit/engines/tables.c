// The fast engine copies look-up tables that are the same in all PEs, does dot products early, and
// leaves out the checks of indices that it can bound. Random programs seldom try those hard enough.
#include "asm/asm.h"
#include "emu/fast/fast.h"
#include "emu/machine/device.h"
#include "tests/support/support.h"
#include "tests/unit/engines/machine.h"

#define ANY_OF(random, choices) (choices)[random_word(random) % ISA_COUNT(choices)]

typedef void body_writer(struct random *random, struct isa_buffer *source);

// The body runs in a loop, after a broadcast to all of LRM. v0 changes in each turn, and s20 counts
// the turns in words.
static struct asm_output assemble_around(body_writer *write_body, uint64_t seed,
                                         struct isa_buffer *source) {
    isa_buffer_printf(
        source,
        ".kernel tables\n.in input, u8[%d]\n.inout state, u8[%d]\n"
        "mov s2, 0\nmov s20, 0\nmov s21, 0\nbcast.u32 lrm[0], ocm[s21], 1024\nloop 6\n",
        RANDOM_TENSOR_BYTES, RANDOM_TENSOR_BYTES);
    write_body(&(struct random){seed}, source);
    isa_buffer_printf(source,
                      "mad v0, v0, 1664525, v9\nadd s20, s20, 4\nendloop\nhalt\n.endkernel\n");
    struct asm_input input = {"tables.s", source->data, source->size};
    struct asm_output output;
    cr_assert(
        asm_build(&input, 1, &(struct asm_options){.no_libc = true, .no_warnings = true}, &output),
        "%s", output.messages.data);
    return output;
}

// Returns how many of the programs ran to their end.
static uint64_t compare_programs(const char *target, body_writer *write_body, uint64_t count) {
    static const epu_engine engines[] = {EPU_ENGINE_REFERENCE, EPU_ENGINE_FAST,
                                         EPU_ENGINE_FAST_AVX2};
    struct machine row[ISA_COUNT(engines)];
    for (size_t i = 0; i < ISA_COUNT(row); i++)
        cr_assert(machine_open(&row[i], target, 1, engines[i]));
    uint64_t ended = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        struct isa_buffer source = {0};
        struct asm_output output = assemble_around(write_body, seed, &source);
        for (size_t i = 0; i < ISA_COUNT(row); i++) {
            epu_program *program = machine_run(&row[i], &output.binary, seed);
            cr_assert_not_null(program, "%s", row[i].error.message);
            const char *what = machine_difference(&row[0], &row[i]);
            cr_assert_null(what, "seed %lu, engine %d: %s differ\n%s", seed, engines[i], what,
                           source.data);
            cr_assert_neq(emu_fast_translation(row[i].device->cores), EMU_TRANSLATOR_GAVE_UP);
            epu_unload(program);
        }
        ended += row[0].error.status == EPU_OK;
        asm_output_free(&output);
        isa_buffer_free(&source);
    }
    for (size_t i = 0; i < ISA_COUNT(row); i++)
        machine_close(&row[i]);
    return ended;
}

static void write_look_up(struct random *random, struct isa_buffer *source) {
    static const char *const types[] = {"u8", "i8", "u16", "i16", "u32"};
    uint32_t type = random_word(random) % ISA_COUNT(types), size = 1u << type / 2;
    uint32_t most = random_word(random) % 4 ? 1024 / size : 600,
             entries = 1 + random_word(random) % most;
    // The translator can bound the first kind of index, and not the second.
    if (random_word(random) % 2)
        isa_buffer_printf(source, "extu v1, v0, 12, 10\nminu v1, v1, %u\n", entries - 1);
    else
        isa_buffer_printf(source, "mulhu v1, v0, %u\n", entries);
    const char *guard = random_word(random) % 4 ? "" : "@!p1";
    uint32_t address = random_word(random) % 40 * size, step = random_word(random) % 4;
    if (random_word(random) % 2)
        isa_buffer_printf(source, "%s ld.table.%s v2, lrm[%u], v1, %u\n", guard, types[type],
                          address, entries);
    else // the table may move in each turn, by a part of a word too
        isa_buffer_printf(
            source,
            "mul s2, s20, %u\nshr s2, s2, 1\nadd s2, s2, %u\n%s ld.table.%s v2, lrm[s2], v1, %u\n",
            size == 4 ? step * 50 : step, address, guard, types[type], entries);
    isa_buffer_printf(source, "mad v9, v9, 3, v2\n");
}

static void write_look_ups_and_stores(struct random *random, struct isa_buffer *source) {
    static const char *const stores[] = {
        "st.u32 lrm[40], s20",
        "st.u32 lrm[s20 + 300], s20",
        "st.u8 lrm[s20 + 700], v0",
        "st.u32 lrm[3500], v0",
        "cmp.eq p2, %pe, 37\n@p2 st.u16 lrm[s20 + 260], v0",
        "cmp.ge p2, %pe, 64\n@p2 bcast.u32 lrm[200], ocm[s20], 100",
        "bcast.u32 lrm[0], ocm[s20], 1024",
        "bcast.u32 lrm[s20], ocm[s21], 100",
        "and v3, v0, 255\nst.table.u32 lrm[0], v3, 256, v0",
        "mov v3, 8\ngather.u32 lrm[s20 + 200], ocm[v3 + s20]",
        "ld.tile.u32 lrm[256], ocm[s20], 20, 0",
        "region \"between\"\nendregion \"between\"",
        "cmp.eq p2, %zero, s20\n@p2 st.u32 lrm[100], v0"};
    for (unsigned i = 0; i < 3; i++) {
        write_look_up(random, source);
        // A store that runs only in the fourth turn is never hot, and so is interpreted.
        if (random_word(random) % 3 == 0)
            isa_buffer_printf(source, "br.ne s20, 12, over_%u\n", i);
        isa_buffer_printf(source, "%s\nover_%u:\n", ANY_OF(random, stores), i);
    }
}

Test(tables, look_ups_see_every_store) {
    cr_expect_geq(compare_programs("nano", write_look_ups_and_stores, 250), 200);
    cr_expect_geq(compare_programs("perform", write_look_ups_and_stores, 50), 40);
}

// The last step leaves an index in v1, which may well lie just outside the table.
static void write_doubtful_index(struct random *random, struct isa_buffer *source) {
    static const char *const steps[] = {
        "and v1, v1, 15",    "and v1, v1, v2",     "and v2, v0, 3",      "shr v1, v1, 28",
        "shr v2, v1, 29",    "shr v1, v1, 1",      "shr v1, v1, v2",     "extu v1, v1, 29, 8",
        "extu v1, v1, 2, 4", "minu v1, v1, 16",    "min v1, v1, 15",     "min v1, v1, v2",
        "max v1, v1, 0",     "max v1, v1, v2",     "satu v1, v1, 4",     "satu v1, v1, v2",
        "add v1, v1, 1",     "add v1, v1, -1",     "add v1, v1, v2",     "mad v1, v1, 2, v2",
        "mad v1, v2, v2, 7", "ld.u8 v1, lrm[s20]", "ld.i8 v1, lrm[s20]", "sub v1, v1, 1"};
    static const uint32_t entries[] = {3, 7, 8, 15, 16, 17, 18, 19, 31, 33, 34, 255, 256};
    isa_buffer_printf(source, "mov v1, v0\n");
    for (uint32_t count = 1 + random_word(random) % 5; count; count--) {
        isa_buffer_printf(source, "%s ", random_word(random) % 6 ? "" : "@p0");
        isa_buffer_printf(source, "%s\n", ANY_OF(random, steps));
    }
    isa_buffer_printf(source, "ld.table.u32 v9, lrm[0], v1, %u\n", ANY_OF(random, entries));
}

Test(tables, an_index_outside_the_table_traps_however_it_was_made) {
    enum { PROGRAMS = 800 };
    uint64_t ended = compare_programs("nano", write_doubtful_index, PROGRAMS);
    cr_expect(ended > PROGRAMS / 5 && ended < PROGRAMS * 4 / 5, "%lu ended", ended);
}

// Long dot products of one run of LRM, whose next run of OCM the fast engine guesses, with whatever
// could make the guess stale between them. s2 steps through OCM.
static void write_dot_products(struct random *random, struct isa_buffer *source) {
    static const char *const types[] = {"i8.i8", "i8.u8", "u8.i8", "u8.u8"};
    static const char *const upsets[] = {"st.u32 lrm[40], v0",
                                         "@p0 st.u8 lrm[s20 + 300], v0",
                                         "and v3, v0, 63\nst.table.u32 lrm[0], v3, 64, v0",
                                         "bcast.u32 lrm[16], ocm[s20], 10",
                                         "ld.tile.u32 lrm[256], ocm[s20], 2, 4",
                                         "mov v3, 8\ngather.u32 lrm[s20 + 200], ocm[v3 + s20]",
                                         "st.u8 ocm[s2 + 77], s2",
                                         "dma.in ocm[s2], input[s20], 64\ndma.wait",
                                         "add s2, s2, 4",
                                         "mac.u8.i8 v4, lrm[4], ocm[s2], 600",
                                         "@p1 mac.i8.i8 v4, lrm[0], ocm[s2], 700"};
    const char *type = ANY_OF(random, types);
    uint32_t count = random_word(random) % 2 ? 700 : 520 + random_word(random) % 1600;
    isa_buffer_printf(source, "mov s3, %u\nst.u32 lrm[8], v0\n", count);
    for (unsigned i = 0; i < 8; i++) {
        isa_buffer_printf(source, "%s.%s v2, lrm[0], ocm[s2], s3\nmad v9, v9, 3, v2\n",
                          i % 2 ? "mac" : "dot",
                          random_word(random) % 16 ? type : ANY_OF(random, types));
        isa_buffer_printf(source, "add s2, s2, 301\n%s\n",
                          random_word(random) % 3 ? "" : ANY_OF(random, upsets));
    }
}

Test(tables, dot_products_that_were_done_early_see_every_store) {
    cr_expect_geq(compare_programs("nano", write_dot_products, 40), 30);
    cr_expect_geq(compare_programs("perform", write_dot_products, 4), 3);
}
