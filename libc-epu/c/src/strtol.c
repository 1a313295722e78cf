// Integers from text.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

_Thread_local int __epu_errno;

static int digit_of(char c) {
    return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : INT_MAX;
}

// Passes over a "0x", and settles a base of 0.
static const char *skip_prefix(const char *at, int *base) {
    if ((*base == 0 || *base == 16) && at[0] == '0' && tolower(at[1]) == 'x' &&
        digit_of(at[2]) < 16) {
        *base = 16;
        return at + 2;
    }
    if (*base == 0)
        *base = at[0] == '0' ? 8 : 10;
    return at;
}

// A signed type's least value is one further from zero than `greatest`.
static uint64_t parse(const char *text, char **end, int base, uint64_t greatest, bool is_signed) {
    if (end)
        *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (isspace(*text))
        text++;
    bool negative = *text == '-', overflow = false;
    uint64_t value = 0, limit = greatest + (is_signed && negative);
    text = skip_prefix(text + (negative || *text == '+'), &base);
    for (int digit; (digit = digit_of(*text)) < base; text++) {
        uint64_t low = (value & UINT32_MAX) * (unsigned)base + (unsigned)digit;
        uint64_t high = (value >> 32) * (unsigned)base + (low >> 32);
        value = high << 32 | (low & UINT32_MAX);
        overflow |= high > UINT32_MAX || value > limit;
        if (end)
            *end = (char *)text + 1;
    }
    if (!overflow)
        return negative ? -value : value;
    errno = ERANGE;
    return limit;
}

#define PARSER(type, name, greatest, is_signed)                                                    \
    type name(const char *restrict text, char **restrict end, int base) {                          \
        return (type)parse(text, end, base, greatest, is_signed);                                  \
    }

PARSER(long, strtol, LONG_MAX, true)
PARSER(long long, strtoll, LLONG_MAX, true)
PARSER(intmax_t, strtoimax, INTMAX_MAX, true)
PARSER(unsigned long, strtoul, ULONG_MAX, false)
PARSER(unsigned long long, strtoull, ULLONG_MAX, false)
PARSER(uintmax_t, strtoumax, UINTMAX_MAX, false)

int atoi(const char *text) {
    return (int)strtol(text, NULL, 10);
}

long atol(const char *text) {
    return strtol(text, NULL, 10);
}

long long atoll(const char *text) {
    return strtoll(text, NULL, 10);
}
