#include "emu/machine/device.h"

#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { MAX_CORES = 2, OCM_BYTES = 1 << 14, MAX_CYCLES = 5000 };

epu_device *fuzz_take_device(uint32_t cores) {
    static epu_device *devices[MAX_CORES];
    epu_device **device = &devices[cores - 1];
    epu_config config;
    epu_config_preset(&config, "nano", NULL);
    config.cores = cores;
    config.ocm_bytes = OCM_BYTES;
    config.max_cycles = MAX_CYCLES;
    config.threads = 1;
    if (!*device)
        *device = epu_open(&config, NULL);
    fuzz_require(*device, "no device");
    (*device)->config = config;
    return *device;
}

// A launch resets all the rest.
void fuzz_return_device(epu_device *device) {
    fuzz_require(!device->observers && !device->watcher.before_ocm_write && !device->print,
                 "the device is still being watched");
    while (device->programs)
        epu_unload(device->programs);
    while (device->buffers)
        epu_free(device->buffers);
    for (uint32_t i = 0; i < device->config.cores; i++)
        memset(device->cores[i].ocm, 0, OCM_BYTES);
}
