// A host program of release 0.1.0. It is compiled against that release's headers, in ../include.
#include <epu_host.h>

#include <inttypes.h>

static void show(void *context, const char *text, size_t length) {
    fwrite(text, 1, length, context);
}

static bool describe(epu_kernel *kernel) {
    const epu_argument *argument;
    char text[64];
    for (size_t i = 0; (argument = epu_kernel_argument(kernel, i)); i++)
        printf("%s: kind %d, %s%s\n", argument->name, argument->kind,
               epu_layout_text(&argument->layout, text, sizeof text),
               argument->has_default ? ", optional" : "");
    return true;
}

static void print_stats(const epu_stats *stats) {
    printf("%" PRIu64 " cycles at %" PRIu64 " Hz, %" PRIu64 " instructions, %" PRIu64
           " MACs, %" PRIu64 " bytes in, %" PRIu64 " out\n",
           stats->cycles, stats->clock_hz, stats->instructions, stats->macs, stats->ddr_read,
           stats->ddr_write);
    for (size_t i = 0; epu_stall_name(i); i++)
        if (stats->stall[i])
            printf("  %s %" PRIu64 "\n", epu_stall_name(i), stats->stall[i]);
}

static bool set_ramp(epu_kernel *kernel, const char *name, uint32_t rows, epu_error *error) {
    epu_layout layout = {EPU_I8, 0, 2, {rows, 50}};
    epu_buffer *buffer = epu_alloc(epu_kernel_device(kernel), &layout, error);
    for (size_t i = 0; buffer && i < epu_buffer_bytes(buffer); i++)
        ((int8_t *)epu_buffer_data(buffer))[i] = (int8_t)(i % 11) - 5;
    return buffer && epu_set_buffer(kernel, name, buffer, error);
}

static bool multiply(epu_host *host, epu_device *device, epu_error *error) {
    epu_program *program = epu_load_source(device, "matmul.epu", NULL, error);
    epu_kernel *kernel = program ? epu_find_kernel(program, NULL, error) : NULL;
    if (!kernel || !describe(kernel) || !set_ramp(kernel, "a", 9, error) ||
        !set_ramp(kernel, "b", 300, error))
        return false;
    int32_t last;
    epu_buffer *c = epu_alloc_argument(kernel, "c", error);
    if (!c || !epu_host_launch(host, kernel, error) ||
        !epu_copy_out(c, epu_buffer_bytes(c) - sizeof last, &last, sizeof last, error))
        return false;
    printf("c[8,299] = %d\n", last);
    print_stats(epu_last_stats(device));
    for (size_t i = 0; epu_last_region(device, i); i++)
        printf("%s: %" PRIu64 "\n", epu_last_region(device, i)->name,
               epu_last_region(device, i)->stats.cycles);
    return epu_host_finish(host, error);
}

// On a machine that is no preset, with libepu alone.
static bool print_and_trap(epu_error *error) {
    epu_config config;
    epu_config_preset(&config, "perform", error);
    config.m = 64;
    config.dma_port_bytes = 8;
    epu_device *device = epu_open(&config, error);
    epu_program *program = device ? epu_load_file(device, "kernels.epu", error) : NULL;
    epu_kernel *kernel = program ? epu_find_kernel(program, "dozens", error) : NULL;
    if (!kernel)
        return false;
    epu_on_print(device, show, stdout);
    for (int eggs = 100; eggs <= 1000; eggs *= 10)
        if (epu_set_scalar(kernel, "eggs", eggs, error) && epu_launch(kernel, error))
            print_stats(epu_last_stats(device));
    const epu_trap *trap = epu_last_trap(device);
    printf("status %d, %s at %s:%u, with M = %u\n", error->status, epu_trap_name(trap->kind),
           trap->file, trap->line, epu_device_config(device)->m);
    epu_close(device);
    return true;
}

int main(int argc, char **argv) {
    epu_error error;
    epu_host *host = epu_host_new("host", &argc, argv, &error);
    epu_device *device = host ? epu_host_open(host, &error) : NULL;
    bool ok = device && multiply(host, device, &error) && print_and_trap(&error);
    int status = ok ? 0 : epu_host_report(host, &error);
    epu_host_free(host);
    return status;
}
