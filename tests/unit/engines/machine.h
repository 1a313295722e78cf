// Runs a program from random registers and memory, and compares how it ended on two engines. The
// fuzzer uses this too, so nothing here calls Criterion.
#ifndef TESTS_UNIT_ENGINES_MACHINE_H
#define TESTS_UNIT_ENGINES_MACHINE_H

#include "isa/machine.h"
#include "tests/unit/engines/random_program.h"

#include <epu.h>

enum { ENGINES = 6 };

extern const epu_engine machine_engines[ENGINES]; // the reference engine first

struct machine {
    epu_device *device;
    epu_buffer *input, *state;
    struct isa_buffer printed;
    epu_error error;
};

bool machine_open(struct machine *machine, const char *target, uint32_t cores, epu_engine engine);
// The same for any machine. Its OCM is cut down to what random programs use.
bool machine_open_as(struct machine *machine, struct isa_machine description, epu_engine engine);
void machine_close(struct machine *machine);

// The kernel has the arguments of a random program. Some seeds have a tight cycle limit, and some
// run in short slices. NULL if it could not start; else unload it after comparing.
epu_program *machine_run(struct machine *machine, const struct isa_buffer *binary, uint64_t seed);

// For a machine that has loaded the blank kernel alone: replaces its code, and runs one program.
bool machine_load_batch(struct machine *machine, const struct random_batch *batch);
bool machine_run_at(struct machine *machine, uint32_t start, uint64_t seed);

// The name of the first thing that differs, or NULL.
const char *machine_difference(const struct machine *a, const struct machine *b);

#endif
