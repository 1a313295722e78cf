// What the C library's headers share.
#ifndef __EPU_LIBC_H
#define __EPU_LIBC_H

#include <stddef.h>

#ifdef __cplusplus
#define __EPU_BEGIN_C extern "C" {
#define __EPU_END_C }
#else
#define __EPU_BEGIN_C
#define __EPU_END_C
#endif

#endif
