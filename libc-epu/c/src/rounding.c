// Rounding to whole numbers, signs, minima and maxima, for floats and for doubles.
#include "bits.h"

#include <math.h>

enum rounding { TO_ZERO, DOWN, UP, HALF_AWAY, HALF_EVEN };

#define REAL float
#define WORD uint32_t
#define FRACTION 23
#define BIAS 127
#define NAME(name) name##f
#include "rounding.h"

#define REAL double
#define WORD uint64_t
#define FRACTION 52
#define BIAS 1023
#define NAME(name) name
#include "rounding.h"
