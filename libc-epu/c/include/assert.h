// assert is one instruction, which takes no cycle and traps if the condition is false in a PE that
// is on. The trap names the source line and the PE.
#ifndef __EPU_ASSERT_H
#define __EPU_ASSERT_H

static __inline__ __attribute__((always_inline, nodebug)) void __epu_assert(int holds) {
    __asm__ __volatile__("assert %0, \"assertion failed\"" : : "r"(holds));
}

#if !defined(__cplusplus) && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif

#endif

#undef assert
#if defined(NDEBUG)
#define assert(...) ((void)0)
#elif defined(__cplusplus)
#define assert(...)                                                                                \
    (__builtin_is_constant_evaluated() && (__VA_ARGS__) ? (void)0                                  \
                                                        : __epu_assert((__VA_ARGS__) ? 1 : 0))
#else
#define assert(...) __epu_assert(!!(__VA_ARGS__))
#endif
