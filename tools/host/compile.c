#include "tools/host/compile.h"

#include "asm/common/limits.h"
#include "tools/base/error.h"
#include "tools/base/process.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STATUS_LIBRARY_MISSING = 127 }; // the dynamic loader's

static const char packages[] = "clang-19 llvm-19-dev libc++-19-dev";

static void add_word(struct isa_buffer *list, const char *word) {
    isa_buffer_append(list, &word, sizeof word);
}

static void add_words(struct isa_buffer *list, const char *const *words) {
    while (words && *words)
        add_word(list, *words++);
}

static bool refuse(const char *name, epu_error *error) {
    epu_error_set(error, "could not build %s", name);
    return fail_as(EPU_NOT_ASSEMBLED, error);
}

static bool check_status(int status, const char *source, epu_error *error) {
    if (status == STATUS_LIBRARY_MISSING)
        return epu_fail(error, "the C compiler cannot start; install the packages %s", packages);
    return status == 0 || refuse(source, error);
}

// `text` holds the words.
static void add_machine(struct isa_buffer *argv, const struct isa_machine *machine,
                        struct isa_buffer *text) {
    add_words(argv, (const char *[]){"--target", machine->base, NULL});
    const struct isa_figure *figure;
    for (size_t i = 0; (figure = isa_figure_at(i)); i++)
        if (isa_machine_departs(machine, figure))
            isa_buffer_printf(text, "%s=%" PRIu64 "%c", figure->key,
                              isa_machine_get(machine, figure), 0);
    for (size_t at = 0; at < text->size; at += strlen(text->data + at) + 1)
        add_words(argv, (const char *[]){"--figure", text->data + at, NULL});
    argv->failed |= text->failed;
}

// The two variables ask every Clang that epu-cc starts to append its headers' names to a file.
static bool run_compiler(const char *program, const struct compilation *compilation,
                         const char *header_list, struct isa_buffer *assembly, epu_error *error) {
    struct isa_buffer argv = {0}, environment = {0}, said = {0}, figures = {0};
    add_words(&argv,
              (const char *[]){program, "-o", "-", compilation->is_part ? "--part" : NULL, NULL});
    if (compilation->machine)
        add_machine(&argv, compilation->machine, &figures);
    add_words(&argv, compilation->options);
    add_words(&argv, compilation->sources);
    add_word(&argv, NULL);
    char setting[80];
    snprintf(setting, sizeof setting, "CC_PRINT_HEADERS_FILE=%s", header_list);
    add_words(&environment, (const char *[]){"CC_PRINT_HEADERS=1", setting, NULL});
    add_words(&environment, (const char *const *)environ);
    add_word(&environment, NULL);

    struct process process = {.argv = (char **)argv.data,
                              .environment = (char **)environment.data,
                              .output_limit = ASM_MAX_FILE_BYTES,
                              .out = assembly,
                              .err = compilation->messages == stderr ? NULL : &said};
    int status;
    bool ran = argv.failed || environment.failed
                   ? fail_no_memory(error)
                   : process_run(&process, &status, error) || fail_in(error, "the C compiler");
    if (said.size)
        fputs(said.data, compilation->messages);
    isa_buffer_free(&said);
    isa_buffer_free(&figures);
    isa_buffer_free(&argv);
    isa_buffer_free(&environment);
    return ran && check_status(status, compilation->sources[0], error);
}

static void add_dependency(struct isa_buffer *paths, const char *path) {
    for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1)
        if (strcmp(paths->data + at, path) == 0)
            return;
    isa_buffer_append(paths, path, strlen(path) + 1);
}

// Clang writes a name to a line, with a backslash before each backslash and quote.
static bool read_header_list(const char *path, struct isa_buffer *paths, epu_error *error) {
    struct isa_buffer list = {0};
    bool is_read = isa_buffer_read_file(&list, path, ASM_MAX_FILE_BYTES, error);
    char *rest = list.data;
    for (char *line; is_read && (line = strtok_r(rest, "\n", &rest));) {
        for (char *c = line; (c = strchr(c, '\\')) && c[1]; c++)
            memmove(c, c + 1, strlen(c));
        add_dependency(paths, line);
    }
    isa_buffer_free(&list);
    return is_read && (!paths->failed || fail_no_memory(error));
}

static bool compile_with(const char *program, const struct compilation *compilation,
                         struct asm_output *output, epu_error *error) {
    if (access(program, X_OK) != 0)
        return epu_fail(error,
                        "%s needs the C compiler, and %s has not been built; install the packages "
                        "%s, and run make again",
                        compilation->sources[0], program, packages);
    int file = memfd_create("headers", 0); // inherited, under the same name
    if (file < 0)
        return epu_fail(error, "cannot start the C compiler: %s", strerror(errno));
    char header_list[32];
    snprintf(header_list, sizeof header_list, "/proc/self/fd/%d", file);
    for (const char *const *source = compilation->sources; *source; source++)
        add_dependency(&output->dependencies, *source);
    bool compiled = run_compiler(program, compilation, header_list, &output->binary, error) &&
                    read_header_list(header_list, &output->dependencies, error);
    close(file);
    return compiled;
}

bool compile_to_assembly(const struct compilation *compilation, struct asm_output *output,
                         epu_error *error) {
    *output = (struct asm_output){0};
    struct isa_buffer program = {0};
    asm_default_prefix(&program);
    isa_buffer_printf(&program, "/bin/epu-cc");
    bool compiled = program.failed ? fail_no_memory(error)
                                   : compile_with(program.data, compilation, output, error);
    isa_buffer_free(&program);
    return compiled;
}

bool assemble(const struct asm_input *inputs, size_t count, const struct asm_options *options,
              FILE *messages, struct asm_output *output, epu_error *error) {
    bool built = asm_build(inputs, count, options, output);
    if (output->messages.size)
        fputs(output->messages.data, messages);
    return built || refuse(inputs->name, error);
}

bool compile_to_object(const struct compilation *compilation, struct asm_options options,
                       struct asm_output *output, epu_error *error) {
    *output = (struct asm_output){0};
    options.object_only = true;
    options.defines = NULL;
    struct asm_output text;
    bool compiled =
        compile_to_assembly(compilation, &text, error) &&
        assemble(&(struct asm_input){"<compiled C>", text.binary.data, text.binary.size}, 1,
                 &options, compilation->messages, output, error);
    isa_buffer_append(&output->dependencies, text.dependencies.data, text.dependencies.size);
    asm_output_free(&text);
    return compiled && (!output->dependencies.failed || fail_no_memory(error));
}
