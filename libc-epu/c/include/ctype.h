// Characters, in the "C" locale.
#ifndef __EPU_CTYPE_H
#define __EPU_CTYPE_H

#include <__epu_libc.h>

__EPU_BEGIN_C
int isalnum(int);
int isalpha(int);
int isblank(int);
int iscntrl(int);
int isdigit(int);
int isgraph(int);
int islower(int);
int isprint(int);
int ispunct(int);
int isspace(int);
int isupper(int);
int isxdigit(int);
int tolower(int);
int toupper(int);
__EPU_END_C

#endif
