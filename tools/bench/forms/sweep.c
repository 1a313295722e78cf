// Looks for cliffs. Times every form of every instruction, in every variation and on every target,
// and compares the time for each element with that of two siblings: the same form without the
// variation, and the plainest form of its family.
//
// Usage: bench-forms [TEXT]   Prints a table of the families, or all forms whose names hold TEXT.
#include "asm/asm.h"
#include "emu/inspect.h"
#include "isa/machine.h"
#include "isa/support/seconds.h"
#include "tools/bench/command.h"
#include "tools/bench/forms/trial.h"

#include <epu.h>
#include <math.h>
#include <string.h>

enum { TARGETS = 3, ROUNDS = 3, WARMING_TURNS = 3 };

static const char *const targets[TARGETS] = {"nano", "perform", "ultra"};
static const double ROUND_SECONDS = 4e-4, CLIFF = 5;

// A form belongs to the first family that `family_of` finds for it.
enum family_name {
    SCALAR,
    SCALAR_DIVIDE,
    CONTROL,
    ALU,
    DIVIDE,
    EXCHANGE,
    VOTE,
    MAC,
    LRM,
    TILE,
    RUN,
    OWN_ADDRESS,
    BROADCAST,
    DMA,
    MARK,
    PRINT,
    FAMILIES
};

static struct family {
    const char *title,
        *plain; // the mnemonic of its plain form, which takes a trial's type if it can
    struct worst {
        double ratio;
        struct isa_buffer name;
    } varied, unvaried;
    double nanoseconds[TARGETS]; // of the plain form
} families[FAMILIES] = {
    [SCALAR] = {.title = "Scalar arithmetic and access", .plain = "ld"},
    [SCALAR_DIVIDE] = {.title = "Scalar divides and conversions", .plain = "div"},
    [CONTROL] = {.title = "Control", .plain = "br"},
    [ALU] = {.title = "Arithmetic and asserts", .plain = "mul"},
    [DIVIDE] = {.title = "Divides", .plain = "div"},
    [EXCHANGE] = {.title = "Across PEs", .plain = "nbr"},
    [VOTE] = {.title = "Votes", .plain = "vote"},
    [MAC] = {.title = "Dot products", .plain = "mac"},
    [LRM] = {.title = "LRM", .plain = "ld"},
    [TILE] = {.title = "Tiles of registers", .plain = "ld.tile"},
    [RUN] = {.title = "Tiles of runs", .plain = "ld.tile"},
    [OWN_ADDRESS] = {.title = "An address for each element", .plain = "gather"},
    [BROADCAST] = {.title = "Broadcasts", .plain = "bcast"},
    [DMA] = {.title = "DMA and barriers", .plain = "dma.in"},
    [MARK] = {.title = "Region marks", .plain = "region"},
    [PRINT] = {.title = "Printing", .plain = "print"},
};

static enum family_name arithmetic_family(const struct isa_form *form) {
    bool converts = strncmp(form->name, "cvt.", 4) == 0;
    if (form->simd)
        return form->cost == ISA_COST_DIVIDE ? DIVIDE : ALU;
    return form->cost == ISA_COST_DIVIDE || converts ? SCALAR_DIVIDE : SCALAR;
}

static enum family_name family_of(struct trial trial) {
    const struct isa_form *form = trial.form;
    enum isa_action action = form->action;
    if (trial.variations & STRIDED || form->cost == ISA_COST_RAU || isa_is_lookup(form))
        return OWN_ADDRESS;
    if (form->cost == ISA_COST_TILE)
        return trial_elements(trial) > 1 ? RUN : TILE;
    if (action == ISA_ACTION_VOTE || action == ISA_ACTION_BRANCH_VOTE)
        return VOTE;
    if (form->cost == ISA_COST_DMA || action == ISA_ACTION_BARRIER)
        return DMA;
    if (action >= ISA_ACTION_JUMP && action <= ISA_ACTION_END_LOOP)
        return CONTROL;
    if (action >= ISA_ACTION_NEIGHBOUR && action <= ISA_ACTION_SPREAD)
        return EXCHANGE;
    if (action == ISA_ACTION_LRM_LOAD || action == ISA_ACTION_LRM_STORE)
        return LRM;
    if (action == ISA_ACTION_PRINT || action == ISA_ACTION_PRINT_CHAR)
        return PRINT;
    if (action == ISA_ACTION_REGION || action == ISA_ACTION_END_REGION)
        return MARK;
    return form->cost == ISA_COST_MAC         ? MAC
           : form->cost == ISA_COST_BROADCAST ? BROADCAST
                                              : arithmetic_family(form);
}

static struct trial plain_sibling(struct trial trial) {
    enum family_name name = family_of(trial);
    struct trial plain = {.form = isa_forms};
    while (!trial_exists(plain) || family_of(plain) != name ||
           strcmp(plain.form->name, families[name].plain) != 0)
        plain.form++;
    if (plain.form->suffixes == ISA_SUFFIXES_TYPE && trial.form->suffixes == ISA_SUFFIXES_TYPE)
        plain.suffix = trial.suffix;
    return plain;
}

static epu_device *devices[TARGETS];
static epu_buffer *tensors[TARGETS];

static double launch_seconds(epu_kernel *kernel, double turns) {
    epu_error error;
    double start = isa_seconds(CLOCK_THREAD_CPUTIME_ID);
    if (!epu_set_scalar(kernel, "turns", turns, &error) || !epu_launch(kernel, &error))
        stop(error.message);
    return isa_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

// A launch of one turn tells what a launch costs in itself.
static double seconds_for_a_turn(epu_kernel *kernel) {
    launch_seconds(kernel, WARMING_TURNS);
    double bare = fmin(launch_seconds(kernel, 1), launch_seconds(kernel, 1)), turns = 4, least;
    while ((least = launch_seconds(kernel, 1 + turns)) < bare + fmax(bare, ROUND_SECONDS))
        turns *= least < 1.2 * bare + ROUND_SECONDS / 8 ? 8 : 2;
    for (unsigned round = 1; round < ROUNDS; round++)
        least = fmin(least, launch_seconds(kernel, 1 + turns));
    return fmax(least - bare, least / 4) / turns;
}

// For each element, or for a scalar form each instruction, on each target.
static void measure_trial(struct trial trial, double nanoseconds[TARGETS]) {
    struct isa_buffer source = {0};
    trial_source(trial, &source);
    struct asm_input input = {"trial.s", source.data, source.size};
    struct asm_output output;
    if (!asm_build(&input, 1, &(struct asm_options){.no_libc = true, .no_warnings = true}, &output))
        stop(output.messages.data);
    for (size_t i = 0; i < TARGETS; i++) {
        epu_error error;
        epu_program *program =
            epu_load(devices[i], output.binary.data, output.binary.size, "trial", &error);
        epu_kernel *kernel = program ? epu_find_kernel(program, NULL, &error) : NULL;
        if (!kernel || !epu_set_buffer(kernel, "data", tensors[i], &error))
            stop(error.message);
        uint32_t side = trial.form->simd ? isa_machine_preset(targets[i])->side : 1;
        double elements = (double)TRIAL_COPIES * trial_elements(trial) * side * side;
        nanoseconds[i] = fmin(nanoseconds[i], seconds_for_a_turn(kernel) * 1e9 / elements);
        epu_unload(program);
    }
    asm_output_free(&output);
    isa_buffer_free(&source);
}

// The least time that the trial has taken, after running it if `again` or if it never has run.
static const double *time_of(struct trial trial, bool again) {
    static double times[ISA_OPCODES][16][VARIATIONS][TARGETS];
    double *nanoseconds = times[trial.form - isa_forms][trial.suffix][trial.variations];
    bool is_new = nanoseconds[0] == 0;
    for (size_t i = 0; is_new && i < TARGETS; i++)
        nanoseconds[i] = INFINITY;
    if (is_new || again)
        measure_trial(trial, nanoseconds);
    return nanoseconds;
}

// On the target where it is greatest. A busy host only makes a trial slower, so a large ratio is
// tried again.
static double ratio_to(struct trial trial, struct trial sibling) {
    double worst = INFINITY;
    for (unsigned attempt = 0; attempt < ROUNDS && worst > CLIFF - 1; attempt++) {
        const double *times = time_of(trial, attempt), *plain = time_of(sibling, false);
        worst = 0;
        for (size_t i = 0; i < TARGETS; i++)
            worst = fmax(worst, times[i] / plain[i]);
    }
    return worst;
}

static void note(struct worst *worst, struct trial trial, double ratio) {
    if (ratio <= worst->ratio)
        return;
    worst->ratio = ratio;
    worst->name.size = 0;
    trial_name(trial, &worst->name);
}

static void try_one(struct trial trial, const char *wanted) {
    struct isa_buffer name = {0};
    trial_name(trial, &name);
    if (!wanted || strstr(name.data, wanted)) {
        struct family *family = &families[family_of(trial)];
        struct trial unvaried = {trial.form, trial.suffix, trial.variations & STRIDED};
        bool is_varied = trial.variations != unvaried.variations;
        double ratio = ratio_to(trial, is_varied ? unvaried : plain_sibling(trial));
        note(is_varied ? &family->varied : &family->unvaried, trial, ratio);
        const double *times = time_of(trial, false);
        if (family->nanoseconds[0] == 0)
            memcpy(family->nanoseconds, time_of(plain_sibling(trial), false),
                   sizeof(double[TARGETS]));
        if (wanted)
            printf("%8.3f %8.3f %8.3f ns %5.1fx  %s\n", times[0], times[1], times[2], ratio,
                   name.data);
    }
    isa_buffer_free(&name);
}

static void show_worst(const struct worst *worst) {
    if (worst->ratio > CLIFF)
        printf(" **%.1fx** `%s` |", worst->ratio, worst->name.data);
    else
        printf(worst->ratio > 0 ? " %.1fx |" : " |", worst->ratio);
}

static void show_families(void) {
    printf(
        "| Family | Plain form | ns an element: `nano`, `perform`, `ultra` | Slowest other form | "
        "Slowest when guarded or unaligned |\n| --- | --- | --- | --- | --- |\n");
    for (const struct family *family = families; family < families + FAMILIES; family++) {
        printf("| %s | `%s` |", family->title, family->plain);
        for (size_t i = 0; i < TARGETS; i++) {
            double time = family->nanoseconds[i];
            printf(" %.*f%s", time < 1 ? 3 : time < 10, time, i + 1 < TARGETS ? "," : " |");
        }
        show_worst(&family->unvaried);
        show_worst(&family->varied);
        printf("\n");
    }
}

static void discard(void *context, const char *text, size_t length) {
    (void)context, (void)text, (void)length;
}

static void open_devices(void) {
    for (size_t i = 0; i < TARGETS; i++) {
        epu_config config;
        epu_error error;
        if (!epu_config_preset(&config, targets[i], &error) ||
            !(devices[i] = epu_open(&config, &error)) ||
            !(tensors[i] =
                  epu_alloc(devices[i], &(epu_layout){EPU_U8, 0, 1, {TRIAL_TENSOR_BYTES}}, &error)))
            stop(error.message);
        epu_on_print(devices[i], discard, NULL);
        devices[i]->runs_before_translation = 1;
    }
}

int main(int argc, char **argv) {
    open_devices();
    for (struct trial trial = {.form = isa_forms}; trial.form < isa_forms + ISA_OPCODES;
         trial.form++)
        for (trial.suffix = 0; trial.suffix < isa_suffix_sets[trial.form->suffixes].count;
             trial.suffix++)
            for (trial.variations = 0; trial.variations < VARIATIONS; trial.variations++)
                if (trial_exists(trial))
                    try_one(trial, argc > 1 ? argv[1] : NULL);
    if (argc == 1)
        show_families();
    return 0;
}
