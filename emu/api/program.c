// Loading programs and finding their kernels.
#include "emu/api/program.h"

#include "emu/api/arguments.h"
#include "emu/fast/fast.h"

#include <stdlib.h>
#include <string.h>

static bool make_kernels(epu_program *program) {
    const struct isa_program *binary = program->binary;
    program->kernels = calloc(binary->kernel_count + 1, sizeof *program->kernels);
    for (size_t i = 0; program->kernels && i < binary->kernel_count; i++)
        if (!emu_kernel_init(&program->kernels[i], program, &binary->kernels[i]))
            return false;
    return program->kernels;
}

static bool prepare(epu_program *program, const char *name, epu_error *error) {
    const epu_device *device = program->device;
    const struct isa_program *binary = program->binary;
    size_t needed = binary->ocm_bytes > binary->data_bytes ? binary->ocm_bytes : binary->data_bytes;
    if (needed > device->machine.ocm_bytes)
        return emu_fail(error, "%s needs %zu bytes of OCM, but the target has %u", name, needed,
                        device->machine.ocm_bytes);
    epu_error cause;
    if (!emu_code_init(&program->code, binary, &device->machine,
                       emu_engine_handlers(device->config.engine), &cause))
        return emu_fail(error, "%s: %s", name, cause.message);
    return make_kernels(program) || emu_fail_for_memory(error, name);
}

static void release(epu_program *program) {
    for (size_t i = 0; program->kernels && i < program->binary->kernel_count; i++)
        emu_kernel_release(&program->kernels[i]);
    free(program->kernels);
    emu_fast_forget(&program->code);
    emu_code_release(&program->code);
    isa_program_free(program->binary);
    free(program);
}

static epu_program *adopt(epu_device *device, struct isa_program *binary, const char *name,
                          epu_error *error) {
    epu_program *program = calloc(1, sizeof *program);
    if (!program) {
        isa_program_free(binary);
        (void)emu_fail_for_memory(error, name);
        return NULL;
    }
    *program = (epu_program){.device = device, .next = device->programs, .binary = binary};
    if (!prepare(program, name, error)) {
        release(program);
        return NULL;
    }
    device->programs = program;
    return program;
}

epu_program *epu_load(epu_device *device, const void *binary, size_t bytes, const char *name,
                      epu_error *error) {
    epu_error cause;
    name = name ? name : "the binary";
    struct isa_program *read = isa_program_read(binary, bytes, name, &cause);
    if (read)
        return adopt(device, read, name, error);
    (void)emu_fail(error, "%s", cause.message);
    return NULL;
}

epu_program *emu_take_binary(epu_device *device, struct isa_buffer *binary, const char *name,
                             epu_error *error) {
    epu_error cause;
    struct isa_program *read = isa_program_take(binary, name, &cause);
    if (read)
        return adopt(device, read, name, error);
    (void)emu_fail(error, "%s", cause.message);
    return NULL;
}

epu_program *epu_load_file(epu_device *device, const char *path, epu_error *error) {
    struct isa_buffer file = {0};
    epu_error cause;
    if (isa_buffer_read_file(&file, path, isa_binary_limit(path), &cause))
        return emu_take_binary(device, &file, path, error);
    (void)emu_fail(error, "%s", cause.message);
    isa_buffer_free(&file);
    return NULL;
}

void epu_unload(epu_program *program) {
    if (!program)
        return;
    epu_device *device = program->device;
    EMU_NOTIFY(device, program_unloading, program);
    epu_program **link = &device->programs;
    while (*link != program)
        link = &(*link)->next;
    *link = program->next;
    if (device->resident == program) { // the last launch's results point into it
        device->resident = NULL;
        device->kernel = NULL;
        device->trap.kind = EPU_TRAP_NONE;
        device->region_count = 0;
    }
    release(program);
}

epu_kernel *epu_program_kernel(epu_program *program, size_t index) {
    return index < program->binary->kernel_count ? &program->kernels[index] : NULL;
}

epu_kernel *epu_find_kernel(epu_program *program, const char *name, epu_error *error) {
    const struct isa_program *binary = program->binary;
    struct isa_buffer names = {0};
    for (size_t i = 0; i < binary->kernel_count; i++)
        if (name ? strcmp(binary->kernels[i].name, name) == 0 : binary->kernel_count == 1)
            return &program->kernels[i];
    for (size_t i = 0; i < binary->kernel_count; i++)
        isa_buffer_printf(&names, "%s%s", i ? ", " : "", binary->kernels[i].name);
    if (!names.data)
        (void)emu_fail(error, "the program has no kernel");
    else if (name)
        (void)emu_fail(error, "the program has no kernel '%s'; it has %s", name, names.data);
    else
        (void)emu_fail(error, "the program has several kernels, so name one: %s", names.data);
    isa_buffer_free(&names);
    return NULL;
}

const char *epu_kernel_name(const epu_kernel *kernel) {
    return kernel->declared->name;
}

epu_device *epu_kernel_device(const epu_kernel *kernel) {
    return kernel->program->device;
}
