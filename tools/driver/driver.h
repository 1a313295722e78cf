// From any file that `epu run` takes to a binary: assembly, C, C++, an object, an ONNX model, or a
// binary already. Diagnostics go to the host's `messages`, and the host claims every file read.
#ifndef TOOLS_DRIVER_DRIVER_H
#define TOOLS_DRIVER_DRIVER_H

#include "tools/driver/model.h"

// All but `path` may be NULL.
struct driver_request {
    const char *path;
    const char *const *options; // as for epu_load_source
    const struct model_options *model;
    struct argument_words *given; // as for model_build
};

// The host must be open, as a model is compiled for its machine. Free the binary whatever the
// result.
bool driver_build(epu_host *host, const struct driver_request *request, struct isa_buffer *binary,
                  epu_error *error);

// Builds it and loads it on the host's device.
epu_program *driver_load(epu_host *host, const struct driver_request *request, epu_error *error);

#endif
