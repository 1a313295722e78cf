// Argmax, top-k and sorting, against qsort.
#include "tests/unit/libc/rig.h"

#include <stdlib.h>

struct pair {
    int32_t key, value;
};

static int compare_pairs(const void *first, const void *second) {
    const struct pair *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->value > b->value) - (a->value < b->value);
}

enum { TRIALS = 24, MOST = 16000 };

static struct pair pairs[MOST];

// Random keys at FIRST + 4, which in two trials of three are often equal or extreme.
static unsigned prepare(struct rig *rig, unsigned trial) {
    unsigned counts[] = {0, 1, 2, 17, rig->pes, rig->pes + 1, 1000, MOST};
    rig_shuffle(rig);
    int32_t *keys = (int32_t *)rig->memory + 1;
    for (unsigned i = 0; i < counts[trial / 3] && trial % 3; i++)
        keys[i] = (int32_t[]){INT32_MIN, INT32_MAX, 0, -1}[trial % 3 == 1 ? keys[i] & 3 : 0];
    memcpy(rig->expected, rig->memory, MEMORY_BYTES);
    return counts[trial / 3];
}

// Leaves `pairs` with each key's complement and index, greatest key first.
static void rank(const struct rig *rig, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        pairs[i] = (struct pair){~((int32_t *)rig->memory)[i + 1], (int32_t)i};
    qsort(pairs, count, sizeof *pairs, compare_pairs);
}

Test(order, argmax_finds_the_first_greatest) {
    FOR_EACH_TARGET (rig, call_with("epu_argmax", 1))
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            unsigned count = prepare(&rig, trial);
            rank(&rig, count);
            cr_expect_eq(rig_run(&rig, 4, count), count ? pairs[0].value : -1, "trial %u", trial);
        }
}

Test(order, top_k_gives_values_and_indices) {
    FOR_EACH_TARGET (rig, call_with("epu_top_k", 3))
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            unsigned count = prepare(&rig, trial), wanted = trial == 9 ? 0 : 300;
            unsigned found = wanted < count ? wanted : count;
            rank(&rig, count);
            for (unsigned i = 0; i < found; i++) {
                ((int32_t *)(rig.expected + SECOND))[i] = ~pairs[i].key;
                ((int32_t *)(rig.expected + THIRD))[i] = pairs[i].value;
            }
            cr_expect_eq(rig_run(&rig, SECOND, THIRD, 4, count, wanted), (int32_t)found);
            expect_memory(&rig, "trial %u on %u PEs", trial, rig.pes);
        }
}

static void check_sort(struct rig *rig, unsigned trial, bool with_values) {
    unsigned count = prepare(rig, trial) / (trial % 3 ? 7 : 1);
    int32_t *keys = (int32_t *)rig->expected + 1, *values = (int32_t *)(rig->expected + SECOND);
    for (unsigned i = 0; i < count; i++)
        pairs[i] = (struct pair){keys[i], values[i]};
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (unsigned i = 0; i < count; i++) {
        keys[i] = pairs[i].key;
        values[i] = with_values ? pairs[i].value : values[i];
    }
    rig_run(rig, 4, with_values ? SECOND : count, count);
    expect_memory(rig, "%u words on %u PEs", count, rig->pes);
}

Test(order, sort) {
    FOR_EACH_TARGET (rig, call_with("epu_sort", 1))
        for (unsigned trial = 0; trial < TRIALS; trial++)
            check_sort(&rig, trial, false);
}

Test(order, sort_pairs_breaks_ties_by_value) {
    FOR_EACH_TARGET (rig, call_with("epu_sort_pairs", 2))
        for (unsigned trial = 0; trial < TRIALS; trial++)
            check_sort(&rig, trial, true);
}
