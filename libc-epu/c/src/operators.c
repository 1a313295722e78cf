// What the compiler calls for C's floating-point operators and 64-bit division: libc-epu's macros,
// under libgcc's names. Nothing here may use those operators.
#include "bits.h"

// How a value of each kind crosses into assembly, as one word or as a list of two.
typedef float f32;
typedef double f64;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

union words {
    f32 as_f32;
    f64 as_f64;
    i32 as_i32;
    u32 as_u32;
    i64 as_i64;
    u64 as_u64;
    struct {
        uint32_t low, high;
    };
};

#define TEXT_1(name) "%[" #name "]"
#define TEXT_2(name) "[%[" #name "], %[" #name "_high]]"
#define WORDS_1(name, constraint) [name] constraint(name.low)
#define WORDS_2(name, constraint) [name] constraint(name.low), [name##_high] constraint(name.high)
#define INCLUDE(file) ".include \"" #file ".inc\"\n"

// The numbers are the words in the result and in an argument.
#define UNARY(name, file, macro, result, out, type, in)                                            \
    result name(type first) {                                                                      \
        union words a = {.as_##type = first}, y;                                                   \
        __asm__(INCLUDE(file) #macro " " TEXT_##out(y) ", " TEXT_##in(a)                           \
                : WORDS_##out(y, "=r")                                                             \
                : WORDS_##in(a, "r"));                                                             \
        return y.as_##result;                                                                      \
    }
#define BINARY_AS(returned, name, file, macro, result, out, type, in)                              \
    returned name(type first, type second) {                                                       \
        union words a = {.as_##type = first}, b = {.as_##type = second}, y;                        \
        __asm__(INCLUDE(file) #macro " " TEXT_##out(y) ", " TEXT_##in(a) ", " TEXT_##in(b)         \
                : WORDS_##out(y, "=r")                                                             \
                : WORDS_##in(a, "r"), WORDS_##in(b, "r"));                                         \
        return y.as_##result;                                                                      \
    }
#define BINARY(name, file, macro, type, words)                                                     \
    BINARY_AS(type, name, file, macro, type, words, type, words)
#define RELATION(relation, file, type, words)                                                      \
    BINARY_AS(bool, __epu_##relation##_##type, file, type##_##relation, u32, 1, type, words)

#define FLOATING(file, type, words, mode, root)                                                    \
    BINARY(__add##mode##3, file, type##_add, type, words)                                          \
    BINARY(__sub##mode##3, file, type##_sub, type, words)                                          \
    BINARY(__mul##mode##3, file, type##_mul, type, words)                                          \
    BINARY(__div##mode##3, file, type##_div, type, words)                                          \
    UNARY(root, file, type##_sqrt, type, words, type, words)                                       \
    RELATION(eq, file, type, words)                                                                \
    RELATION(lt, file, type, words)                                                                \
    RELATION(le, file, type, words)                                                                \
    RELATION(unordered, file, type, words)                                                         \
    UNARY(__fix##mode##si, file, i32_from_##type, i32, 1, type, words)                             \
    UNARY(__fix##mode##di, file, i64_from_##type, i64, 2, type, words)                             \
    UNARY(__fixuns##mode##si, file, u32_from_##type, u32, 1, type, words)                          \
    UNARY(__fixuns##mode##di, file, u64_from_##type, u64, 2, type, words)                          \
    UNARY(__floatsi##mode, file, type##_from_i32, type, words, i32, 1)                             \
    UNARY(__floatdi##mode, file, type##_from_i64, type, words, i64, 2)                             \
    UNARY(__floatunsi##mode, file, type##_from_u32, type, words, u32, 1)                           \
    UNARY(__floatundi##mode, file, type##_from_u64, type, words, u64, 2)

FLOATING(float, f32, 1, sf, sqrtf)
FLOATING(double, f64, 2, df, sqrt)
UNARY(__extendsfdf2, double, f64_from_f32, f64, 2, f32, 1)
UNARY(__truncdfsf2, double, f32_from_f64, f32, 1, f64, 2)

#define DIVISION(name, type, wanted)                                                               \
    type name(type first, type second) {                                                           \
        union words a = {.as_##type = first}, b = {.as_##type = second}, quotient, remainder;      \
        __asm__(INCLUDE(int64) #type "_divmod [%0, %1], [%2, %3], [%4, %5], [%6, %7]"              \
                : WORDS_2(quotient, "=r"), WORDS_2(remainder, "=r")                                \
                : WORDS_2(a, "r"), WORDS_2(b, "r"));                                               \
        return wanted.as_##type;                                                                   \
    }

DIVISION(__divdi3, i64, quotient)
DIVISION(__moddi3, i64, remainder)
DIVISION(__udivdi3, u64, quotient)
DIVISION(__umoddi3, u64, remainder)
