// `epu machine`: prints the machine that a preset, a file and options describe.
#include "tools/base/options.h"
#include "tools/cli/commands.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: epu machine [TARGET | FILE.json] [OPTION]...\n"
    "Prints every size and cost of a machine, as the JSON that --machine reads.\n\n"
    "Example:\n"
    "  epu machine perform --lrm-size 8K --cost divide=16 > mine.json\n\n" MACHINE_OPTIONS_HELP;

static void take_operand(struct words *words, struct machine_request *request, bool is_first) {
    const char *word = words_operand(words);
    epu_error error;
    if (!word)
        return;
    bool is_file = !isa_machine_preset(word) && strpbrk(word, "./");
    if (!is_first || (is_file ? request->path != NULL : request->options.base != NULL))
        words_fail(words, "unexpected argument `%s`", word);
    else if (is_file)
        request->path = word;
    else if (!machine_layer_set_base(&request->options, "TARGET", word, &error))
        words_fail(words, "%s", error.message);
}

int command_machine(int argc, char **argv) {
    (void)argc;
    epu_error error;
    struct machine_request request = {0};
    struct words words = {.next = argv + 1, .error = &error};
    for (unsigned operands = 0; words_left(&words);) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        if (!machine_option(&words, &request))
            take_operand(&words, &request, operands++ == 0);
    }
    if (words.failed)
        return usage_error("machine", "%s", error.message);
    if (!machine_read_file(&request, &error))
        return input_error("machine", error.message);
    struct isa_machine machine = machine_of(&request);
    if (!isa_machine_check(&machine, &error))
        return usage_error("machine", "%s", error.message);
    char *text = epu_machine_json(&machine);
    if (!text)
        return input_error("machine", "out of memory");
    puts(text);
    free(text);
    return EPU_EXIT_OK;
}
