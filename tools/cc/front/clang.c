// Clang parses the source and gives LLVM IR that nothing has optimised. RISC-V stands in for the
// device, as it has the same sizes and plain rules for passing structs.
#include "tools/base/dialect.h"
#include "tools/cc/front/front.h"

#include <errno.h>
#include <llvm-c/BitReader.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char CLANG[] = EPU_LLVM_PREFIX "/bin/clang";

static const char *const common_flags[] = {
    CLANG, DIALECT_FLAGS, "-ffp-contract=off", "-fno-math-errno", "-mno-implicit-float",
    "-fno-delete-null-pointer-checks", "-fno-discard-value-names", "-fno-common", "-g",
    "-fdebug-compilation-dir=.", "-O2", "-emit-llvm", "-c", "-o", "-", "-Xclang",
    "-fconvergent-functions", "-Xclang", "-disable-llvm-passes",
    // The markers would hide the shape of loops from convergence.c.
    "-Xclang", "-disable-lifetime-markers", NULL};

static const char *const c_flags[] = {DIALECT_C_FLAGS, NULL};
static const char *const cpp_flags[] = {DIALECT_CPP_FLAGS, NULL};

static void add_all(struct compiler *compiler, words *command, const char *const *flags) {
    while (*flags)
        PUSH(compiler, command, *flags++);
}

static void add_system_folder(struct compiler *compiler, words *command, const char *folder) {
    add_all(compiler, command, (const char *[]){"-isystem", folder, NULL});
}

static words clang_command(struct compiler *compiler, const char *source) {
    const char *library = format(compiler, "%s/share/epu/c", compiler->options.prefix);
    const char *extension = strrchr(source, '.');
    bool is_c = extension && strcmp(extension, ".c") == 0;
    words command = {0};
    add_all(compiler, &command, common_flags);
    add_all(compiler, &command, is_c ? c_flags : cpp_flags);
    if (!is_c) {
        add_system_folder(compiler, &command, format(compiler, "%s/include/c++", library));
        add_system_folder(compiler, &command, EPU_LLVM_PREFIX "/include/c++/v1");
    }
    add_system_folder(compiler, &command, format(compiler, "%s/include", library));
    // Binaries name the library's files as the assembler does, wherever it is installed.
    PUSH(compiler, &command, format(compiler, "-ffile-prefix-map=%s=<libc-epu>/c", library));
    ISA_EACH (flag, &compiler->options.clang_flags)
        PUSH(compiler, &command, *flag);
    return command;
}

static bool run(struct compiler *compiler, words *command, int input, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    PUSH(compiler, command, NULL);
    pid_t child;
    int status = posix_spawn(&child, command->items[0], &actions, NULL,
                             (char *const *)command->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status)
        fail(compiler, NULL, "cannot run %s: %s. Install the package clang-19", command->items[0],
             strerror(status));
    return waitpid(child, &status, 0) == child && status == 0;
}

static LLVMModuleRef read_module(struct compiler *compiler, int file) {
    LLVMMemoryBufferRef bytes;
    LLVMModuleRef module;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(format(compiler, "/proc/self/fd/%d", file), &bytes,
                                                 &message))
        fail(compiler, NULL, "cannot read what Clang wrote: %s", message);
    bool failed = LLVMParseBitcodeInContext2(compiler->context, bytes, &module);
    LLVMDisposeMemoryBuffer(bytes);
    return failed ? NULL : module;
}

LLVMModuleRef run_clang(struct compiler *compiler, const char *source, const char *epilogue) {
    words command = clang_command(compiler, source);
    int input = memfd_create("source", MFD_CLOEXEC), output = memfd_create("bitcode", MFD_CLOEXEC);
    if (input < 0 || output < 0 || (epilogue && pwrite(input, epilogue, strlen(epilogue), 0) < 0))
        fail(compiler, NULL, "cannot make a temporary file: %s", strerror(errno));
    if (epilogue)
        add_all(compiler, &command, (const char *[]){"-w", "-include", source, "-", NULL});
    else
        add_all(compiler, &command, (const char *[]){"--", source, NULL});
    LLVMModuleRef module =
        run(compiler, &command, input, output) ? read_module(compiler, output) : NULL;
    close(input);
    close(output);
    return module;
}
