#include "tools/driver/driver.h"

#include "tools/host/host.h"

static bool build_model(epu_host *host, const struct driver_request *request,
                        struct isa_buffer *binary, epu_error *error) {
    static const struct model_options defaults = {0};
    struct graph_program program;
    bool built = model_build(host, request->path, request->model ? request->model : &defaults,
                             request->given, &program, binary, error);
    graph_program_free(&program);
    return built;
}

bool driver_build(epu_host *host, const struct driver_request *request, struct isa_buffer *binary,
                  epu_error *error) {
    if (path_is_model(request->path))
        return build_model(host, request, binary, error);
    return build_program(request->path, request->options, epu_device_machine(host->device),
                         &host->claims, host->messages, binary, error);
}

epu_program *driver_load(epu_host *host, const struct driver_request *request, epu_error *error) {
    struct isa_buffer binary;
    epu_program *program = driver_build(host, request, &binary, error)
                               ? load_built(host->device, &binary, request->path, error)
                               : NULL;
    isa_buffer_free(&binary);
    return program;
}
