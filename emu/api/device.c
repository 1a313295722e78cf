// Configurations, devices and errors.
#include "emu/machine/device.h"
#include "emu/fast/engines.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *epu_version(void) {
    return EPU_VERSION;
}

void emu_error_set(epu_error *error, epu_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    isa_error_vset(error, status, format, arguments);
    va_end(arguments);
}

static epu_config with_sizes(epu_config config, const struct isa_machine *machine) {
    config.n = machine->side;
    config.m = machine->macs;
    config.cores = machine->cores;
    config.ocm_bytes = machine->ocm_bytes;
    config.dma_port_bytes = machine->dma_port_bytes;
    config.clock_hz = machine->clock_hz;
    config.ddr_bytes_per_second = machine->ddr_bytes_per_second;
    return config;
}

// A configuration does not name its preset, so the one with its side stands in.
static struct isa_machine machine_of(const epu_config *config) {
    struct isa_machine machine = *isa_machine_preset(config->n <= 8    ? "nano"
                                                     : config->n <= 16 ? "perform"
                                                                       : "ultra");
    machine.side = config->n;
    machine.macs = config->m;
    machine.cores = config->cores;
    machine.ocm_bytes = config->ocm_bytes;
    machine.dma_port_bytes = config->dma_port_bytes;
    machine.clock_hz = config->clock_hz;
    machine.ddr_bytes_per_second = config->ddr_bytes_per_second;
    return machine;
}

bool epu_config_preset(epu_config *config, const char *target, epu_error *error) {
    const struct isa_machine *machine = isa_machine_preset(target);
    if (!machine)
        return emu_fail(error, "unknown target '%s'; the targets are nano, perform and ultra",
                        target);
    *config = with_sizes((epu_config){0}, machine);
    return true;
}

static bool check_config(const struct isa_machine *machine, const epu_config *config,
                         epu_error *error) {
    epu_error cause;
    if (!isa_machine_check(machine, &cause))
        return emu_fail(error, "%s", cause.message);
    if ((unsigned)config->engine >= EMU_ENGINES)
        return emu_fail(error, "the engine is %u, but must be from 0 to %d", config->engine,
                        EMU_ENGINES - 1);
    for (size_t i = 0; i < ISA_COUNT(config->reserved); i++)
        if (config->reserved[i])
            return emu_fail(error, "the configuration uses an option of a later version of libepu");
    return true;
}

static bool make_cores(epu_device *device) {
    device->cores = calloc(device->machine.cores, sizeof *device->cores);
    for (uint32_t i = 0; device->cores && i < device->machine.cores; i++)
        if (!emu_core_init(&device->cores[i], device, i))
            return false;
    return device->cores;
}

epu_device *epu_open_machine(const epu_machine *machine, const epu_config *config,
                             epu_error *error) {
    const epu_config defaults = {0};
    config = config ? config : &defaults;
    if (!check_config(machine, config, error))
        return NULL;
    epu_device *device = calloc(1, sizeof *device);
    if (device)
        *device = (epu_device){.machine = *machine,
                               .config = with_sizes(*config, machine),
                               .runs_before_translation = 64};
    if (device && make_cores(device))
        return device;
    epu_close(device);
    (void)emu_fail_for_memory(error, "the device's cores");
    return NULL;
}

epu_device *epu_open(const epu_config *config, epu_error *error) {
    struct isa_machine machine = config ? machine_of(config) : isa_nano;
    return epu_open_machine(&machine, config, error);
}

void epu_close(epu_device *device) {
    if (!device)
        return;
    while (device->programs)
        epu_unload(device->programs);
    while (device->buffers)
        epu_free(device->buffers);
    for (uint32_t i = 0; device->cores && i < device->machine.cores; i++)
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
    for (uint32_t i = 0; i < device->machine.cores; i++)
        emu_core_update_guards(&device->cores[i]);
}
