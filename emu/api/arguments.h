// Kernels' arguments, from their declarations to the registers and buffers of a launch.
#ifndef EMU_API_ARGUMENTS_H
#define EMU_API_ARGUMENTS_H

#include "emu/machine/device.h"

bool emu_kernel_init(epu_kernel *kernel, epu_program *program, const struct isa_kernel *declared);
void emu_kernel_release(epu_kernel *kernel);

// Checks that every argument is set and that shapes agree. Then fills in the device's bindings, and
// the scalar registers of its freshly reset cores.
bool emu_bind_arguments(const epu_kernel *kernel, epu_error *error);

#endif
