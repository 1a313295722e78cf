// C17's types, initialisers and kinds of storage.
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static int trace(int n, int square[n][n]) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += square[i][n - 1 - i];
    return sum;
}

static uint32_t variable_arrays(uint32_t x) {
    uint32_t sum = 0;
    for (uint32_t turn = 0; turn < 40; turn++) { // each turn must give its room back
        int n = (int)(1 + (x + turn) % 5), square[n][n];
        for (int i = 0; i < n * n; i++)
            square[i / n][i % n] = i * (int)turn;
        if (n == 2)
            continue;
        sum += (uint32_t)trace(n, square) + (uint32_t)sizeof square;
    }
    return sum;
}

struct point {
    short x, y;
};

static int area(const struct point *corner) {
    return corner->x * corner->y;
}

static const int *const primes = (const int[]){2, 3, 5, 7, 11};

static uint32_t compound_literals(uint32_t x) {
    int *chosen = x & 1 ? (int[]){1, (int)x, 3} : (int[3]){[2] = (int)x * 2};
    chosen[x % 3] += primes[x % 5];
    return (uint32_t)(area(&(struct point){.y = (short)x, .x = -3}) + chosen[0] +
                      chosen[1] * chosen[2]);
}

#define KIND(value)                                                                                \
    _Generic((value), char : 1, int : 2, unsigned : 3, float : 4, char * : 5, default : 6)

static uint32_t generic(uint32_t x) {
    const uint32_t kinds[] = {KIND('a'), KIND((char)x), KIND(x), KIND(1.0f), KIND("a"), KIND(1ull)};
    return kinds[x % 6];
}

static uint32_t unions(uint32_t x) {
    union {
        float real;
        uint32_t word;
        struct {
            unsigned fraction : 23, exponent : 8, sign : 1;
        };
        uint8_t bytes[4];
    } number = {.real = (float)x - 20.5f};
    number.exponent += x & 3;
    number.bytes[x % 3] ^= 0x5a;
    return number.word + number.sign;
}

struct __attribute__((packed)) header {
    uint8_t tag;
    uint32_t length;
    uint64_t stamp : 40;
    int16_t delta;
    double weight;
};

static const struct header headers[] = {{1, 0x01020304, 0xfedcba9876, -5, 0.5}, {2, 7, 1, 300, -8}};

static uint32_t packed(uint32_t x) {
    struct header own[2] = {headers[x & 1], headers[x >> 1 & 1]}, *one = &own[x % 3 & 1];
    one->length += x << 20;
    one->stamp = (uint64_t)one->stamp + ((uint64_t)x << 33);
    return own[0].length + (uint32_t)((uint64_t)own[1].stamp >> 9) + (uint32_t)(one->delta * 3) +
           (uint32_t)(int)(headers[x % 2].weight * one->weight) + (uint32_t)sizeof own;
}

#pragma pack(push, 1)
struct odd {
    char tag;
    uint32_t count;
    struct point corner;
};
#pragma pack(pop)

// C leaves this undefined, and only a plain program allows it.
static uint32_t pointers_into_packed(uint32_t x) {
    struct odd odds[2] = {{1, x, {2, 3}}, {4, 5, {6, 7}}};
#ifdef AS_KERNEL
    odds[x & 1].count += 0x01020304;
    struct point corner = odds[x & 1].corner;
#else
    uint32_t *volatile count = &odds[x & 1].count;
    struct point *volatile pointer = &odds[x & 1].corner;
    static struct odd __attribute__((aligned(4))) shared;
    static volatile uint32_t *const fixed = &shared.count;
    *fixed = 0x01020304;
    *count += *fixed;
    struct point corner = *pointer;
#endif
    return odds[0].count + 2 * odds[1].count + (uint32_t)area(&corner);
}

static uint32_t indices_that_wrap(uint32_t x) {
    uint32_t own[3] = {x, 2 * x, 3 * x};
    volatile uint32_t large = 0x80000000 + x % 3;
    own[(large + 0x80000000) % 3]++;
    return own[large + 0x80000000];
}

static uint32_t bit_fields(uint32_t x) {
    struct {
        signed a : 1, b : 9;
        unsigned : 0;
        bool c : 1;
        unsigned d : 31;
    } fields = {-1, (int)x * 4 - 128, x & 4, x * 0x1234567u >> 1};
    fields.b /= 3;
    fields.d *= 1u << (x & 7);
    return (uint32_t)(fields.a + fields.b + fields.c) + fields.d;
}

static _Thread_local uint32_t own_history[3] = {5, 6, 7}, own_zero;

static uint32_t thread_local_storage(uint32_t x) {
    uint32_t *entry = x & 4 ? &own_zero : &own_history[x % 3], before = *entry;
    *entry += x;
    uint32_t sum = own_history[0] + 10 * own_history[1] + 100 * own_history[2] + 1000 * own_zero;
    *entry = before;
    return sum;
}

static __attribute__((noinline)) uint32_t alignment(uint32_t x) {
    static alignas(256) char far[3];
    alignas(32) volatile char near[5] = {(char)x};
    volatile uintptr_t addresses[] = {(uintptr_t)far, (uintptr_t)near};
    return (uint32_t)(addresses[0] % 256 + addresses[1] % 32) + (uint32_t)near[0];
}

static const struct node {
    const struct node *next;
    const char *word;
} ring[] = {{ring + 2, "one"}, {ring, &"a two"[2]}, {&ring[1], "three"}};

static uint32_t addresses_in_data(uint32_t x) {
    const struct node *node = ring;
    for (uint32_t steps = x % 7; steps; steps--)
        node = node->next;
    return (uint32_t)(node - ring) + 10 * (uint32_t)strlen(node->word) + (uint32_t)node->word[1];
}

static uint32_t pointers_as_integers(uint32_t x) {
    static const uint32_t shared[2] = {40, 50};
    uint32_t own[2] = {x, 2 * x};
    volatile uintptr_t address = (uintptr_t)(x % 3 ? own : shared);
    const uint32_t *back = (const uint32_t *)(address + (x & 1) * sizeof *back);
    return *back + (back == own) + 2 * (back == shared + 1);
}

struct message {
    uint16_t length;
    char text[];
};

static uint32_t flexible_members(uint32_t x) {
    union {
        struct message message;
        char room[16];
    } held = {.room = {0}};
    held.message.length = (uint16_t)(x % 12);
    memcpy(held.message.text, "abcdefghijkl", held.message.length);
    return (uint32_t)strlen(held.message.text) + (uint32_t)offsetof(struct message, text);
}

static uint32_t wide_text(uint32_t x) {
    return (uint32_t)u"aé€"[x % 3] + U"😀z"[x & 1] + (uint32_t)L"wide"[x % 4] + (uint32_t)u8"é"[0];
}

struct large {
    uint32_t words[40];
};

static __attribute__((noinline)) struct large turned(struct large from, uint32_t by) {
    struct large to;
    for (uint32_t i = 0; i < 40; i++)
        to.words[i] = from.words[(i + by) % 40]++;
    return to;
}

static uint32_t large_values(uint32_t x) {
    struct large value = {{1, 2, [38] = x, 9}};
    if (x % 3)
        value = turned(value, x);
    return turned(value, 38).words[x % 4] + value.words[38];
}

#define CASES(X)                                                                                   \
    X(variable_arrays)                                                                             \
    X(compound_literals)                                                                           \
    X(generic)                                                                                     \
    X(unions)                                                                                      \
    X(packed)                                                                                      \
    X(pointers_into_packed)                                                                        \
    X(indices_that_wrap)                                                                           \
    X(bit_fields)                                                                                  \
    X(thread_local_storage)                                                                        \
    X(alignment)                                                                                   \
    X(addresses_in_data)                                                                           \
    X(pointers_as_integers)                                                                        \
    X(flexible_members)                                                                            \
    X(wide_text)                                                                                   \
    X(large_values)
#include "harness.h"
