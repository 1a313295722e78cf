// `epu isa`: the instruction reference.
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/reference/entries.h"

#include <string.h>

static const char help[] =
    "Usage: epu isa [MNEMONIC]\n"
    "Describes an instruction or a family of them, or with no MNEMONIC all.\n\n"
    "  --markdown  write the manual's page\n\n"
    "Examples:\n"
    "  epu isa gather.u8\n"
    "  epu isa dma\n";

// Lists the mnemonics that begin as the unknown one does.
static int report_unknown(const char *mnemonic, struct entry *entries) {
    fprintf(stderr, "epu isa: error: there is no instruction `%s`", mnemonic);
    const char *last = NULL;
    for (size_t i = 0, count = entries_find(NULL, entries); i < count; i++) {
        const char *name = entries[i].forms[0]->name;
        if (strncasecmp(name, mnemonic, 2) != 0 || (last && strcmp(name, last) == 0))
            continue;
        fprintf(stderr, "%s%s", last ? ", " : "; there are ", name);
        last = name;
    }
    fputc('\n', stderr);
    return EPU_EXIT_BAD_INPUT;
}

int command_isa(int argc, char **argv) {
    (void)argc;
    epu_error error;
    struct words words = {.next = argv + 1, .error = &error};
    const char *mnemonic = NULL;
    bool wants_page = false;
    while (words_left(&words)) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        if (mnemonic || wants_page)
            words_fail(&words, "give one mnemonic, or --markdown");
        else if (!words_switch(&words, "--markdown", &wants_page))
            mnemonic = words_operand(&words);
    }
    if (words.failed)
        return usage_error("isa", "%s", error.message);

    struct entry entries[ISA_OPCODES];
    size_t count = entries_find(mnemonic, entries);
    if (wants_page)
        reference_print_markdown(stdout);
    else if (mnemonic && count == 0)
        return report_unknown(mnemonic, entries);
    else
        reference_print_text(entries, count, stdout);
    return EPU_EXIT_OK;
}
