// What tokenizer.json describes, as tokenizer_file.c reads it and tokenizer.c follows it.
#ifndef KERNELS_LLM_TEXT_PIPELINE_H
#define KERNELS_LLM_TEXT_PIPELINE_H

#include "kernels/llm/text/tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { LLM_MAX_STAGES = 32, LLM_MAX_MARKS = 8 };

// A step from text to words. Each turns a piece of text into one or more for the next.
struct llm_stage {
    enum {
        LLM_CUT_RAW,             // at the added tokens that are found before the normalisers
        LLM_CUT_NORMALISED,      // and at those that are found after them
        LLM_COMPOSE,             // NFC
        LLM_COMPOSE_COMPATIBLE,  // NFKC
        LLM_REPLACE,             // `from` with `text`
        LLM_PREPEND,             // `text`
        LLM_ENSURE_PREFIX,       // prepends `text` unless it is there
        LLM_ENSURE_FIRST_PREFIX, // the same, for the first piece only
        LLM_SPLIT,               // each match of `pattern`, and each gap, is a piece
    } kind;
    const char *from, *text;
    pcre2_code *pattern;
};

// A token that is found whole in the text, and that BPE never sees.
struct llm_added_token {
    char *text; // as it is looked for: after the normalisers, if `normalised`
    size_t length;
    int32_t id;
    bool strips_left, strips_right, single_word, normalised, special;
};

struct llm_spelling {
    const char *text;
    bool added, special;
};

struct llm_tokenizer {
    struct llm_tokenizer_folder folder; // owns every string here but the added tokens'
    struct llm_bpe bpe;
    struct llm_stage stages[LLM_MAX_STAGES];
    size_t stage_count;
    bool byte_level; // the vocabulary spells each byte as one printable character
    struct llm_added_token *added;
    size_t added_count;
    bool starts_added[256];
    bool splits_special;          // special tokens in the text are taken as plain text
    int32_t marks[LLM_MAX_MARKS]; // the frame: the first `marks_before` go before the text
    size_t mark_count, marks_before;
    bool has_frame;
    struct llm_spelling *spellings; // by id
    size_t id_count;
};

// What the normalisers make of a text. The caller frees it.
char *llm_normalise(const struct llm_tokenizer *tokenizer, const char *text, epu_error *error);

#endif
