// Puts a graph's generated source in a file, and builds it with the user's operators.
#include "tools/base/error.h"
#include "tools/base/files/kinds.h"
#include "tools/base/style.h"
#include "tools/driver/model.h"
#include "tools/host/compile.h"
#include "tools/host/host.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The first entries are the generated source's.
struct parts {
    const char **sources;
    struct asm_input *inputs;
    size_t source_count, input_count;
};

static bool build_parts(epu_host *host, const struct parts *parts, struct isa_buffer *linked,
                        epu_error *error) {
    struct compilation compilation = {
        .sources = parts->sources, .is_part = parts->input_count > 1, .messages = host->messages};
    struct asm_options options = {.colour = style_has_colour(host->messages)};
    struct asm_output object, output = {0};
    bool built = compile_to_object(&compilation, options, &object, error);
    parts->inputs[0] = (struct asm_input){"graph.c", object.binary.data, object.binary.size};
    built = built &&
            assemble(parts->inputs, parts->input_count, &options, host->messages, &output, error) &&
            claim_inputs(&host->claims, &output.dependencies, error);
    // The first is the generated source, which --emit has claimed as an output.
    const struct isa_buffer *read = &object.dependencies;
    for (size_t at = strlen(parts->sources[0]) + 1; built && at < read->size;
         at += strlen(read->data + at) + 1)
        built = epu_host_claim_input(host, read->data + at, error);
    *linked = output.binary;
    output.binary = (struct isa_buffer){0};
    asm_output_free(&output);
    asm_output_free(&object);
    return built;
}

static bool build_source(epu_host *host, const struct graph_program *program, const char *source,
                         struct isa_buffer *linked, epu_error *error) {
    size_t most = program->operator_files.count + 2;
    struct parts parts = {calloc(most, sizeof(char *)), calloc(most, sizeof(struct asm_input)), 1,
                          1};
    bool built = (parts.sources && parts.inputs) || fail_no_memory(error);
    if (built) {
        parts.sources[0] = source;
        ISA_EACH (file, &program->operator_files)
            if (path_is_c(*file))
                parts.sources[parts.source_count++] = *file;
            else
                parts.inputs[parts.input_count++].name = *file;
        built = build_parts(host, &parts, linked, error);
    }
    free(parts.sources);
    free(parts.inputs);
    return built;
}

static bool name_source(char path[PATH_MAX], const char *folder, epu_error *error) {
    return snprintf(path, PATH_MAX, "%s/graph.c", folder) < PATH_MAX ||
           epu_fail(error, "%s: %s", folder, strerror(ENAMETOOLONG));
}

// The #line keeps the temporary folder's name out of the binary.
static bool build_unkept(epu_host *host, const struct graph_program *program,
                         struct isa_buffer *linked, epu_error *error) {
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX], path[PATH_MAX] = "";
    snprintf(folder, sizeof folder, "%s/epu-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(folder))
        return epu_fail(error, "cannot make a temporary folder, %s: %s", folder, strerror(errno));
    struct isa_buffer text = {0};
    isa_buffer_printf(&text, "#line 1 \"<graph>\"\n%s", program->source);
    bool built = (!text.failed || fail_no_memory(error)) && name_source(path, folder, error) &&
                 epu_write_file(path, text.data, text.size, error) &&
                 build_source(host, program, path, linked, error);
    isa_buffer_free(&text);
    unlink(path);
    rmdir(folder);
    return built;
}

bool model_link(epu_host *host, const struct graph_program *program, const char *emit_folder,
                struct isa_buffer *linked, epu_error *error) {
    ISA_EACH (file, &program->operator_files)
        if (!epu_host_claim_input(host, *file, error))
            return false;
    if (!emit_folder)
        return build_unkept(host, program, linked, error);
    if (mkdir(emit_folder, 0777) != 0 && errno != EEXIST)
        return epu_fail(error, "cannot make %s: %s", emit_folder, strerror(errno));
    char path[PATH_MAX];
    return name_source(path, emit_folder, error) && epu_host_claim_output(host, path, error) &&
           epu_write_file(path, program->source, strlen(program->source), error) &&
           build_source(host, program, path, linked, error);
}
