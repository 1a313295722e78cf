// The tokenizer that `transformers` makes of a folder, which is not always tokenizer.json's.
#ifndef KERNELS_LLM_TEXT_FOLDER_H
#define KERNELS_LLM_TEXT_FOLDER_H

#include "kernels/llm/model/files.h"

struct llm_tokenizer_folder {
    char path[PATH_MAX], settings_path[PATH_MAX]; // of tokenizer.json and tokenizer_config.json
    // In the form of tokenizer.json. Its "added_tokens" are in the order of adding, and a later one
    // changes the flags of an earlier one with the same text.
    json_t *pipeline;
    json_t *settings;     // tokenizer_config.json, with what other files and the class add to it
    json_t *named;        // "bos_token" and its like, each with its text
    const char *gap_mark; // where `transformers` would cut a text, to fill a gap; or empty
};

// Call llm_tokenizer_folder_free after a failure too.
bool llm_tokenizer_folder_read(struct llm_tokenizer_folder *files, const char *folder,
                               epu_error *error);
void llm_tokenizer_folder_free(struct llm_tokenizer_folder *files);

#endif
