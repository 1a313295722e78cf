// The parts of complex numbers, and their size and angle. The operators need no header.
#ifndef _COMPLEX_H
#define _COMPLEX_H

#include <math.h>

#define complex _Complex
#define _Complex_I __builtin_complex(0.0f, 1.0f)
#define I _Complex_I
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#define CMPLXF(real, imaginary) __builtin_complex((float)(real), (float)(imaginary))
#define CMPLXL(real, imaginary) __builtin_complex((long double)(real), (long double)(imaginary))

#define __EPU_COMPLEX(type, suffix)                                                                \
    static inline type creal##suffix(type _Complex __z) {                                          \
        return __real__ __z;                                                                       \
    }                                                                                              \
    static inline type cimag##suffix(type _Complex __z) {                                          \
        return __imag__ __z;                                                                       \
    }                                                                                              \
    static inline type _Complex conj##suffix(type _Complex __z) {                                  \
        return __builtin_complex(__real__ __z, -__imag__ __z);                                     \
    }                                                                                              \
    static inline type cabs##suffix(type _Complex __z) {                                           \
        return hypot##suffix(__real__ __z, __imag__ __z);                                          \
    }                                                                                              \
    static inline type carg##suffix(type _Complex __z) {                                           \
        return atan2##suffix(__imag__ __z, __real__ __z);                                          \
    }

__EPU_COMPLEX(float, f)
__EPU_COMPLEX(double, )
__EPU_COMPLEX(long double, l)

#endif
