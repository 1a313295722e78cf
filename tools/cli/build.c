#include "tools/cli/build.h"

#include "asm/common/limits.h"
#include "tools/base/style.h"
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/cli/request.h"
#include "tools/host/compile.h"

#include <stdlib.h>
#include <string.h>

static const char *const colour_choices[] = {"auto", "always", "never", NULL};

static bool parse_list_option(struct words *words, const char *name, const char **list,
                              size_t *count) {
    bool is_next = words_value(words, name, &list[*count]);
    *count += is_next;
    return is_next;
}

static bool parse_source_option(struct words *words, struct request *request) {
    return words_switch(words, "-c", &request->options.object_only) ||
           words_switch(words, "-w", &request->options.no_warnings) ||
           words_switch(words, "-Werror", &request->options.warnings_are_errors) ||
           parse_list_option(words, "-I", request->folders, &request->folder_count) ||
           parse_list_option(words, "-D", request->defines, &request->define_count);
}

// The -M options are spelt as C compilers spell them. Rules always have -MP's empty targets.
static bool parse_product_option(struct words *words, struct product_paths *products) {
    return words_value(words, "-o", &products->binary) ||
           words_value(words, "--output", &products->binary) ||
           words_value(words, "--listing", &products->listing) ||
           words_value(words, "--map", &products->map) ||
           words_value(words, "-MF", &products->rule) ||
           words_switch(words, "-MD", &products->wants_rule) ||
           words_switch(words, "-MMD", &products->wants_rule) ||
           words_switch(words, "-MP", &products->wants_rule);
}

static bool parse_option(struct words *words, struct request *request) {
    return parse_product_option(words, &request->products) ||
           words_switch(words, "--no-libc", &request->options.no_libc) ||
           words_choice(words, "--color", colour_choices, &request->colour) ||
           machine_option(words, &request->machine_request) ||
           (!request->options.no_sources && parse_source_option(words, request)) ||
           (request->compiles && parse_c_option(words, request));
}

static void check_usage(struct words *words, const struct request *request) {
    const struct product_paths *products = &request->products;
    if (!request->input_count)
        words_fail(words, "no input files");
    if (request->options.no_sources && !products->binary)
        words_fail(words, "name the output with -o");
    if (request->options.object_only && products->map)
        words_fail(words, "--map needs a link, so it cannot go with -c");
    if (request->options.object_only && request->input_count > 1 &&
        (products->binary || products->listing || products->rule))
        words_fail(words, "with -c, each of -o, --listing and -MF is for one input file");
    check_c_usage(words, request);
}

static void complete_options(struct request *request) {
    struct asm_options *options = &request->options;
    request->machine = machine_of(&request->machine_request);
    options->machine = &request->machine;
    options->include_folders = request->folders;
    options->defines = request->defines;
    options->want_listing = request->products.listing;
    options->want_map = request->products.map;
    options->colour = request->colour == COLOUR_AUTO ? style_has_colour(stderr)
                                                     : request->colour == COLOUR_ALWAYS;
}

// With -c, one file's outputs are written before the next file is read, so all are claimed first.
static bool prepare_input(struct request *request, struct asm_input *input, epu_error *error) {
    if (strcmp(input->name, "-") != 0)
        return claim_input(&request->claims, input->name, error);
    struct isa_buffer *text = &request->standard_input;
    if (!text->data && !isa_buffer_read_file(text, "/dev/stdin", ASM_MAX_FILE_BYTES, error))
        return false;
    *input = (struct asm_input){"<stdin>", text->data, text->size};
    return claim_input(&request->claims, "/dev/stdin", error);
}

static int build(struct request *request, const struct asm_input *inputs, size_t count) {
    const char *ending = request->assembly_only         ? ".s"
                         : request->options.object_only ? ".o"
                                                        : ".epu";
    struct asm_output built;
    epu_error error;
    bool has_c = has_c_input(inputs, count);
    bool is_built = has_c && request->compiles
                        ? build_with_c(request, inputs, count, &built, &error)
                        : assemble(inputs, count, &request->options, stderr, &built, &error);
    bool is_written =
        is_built && products_write(&request->products, inputs->bytes ? "a" : inputs->name, ending,
                                   &built, &request->claims, &error);
    asm_output_free(&built);
    if (!is_built && has_c && !request->compiles)
        return input_error(request->command, "C and C++ are for `epu cc`");
    if (is_written)
        return EPU_EXIT_OK;
    return error.status == EPU_NOT_ASSEMBLED ? EPU_EXIT_BAD_INPUT
                                             : input_error(request->command, error.message);
}

static int build_all(struct request *request) {
    epu_error error;
    for (size_t i = 0; i < request->input_count; i++)
        if (!prepare_input(request, &request->inputs[i], &error))
            return input_error(request->command, error.message);
    if (!request->options.object_only)
        return build(request, request->inputs, request->input_count);
    int status = EPU_EXIT_OK;
    for (size_t i = 0; i < request->input_count; i++)
        status |= build(request, &request->inputs[i], 1);
    return status;
}

static int parse_and_build(struct request *request, char **arguments, const char *help) {
    epu_error error;
    struct words words = {.next = arguments, .error = &error};
    while (words_left(&words)) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        if (!parse_option(&words, request))
            request->inputs[request->input_count++].name = words_operand(&words);
    }
    check_usage(&words, request);
    if (words.failed)
        return usage_error(request->command, "%s", error.message);
    const char *machine_path = request->machine_request.path;
    if (!machine_read_file(&request->machine_request, &error) ||
        (machine_path && !claim_input(&request->claims, machine_path, &error)))
        return input_error(request->command, error.message);
    complete_options(request);
    return build_all(request);
}

int build_command(int argc, char **argv, const char *help, enum build_kind kind) {
    struct request request = {
        .command = argv[0],
        .options = {.no_sources = kind == BUILD_OBJECTS, .want_kernel = true},
        .folders = calloc((size_t)argc, sizeof(const char *)),
        .defines = calloc((size_t)argc, sizeof(const char *)),
        .inputs = calloc((size_t)argc, sizeof(struct asm_input)),
        .compiles = kind == BUILD_C,
        .compiler_words = calloc((size_t)argc, sizeof(const char *)),
    };
    int status = request.folders && request.defines && request.inputs && request.compiler_words
                     ? parse_and_build(&request, argv + 1, help)
                     : input_error(request.command, "out of memory");
    free(request.folders);
    free(request.defines);
    free(request.inputs);
    free(request.compiler_words);
    isa_buffer_free(&request.standard_input);
    claims_free(&request.claims);
    return status;
}
