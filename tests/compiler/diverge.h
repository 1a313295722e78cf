// What generated functions use, and the program around them, for the device and for the host.
#ifndef DIVERGE_H
#define DIVERGE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

// Each function runs TURNS times. One more row of results tells where any PE has been.
enum { PES = 64, TURNS = 3, ROWS = TURNS + 1 };

#define NOINLINE __attribute__((noinline))

struct record {
    i8 tiny;
    u16 half;
    u32 words[2];
    i64 wide;
    signed low : 3;
    unsigned middle : 11;
    signed high : 18;
};

struct __attribute__((packed)) tight {
    u8 tiny;
    i32 word;
    u16 half;
    u64 wide;
};

union overlay {
    u64 wide;
    i32 words[2];
    u16 halves[4];
    i8 bytes[8];
};

static inline u32 mix(u32 hash, u32 value) {
    hash = (hash ^ value) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

static inline u32 fold(u64 value) {
    return (u32)value + 3 * (u32)(value >> 32);
}

// Hosts differ in which NaN they make.
static inline u32 bits_of_float(float value) {
    u32 bits;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? bits : 1;
}

static inline u32 bits_of_double(double value) {
    u64 bits;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? fold(bits) : 1;
}

static inline i32 whole_float(float value) {
    return value > -2e9f && value < 2e9f ? (i32)value : 7;
}

static inline i64 whole_double(double value) {
    return value > -9e18 && value < 9e18 ? (i64)value : 7;
}

static inline struct record make_record(u32 seed) {
    return (struct record){(i8)seed,           (u16)(seed >> 3),    {seed, ~seed},
                           (i64)seed * -77777, (int)(seed % 8) - 4, seed >> 21,
                           (i16)seed};
}

static inline u32 hash_record(struct record record) {
    u32 small = (u32)(record.tiny + record.half + record.low + record.middle + record.high);
    return mix(mix(small, record.words[0]), record.words[1]) + fold((u64)record.wide);
}

// The arguments are a u32, a u64, an int and a double, over and over.
static inline u32 hash_arguments(u32 count, ...) {
    va_list list;
    va_start(list, count);
    u32 hash = count;
    for (u32 i = 0; i < count; i++)
        hash = mix(hash, i % 4 == 0   ? va_arg(list, u32)
                         : i % 4 == 1 ? fold(va_arg(list, u64))
                         : i % 4 == 2 ? (u32)va_arg(list, int)
                                      : bits_of_double(va_arg(list, double)));
    va_end(list);
    return hash;
}

// A file of functions defines these two. `salt` is the same in all PEs, and unknown to the
// compiler.
static void run_all(u32 pe, u32 salt, u32 results[][ROWS][PES]);
static void report_all(u32 pe, u32 results[][ROWS][PES]);

#ifdef ON_HOST
#include <stdio.h>
#include <stdlib.h>

#define pe_for(i, n) for (int i = (int)pe, i##_end = (int)(n); i < i##_end; i += PES)

int main(int argc, char **argv) {
    static u32 results[FUNCTIONS][ROWS][PES];
    for (u32 pe = 0; pe < PES; pe++)
        run_all(pe, (u32)atoi(argv[argc - 1]), results);
    for (u32 pe = 0; pe < PES; pe++)
        report_all(pe, results);
    for (int i = 0; i < FUNCTIONS * ROWS * PES; i++)
        printf("%u\n", results[i / PES / ROWS][i / PES % ROWS][i % PES]);
}
#else
#include <epu/kernel.h>

EPU_KERNEL void diverge(int salt, EPU_OUT(uint32_t, results, [FUNCTIONS][ROWS][PES])) {
    run_all((u32)pe_index(), (u32)salt, results);
    pe_sync();
    report_all((u32)pe_index(), results);
}
#endif
#endif
