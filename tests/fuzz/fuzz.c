// The list of targets, and the scratch folder that they run in.
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct fuzz_target *const targets[] = {&fuzz_assembly,
                                                    &fuzz_binary,
                                                    &fuzz_npy,
                                                    &fuzz_ppm,
                                                    &fuzz_wad,
                                                    &fuzz_safetensors,
                                                    &fuzz_tokenizer,
                                                    &fuzz_debugger,
                                                    &fuzz_engines,
                                                    &fuzz_onnx,
                                                    &fuzz_dap,
                                                    &fuzz_lsp,
                                                    NULL};

bool fuzz_is_running;

static char root[PATH_MAX], scratch[PATH_MAX];
static int log_file = STDERR_FILENO; // libFuzzer closes standard error

void fuzz_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(log_file, format, arguments);
    va_end(arguments);
    dprintf(log_file, "\n");
    abort();
}

bool fuzz_explained(bool succeeded, epu_error *error) {
    fuzz_require(succeeded || error->message[0], "a failure has no message");
    error->message[0] = 0;
    return succeeded;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_scratch(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/epu-fuzz-XXXXXX", parent ? parent : "/tmp");
    fuzz_require(getcwd(root, sizeof root) && mkdtemp(scratch), "cannot make %s", scratch);
    atexit(remove_scratch);
    fuzz_require(chdir(scratch) == 0 && symlink(root, "root") == 0 && chdir(root) == 0,
                 "cannot use %s", scratch);
}

const struct fuzz_target *fuzz_find(const char *name) {
    log_file = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    make_scratch();
    for (size_t i = 0; name && targets[i]; i++)
        if (strcmp(targets[i]->name, name) == 0)
            return targets[i];
    fprintf(stderr, "name one of these targets:");
    for (size_t i = 0; targets[i]; i++)
        fprintf(stderr, " %s", targets[i]->name);
    fprintf(stderr, "\n");
    exit(EPU_EXIT_USAGE);
}

void fuzz_run(const struct fuzz_target *target, const uint8_t *bytes, size_t size) {
    fuzz_require(chdir(scratch) == 0, "cannot enter %s", scratch);
    fuzz_is_running = true;
    target->run(bytes, size);
    fuzz_is_running = false;
    fuzz_require(chdir(root) == 0, "cannot return to %s", root);
}

const char *fuzz_write(const char *name, const void *bytes, size_t size) {
    unlink(name); // truncating a file instead makes some file systems flush it
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fuzz_require(file >= 0 && write(file, bytes, size) == (ssize_t)size, "cannot write %s", name);
    close(file);
    return name;
}
