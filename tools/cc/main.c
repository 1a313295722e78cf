// epu-cc: C and C++ files in, one assembly file out. `epu cc` starts it, and assembles the result.
#include "asm/asm.h"
#include "tools/cc/front/front.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct command {
    struct compiler *compiler;
    char **words;
};

static const char *value_after(struct command *command, const char *option) {
    const char *attached = *command->words + strlen(option);
    if (!*attached && !command->words[1])
        fail(command->compiler, NULL, "%s needs a value", option);
    return *attached ? attached + (*attached == '=') : *++command->words;
}

// KEY=NUMBER, for a machine that is not a preset.
static void set_figure(struct compiler *compiler, const char *word) {
    size_t length = strcspn(word, "=");
    epu_error error;
    const struct isa_figure *figure =
        isa_figure_named(format(compiler, "%.*s", (int)length, word), &error);
    struct isa_machine *machine = NEW(compiler, struct isa_machine, 1);
    *machine = *compiler->options.machine;
    if (!figure || !isa_machine_set(machine, figure,
                                    strtoull(word + length + !!word[length], NULL, 10), &error))
        fail(compiler, NULL, "%s", error.message);
    compiler->options.machine = machine;
}

static void read_option(struct command *command) {
    struct compiler *compiler = command->compiler;
    struct options *options = &compiler->options;
    const char *word = *command->words;
    if (strcmp(word, "--part") == 0 || strcmp(word, "--library") == 0) {
        options->part = true;
        options->library = word[2] == 'l';
    } else if (has_prefix(word, "--target")) {
        const char *name = value_after(command, "--target");
        if (!(options->machine = isa_machine_preset(name)))
            fail(compiler, NULL, "there is no target '%s'", name);
    } else if (has_prefix(word, "--figure")) {
        set_figure(compiler, value_after(command, "--figure"));
    } else if (has_prefix(word, "--dump")) {
        const char *name = value_after(command, "--dump");
        check_dump_name(compiler, name);
        PUSH(compiler, &options->dumps, name);
    } else if (has_prefix(word, "-o")) {
        options->output = value_after(command, "-o");
    } else if (has_prefix(word, "-O")) {
        options->optimise = strcmp(word, "-O0") != 0;
    } else if (strcmp(word, "-Wremarks") == 0 || strcmp(word, "-Wno-remarks") == 0) {
        options->remarks = word[2] == 'r';
    } else if (has_prefix(word, "-I")) {
        PUSH(compiler, &options->include_folders, value_after(command, "-I"));
        PUSH(compiler, &options->clang_flags,
             format(compiler, "-I%s",
                    options->include_folders.items[options->include_folders.count - 1]));
    } else if (has_prefix(word, "-D")) {
        PUSH(compiler, &options->clang_flags, format(compiler, "-D%s", value_after(command, "-D")));
    } else {
        options->remarks &= strcmp(word, "-w") != 0;
        PUSH(compiler, word[0] == '-' ? &options->clang_flags : &options->sources, word);
    }
}

static void report(LLVMDiagnosticInfoRef diagnostic, void *context) {
    (void)context;
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    fprintf(stderr, "epu cc: error: %s\n", text);
    LLVMDisposeMessage(text);
}

static void write_assembly(struct compiler *compiler) {
    const char *path = compiler->options.output;
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (compiler->text.failed)
        isa_pool_exhausted(&compiler->pool);
    if (!file || fwrite(compiler->text.data, 1, compiler->text.size, file) != compiler->text.size ||
        fclose(file) != 0)
        fail(compiler, NULL, "cannot write %s: %s", path, strerror(errno));
}

static void compile(void *context) {
    struct command *command = context;
    struct compiler *compiler = command->compiler;
    asm_default_prefix(&compiler->scratch);
    compiler->options = (struct options){
        .output = "-",
        .optimise = true,
        .machine = &isa_nano,
        .prefix = format(compiler, "%s", compiler->scratch.size ? compiler->scratch.data : "")};
    while (*++command->words)
        read_option(command);
    PUSH(compiler, &compiler->options.include_folders, NULL);
    if (!compiler->options.sources.count)
        fail(compiler, NULL, "no C or C++ file was given; see `epu cc --help`");
    if (compiler->options.library) {
        write_library(compiler);
        return;
    }
    build_module(compiler);
    compile_program(compiler);
    write_assembly(compiler);
}

int main(int argc, char **argv) {
    (void)argc;
    // Walks over a function's graph recurse, and one function may have very many blocks.
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0)
        setrlimit(RLIMIT_STACK,
                  &(struct rlimit){stack.rlim_max < 1u << 30 ? stack.rlim_max : 1u << 30,
                                   stack.rlim_max});
    struct compiler compiler = {.context = LLVMContextCreate()};
    compiler.builder = LLVMCreateBuilderInContext(compiler.context);
    LLVMContextSetDiagnosticHandler(compiler.context, report, NULL);
    bool done = isa_pool_run(&compiler.pool, compile, &(struct command){&compiler, argv});
    if (compiler.pool.out_of_memory)
        fputs("epu cc: error: out of memory\n", stderr);
    LLVMDisposeBuilder(compiler.builder);
    LLVMContextDispose(compiler.context);
    isa_buffer_free(&compiler.text);
    isa_buffer_free(&compiler.scratch);
    isa_pool_free(&compiler.pool);
    return !done;
}
