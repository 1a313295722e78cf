// How kernels, their arguments and assembly functions are declared.
#ifndef EPU_BASE_H
#define EPU_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define EPU_EXTERN extern "C"
// Tensors' shapes are variable-length arrays, which -Wall would report in every kernel.
#pragma clang diagnostic ignored "-Wvla-cxx-extension"
#else
#define EPU_EXTERN
#endif

#define EPU_KERNEL EPU_EXTERN __attribute__((annotate("epu kernel")))

// Tensors in DDR, such as EPU_IN(uint8_t, image, [H][W][3]). An `int` parameter that a shape names
// is a dimension. The caller need not supply a scratch tensor, and never sees it.
#define EPU_IN(type, name, shape) EPU_TENSOR_("in", const type, name, shape)
#define EPU_OUT(type, name, shape) EPU_TENSOR_("out", type, name, shape)
#define EPU_INOUT(type, name, shape) EPU_TENSOR_("inout", type, name, shape)
#define EPU_SCRATCH(type, name, shape) EPU_TENSOR_("scratch", type, name, shape)
#define EPU_TENSOR_(direction, type, name, shape)                                                  \
    __attribute__((annotate("epu " direction " " #shape))) type name shape

// A scalar argument that the caller may leave out: EPU_PARAM(int, most, 1000).
#define EPU_PARAM(type, name, value)                                                               \
    __attribute__((annotate("epu default", (double)(value)))) type name

// Types for tensors and parameters that the command line reads as real numbers. In the kernel they
// are plain integers: FP16 bits, and fixed point with that many fraction bits.
typedef uint16_t f16_t;
typedef int32_t fx8_t, fx12_t, fx16_t, fx24_t, fx30_t, fx31_t;

// A static array in OCM that is not cleared, and takes no room in the binary.
#define EPU_BUFFER static __attribute__((loader_uninitialized, aligned(4)))

#define EPU_INLINE static inline __attribute__((always_inline))
// An inline function whose instructions are counted to the line that calls it.
#define EPU_INTRINSIC static inline __attribute__((always_inline, nodebug))

// Follows the declaration of a function that is written in assembly, or called from it. Before the
// colon are the result's words, and after it the arguments': `s` for the next of sa0 to sa5, `v`
// for the next of va0 to va3, and `l` for a pointer to a local, as an LRM address in a scalar.
#define EPU_ASSEMBLY(name, registers) __asm__(#name "@" registers)

// Stops the launch with a message if the condition is false in a PE that is on. It takes no cycle.
#define epu_assert(condition, message)                                                             \
    __asm__ volatile("assert %0, " #message : : "r"(!!(condition)))

// The profile counts the cycles between these to the named region.
#define region_begin(name) __asm__ volatile("region " #name : : : "memory")
#define region_end(name) __asm__ volatile("endregion " #name : : : "memory")

// The compiler itself supplies these.
EPU_EXTERN bool __epu_active(void);
EPU_EXTERN int __epu_first(int value);
EPU_EXTERN bool __epu_some(bool condition) __attribute__((const));
EPU_EXTERN bool __epu_serial(void) __attribute__((const));
EPU_EXTERN int __epu_buffer(const void *tensor) __attribute__((const));
EPU_EXTERN uint32_t __epu_offset(const void *tensor) __attribute__((const));

#endif
