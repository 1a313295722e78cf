// epu dis: prints a binary or an object as source.
#include "asm/asm.h"
#include "isa/program.h"
#include "tools/base/files/claims.h"
#include "tools/base/words.h"
#include "tools/cli/commands.h"

#include <string.h>

static const char help[] =
    "Usage: epu dis FILE [-o OUT]\n"
    "\n"
    "Prints a binary as source that assembles to the same code and data. An object is shown with\n"
    "its relocations as expressions.\n"
    "\n"
    "  -o FILE  the output; standard output by default\n"
    "\n"
    "Example:\n"
    "  epu dis gray.epu -o gray.s && epu as gray.s -o again.epu\n";

static bool disassemble(const char *input, const char *output, epu_error *error) {
    const char *path = strcmp(input, "-") == 0 ? "/dev/stdin" : input;
    struct claims claims = {0};
    struct isa_buffer binary = {0}, text = {0};
    bool done = claim_input(&claims, path, error) && claim_output(&claims, output, error);
    done = done && isa_buffer_read_file(&binary, path, isa_binary_limit(path), error) &&
           asm_disassemble(binary.data, binary.size, input, &text, error) &&
           epu_write_file(output, text.data, text.size, error);
    claims_free(&claims);
    isa_buffer_free(&binary);
    isa_buffer_free(&text);
    return done;
}

int command_dis(int argc, char **argv) {
    (void)argc;
    epu_error error;
    struct words words = {.next = argv + 1, .error = &error};
    const char *input = NULL, *output = "-";
    while (words_left(&words)) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        if (words_value(&words, "-o", &output) || words_value(&words, "--output", &output))
            continue;
        const char *earlier = input;
        input = words_operand(&words);
        if (earlier)
            words_fail(&words, "expected one file");
    }
    if (!input)
        words_fail(&words, "expected one file");
    if (words.failed || !input)
        return usage_error("dis", "%s", error.message);
    return disassemble(input, output, &error) ? EPU_EXIT_OK : input_error("dis", error.message);
}
