// Runs a batch of blocks, by interpreting them or as host code once they are hot, and has the clock
// time the batch. Whatever is not in a block goes through emu_step.
#include "emu/fast/fast.h"

#include "emu/fast/clock.h"
#include "emu/machine/device.h"
#include "emu/machine/step.h"
#include "emu/translate/translator.h"

#include <stdlib.h>

enum {
    BATCH_STEPS = 4096,
    PATIENCE = 8, // for each of the runs that come before translation
};

struct emu_fast {
    struct emu_clock *clock;
    struct emu_translator *translator;
    bool may_translate;
    const struct emu_block_observer *observer; // that the blocks and the clock were made for
    union emu_trail_word trail[2 * (BATCH_STEPS + 1)];
    struct emu_block blocks[]; // by first instruction
};

static const struct emu_block_observer *observer_of(const struct emu_core *core) {
    const struct emu_observer *observer = emu_block_observer(core->device);
    return observer ? observer->blocks : NULL;
}

static struct emu_fast *new_engine(struct emu_core *core) {
    struct emu_fast *fast =
        calloc(1, sizeof *fast + (core->code->count + 1) * sizeof *fast->blocks);
    if (!fast || !(fast->clock = emu_clock_new(core, fast->blocks))) {
        free(fast);
        return NULL;
    }
    fast->observer = observer_of(core);
    fast->may_translate = emu_engine_translates(core->device->config.engine);
    return fast;
}

enum emu_translation emu_fast_translation(const struct emu_core *core) {
    const struct emu_fast *fast = core->code->fast[core->index];
    if (!fast || !fast->translator)
        return EMU_NOT_TRANSLATING;
    return fast->may_translate ? EMU_TRANSLATING : EMU_TRANSLATOR_GAVE_UP;
}

static void forget(struct emu_fast **fast) {
    if (*fast) {
        emu_clock_free((*fast)->clock);
        emu_translator_free((*fast)->translator);
    }
    free(*fast);
    *fast = NULL;
}

void emu_fast_forget(struct emu_code *code) {
    for (size_t core = 0; core < ISA_COUNT(code->fast); core++)
        forget(&code->fast[core]);
}

// The observer counts as late as it can: when something that it needs is about to change.
static void place_stops(const struct emu_fast *fast, const struct emu_core *core,
                        struct emu_block *block) {
    const struct emu_op *ops = &core->code->ops[core->state.pc];
    for (uint32_t place = 0, uncounted = 0; place < block->length; place++) {
        unsigned written = ops[place].schedule.registers.written;
        bool stops = place + 1 == block->length;
        for (uint32_t i = uncounted; i <= place && written != ISA_ZERO && !stops; i++)
            stops = fast->observer->needs(core, &ops[i], written);
        block->stops[place / 64] |= (uint64_t)stops << place % 64;
        uncounted = stops ? place + 1 : uncounted;
    }
}

static void measure_block(const struct emu_fast *fast, const struct emu_core *core,
                          struct emu_block *block) {
    const struct emu_op *op = &core->code->ops[core->state.pc];
    for (bool open = true; open && op->kind != EMU_OP_SYSTEM && !op->is_region_edge; op++) {
        block->length++;
        block->demands += !op->fixed_demand;
        open = op->kind == EMU_OP_DATA && !op[1].breakpoint && block->length < EMU_LONGEST_BLOCK;
    }
    if (fast->observer)
        place_stops(fast, core, block);
}

static inline struct emu_block *block_at_pc(struct emu_fast *fast, const struct emu_core *core) {
    struct emu_block *block = &fast->blocks[core->state.pc];
    if (block->length == 0 && core->code->ops[core->state.pc].kind != EMU_OP_SYSTEM)
        measure_block(fast, core, block);
    return block;
}

void emu_count_through(const struct emu_core *core, const struct emu_op *op, uint32_t first) {
    const struct emu_observer *observer = core->device->observers;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only an observer gives a block stops
    observer->blocks->count(observer->context, core, first, (uint32_t)(op - core->code->ops) + 1);
}

static bool run_noting_demand(struct emu_core *core, const struct emu_op *op,
                              union emu_trail_word *note) {
    note->demand = isa_demand(&core->device->machine, &op->instruction, core->state.scalars);
    return op->handler(core, op);
}

static inline __attribute__((always_inline)) void interpret(struct emu_core *core,
                                                            const struct emu_block *block,
                                                            struct emu_batch *batch,
                                                            bool is_observed) {
    union emu_trail_word *note = batch->end;
    const struct emu_op *ops = core->code->ops, *op = ops + core->state.pc;
    note++->index = core->state.pc;
    core->state.pc += block->length;
    for (uint32_t place = 0, first = (uint32_t)(op - ops); place < block->length; place++, op++) {
        if (emu_is_stop(block, place))
            emu_count_through(core, op, first + emu_uncounted_before(block, place));
        if (is_observed) {
            core->state.pc = (uint32_t)(op - ops);
            EMU_NOTIFY(core->device, before, core, op);
            core->state.pc++;
        }
        bool ran = op->kind == EMU_OP_CONTROL ? emu_control(core, op)
                   : op->fixed_demand         ? op->handler(core, op)
                                              : run_noting_demand(core, op, note++);
        if (!ran) {
            core->state.pc = (uint32_t)(op - ops);
            return;
        }
    }
    batch->end = note;
    batch->budget -= block->length;
}

static void translate(struct emu_fast *fast, struct emu_core *core, struct emu_block *block) {
    // While writes are watched, every store fails its check.
    const epu_device *device = core->device;
    if (block->runs == device->runs_before_translation + 1 && !device->watcher.before_ocm_write)
        block->patience = 1 + PATIENCE * (int32_t)device->runs_before_translation;
    if (!fast->translator)
        fast->translator = emu_translator_new(core);
    if (fast->translator)
        block->native = emu_translate(fast->translator, core->state.pc, block);
    fast->may_translate = block->native != NULL;
    // A host that refused to change the pages' protection may have left some unusable.
    for (uint32_t index = 0; !fast->may_translate && index < core->code->count; index++)
        fast->blocks[index].native = NULL;
}

static void run_blocks(struct emu_fast *fast, struct emu_core *core, struct emu_batch *batch) {
    struct emu_block *block = block_at_pc(fast, core);
    const bool is_observed = core->device->observers && !fast->observer;
    do {
        if (!is_observed && !block->native && fast->may_translate &&
            ++block->runs > core->device->runs_before_translation)
            translate(fast, core, block);
        if (fast->translator && (is_observed || !block->native))
            emu_translator_doubt_lrm(fast->translator);
        if (is_observed)
            interpret(core, block, batch, true);
        else if (block->native)
            emu_run_native(fast->translator, block->native, batch);
        else
            interpret(core, block, batch, false);
        block = block_at_pc(fast, core);
    } while (core->state.status == EMU_RUNNING && block->length && block->length <= batch->budget &&
             !core->code->ops[core->state.pc].breakpoint);
}

// Blocks run ahead of the clock, so a batch must be too short to pass the cycle limit. Each
// instruction adds less than twice the longest demand, after the two queues have drained.
static uint64_t steps_within_cycle_limit(const struct emu_core *core) {
    uint64_t limit = core->device->config.max_cycles, cycle = core->state.timing.cycle;
    if (limit == 0)
        return BATCH_STEPS;
    uint64_t longest = isa_longest_demand(&core->device->machine);
    uint64_t steps = limit > cycle ? (limit - cycle) / (2 * longest) : 0;
    steps = steps > 2 * ISA_MAX_QUEUE_DEPTH ? steps - 2 * ISA_MAX_QUEUE_DEPTH : 0;
    return steps < BATCH_STEPS ? steps : BATCH_STEPS;
}

static void observe_stopped_block(const struct emu_fast *fast, const struct emu_core *core,
                                  const union emu_trail_word *entry, uint32_t completed) {
    uint32_t first = (uint32_t)entry->index;
    uint32_t uncounted = emu_uncounted_before(&fast->blocks[first], completed + 1);
    if (uncounted <= completed)
        emu_count_through(core, &core->code->ops[first + completed], first + uncounted);
    _Alignas(uint64_t) char note[EMU_NOTE_BYTES];
    fast->observer->learn(core, first, completed, &entry[1].demand, note);
    fast->observer->play(core->device->observers->context, core, note, first + completed);
}

static void run_batch(struct emu_fast *fast, struct emu_core *core, uint32_t first_length,
                      uint64_t steps) {
    struct emu_state *state = &core->state;
    uint64_t safe = steps_within_cycle_limit(core);
    bool ends_in_control = core->code->ops[state->pc + first_length - 1].kind == EMU_OP_CONTROL;
    uint64_t budget = safe < first_length ? first_length : safe < steps ? safe : steps;
    struct emu_batch batch = {fast->trail, budget};
    run_blocks(fast, core, &batch);
    if (state->status == EMU_RUNNING)
        batch.end->index = state->pc;
    emu_clock_follow(fast->clock, fast->trail, batch.end);
    state->steps += budget - batch.budget;
    if (state->status != EMU_RUNNING) {
        uint32_t completed = state->pc - (uint32_t)batch.end->index;
        emu_clock_settle(fast->clock);
        if (fast->observer)
            observe_stopped_block(fast, core, batch.end, completed);
        emu_clock_issue(core, batch.end, completed);
        state->steps += completed;
    } else if (safe < first_length && ends_in_control) {
        emu_check_cycle_limit(core);
    }
}

// Brings no more of the clock up to date than the instruction needs.
static void step_alone(struct emu_fast *fast, struct emu_core *core) {
    const struct emu_op *op = &core->code->ops[core->state.pc];
    bool is_system = op->instruction.form && op->kind == EMU_OP_SYSTEM;
    if (!is_system)
        emu_translator_doubt_lrm(fast->translator);
    if (fast->observer)
        emu_clock_catch_up(fast->clock);
    if (is_system && op->schedule.cost == ISA_COST_DMA) {
        emu_clock_pause(fast->clock, emu_step);
        return;
    }
    if (is_system && op->schedule.cost == ISA_COST_FREE)
        emu_clock_count(fast->clock); // a region mark
    else
        emu_clock_settle(fast->clock);
    emu_step(core);
}

void emu_fast_run(struct emu_core *core, struct emu_code *code, uint64_t steps) {
    struct emu_state *state = &core->state;
    if (code->fast[core->index] && code->fast[core->index]->observer != observer_of(core))
        forget(&code->fast[core->index]);
    if (!code->fast[core->index])
        code->fast[core->index] = new_engine(core);
    struct emu_fast *fast = code->fast[core->index];
    if (!fast) {
        emu_out_of_memory(core);
        return;
    }
    emu_translator_doubt_lrm(fast->translator);
    for (uint64_t start = state->steps, done = 0; done < steps && state->status == EMU_RUNNING;
         done = state->steps - start) {
        if (done && code->ops[state->pc].breakpoint)
            break;
        uint32_t length = block_at_pc(fast, core)->length;
        if (length && length <= steps - done)
            run_batch(fast, core, length, steps - done);
        else
            step_alone(fast, core);
    }
    emu_clock_settle(fast->clock);
}
