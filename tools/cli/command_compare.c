// epu compare: shows what has changed between two runs.
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/profile/profile.h"

static const char help[] =
    "Usage: epu compare BEFORE.json AFTER.json\n"
    "\n"
    "Shows where two runs differ: in their machines, totals, kinds of stall, regions and limits,\n"
    "and source lines. The files come from --profile-json, or without limits and lines from\n"
    "--stats.\n"
    "\n"
    "Example:\n"
    "  epu run old.s --profile-json old.json && epu run new.s --profile-json new.json\n"
    "  epu compare old.json new.json\n";

int command_compare(int argc, char **argv) {
    epu_error error;
    struct words words = {.next = argv + 1, .error = &error};
    const char **paths = (const char **)argv; // the operands move down over the words already read
    for (argc = 0; words_left(&words); argc++) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        paths[argc] = words_operand(&words);
    }
    if (argc != 2 && !words.failed)
        words_fail(&words, "expected two files");
    if (words.failed)
        return usage_error("compare", "%s", error.message);
    return profile_compare(paths[0], paths[1], stdout, &error)
               ? EPU_EXIT_OK
               : input_error("compare", error.message);
}
