// The fuzz targets. Each takes any bytes, and aborts if the code under test breaks a promise.
// libfuzzer.c drives them under clang, and replay.c on saved inputs with any compiler.
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "isa/support/buffer.h"

#include <epu_host.h>

struct fuzz_target {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t size);
    // May be NULL. Returns the new size, or 0 to leave the mutation to libFuzzer.
    size_t (*mutate)(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
};

extern const struct fuzz_target fuzz_assembly, fuzz_binary, fuzz_npy, fuzz_ppm, fuzz_wad,
    fuzz_safetensors, fuzz_tokenizer, fuzz_debugger, fuzz_engines, fuzz_onnx, fuzz_dap, fuzz_lsp;

// Finds the target or exits. Call it from the checkout's root.
const struct fuzz_target *fuzz_find(const char *name);
// Runs one input in the scratch folder.
void fuzz_run(const struct fuzz_target *target, const uint8_t *bytes, size_t size);
extern bool fuzz_is_running; // true inside fuzz_run

// Writes a file in the scratch folder, and returns its name. There, `root` is the checkout.
const char *fuzz_write(const char *name, const void *bytes, size_t size);

// A `nano` of one or two cores with a small OCM and cycle limit, as empty as a new one. It is kept
// from one input to the next, since under ASan opening a device takes longer than most inputs do.
epu_device *fuzz_take_device(uint32_t cores);
void fuzz_return_device(epu_device *device);

_Noreturn void fuzz_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fuzz_require(condition, ...) ((condition) ? (void)0 : fuzz_fail(__VA_ARGS__))

// Passes `succeeded` on. A failure must have left a message, which is then cleared.
bool fuzz_explained(bool succeeded, epu_error *error);

// For files full of offsets, which moving bytes would spoil: mostly changes one number in place.
size_t fuzz_mutate_in_place(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
// For source text and commands: mostly adds or drops a line, or changes a word or a number.
size_t fuzz_mutate_text(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

// Launches the debugger's sample under it, or one with the lines and variables of C. `adopt` may be
// NULL, or else gets the debugger first.
struct debugger;
struct host_options;
void fuzz_debug(epu_device *device, const struct host_options *options, bool is_c,
                void (*adopt)(void *context, struct debugger *debugger), void *context);

// Declares real_NAME, and fenced_NAME to take its calls. build.mk lists the names for the linker.
#define FUZZ_WRAP(name)                                                                            \
    __typeof__(name) real_##name __asm__("__real_" #name), fenced_##name __asm__("__wrap_" #name)

#endif
