// Loads a binary, compiling, assembling or linking it first if it is source or an object.
#include "asm/asm.h"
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

enum { MAX_PROGRAM_BYTES = 1 << 30 };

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

static epu_program *build(epu_device *device, const struct asm_input *input,
                          const struct asm_options *options, struct claims *claims,
                          epu_error *error) {
    struct asm_output output;
    epu_program *program = NULL;
    if (assemble(input, 1, options, &output, error) &&
        claim_inputs(claims, &output.dependencies, error))
        program = epu_load(device, output.binary.data, output.binary.size, input->name, error);
    asm_output_free(&output);
    return program;
}

static epu_program *build_c(epu_device *device, const char *path, const char *const *options,
                            struct claims *claims, epu_error *error) {
    struct compilation compilation = {.sources = (const char *[]){path, NULL}, .options = options};
    struct asm_options asm_options = {.colour = style_has_colour(stderr)};
    struct asm_output object;
    epu_program *program = NULL;
    if (compile_to_object(&compilation, asm_options, &object, error) &&
        claim_inputs(claims, &object.dependencies, error))
        program = build(device, &(struct asm_input){path, object.binary.data, object.binary.size},
                        &asm_options, claims, error);
    asm_output_free(&object);
    return program;
}

epu_program *load_program(epu_device *device, const char *path, const char *const *options,
                          struct claims *claims, epu_error *error) {
    size_t size;
    if (!check_options(path, options, error) || !claim_input(claims, path, error))
        return NULL;
    char *bytes = epu_read_file(path, MAX_PROGRAM_BYTES, &size, error);
    if (!bytes)
        return NULL;
    const char **folders = values_of(options, "-I"), **defines = values_of(options, "-D");
    struct asm_options asm_options = {
        .include_folders = folders, .defines = defines, .colour = style_has_colour(stderr)};
    epu_program *program = NULL;
    if (!folders || !defines)
        error_set_no_memory(error);
    else if (path_is_c(path))
        program = build_c(device, path, options, claims, error);
    else if (needs_building(path, bytes, size))
        program =
            build(device, &(struct asm_input){path, bytes, size}, &asm_options, claims, error);
    else if (*folders || *defines)
        epu_error_set(error, "%s is a binary, so -I and -D would have no effect", path);
    else
        program = epu_load(device, bytes, size, path, error);
    free(folders);
    free(defines);
    free(bytes);
    return program;
}

epu_program *epu_load_source(epu_device *device, const char *path, const char *const *options,
                             epu_error *error) {
    ISA_USE_C_LOCALE;
    struct claims claims = {0};
    epu_program *program = load_program(device, path, options, &claims, error);
    claims_free(&claims);
    return program;
}
