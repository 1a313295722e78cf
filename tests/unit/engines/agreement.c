// Random programs, started from random registers and memory, end the same on every engine.
// EPU_RANDOM_PROGRAMS sets how many there are, and EPU_RANDOM_SEED the first.
#include "asm/asm.h"
#include "emu/fast/fast.h"
#include "emu/launch.h"
#include "tests/support/support.h"
#include "tests/unit/engines/machine.h"

#include <stdlib.h>

enum { MACHINES = TEST_TARGETS + 1 }; // the last has two cores

static epu_program *run(struct machine *machine, const struct isa_buffer *binary, uint64_t seed) {
    epu_program *program = machine_run(machine, binary, seed);
    cr_assert_not_null(program, "%s", machine->error.message);
    return program;
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static struct asm_output assemble(const struct isa_buffer *source) {
    struct asm_input input = {"random.s", source->data, source->size};
    struct asm_output output;
    bool built =
        asm_build(&input, 1, &(struct asm_options){.no_libc = true, .no_warnings = true}, &output);
    cr_assert(built, "%s", output.messages.data);
    return output;
}

// Nearly all are for one `nano` core: the other machines take much longer on the reference engine.
static unsigned machine_for(uint64_t seed) {
    return seed % 128 == 1 ? 2 : seed % 32 == 2 ? 1 : seed % 32 == 3 ? TEST_TARGETS : 0;
}

Test(engines, random_programs_end_the_same) {
    static struct machine machines[MACHINES][ENGINES];
    for (unsigned i = 0; i < MACHINES * ENGINES; i++)
        cr_assert(machine_open(&machines[i / ENGINES][i % ENGINES],
                               test_targets[i / ENGINES % TEST_TARGETS],
                               1 + i / ENGINES / TEST_TARGETS, machine_engines[i % ENGINES]));

    uint64_t first = setting("EPU_RANDOM_SEED", 0), count = setting("EPU_RANDOM_PROGRAMS", 3000);
    uint64_t outcomes[EPU_CHECK_FAILED] = {0}, translated = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct isa_buffer source = {0};
        random_program(seed, &source);
        struct asm_output output = assemble(&source);
        struct machine *row = machines[machine_for(seed)];
        epu_program *expected = run(&row[0], &output.binary, seed);
        outcomes[row[0].error.status]++;
        for (unsigned engine = 1; engine < ENGINES; engine++) {
            epu_program *program = run(&row[engine], &output.binary, seed);
            const char *what = machine_difference(&row[0], &row[engine]);
            if (what) {
                isa_buffer_free(&source);
                asm_disassemble(output.binary.data, output.binary.size, "random", &source, NULL);
                cr_assert_fail("seed %lu, engine %d: %s differ\n%s\n%s\n%s", seed,
                               machine_engines[engine], what, row[0].error.message,
                               row[engine].error.message, source.data);
            }
            enum emu_translation translation = emu_fast_translation(row[engine].device->cores);
            cr_assert_neq(translation, EMU_TRANSLATOR_GAVE_UP, "seed %lu", seed);
            translated += translation == EMU_TRANSLATING;
            epu_unload(program);
        }
        epu_unload(expected);
        asm_output_free(&output);
        isa_buffer_free(&source);
    }
    // The programs must reach their ends, traps and the cycle limit, or they test too little.
    cr_log_info("%lu ended, %lu trapped, %lu reached the cycle limit", outcomes[EPU_OK],
                outcomes[EPU_TRAPPED], outcomes[EPU_CYCLE_LIMIT]);
#ifdef EMU_HAS_TRANSLATOR
    cr_log_info("%lu were translated", translated);
    cr_expect(!__builtin_cpu_supports("avx2") || translated >= count * 3 / 4, "only %lu",
              translated);
#else
    cr_expect_eq(translated, 0);
#endif
    cr_expect_geq(outcomes[EPU_OK], count / 3);
    cr_expect_geq(outcomes[EPU_TRAPPED], count / 20);
    cr_expect_geq(outcomes[EPU_CYCLE_LIMIT], count / 100);
    for (unsigned i = 0; i < MACHINES * ENGINES; i++)
        machine_close(&machines[i / ENGINES][i % ENGINES]);
}

static struct isa_program *read_program(const struct asm_output *output) {
    struct isa_program *program =
        isa_program_read(output->binary.data, output->binary.size, "random", NULL);
    cr_assert_not_null(program);
    return program;
}

Test(engines, random_programs_disassemble_to_the_same_words) {
    for (uint64_t seed = 0; seed < setting("EPU_RANDOM_PROGRAMS", 3000); seed++) {
        struct isa_buffer source = {0}, text = {0};
        random_program(seed, &source);
        struct asm_output original = assemble(&source);
        cr_assert(
            asm_disassemble(original.binary.data, original.binary.size, "random", &text, NULL));
        struct asm_output again = assemble(&text);
        struct isa_program *a = read_program(&original), *b = read_program(&again);
        cr_assert(a->code_words == b->code_words &&
                      memcmp(a->code, b->code, a->code_words * ISA_WORD_BYTES) == 0,
                  "seed %lu:\n%s", seed, text.data);
        isa_program_free(a);
        isa_program_free(b);
        asm_output_free(&original);
        asm_output_free(&again);
        isa_buffer_free(&source);
        isa_buffer_free(&text);
    }
}
