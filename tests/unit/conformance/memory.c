// Results of loads, stores and DMA. Every transfer between OCM and the array is described by one
// pattern of strides, so one model serves all of their forms.
#include "tests/unit/conformance/trial.h"

#include <stdio.h>
#include <string.h>

static const struct type {
    const char *name;
    unsigned size;
    bool is_signed;
} types[] = {{"u8", 1, false}, {"i8", 1, true},   {"u16", 2, false},
             {"i16", 2, true}, {"u32", 4, false}, {"i32", 4, true}};

static uint32_t load(const struct type *type, const uint8_t *from) {
    uint32_t value = type->is_signed && from[type->size - 1] >= 128 ? UINT32_MAX : 0;
    memcpy(&value, from, type->size);
    return value;
}

typedef void variant(struct trial *trial, const struct type *type, unsigned index);

// Each variant meets every type, and the guards take turns. `ultra` is slow, so gets each size
// once.
static void try_each(struct trial *trial, variant *try, unsigned count) {
    for (unsigned index = 0; index < count; index++)
        for (unsigned type = 0; type < ISA_COUNT(types); type++)
            for (enum target target = NANO; target < TARGETS - type % 2; target++) {
                shuffle(trial, target, (index + type + target) % GUARDS);
                try(trial, &types[type], index);
                finish(trial);
            }
}

static void try_lrm(struct trial *trial, const struct type *type, unsigned index) {
    unsigned size = type->size, at = 5 * size;
    trial->state.s[1] = at + 100;
    start(trial);
    if (index == 0) {
        emit_tested(trial, "ld.%s v4, lrm[s1 - 100]", type->name);
        FOR_PES_ON (trial, pe)
            trial->state.v[4][pe] = load(type, lrm_of(trial, pe) + at);
        return;
    }
    emit_tested(trial, "st.%s lrm[%u], v1", type->name, at);
    emit_tested(trial, "st.%s lrm[%u], s2", type->name, at + 2 * size);
    emit_tested(trial, "st.%s lrm[%u], -70000", type->name, at + 5 * size);
    FOR_PES_ON (trial, pe) {
        memcpy(lrm_of(trial, pe) + at, &trial->state.v[1][pe], size);
        memcpy(lrm_of(trial, pe) + at + 2 * size, &trial->state.s[2], size);
        memcpy(lrm_of(trial, pe) + at + 5 * size, &(int32_t){-70000}, size);
    }
}

// PEs that are off keep their wild indices.
static void try_table(struct trial *trial, const struct type *type, unsigned index) {
    unsigned table = 3 * type->size, entries = trial->lrm_bytes / type->size - 3;
    trial->initial = trial->state;
    FOR_PES_ON (trial, pe)
        trial->state.v[1][pe] %= entries;
    start(trial);
    if (index == 0)
        emit_tested(trial, "ld.table.%s v1, lrm[%u], v1, %u", type->name, table, entries);
    else
        emit_tested(trial, "st.table.%s lrm[%u], v1, %u, v2", type->name, table, entries);
    FOR_PES_ON (trial, pe) {
        uint8_t *element = lrm_of(trial, pe) + table + trial->state.v[1][pe] * type->size;
        if (index == 0)
            trial->state.v[1][pe] = load(type, element);
        else
            memcpy(element, &trial->state.v[2][pe], type->size);
    }
}

void lrm_trials(struct trial *trial) {
    try_each(trial, try_lrm, 2);
    try_each(trial, try_table, 2);
}

// In elements. The stride from row to row is `row` + N x `row_n`. The registers hold, in bytes: s0
// the OCM address, s1 the LRM address, s3 to s6 the strides, and s2 the count.
struct pattern {
    const char *mnemonic, *array, *ocm, *rest;
    unsigned count; // 0 for a register
    int row, row_n, column, step, lrm_step;
};

// clang-format off
static const struct pattern tiles[] = {
    {"tile", "v4",      "ocm[s0]",       "",                     0,  0, 1,  1, 0, 0},
    {"tile", "v4",      "ocm[s7 + 64]",  "",                     0,  0, 1,  1, 0, 0},
    {"tile", "v4",      "ocm[s0]",       ", s3",                 0,  3, 2,  1, 0, 0},
    {"tile", "v4",      "ocm[s0]",       ", 0",                  0,  0, 0,  1, 0, 0},
    {"tile", "v4",      "ocm[s0]",       ", s3",                 0,  0, -1, 1, 0, 0},
    {"tile", "v4",      "ocm[s0]",       ", s3, s4",             0,  1, 0, 33, 0, 0},
    {"tile", "v4",      "ocm[s0]",       ", s3, 0",              0,  1, 0,  0, 0, 0},
    {"tile", "lrm[s1]", "ocm[s0]",       ", s2, s4",             5,  0, 5,  5, 1, 1},
    {"tile", "lrm[s1]", "ocm[s0]",       ", 9, s4",              9,  0, 2,  2, 1, 1},
    {"tile", "lrm[s1]", "ocm[s0]",       ", s2, s3, s4, s5",     4,  0, 1,  1, 1025, 1},
    {"tile", "lrm[s1]", "ocm[s0]",       ", s2, s3, s4, s5",    11,  7, 0,  0, -1, 1},
    {"tile", "lrm[s1]", "ocm[s0]",       ", s2, s3, s4, s5, s6", 4,  1, 4,  4, 1, 3},
    {"tile", "lrm[s1]", "ocm[s0]",       ", s2, s3, s4, s5, s6", 3,  0, 3,  3, 1, 0},
};

static const struct pattern broadcasts[] = {
    {"bcast", "v4",      "ocm[s7 + 64]", "",     0,  0, 0, 0, 0, 0},
    {"bcast", "lrm[s1]", "ocm[s0]",      ", s2", 13, 0, 0, 0, 1, 1},
};
// clang-format on

enum { PATTERN_OCM = 4096, PATTERN_LRM = 4 };

// Moves one element in one direction. `lrm` is NULL to use v4.
static void move(struct trial *trial, const struct type *type, bool is_store, unsigned pe,
                 uint8_t *lrm, uint8_t *ocm) {
    uint32_t *v4 = &trial->state.v[4][pe];
    if (is_store)
        memcpy(ocm, lrm ? (void *)lrm : v4, type->size);
    else if (lrm)
        memcpy(lrm, ocm, type->size);
    else
        *v4 = load(type, ocm);
}

static void try_pattern(struct trial *trial, const struct type *type, const struct pattern *pattern,
                        bool is_store) {
    int size = (int)type->size, n = (int)trial->n;
    int row = size * (pattern->row + n * pattern->row_n), column = size * pattern->column;
    int step = size * pattern->step, lrm_step = size * pattern->lrm_step;
    int address = PATTERN_OCM + size, lrm = PATTERN_LRM + size;
    int scalars[] = {address, lrm, (int)pattern->count, row, column, step, lrm_step, address - 64};
    memcpy(trial->state.s, scalars, sizeof scalars);
    start(trial);
    const char *prefix = pattern->mnemonic[0] == 'b' ? "" : is_store ? "st." : "ld.";
    emit_tested(trial, "%s%s.%s %s, %s%s", prefix, pattern->mnemonic, type->name,
                is_store ? pattern->ocm : pattern->array, is_store ? pattern->array : pattern->ocm,
                pattern->rest);
    FOR_PES_ON (trial, pe) {
        uint8_t *ocm = trial->state.ocm + address + (int)pe / n * row + (int)pe % n * column;
        if (!pattern->count)
            move(trial, type, is_store, pe, NULL, ocm);
        for (int k = 0; k < (int)pattern->count; k++)
            move(trial, type, is_store, pe, lrm_of(trial, pe) + lrm + k * lrm_step, ocm + k * step);
    }
}

static void try_tile(struct trial *trial, const struct type *type, unsigned index) {
    try_pattern(trial, type, &tiles[index / 2], index % 2);
}

void tile_trials(struct trial *trial) {
    try_each(trial, try_tile, 2 * ISA_COUNT(tiles));
}

static void try_broadcast(struct trial *trial, const struct type *type, unsigned index) {
    try_pattern(trial, type, &broadcasts[index], false);
}

// Many PEs share an address, and those that are off keep their wild ones.
static void try_random_access(struct trial *trial, const struct type *type, unsigned index) {
    static const char *const forms[][2] = {{"gather", "v4, ocm[v1 + 64]"},
                                           {"scatter", "ocm[v1 + 64], v4"},
                                           {"gather", "lrm[s1 + 4], ocm[v1 + s2]"},
                                           {"scatter", "ocm[v1 + s2], lrm[s1 + 4]"}};
    trial->initial = trial->state;
    FOR_PES_ON (trial, pe)
        trial->state.v[1][pe] = random_word(&trial->random) % trial->pes * type->size - 32;
    trial->state.s[1] = type->size;
    trial->state.s[2] = 64;
    start(trial);
    emit_tested(trial, "%s.%s %s", forms[index][0], type->name, forms[index][1]);
    FOR_PES_ON (trial, pe)
        move(trial, type, index % 2, pe, index < 2 ? NULL : lrm_of(trial, pe) + type->size + 4,
             trial->state.ocm + (trial->state.v[1][pe] + 64));
}

static void try_scalar(struct trial *trial, const struct type *type, unsigned index) {
    uint8_t *ocm = trial->state.ocm + 40 + type->size;
    ocm[type->size - 1] = 0x7f + index;
    trial->state.s[0] = type->size;
    trial->state.s[1] = 80;
    start(trial);
    emit(trial, ">ld.%s s4, ocm[s0 + 40]", type->name);
    emit(trial, ">st.%s ocm[s0 + s1], s2|>st.%s ocm[s0], 0x89abcdef", type->name, type->name);
    emit(trial, ">st.%s ocm[s1 - 16], -70000|>st.%s ocm[128], 1048575", type->name, type->name);
    memcpy(trial->state.ocm + 64, &(int32_t){-70000}, type->size);
    memcpy(trial->state.ocm + 128, &(int32_t){1048575}, type->size);
    trial->state.s[4] = load(type, ocm);
    memcpy(ocm + 40, &trial->state.s[2], type->size);
    memcpy(ocm - 40, &(uint32_t){0x89abcdef}, type->size);
}

void ocm_trials(struct trial *trial) {
    try_each(trial, try_broadcast, ISA_COUNT(broadcasts));
    try_each(trial, try_random_access, 4);
    try_each(trial, try_scalar, 2);
}

static const struct transfer {
    uint32_t to, from, bytes, rows, to_stride, from_stride;
} transfers[] = {
    {3, 1001, 777, 1, 0, 0}, {0, 0, DDR_BYTES, 1, 0, 0}, {9, 9, 0, 1, 0, 0},
    {5, 2, 13, 20, 13, 101}, {64, 7, 30, 9, 200, 0},     {1, 3, 30, 9, 7, 50},
    {1, 3, 30, 0, 7, 50},
};

static void try_dma(struct trial *trial, const struct transfer *transfer, bool is_out) {
    memcpy(trial->state.s, transfer, sizeof *transfer);
    start(trial);
    emit(trial, "mov s9, ddr");
    emit_tested(trial, "%s, s2%s", is_out ? "dma.out ddr[s0], ocm[s1]" : "dma.in ocm[s0], s9[s1]",
                transfer->rows == 1 ? "" : ", s3, s4, s5");
    emit(trial, ">dma.wait%s", transfer->rows == 1 ? "" : is_out ? ".out 0" : ".in 0");
    uint8_t *to = (is_out ? trial->state.ddr : trial->state.ocm) + transfer->to;
    const uint8_t *from = (is_out ? trial->state.ocm : trial->state.ddr) + transfer->from;
    for (unsigned row = 0; row < transfer->rows; row++)
        memcpy(to + row * transfer->to_stride, from + row * transfer->from_stride, transfer->bytes);
}

static void try_constant_dma(struct trial *trial) {
    trial->state.s[1] = 9;
    start(trial);
    emit_tested(trial, "dma.in ocm[3], ddr[s1], 77");
    emit(trial, "dma.wait|>dma.out ddr[0], ocm[201], 55|dma.wait");
    memcpy(trial->state.ocm + 3, trial->state.ddr + 9, 77);
    memcpy(trial->state.ddr, trial->state.ocm + 201, 55);
}

void dma_trials(struct trial *trial) {
    shuffle(trial, NANO, UNGUARDED);
    try_constant_dma(trial);
    finish(trial);
    for (unsigned i = 0; i < 2 * ISA_COUNT(transfers); i++) {
        shuffle(trial, i % TARGETS, UNGUARDED);
        try_dma(trial, &transfers[i / 2], i % 2);
        finish(trial);
    }
}
