// What every suite needs: commands, scratch files, seeded numbers, and kernels from source text.
//
// A helper that cannot do its job fails the test. Criterion gives each test its own process, and
// the strings returned here last until it ends, so nothing but a device has to be freed.
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include <epu_host.h>

#include <criterion/criterion.h>
#include <string.h>

#define expect_contains(text, part)                                                                \
    cr_expect(strstr((text), (part)), "expected \"%s\" in:\n%s", (part), (text))
#define expect_lacks(text, part)                                                                   \
    cr_expect(!strstr((text), (part)), "expected no \"%s\" in:\n%s", (part), (text))

const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

// ---- Files, in a folder that is made on first use and removed when the test ends

const char *scratch_path(const char *name);
// These make the folders in `name`, and return the file's path.
const char *scratch_write(const char *name, const char *text);
const char *scratch_write_bytes(const char *name, const void *bytes, size_t size);
// `size` may be NULL.
const char *scratch_read(const char *name, size_t *size);
bool scratch_exists(const char *name);

// ---- Commands

struct command_result {
    int status; // 128 + the signal, if one ended it
    const char *out, *err;
};

// Runs a line of `sh` in the scratch folder, with no input. The built programs are on PATH, $ROOT
// is the checkout and $BUILD the build folder. A sanitizer's report fails the test.
struct command_result shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
// The same, and fails the test unless the status is 0.
struct command_result shell_ok(const char *format, ...) __attribute__((format(printf, 1, 2)));

// ---- Seeded numbers: struct random random = {SEED};

struct random {
    uint64_t state;
};

uint32_t random_word(struct random *random);
int64_t random_between(struct random *random, int64_t least, int64_t greatest); // both included
double random_unit(struct random *random);                                      // in [0, 1)
void random_fill(struct random *random, void *bytes, size_t size);

// ---- Kernels

enum { TEST_TARGETS = 3 };
extern const char *const test_targets[TEST_TARGETS];

// The caller closes it. What its kernels print is collected for printed_text.
epu_device *open_device(const char *target, uint32_t cores, epu_engine engine);
// The same, with the cores, OCM, MAC units and engine of `changes` where they are not 0.
epu_device *open_variant(const char *target, epu_config changes);
// What kernels have printed since the last call.
const char *printed_text(void);

// Assembles the text as the scratch file "test.s", and returns its only kernel.
epu_kernel *load_source(epu_device *device, const char *source);
// The same for a source or binary file, from the checkout's root. `kernel` may be NULL.
epu_kernel *load_kernel(epu_device *device, const char *path, const char *kernel);

// A tensor value of `epu run`, as epu_make_tensor gives it. The caller frees it.
void *make_tensor(const char *value, epu_layout *layout);
// Allocates, fills and sets a tensor argument. `shape` has as many entries as its declared rank.
epu_buffer *set_input(epu_kernel *kernel, const char *name, const uint32_t *shape,
                      const void *data);
// Allocates an argument in the shape that the others imply, and returns its bytes.
void *add_output(epu_kernel *kernel, const char *name);
void set_scalar(epu_kernel *kernel, const char *name, double value);
// Fails the test on a trap.
const epu_stats *launch_ok(epu_kernel *kernel);

struct emu_checker;

// Expects the last launch to have passed --check. `what` is for the message.
void expect_no_findings(const struct emu_checker *checker, const char *what);

#endif
