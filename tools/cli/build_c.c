// What `epu cc` does beyond `epu as`. All the C of a link is compiled together into one object.
#include "tools/base/error.h"
#include "tools/base/files/kinds.h"
#include "tools/cli/request.h"
#include "tools/host/compile.h"

#include <stdlib.h>
#include <string.h>

static bool is_compilers_word(const char *word) {
    static const char *const starts[] = {"-O",    "-W",        "-R",     "-f",
                                         "-std=", "-pedantic", "--dump", "--part"};
    for (size_t i = 0; i < ISA_COUNT(starts); i++)
        if (strncmp(word, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

// Debug information is always made and the C library always linked, so -g and -lm change nothing.
bool parse_c_option(struct words *words, struct request *request) {
    if (words_switch(words, "-S", &request->assembly_only) || words_flag(words, "-g") ||
        words_flag(words, "-lm"))
        return true;
    if (!words_left(words) || words->options_ended || !is_compilers_word(*words->next))
        return false;
    request->compiler_words[request->compiler_word_count++] = *words->next++;
    return true;
}

void check_c_usage(struct words *words, const struct request *request) {
    if (!request->assembly_only || words->failed)
        return;
    if (request->options.object_only || request->products.listing || request->products.map)
        words_fail(words,
                   "-S stops before the assembler, so it cannot go with -c, --listing or --map");
    for (size_t i = 0; i < request->input_count; i++)
        if (!path_is_c(request->inputs[i].name))
            words_fail(words, "-S takes only C and C++, not %s", request->inputs[i].name);
}

bool has_c_input(const struct asm_input *inputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (path_is_c(inputs[i].name))
            return true;
    return false;
}

static void add_word(struct isa_buffer *list, const char *word) {
    isa_buffer_append(list, &word, sizeof word);
}

static void add_each(struct isa_buffer *list, const char *option, const char *const *values) {
    for (; *values; values++) {
        if (option)
            add_word(list, option);
        add_word(list, *values);
    }
}

static void list_compiler_options(const struct request *request, struct isa_buffer *list) {
    add_each(list, "-I", request->folders);
    add_each(list, "-D", request->defines);
    if (request->colour != COLOUR_AUTO)
        add_word(list, request->options.colour ? "-fcolor-diagnostics" : "-fno-color-diagnostics");
    add_word(list, request->options.no_warnings ? "-w" : "-Wremarks");
    if (request->options.warnings_are_errors)
        add_word(list, "-Werror");
    add_each(list, NULL, request->compiler_words);
    add_word(list, NULL);
}

static bool compile(const struct request *request, const struct asm_input *inputs, size_t count,
                    struct asm_output *output, epu_error *error) {
    struct isa_buffer sources = {0}, options = {0};
    bool is_part = request->options.object_only;
    for (size_t i = 0; i < count; i++)
        if (path_is_c(inputs[i].name))
            add_word(&sources, inputs[i].name);
        else
            is_part = true;
    add_word(&sources, NULL);
    list_compiler_options(request, &options);
    struct compilation compilation = {(const char **)sources.data, (const char **)options.data,
                                      is_part, stderr, &request->machine};
    bool compiled = sources.failed || options.failed ? fail_no_memory(error)
                    : request->assembly_only
                        ? compile_to_assembly(&compilation, output, error)
                        : compile_to_object(&compilation, request->options, output, error);
    isa_buffer_free(&sources);
    isa_buffer_free(&options);
    return compiled;
}

// Assembly files get the defines that are numbers. One such as T=float is for the C alone.
static void list_numeric_defines(const char *const *defines, struct isa_buffer *list) {
    for (; *defines; defines++) {
        const char *equals = strchr(*defines, '=');
        if (!strchr(*defines, '(') || (equals && equals < strchr(*defines, '(')))
            if (!equals || asm_evaluate(equals + 1, NULL, &(int64_t){0}, NULL))
                add_word(list, *defines);
    }
    add_word(list, NULL);
}

static bool link_with(const struct request *request, const struct asm_output *object,
                      const struct asm_input *inputs, size_t count, struct asm_output *output,
                      epu_error *error) {
    struct isa_buffer parts = {0}, defines = {0};
    const struct asm_input *first = inputs;
    while (!path_is_c(first->name))
        first++;
    isa_buffer_append(&parts,
                      &(struct asm_input){first->name, object->binary.data, object->binary.size},
                      sizeof *inputs);
    for (size_t i = 0; i < count; i++)
        if (!path_is_c(inputs[i].name))
            isa_buffer_append(&parts, &inputs[i], sizeof *inputs);
    list_numeric_defines(request->defines, &defines);
    struct asm_options options = request->options;
    options.defines = (const char **)defines.data;
    bool linked = parts.failed || defines.failed
                      ? fail_no_memory(error)
                      : assemble((struct asm_input *)parts.data, parts.size / sizeof *inputs,
                                 &options, stderr, output, error);
    isa_buffer_append(&output->dependencies, object->dependencies.data, object->dependencies.size);
    isa_buffer_free(&parts);
    isa_buffer_free(&defines);
    return linked && (!output->dependencies.failed || fail_no_memory(error));
}

bool build_with_c(const struct request *request, const struct asm_input *inputs, size_t count,
                  struct asm_output *output, epu_error *error) {
    *output = (struct asm_output){0};
    if (request->assembly_only || request->options.object_only)
        return compile(request, inputs, count, output, error);
    struct asm_output object = {0};
    bool built = compile(request, inputs, count, &object, error) &&
                 link_with(request, &object, inputs, count, output, error);
    asm_output_free(&object);
    return built;
}
