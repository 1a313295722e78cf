// How the fast engine counts exact cycles without timing each instruction.
//
// The timing model (isa/timing.c) is a scoreboard: a slot for each register, LRM bank and unit,
// holding the cycle in which it is next ready. Only slots that lie in the future can delay
// anything, and only by their distance from now. So "v3 in 18 cycles, the divider in 5" says all
// that matters, whether now is cycle 100 or cycle 100,000. Such a list is a *situation*.
//
// A block of instructions that starts in the same situation, with the same demands (the lengths
// and banks that come from scalar registers), takes the same cycles and ends in the same
// situation. That is an *edge*, and together they make a graph:
//
//     nothing pending --[the loop's body, 9 cycles]--> v3 in 18 --[the body, 27 cycles]--+
//                                                         ^                              |
//                                                         +------------------------------+
//
// The engine runs a batch of blocks for their effects alone, and leaves a trail of what ran.
// emu_clock_follow then walks the graph along that trail. For each block it tries, in this order:
//
//   1. The last two edges that followed the previous one. This is nearly every case.
//   2. A hash table of all edges (find_edge). Situations are stored once, so they are compared by
//      address.
//   3. The timing model itself, on the real scoreboard, which gives a new edge (learn_block).
//
// Following an edge adds its cycles and counts one more run of it, and nothing else. Meanwhile the
// core's scoreboard and its counters of work and stalls fall behind. emu_clock_count brings the
// counters up to date, by multiplying each edge's runs by its tallies. emu_clock_settle also writes
// the last situation back into the scoreboard, for code that needs the real one.
//
// DMA takes a time that no situation predicts, but it changes no slot. It only lets cycles pass,
// so it is an edge too, told apart by how many (emu_clock_pause).
//
// A profiler keeps a note on each edge, and is handed it whenever the edge is followed.
//
// The graph is only a cache. It lives in one arena, and when that fills it is learnt again.
#include "emu/fast/clock.h"

#include "emu/machine/device.h"

#include <stdlib.h>
#include <string.h>

#ifndef EMU_CLOCK_ARENA_BYTES // the fuzzer has a small one, so that it fills
#define EMU_CLOCK_ARENA_BYTES (16 << 20)
#endif

enum {
    ARENA_BYTES = EMU_CLOCK_ARENA_BYTES, // when it fills, the graph is thrown away and learnt again
    BUCKETS = ARENA_BYTES / 2048,
    SLOT_SHIFT = 56,
    WORDS_AT_ONCE = 8,
    COUNTERS = (int)ISA_WORKS + ISA_STALLS + ISA_UNITS + 1,
};

struct situation {
    struct situation *next_in_bucket;
    size_t count;
    uint64_t lasts;     // the cycles until nothing is pending
    uint64_t pending[]; // the slot above its moment, counted from now
};

// What one run of an edge adds to one of the core's counters.
struct tally {
    uint64_t *counter, amount;
};

struct edge {
    struct edge *next_in_bucket, *next_uncounted;
    const struct tally *tallies, *tallies_end;
    const struct situation *from, *to;
    const void *note;          // the block observer's
    struct edge *followers[2]; // the last two taken after this one
    uint64_t cycles;
    uint64_t uncounted_runs;
    uint32_t index; // of the block, or of the instruction that paused
    uint32_t trail_words;
    union emu_trail_word demands[];
};

struct emu_clock {
    struct emu_core *core;
    const struct emu_block *blocks;
    struct edge *last;      // NULL while the clock is settled
    struct edge *origin;    // stands for the edge before the first
    struct edge *nowhere;   // matches no block
    struct edge *uncounted; // the edges with runs that the core's counters lack
    uint64_t *counters[COUNTERS];
    size_t used;
    struct situation *situations[BUCKETS];
    struct edge *edges[BUCKETS];
    _Alignas(uint64_t) char arena[ARENA_BYTES];
};

enum {
    ROOM_FOR_A_MISS = EMU_NOTE_BYTES + sizeof(struct edge) + 2 * sizeof(struct situation) +
                      COUNTERS * sizeof(struct tally) +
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
    uint64_t **counter = clock->counters;
    for (unsigned i = 0; i < ISA_WORKS; i++)
        *counter++ = &core->state.timing.work[i];
    for (unsigned i = 0; i < ISA_STALLS; i++)
        *counter++ = &core->state.timing.stall[i];
    for (unsigned i = 0; i < ISA_UNITS; i++)
        *counter++ = &core->state.timing.busy[i];
    *counter = &core->state.traffic.simd_instructions;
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

// A slot earlier than `soon` leaves a negative difference. Any host can subtract in vectors.
static bool any_pending(const isa_moment *slots, isa_moment soon) {
    uint64_t all_earlier = UINT64_MAX;
    for (size_t i = 0; i < ISA_SLOTS_AT_ONCE; i++)
        all_earlier &= slots[i] - soon;
    return all_earlier >> 63 == 0;
}

static isa_moment moment_of(uint64_t pending) {
    return pending & ((UINT64_C(1) << SLOT_SHIFT) - 1);
}

// The situation that the core's scoreboard is in.
static const struct situation *read_scoreboard(struct emu_clock *clock) {
    const struct isa_timing *timing = &clock->core->state.timing;
    struct situation *found = (struct situation *)(clock->arena + clock->used);
    isa_moment now = isa_moment_at(timing->cycle, 0), soon = isa_moment_at(timing->cycle + 1, 0);
    uint64_t hash = 0;
    size_t count = 0;
    for (uint64_t first = 0; first < ISA_SLOTS; first += ISA_SLOTS_AT_ONCE) {
        if (!any_pending(&timing->ready[first], soon))
            continue;
        for (uint64_t slot = first; slot < first + ISA_SLOTS_AT_ONCE; slot++) {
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
    found->lasts = 0;
    for (size_t i = 0; i < count; i++)
        if (isa_moment_cycle(moment_of(found->pending[i])) > found->lasts)
            found->lasts = isa_moment_cycle(moment_of(found->pending[i]));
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
            isa_moment_at(timing->cycle, 0) + moment_of(situation->pending[i]);
}

void emu_clock_count(struct emu_clock *clock) {
    for (struct edge *edge = clock->uncounted; edge; edge = edge->next_uncounted) {
        uint64_t runs = edge->uncounted_runs;
        for (const struct tally *tally = edge->tallies; tally < edge->tallies_end; tally++)
            *tally->counter += runs * tally->amount;
        edge->uncounted_runs = 0;
    }
    clock->uncounted = NULL;
}

void emu_clock_catch_up(struct emu_clock *clock) {
    if (!clock->last)
        return;
    write_scoreboard(clock);
    emu_clock_count(clock);
}

void emu_clock_settle(struct emu_clock *clock) {
    emu_clock_catch_up(clock);
    clock->last = NULL;
}

static bool is_full(const struct emu_clock *clock) {
    return clock->used + ROOM_FOR_A_MISS > ARENA_BYTES;
}

static void resume(struct emu_clock *clock) {
    if (is_full(clock)) {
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

static const void *note_for_observer(struct emu_clock *clock, const union emu_trail_word *entry) {
    const struct emu_observer *observer = emu_block_observer(clock->core->device);
    if (!observer)
        return NULL;
    void *note = clock->arena + clock->used;
    size_t bytes =
        observer->blocks->learn(clock->core, (uint32_t)entry->index,
                                clock->blocks[entry->index].length, &entry[1].demand, note);
    clock->used += (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    return note;
}

// Times the block one instruction at a time, and moves what that counted into the edge.
static void learn_block(struct emu_clock *clock, struct edge *edge,
                        const union emu_trail_word *entry) {
    struct isa_timing *timing = &clock->core->state.timing;
    uint64_t start = timing->cycle, before[COUNTERS];
    for (unsigned i = 0; i < COUNTERS; i++)
        before[i] = *clock->counters[i];
    write_scoreboard(clock);
    edge->note = note_for_observer(clock, entry);
    emu_clock_issue(clock->core, entry, clock->blocks[entry->index].length);
    edge->to = read_scoreboard(clock);
    edge->cycles = timing->cycle - start;

    timing->cycle = start;
    struct tally *tally = (struct tally *)(clock->arena + clock->used);
    edge->tallies = tally;
    for (unsigned i = 0; i < COUNTERS; i++) {
        if (*clock->counters[i] != before[i])
            *tally++ = (struct tally){clock->counters[i], *clock->counters[i] - before[i]};
        *clock->counters[i] = before[i];
    }
    edge->tallies_end = tally;
    clock->used = (size_t)((char *)tally - clock->arena);
}

static inline bool matches(const struct edge *edge, const union emu_trail_word *entry) {
    if (edge->index != entry->index)
        return false;
    for (uint32_t i = 1; i < edge->trail_words; i++)
        if (edge->demands[i - 1].index != entry[i].index)
            return false;
    return true;
}

// The edge from the last one for an entry of that many words. A new one leads nowhere yet.
static struct edge *find_edge(struct emu_clock *clock, const union emu_trail_word *entry,
                              uint32_t words) {
    struct edge *last = clock->last;
    uint64_t hash = (uintptr_t)last->to;
    for (unsigned i = 0; i < words; i++)
        hash = mix(hash, entry[i].index);
    struct edge **bucket = &clock->edges[hash % BUCKETS], *edge = *bucket;
    while (edge && (edge->from != last->to || !matches(edge, entry)))
        edge = edge->next_in_bucket;
    if (!edge) {
        edge = new_edge(clock, words - 1);
        edge->index = (uint32_t)entry->index;
        edge->trail_words = words;
        edge->from = last->to;
        memcpy(edge->demands, entry + 1, (words - 1) * sizeof *entry);
        edge->next_in_bucket = *bucket;
        *bucket = edge;
    }
    last->followers[1] = last->followers[0];
    return last->followers[0] = edge;
}

static struct edge *find_block(struct emu_clock *clock, const union emu_trail_word *entry) {
    if (is_full(clock)) {
        emu_clock_settle(clock);
        resume(clock);
    }
    struct edge *edge = find_edge(clock, entry, 1u + clock->blocks[entry->index].demands);
    if (!edge->to)
        learn_block(clock, edge, entry);
    return edge;
}

void emu_clock_pause(struct emu_clock *clock, void (*step)(struct emu_core *core)) {
    struct emu_state *state = &clock->core->state;
    if (is_full(clock))
        emu_clock_settle(clock);
    if (!clock->last) {
        step(clock->core);
        return;
    }
    write_scoreboard(clock);
    uint64_t index = state->pc, start = state->timing.cycle, lasts = clock->last->to->lasts;
    step(clock->core);
    uint64_t cycles = state->timing.cycle - start;
    // All pauses that outlast the pending slots end in the same situation, so they share an edge.
    const union emu_trail_word entry[] = {{index}, {cycles < lasts ? cycles : lasts}};
    struct edge *edge = clock->last->followers[0];
    if (edge->index != index || edge->demands[0].index != entry[1].index)
        edge = find_edge(clock, entry, ISA_COUNT(entry));
    if (!edge->to)
        edge->to = read_scoreboard(clock);
    clock->last = edge;
}

// How many more times the `words` before `start` come straight after it.
static size_t count_repeats(const union emu_trail_word *start, const union emu_trail_word *end,
                            ptrdiff_t words) {
    const union emu_trail_word *word = start;
    for (; end - word >= WORDS_AT_ONCE; word += WORDS_AT_ONCE) {
        uint64_t differences = 0;
#pragma GCC unroll 8
        for (ptrdiff_t i = 0; i < WORDS_AT_ONCE; i++)
            differences |= word[i].index ^ word[i - words].index;
        if (differences)
            break;
    }
    while (word < end && word->index == word[-words].index)
        word++;
    return (uint32_t)(word - start) / (uint32_t)words;
}

static inline __attribute__((always_inline)) void follow(struct emu_clock *clock,
                                                         const union emu_trail_word *start,
                                                         const union emu_trail_word *end,
                                                         const struct emu_observer *observer) {
    struct isa_timing *timing = &clock->core->state.timing;
    struct edge *last = clock->last;
    uint64_t cycle = timing->cycle;
    for (const union emu_trail_word *entry = start; entry < end;) {
        struct edge *edge = last->followers[0];
        if (!matches(edge, entry) && !matches(edge = last->followers[1], entry)) {
            clock->last = last;
            timing->cycle = cycle;
            edge = find_block(clock, entry);
        }
        uint64_t runs = 1, words = edge->trail_words;
        // A loop that has settled into its rhythm follows the same edge again and again.
        entry += words;
        if (observer) {
            observer->blocks->play(observer->context, clock->core, edge->note,
                                   (uint32_t)entry->index);
        } else if (edge == last && edge->from == edge->to) {
            size_t repeats = count_repeats(entry, end, (ptrdiff_t)words);
            runs += repeats;
            entry += repeats * words;
        }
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

void emu_clock_follow(struct emu_clock *clock, const union emu_trail_word *start,
                      const union emu_trail_word *end) {
    if (!clock->last)
        resume(clock);
    const struct emu_observer *observer = emu_block_observer(clock->core->device);
    if (observer)
        follow(clock, start, end, observer);
    else
        follow(clock, start, end, NULL);
}
