// Debugger commands, on the kernel of the debugger's tests. Each line is one -ex, so that a failure
// does not end the session; input that opens with a comment is a script instead.
#include "asm/asm.h"
#include "tests/fuzz/fuzz.h"
#include "tools/debug/console/commands/commands.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LINES = 40, MAX_COMMANDS = 100 };

static unsigned commands_left;

// A breakpoint's commands can run for ever, and rightly so.
FUZZ_WRAP(command_execute);

bool fenced_command_execute(struct debugger *debugger, char *line, struct isa_buffer *again) {
    if (commands_left == 0) {
        console_of(debugger)->state = SESSION_QUITTING;
        return true;
    }
    commands_left--;
    return real_command_execute(debugger, line, again);
}

static epu_kernel *load_sample(epu_device *device, bool is_c) {
    static struct asm_output samples[2];
    struct asm_output *sample = &samples[is_c];
    struct asm_input input = {.name = is_c ? "root/tests/unit/debug/described.s"
                                           : "root/tests/unit/debug/sample.s"};
    if (!sample->binary.size)
        fuzz_require(asm_build(&input, 1, &(struct asm_options){.no_libc = true}, sample), "%s",
                     sample->messages.data);
    epu_program *program =
        epu_load(device, sample->binary.data, sample->binary.size, "sample", NULL);
    epu_kernel *kernel = program ? epu_find_kernel(program, NULL, NULL) : NULL;
    fuzz_require(kernel && (is_c || (epu_alloc_argument(kernel, "table", NULL) &&
                                     epu_alloc_argument(kernel, "words", NULL))),
                 "cannot set up the sample");
    return kernel;
}

void fuzz_debug(epu_device *device, const struct host_options *options, bool is_c,
                void (*adopt)(void *context, struct debugger *debugger), void *context) {
    epu_error error = {0};
    static const struct claims no_claims;
    struct debugger *debugger = debugger_new(options, &no_claims, true);
    fuzz_require(debugger, "out of memory");
    if (adopt)
        adopt(context, debugger);
    commands_left = MAX_COMMANDS;
    fuzz_explained(debugger_launch(debugger, load_sample(device, is_c), &error), &error);
    debugger_free(debugger);
}

static void run(const uint8_t *bytes, size_t size) {
    struct debugger_input inputs[MAX_LINES] = {{true, "script"}};
    epu_device *device = fuzz_take_device(1 + size % 2);
    struct host_options options = {.target = "nano",
                                   .config = *epu_device_config(device),
                                   .debug = true,
                                   .batch = true,
                                   .debugger_inputs = inputs};

    fuzz_write("script", bytes, size);
    char *text = strndup((const char *)bytes, size), *rest = text;
    bool is_c =
        strstr(text, "echo C") == text; // then the kernel is one with lines and variables of C
    if (*text == '#')
        options.debugger_input_count = 1;
    else
        while (rest && options.debugger_input_count < MAX_LINES)
            inputs[options.debugger_input_count++] =
                (struct debugger_input){false, strsep(&rest, "\n")};
    fuzz_debug(device, &options, is_c, NULL, NULL);
    fuzz_return_device(device);
    free(text);
}

const struct fuzz_target fuzz_debugger = {"debugger", run, fuzz_mutate_text};
