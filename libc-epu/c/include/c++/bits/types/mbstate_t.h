// libc++ names this type even without wide characters, and looks for it here.
#ifndef __EPU_MBSTATE_T_H
#define __EPU_MBSTATE_T_H

typedef struct {
    int __unused;
} mbstate_t;

#endif
