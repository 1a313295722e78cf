// The C side of launch.py: the least time of a launch that copies an array in and one out.
// Usage: bench-launch KERNEL.s LAUNCHES
#include <epu_cli.h>

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 20, HEIGHT = 8, WIDTH = 8 };

static bool measure(epu_device *device, const char *path, long launches, epu_error *error) {
    epu_program *program = epu_load_source(device, path, NULL, error);
    epu_kernel *kernel = program ? epu_find_kernel(program, NULL, error) : NULL;
    epu_buffer *image =
        kernel ? epu_alloc(device, &(epu_layout){EPU_U8, 0, 3, {HEIGHT, WIDTH, 3}}, error) : NULL;
    epu_buffer *gray = image && epu_set_buffer(kernel, "image", image, error)
                           ? epu_alloc_argument(kernel, "gray", error)
                           : NULL;
    if (!gray)
        return false;
    uint8_t pixels[HEIGHT][WIDTH][3] = {0}, result[HEIGHT][WIDTH];
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = epu_cli_cpu_seconds();
        for (long i = 0; i < launches; i++)
            if (!epu_copy_in(image, 0, pixels, sizeof pixels, error) ||
                !epu_launch(kernel, error) || !epu_copy_out(gray, 0, result, sizeof result, error))
                return false;
        least = fmin(least, (epu_cli_cpu_seconds() - start) / (double)launches);
    }
    printf("%g\n", least);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return EPU_EXIT_USAGE;
    epu_error error;
    epu_device *device = epu_open(NULL, &error);
    bool is_measured = device && measure(device, argv[1], strtol(argv[2], NULL, 10), &error);
    epu_close(device);
    return is_measured ? EPU_EXIT_OK : epu_host_report(NULL, &error);
}
