// Loads, launches and checks kernels.
#include "emu/check/check.h"
#include "isa/machine.h"
#include "isa/support/buffer.h"
#include "tests/support/support.h"

#include <stdlib.h>

const char *const test_targets[TEST_TARGETS] = {"nano", "perform", "ultra"};

static struct isa_buffer printed;

static void collect(void *context, const char *text, size_t length) {
    isa_buffer_append(context, text, length);
}

const char *printed_text(void) {
    const char *text = text_of("%s", printed.data ? printed.data : "");
    isa_buffer_free(&printed);
    return text;
}

// EPU_TEST_MACHINE, such as "side=4 macs=4", goes on top of every machine.
static epu_device *open_changed(const epu_config *config, epu_error *error) {
    epu_device *device = epu_open(config, error);
    const char *changes = getenv("EPU_TEST_MACHINE");
    if (!device || !changes)
        return device;
    struct isa_machine machine = *epu_device_machine(device);
    epu_close(device);
    char key[32], value[32];
    for (int used; sscanf(changes, " %31[^=]=%31s%n", key, value, &used) == 2; changes += used)
        if (!epu_machine_set_text(&machine, key, value, error))
            return NULL;
    return epu_open_machine(&machine, config, error);
}

epu_device *open_variant(const char *target, epu_config changes) {
    epu_error error;
    epu_config config;
    cr_assert(epu_config_preset(&config, target, &error), "%s", error.message);
    config.cores = changes.cores ? changes.cores : config.cores;
    config.ocm_bytes = changes.ocm_bytes ? changes.ocm_bytes : config.ocm_bytes;
    config.m = changes.m ? changes.m : config.m;
    config.engine = changes.engine;
    epu_device *device = open_changed(&config, &error);
    cr_assert_not_null(device, "%s", error.message);
    epu_on_print(device, collect, &printed);
    return device;
}

epu_device *open_device(const char *target, uint32_t cores, epu_engine engine) {
    return open_variant(target, (epu_config){.cores = cores, .engine = engine});
}

epu_kernel *load_kernel(epu_device *device, const char *path, const char *kernel) {
    epu_error error;
    epu_program *program = epu_load_source(device, path, NULL, &error);
    cr_assert_not_null(program, "%s", error.message);
    epu_kernel *found = epu_find_kernel(program, kernel, &error);
    cr_assert_not_null(found, "%s", error.message);
    return found;
}

epu_kernel *load_source(epu_device *device, const char *source) {
    return load_kernel(device, scratch_write("test.s", source), NULL);
}

void *make_tensor(const char *value, epu_layout *layout) {
    epu_error error;
    void *data = epu_make_tensor(value, layout, &error);
    cr_assert_not_null(data, "%s", error.message);
    return data;
}

epu_buffer *set_input(epu_kernel *kernel, const char *name, const uint32_t *shape,
                      const void *data) {
    epu_error error;
    const epu_argument *argument = epu_find_argument(kernel, name, &error);
    cr_assert_not_null(argument, "%s", error.message);
    epu_layout layout = argument->layout;
    memcpy(layout.shape, shape, layout.rank * sizeof *shape);
    epu_buffer *buffer = epu_alloc(epu_kernel_device(kernel), &layout, &error);
    cr_assert(buffer && epu_copy_in(buffer, 0, data, epu_buffer_bytes(buffer), &error) &&
                  epu_set_buffer(kernel, name, buffer, &error),
              "%s", error.message);
    return buffer;
}

void *add_output(epu_kernel *kernel, const char *name) {
    epu_error error;
    epu_buffer *buffer = epu_alloc_argument(kernel, name, &error);
    cr_assert_not_null(buffer, "%s", error.message);
    return epu_buffer_data(buffer);
}

void set_scalar(epu_kernel *kernel, const char *name, double value) {
    epu_error error;
    cr_assert(epu_set_scalar(kernel, name, value, &error), "%s", error.message);
}

const epu_stats *launch_ok(epu_kernel *kernel) {
    epu_error error;
    cr_assert(epu_launch(kernel, &error), "%s", error.message);
    return epu_last_stats(epu_kernel_device(kernel));
}

void expect_no_findings(const struct emu_checker *checker, const char *what) {
    cr_assert(checker && emu_checker_is_complete(checker));
    const struct emu_finding *finding;
    for (size_t i = 0; (finding = emu_checker_finding(checker, i)); i++)
        cr_expect_fail("%s: %s:%u: %s", what, finding->place.file, finding->place.line,
                       finding->place.detail);
}
