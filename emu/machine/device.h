// What stands behind the handles of epu.h.
#ifndef EMU_MACHINE_DEVICE_H
#define EMU_MACHINE_DEVICE_H

#include "emu/observer.h"

#include <stdatomic.h>

// A tensor argument of the running kernel.
struct emu_binding {
    const char *name; // NULL for a number that the kernel does not use
    epu_buffer *buffer;
    uint8_t *data;
    uint64_t bytes;
    bool writable;
    uint32_t canonical; // the lowest number that is bound to the same buffer
};

struct epu_buffer {
    epu_device *device;
    epu_buffer *next;
    epu_layout layout;
    size_t bytes;
    uint8_t *data;
    void *allocation; // that holds `data`
};

struct emu_setting {
    epu_argument description;
    epu_buffer *buffer;
    epu_buffer *scratch; // the device's own, for a `.scratch` tensor that the host does not set
    bool has_value;
    uint32_t value;
};

struct epu_kernel {
    epu_program *program;
    const struct isa_kernel *declared;
    struct emu_setting *settings; // one for each argument
};

struct epu_program {
    epu_device *device;
    epu_program *next;
    struct isa_program *binary;
    struct emu_code code;
    epu_kernel *kernels;
};

struct epu_device {
    struct isa_machine machine;
    epu_config config;                // the same sizes as epu.h gives them, and how to run
    uint32_t runs_before_translation; // of a block
    struct emu_core *cores;
    epu_buffer *buffers;
    uint64_t ddr_bytes; // allocated
    epu_program *programs;
    epu_program *resident; // whose data is in OCM

    epu_print_handler *print;
    void *print_context;
    struct emu_observer *observers;
    struct emu_write_watcher watcher;
    atomic_bool interrupted;
    _Atomic uint64_t cycles_so_far[EMU_MAX_CORES]; // what other threads may read of each core

    epu_kernel *kernel; // running, or last launched
    struct emu_binding bindings[ISA_MAX_BUFFERS];
    bool on_threads;

    epu_stats stats;
    epu_trap trap;
    epu_region *regions;
    size_t region_count;
};

#define EMU_NOTIFY(device, event, ...)                                                             \
    for (struct emu_observer *observer = (device)->observers; observer; observer = observer->next) \
        if (observer->event)                                                                       \
    observer->event(observer->context, __VA_ARGS__)

// The device's observer, if it has one only and that hears of whole blocks.
static inline const struct emu_observer *emu_block_observer(const epu_device *device) {
    const struct emu_observer *first = device->observers;
    return first && first->blocks && !first->next ? first : NULL;
}

static inline bool emu_is_watched(const epu_device *device) {
    return device->observers || device->watcher.before_ocm_write ||
           device->watcher.before_ddr_write;
}

static inline void emu_before_ocm_write(const struct emu_core *core, uint32_t address,
                                        uint32_t bytes) {
    const struct emu_write_watcher *watcher = &core->device->watcher;
    if (watcher->before_ocm_write)
        watcher->before_ocm_write(watcher->context, core, address, bytes);
}

void emu_error_set(epu_error *error, epu_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Each sets the error and is false.
#define emu_fail(error, ...) (emu_error_set(error, EPU_BAD_INPUT, __VA_ARGS__), false)
#define emu_fail_for_memory(error, what)                                                           \
    (emu_error_set(error, EPU_NO_MEMORY, "not enough memory for %s", what), false)

#endif
