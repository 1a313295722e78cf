// `epu dap`, which is `epu debug` for editors.
#include "tools/base/error.h"
#include "tools/base/items.h"
#include "tools/cli/commands.h"
#include "tools/debug/dap/dap.h"
#include "tools/host/arguments.h"
#include "tools/host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: epu dap\n"
    "Speaks the Debug Adapter Protocol on standard input and output, for an editor. A `launch`\n"
    "request takes `program`, `args` (the other words of `epu run`), `cwd` and `stopOnEntry`.\n\n"
    "Example:\n"
    "  epu dap\n";

enum { MADE_UP_SIZE = 64, SECONDS_TO_WIND_UP = 5 };

struct session {
    struct adapter *adapter;
    bool makes_up_inputs;
    struct isa_buffer words; // that were made up, each ended by a zero byte
};

// ---- Inputs that the user has not given

static bool is_given(const struct argument_words *arguments, const char *name) {
    for (const char **word = arguments->values; *word; word++)
        if (strncmp(*word, name, strlen(name)) == 0 && (*word)[strlen(name)] == '=')
            return true;
    return false;
}

static bool is_dimension(const epu_kernel *kernel, const char *name, bool of_input) {
    const epu_argument *each;
    for (size_t i = 0; (each = epu_kernel_argument(kernel, i)); i++)
        for (uint32_t axis = 0; axis < each->layout.rank; axis++)
            if ((each->kind != EPU_OUT) == of_input && each->shape_names[axis] &&
                strcmp(each->shape_names[axis], name) == 0)
                return true;
    return false;
}

static void make_up(const epu_kernel *kernel, const epu_argument *argument,
                    struct isa_buffer *words) {
    const epu_layout *layout = &argument->layout;
    if (argument->kind == EPU_OUT || argument->has_default ||
        is_dimension(kernel, argument->name, true))
        return;
    isa_buffer_printf(words, "%s=", argument->name);
    if (!layout->rank)
        isa_buffer_printf(words, "%d",
                          is_dimension(kernel, argument->name, false) ? MADE_UP_SIZE : 1);
    for (uint32_t axis = 0; axis < layout->rank; axis++)
        isa_buffer_printf(words, "%s%u", axis ? "x" : "random:",
                          argument->shape_names[axis] ? MADE_UP_SIZE : layout->shape[axis]);
    isa_buffer_append(words, "", 1);
}

static bool make_up_inputs(const epu_kernel *kernel, struct argument_words *arguments,
                           struct isa_buffer *words, epu_error *error) {
    const epu_argument *each;
    size_t count = 0, most = 0;
    for (; (each = epu_kernel_argument(kernel, most)); most++)
        if (!is_given(arguments, each->name))
            make_up(kernel, each, words);
    while (arguments->values[count])
        count++;
    const char **values = realloc(arguments->values, (count + most + 1) * sizeof *values);
    if (!values)
        return fail_no_memory(error);
    arguments->values = values;
    for (size_t at = 0; !words->failed && at < words->size; at += strlen(words->data + at) + 1) {
        values[count++] = words->data + at;
        printf("No value was given, so %s\n", words->data + at);
    }
    values[count] = NULL;
    return !words->failed || fail_no_memory(error);
}

// ---- The launch

static bool prepare(void *context, epu_host *host, epu_kernel *kernel,
                    struct argument_words *arguments, epu_error *error) {
    struct session *session = context;
    if (!(host->debugger = debugger_new(&host->options, &host->claims, true)))
        return fail_no_memory(error);
    dap_adopt(session->adapter, host->debugger);
    return !session->makes_up_inputs || make_up_inputs(kernel, arguments, &session->words, error);
}

static int run(struct adapter *adapter, const struct dap_launch *launch) {
    if (*launch->folder && chdir(launch->folder) != 0) {
        fprintf(stderr, "cwd: %s: %s\n", launch->folder, strerror(errno));
        return EPU_EXIT_BAD_INPUT;
    }
    size_t count = 0;
    while (launch->arguments[count])
        count++;
    const char **argv = calloc(count + 3, sizeof *argv);
    if (!argv)
        return input_error("dap", "out of memory");
    argv[0] = "debug";
    argv[1] = launch->program;
    memcpy(argv + 2, launch->arguments, count * sizeof *argv);
    struct session session = {adapter, launch->makes_up_inputs, .words = {0}};
    int status = run_kernel_command((int)count + 2, (char **)argv, true, "",
                                    &(struct run_hook){prepare, &session});
    isa_buffer_free(&session.words);
    free(argv);
    return status;
}

static void give_up(int signal) {
    (void)signal;
    _exit(EPU_EXIT_BAD_INPUT);
}

// A kernel stops when it is told to, but an input that is a pipe could be waited for without end.
static void on_desertion(void) {
    signal(SIGALRM, give_up);
    alarm(SECONDS_TO_WIND_UP);
}

int command_dap(int argc, char **argv) {
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return fputs(help, stdout) < 0;
    if (argc > 1)
        return usage_error("dap", "did not expect `%s`", argv[1]);
    // Nothing that a launch reads or prints may touch the messages.
    int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3),
        output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (input < 0 || output < 0 || !freopen("/dev/null", "r", stdin))
        return input_error("dap", strerror(errno));
    setvbuf(stdout, NULL, _IOLBF, 0);
    epu_error error;
    bool is_sound = dap_serve(input, output, &(struct dap_host){run, on_desertion}, &error);
    alarm(0);
    return is_sound ? EPU_EXIT_OK : input_error("dap", error.message);
}
