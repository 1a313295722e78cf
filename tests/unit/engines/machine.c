#include "tests/unit/engines/machine.h"

#include "emu/fast/fast.h"
#include "emu/launch.h"
#include "tests/support/support.h"

#include <threads.h>

enum { NOISE_BYTES = 5 << 20 };

const epu_engine machine_engines[ENGINES] = {EPU_ENGINE_REFERENCE,        EPU_ENGINE_FAST,
                                             EPU_ENGINE_INTERPRETER,      EPU_ENGINE_FAST_AVX2,
                                             EPU_ENGINE_INTERPRETER_AVX2, EPU_ENGINE_PORTABLE};

static uint32_t noise[NOISE_BYTES / 4];

// Small and extreme values come up often, so that comparisons and shifts take both sides.
static void make_noise(void) {
    static const uint32_t edges[] = {0,         1,        -1u,        31,        32,
                                     INT32_MAX, 1u << 31, 0x80008000, 0x3c003c00};
    struct random random = {1};
    for (size_t i = 0; i < NOISE_BYTES / 4; i++) {
        uint32_t word = random_word(&random), roll = random_word(&random) % 8;
        noise[i] = roll == 0   ? edges[word % ISA_COUNT(edges)]
                   : roll == 1 ? word >> word % 32
                               : word;
    }
}

static void collect(void *context, const char *text, size_t length) {
    isa_buffer_append(context, text, length);
}

bool machine_open(struct machine *machine, const char *target, uint32_t cores, epu_engine engine) {
    struct isa_machine description = *isa_machine_preset(target);
    description.cores = cores;
    return machine_open_as(machine, description, engine);
}

bool machine_open_as(struct machine *machine, struct isa_machine description, epu_engine engine) {
    static once_flag has_noise = ONCE_FLAG_INIT;
    call_once(&has_noise, make_noise);
    uint32_t scale = description.side < 8 ? 1 : description.side / 8;
    description.ocm_bytes = RANDOM_OCM_BYTES * scale * scale;
    *machine = (struct machine){
        .device = epu_open_machine(&description, &(epu_config){.engine = engine}, NULL)};
    if (!machine->device)
        return false;
    epu_layout layout = {EPU_U8, 0, 1, {RANDOM_TENSOR_BYTES}};
    machine->input = epu_alloc(machine->device, &layout, NULL);
    machine->state = epu_alloc(machine->device, &layout, NULL);
    epu_on_print(machine->device, collect, &machine->printed);
    return machine->input && machine->state;
}

void machine_close(struct machine *machine) {
    epu_close(machine->device);
    isa_buffer_free(&machine->printed);
}

// The translator has code of its own for tables that are the same in all PEs.
static void broadcast_lrm(struct emu_core *core) {
    for (uint32_t address = 0; address < core->lrm_bytes; address += 4) {
        uint32_t *row = emu_lrm_row(core, 0, address);
        for (uint32_t pe = 1; pe < EMU_GROUP; pe++)
            row[pe] = row[0];
    }
    for (uint32_t pe = EMU_GROUP; pe < core->pes; pe += EMU_GROUP)
        memcpy(emu_lrm_row(core, pe, 0), core->lrm, (size_t)EMU_GROUP * core->lrm_bytes);
}

static void scramble(struct emu_core *core, struct random *random) {
    const uint32_t *from = noise + random_word(random) % 100000;
    memcpy(core->state.scalars, from, 16 * sizeof *from);
    memcpy(core->ocm, from + 1, core->ocm_bytes);
    memcpy(core->deferred.merit, from, sizeof core->deferred.merit); // so some copies stay owed
    size_t group_bytes = (size_t)EMU_GROUP * core->lrm_bytes;
    for (size_t group = 0; group < emu_groups(core); group++)
        memcpy(emu_lrm_row(core, group * EMU_GROUP, 0), from + 2 + group * 1001, group_bytes);
    if (random_word(random) % 2)
        broadcast_lrm(core);
    for (unsigned code = ISA_V0; code < ISA_PE; code++)
        memcpy(emu_lanes(core, code), from += core->pes, core->pes * sizeof *from);
    for (unsigned code = ISA_P0; code < ISA_ALWAYS; code++) {
        uint32_t chances = random_word(random) % 5; // in 4
        for (uint32_t pe = 0; pe < core->pes; pe++)
            emu_lanes(core, code)[pe] = -(uint32_t)(*from++ % 4 < chances);
    }
}

static bool launch(struct machine *machine, epu_program *program, uint64_t seed) {
    epu_device *device = machine->device;
    struct random random = {seed};
    device->runs_before_translation = seed % 3 == 0;
    device->config.max_cycles = seed % 7 == 0 ? random_word(&random) % 2000 + 1 : 1 << 30;
    uint64_t slice = seed % 5 == 0 ? random_word(&random) % 40 + 1 : 5000;
    epu_kernel *kernel = epu_find_kernel(program, NULL, NULL);
    epu_copy_in(machine->input, 0, noise + seed % 1000, RANDOM_TENSOR_BYTES, NULL);
    epu_copy_in(machine->state, 0, noise + seed % 999, RANDOM_TENSOR_BYTES, NULL);
    epu_set_buffer(kernel, "input", machine->input, NULL);
    epu_set_buffer(kernel, "state", machine->state, NULL);
    machine->printed.size = 0;
    machine->error = (epu_error){0};

    if (!emu_launch_begin(kernel, &machine->error))
        return false;
    for (uint32_t i = 0; i < device->config.cores; i++)
        scramble(&device->cores[i], &random);
    for (struct emu_core *core; (core = emu_next_core(device)) && core->state.steps < 5000;)
        emu_core_run(core, slice);
    emu_launch_end(device, &machine->error);
    return true;
}

epu_program *machine_run(struct machine *machine, const struct isa_buffer *binary, uint64_t seed) {
    epu_program *program =
        epu_load(machine->device, binary->data, binary->size, "random", &machine->error);
    if (!program || launch(machine, program, seed))
        return program;
    epu_unload(program);
    return NULL;
}

bool machine_load_batch(struct machine *machine, const struct random_batch *batch) {
    epu_device *device = machine->device;
    epu_program *program = device->programs;
    uint64_t *code = program->binary->code, region = code[0];
    emu_fast_forget(&program->code);
    emu_code_release(&program->code);
    memcpy(code, batch->words, batch->length * sizeof *code);
    for (size_t i = 0; i < RANDOM_BATCH; i++)
        code[batch->starts[i]] = region;
    program->binary->code_words = batch->length;
    return emu_code_init(&program->code, program->binary, &device->machine,
                         emu_engine_handlers(device->config.engine), &machine->error);
}

bool machine_run_at(struct machine *machine, uint32_t start, uint64_t seed) {
    epu_program *program = machine->device->programs;
    program->binary->kernels[0].entry = emu_code_address(start);
    return launch(machine, program, seed);
}

#define COMPARE(name, a, b, bytes)                                                                 \
    if ((bytes) != 0 && memcmp((const char *)(a), (const char *)(b), bytes) != 0)                  \
    return name

// Rows of `stride` words, of which only the first `used` belong to PEs.
static bool rows_differ(const uint32_t *a, const uint32_t *b, size_t words, size_t stride,
                        size_t used) {
    if (used >= stride)
        return memcmp(a, b, words * sizeof *a) != 0;
    for (size_t start = 0; start < words; start += stride)
        if (memcmp(a + start, b + start, used * sizeof *a) != 0)
            return true;
    return false;
}

static const char *core_difference(const struct emu_core *a, const struct emu_core *b) {
    const struct emu_state *x = &a->state, *y = &b->state;
    if (x->pc != y->pc || x->status != y->status || x->steps != y->steps ||
        x->loop_depth != y->loop_depth)
        return "where it stopped";
    COMPARE("scalars", x->scalars, y->scalars, sizeof x->scalars);
    COMPARE("loops", x->loops, y->loops, (x->loop_depth + 1) * sizeof *x->loops);
    if (rows_differ(a->lanes, b->lanes, EMU_LANE_ROWS * a->lane_stride, a->lane_stride, a->pes))
        return "lanes";
    if (rows_differ(a->lrm, b->lrm, emu_all_lrm_bytes(a) / 4, EMU_GROUP, a->pes))
        return "LRM";
    COMPARE("OCM", a->ocm, b->ocm, a->ocm_bytes);
    COMPARE("traffic", &x->traffic, &y->traffic, sizeof x->traffic);
    COMPARE("cycles", &x->timing, &y->timing, offsetof(struct isa_timing, ready));
    isa_moment soon = isa_moment_at(x->timing.cycle + 1, 0);
    for (unsigned slot = 0; slot < ISA_SLOTS; slot++) {
        isa_moment first = x->timing.ready[slot], second = y->timing.ready[slot];
        if (first != second && (first >= soon || second >= soon))
            return "scoreboard";
    }
    return NULL;
}

const char *machine_difference(const struct machine *a, const struct machine *b) {
    if (strcmp(a->error.message, b->error.message) != 0 || a->printed.size != b->printed.size)
        return "messages";
    for (uint32_t i = 0; i < a->device->config.cores; i++) {
        const char *what = core_difference(&a->device->cores[i], &b->device->cores[i]);
        if (what)
            return what;
    }
    COMPARE("printed text", a->printed.data, b->printed.data, a->printed.size);
    COMPARE("DDR", a->state->data, b->state->data, RANDOM_TENSOR_BYTES);
    COMPARE("stats", &a->device->stats, &b->device->stats, sizeof(epu_stats));
    COMPARE("regions", &a->device->regions->stats, &b->device->regions->stats, sizeof(epu_stats));
    return NULL;
}
