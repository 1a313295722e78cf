// `epu run MODEL.onnx --compare`: which layer first differs from the same in FP32.
#include "tools/base/error.h"
#include "tools/driver/model.h"
#include "tools/host/host.h"

#include <math.h>

static const double least_cosine = 0.995;

// It has a device of its own, so the profile and the statistics are those of the real run alone.
struct sampled_run {
    struct graph_program program;
    epu_device *device;
    const float *samples;
};

static bool launch(struct sampled_run *run, epu_kernel *kernel, const struct argument_words *given,
                   epu_error *error) {
    ISA_EACH (argument, &run->program.arguments) {
        const struct read_tensor *input = argument_already_read(given, argument->name);
        epu_buffer *buffer = epu_alloc_argument(kernel, argument->name, error);
        if (!buffer ||
            (input && !epu_copy_in(buffer, 0, input->data, epu_buffer_bytes(buffer), error)))
            return false;
        run->samples = epu_buffer_data(buffer);
    }
    return epu_launch(kernel, error);
}

static bool run_sampled(epu_host *host, const char *path, struct model_options options,
                        struct argument_words *given, struct sampled_run *run, epu_error *error) {
    struct isa_buffer binary;
    options.samples_layers = true;
    options.emit_folder = NULL;
    bool is_ready = model_build(host, path, &options, given, &run->program, &binary, error) &&
                    (run->device = epu_open(epu_device_config(host->device), error));
    epu_program *loaded = is_ready ? load_built(run->device, &binary, path, error) : NULL;
    isa_buffer_free(&binary);
    if (!loaded)
        return false;
    return launch(run, epu_program_kernel(loaded, 0), given, error) ||
           fail_as(EPU_BAD_INPUT, error);
}

static double cosine(const float *a, const float *b, size_t count) {
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < count; i++) {
        ab += (double)a[i] * b[i];
        aa += (double)a[i] * a[i];
        bb += (double)b[i] * b[i];
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : aa == bb;
}

static void print_layers(const struct sampled_run *rounded, const struct sampled_run *exact) {
    const char *first = NULL;
    fputs("   cosine  layer\n", stderr);
    ISA_EACH (sample, &rounded->program.samples) {
        double nearness =
            cosine(rounded->samples + sample->first, exact->samples + sample->first, sample->count);
        fprintf(stderr, "%9.6f  %s\n", nearness, sample->layer);
        first = first || nearness >= least_cosine ? first : sample->layer;
    }
    if (first)
        fprintf(stderr, "The first layer to drift is %s: its cosine to f32 is below %g.\n", first,
                least_cosine);
    else
        fprintf(stderr, "No layer drifts: each cosine to f32 is at least %g.\n", least_cosine);
}

bool model_compare(epu_host *host, const char *path, const struct model_options *options,
                   struct argument_words *given, epu_error *error) {
    struct model_options in_f32 = *options;
    struct sampled_run runs[2] = {0};
    in_f32.precision = GRAPH_F32;
    bool have_run = run_sampled(host, path, *options, given, &runs[0], error) &&
                    run_sampled(host, path, in_f32, given, &runs[1], error);
    if (have_run)
        print_layers(&runs[0], &runs[1]);
    for (size_t i = 0; i < ISA_COUNT(runs); i++) {
        epu_close(runs[i].device);
        graph_program_free(&runs[i].program);
    }
    return have_run;
}
