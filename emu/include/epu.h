// epu.h: run kernels on an emulated EPU.
//
//     epu_error error;
//     epu_device *device = epu_open(NULL, &error);                  // one `nano` core
//     epu_program *program = epu_load_file(device, "gray.epu", &error);
//     epu_kernel *kernel = epu_find_kernel(program, NULL, &error);  // the only one
//     epu_buffer *image = epu_alloc(device, &(epu_layout){EPU_U8, 0, 3, {h, w, 3}}, &error);
//     epu_copy_in(image, 0, pixels, h * w * 3, &error);
//     epu_set_buffer(kernel, "image", image, &error);
//     epu_buffer *gray = epu_alloc_argument(kernel, "gray", &error);
//     epu_launch(kernel, &error);
//     epu_copy_out(gray, 0, result, h * w, &error);
//     printf("%" PRIu64 " cycles\n", epu_last_stats(device)->cycles);
//     epu_close(device);
//
// A call that can fail returns false or NULL and fills in `error`, which may be NULL. The library
// never prints or exits, and has no global state. Use a device from one thread at a time. A device
// owns its programs, kernels and buffers, and epu_close frees them all.
//
// Later releases may add values to the enums, and members to the end of epu_argument, epu_trap and
// epu_region, which only the library makes. The other structs keep their size.
#ifndef EPU_H
#define EPU_H

#include "epu_error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct epu_device epu_device;
typedef struct epu_program epu_program;
typedef struct epu_kernel epu_kernel;
typedef struct epu_buffer epu_buffer;

const char *epu_version(void);

// ---- Devices

typedef enum epu_engine {
    EPU_ENGINE_FAST,        // the best that this host allows
    EPU_ENGINE_REFERENCE,   // plain code, one PE at a time
    EPU_ENGINE_INTERPRETER, // the fast engine without translation to host code
    EPU_ENGINE_PORTABLE,    // the interpreter without AVX2
    // The first and the third without AVX-512. On a host that lacks it, there is no difference.
    EPU_ENGINE_FAST_AVX2,
    EPU_ENGINE_INTERPRETER_AVX2,
} epu_engine;

// Fill it with epu_config_preset, then change what you need.
typedef struct epu_config {
    uint32_t n;              // the array is n x n: a power of two from 4 to 64
    uint32_t m;              // MAC units in each PE: a power of two from 4 to 256
    uint32_t cores;          // 1 to 64
    uint32_t ocm_bytes;      // for each core: 4 KiB to 256 MiB
    uint32_t dma_port_bytes; // in a cycle
    uint64_t clock_hz;
    uint64_t ddr_bytes_per_second; // all cores together
    uint64_t max_cycles;           // for each launch; 0 for no limit
    epu_engine engine;
    uint32_t threads;     // host threads for the cores; 0 for one to each host processor
    uint64_t reserved[8]; // zero
} epu_config;

// `target` is "nano", "perform" or "ultra".
bool epu_config_preset(epu_config *config, const char *target, epu_error *error);

// `config` may be NULL, for `nano`.
epu_device *epu_open(const epu_config *config, epu_error *error);
void epu_close(epu_device *device);
const epu_config *epu_device_config(const epu_device *device);

// ---- Machines. One holds every size and cost; an epu_config has only some of the sizes.

typedef struct isa_machine epu_machine;

// A preset with one core. `target` may be NULL, for `nano`.
epu_machine *epu_machine_new(const char *target, epu_error *error);
void epu_machine_free(epu_machine *machine);
// The keys of a machine file, such as "side" and "costs.divide", and NULL past the last.
const char *epu_machine_key(size_t index);
// Values are in bytes, hertz, bytes a second or cycles. An unknown key's value is 0.
uint64_t epu_machine_get(const epu_machine *machine, const char *key);
bool epu_machine_set(epu_machine *machine, const char *key, uint64_t value, epu_error *error);
// The preset that it was made from, and whether it still equals that in all but its cores.
const char *epu_machine_base(const epu_machine *machine);
bool epu_machine_is_preset(const epu_machine *machine);

// Copies the machine. Of `config`, which may be NULL, only `max_cycles`, `engine` and `threads`
// count.
epu_device *epu_open_machine(const epu_machine *machine, const epu_config *config,
                             epu_error *error);
const epu_machine *epu_device_machine(const epu_device *device);

// ---- While a launch runs

// Receives what kernels `print`, on the launching thread. Without one, the text is dropped.
typedef void epu_print_handler(void *context, const char *text, size_t length);
void epu_on_print(epu_device *device, epu_print_handler *handler, void *context);

// These two are safe in a signal handler or another thread.
// Makes the running launch, or else the next, fail with EPU_INTERRUPTED.
void epu_interrupt(epu_device *device);
// The cycle that the furthest core of the running or last launch has reached. It moves in jumps.
uint64_t epu_cycles_so_far(const epu_device *device);

// ---- Tensors and DDR buffers

typedef enum epu_type {
    EPU_U8,
    EPU_I8,
    EPU_U16,
    EPU_I16,
    EPU_U32,
    EPU_I32,
    EPU_F16,
    EPU_F32,
    EPU_FX, // 32 bits, signed, with fraction_bits of them fraction
} epu_type;

enum { EPU_MAX_RANK = 8 };

// A dense, row-major, little-endian tensor.
typedef struct epu_layout {
    epu_type type;
    uint32_t fraction_bits;
    uint32_t rank;
    uint32_t shape[EPU_MAX_RANK];
} epu_layout;

size_t epu_type_bytes(epu_type type);
uint64_t epu_layout_elements(const epu_layout *layout); // UINT64_MAX if they overflow
// Writes text such as "fx16[4,3]" and returns `text`.
const char *epu_layout_text(const epu_layout *layout, char *text, size_t capacity);
// The number that an element stands for.
double epu_element_value(const epu_layout *layout, const void *data, size_t index);

// A zeroed buffer of up to 4 GiB.
epu_buffer *epu_alloc(epu_device *device, const epu_layout *layout, epu_error *error);
// A buffer whose bytes are the caller's, aligned for their type. They must outlast it.
epu_buffer *epu_wrap(epu_device *device, const epu_layout *layout, void *data, epu_error *error);
void epu_free(epu_buffer *buffer); // also unsets it in every kernel
const epu_layout *epu_buffer_layout(const epu_buffer *buffer);
size_t epu_buffer_bytes(const epu_buffer *buffer);
// The buffer's own bytes, to fill or read in place between launches.
void *epu_buffer_data(epu_buffer *buffer);
bool epu_copy_in(epu_buffer *to, size_t offset, const void *from, size_t bytes, epu_error *error);
bool epu_copy_out(const epu_buffer *from, size_t offset, void *to, size_t bytes, epu_error *error);

typedef struct epu_comparison {
    size_t mismatches;
    size_t first_mismatch; // an element's index, if there are any
    double largest_difference;
} epu_comparison;

// True if every |actual - expected| <= absolute + relative * |expected|. Two NaNs are equal.
// `comparison` may be NULL.
bool epu_compare(const epu_layout *layout, const void *actual, const void *expected,
                 double absolute, double relative, epu_comparison *comparison);

// ---- Programs and kernels

// Loading puts the binary's initialised data in every core's OCM. The rest of OCM, and all of it
// between launches, keeps its contents. Programs share OCM, so launching a kernel of another
// program than the last one used puts its data there again. `name` is for messages.
epu_program *epu_load(epu_device *device, const void *binary, size_t bytes, const char *name,
                      epu_error *error);
epu_program *epu_load_file(epu_device *device, const char *path, epu_error *error);
void epu_unload(epu_program *program);

// The program's kernels, and NULL past the last.
epu_kernel *epu_program_kernel(epu_program *program, size_t index);
// `name` may be NULL when the program has one kernel.
epu_kernel *epu_find_kernel(epu_program *program, const char *name, epu_error *error);
const char *epu_kernel_name(const epu_kernel *kernel);
epu_device *epu_kernel_device(const epu_kernel *kernel);

typedef enum epu_argument_kind {
    EPU_IN,
    EPU_OUT,
    EPU_INOUT,
    EPU_PARAM,
    EPU_DIMENSION, // a name in a shape; it comes from the buffers unless epu_set_scalar gives it
} epu_argument_kind;

// A compiled ONNX model holds these types as u8, i32, i32 and f32, and its files have them as they
// are.
typedef enum epu_file_type {
    EPU_FILE_SAME, // as the layout says
    EPU_FILE_BOOL,
    EPU_FILE_I64,
    EPU_FILE_U64,
    EPU_FILE_F64,
} epu_file_type;

typedef struct epu_argument {
    const char *name;
    epu_argument_kind kind;
    epu_layout layout;                     // as declared, with 0 for a named dimension
    const char *shape_names[EPU_MAX_RANK]; // NULL for a constant dimension
    bool has_default;
    epu_file_type file_type;
} epu_argument;

// The kernel's arguments in order, and NULL past the last. Its `.scratch` tensors are left out,
// since a launch allocates them. To look inside one, set it by its name like any other tensor.
const epu_argument *epu_kernel_argument(const epu_kernel *kernel, size_t index);

// Arguments stay set from one launch to the next. Shapes are checked against each other at launch.
bool epu_set_buffer(epu_kernel *kernel, const char *name, epu_buffer *buffer, epu_error *error);
// Converts `value` to the scalar's type, and fails if it does not fit. fxN rounds to nearest.
bool epu_set_scalar(epu_kernel *kernel, const char *name, double value, epu_error *error);
// A tensor argument's layout, in the shape that the arguments set so far imply.
bool epu_argument_layout(epu_kernel *kernel, const char *name, epu_layout *layout,
                         epu_error *error);
// Allocates and sets a tensor argument in that layout.
epu_buffer *epu_alloc_argument(epu_kernel *kernel, const char *name, epu_error *error);
// Leaves every argument as it was after loading, so that defaults apply again.
void epu_unset_arguments(epu_kernel *kernel);

// Runs the kernel on every core until all have halted.
bool epu_launch(epu_kernel *kernel, epu_error *error);

// ---- What the last launch did. The pointers are good until the next launch or epu_unload.

typedef enum epu_trap_kind {
    EPU_TRAP_NONE,
    EPU_TRAP_LRM_RANGE,
    EPU_TRAP_OCM_RANGE,
    EPU_TRAP_DDR_RANGE,
    EPU_TRAP_MISALIGNED,
    EPU_TRAP_READ_ONLY,
    EPU_TRAP_ILLEGAL_INSTRUCTION,
    EPU_TRAP_ILLEGAL_JUMP,
    EPU_TRAP_LOOP_DEPTH,
    EPU_TRAP_ASSERT,
    EPU_TRAP_BARRIER,
    EPU_TRAP_DMA_HAZARD,
    EPU_TRAP_DMA_OVERFLOW, // too many transfers without a wait
} epu_trap_kind;

typedef struct epu_trap {
    epu_trap_kind kind;
    uint32_t core;
    int32_t pe; // -1 for the scalar unit
    uint32_t code_address;
    bool has_address;
    uint64_t address; // in the memory that was accessed
    const char *file; // NULL if the binary has no line for it
    uint32_t line;
    char detail[256];
} epu_trap;

// NULL if it did not trap.
const epu_trap *epu_last_trap(const epu_device *device);
// Such as "ocm-range" or "dma-hazard".
const char *epu_trap_name(epu_trap_kind kind);

enum { EPU_MAX_CATEGORIES = 32 };

// `cycles` is the slowest core's. `exec` and `stall` split that core's cycles and add up to them.
// The other counts cover all cores, and only PEs that are on. OCM bytes leave out DMA's.
typedef struct epu_stats {
    uint64_t cycles, clock_hz, instructions, simd_instructions, macs;
    uint64_t exec[EPU_MAX_CATEGORIES], stall[EPU_MAX_CATEGORIES];
    uint64_t ddr_read, ddr_write, ocm_read, ocm_write;
    uint64_t reserved[8];
} epu_stats;

// The names of those categories, and NULL past the last.
const char *epu_exec_name(size_t index);
const char *epu_stall_name(size_t index);

const epu_stats *epu_last_stats(const epu_device *device);

// Its stats include the regions inside it, and take `cycles` from the launch's slowest core.
typedef struct epu_region {
    const char *name;
    uint32_t depth; // how many regions were open when it was first entered
    uint64_t entries;
    epu_stats stats;
} epu_region;

// The regions in the order first entered, and NULL past the last.
const epu_region *epu_last_region(const epu_device *device, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
