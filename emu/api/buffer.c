// DDR buffers.
#include "emu/api/tensor.h"
#include "emu/machine/device.h"
#include "emu/machine/pages.h"

#include <stdlib.h>
#include <string.h>

#define BUFFER_LIMIT (UINT64_C(4) << 30)
#define DDR_LIMIT (UINT64_C(64) << 30)

static bool has_room_for(const epu_device *device, const epu_layout *layout, epu_error *error) {
    char text[128];
    if (!emu_check_layout(layout, error))
        return false;
    size_t size = epu_type_bytes(layout->type);
    uint64_t elements = epu_layout_elements(layout);
    epu_layout_text(layout, text, sizeof text);
    if (elements > BUFFER_LIMIT / size)
        return emu_fail(error, "a buffer of %s is over the limit of 4 GiB", text);
    return device->ddr_bytes + elements * size <= DDR_LIMIT ||
           emu_fail(error, "a buffer of %s would take DDR over its 64 GiB", text);
}

static size_t bytes_of(const epu_layout *layout) {
    return epu_layout_elements(layout) * epu_type_bytes(layout->type);
}

// `data` is NULL if there was no memory for it. A failure frees `allocation`.
static epu_buffer *add_buffer(epu_device *device, const epu_layout *layout, uint8_t *data,
                              void *allocation, epu_error *error) {
    size_t bytes = bytes_of(layout);
    epu_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer || !data) {
        free(buffer);
        free(allocation);
        emu_error_set(error, EPU_NO_MEMORY, "not enough memory for a buffer of %zu bytes", bytes);
        return NULL;
    }
    *buffer = (epu_buffer){device, device->buffers, *layout, bytes, data, allocation};
    device->buffers = buffer;
    device->ddr_bytes += bytes;
    return buffer;
}

epu_buffer *epu_alloc(epu_device *device, const epu_layout *layout, epu_error *error) {
    if (!has_room_for(device, layout, error))
        return NULL;
    void *allocation;
    uint8_t *data = emu_allocate_memory(bytes_of(layout), &allocation);
    return add_buffer(device, layout, data, allocation, error);
}

epu_buffer *epu_wrap(epu_device *device, const epu_layout *layout, void *data, epu_error *error) {
    return has_room_for(device, layout, error) ? add_buffer(device, layout, data, NULL, error)
                                               : NULL;
}

epu_buffer *emu_adopt_buffer(epu_device *device, const epu_layout *layout, void *data,
                             epu_error *error) {
    if (has_room_for(device, layout, error))
        return add_buffer(device, layout, data, data, error);
    free(data);
    return NULL;
}

static void unset_in(epu_kernel *kernel, const epu_buffer *buffer) {
    for (size_t i = 0; i < kernel->declared->argument_count; i++)
        if (kernel->settings[i].buffer == buffer)
            kernel->settings[i].buffer = NULL;
}

void epu_free(epu_buffer *buffer) {
    if (!buffer)
        return;
    epu_device *device = buffer->device;
    for (epu_program *program = device->programs; program; program = program->next)
        for (size_t i = 0; i < program->binary->kernel_count; i++)
            unset_in(&program->kernels[i], buffer);
    epu_buffer **link = &device->buffers;
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    device->ddr_bytes -= buffer->bytes;
    free(buffer->allocation);
    free(buffer);
}

const epu_layout *epu_buffer_layout(const epu_buffer *buffer) {
    return &buffer->layout;
}

size_t epu_buffer_bytes(const epu_buffer *buffer) {
    return buffer->bytes;
}

void *epu_buffer_data(epu_buffer *buffer) {
    return buffer->data;
}

static bool check_range(const epu_buffer *buffer, size_t offset, size_t bytes, epu_error *error) {
    return (offset <= buffer->bytes && bytes <= buffer->bytes - offset) ||
           emu_fail(error, "%zu bytes at offset %zu do not lie in a buffer of %zu", bytes, offset,
                    buffer->bytes);
}

bool epu_copy_in(epu_buffer *to, size_t offset, const void *from, size_t bytes, epu_error *error) {
    if (!check_range(to, offset, bytes, error))
        return false;
    if (bytes)
        memmove(to->data + offset, from, bytes);
    return true;
}

bool epu_copy_out(const epu_buffer *from, size_t offset, void *to, size_t bytes, epu_error *error) {
    if (!check_range(from, offset, bytes, error))
        return false;
    if (bytes)
        memmove(to, from->data + offset, bytes);
    return true;
}
