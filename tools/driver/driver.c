#include "tools/driver/driver.h"

#include "tools/host/host.h"

static bool build_model(epu_host *host, const struct driver_request *request,
                        struct driver_binary *binary, epu_error *error) {
    static const struct model_options defaults = {0};
    isa_bytes bytes = {0};
    bool built = model_build(host, request->path, request->model ? request->model : &defaults,
                             request->given, &binary->graph, &bytes, error);
    binary->bytes = bytes.items;
    binary->size = bytes.count;
    return built;
}

bool driver_build(epu_host *host, const struct driver_request *request,
                  struct driver_binary *binary, epu_error *error) {
    *binary = (struct driver_binary){0};
    if (path_is_model(request->path))
        return build_model(host, request, binary, error);
    bool built = build_program(request->path, request->options, epu_device_machine(host->device),
                               &host->claims, host->messages, &binary->linked, error);
    binary->bytes = binary->linked.data;
    binary->size = binary->linked.size;
    return built;
}

void driver_binary_free(struct driver_binary *binary) {
    isa_buffer_free(&binary->linked);
    graph_program_free(&binary->graph);
}

epu_program *driver_load(epu_host *host, const struct driver_request *request, epu_error *error) {
    struct driver_binary binary;
    epu_program *program =
        driver_build(host, request, &binary, error)
            ? epu_load(host->device, binary.bytes, binary.size, request->path, error)
            : NULL;
    driver_binary_free(&binary);
    return program;
}
