// Configurations, devices and errors.
#include "emu/machine/device.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define MEGA UINT64_C(1000000)
#define GIGA (1000 * MEGA)

static const struct {
    const char *name;
    uint32_t n, ocm_mib, dma_port_bytes;
    uint64_t clock_hz, ddr_bytes_per_second;
} targets[] = {
    {"nano", 8, 4, 16, 1700 * MEGA, 128 * GIGA},
    {"perform", 16, 2, 32, GIGA, 96 * GIGA},
    {"ultra", 32, 8, 32, GIGA, 128 * GIGA},
};

const char *epu_version(void) {
    return EPU_VERSION;
}

void emu_error_set(epu_error *error, epu_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    isa_error_vset(error, status, format, arguments);
    va_end(arguments);
}

bool epu_config_preset(epu_config *config, const char *target, epu_error *error) {
    for (size_t i = 0; i < ISA_COUNT(targets); i++) {
        if (strcmp(targets[i].name, target) != 0)
            continue;
        *config = (epu_config){.n = targets[i].n,
                               .m = targets[i].n,
                               .cores = 1,
                               .ocm_bytes = targets[i].ocm_mib << 20,
                               .dma_port_bytes = targets[i].dma_port_bytes,
                               .clock_hz = targets[i].clock_hz,
                               .ddr_bytes_per_second = targets[i].ddr_bytes_per_second};
        return true;
    }
    return emu_fail(error, "unknown target '%s'; the targets are nano, perform and ultra", target);
}

static bool check_config(const epu_config *config, epu_error *error) {
    const struct {
        const char *name;
        uint64_t value, least, greatest;
        bool power_of_two;
    } limits[] = {
        {"the array's side", config->n, 8, 32, true},
        {"the number of MAC units", config->m, 4, 256, true},
        {"the number of cores", config->cores, 1, EMU_MAX_CORES, false},
        {"the OCM size in bytes", config->ocm_bytes, 4096, ISA_MAX_OCM_BYTES, false},
        {"the DMA port's width in bytes", config->dma_port_bytes, 1, 1024, false},
        {"the clock in Hz", config->clock_hz, 1000, 100 * GIGA, false},
        {"the DDR bandwidth in bytes a second", config->ddr_bytes_per_second,
         config->clock_hz * config->cores / 1024 + 1, 100000 * GIGA, false},
        {"the engine", config->engine, 0, EPU_ENGINE_PORTABLE, false},
    };
    for (size_t i = 0; i < ISA_COUNT(limits); i++) {
        uint64_t value = limits[i].value;
        if (value < limits[i].least || value > limits[i].greatest ||
            (limits[i].power_of_two && (value & (value - 1))))
            return emu_fail(error, "%s is %" PRIu64 ", but must be %sfrom %" PRIu64 " to %" PRIu64,
                            limits[i].name, value, limits[i].power_of_two ? "a power of two " : "",
                            limits[i].least, limits[i].greatest);
    }
    for (size_t i = 0; i < ISA_COUNT(config->reserved); i++)
        if (config->reserved[i])
            return emu_fail(error, "the configuration uses an option of a later version of libepu");
    return config->ocm_bytes % 4 == 0 ||
           emu_fail(error, "the OCM size is %u bytes, but must be a multiple of 4",
                    config->ocm_bytes);
}

static bool make_cores(epu_device *device) {
    device->cores = calloc(device->config.cores, sizeof *device->cores);
    for (uint32_t i = 0; device->cores && i < device->config.cores; i++)
        if (!emu_core_init(&device->cores[i], device, i))
            return false;
    return device->cores;
}

epu_device *epu_open(const epu_config *config, epu_error *error) {
    epu_config nano;
    if (!config && epu_config_preset(&nano, "nano", error))
        config = &nano;
    if (!config || !check_config(config, error))
        return NULL;
    epu_device *device = calloc(1, sizeof *device);
    if (device)
        *device = (epu_device){.config = *config, .runs_before_translation = 64};
    if (device && make_cores(device))
        return device;
    epu_close(device);
    (void)emu_fail_for_memory(error, "the device's cores");
    return NULL;
}

void epu_close(epu_device *device) {
    if (!device)
        return;
    while (device->programs)
        epu_unload(device->programs);
    while (device->buffers)
        epu_free(device->buffers);
    for (uint32_t i = 0; device->cores && i < device->config.cores; i++)
        emu_core_release(&device->cores[i]);
    free(device->cores);
    free(device->regions);
    free(device);
}

const epu_config *epu_device_config(const epu_device *device) {
    return &device->config;
}

void epu_on_print(epu_device *device, epu_print_handler *handler, void *context) {
    device->print = handler;
    device->print_context = context;
}

void epu_interrupt(epu_device *device) {
    atomic_store(&device->interrupted, true);
}

void emu_add_observer(epu_device *device, struct emu_observer *observer) {
    observer->next = device->observers;
    device->observers = observer;
}

void emu_remove_observer(epu_device *device, struct emu_observer *observer) {
    struct emu_observer **link = &device->observers;
    while (*link && *link != observer)
        link = &(*link)->next;
    if (*link)
        *link = observer->next;
}

void emu_watch_writes(epu_device *device, struct emu_write_watcher watcher) {
    device->watcher = watcher;
    for (uint32_t i = 0; i < device->config.cores; i++)
        emu_core_update_guards(&device->cores[i]);
}
