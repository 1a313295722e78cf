// The history against a plain run: a second device, which never goes back and has no snapshots,
// runs straight to the same position, and every bit of the two machines must agree.
#include "emu/history/history.h"
#include "emu/launch.h"
#include "tests/support/support.h"

enum { SHARE = 8192, ROUNDS = 24, OCM_IN_USE = 128 << 10, BUDGET = 64 << 20 };

struct setup {
    const char *target;
    uint32_t cores, seed;
    int32_t fatal;
};

static epu_kernel *open_churn(struct setup setup, epu_engine engine) {
    epu_device *device = open_device(setup.target, setup.cores, engine);
    epu_kernel *kernel = load_kernel(device, "tests/unit/history/churn.s", NULL);
    static uint8_t data[SHARE * EMU_MAX_CORES];
    random_fill(&(struct random){setup.seed}, data, sizeof data);
    set_input(kernel, "data", (uint32_t[]){SHARE * setup.cores}, data);
    set_scalar(kernel, "seed", setup.seed);
    set_scalar(kernel, "rounds", ROUNDS);
    set_scalar(kernel, "fatal", setup.fatal);
    cr_assert(emu_launch_begin(kernel, NULL));
    return kernel;
}

static uint64_t digest(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < 8 ? size - at : 8);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 29;
    }
    return hash;
}

#define DIGEST(hash, object) digest(hash, &(object), sizeof(object))

static uint64_t digest_state(uint64_t hash, struct emu_state state) {
    // A slot whose cycle has passed means nothing, and engines differ in what they leave there.
    for (unsigned slot = 0; slot < ISA_SLOTS; slot++)
        if (isa_moment_cycle(state.timing.ready[slot]) <= state.timing.cycle)
            state.timing.ready[slot] = 0;
    uint64_t counts[] = {state.pc,         state.status,       state.steps,
                         state.loop_depth, state.open_regions, state.entered_regions,
                         state.trap.kind};
    hash = DIGEST(DIGEST(DIGEST(hash, counts), state.scalars), state.traffic);
    hash = digest(hash, state.loops, (state.loop_depth + 1) * sizeof *state.loops);
    return DIGEST(hash, state.timing);
}

static uint64_t digest_queues(uint64_t hash, const struct emu_core *core) {
    for (unsigned name = EMU_DMA_IN; name <= EMU_DMA_OUT; name++) {
        const struct emu_channel *channel = &core->dma.channels[name];
        hash = DIGEST(DIGEST(hash, channel->count), channel->moved);
        for (const struct emu_transfer *t = channel->pending; t < channel->pending + channel->count;
             t++) {
            uint64_t fields[] = {t->shape.ddr, t->shape.ocm, t->shape.row_bytes, t->pc,
                                 t->issued,    t->earliest,  t->work_left};
            hash = DIGEST(hash, fields);
        }
    }
    hash = digest(DIGEST(hash, core->dma.clock), core->ddr_log.data, core->ddr_log.size);
    return DIGEST(DIGEST(hash, core->ddr_logged), core->guarded[EMU_DMA_IN]);
}

static uint64_t digest_machine(const epu_device *device) {
    uint64_t hash = digest(0, device->bindings[0].data, device->bindings[0].bytes);
    for (const struct emu_core *core = device->cores; core < device->cores + device->config.cores;
         core++) {
        hash = digest_queues(digest_state(hash, core->state), core);
        hash = digest(hash, core->lanes, sizeof *core->lanes * EMU_LANE_ROWS * core->lane_stride);
        hash = digest(hash, core->lrm, emu_all_lrm_bytes(core));
        hash = digest(hash, core->ocm, OCM_IN_USE);
        for (uint32_t i = 0; i < core->code->region_count; i++)
            hash = DIGEST(DIGEST(hash, core->regions[i].total), core->regions[i].entries);
    }
    return hash;
}

enum { MARKS = 24 };

// What a plain run holds at some positions, of which the first is 0 and the last is the end.
struct truth {
    uint64_t positions[MARKS], digests[MARKS];
    const char *printed;
};

// Returns how many it took.
static uint64_t step_plainly(epu_device *device, uint64_t steps) {
    uint64_t taken = 0;
    for (struct emu_core *core; (core = emu_next_core(device)) && taken < steps; taken++)
        emu_core_run(core, 1);
    return taken;
}

static struct truth run_plainly(struct setup setup) {
    epu_device *device = epu_kernel_device(open_churn(setup, EPU_ENGINE_REFERENCE));
    struct truth truth = {.digests = {digest_machine(device)}};
    struct random random = {setup.seed};
    for (size_t i = 1; i < MARKS; i++) {
        uint64_t steps = (uint64_t)random_between(&random, 1, i % 3 ? 3 : 250 * setup.cores);
        truth.positions[i] =
            truth.positions[i - 1] + step_plainly(device, i + 1 < MARKS ? steps : UINT64_MAX);
        truth.digests[i] = digest_machine(device);
    }
    truth.printed = printed_text();
    epu_close(device);
    return truth;
}

struct session {
    struct emu_history history;
    epu_device *device;
};

// A spacing of 0 takes a snapshot at every chance, so that short runs have many to thin out.
static void start(struct session *session, struct setup setup, size_t budget, uint64_t spacing) {
    session->device = epu_kernel_device(open_churn(setup, EPU_ENGINE_FAST));
    cr_assert(emu_history_start(&session->history, session->device, budget));
    session->history.recording.spacing = spacing;
}

static void stop(struct session *session) {
    emu_history_stop(&session->history);
    cr_expect_eq(session->history.recording.store.bytes, 0);
    epu_close(session->device);
}

static void run_in_pieces(struct emu_history *history, uint64_t position, struct random *random) {
    while (history->next && history->position < position) {
        uint64_t piece = (uint64_t)random_between(random, 1, 40),
                 left = position - history->position;
        emu_history_run(history, piece < left ? piece : left);
        cr_assert_leq(history->recording.store.bytes, history->recording.budget);
    }
}

// Each visit goes N steps forward and N back, and the next begins somewhere else.
static void wander(struct setup setup, uint64_t spacing, int visits) {
    struct truth truth = run_plainly(setup);
    struct session session;
    start(&session, setup, BUDGET, spacing);
    struct emu_history *history = &session.history;
    struct random random = {setup.seed + 1};
    for (int visit = 0; visit < visits; visit++) {
        size_t here = (size_t)random_between(&random, 0, MARKS - 2);
        size_t there =
            visit ? (size_t)random_between(&random, (int64_t)here + 1, MARKS - 1) : MARKS - 1;
        emu_history_seek(history, truth.positions[here]);
        cr_assert_eq(digest_machine(session.device), truth.digests[here], "seed %u", setup.seed);
        run_in_pieces(history, truth.positions[there], &random);
        cr_assert_eq(history->position, truth.positions[there]);
        cr_assert_eq(digest_machine(session.device), truth.digests[there], "seed %u", setup.seed);
        emu_history_seek(history, truth.positions[here]);
        cr_assert_eq(digest_machine(session.device), truth.digests[here], "seed %u", setup.seed);
    }
    cr_expect_str_eq(printed_text(), truth.printed);
    stop(&session);
}

Test(history, n_steps_forward_and_n_back_restore_every_bit) {
    for (uint32_t seed = 1; seed <= 8; seed++)
        wander((struct setup){"nano", 1, seed, -1}, seed % 4 ? 0 : 32, 12);
}

Test(history, on_several_cores) {
    for (uint32_t seed = 1; seed <= 3; seed++)
        wander((struct setup){"nano", 1 + seed, seed, -1}, 0, 8);
}

Test(history, on_the_larger_arrays) {
    wander((struct setup){"perform", 2, 5, -1}, 0, 3);
    wander((struct setup){"ultra", 1, 6, -1}, 1, 2);
}

Test(history, from_a_trap) {
    wander((struct setup){"nano", 1, 7, 20}, 0, 6);
    wander((struct setup){"nano", 3, 8, 21}, 0, 6);
}

Test(history, single_steps_back_pass_through_every_state) {
    enum { STEPS = 300 };
    struct session session;
    uint64_t digests[STEPS];
    start(&session, (struct setup){"nano", 2, 9, -1}, BUDGET, 1);
    emu_history_seek(&session.history, 200);
    for (size_t i = 0; i < STEPS; i++) {
        digests[i] = digest_machine(session.device);
        emu_history_run(&session.history, 1);
    }
    for (size_t i = STEPS; i--;) {
        emu_history_seek(&session.history, session.history.position - 1);
        cr_assert_eq(digest_machine(session.device), digests[i], "step %zu", i);
    }
    stop(&session);
}

Test(history, keeps_within_its_budget_and_gives_up_the_start_last) {
    struct setup setup = {"nano", 1, 10, -1};
    struct truth truth = run_plainly(setup);
    static const size_t budgets[] = {200 << 10, 12 << 10, 1000};
    for (size_t i = 0; i < ISA_COUNT(budgets); i++) {
        struct session session;
        start(&session, setup, budgets[i], 0);
        run_in_pieces(&session.history, UINT64_MAX, &(struct random){1});
        uint64_t earliest = emu_history_earliest(&session.history);
        cr_expect_eq(earliest == 0, i == 0, "budget %zu reaches %lu", budgets[i], earliest);
        emu_history_seek(&session.history, 0);
        cr_expect_eq(session.history.position, earliest);
        if (earliest == 0)
            cr_expect_eq(digest_machine(session.device), truth.digests[0]);
        emu_history_seek(&session.history, UINT64_MAX);
        cr_expect_eq(digest_machine(session.device), truth.digests[MARKS - 1]);
        stop(&session);
    }
}

Test(history, goes_to_the_instruction_that_spans_a_cycle) {
    struct session session;
    struct random random = {11};
    struct setup setup = {"nano", 2, 11, -1};
    const char *printed = run_plainly(setup).printed;
    start(&session, setup, BUDGET, 1);
    for (int i = 0; i < 40; i++) {
        const struct emu_core *core = &session.device->cores[i % 2];
        uint64_t cycle = (uint64_t)random_between(&random, 0, 8000);
        emu_history_seek_cycle(&session.history, core->index, cycle);
        cr_assert_eq(session.history.next, core);
        cr_assert_leq(core->state.timing.cycle, cycle);
        uint64_t steps = core->state.steps;
        bool is_exact = core->state.timing.cycle == cycle;
        while (session.history.next != core || core->state.steps == steps)
            emu_history_run(&session.history, 1);
        cr_assert(is_exact || core->state.timing.cycle > cycle);
    }
    emu_history_seek(&session.history, UINT64_MAX);
    cr_expect_str_eq(printed_text(), printed);
    stop(&session);
}

Test(history, replays_edits_until_an_earlier_one_replaces_them) {
    struct setup setup = {"nano", 2, 12, -1};
    struct truth truth = run_plainly(setup);
    struct session session;
    struct emu_history *history = &session.history;
    start(&session, setup, BUDGET, 0);
    const struct emu_edit edits[] = {
        {EMU_EDIT_REGISTER, 1, .pe = 5, .slot = ISA_V0 + 20, .value = 7},
        {EMU_EDIT_LRM, 0, .pe = 63, .address = 3, .bytes = 2, .value = 0x1234},
        {EMU_EDIT_OCM, 1, .address = 100000, .bytes = 4, .value = 99},
        {EMU_EDIT_DDR, 0, .address = 8000, .bytes = 4, .value = 99}};
    for (size_t i = 0; i < ISA_COUNT(edits); i++) {
        run_in_pieces(history, 100 * (i + 1), &(struct random){i});
        cr_assert(emu_history_edit(history, edits[i]));
    }
    emu_history_seek(history, UINT64_MAX);
    uint64_t edited = digest_machine(session.device);
    cr_expect_neq(edited, truth.digests[MARKS - 1]);
    emu_history_seek(history, 0);
    cr_expect_eq(digest_machine(session.device), truth.digests[0]);
    emu_history_seek(history, UINT64_MAX);
    cr_expect_eq(digest_machine(session.device), edited);

    emu_history_seek(history, 50);
    cr_assert(
        emu_history_edit(history, (struct emu_edit){EMU_EDIT_OCM, .address = 100000, .bytes = 1}));
    emu_history_seek(history, UINT64_MAX);
    cr_expect_eq(digest_machine(session.device), truth.digests[MARKS - 1]);
    stop(&session);
}

static void count_step(void *context, const struct emu_core *core, const struct emu_op *op) {
    (void)core, (void)op;
    ++*(uint64_t *)context;
}

Test(history, observers_hear_each_step_once) {
    struct session session;
    uint64_t heard = 0;
    struct emu_observer observer = {.context = &heard, .after = count_step};
    start(&session, (struct setup){"nano", 2, 13, -1}, BUDGET, 1);
    emu_add_observer(session.device, &observer);
    emu_history_seek(&session.history, 700);
    emu_history_seek(&session.history, 100);
    cr_expect_not(emu_history_can_change(&session.history));
    emu_history_seek_cycle(&session.history, 1, 6000);
    cr_expect_eq(heard, session.history.position);
    cr_expect(emu_history_restart(&session.history));
    emu_history_seek(&session.history, UINT64_MAX);
    cr_expect_eq(heard, session.history.position);
    stop(&session);
}

// A step back replays from the newest snapshot, so one must be near, whatever their usual spacing.
Test(history, going_back_leaves_a_snapshot_close_behind) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel =
        load_source(device, ".kernel k\nloop 100000\nnop\nendloop\nhalt\n.endkernel\n");
    struct session session = {.device = device};
    struct emu_history *history = &session.history;
    cr_assert(emu_launch_begin(kernel, NULL) && emu_history_start(history, device, BUDGET));
    while (history->next)
        emu_history_run(history, UINT64_MAX);
    for (int i = 0; i < 300; i++) {
        emu_history_seek(history, history->position - 37);
        const struct emu_recording *recording = &history->recording;
        cr_assert_lt(history->position - recording->snapshots[recording->count - 1]->position, 256);
    }
    stop(&session);
}
