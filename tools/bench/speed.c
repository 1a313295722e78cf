// Measures the emulator beside QEMU and memcpy, within one run. Every figure comes from whole
// commands, as a user would type them. The two sides of a ratio take turns, and each counts its
// best time, because a busy host only ever makes a run slower.
//
// Usage: bench-speed BUILD_FOLDER [PART]...   from the checkout's root
#include "isa/support/buffer.h"
#include "isa/support/seconds.h"

#include <jansson.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 5, LANES = 64, COMMAND_BYTES = 1024 };

#define QEMU "qemu-riscv64 -cpu rv64,v=true,vlen=1024,vext_spec=v1.0"
#define LOOPS "tools/bench/loops"

struct timed {
    double cpu_seconds;
    int status;
};

static __attribute__((noreturn)) void give_up(const char *what) {
    fprintf(stderr, "bench: %s\n", what);
    exit(1);
}

// Runs a line of sh, in which $B is the build folder. Its output goes to $B/bench/output.
static __attribute__((format(printf, 1, 2))) struct timed run(const char *format, ...) {
    char line[COMMAND_BYTES] = "exec >$B/bench/output 2>$B/bench/messages; ";
    size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
    va_end(arguments);
    pid_t child;
    int status;
    struct rusage usage;
    if (posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", line, NULL}, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status))
        give_up(line);
    return (struct timed){(double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                              (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
                          WEXITSTATUS(status)};
}

static double succeeded(struct timed result) {
    if (result.status != 0)
        give_up("a command failed; its messages are in the build folder's bench/messages");
    return result.cpu_seconds;
}

static struct isa_buffer last_output(void) {
    char path[COMMAND_BYTES];
    struct isa_buffer text = {0};
    epu_error error;
    snprintf(path, sizeof path, "%s/bench/output", getenv("B"));
    if (!isa_buffer_read_file(&text, path, 1 << 30, &error))
        give_up(error.message);
    return text;
}

static void build_peer(const char *loop, long turns) {
    succeeded(run("riscv64-linux-gnu-as -march=rv64gv -I " LOOPS "/riscv --defsym N=%ld " LOOPS
                  "/riscv/%s.s -o $B/bench/peer.o && riscv64-linux-gnu-ld $B/bench/peer.o -o "
                  "$B/bench/peer",
                  turns, loop));
}

static struct timed run_peer(void) {
    return run("exec " QEMU " $B/bench/peer");
}

static double run_ours(const char *loop, long turns, const char *options) {
    return succeeded(run("exec $B/bin/epu run " LOOPS "/%s.s turns=%ld %s", loop, turns, options));
}

static void show(const char *name, double ours, double peer, const char *unit, double wanted) {
    printf("  %-38s %10.1f %9.1f  %-22s %7.2fx", name, ours, peer, unit, ours / peer);
    if (wanted > 0)
        printf("  %s %gx", ours / peer >= wanted ? "meets" : "MISSES", wanted);
    printf("\n");
    fflush(stdout);
}

struct loop {
    const char *title, *name, *options, *unit;
    double units_per_turn;
    long peer_turns, turns;
    double wanted;
    bool has_same_checksum;
};

static const struct loop loops[] = {
    {"ALU loop", "alu", "", "M SIMD instructions/s", 8, 500000, 12000000, 20, true},
    {"ALU loop, not translated", "alu", "--engine interpreter", "M SIMD instructions/s", 8, 500000,
     4000000, 0, true},
    {"Gather loop", "gather", "", "M look-ups/s", LANES, 300000, 4000000, 8, true},
    {"MAC loop, runs of 256", "mac", "", "M products/s", 4 * LANES, 192000, 32000000, 120, true},
    {"MAC loop, runs of 4", "mac", "length=4", "M products/s", 4 * LANES, 192000, 6400000, 0, true},
    {"Scalar loop", "scalar", "", "M instructions/s", 10, 60000000, 40000000, 0.5, false},
};

static void measure_loop(const struct loop *loop) {
    build_peer(loop->name, loop->peer_turns);
    run_ours(loop->name, loop->peer_turns, loop->options);
    struct isa_buffer printed = last_output();
    long checksum = strtol(printed.data, NULL, 10);
    isa_buffer_free(&printed);

    double peer = INFINITY, ours = INFINITY;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct timed result = run_peer();
        if (loop->has_same_checksum && result.status != checksum)
            give_up("a loop's checksum differs from QEMU's");
        peer = fmin(peer, result.cpu_seconds);
        ours = fmin(ours, run_ours(loop->name, loop->turns, loop->options));
    }
    double millions = loop->units_per_turn / 1e6;
    show(loop->title, (double)loop->turns * millions / ours,
         (double)loop->peer_turns * millions / peer, loop->unit, loop->wanted);
}

static void measure_loops(void) {
    for (size_t i = 0; i < ISA_COUNT(loops); i++)
        measure_loop(&loops[i]);
}

static void measure_ultra(void) {
    enum { TURNS = 8000000, TIMES_THE_PES = 16 };
    double nano = INFINITY, ultra = INFINITY, millions = 8.0 * LANES * TURNS / 1e6;
    for (unsigned round = 0; round < ROUNDS; round++) {
        nano = fmin(nano, run_ours("alu", TURNS, ""));
        ultra = fmin(ultra, run_ours("alu", TURNS / TIMES_THE_PES, "--target ultra"));
    }
    show("ALU loop on ultra, against nano", millions / ultra, millions / nano, "M PE operations/s",
         0.8);
}

static void measure_start(void) {
    build_peer("empty", 1);
    double peer = INFINITY, ours = INFINITY;
    for (unsigned round = 0; round < 8 * ROUNDS; round++) {
        peer = fmin(peer, succeeded(run_peer()));
        ours = fmin(ours, succeeded(run("exec $B/bin/epu run " LOOPS "/empty.s")));
    }
    show("Empty kernel, from source", 1 / ours, 1 / peer, "runs/s", 1);
}

static double render(unsigned frames, const char *options) {
    return succeeded(
        run("exec $B/bin/epu-doom render -o $B/bench/frame.png --frames %u %s", frames, options));
}

// Later frames cost what a longer run takes over a shorter one, the host's part included.
static void measure_raycaster(void) {
    enum { FIRST_FRAMES = 360, FRAMES = 1080 };
    render(FRAMES, "--stats /dev/stdout");
    struct isa_buffer text = last_output();
    json_t *stats = json_loads(text.data, JSON_DISABLE_EOF_CHECK, NULL);
    double instructions = 0;
    for (size_t frame = FIRST_FRAMES; frame < FRAMES; frame++)
        instructions += json_number_value(json_object_get(
            json_array_get(json_object_get(stats, "launches"), frame), "simd_instructions"));
    json_decref(stats);
    isa_buffer_free(&text);
    if (instructions == 0)
        give_up("epu-doom's statistics hold no SIMD instructions");

    build_peer("alu", loops[0].peer_turns);
    double peer = INFINITY, shorter = INFINITY, longer = INFINITY;
    for (unsigned round = 0; round < ROUNDS; round++) {
        peer = fmin(peer, run_peer().cpu_seconds);
        shorter = fmin(shorter, render(FIRST_FRAMES, ""));
        longer = fmin(longer, render(FRAMES, ""));
    }
    show("Raycaster, against QEMU's ALU loop", instructions / 1e6 / (longer - shorter),
         8.0 * (double)loops[0].peer_turns / 1e6 / peer, loops[0].unit, 8);
}

// Copies 1 GB, far more than any cache holds, and scales that to `bytes`.
static double memcpy_seconds(double bytes) {
    const size_t size = 1 << 30;
    char *memory = malloc(2 * size);
    if (!memory)
        give_up("not enough memory");
    memset(memory, 1, 2 * size);
    double best = INFINITY;
    for (unsigned round = 0; round < ROUNDS; round++) {
        double start = isa_seconds(CLOCK_PROCESS_CPUTIME_ID);
        memcpy(memory, memory + size, size);
        __asm__ volatile("" : : "r"(memory) : "memory");
        best = fmin(best, isa_seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
    }
    free(memory);
    return best * bytes / (double)size;
}

struct step_time {
    double wall, cpu;
};

static struct step_time time_step(unsigned threads) {
    static const char lead[] = "emulated in ";
    succeeded(run("exec $B/bin/epu-llm bench kernels/llm/shapes/qwen3-8b.json --context 1024 "
                  "--weights int4 --target perform --cores 4 --threads %u",
                  threads));
    struct isa_buffer text = last_output();
    char *wall = strstr(text.data, lead), *cpu = wall ? strchr(wall, '(') : NULL;
    if (!cpu)
        give_up("epu-llm did not say how long its step took");
    struct step_time time = {strtod(wall + strlen(lead), NULL), strtod(cpu + 1, NULL)};
    isa_buffer_free(&text);
    return time;
}

static void measure_model(void) {
    const double weight_bytes = 3.98e9;
    double copy = INFINITY, cpu = INFINITY, one = INFINITY, two = INFINITY;
    for (unsigned round = 0; round < ROUNDS; round++) {
        copy = fmin(copy, memcpy_seconds(weight_bytes));
        struct step_time alone = time_step(1);
        cpu = fmin(cpu, alone.cpu);
        one = fmin(one, alone.wall);
        two = fmin(two, time_step(2).wall);
    }
    show("Qwen3-8B step, against memcpy", weight_bytes / 1e6 / cpu, weight_bytes / 1e6 / copy,
         "MB of weights/s", 0.1);
    show("The same on two threads, against one", weight_bytes / 1e6 / two, weight_bytes / 1e6 / one,
         "MB/s, by wall time", 1.7);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*measure)(void);
    } parts[] = {{"loops", measure_loops},
                 {"ultra", measure_ultra},
                 {"start", measure_start},
                 {"raycaster", measure_raycaster},
                 {"model", measure_model}};
    if (argc < 2 || setenv("B", argv[1], 1) != 0)
        give_up("usage: bench-speed BUILD_FOLDER [loops|ultra|start|raycaster|model]...");
    printf("  %-38s %10s %9s\n", "Emulator speed, by CPU time", "ours", "peer");
    for (size_t i = 0; i < ISA_COUNT(parts); i++) {
        bool wanted = argc == 2;
        for (int word = 2; word < argc; word++)
            wanted |= strcmp(argv[word], parts[i].name) == 0;
        if (wanted)
            parts[i].measure();
    }
    return 0;
}
