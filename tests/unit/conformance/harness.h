// The conformance tests hold every engine to the manual. Their expected values come from the words
// of docs/reference/machine.md and docs/reference/instructions.md, and never from the emulator's
// code.
//
// Source text here uses `|` for a line break, and `>` before the instruction under test.
#ifndef CONFORMANCE_HARNESS_H
#define CONFORMANCE_HARNESS_H

#include "isa/forms.h"
#include "isa/support/buffer.h"
#include "tests/support/support.h"

enum target { NANO, PERFORM, ULTRA, TARGETS };
enum { ENGINES = EPU_ENGINE_INTERPRETER_AVX2 + 1, MAX_SUFFIXES = 16 };

extern const char *const engine_names[ENGINES];

// One device for each engine, all of one configuration.
struct machines {
    epu_device *devices[ENGINES];
    struct isa_buffer printed; // by the last launch
};

epu_config preset(enum target target, unsigned cores);
void open_machines(struct machines *machines, epu_config config);
void close_machines(struct machines *machines);

struct binary {
    struct isa_buffer bytes;
    unsigned tested_line; // of the last `>`
};

// Assembles `body` as a kernel that ends in `halt`.
struct binary assemble_kernel(const char *body);

struct launch {
    epu_program *program;
    epu_kernel *kernel;
};

// Loads the binary on one engine's device, and clears what was printed.
struct launch load_binary(struct machines *machines, unsigned engine, const struct binary *binary);

// Loads and launches, with zeroed tensors. The device keeps the results of the launch.
epu_error run_binary(struct machines *machines, unsigned engine, const struct binary *binary);

// Checks on every engine that the kernel's `halt` issues in that cycle, counting from 0.
void expect_halt_at(struct machines *machines, const char *body, uint64_t cycle);

// Which suffixes of which opcodes have stood after a `>`.
struct coverage {
    bool tested[ISA_OPCODES][MAX_SUFFIXES];
};

void cover(struct coverage *coverage, const char *body);
void cover_scripts(struct coverage *coverage);

#endif
