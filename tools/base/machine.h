// Machines as people describe them: a preset, a file on top of it, and options on top of that.
#ifndef TOOLS_BASE_MACHINE_H
#define TOOLS_BASE_MACHINE_H

#include "isa/machine.h"
#include "tools/base/json.h"
#include "tools/base/style.h"
#include "tools/base/words.h"

// What a file or the options say. Start from {0}.
struct machine_layer {
    const struct isa_machine *base; // NULL if none is named
    struct isa_machine values;
    uint32_t given; // a bit for each figure that `values` has
};

struct machine_request {
    const char *path; // of --machine, or NULL
    struct machine_layer file, options;
};

// Consumes --target, --machine or the option of a figure if one comes next.
bool machine_option(struct words *words, struct machine_request *request);
// Fills `file` if there is a path.
bool machine_read_file(struct machine_request *request, epu_error *error);
// It may still fail isa_machine_check, which also compares figures with each other.
struct isa_machine machine_of(const struct machine_request *request);

// `name` is what the message calls the figure.
bool machine_layer_set(struct machine_layer *layer, const struct isa_figure *figure,
                       const char *name, const char *text, epu_error *error);
bool machine_layer_set_base(struct machine_layer *layer, const char *name, const char *text,
                            epu_error *error);

// A number with the units of a measure, such as "8K", "1.2GHz" or "64GB/s", and back.
bool measure_parse(enum isa_measure measure, const char *text, uint64_t *value);
struct number_text measure_text(enum isa_measure measure, uint64_t value);

// The whole description, as a machine file has it.
json_t *machine_json(const struct isa_machine *machine);

#endif
