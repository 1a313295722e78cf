// Each test runs a kernel on the values of `epu run`, and compares it with a model for the host.
#ifndef TESTS_UNIT_EVERYDAY_EVERYDAY_H
#define TESTS_UNIT_EVERYDAY_EVERYDAY_H

#include "tests/support/support.h"

#include <math.h>
#include <zlib.h>

static inline epu_kernel *load_example(epu_device *device, const char *name) {
    return load_kernel(device, text_of(EPU_KERNEL_DIR "/everyday/%s.c.epu", name), NULL);
}

// Returns the tensor's elements, which the caller frees.
static inline void *give(epu_kernel *kernel, const char *name, const char *value) {
    epu_layout layout = epu_find_argument(kernel, name, NULL)->layout;
    void *data = make_tensor(value, &layout);
    set_input(kernel, name, layout.shape, data);
    return data;
}

static inline uint32_t checksum(const void *bytes, size_t size) {
    return (uint32_t)crc32_z(0, bytes, size);
}

// The golden test must hold these checksums of confirmed results, and no others.
static inline void expect_golden(const char *name, const uint32_t *checksums, size_t count) {
    const char *wanted = "";
    for (size_t i = 0; i < count; i++)
        wanted = text_of("%scrc32:%08x\n", wanted, checksums[i]);
    cr_expect_str_eq(
        shell_ok("grep -o 'crc32:[0-9a-f]*' \"$ROOT/kernels/everyday/%s.test\"", name).out, wanted);
}

#endif
