// Formatting, parsing, strings and sorting against the host's C library.
#include "isa/support/error.h"
#include "tests/unit/numbers/operands.h"
#include "tests/unit/numbers/portable.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wformat"

static void expect_formatted(const char *format, ...) {
    char ours[2000], theirs[2000];
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = OURS(vsnprintf)(ours, sizeof ours, format, arguments);
    if (length != vsnprintf(theirs, sizeof theirs, format, again) || strcmp(ours, theirs) != 0)
        cr_assert_fail("%s gave [%s], not [%s]", format, ours, theirs);
    va_end(again);
    va_end(arguments);
}

static void random_format(struct random *random, char *format, const char *conversion) {
    uint32_t choice = random_word(random);
    *format++ = '%';
    for (unsigned i = 0; i < 5; i++)
        if ((choice >> 2 * i & 3) == 0)
            *format++ = "-+ #0"[i];
    if (choice >> 10 & 1)
        format += sprintf(format, "%u", 1 + (choice >> 12 & 31));
    if (choice >> 11 & 1)
        format +=
            sprintf(format, ".%u", choice >> 28 ? (choice >> 17 & 31) % 20 : choice >> 17 & 1023);
    sprintf(format, "%s|", conversion);
}

Test(text, integers_are_formatted_as_the_host_does) {
    struct cases cases = {KIND_u64, KIND_none, .random = {1}};
    for (unsigned i = 0; i < 40000; i++) {
        char format[32], conversion[8];
        uint64_t value, unused;
        next_case(&cases, &value, &unused);
        unsigned size = i / 6 % 5;
        sprintf(conversion, "%s%c", (const char *[]){"hh", "h", "", "ll", "j"}[size],
                "diuoxX"[i % 6]);
        random_format(&cases.random, format, conversion);
        if (size < 3)
            expect_formatted(format, (int)value);
        else
            expect_formatted(format, value);
    }
}

Test(text, doubles_are_formatted_as_the_host_does) {
    struct cases cases = {KIND_f64, KIND_none, .random = {2}};
    for (unsigned i = 0; i < 60000; i++) {
        char format[32];
        union number value, unused;
        next_case(&cases, &value.as_u64, &unused.as_u64);
        if (i > 1000 && i % 3 == 0) // ties, and runs of nines
            value.as_f64 =
                (double)random_between(&cases.random, 0, 1 << i % 17) / 32 + (i % 5 ? 0 : 999);
        random_format(&cases.random, format,
                      (char[]){"feEgGaAF"[random_word(&cases.random) % 8], 0});
        // glibc drops the zeros that '#' should keep when rounding takes %g into its other style.
        if (!strchr(format, '#') || !strpbrk(format, "gG"))
            expect_formatted(format, value.as_f64);
    }
    expect_formatted("%#g %#.3g %#.0g %#G %g %g", 1.5, 100.0, 3.0, 1e-9, 999999.5, 0.00009999999);
}

Test(text, the_other_conversions) {
    expect_formatted("[%5s|%-5s|%.2s|%c%3c|%%|%*d|%*d|%.*d|%.*d]", "ab", "cd", "efg", 'h', 'i', 4,
                     1, -4, 2, 3, 3, -1, 4);
    expect_formatted("%p %20p %-8p| %zu %td %ld %s", (void *)0x1234, (void *)1, NULL, SIZE_MAX,
                     (ptrdiff_t)-3, LONG_MIN, (char *)NULL);
    char cut[4] = "???";
    int count = 0;
    cr_expect(OURS(snprintf)(cut, 3, "%d%n!", 12345, &count) == 6 && count == 5);
    cr_expect_str_eq(cut, "12");
    cr_expect_eq(OURS(snprintf)(NULL, 0, "%5d", 1), 5);
}

Test(text, integers_are_parsed_as_the_host_does) {
    static const char *const texts[] = {"",
                                        " -",
                                        "0x",
                                        "0xg",
                                        " \t+0x1Fz",
                                        "-077",
                                        "089",
                                        "zZ",
                                        "12 3",
                                        "9223372036854775807",
                                        "9223372036854775808",
                                        "-9223372036854775808",
                                        "-9223372036854775809",
                                        "18446744073709551615",
                                        "18446744073709551616",
                                        "-18446744073709551615",
                                        "-99999999999999999999x"};
    int *our_errno = portable_function("__epu_errno");
    for (unsigned i = 0; i < ISA_COUNT(texts) * 5; i++) {
        const char *text = texts[i / 5];
        int base = (int[]){0, 2, 10, 16, 36}[i % 5];
        char *ours, *theirs;
        errno = *our_errno = 0;
        cr_expect_eq(OURS(strtoll)(text, &ours, base), strtoll(text, &theirs, base), "%s", text);
        cr_expect(ours == theirs && errno == *our_errno, "%s in base %d", text, base);
        errno = *our_errno = 0;
        cr_expect_eq(OURS(strtoull)(text, &ours, base), strtoull(text, &theirs, base), "%s", text);
        cr_expect(ours == theirs && errno == *our_errno, "%s in base %d", text, base);
    }
}

#define SAME(name, ...) (OURS(name)(__VA_ARGS__) == name(__VA_ARGS__))
#define SAME_TRUTH(name, c) (!OURS(name)(c) == !name(c))
#define SIGN(number) (((number) > 0) - ((number) < 0))
#define SAME_ORDER(name, ...) (SIGN(OURS(name)(__VA_ARGS__)) == SIGN(name(__VA_ARGS__)))

Test(text, characters_are_classed_as_the_host_does) {
    for (int c = EOF; c < 256; c++)
        cr_expect(SAME_TRUTH(isalnum, c) && SAME_TRUTH(isalpha, c) && SAME_TRUTH(isblank, c) &&
                      SAME_TRUTH(iscntrl, c) && SAME_TRUTH(isdigit, c) && SAME_TRUTH(isgraph, c) &&
                      SAME_TRUTH(islower, c) && SAME_TRUTH(isprint, c) && SAME_TRUTH(ispunct, c) &&
                      SAME_TRUTH(isspace, c) && SAME_TRUTH(isupper, c) && SAME_TRUTH(isxdigit, c) &&
                      SAME(tolower, c) && SAME(toupper, c),
                  "%d", c);
}

Test(text, strings_are_searched_and_copied_as_the_host_does) {
    struct random random = {5};
    for (unsigned trial = 0; trial < 3000; trial++) {
        _Alignas(4) char a[64] = "", b[16] = "", copy[64];
        for (unsigned i = 0; i < 11; i++)
            a[i] = "abb\xe9,"[random_word(&random) % 5], b[i] = "ab\xe9,"[random_word(&random) % 5];
        size_t n = random_word(&random) % 13, from = random_word(&random) % 5;
        a[trial % 12] = 0;
        cr_assert(SAME(strlen, a) && SAME(strnlen, a, n) && SAME(strchr, a, *b) &&
                  SAME(strrchr, a, *b) && SAME(strstr, a, b) && SAME(strspn, a, b) &&
                  SAME(strcspn, a, b) && SAME(strpbrk, a, b) && SAME(memchr, a, *b, n) &&
                  SAME_ORDER(strcmp, a, b) && SAME_ORDER(strncmp, a, b, n) &&
                  SAME_ORDER(memcmp, a, b, n));
        OURS(memcpy)(copy, a, sizeof a);
        OURS(strcat)(OURS(strncat)(copy, b, n), b), strncat(strncat(a, b, n), b, 15);
        OURS(strncpy)
        (OURS(strcpy)(copy + 40, b) + 2, b, n),
            strncpy((char *)memcpy(a + 40, b, strlen(b) + 1) + 2, b, n);
        OURS(memmove)(copy + 4, copy + 2 * from, n), memmove(a + 4, a + 2 * from, n);
        OURS(memset)(copy + 24 + from, *b, n), memset(a + 24 + from, *b, n);
        for (char *ours = OURS(strtok)(copy, ","), *theirs = strtok(a, ","); ours || theirs;
             ours = OURS(strtok)(NULL, ","), theirs = strtok(NULL, ","))
            cr_assert(ours && theirs && ours - copy == theirs - a);
        cr_assert_arr_eq(copy, a, sizeof a);
    }
}

static size_t element_size;

static int compare_bytes(const void *a, const void *b) {
    return memcmp(a, b, element_size);
}

Test(text, qsort_sorts_and_bsearch_finds) {
    struct random random = {6};
    for (size_t count = 0; count < 70; count++) {
        _Alignas(4) char ours[70 * 8], theirs[sizeof ours];
        element_size = 1 + count % 8;
        random_fill(&random, ours, sizeof ours);
        memcpy(theirs, ours, sizeof ours);
        OURS(qsort)(ours, count, element_size, compare_bytes);
        qsort(theirs, count, element_size, compare_bytes);
        cr_assert_arr_eq(ours, theirs, sizeof ours);
        for (size_t i = 0; i <= count; i++) {
            const char *key = theirs + i * element_size;
            const char *found = OURS(bsearch)(key, ours, count, element_size, compare_bytes);
            cr_expect(found ? !compare_bytes(found, key) : i == count);
        }
    }
}
