// tokenizer.json up to the first zero byte, and then the text. The JSON also stands for the
// tokenizer's settings and for the rules of generation.
#include "kernels/llm/text/tokenizer.h"

#include "kernels/llm/text/generation.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static void tokenize(const char *text, size_t length) {
    epu_error error = {0};
    struct llm_tokenizer *tokenizer = llm_tokenizer_open(".", &error);
    if (!fuzz_explained(tokenizer, &error))
        return;
    struct llm_tokens tokens = {0};
    fuzz_explained(llm_tokenize(tokenizer, "text", text, length, true, &tokens, &error), &error);
    for (size_t i = 0; i < tokens.count; i++) {
        char bytes[LLM_MAX_TOKEN_BYTES];
        fuzz_require(tokens.ids[i] >= 0 && tokens.ids[i] <= LLM_MAX_TOKEN_ID, "a wild token");
        llm_token_bytes(tokenizer, tokens.ids[i], bytes);
    }
    free(tokens.ids);
    llm_tokenizer_close(tokenizer);
}

static void follow_rules(void) {
    epu_error error = {0};
    struct llm_generation rules;
    int32_t ids[] = {0, 1, 0};
    float logits[] = {1, -1, 0}, adjusted[LLM_COUNT(logits)];
    if (fuzz_explained(llm_generation_read(&rules, ".", true, &error), &error))
        llm_generation_adjust(&rules, &(struct llm_tokens){ids, 3, 3}, 2, logits, 3, adjusted);
    llm_generation_free(&rules);
}

static void run(const uint8_t *bytes, size_t size) {
    size_t json_size = strnlen((const char *)bytes, size), skipped = LLM_MIN(json_size + 1, size);
    struct isa_buffer text = {0};
    isa_buffer_append(&text, bytes + skipped, size - skipped);
    const char *words = text.data ? text.data : "";
    fuzz_write("tokenizer.json", bytes, json_size);
    fuzz_write("tokenizer_config.json", bytes, json_size);
    fuzz_write("config.json", bytes, json_size);
    tokenize(words, text.size);
    follow_rules();
    isa_buffer_free(&text);
}

const struct fuzz_target fuzz_tokenizer = {.name = "tokenizer", .run = run};
