// What a kernel in C or C++ includes. Every PE runs the kernel, in lockstep; the compiler keeps
// what is the same in all of them on the scalar unit, and turns other branches into predicates.
//
//     EPU_KERNEL void twice(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
//         pe_for(i, N)
//             y[i] = 2 * x[i];
//     }
#ifndef EPU_KERNEL_H
#define EPU_KERNEL_H

#include <epu/arrays.h>
#include <epu/attention.h>
#include <epu/base.h>
#include <epu/cores.h>
#include <epu/dma.h>
#include <epu/fixed.h>
#include <epu/matrix.h>
#include <epu/pe.h>
#include <epu/stream.h>
#include <epu/stream2d.h>
#include <epu/tile.h>

#endif
