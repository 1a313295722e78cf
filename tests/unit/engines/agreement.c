// Programs, started from random registers and memory, end the same on every engine.
// EPU_RANDOM_PROGRAMS sets how many random ones there are, and EPU_RANDOM_SEED the first.
#include "asm/asm.h"
#include "emu/check/check.h"
#include "emu/fast/engines.h"
#include "emu/fast/fast.h"
#include "emu/launch.h"
#include "tests/support/support.h"
#include "tests/unit/engines/machine.h"
#include "tools/profile/profile.h"

#include <stdlib.h>

#ifdef EMU_HAS_TRANSLATOR
enum { HAS_TRANSLATOR = 1 };
#else
enum { HAS_TRANSLATOR = 0 };
#endif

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

// Of every 512 batches, so many run on each. The larger machines take much longer on the reference
// engine, and filling and comparing a whole LRM takes longer than most programs do.
static const struct {
    unsigned batches;
    const char *target;
    uint32_t cores, lrm_bytes;
} machine_kinds[] = {
    {1, "ultra", 1, ISA_LRM_BYTES}, {6, "perform", 1, ISA_LRM_BYTES}, {6, "nano", 2, ISA_LRM_BYTES},
    {32, "nano", 1, ISA_LRM_BYTES}, {467, "nano", 1, 1024},
};

enum { KINDS = ISA_COUNT(machine_kinds) };

static size_t kind_for(uint64_t batch) {
    size_t kind = 0;
    for (unsigned place = batch % 512; place >= machine_kinds[kind].batches; kind++)
        place -= machine_kinds[kind].batches;
    return kind;
}

static void open_with_blank_kernels(struct machine machines[KINDS][ENGINES]) {
    struct isa_buffer source = {0};
    random_program_blank(&source);
    struct asm_output blank = assemble(&source);
    for (size_t kind = 0; kind < KINDS; kind++) {
        struct isa_machine description = *isa_machine_preset(machine_kinds[kind].target);
        description.cores = machine_kinds[kind].cores;
        description.lrm_bytes = machine_kinds[kind].lrm_bytes;
        for (unsigned engine = 0; engine < ENGINES; engine++) {
            struct machine *machine = &machines[kind][engine];
            cr_assert(machine_open_as(machine, description, machine_engines[engine]));
            cr_assert(
                epu_load(machine->device, blank.binary.data, blank.binary.size, "random", NULL));
        }
    }
    asm_output_free(&blank);
    isa_buffer_free(&source);
}

static void fail_for(uint64_t seed, const struct machine *row, unsigned engine, const char *what) {
    struct isa_buffer source = {0}, text = {0};
    random_program_for(seed, row->device->machine.lrm_bytes, &source);
    struct asm_output output = assemble(&source);
    asm_disassemble(output.binary.data, output.binary.size, "random", &text, NULL);
    cr_assert_fail("seed %lu, engine %d: %s differ\n%s\n%s\n%s", seed, machine_engines[engine],
                   what, row[0].error.message, row[engine].error.message, text.data);
}

static void compare_batch(struct machine *row, uint64_t first, uint64_t *outcomes) {
    static struct random_batch batch;
    random_batch(first, row->device->machine.lrm_bytes, &batch);
    for (unsigned engine = 0; engine < ENGINES; engine++)
        cr_assert(machine_load_batch(&row[engine], &batch), "%s", row[engine].error.message);
    for (size_t i = 0; i < RANDOM_BATCH; i++) {
        for (unsigned engine = 0; engine < ENGINES; engine++) {
            const char *what = !machine_run_at(&row[engine], batch.starts[i], first + i) ? "starts"
                               : engine ? machine_difference(&row[0], &row[engine])
                                        : NULL;
            if (what)
                fail_for(first + i, row, engine, what);
        }
        outcomes[row[0].error.status]++;
    }
    for (unsigned engine = 0; engine < ENGINES; engine++)
        cr_assert_eq(emu_fast_translation(row[engine].device->cores),
                     HAS_TRANSLATOR && emu_engine_translates(machine_engines[engine])
                         ? EMU_TRANSLATING
                         : EMU_NOT_TRANSLATING,
                     "from seed %lu", first);
}

// It takes whole batches, so a seed meets the same machine and neighbours in any run.
Test(engines, random_programs_end_the_same) {
    static struct machine machines[KINDS][ENGINES];
    open_with_blank_kernels(machines);
    uint64_t first = setting("EPU_RANDOM_SEED", 0),
             end = first + setting("EPU_RANDOM_PROGRAMS", 3000);
    uint64_t outcomes[EPU_CHECK_FAILED] = {0}, count = 0;
    for (uint64_t batch = first / RANDOM_BATCH; batch * RANDOM_BATCH < end; batch++) {
        compare_batch(machines[kind_for(batch)], batch * RANDOM_BATCH, outcomes);
        count += RANDOM_BATCH;
    }
    // The programs must reach their ends, traps and the cycle limit, or they test too little.
    cr_log_info("%lu ended, %lu trapped, %lu reached the cycle limit; %s AVX-512", outcomes[EPU_OK],
                outcomes[EPU_TRAPPED], outcomes[EPU_CYCLE_LIMIT],
                emu_engine_vectors(EPU_ENGINE_FAST) == EMU_AVX512 ? "with" : "without");
    cr_expect_geq(outcomes[EPU_OK], count / 3);
    cr_expect_geq(outcomes[EPU_TRAPPED], count / 20);
    cr_expect_geq(outcomes[EPU_CYCLE_LIMIT], count / 100);
    for (unsigned i = 0; i < KINDS * ENGINES; i++)
        machine_close(&machines[i / ENGINES][i % ENGINES]);
}

static struct isa_machine random_machine(struct random *random, uint32_t side) {
    struct isa_machine machine = isa_nano;
    uint32_t most_banks = side > 16 ? 24 : random_word(random) % 2 ? 16 : 256;
    machine.side = side;
    machine.macs = 4u << random_between(random, 0, 6);
    machine.lrm_bytes = random_word(random) % 2 && side <= 16
                            ? 1024u << random_between(random, 0, 6)
                            : random_between(random, 4, most_banks) * ISA_LRM_BANK_BYTES;
    machine.cores = side > 8 || random_word(random) % 4 ? 1 : random_between(random, 2, 5);
    machine.dma_port_bytes = random_between(random, 1, 100);
    machine.ddr_bytes_per_second /= random_between(random, 1, 20);
#define X(name, figure, least, greatest)                                                           \
    machine.costs.name =                                                                           \
        random_between(random, least, 2 * (figure) < (greatest) ? 2 * (figure) : (greatest));
    ISA_MACHINE_COSTS(X)
#undef X
    return machine;
}

// Returns how many of them ran to their end. The last engine runs under the checker.
static uint64_t compare_on(struct isa_machine description, uint64_t first, uint64_t count) {
    struct machine row[ENGINES];
    for (unsigned engine = 0; engine < ENGINES; engine++)
        cr_assert(machine_open_as(&row[engine], description, machine_engines[engine]));
    struct emu_checker *checker = emu_checker_new(row[ENGINES - 1].device);
    uint64_t ended = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct isa_buffer source = {0};
        random_program_for(seed, description.lrm_bytes, &source);
        struct asm_output output = assemble(&source);
        for (unsigned engine = 0; engine < ENGINES; engine++) {
            run(&row[engine], &output.binary, seed);
            const char *what = engine ? machine_difference(&row[0], &row[engine]) : NULL;
            cr_assert_null(what, "seed %lu, side %u, LRM %u, engine %d: %s differ", seed,
                           description.side, description.lrm_bytes, machine_engines[engine], what);
            cr_assert_neq(emu_fast_translation(row[engine].device->cores), EMU_TRANSLATOR_GAVE_UP);
        }
        ended += row[0].error.status == EPU_OK;
        asm_output_free(&output);
        isa_buffer_free(&source);
    }
    emu_checker_free(checker);
    for (unsigned engine = 0; engine < ENGINES; engine++)
        machine_close(&row[engine]);
    return ended;
}

// EPU_RANDOM_MACHINES sets how many. The larger arrays come seldom and run few programs.
Test(engines, random_programs_end_the_same_on_random_machines) {
    static const uint32_t sides[] = {4, 8, 4, 8, 4, 16, 4, 8, 4, 8, 4, 32, 4, 8, 4, 16, 8, 64};
    uint64_t first = setting("EPU_RANDOM_SEED", 0), programs = 0, ended = 0;
    uint64_t count = setting("EPU_RANDOM_MACHINES", 2 * ISA_COUNT(sides));
    for (uint64_t index = first; index < first + count; index++) {
        struct isa_machine machine =
            random_machine(&(struct random){index}, sides[index % ISA_COUNT(sides)]);
        uint64_t here = machine.side <= 8 ? 12 : 3;
        ended += compare_on(machine, index * 12, here);
        programs += here;
    }
    cr_log_info("%lu of %lu programs ended", ended, programs);
    cr_expect_geq(ended, programs / 3);
}

// Under the checker alone, the fast engine still times by blocks.
Test(engines, random_programs_get_the_same_findings) {
    struct machine machines[2];
    struct emu_checker *checkers[2];
    for (unsigned i = 0; i < 2; i++) {
        cr_assert(machine_open(&machines[i], "nano", 1, machine_engines[i]));
        checkers[i] = emu_checker_new(machines[i].device);
    }
    size_t findings = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct isa_buffer source = {0};
        random_program(seed, &source);
        struct asm_output output = assemble(&source);
        epu_program *expected = run(&machines[0], &output.binary, seed);
        epu_program *program = run(&machines[1], &output.binary, seed);
        cr_assert_null(machine_difference(&machines[0], &machines[1]), "seed %lu", seed);
        size_t count = 0;
        for (const struct emu_finding *a; (a = emu_checker_finding(checkers[0], count)); count++) {
            const struct emu_finding *b = emu_checker_finding(checkers[1], count);
            cr_assert(b && a->place.code_address == b->place.code_address &&
                          a->place.pe == b->place.pe && a->times == b->times &&
                          strcmp(a->place.detail, b->place.detail) == 0,
                      "seed %lu: %s", seed, a->place.detail);
        }
        cr_assert_null(emu_checker_finding(checkers[1], count), "seed %lu", seed);
        findings += count;
        epu_unload(expected);
        epu_unload(program);
        asm_output_free(&output);
        isa_buffer_free(&source);
    }
    cr_expect_gt(findings, 1000);
    for (unsigned i = 0; i < 2; i++) {
        emu_checker_free(checkers[i]);
        machine_close(&machines[i]);
    }
}

static void append_reports(struct profile *profile, struct isa_buffer *text) {
    cr_assert(profile_finish(profile));
    profile_append_json(profile, text);
    profile_append_report(profile, text);
}

// The reference engine shows the profiler each instruction, and the others whole blocks. Several
// programs share a profile, so that the timeline's buckets grow wider than a block.
Test(engines, random_programs_get_the_same_profile) {
    enum { PROFILES = 6, PROGRAMS = 60, PROFILED_ENGINES = 4 };
    for (uint64_t first = 0; first < PROFILES * PROGRAMS; first += PROGRAMS) {
        struct isa_buffer texts[PROFILED_ENGINES] = {0};
        for (unsigned engine = 0; engine < PROFILED_ENGINES; engine++) {
            struct machine machine;
            cr_assert(machine_open(&machine, "nano", first ? 1 : 2, machine_engines[engine]));
            struct profile *profile = profile_new(machine.device, "nano");
            for (uint64_t seed = first; seed < first + PROGRAMS; seed++) {
                struct isa_buffer source = {0};
                random_program(seed, &source);
                struct asm_output output = assemble(&source);
                epu_unload(run(&machine, &output.binary, seed));
                asm_output_free(&output);
                isa_buffer_free(&source);
            }
            append_reports(profile, &texts[engine]);
            size_t same = 0;
            while (same < texts[0].size && texts[0].data[same] == texts[engine].data[same])
                same++;
            cr_assert_eq(same, texts[engine].size, "from seed %lu, engine %d:\n%.200s\n%.200s",
                         first, machine_engines[engine], texts[0].data + same,
                         texts[engine].data + same);
            profile_free(profile);
            machine_close(&machine);
        }
        for (unsigned engine = 0; engine < PROFILED_ENGINES; engine++)
            isa_buffer_free(&texts[engine]);
    }
}

// Random addresses seldom fall exactly on the edge of a transfer or of OCM, where the quick checks
// could be one out. The transfer's bytes are not whole words.
enum { MOVING = 1025, MOVING_END = MOVING + 5 };

static const struct {
    const char *text; // of an access at s0, in which PE i has the offset v0 = i x size
    uint32_t size, bytes;
    bool writes;
} accesses[] = {
    {"ld.u8 s1, ocm[s0]", 1, 1, false},
    {"ld.i32 s1, ocm[s0]", 4, 4, false},
    {"st.u16 ocm[s0], s1", 2, 2, true},
    {"ld.tile.i8 v1, ocm[s0]", 1, 64, false},
    {"ld.tile.i32 v1, ocm[s0]", 4, 256, false},
    {"st.tile.u8 ocm[s0], v1", 1, 64, true},
    {"st.tile.u16 ocm[s0], v1", 2, 128, true},
    {"gather.i8 v1, ocm[v0 + s0]", 1, 64, false},
    {"gather.u16 lrm[6], ocm[v0 + s0]", 2, 128, false},
    {"@p0 gather.i32 v1, ocm[v0 + s0]", 4, 12, false},
    {"@!p1 gather.u16 v1, ocm[v0 + s0]", 2, 6, false},
    {"scatter.u8 ocm[v0 + s0], v1", 1, 64, true},
    {"@p0 scatter.i32 ocm[v0 + s0], v1", 4, 12, true},
    {"ld.tile.i16 v1, ocm[s0], 2, 16", 2, 128, false},
    {"st.tile.u16 ocm[s0], v1, 2, 16", 2, 128, true},
};

static void try_access(struct machine *row, size_t which, bool inward, uint32_t address) {
    struct isa_buffer source = {0};
    isa_buffer_printf(&source,
                      ".kernel edge\n.in input, u8[%d]\n.inout state, u8[%d]\n"
                      "mov s0, %u\nmul v0, %%pe, %u\ncmp.lt p0, %%pe, 3\nnot p1, p0\n"
                      "mov s2, %d\n%s, %d\n%s\nhalt\n.endkernel\n",
                      RANDOM_TENSOR_BYTES, RANDOM_TENSOR_BYTES, address, accesses[which].size,
                      MOVING, inward ? "dma.in ocm[s2], input[0]" : "dma.out state[0], ocm[s2]",
                      MOVING_END - MOVING, accesses[which].text);
    struct asm_output output = assemble(&source);
    uint32_t end = address + accesses[which].bytes;
    bool meets = address < MOVING_END && end > MOVING && (inward || accesses[which].writes);
    bool traps = meets || end > RANDOM_OCM_BYTES || address % accesses[which].size;
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        run(&row[engine], &output.binary, 1);
        cr_assert_eq(row[engine].error.status, traps ? EPU_TRAPPED : EPU_OK, "engine %d:\n%s",
                     machine_engines[engine], source.data);
        cr_assert_null(machine_difference(&row[0], &row[engine]), "%s", source.data);
    }
    asm_output_free(&output);
    isa_buffer_free(&source);
}

Test(engines, accesses_trap_exactly_at_the_edges) {
    struct machine row[ENGINES];
    for (size_t which = 0; which < ISA_COUNT(accesses); which++) {
        for (unsigned engine = 0; engine < ENGINES; engine++)
            cr_assert(machine_open(&row[engine], "nano", 1, machine_engines[engine]));
        const uint32_t bytes = accesses[which].bytes;
        const uint32_t edges[] = {MOVING - bytes, MOVING_END, RANDOM_OCM_BYTES - bytes};
        for (size_t edge = 0; edge < ISA_COUNT(edges); edge++)
            for (uint32_t address = edges[edge] - 4; address <= edges[edge] + 4; address++)
                for (unsigned inward = 0; inward < 2; inward++)
                    try_access(row, which, inward, address);
        for (unsigned engine = 0; engine < ENGINES; engine++)
            machine_close(&row[engine]);
    }
}

// Translated code keeps such values in host registers, and a turn leaves them shuffled.
Test(engines, scalar_loops_hand_their_values_to_the_next_turn) {
    struct machine row[ENGINES];
    for (unsigned engine = 0; engine < ENGINES; engine++)
        cr_assert(machine_open(&row[engine], "nano", 1, machine_engines[engine]));
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct random random = {seed};
        struct isa_buffer source = {0};
        isa_buffer_printf(&source, ".kernel turns\n.in input, u8[%d]\n.inout state, u8[%d]\n%s\n",
                          RANDOM_TENSOR_BYTES, RANDOM_TENSOR_BYTES,
                          seed % 2 ? "loop 5" : "mov s9, 5\nagain:");
        for (uint64_t i = 0, registers = 3 + seed % 5; i < 8; i++) {
            uint64_t word = random_word(&random);
            isa_buffer_printf(&source, "add s%lu, s%lu, s%lu\n", word % registers,
                              (word >> 8) % registers, (word >> 16) % registers);
        }
        isa_buffer_printf(&source, "%s\nhalt\n.endkernel\n",
                          seed % 2 ? "endloop" : "sub s9, s9, 1\nbr.ne s9, 0, again");
        struct asm_output output = assemble(&source);
        for (unsigned engine = 0; engine < ENGINES; engine++) {
            epu_program *program = run(&row[engine], &output.binary, 1);
            cr_assert_eq(row[engine].error.status, EPU_OK, "%s", source.data);
            cr_assert_null(machine_difference(&row[0], &row[engine]), "%s", source.data);
            epu_unload(program);
        }
        asm_output_free(&output);
        isa_buffer_free(&source);
    }
    for (unsigned engine = 0; engine < ENGINES; engine++)
        machine_close(&row[engine]);
}

static struct isa_program *read_program(const struct asm_output *output) {
    struct isa_program *program =
        isa_program_read(output->binary.data, output->binary.size, "random", NULL);
    cr_assert_not_null(program);
    return program;
}

Test(engines, random_programs_disassemble_to_the_same_words) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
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
