// The text goes through the stages, each handing its results to the next, and what leaves the last
// is a word for BPE. Two stages cut out added tokens: one before the normalisers, and one after.
#include "kernels/llm/text/pipeline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

struct piece {
    const char *text;
    size_t length;
    bool first; // it starts the whole text
};

struct encoder {
    const struct llm_tokenizer *tokenizer;
    struct llm_tokens *tokens;
    epu_error *error;
};

// A byte-level vocabulary spells the visible bytes of Latin-1 as themselves, and the 68 others, in
// order, as the characters from U+0100.
static int32_t spell_byte(unsigned char byte) {
    if (byte <= ' ')
        return 256 + byte;
    if (byte >= 127 && byte <= 160)
        return 256 + 33 + byte - 127;
    return byte == 173 ? 256 + 67 : byte;
}

static char spelled_byte(int32_t character) {
    int32_t other = character - 256;
    return (char)(other < 0 ? character : other < 33 ? other : other < 67 ? other - 33 + 127 : 173);
}

static bool encode_word(const struct encoder *encoder, struct piece word) {
    const struct llm_bpe *bpe = &encoder->tokenizer->bpe;
    if (!encoder->tokenizer->byte_level)
        return llm_bpe_encode(bpe, word.text, word.length, encoder->tokens, encoder->error);
    uint8_t *spelled = llm_allocate(word.length, 2, encoder->error);
    if (!spelled)
        return false;
    size_t length = 0;
    for (size_t i = 0; i < word.length; i++)
        length += (size_t)utf8proc_encode_char(spell_byte((uint8_t)word.text[i]), spelled + length);
    bool ok = llm_bpe_encode(bpe, (char *)spelled, length, encoder->tokens, encoder->error);
    free(spelled);
    return ok;
}

static bool run_stage(const struct encoder *encoder, size_t index, struct piece piece);

static struct piece part_of(struct piece piece, size_t start, size_t end) {
    return (struct piece){piece.text + start, end - start, piece.first && start == 0};
}

static bool split(const struct encoder *encoder, size_t index, struct piece piece) {
    const pcre2_code *pattern = encoder->tokenizer->stages[index].pattern;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    bool ok = match || epu_fail(encoder->error, "out of memory");
    for (size_t at = 0; ok && at < piece.length;) {
        int found = pcre2_match(pattern, (PCRE2_SPTR)piece.text, piece.length, at,
                                PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match, NULL);
        size_t start = found >= 0 ? pcre2_get_ovector_pointer(match)[0] : piece.length;
        size_t end = found >= 0 ? pcre2_get_ovector_pointer(match)[1] : piece.length;
        if (found < PCRE2_ERROR_NOMATCH || start < at || end < start || end == at)
            ok = epu_fail(encoder->error, "the tokenizer's pattern fails on this text (PCRE2: %d)",
                          found);
        else
            ok = run_stage(encoder, index + 1, part_of(piece, at, start)) &&
                 run_stage(encoder, index + 1, part_of(piece, start, end));
        at = end;
    }
    pcre2_match_data_free(match);
    return ok;
}

static bool starts_with(struct piece piece, const char *text, size_t length) {
    return piece.length >= length && memcmp(piece.text, text, length) == 0;
}

static bool compose(struct piece piece, bool compatible, FILE *out) {
    uint8_t *composed = NULL;
    utf8proc_ssize_t length =
        utf8proc_map((const uint8_t *)piece.text, (utf8proc_ssize_t)piece.length, &composed,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | (compatible ? UTF8PROC_COMPAT : 0));
    if (length > 0)
        fwrite(composed, 1, (size_t)length, out);
    free(composed);
    return length >= 0;
}

static void replace(struct piece piece, const char *from, const char *to, FILE *out) {
    size_t length = strlen(from);
    for (size_t at = 0; at < piece.length;) {
        if (starts_with(part_of(piece, at, piece.length), from, length)) {
            fputs(to, out);
            at += length;
        } else {
            fputc(piece.text[at++], out);
        }
    }
}

static bool write_edited(const struct llm_stage *stage, struct piece piece, FILE *out) {
    if (stage->kind == LLM_COMPOSE || stage->kind == LLM_COMPOSE_COMPATIBLE)
        return compose(piece, stage->kind == LLM_COMPOSE_COMPATIBLE, out);
    if (stage->kind == LLM_REPLACE) {
        replace(piece, stage->from, stage->text, out);
        return true;
    }
    bool wanted = stage->kind == LLM_ENSURE_PREFIX || piece.first;
    if (stage->kind == LLM_PREPEND ||
        (wanted && !starts_with(piece, stage->text, strlen(stage->text))))
        fputs(stage->text, out);
    return fwrite(piece.text, 1, piece.length, out) == piece.length;
}

// The caller frees the result.
static char *edited(const struct llm_stage *stage, struct piece piece, size_t *length,
                    epu_error *error) {
    char *text = NULL;
    FILE *out = open_memstream(&text, length);
    bool ok = out && write_edited(stage, piece, out);
    if (!out || fclose(out) != 0 || !ok)
        epu_error_set(error, "out of memory");
    else if (*length > 4 * (size_t)LLM_MAX_TEXT_BYTES)
        epu_error_set(error, "the tokenizer's normalizer makes the text too long");
    else
        return text;
    free(text);
    return NULL;
}

static bool edit(const struct encoder *encoder, size_t index, struct piece piece) {
    size_t length;
    char *text = edited(&encoder->tokenizer->stages[index], piece, &length, encoder->error);
    bool ok = text && run_stage(encoder, index + 1, (struct piece){text, length, piece.first});
    free(text);
    return ok;
}

char *llm_normalise(const struct llm_tokenizer *tokenizer, const char *text, epu_error *error) {
    char *result = strdup(text);
    size_t length = strlen(text);
    if (!result)
        epu_error_set(error, "out of memory");
    const struct llm_stage *stage = tokenizer->stages + 1;
    for (; result && length && stage->kind != LLM_CUT_NORMALISED; stage++) {
        char *before = result;
        result = edited(stage, (struct piece){before, length, true}, &length, error);
        free(before);
    }
    return result;
}

// Unicode's White_Space.
static bool is_space(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return (character >= '\t' && character <= '\r') || character == 0x85 ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

// Unicode's \w: letters, marks, digits, connectors, the two joiners, and letters in frames.
static bool is_in_words(int32_t character) {
    static const int32_t ranges[][2] = {{0x200c, 0x200d},
                                        {0x24b6, 0x24e9},
                                        {0x1f130, 0x1f149},
                                        {0x1f150, 0x1f169},
                                        {0x1f170, 0x1f189}};
    for (size_t i = 0; i < LLM_COUNT(ranges); i++)
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return true;
    utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
           category == UTF8PROC_CATEGORY_PC;
}

// These two step over one character if it passes the test.
static bool step_forward(struct piece piece, size_t *at, bool (*test)(int32_t)) {
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)piece.text + *at,
                                             (utf8proc_ssize_t)(piece.length - *at), &character);
    bool passes = size > 0 && test(character);
    *at += passes ? (size_t)size : 0;
    return passes;
}

static bool step_back(struct piece piece, size_t *at, bool (*test)(int32_t)) {
    size_t start = *at;
    while (start && (piece.text[--start] & 0xc0) == 0x80) {
    }
    size_t end = start;
    bool passes = *at && step_forward(piece, &end, test);
    *at = passes ? start : *at;
    return passes;
}

// The longest added token of one sort that starts `piece`, or NULL.
static const struct llm_added_token *find_added(const struct llm_tokenizer *tokenizer,
                                                bool normalised, struct piece piece) {
    const struct llm_added_token *best = NULL;
    if (!tokenizer->starts_added[(unsigned char)*piece.text])
        return NULL;
    for (size_t i = 0; i < tokenizer->added_count; i++) {
        const struct llm_added_token *token = &tokenizer->added[i];
        if (token->normalised == normalised && token->length > (best ? best->length : 0) &&
            starts_with(piece, token->text, token->length))
            best = token;
    }
    return best;
}

static bool counts_here(const struct llm_tokenizer *tokenizer, const struct llm_added_token *token,
                        struct piece piece, size_t start) {
    size_t end = start + token->length;
    if (token->special && tokenizer->splits_special)
        return false;
    return !token->single_word ||
           !(step_back(piece, &start, is_in_words) || step_forward(piece, &end, is_in_words));
}

// The search goes on from the end of a token, and so through any spaces that it has stripped.
static bool cut(const struct encoder *encoder, size_t index, struct piece piece) {
    bool normalised = encoder->tokenizer->stages[index].kind == LLM_CUT_NORMALISED;
    size_t done = 0;
    for (size_t at = 0; at < piece.length;) {
        const struct llm_added_token *token =
            find_added(encoder->tokenizer, normalised, part_of(piece, at, piece.length));
        size_t start = LLM_MAX(at, done);
        bool counts = token && counts_here(encoder->tokenizer, token, piece, at);
        at += token ? token->length : 1;
        if (!counts || (token->strips_left && at <= done))
            continue;
        while (token->strips_left && start > done && step_back(piece, &start, is_space)) {
        }
        if (!run_stage(encoder, index + 1, part_of(piece, done, start)) ||
            !llm_tokens_add(encoder->tokens, token->id, encoder->error))
            return false;
        done = token->strips_right ? LLM_MAX(at, done) : at;
        while (token->strips_right && step_forward(piece, &done, is_space)) {
        }
    }
    return run_stage(encoder, index + 1, part_of(piece, done, piece.length));
}

static bool run_stage(const struct encoder *encoder, size_t index, struct piece piece) {
    if (!piece.length)
        return true;
    if (index == encoder->tokenizer->stage_count)
        return encode_word(encoder, piece);
    switch (encoder->tokenizer->stages[index].kind) {
    case LLM_CUT_RAW:
    case LLM_CUT_NORMALISED:
        return cut(encoder, index, piece);
    case LLM_SPLIT:
        return split(encoder, index, piece);
    default:
        return edit(encoder, index, piece);
    }
}

static bool add_marks(const struct encoder *encoder, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        if (!llm_tokens_add(encoder->tokens, encoder->tokenizer->marks[i], encoder->error))
            return false;
    return true;
}

bool llm_tokenize(const struct llm_tokenizer *tokenizer, const char *name, const char *text,
                  size_t length, bool framed, struct llm_tokens *tokens, epu_error *error) {
    struct encoder encoder = {tokenizer, tokens, error};
    const char *gap = tokenizer->folder.gap_mark;
    if (*gap && memmem(text, length, gap, strlen(gap)))
        return epu_fail(error, "%s: filling the gap at %s is not supported", name, gap);
    return llm_check_utf8(name, text, length, error) &&
           (!framed || add_marks(&encoder, 0, tokenizer->marks_before)) &&
           run_stage(&encoder, 0, (struct piece){text, length, true}) &&
           (!framed || add_marks(&encoder, tokenizer->marks_before, tokenizer->mark_count));
}

bool llm_tokenizer_adds_space(const struct llm_tokenizer *tokenizer) {
    for (size_t i = 0; !tokenizer->byte_level && i < tokenizer->stage_count; i++)
        if (tokenizer->stages[i].kind >= LLM_PREPEND && tokenizer->stages[i].kind != LLM_SPLIT)
            return true;
    return false;
}

static bool is_byte_token(const char *text) {
    return strlen(text) == 6 && strncmp(text, "<0x", 3) == 0 && isxdigit((unsigned char)text[3]) &&
           isxdigit((unsigned char)text[4]) && text[5] == '>';
}

size_t llm_token_bytes(const struct llm_tokenizer *tokenizer, int32_t id,
                       char bytes[LLM_MAX_TOKEN_BYTES]) {
    if ((size_t)id >= tokenizer->id_count)
        return 0;
    const struct llm_spelling *spelling = &tokenizer->spellings[id];
    if (!spelling->text || spelling->special)
        return 0;
    if (tokenizer->bpe.byte_fallback && is_byte_token(spelling->text)) {
        bytes[0] = (char)strtoul(spelling->text + 3, NULL, 16);
        return 1;
    }
    size_t length = 0;
    for (const char *at = spelling->text; *at && length + 4 <= LLM_MAX_TOKEN_BYTES;) {
        int32_t character; // Jansson has checked the encoding
        at += utf8proc_iterate((const uint8_t *)at, -1, &character);
        if (tokenizer->byte_level && !spelling->added)
            bytes[length++] = spelled_byte(character);
        else if (!tokenizer->byte_level && character == U'▁')
            bytes[length++] = ' ';
        else
            length += (size_t)utf8proc_encode_char(character, (uint8_t *)bytes + length);
    }
    return length;
}
