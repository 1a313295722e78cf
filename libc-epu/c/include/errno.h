// Each PE has its own errno. Only strtol and its kin set it.
#ifndef __EPU_ERRNO_H
#define __EPU_ERRNO_H

#include <__epu_libc.h>

#define ENOMEM 12
#define EINVAL 22
#define EDOM 33
#define ERANGE 34
#define EILSEQ 84

__EPU_BEGIN_C
extern __thread int __epu_errno;
__EPU_END_C

#define errno __epu_errno

#endif
