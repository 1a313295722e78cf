// A plain program that must print the same on the device as on the host.
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void say(const char *format, ...) {
    char line[24];
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(line, sizeof line, format, arguments);
    vprintf(format, again);
    va_end(again);
    va_end(arguments);
    printf(" [%s] %d\n", line, length);
}

static void formats(void) {
    say("%d %5u|%-6x|%#o %+i %c %.2s %%", INT32_MIN, 7U, 255, 8, 3, 'q', "text");
    say("%" PRId64 " %" PRIu64 " %#" PRIX64, INT64_MIN, UINT64_MAX, UINT64_C(0xabc) << 40);
    say("%hhd %hu %zu %ld %*d %.*d", 200, 70000, (size_t)5, -6L, 4, 1, 3, 2);
    say("%f %.0f %.0f %e %g %g %a", 3.14159, 0.5, 1.5, 1e-300, 1e5, 1e6, 0.1);
    say("%d %08.2f %d %G %5.1f %f", 1, -2.675, 2, 1e-10, INFINITY, -0.0);
    say("%.0f %.20g", DBL_MAX, 0x1p-1074);
    puts("a line");
    fputs("no line", stdout);
    putchar('\n');
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void words(void) {
    char text[] = "pear, apple fig,,date", *list[8], *key = "fig", *end;
    size_t count = 0;
    for (char *word = strtok(text, ", "); word; word = strtok(NULL, ", "))
        list[count++] = strdup(word);
    qsort(list, count, sizeof *list, compare_words);
    printf("%td\n", (char **)bsearch(&key, list, count, sizeof *list, compare_words) - list);
    for (size_t i = 0; i < count; i++) {
        list[i][0] = (char)toupper(list[i][0]);
        puts(list[i]);
        free(list[i]);
    }
    long long parsed = strtoll(" -0x7fffffffffffffffff!", &end, 0);
    printf("%lld %s %d %d\n", parsed, end, errno == ERANGE, atoi("42"));
    printf("%d %d %lld\n", abs(-3), div(-7, 2).rem, lldiv(parsed, 1000000007).quot);
}

static void heap(void) {
    int *numbers = calloc(3, sizeof *numbers);
    char *aligned = aligned_alloc(256, 256);
    for (size_t count = 3; count < 500; count++) {
        numbers = realloc(numbers, (count + 1) * sizeof *numbers);
        numbers[count] = numbers[count - 3] + (int)count;
    }
    assert((uintptr_t)aligned % 256 == 0);
    printf("%d\n", numbers[499]);
    free(aligned);
    free(numbers);
}

static void reals(void) {
    volatile double half = 0.5, huge = INFINITY;
    volatile float third = 1.0F / 3;
    printf("%.12f %.12f %.5f\n", sin(half) + exp(half), pow(half, 2.5), logf(third));
    printf("%g %g %ld\n", floor(-half), fmod(7, 4 * half), lroundf(8 * third));
    printf("%d %d %d %d\n", !!isinf(huge), !!isnan(huge - huge), !!signbit(-third),
           fpclassify(third * 1e-40F) == FP_SUBNORMAL);
    double _Complex z = __builtin_complex(3 * half, -half),
                    far = __builtin_complex(huge, huge - huge);
    float _Complex w = __builtin_complex(third, 2.0F);
    printf("%g %g %g\n", __real__(z * z), __imag__(1 / z), (double)__imag__(w * w / (w + 1)));
    printf("%g %g %g\n", __real__(far * z), __real__(z / far), __real__(z / (0 * z)));
}

static void last_words(void) {
    puts("done");
}

int main(void) {
    atexit(last_words);
    formats();
    words();
    heap();
    reals();
    return 0;
}
