// C17's calls, jumps and arithmetic.
#include <complex.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <stdnoreturn.h>

struct pair {
    int first;
    long long second;
};

static uint32_t read_list(const char *kinds, va_list list) {
    uint32_t hash = 0;
    for (; *kinds; kinds++) {
        hash *= 31;
        if (*kinds == 'i')
            hash += (uint32_t)va_arg(list, int);
        else if (*kinds == 'd')
            hash += (uint32_t)(va_arg(list, double) * 8);
        else if (*kinds == 'p')
            hash += *va_arg(list, uint32_t *);
        else
            hash += (uint32_t)(va_arg(list, struct pair).second >> 20);
    }
    return hash;
}

static uint32_t read_twice(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    uint32_t hash = read_list(kinds, list) ^ read_list("i", copy) << 16;
    va_end(copy);
    va_end(list);
    return hash;
}

static uint32_t variable_arguments(uint32_t x) {
    static const char *const kinds[] = {"i", "id", "idps", "idpsi"};
    uint32_t (*volatile reader)(const char *, ...) = read_twice;
    return reader(kinds[x % 4], (char)x, (float)x / 4, &x, (struct pair){1, (long long)x << 30}, 9);
}

static bool is_odd(uint32_t n);

static bool is_even(uint32_t n) {
    return n == 0 || is_odd(n - 1);
}

static bool is_odd(uint32_t n) {
    return n != 0 && is_even(n - 1);
}

static uint32_t ackermann(uint32_t m, uint32_t n) {
    return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1);
}

static uint32_t recursion(uint32_t x) {
    return ackermann(x % 3, x / 16) * 2 + is_even(x % 11);
}

struct link {
    const struct link *outer;
    uint32_t value;
};

static uint32_t descend(const struct link *outer, uint32_t left) {
    if (left > 1)
        return descend(&(struct link){outer, left}, left / 2) + 1;
    uint32_t product = 1;
    for (; outer; outer = outer->outer)
        product *= outer->value;
    return product;
}

static uint32_t pointers_into_callers(uint32_t x) {
    return descend(0, x);
}

struct state {
    struct state (*step)(uint32_t *);
};

static struct state halve(uint32_t *n);

static struct state triple(uint32_t *n) {
    *n = 3 * *n + 1;
    return (struct state){halve};
}

static struct state halve(uint32_t *n) {
    *n /= 2;
    return (struct state){*n < 2 ? 0 : *n & 1 ? triple : halve};
}

static uint32_t function_pointers(uint32_t x) {
    uint32_t steps = 0;
    for (struct state state = {halve}; state.step; state = state.step(&x))
        steps += 1 + (state.step == triple);
    return steps;
}

static int guarded(int n) {
    static const volatile int squares[] = {0, 1, 4, 9};
    return n & 4 ? squares[n % 4] : -1;
}

// With all PEs on, the caller has no mask of its own to hand over.
static uint32_t pointer_call_by_all(uint32_t x) {
    static int (*volatile callee)(int) = guarded;
    return (uint32_t)(callee((int)x) + 16 * callee((int)x / 3));
}

static int descending(const void *a, const void *b) {
    return *(const signed char *)b - *(const signed char *)a;
}

static uint32_t callbacks(uint32_t x) {
    signed char items[] = {30, (signed char)x, -4, (signed char)(x * 37), 12, (signed char)-x};
    qsort(items, 2 + x % 5, 1, descending);
    return (uint32_t)(items[0] * 65536 + items[1] * 256 + items[4]);
}

static __attribute__((noinline)) long long many(char a, long long b, short c, float d, int e,
                                                double f, bool g, const char *h, unsigned char i,
                                                long long j, int k) {
    return a + b * c + (long long)(d * f) + e * g + !h + i - j * k;
}

static uint32_t many_arguments(uint32_t x) {
    int n = (int)x;
    return (uint32_t)(many((char)(n * 5), 1ll << n % 40, -3, 1.5f, n, n, n & 1, 0, 200, -7, n) >>
                      3);
}

static uint32_t jumps(uint32_t x) {
    uint32_t count = x % 9, sum = 0;
    if (x & 16)
        goto inside;
    switch (count % 3) {
        while (count > 2) {
            count -= 3;
        default:
            sum += 1;
        inside:
            sum *= 3;
            if (sum > 90)
                break;
            // fall through
        case 1:
            sum += count;
        }
    }
    return sum;
}

static noreturn void give_up(void) {
    abort();
}

static uint32_t paths_not_taken(uint32_t x) {
    volatile uint32_t zero = 0, *volatile nowhere = 0;
    if (x > 1000)
        give_up();
    if (zero)
        for (;;)
            zero = *nowhere;
    return x == 999 ? *nowhere : zero ? x / zero : x;
}

static uint32_t complex_numbers(uint32_t x) {
    float _Complex a = CMPLXF(x, 2), b = conjf(4 * I);
    double _Complex c = (x & 1 ? a * a : a / b) + 1.25;
    c *= c == a ? c : -b;
    return (uint32_t)(int)(creal(c) * 16 + cimag(c) * 1024 + cabs(3 + b));
}

static uint32_t conversions(uint32_t x) {
    uint64_t large = (x + 1) * 0x03f1234567891234u;
    long double third = (long double)(x * 3) / 3;
    return (uint32_t)((uint64_t)(float)large >> 33) ^
           (uint32_t)((int64_t)large / -(int64_t)(x + 3)) ^ (uint32_t)(third + 4e9) ^
           (uint32_t)(signed char)(-1.9f * (float)x) ^ (bool)(x / 128.0);
}

#define CASES(X)                                                                                   \
    X(variable_arguments)                                                                          \
    X(recursion)                                                                                   \
    X(pointers_into_callers)                                                                       \
    X(function_pointers)                                                                           \
    X(pointer_call_by_all)                                                                         \
    X(callbacks)                                                                                   \
    X(many_arguments)                                                                              \
    X(jumps)                                                                                       \
    X(paths_not_taken)                                                                             \
    X(complex_numbers)                                                                             \
    X(conversions)
#include "harness.h"
