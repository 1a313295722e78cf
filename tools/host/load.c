// Loads a binary, compiling, assembling or linking it first if it is source or an object.
#include "asm/asm.h"
#include "emu/inspect.h"
#include "isa/support/locale.h"
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/files/kinds.h"
#include "tools/base/style.h"
#include "tools/host/compile.h"
#include "tools/host/host.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

// Source is known by its name or by being text, and an object by its header. The loader gets the
// rest, since it can say best what is wrong with a binary.
static bool needs_building(const char *path, const char *bytes, size_t size) {
    if (size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return size >= sizeof(Elf32_Ehdr) && ((const Elf32_Ehdr *)bytes)->e_type == ET_REL;
    return path_ends_with(path, ".s") || path_ends_with(path, ".asm") ||
           (!path_ends_with(path, ".epu") && size >= SELFMAG && !memchr(bytes, '\0', size));
}

// The values of the options that start with `prefix`, ended by NULL.
static const char **values_of(const char *const *options, const char *prefix) {
    size_t count = 0, found = 0;
    while (options && options[count])
        count++;
    const char **values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        if (strncmp(options[i], prefix, strlen(prefix)) == 0)
            values[found++] = options[i] + strlen(prefix);
    return values;
}

static bool check_options(const char *path, const char *const *options, epu_error *error) {
    for (; options && *options; options++) {
        bool is_level = strncmp(*options, "-O", 2) == 0;
        if (is_level && !path_is_c(path))
            return epu_fail(error, "%s is not C or C++, so %s would have no effect", path,
                            *options);
        if (!is_level && strncmp(*options, "-I", 2) != 0 && strncmp(*options, "-D", 2) != 0)
            return epu_fail(error, "expected -IDIR or -DNAME=VALUE, or -O0 or -O2, not `%s`",
                            *options);
    }
    return true;
}

struct build {
    const char *path;
    const char *const *options;
    const struct isa_machine *machine;
    struct claims *claims;
    FILE *messages;
    struct isa_buffer *binary;
};

static bool assemble_bytes(const struct build *build, const void *bytes, size_t size,
                           const struct asm_options *options, epu_error *error) {
    struct asm_output output;
    bool built = assemble(&(struct asm_input){build->path, bytes, size}, 1, options,
                          build->messages, &output, error) &&
                 claim_inputs(build->claims, &output.dependencies, error);
    *build->binary = output.binary;
    output.binary = (struct isa_buffer){0};
    asm_output_free(&output);
    return built;
}

static bool build_c(const struct build *build, epu_error *error) {
    // The code is scheduled for nano wherever it runs, so that machines are compared on one
    // program.
    struct isa_machine roomy = isa_nano;
    if (build->machine->lrm_bytes > roomy.lrm_bytes)
        roomy.lrm_bytes = build->machine->lrm_bytes;
    struct compilation compilation = {.sources = (const char *[]){build->path, NULL},
                                      .options = build->options,
                                      .machine = &roomy,
                                      .messages = build->messages};
    struct asm_options options = {.machine = build->machine,
                                  .colour = style_has_colour(build->messages)};
    struct asm_output object;
    bool built = compile_to_object(&compilation, options, &object, error) &&
                 claim_inputs(build->claims, &object.dependencies, error) &&
                 assemble_bytes(build, object.binary.data, object.binary.size, &options, error);
    asm_output_free(&object);
    return built;
}

// If the file is a binary already, its contents become the result.
static bool build_contents(const struct build *build, struct isa_buffer *file, epu_error *error) {
    const char **folders = values_of(build->options, "-I"),
               **defines = values_of(build->options, "-D");
    struct asm_options options = {.include_folders = folders,
                                  .defines = defines,
                                  .machine = build->machine,
                                  .colour = style_has_colour(build->messages)};
    bool built = true;
    if (!folders || !defines)
        built = fail_no_memory(error);
    else if (path_is_c(build->path))
        built = build_c(build, error);
    else if (needs_building(build->path, file->data, file->size))
        built = assemble_bytes(build, file->data, file->size, &options, error);
    else if (*folders || *defines)
        built = epu_fail(error, "%s is a binary, so -I and -D would have no effect", build->path);
    else {
        *build->binary = *file;
        *file = (struct isa_buffer){0};
    }
    free(folders);
    free(defines);
    return built;
}

bool build_program(const char *path, const char *const *options, const struct isa_machine *machine,
                   struct claims *claims, FILE *messages, struct isa_buffer *binary,
                   epu_error *error) {
    *binary = (struct isa_buffer){0};
    if (!check_options(path, options, error) || !claim_input(claims, path, error))
        return false;
    struct isa_buffer file = {0};
    file.data = epu_read_file(path, isa_binary_limit(path), &file.size, error);
    bool built = file.data &&
                 build_contents(&(struct build){path, options, machine, claims, messages, binary},
                                &file, error);
    isa_buffer_free(&file);
    return built;
}

epu_program *load_built(epu_device *device, struct isa_buffer *binary, const char *name,
                        epu_error *error) {
    return emu_take_binary(device, binary, name, error);
}

epu_program *epu_load_source(epu_device *device, const char *path, const char *const *options,
                             epu_error *error) {
    ISA_USE_C_LOCALE;
    struct claims claims = {0};
    struct isa_buffer binary;
    epu_program *program =
        build_program(path, options, epu_device_machine(device), &claims, stderr, &binary, error)
            ? load_built(device, &binary, path, error)
            : NULL;
    isa_buffer_free(&binary);
    claims_free(&claims);
    return program;
}
