// For ThreadSanitizer: two threads each assemble a kernel and run it on a device of their own,
// whose cores run on threads too, while a third watches and interrupts their last launch.
#include "asm/asm.h"

#include <epu.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEVICES = 2, CORES = 4, TURNS = 3000, LAUNCHES = 5, SPIN_CYCLES = 100000 };

// Every core writes one shared word, and after the barrier its own sum.
static const char source[] =
    ".kernel k\n.inout y, i32[5]\n.param forever, i32\n.ocm b, 4\n.sreg sum, at\n.vreg x\n"
    "mov sum, %core\n.region work\nloop 3000\nadd sum, sum, 1\nadd x, %pe, sum\nendloop\n"
    ".endregion\nst.i32 ocm[b], sum\nmov at, 16\ndma.out y[at], ocm[0], 4\n"
    "dma.wait\nprint \"core %d\", %core\nbarrier\n"
    "loop 3000\nadd x, x, 1\nendloop\nshl at, %core, 2\ndma.out y[at], ocm[0], 4\n"
    "spin: br.ne forever, 0, spin\nhalt\n.endkernel\n";

struct worker {
    pthread_t thread;
    epu_device *device;
    size_t lines;
    atomic_bool is_spinning, is_done;
};

static void require(bool condition, const char *message) {
    if (condition)
        return;
    fprintf(stderr, "failed: %s\n", message);
    abort();
}

static void count_line(void *context, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        ((struct worker *)context)->lines += text[i] == '\n';
}

static epu_kernel *load(epu_device *device) {
    struct asm_output output;
    epu_error error;
    struct asm_input input = {"k.s", source, sizeof source - 1};
    bool built = asm_build(&input, 1, &(struct asm_options){.no_libc = true}, &output);
    require(built, output.messages.data);
    epu_program *program = epu_load(device, output.binary.data, output.binary.size, "k", &error);
    require(program, error.message);
    asm_output_free(&output);
    return epu_find_kernel(program, NULL, NULL);
}

static void *work(void *argument) {
    struct worker *worker = argument;
    epu_error error;
    epu_kernel *kernel = load(worker->device);
    const int32_t *y = epu_buffer_data(epu_alloc_argument(kernel, "y", NULL));
    epu_on_print(worker->device, count_line, worker);
    epu_set_scalar(kernel, "forever", 0, NULL);
    for (int i = 0; i < LAUNCHES; i++)
        require(epu_launch(kernel, &error), error.message);
    for (int core = 0; core < CORES; core++)
        require(y[core] == TURNS + core, "a core's sum is wrong");
    require(y[CORES] == TURNS + CORES - 1, "the highest core's write did not win");
    require(worker->lines == (size_t)LAUNCHES * CORES, "printed lines were lost");

    epu_set_scalar(kernel, "forever", 1, NULL);
    worker->is_spinning = true;
    require(!epu_launch(kernel, &error) && error.status == EPU_INTERRUPTED, "not interrupted");
    worker->is_done = true;
    return NULL;
}

static void run_pair(epu_engine engine) {
    struct worker workers[DEVICES] = {0};
    epu_config config;
    epu_config_preset(&config, "nano", NULL);
    config.cores = config.threads = CORES;
    config.engine = engine;
    for (int i = 0; i < DEVICES; i++) {
        workers[i].device = epu_open(&config, NULL);
        require(workers[i].device && !pthread_create(&workers[i].thread, NULL, work, &workers[i]),
                "cannot start");
    }
    for (int done = 0; done < DEVICES; usleep(20000))
        for (int i = done = 0; i < DEVICES; done += workers[i++].is_done)
            if (workers[i].is_spinning && epu_cycles_so_far(workers[i].device) > SPIN_CYCLES)
                epu_interrupt(workers[i].device);
    for (int i = 0; i < DEVICES; i++) {
        pthread_join(workers[i].thread, NULL);
        epu_close(workers[i].device);
    }
}

int main(void) {
    for (epu_engine engine = EPU_ENGINE_FAST; engine <= EPU_ENGINE_INTERPRETER_AVX2; engine++)
        run_pair(engine);
    printf("Two devices of %d cores gave the right results on every engine\n", CORES);
    return 0;
}
