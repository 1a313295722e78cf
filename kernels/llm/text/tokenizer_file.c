// Reads tokenizer.json into a pipeline. It knows the parts that byte-level tokenizers (Llama 3,
// Qwen, SmolLM) and SentencePiece ones (Llama 2) are made of, and refuses any other by name.
#include "kernels/llm/text/pipeline.h"

#include <stdlib.h>
#include <string.h>

// GPT-2's words, which a ByteLevel pre-tokenizer implies.
#define WORD_PATTERN                                                                               \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

struct reader {
    struct llm_tokenizer *tokenizer;
    const char *path;
    epu_error *error;
};

typedef bool part_reader(const struct reader *reader, json_t *part);

static bool has(const json_t *part, const char *key, const char *text) {
    return strcmp(llm_json_text(part, key), text) == 0;
}

static bool refuse(const struct reader *reader, const char *role, const json_t *part) {
    char *text = json_dumps(part, JSON_ENCODE_ANY);
    epu_error_set(reader->error, "%s: this %s is not supported: %.200s", reader->path, role,
                  text ? text : "");
    free(text);
    return false;
}

static bool add_stage(const struct reader *reader, struct llm_stage stage) {
    struct llm_tokenizer *tokenizer = reader->tokenizer;
    if (tokenizer->stage_count == LLM_MAX_STAGES) {
        pcre2_code_free(stage.pattern);
        return epu_fail(reader->error, "%s: more than %d stages", reader->path, LLM_MAX_STAGES);
    }
    tokenizer->stages[tokenizer->stage_count++] = stage;
    return true;
}

// The patterns are written for Oniguruma. Its \s differs from PCRE2's, which takes in U+180E.
static char *translate_pattern(const char *source) {
    static const char spaces[] = "\\t-\\r\\x{85}\\p{Z}";
    char *pattern = NULL;
    size_t size;
    FILE *out = open_memstream(&pattern, &size);
    if (!out)
        return NULL;
    for (bool in_class = false; *source; source++) {
        char escaped = *source == '\\' ? source[1] : '\0';
        if (escaped == 's')
            fprintf(out, in_class ? "%s" : "[%s]", spaces);
        else if (escaped == 'S' && !in_class)
            fprintf(out, "[^%s]", spaces);
        else
            fwrite(source, 1, escaped ? 2 : 1, out);
        in_class = *source == '[' || (in_class && *source != ']');
        source += escaped != '\0';
    }
    fclose(out);
    return pattern;
}

static bool add_split(const struct reader *reader, const char *source) {
    char *translated = translate_pattern(source);
    if (!translated)
        return epu_fail(reader->error, "out of memory");
    int code;
    PCRE2_SIZE offset;
    pcre2_code *pattern = pcre2_compile(
        (PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED,
        PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &code, &offset, NULL);
    free(translated);
    if (pattern)
        return add_stage(reader, (struct llm_stage){.kind = LLM_SPLIT, .pattern = pattern});
    PCRE2_UCHAR message[128];
    pcre2_get_error_message(code, message, sizeof message);
    return epu_fail(reader->error, "%s: the pattern %.200s: %s", reader->path, source,
                    (char *)message);
}

static bool add_edit(const struct reader *reader, unsigned kind, const char *from,
                     const char *text) {
    return add_stage(reader, (struct llm_stage){.kind = kind, .from = from, .text = text});
}

// A part may be absent, or a Sequence that lists others under `list_key`.
static bool read_parts(const struct reader *reader, json_t *part, const char *list_key,
                       part_reader *read) {
    if (!has(part, "type", "Sequence"))
        return !part || read(reader, part);
    json_t *list = json_object_get(part, list_key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_parts(reader, json_array_get(list, i), list_key, read))
            return false;
    return true;
}

static bool read_normaliser(const struct reader *reader, json_t *part) {
    if (has(part, "type", "NFC"))
        return add_edit(reader, LLM_COMPOSE, NULL, NULL);
    if (has(part, "type", "NFKC"))
        return add_edit(reader, LLM_COMPOSE_COMPATIBLE, NULL, NULL);
    if (has(part, "type", "Prepend"))
        return add_edit(reader, LLM_PREPEND, NULL, llm_json_text(part, "prepend"));
    const char *from = llm_json_text(json_object_get(part, "pattern"), "String");
    if (has(part, "type", "Replace") && *from)
        return add_edit(reader, LLM_REPLACE, from, llm_json_text(part, "content"));
    return refuse(reader, "normalizer", part);
}

static bool read_metaspace(const struct reader *reader, json_t *part) {
    if (!has(part, "replacement", "▁"))
        return refuse(reader, "pre_tokenizer", part);
    bool prefixed =
        !has(part, "prepend_scheme", "never") && llm_json_flag(part, "add_prefix_space", true);
    unsigned kind =
        has(part, "prepend_scheme", "first") ? LLM_ENSURE_FIRST_PREFIX : LLM_ENSURE_PREFIX;
    return add_edit(reader, LLM_REPLACE, " ", "▁") &&
           (!prefixed || add_edit(reader, kind, NULL, "▁")) &&
           (!llm_json_flag(part, "split", true) || add_split(reader, "▁[^▁]*"));
}

static bool read_pre_tokenizer(const struct reader *reader, json_t *part) {
    if (reader->tokenizer->byte_level)
        return refuse(reader, "pre_tokenizer after ByteLevel", part);
    if (has(part, "type", "ByteLevel")) {
        reader->tokenizer->byte_level = true;
        return (!llm_json_flag(part, "add_prefix_space", true) ||
                add_edit(reader, LLM_ENSURE_PREFIX, NULL, " ")) &&
               (!llm_json_flag(part, "use_regex", true) || add_split(reader, WORD_PATTERN));
    }
    if (has(part, "type", "Digits"))
        return add_split(reader,
                         llm_json_flag(part, "individual_digits", false) ? "\\p{N}" : "\\p{N}+");
    if (has(part, "type", "Metaspace"))
        return read_metaspace(reader, part);
    const char *pattern = llm_json_text(json_object_get(part, "pattern"), "Regex");
    if (has(part, "type", "Split") && has(part, "behavior", "Isolated") && *pattern)
        return add_split(reader, pattern);
    return refuse(reader, "pre_tokenizer", part);
}

static bool is_id(const json_t *id) {
    return json_is_integer(id) && (uint64_t)json_integer_value(id) <= LLM_MAX_TOKEN_ID;
}

static bool read_post_processor(const struct reader *reader, json_t *part) {
    if (has(part, "type", "ByteLevel"))
        return true; // it changes offsets only
    struct llm_tokenizer *tokenizer = reader->tokenizer;
    if (!has(part, "type", "TemplateProcessing") || tokenizer->has_frame)
        return refuse(reader, "post_processor", part);
    tokenizer->has_frame = true;
    json_t *items = json_object_get(part, "single");
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *mark = json_object_get(json_array_get(items, i), "SpecialToken");
        if (!mark) {
            tokenizer->marks_before = tokenizer->mark_count;
            continue;
        }
        mark = json_object_get(json_object_get(part, "special_tokens"), llm_json_text(mark, "id"));
        json_t *ids = json_object_get(mark, "ids"), *id = json_array_get(ids, 0);
        if (json_array_size(ids) != 1 || !is_id(id) || tokenizer->mark_count == LLM_MAX_MARKS)
            return refuse(reader, "post_processor", part);
        tokenizer->marks[tokenizer->mark_count++] = (int32_t)json_integer_value(id);
    }
    return true;
}

// A token's id is that of the same text in the vocabulary, or else the next free one, whatever the
// file says. `places` maps the text of each token so far to its place in the list.
static struct llm_added_token *place_added(struct llm_tokenizer *tokenizer, json_t *places,
                                           const char *text, int32_t *next_id) {
    json_t *place = json_object_get(places, text);
    if (place)
        return &tokenizer->added[json_integer_value(place)];
    json_object_set_new(places, text, json_integer((json_int_t)tokenizer->added_count));
    struct llm_added_token *token = &tokenizer->added[tokenizer->added_count++];
    json_t *id = json_object_get(tokenizer->bpe.vocabulary, text);
    token->id = id ? (int32_t)json_integer_value(id) : (*next_id)++;
    return token;
}

static bool read_added_token(const struct reader *reader, const json_t *entry, json_t *places,
                             int32_t *next_id) {
    struct llm_tokenizer *tokenizer = reader->tokenizer;
    json_t *content = json_object_get(entry, "content");
    const char *text = json_string_value(content);
    if (!text || strlen(text) != json_string_length(content) || *next_id > LLM_MAX_TOKEN_ID)
        return refuse(reader, "added token", entry);
    if (!*text)
        return true;
    struct llm_added_token *token = place_added(tokenizer, places, text, next_id);
    bool special = llm_json_flag(entry, "special", false);
    token->special |= special;
    token->normalised = llm_json_flag(entry, "normalized", !special);
    token->single_word = llm_json_flag(entry, "single_word", false);
    token->strips_left = llm_json_flag(entry, "lstrip", false);
    token->strips_right = llm_json_flag(entry, "rstrip", false);
    free(token->text);
    token->text = token->normalised ? llm_normalise(tokenizer, text, reader->error) : strdup(text);
    if (!token->text)
        return !token->normalised && epu_fail(reader->error, "out of memory");
    token->length = strlen(token->text);
    tokenizer->starts_added[(unsigned char)*token->text] = true;
    return true;
}

static bool read_added_tokens(const struct reader *reader, json_t *list) {
    struct llm_tokenizer *tokenizer = reader->tokenizer;
    tokenizer->added = llm_allocate(json_array_size(list), sizeof *tokenizer->added, reader->error);
    json_t *places = json_object();
    int32_t next_id = (int32_t)json_object_size(tokenizer->bpe.vocabulary);
    bool ok = tokenizer->added;
    for (size_t i = 0; ok && i < json_array_size(list); i++)
        ok = read_added_token(reader, json_array_get(list, i), places, &next_id);
    json_decref(places);
    return ok;
}

static bool index_spellings(const struct reader *reader) {
    struct llm_tokenizer *tokenizer = reader->tokenizer;
    const char *text;
    json_t *id;
    size_t greatest = 0;
    json_object_foreach (tokenizer->bpe.vocabulary, text, id) {
        greatest = LLM_MAX(greatest, (size_t)json_integer_value(id));
    }
    for (size_t i = 0; i < tokenizer->added_count; i++)
        greatest = LLM_MAX(greatest, (size_t)tokenizer->added[i].id);
    tokenizer->id_count = greatest + 1;
    tokenizer->spellings = llm_allocate(greatest + 1, sizeof(struct llm_spelling), reader->error);
    if (!tokenizer->spellings)
        return false;
    json_object_foreach (tokenizer->bpe.vocabulary, text, id) {
        tokenizer->spellings[json_integer_value(id)].text = text;
    }
    for (size_t i = 0; i < tokenizer->added_count; i++)
        tokenizer->spellings[tokenizer->added[i].id] =
            (struct llm_spelling){tokenizer->added[i].text, true, tokenizer->added[i].special};
    return true;
}

static bool read_tokenizer(const struct reader *reader) {
    json_t *root = reader->tokenizer->folder.pipeline,
           *added = json_object_get(root, "added_tokens");
    return llm_bpe_read(&reader->tokenizer->bpe, json_object_get(root, "model"), reader->path,
                        reader->error) &&
           add_stage(reader, (struct llm_stage){.kind = LLM_CUT_RAW}) &&
           read_parts(reader, llm_json_get(root, "normalizer"), "normalizers", read_normaliser) &&
           add_stage(reader, (struct llm_stage){.kind = LLM_CUT_NORMALISED}) &&
           read_parts(reader, llm_json_get(root, "pre_tokenizer"), "pretokenizers",
                      read_pre_tokenizer) &&
           read_parts(reader, llm_json_get(root, "post_processor"), "processors",
                      read_post_processor) &&
           read_added_tokens(reader, added) && index_spellings(reader);
}

struct llm_tokenizer *llm_tokenizer_open(const char *folder, epu_error *error) {
    struct llm_tokenizer *tokenizer = llm_allocate(1, sizeof *tokenizer, error);
    if (!tokenizer)
        return NULL;
    struct llm_tokenizer_folder *files = &tokenizer->folder;
    if (llm_tokenizer_folder_read(files, folder, error) &&
        read_tokenizer(&(struct reader){tokenizer, files->path, error})) {
        tokenizer->splits_special = llm_json_flag(files->settings, "split_special_tokens", false);
        return tokenizer;
    }
    llm_tokenizer_close(tokenizer);
    return NULL;
}

const struct llm_tokenizer_folder *llm_tokenizer_folder(const struct llm_tokenizer *tokenizer) {
    return &tokenizer->folder;
}

void llm_tokenizer_close(struct llm_tokenizer *tokenizer) {
    if (!tokenizer)
        return;
    for (size_t i = 0; i < tokenizer->stage_count; i++)
        pcre2_code_free(tokenizer->stages[i].pattern);
    llm_bpe_free(&tokenizer->bpe);
    llm_tokenizer_folder_free(&tokenizer->folder);
    for (size_t i = 0; i < tokenizer->added_count; i++)
        free(tokenizer->added[i].text);
    free(tokenizer->added);
    free(tokenizer->spellings);
    free(tokenizer);
}
