// The tokenizer and sampling, on vocabularies small enough to follow by eye. tests/models/ compares
// whole folders with `transformers`.
#include "kernels/llm/text/sampler.h"
#include "kernels/llm/text/tokenizer.h"
#include "kernels/llm/text/utf8.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

// Ġ is a space, Ċ a newline, Ã© is é, and ðŁĻĤ is 🙂.
#define BYTE_MODEL                                                                                         \
    "'model': {'type': 'BPE', 'vocab': {'a': 0, 'b': 1, 'e': 2, 'Ġ': 3, '1': 4, '2': 5, 'Ã': 6, "        \
    "'©': 7, 'ð': 8, 'Ł': 9, 'Ļ': 10, 'Ĥ': 11, 'Ċ': 12, 'ab': 13, 'aa': 14, 'Ġa': 15, 'Ã©': 16, " \
    "'12': 17, 'ĠĠ': 18, 'Ġab': 19, 'bb': 20}, "                                                        \
    "'merges': ['a b', 'a a', ['Ġ', 'a'], 'Ã ©', '1 2', 'Ġ Ġ', 'Ġ ab']"
#define BYTE_LEVEL "{'type': 'ByteLevel', 'add_prefix_space': false}"
#define PIECE_MODEL                                                                                \
    "'model': {'vocab': {'<unk>': 0, '▁': 1, 'a': 2, '▁a': 3, '<0xC3>': 4, '<0xA9>': 5}, "     \
    "'merges': ['▁ a'], 'unk_token': '<unk>', 'fuse_unk': true, 'byte_fallback': true}, "        \
    "'added_tokens': [{'id': 6, 'content': '<s>', 'special': true}]"

// JSON is written here with single quotes.
static const char *write_json(const char *name, const char *json) {
    char *text = strdup(json);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    const char *path = scratch_write(name, text);
    free(text);
    return path;
}

// The text's ids, then what they decode to in brackets; or the message of a failure.
static const char *tokenize(const char *json, const char *text) {
    epu_error error;
    struct llm_tokens tokens = {0};
    write_json("m/tokenizer.json", json);
    struct llm_tokenizer *tokenizer = llm_tokenizer_open(scratch_path("m"), &error);
    bool ok =
        tokenizer && llm_tokenize(tokenizer, "text", text, strlen(text), true, &tokens, &error);
    const char *ids = "", *decoded = "";
    for (size_t i = 0; ok && i < tokens.count; i++) {
        char bytes[LLM_MAX_TOKEN_BYTES];
        int length = (int)llm_token_bytes(tokenizer, tokens.ids[i], bytes);
        ids = text_of("%s%d ", ids, tokens.ids[i]);
        decoded = text_of("%s%.*s", decoded, length, bytes);
    }
    free(tokens.ids);
    llm_tokenizer_close(tokenizer);
    return ok ? text_of("%s[%s]", ids, decoded) : text_of("%s", error.message);
}

Test(tokenizer, merges_by_rank_within_words) {
    const char *json = "{" BYTE_MODEL "}, 'pre_tokenizer': " BYTE_LEVEL "}";
    cr_expect_str_eq(tokenize(json, "aab"), "0 13 [aab]");
    cr_expect_str_eq(tokenize(json, "aaaaa"), "14 14 0 [aaaaa]");
    cr_expect_str_eq(tokenize(json, "a    ab\n"), "0 18 3 19 12 [a    ab\n]");
    cr_expect_str_eq(tokenize(json, "é🙂121"), "16 8 9 10 11 17 4 [é🙂121]");
    cr_expect_str_eq(tokenize(json, "bb"), "1 1 [bb]");
    cr_expect_str_eq(tokenize(json, ""), "[]");
}

Test(tokenizer, follows_the_stages) {
    cr_expect_str_eq(tokenize("{" BYTE_MODEL "}, 'normalizer': {'type': 'NFC'}, 'pre_tokenizer': "
                              "{'type': 'Sequence', 'pretokenizers': [{'type': 'Digits', "
                              "'individual_digits': true}, " BYTE_LEVEL "]}}",
                              "e\xcc\x81 12"),
                     "16 3 4 5 [é 12]");
    cr_expect_str_eq(tokenize("{" BYTE_MODEL ", 'ignore_merges': true}, 'pre_tokenizer': {'type': "
                              "'Sequence', 'pretokenizers': [{'type': 'Split', 'behavior': "
                              "'Isolated', 'pattern': {'Regex': 'b+'}}, {'type': 'ByteLevel', "
                              "'add_prefix_space': false, 'use_regex': false}]}}",
                              "abb a"),
                     "0 20 15 [abb a]");
}

Test(tokenizer, takes_the_longest_added_token) {
    const char *json = "{" BYTE_MODEL "}, 'pre_tokenizer': " BYTE_LEVEL ", 'added_tokens': ["
                       "{'id': 21, 'content': '<é'}, {'id': 22, 'content': '<é>', 'special': true},"
                       "{'id': 23, 'content': '#', 'lstrip': true, 'rstrip': true}]}";
    cr_expect_str_eq(tokenize(json, "a<é>b<é a  # b"), "0 22 1 21 15 23 1 [ab<é a#b]");
}

Test(tokenizer, sentencepiece) {
    cr_expect_str_eq(
        tokenize("{" PIECE_MODEL ", 'normalizer': {'type': 'Sequence', 'normalizers': [{'type': "
                 "'Prepend', 'prepend': '▁'}, {'type': 'Replace', 'pattern': {'String': ' '}, "
                 "'content': '▁'}]}, 'post_processor': {'type': 'TemplateProcessing', 'single': "
                 "[{'SpecialToken': {'id': '<s>'}}, {'Sequence': {'id': 'A'}}], "
                 "'special_tokens': {'<s>': {'ids': [6]}}}}",
                 "a  aézz"),
        "6 3 1 3 4 5 0 [ a  aé<unk>]");
    cr_expect_str_eq(tokenize("{" PIECE_MODEL ", 'pre_tokenizer': {'type': 'Metaspace', "
                              "'replacement': '▁', 'prepend_scheme': 'first', 'split': false}}",
                              "a<s>a"),
                     "3 6 2 [ aa]");
}

Test(tokenizer, names_what_it_cannot_take) {
    expect_contains(tokenize("{'model': {'type': 'Unigram'}}", "a"), "the model is Unigram");
    expect_contains(tokenize("{" BYTE_MODEL "}, 'normalizer': {'type': 'Lowercase'}}", "a"),
                    "Lowercase");
    expect_contains(tokenize("{" BYTE_MODEL ", 'dropout': 0.1}}", "a"), "\"dropout\"");
    expect_contains(tokenize("{'model': {'vocab': {'a': 0}, 'merges': ['a a']}}", "a"), "merge 0");
    expect_contains(tokenize("{'model': {'vocab': {'a': -1}, 'merges': []}}", "a"), "id of \"a\"");
    expect_contains(tokenize("{" BYTE_MODEL "}, 'pre_tokenizer': {'type': 'Split', 'behavior': "
                             "'Isolated', 'pattern': {'Regex': 'a('}}}",
                             "a"),
                    "pattern a(");
    expect_contains(tokenize("{" BYTE_MODEL "}}", "a\nb\xe9"), "text:2: the byte 0xe9");
}

Test(tokenizer, output_is_whole_characters) {
    static const char *const steps[][2] = {{"a\xf0\x9f", "a"},
                                           {"\x99", "a"},
                                           {"\x82", "a🙂"},
                                           {"\xa9\xc3", "a🙂\uFFFD"},
                                           {"\xc3\xa9", "a🙂\uFFFD\uFFFDé"},
                                           {"\xe2\n", "a🙂\uFFFD\uFFFDé\uFFFD\n"}};
    char text[64] = "";
    struct llm_utf8_writer writer = {.out = fmemopen(text, sizeof text, "w")};
    for (size_t i = 0; i < LLM_COUNT(steps); i++) {
        llm_utf8_write(&writer, steps[i][0], strlen(steps[i][0]));
        fflush(writer.out);
        cr_expect_str_eq(text, steps[i][1]);
    }
    fclose(writer.out);
}

static void expect_shares(struct llm_sampler sampler, const double shares[3]) {
    enum { DRAWS = 4000 };
    const float logits[3] = {logf(0.1f), logf(0.6f), logf(0.3f)};
    double counts[3] = {0};
    for (int i = 0; i < DRAWS; i++) {
        int32_t token = 0;
        llm_sample(&sampler, logits, 3, &token, NULL);
        counts[token]++;
    }
    for (int i = 0; i < 3; i++)
        cr_expect_float_eq(counts[i] / DRAWS, shares[i], shares[i] > 0 ? 0.025 : 0);
}

Test(sampler, draws_in_proportion) {
    expect_shares((struct llm_sampler){0, 0, 1, 1, 0}, (double[]){0, 1, 0});
    expect_shares((struct llm_sampler){1, 0, 1, 1, 0}, (double[]){0.1, 0.6, 0.3});
    expect_shares((struct llm_sampler){0.5, 0, 1, 1, 0}, (double[]){1 / 46.0, 36 / 46.0, 9 / 46.0});
    expect_shares((struct llm_sampler){1, 2, 1, 1, 0}, (double[]){0, 2 / 3.0, 1 / 3.0});
    expect_shares((struct llm_sampler){1, 0, 0.7, 1, 0}, (double[]){0, 2 / 3.0, 1 / 3.0});
    expect_shares((struct llm_sampler){1, 0, 1, 1, 0.4}, (double[]){0, 2 / 3.0, 1 / 3.0});
    expect_shares((struct llm_sampler){1, 0, 0, 1, 0}, (double[]){0, 1, 0});
}
