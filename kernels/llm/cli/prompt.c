// The text that a model is given for --prompt, and `epu-llm prompt`, which prints it.
#include "kernels/llm/cli/runner.h"

#include "kernels/llm/text/chat.h"

#include <string.h>

// Leaves `*turn` NULL if the prompt is to be continued as it is.
static bool make_turn(const struct llm_runner *runner, json_t **turn, epu_error *error) {
    const struct llm_options *options = runner->options;
    const char *system = options->system;
    *turn = NULL;
    return llm_check_utf8("--prompt", options->prompt, strlen(options->prompt), error) &&
           (!system || llm_check_utf8("--system", system, strlen(system), error)) &&
           (options->raw || llm_chat_turn(options->model, llm_tokenizer_folder(runner->tokenizer),
                                          system, options->prompt, turn, error));
}

bool llm_read_prompt(struct llm_runner *runner, bool *chat, epu_error *error) {
    json_t *turn;
    if (!make_turn(runner, &turn, error))
        return false;
    *chat = turn != NULL;
    const char *text = turn ? json_string_value(turn) : runner->options->prompt;
    size_t length = turn ? json_string_length(turn) : strlen(text);
    bool ok =
        llm_tokenize(runner->tokenizer, "--prompt", text, length, !turn, &runner->tokens, error);
    json_decref(turn);
    return ok;
}

bool llm_print_prompt(struct llm_runner *runner, epu_error *error) {
    json_t *turn;
    if (!llm_open_tokenizer(runner, error) || !make_turn(runner, &turn, error))
        return false;
    if (turn)
        fwrite(json_string_value(turn), 1, json_string_length(turn), stdout);
    else
        fputs(runner->options->prompt, stdout);
    json_decref(turn);
    return true;
}
