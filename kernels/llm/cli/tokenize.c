// epu-llm tokenize: the token ids of a text or a prompt.
#include "kernels/llm/cli/runner.h"

bool llm_print_tokens(struct llm_runner *runner, epu_error *error) {
    bool chat;
    if (!llm_open_tokenizer(runner, error) ||
        !(runner->options->text ? llm_read_text(runner, error)
                                : llm_read_prompt(runner, &chat, error)))
        return false;
    for (size_t i = 0; i < runner->tokens.count; i++)
        printf(i ? " %d" : "%d", runner->tokens.ids[i]);
    putchar('\n');
    return true;
}
