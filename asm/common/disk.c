// The provider that reads the host's files.
#include "asm/asm.h"
#include "asm/common/limits.h"

#include <sys/stat.h>

enum { LARGEST_KEPT_FILE = 1 << 20 };

static bool find(void *context, const char *path, struct asm_file_info *info) {
    (void)context;
    struct stat status;
    if (stat(path, &status) || S_ISDIR(status.st_mode))
        return false;
    *info = (struct asm_file_info){{status.st_dev, status.st_ino}, S_ISREG(status.st_mode)};
    return true;
}

static bool read_whole(void *context, const char *path, struct isa_buffer *bytes,
                       epu_error *error) {
    (void)context;
    return isa_buffer_read_file(bytes, path, ASM_MAX_FILE_BYTES, error);
}

static FILE *stream(void *context, const char *path) {
    (void)context;
    struct stat status;
    bool is_large = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    status.st_size > LARGEST_KEPT_FILE && status.st_size <= ASM_MAX_FILE_BYTES;
    return is_large ? fopen(path, "rbe") : NULL;
}

const struct asm_provider asm_disk = {find, read_whole, stream, NULL};
