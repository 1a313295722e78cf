#include "emu/fast/clock.h"

#include <stdlib.h>
#include <string.h>

#ifndef EMU_CLOCK_ARENA_BYTES // the fuzzer has a small one, so that it fills
#define EMU_CLOCK_ARENA_BYTES (16 << 20)
#endif

enum {
    ARENA_BYTES = EMU_CLOCK_ARENA_BYTES, // when it fills, the graph is thrown away and learnt again
    BUCKETS = ARENA_BYTES / 2048,
    SLOT_SHIFT = 56,
    SLOTS_AT_ONCE = 14,
};

_Static_assert(ISA_SLOTS % SLOTS_AT_ONCE == 0, "the scoreboard is read in whole steps");

struct situation {
    struct situation *next_in_bucket;
    size_t count;
    uint64_t pending[]; // the slot above its moment, counted from now
};

struct edge {
    uint32_t index; // of the block
    uint32_t trail_words;
    uint64_t cycles;
    uint64_t uncounted_runs;
    struct edge *followers[2]; // the last two taken after this one
    const struct situation *from, *to;
    struct edge *next_in_bucket, *next_uncounted;
    uint32_t work[ISA_WORKS], stall[ISA_STALLS], simd_instructions;
    union emu_trail_word demands[];
};

struct emu_clock {
    struct emu_core *core;
    const struct emu_block *blocks;
    struct edge *last;      // NULL while the clock is settled
    struct edge *origin;    // stands for the edge before the first
    struct edge *nowhere;   // matches no block
    struct edge *uncounted; // the edges with runs that the core's counters lack
    size_t used;
    struct situation *situations[BUCKETS];
    struct edge *edges[BUCKETS];
    _Alignas(uint64_t) char arena[ARENA_BYTES];
};

enum {
    ROOM_FOR_A_MISS = sizeof(struct edge) + 2 * sizeof(struct situation) +
                      sizeof(uint64_t) * (EMU_LONGEST_BLOCK + 2 * (ISA_SLOTS + 1))
};

static struct edge *new_edge(struct emu_clock *clock, size_t demands) {
    struct edge *edge = (struct edge *)(clock->arena + clock->used);
    clock->used += sizeof *edge + demands * sizeof *edge->demands;
    *edge = (struct edge){.index = UINT32_MAX, .followers = {clock->nowhere, clock->nowhere}};
    return edge;
}

static void start_graph(struct emu_clock *clock) {
    clock->used = 0;
    clock->nowhere = new_edge(clock, 0);
    clock->origin = new_edge(clock, 0);
}

struct emu_clock *emu_clock_new(struct emu_core *core, const struct emu_block *blocks) {
    struct emu_clock *clock = malloc(sizeof *clock);
    if (!clock)
        return NULL;
    memset(clock, 0, offsetof(struct emu_clock, arena)); // most of which is never touched
    clock->core = core;
    clock->blocks = blocks;
    start_graph(clock);
    return clock;
}

void emu_clock_free(struct emu_clock *clock) {
    free(clock);
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

// By subtraction, which any host can do in vectors.
static bool any_pending(const isa_moment *slots, isa_moment soon) {
    uint64_t all_earlier = UINT64_MAX;
    for (size_t i = 0; i < SLOTS_AT_ONCE; i++)
        all_earlier &= slots[i] - soon;
    return all_earlier >> 63 == 0;
}

// The situation that the core's scoreboard is in.
static const struct situation *read_scoreboard(struct emu_clock *clock) {
    const struct isa_timing *timing = &clock->core->state.timing;
    struct situation *found = (struct situation *)(clock->arena + clock->used);
    isa_moment now = isa_moment_at(timing->cycle, 0), soon = isa_moment_at(timing->cycle + 1, 0);
    uint64_t hash = 0;
    size_t count = 0;
    for (uint64_t first = 0; first < ISA_SLOTS; first += SLOTS_AT_ONCE) {
        if (!any_pending(&timing->ready[first], soon))
            continue;
        for (uint64_t slot = first; slot < first + SLOTS_AT_ONCE; slot++) {
            found->pending[count] = slot << SLOT_SHIFT | (timing->ready[slot] - now);
            count += timing->ready[slot] >= soon;
        }
    }
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, found->pending[i]);
    size_t bytes = count * sizeof *found->pending;
    struct situation **bucket = &clock->situations[hash % BUCKETS];
    for (struct situation *known = *bucket; known; known = known->next_in_bucket)
        if (known->count == count && memcmp(known->pending, found->pending, bytes) == 0)
            return known;
    found->count = count;
    found->next_in_bucket = *bucket;
    clock->used += sizeof *found + bytes;
    return *bucket = found;
}

// Slots only ever grow, so those that are not pending already hold cycles that have passed.
static void write_scoreboard(struct emu_clock *clock) {
    struct isa_timing *timing = &clock->core->state.timing;
    const struct situation *situation = clock->last->to;
    for (size_t i = 0; i < situation->count; i++)
        timing->ready[situation->pending[i] >> SLOT_SHIFT] =
            isa_moment_at(timing->cycle, 0) +
            (situation->pending[i] & ((UINT64_C(1) << SLOT_SHIFT) - 1));
}

void emu_clock_count(struct emu_clock *clock) {
    struct emu_state *state = &clock->core->state;
    for (struct edge *edge = clock->uncounted; edge; edge = edge->next_uncounted) {
        for (unsigned i = 0; i < ISA_WORKS; i++)
            state->timing.work[i] += edge->uncounted_runs * edge->work[i];
        for (unsigned i = 0; i < ISA_STALLS; i++)
            state->timing.stall[i] += edge->uncounted_runs * edge->stall[i];
        state->traffic.simd_instructions += edge->uncounted_runs * edge->simd_instructions;
        edge->uncounted_runs = 0;
    }
    clock->uncounted = NULL;
}

void emu_clock_settle(struct emu_clock *clock) {
    if (!clock->last)
        return;
    write_scoreboard(clock);
    emu_clock_count(clock);
    clock->last = NULL;
}

static void resume(struct emu_clock *clock) {
    if (clock->used + ROOM_FOR_A_MISS > ARENA_BYTES) {
        memset(clock->situations, 0, sizeof clock->situations);
        memset(clock->edges, 0, sizeof clock->edges);
        start_graph(clock);
    }
    clock->last = clock->origin;
    clock->last->to = read_scoreboard(clock);
    clock->last->followers[0] = clock->last->followers[1] = clock->nowhere;
}

void emu_clock_issue(struct emu_core *core, const union emu_trail_word *entry, uint32_t count) {
    const struct emu_op *op = &core->code->ops[entry->index];
    for (; count; count--, op++) {
        isa_timing_issue(&core->state.timing, &op->schedule,
                         op->fixed_demand ? op->demand : (++entry)->demand);
        core->state.traffic.simd_instructions += op->counts_as_simd;
    }
}

// Times the block one instruction at a time, and moves what that counted into a new edge.
static struct edge *learn(struct emu_clock *clock, const union emu_trail_word *entry) {
    struct emu_core *core = clock->core;
    struct isa_timing *timing = &core->state.timing;
    const struct emu_block *block = &clock->blocks[entry->index];
    struct edge *edge = new_edge(clock, block->demands);
    edge->index = (uint32_t)entry->index;
    edge->trail_words = 1u + block->demands;
    edge->from = clock->last->to;
    memcpy(edge->demands, entry + 1, block->demands * sizeof *entry);

    write_scoreboard(clock);
    uint64_t start = timing->cycle;
    struct emu_counters before = emu_core_counters(core);
    emu_clock_issue(core, entry, block->length);
    edge->to = read_scoreboard(clock);
    edge->cycles = timing->cycle - start;
    for (unsigned i = 0; i < ISA_WORKS; i++)
        edge->work[i] = (uint32_t)(timing->work[i] - before.work[i]);
    for (unsigned i = 0; i < ISA_STALLS; i++)
        edge->stall[i] = (uint32_t)(timing->stall[i] - before.stall[i]);
    edge->simd_instructions =
        (uint32_t)(core->state.traffic.simd_instructions - before.traffic.simd_instructions);

    timing->cycle = start;
    memcpy(timing->work, before.work, sizeof timing->work);
    memcpy(timing->stall, before.stall, sizeof timing->stall);
    core->state.traffic = before.traffic;
    return edge;
}

static inline bool matches(const struct edge *edge, const union emu_trail_word *entry) {
    if (edge->index != entry->index)
        return false;
    for (uint32_t i = 1; i < edge->trail_words; i++)
        if (edge->demands[i - 1].index != entry[i].index)
            return false;
    return true;
}

static struct edge *look_up(struct emu_clock *clock, const union emu_trail_word *entry) {
    if (clock->used + ROOM_FOR_A_MISS > ARENA_BYTES) {
        emu_clock_settle(clock);
        resume(clock);
    }
    struct edge *last = clock->last;
    uint64_t hash = (uintptr_t)last->to;
    for (unsigned i = 0; i <= clock->blocks[entry->index].demands; i++)
        hash = mix(hash, entry[i].index);
    struct edge **bucket = &clock->edges[hash % BUCKETS], *edge = *bucket;
    while (edge && (edge->from != last->to || !matches(edge, entry)))
        edge = edge->next_in_bucket;
    if (!edge) {
        edge = learn(clock, entry);
        edge->next_in_bucket = *bucket;
        *bucket = edge;
    }
    last->followers[1] = last->followers[0];
    return last->followers[0] = edge;
}

void emu_clock_follow(struct emu_clock *clock, const union emu_trail_word *start,
                      const union emu_trail_word *end) {
    if (!clock->last)
        resume(clock);
    struct isa_timing *timing = &clock->core->state.timing;
    struct edge *last = clock->last;
    uint64_t cycle = timing->cycle;
    for (const union emu_trail_word *entry = start; entry < end;) {
        struct edge *edge = last->followers[0];
        if (!matches(edge, entry) && !matches(edge = last->followers[1], entry)) {
            clock->last = last;
            timing->cycle = cycle;
            edge = look_up(clock, entry);
        }
        uint64_t runs = 1, words = edge->trail_words;
        // A loop that has settled into its rhythm follows the same edge again and again.
        entry += words;
        if (edge->from == edge->to && words == 1)
            for (uint64_t index = edge->index; entry < end && entry->index == index; entry++)
                runs++;
        if (edge->uncounted_runs == 0) {
            edge->next_uncounted = clock->uncounted;
            clock->uncounted = edge;
        }
        edge->uncounted_runs += runs;
        cycle += runs * edge->cycles;
        last = edge;
    }
    clock->last = last;
    timing->cycle = cycle;
}
