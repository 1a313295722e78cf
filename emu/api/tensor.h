// Layouts, and the values in tensors.
#ifndef EMU_API_TENSOR_H
#define EMU_API_TENSOR_H

#include <epu.h>

// For a layout that a host program made: fails unless its type, rank and fraction are possible.
bool emu_check_layout(const epu_layout *layout, epu_error *error);

// As epu_alloc, with elements from malloc, which it takes over even if it fails.
epu_buffer *emu_adopt_buffer(epu_device *device, const epu_layout *layout, void *data,
                             epu_error *error);

#endif
