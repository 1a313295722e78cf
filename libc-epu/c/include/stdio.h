// Formatted output. A call prints once if its text is the same in all PEs that are on, and
// otherwise once for each of them, in order. The device has no files and no input; stdout and
// stderr are both the kernel's output.
#ifndef __EPU_STDIO_H
#define __EPU_STDIO_H

#include <__epu_libc.h>

typedef struct __epu_file FILE;

#define EOF (-1)
#define stdout ((FILE *)1)
#define stderr ((FILE *)2)

#define __EPU_PRINTF(format, first) __attribute__((__format__(__printf__, format, first)))

__EPU_BEGIN_C
int printf(const char *__restrict, ...) __EPU_PRINTF(1, 2);
int fprintf(FILE *__restrict, const char *__restrict, ...) __EPU_PRINTF(2, 3);
int sprintf(char *__restrict, const char *__restrict, ...) __EPU_PRINTF(2, 3);
int snprintf(char *__restrict, size_t, const char *__restrict, ...) __EPU_PRINTF(3, 4);
int vprintf(const char *__restrict, __builtin_va_list) __EPU_PRINTF(1, 0);
int vfprintf(FILE *__restrict, const char *__restrict, __builtin_va_list) __EPU_PRINTF(2, 0);
int vsprintf(char *__restrict, const char *__restrict, __builtin_va_list) __EPU_PRINTF(2, 0);
int vsnprintf(char *__restrict, size_t, const char *__restrict, __builtin_va_list)
    __EPU_PRINTF(3, 0);
int puts(const char *);
int fputs(const char *__restrict, FILE *__restrict);
int putchar(int);
int putc(int, FILE *);
int fputc(int, FILE *);
int fflush(FILE *);
#ifdef __cplusplus
// libc++ needs the name to exist, since it has an algorithm of the same one.
int remove(const char *) __attribute__((__unavailable__("the device has no files")));
#endif
__EPU_END_C

#endif
