// epu_host.h: what a command-line program needs around epu.h to behave like `epu run`: the common
// options (--target, --machine, --engine, --stats, --check, --profile, --debug...), and files.
//
//     epu_host *host = epu_host_new("my-tool", &argc, argv, &error);   // takes its options out
//     epu_device *device = epu_host_open(host, &error);
//     ... load, allocate and set arguments as usual ...
//     epu_host_launch(host, kernel, &error);                           // in place of epu_launch
//     epu_host_finish(host, &error);                                   // reports and --stats
//     epu_host_free(host);
//
// Unlike libepu, this library prints: kernels' text to standard output, the rest to standard error.
#ifndef EPU_HOST_H
#define EPU_HOST_H

#include <epu.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { EPU_EXIT_OK, EPU_EXIT_BAD_INPUT, EPU_EXIT_USAGE, EPU_EXIT_TRAP, EPU_EXIT_INTERRUPTED = 130 };

typedef struct epu_host epu_host;

// Removes the common options from argv. NULL means wrong usage, or a bad machine file.
epu_host *epu_host_new(const char *program_name, int *argc, char **argv, epu_error *error);
void epu_host_free(epu_host *host); // closes the device too
// The common options' part of --help.
const char *epu_host_options_help(void);

// Tell the host of the program's own files before any is written, in any order. These fail if an
// output is also an input or another output, those of the common options included, by whatever path
// or link. The second also tests that the file can be written. `path` may be NULL.
bool epu_host_claim_input(epu_host *host, const char *path, epu_error *error);
bool epu_host_claim_output(epu_host *host, const char *path, epu_error *error);

// Opens the device that the options describe.
epu_device *epu_host_open(epu_host *host, epu_error *error);
// Launches under the checker, profiler or debugger if the options ask, and records the statistics.
bool epu_host_launch(epu_host *host, epu_kernel *kernel, epu_error *error);
// Has each later launch that takes over a second show its time and cycles on a terminal. That line
// replaces any unfinished one, so it is off at first.
void epu_host_show_progress(epu_host *host, bool is_shown);
// Writes --stats as {"launches": [...]}, and the reports that the options ask for.
bool epu_host_finish(epu_host *host, epu_error *error);
// Prints the error, with the source line of a trap, and returns the exit status for it.
// `host` may be NULL.
int epu_host_report(const epu_host *host, const epu_error *error);

// Fills in an EPU_BAD_INPUT error.
void epu_error_set(epu_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define epu_fail(...) (epu_error_set(__VA_ARGS__), false)

// ---- Machines as text, for epu_open_machine

// From what a machine file holds. `name` is for messages. Free the result with epu_machine_free.
epu_machine *epu_machine_from_json(const char *text, const char *name, epu_error *error);
epu_machine *epu_machine_from_file(const char *path, epu_error *error);
// As epu_machine_set, for a value that may have a unit: "8K", "1.2GHz", "64GB/s".
bool epu_machine_set_text(epu_machine *machine, const char *key, const char *value,
                          epu_error *error);
// The whole description, as `epu machine` prints it. The caller frees it. NULL if memory runs out.
char *epu_machine_json(const epu_machine *machine);
// Writes "nano", or such as "nano with side 16, lrm_size 8K", and returns `text`. It leaves out the
// cores. EPU_MACHINE_TEXT_BYTES hold any.
enum { EPU_MACHINE_TEXT_BYTES = 1024 };
const char *epu_machine_text(const epu_machine *machine, char *text, size_t capacity);

// One result for each point of a sweep.
struct epu_sweep_table {
    const char *title, *quantity; // NULL for none, and for "cycles"
    const char *const *keys;
    size_t key_count;
    const char *const *settings; // for each point, the value of each key as text, such as "2M"
    const double *values;        // for each point; NaN if it failed
    size_t point_count;
};

// The SVG of `epu sweep --plot`, which the caller frees.
char *epu_sweep_plot(const struct epu_sweep_table *table, epu_error *error);

// ---- Programs and arguments

// Loads a binary, or a .s, .c or .cpp file that is built first, with its diagnostics on standard
// error. `options` is NULL, or a list of "-IDIR", "-DNAME=VALUE" and for C "-O0" that ends in NULL.
epu_program *epu_load_source(epu_device *device, const char *path, const char *const *options,
                             epu_error *error);
// The message lists the kernel's arguments.
const epu_argument *epu_find_argument(const epu_kernel *kernel, const char *name, epu_error *error);

// ---- Files. Each is written beside its target and renamed, so a failure changes nothing. Links
// are followed, devices and pipes are written in place, and "-" is standard output.

// The caller frees the result, which is followed by a zero byte.
void *epu_read_file(const char *path, size_t size_limit, size_t *size, epu_error *error);
// The same for text, which is then UTF-8 with no byte order mark, however an editor saved it.
char *epu_read_text(const char *path, size_t size_limit, size_t *size, epu_error *error);
bool epu_write_file(const char *path, const void *bytes, size_t size, epu_error *error);
// .npy, .png, .ppm or .pgm, by the name's ending, which .gz may follow. An image is u8[H,W],
// u8[H,W,3], u8[H,W,4], or u16[H,W] as RGB565.
bool epu_write_tensor(const char *path, const epu_layout *layout, const void *data,
                      epu_error *error);
// These test early that those two would succeed, so that a long run is not lost to a misspelt name.
bool epu_check_output(const char *path, epu_error *error);
bool epu_check_tensor_path(const char *path, const epu_layout *layout, epu_error *error);
// Reads .npy, .png or .ppm, converted to the type and rank in `layout`, and fills in its shape.
// Dimensions that are not 0 on entry must match; they also choose an image's channels. The caller
// frees the result.
void *epu_read_tensor(const char *path, epu_layout *layout, epu_error *error);
// The same for any tensor value of `epu run`: a file, "[[1,2],[3,4]]", "random:4x8:seed=2"...
void *epu_make_tensor(const char *value, epu_layout *layout, epu_error *error);

// SplitMix64, which "random:" draws from. Golden files depend on it, so it never changes.
static inline uint64_t epu_random(uint64_t *state) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

// Defines `name` and `name_end` around the bytes of a file, such as an assembled kernel.
#define EPU_EMBED(name, path)                                                                      \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ": .incbin \"" path "\"\n" #name            \
            "_end:\n.popsection");                                                                 \
    extern const unsigned char(name)[] __attribute__((visibility("hidden")));                      \
    extern const unsigned char name##_end[] __attribute__((visibility("hidden")))

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
