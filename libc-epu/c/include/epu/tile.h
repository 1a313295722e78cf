// Runs of elements between OCM and each PE's locals, and dot products on the MAC units. One element
// for each PE needs none of this: index the array, and the compiler makes a tile or a gather.
//
// `local` points into a local array, and `shared` into OCM. Pointers, counts and strides must be
// the same in every PE that is on. Counts and strides are in elements, whose size `local` gives.
#ifndef EPU_TILE_H
#define EPU_TILE_H

#include <epu/base.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EPU_SIZED_(local, before, after, ...)                                                      \
    do {                                                                                           \
        _Static_assert(sizeof *(local) == 1 || sizeof *(local) == 2 || sizeof *(local) == 4,       \
                       "elements have 1, 2 or 4 bytes");                                           \
        if (sizeof *(local) == 1)                                                                  \
            __asm__ volatile(before ".u8 " after : : __VA_ARGS__ : "memory");                      \
        else if (sizeof *(local) == 2)                                                             \
            __asm__ volatile(before ".u16 " after : : __VA_ARGS__ : "memory");                     \
        else                                                                                       \
            __asm__ volatile(before ".u32 " after : : __VA_ARGS__ : "memory");                     \
    } while (0)
#define EPU_BYTES_(local, elements) "r"((int)(elements) * (int)sizeof *(local))
#define EPU_ENDS_(local, shared) "r"(&*(local)), "r"(&*(shared))

// PE p loads local[k] = shared[p * pe_stride + k] for k below `count`, or stores the same.
#define tile_load(local, shared, count, pe_stride)                                                 \
    EPU_SIZED_(local, "ld.tile", "lrm[%l0], ocm[%s1], %s2, %s3", EPU_ENDS_(local, shared),         \
               "r"((int)(count)), EPU_BYTES_(local, pe_stride))
#define tile_store(shared, local, count, pe_stride)                                                \
    EPU_SIZED_(local, "st.tile", "ocm[%s1], lrm[%l0], %s2, %s3", EPU_ENDS_(local, shared),         \
               "r"((int)(count)), EPU_BYTES_(local, pe_stride))

// local[k] = shared[pe_row() * row_stride + pe_col() * col_stride + k * step], or the reverse.
#define tile_load_2d(local, shared, count, row_stride, col_stride, step)                           \
    EPU_SIZED_(local, "ld.tile", "lrm[%l0], ocm[%s1], %s2, %s3, %s4, %s5",                         \
               EPU_ENDS_(local, shared), "r"((int)(count)), EPU_BYTES_(local, row_stride),         \
               EPU_BYTES_(local, col_stride), EPU_BYTES_(local, step))
#define tile_store_2d(shared, local, count, row_stride, col_stride, step)                          \
    EPU_SIZED_(local, "st.tile", "ocm[%s1], lrm[%l0], %s2, %s3, %s4, %s5",                         \
               EPU_ENDS_(local, shared), "r"((int)(count)), EPU_BYTES_(local, row_stride),         \
               EPU_BYTES_(local, col_stride), EPU_BYTES_(local, step))

// The same, with local[k * local_step] in place of local[k].
#define tile_load_spaced(local, shared, count, row_stride, col_stride, step, local_step)           \
    EPU_SIZED_(local, "ld.tile", "lrm[%l0], ocm[%s1], %s2, %s3, %s4, %s5, %s6",                    \
               EPU_ENDS_(local, shared), "r"((int)(count)), EPU_BYTES_(local, row_stride),         \
               EPU_BYTES_(local, col_stride), EPU_BYTES_(local, step),                             \
               EPU_BYTES_(local, local_step))
#define tile_store_spaced(shared, local, count, row_stride, col_stride, step, local_step)          \
    EPU_SIZED_(local, "st.tile", "ocm[%s1], lrm[%l0], %s2, %s3, %s4, %s5, %s6",                    \
               EPU_ENDS_(local, shared), "r"((int)(count)), EPU_BYTES_(local, row_stride),         \
               EPU_BYTES_(local, col_stride), EPU_BYTES_(local, step),                             \
               EPU_BYTES_(local, local_step))

// Every PE loads local[k] = shared[k].
#define broadcast_load(local, shared, count)                                                       \
    EPU_SIZED_(local, "bcast", "lrm[%l0], ocm[%s1], %s2", EPU_ENDS_(local, shared),                \
               "r"((int)(count)))

// The dot product of `count` elements of a local array and of another array, which is in OCM or is
// also local. `types` names their elements, such as i8.i8, u8.i4 or f16.f16: see `epu isa mac`.
// mac_dot starts from 0, and mac_add from `sum`. For f16 the sum is the bits of a float.
#define mac_dot(types, local, other, count)                                                        \
    __extension__({                                                                                \
        int epu_sum_;                                                                              \
        __asm__ volatile("dot." #types " %v0, lrm[%l1], %a2, %s3"                                  \
                         : "=r"(epu_sum_)                                                          \
                         : EPU_ENDS_(local, other), "r"((int)(count))                              \
                         : "memory");                                                              \
        epu_sum_;                                                                                  \
    })
#define mac_add(types, sum, local, other, count)                                                   \
    __extension__({                                                                                \
        int epu_total_ = (sum);                                                                    \
        __asm__ volatile("mac." #types " %v0, lrm[%l1], %a2, %s3"                                  \
                         : "+r"(epu_total_)                                                        \
                         : EPU_ENDS_(local, other), "r"((int)(count))                              \
                         : "memory");                                                              \
        epu_total_;                                                                                \
    })
// NOLINTEND(bugprone-macro-parentheses)

#endif
