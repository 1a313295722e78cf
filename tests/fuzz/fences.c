// What keeps fuzzed input in its scratch folder, and short. The linker's --wrap sends calls here.
// Of the code under test only the debugger's `save` writes a file, and none starts a command.
#include "asm/assemble/assembler.h"
#include "tests/fuzz/fuzz.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A runaway macro then meets the assembler's limits in milliseconds.
enum { STEPS_FOR_A_BODY = 16384 };

FUZZ_WRAP(stat);
FUZZ_WRAP(opendir);
FUZZ_WRAP(isa_buffer_read_file);
FUZZ_WRAP(epu_write_tensor);
FUZZ_WRAP(as_run_body);

static bool may_read(const char *path) {
    return path[0] != '/' && !strstr(path, "..");
}

int fenced_stat(const char *path, struct stat *status) {
    if (!fuzz_is_running || may_read(path)) // libFuzzer calls it too
        return real_stat(path, status);
    errno = EACCES;
    return -1;
}

DIR *fenced_opendir(const char *path) {
    if (!fuzz_is_running || (may_read(path) && !strstr(path, "root"))) // the checkout is large
        return real_opendir(path);
    errno = EACCES;
    return NULL;
}

bool fenced_isa_buffer_read_file(struct isa_buffer *buffer, const char *path, size_t size_limit,
                                 epu_error *error) {
    return may_read(path) ? real_isa_buffer_read_file(buffer, path, size_limit, error)
                          : isa_fail(error, "%s: outside the scratch folder", path);
}

bool fenced_epu_write_tensor(const char *path, const epu_layout *layout, const void *data,
                             epu_error *error) {
    if (strchr(path, '/') || access(path, F_OK) == 0)
        return epu_fail(error, "%s: not a new file in the scratch folder", path);
    bool written = real_epu_write_tensor(path, layout, data, error);
    unlink(path);
    return written;
}

void fenced_as_run_body(struct assembler *as, const struct asm_statement *first,
                        const struct asm_statement *end) {
    as_spend(as, STEPS_FOR_A_BODY, current_scope(as)->location);
    real_as_run_body(as, first, end);
}
