// Loading, beyond epu.h.
#ifndef EMU_API_PROGRAM_H
#define EMU_API_PROGRAM_H

#include "isa/support/buffer.h"

#include <epu.h>

// Like epu_load, but it takes the bytes, whatever the result, so a model's weights are held once.
epu_program *emu_take_binary(epu_device *device, struct isa_buffer *binary, const char *name,
                             epu_error *error);

#endif
