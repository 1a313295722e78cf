// epu-llm tokenize: a text's token ids.
#include "kernels/llm/cli/runner.h"

bool llm_print_tokens(struct llm_runner *runner, epu_error *error) {
    if (!llm_open_tokenizer(runner, error) || !llm_read_text(runner, error))
        return false;
    for (size_t i = 0; i < runner->tokens.count; i++)
        printf(i ? " %d" : "%d", runner->tokens.ids[i]);
    putchar('\n');
    return true;
}
