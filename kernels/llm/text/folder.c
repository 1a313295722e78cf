// `transformers` does not take tokenizer.json as it is. First it chooses a class. Most classes keep
// only the file's vocabulary, merges and post-processor, and bring their own stages. Then it adds
// the tokens that the folder's other files name. This file makes the same changes to the JSON.
#include "kernels/llm/text/folder.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define QWEN_WORDS                                                                                 \
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}|"                           \
    " ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define END_OF_TEXT "<|endoftext|>"

#define EXTRA "extra_special_tokens"
#define ADDITIONAL "additional_special_tokens" // the older name of EXTRA
#define OWN_NAMES "model_specific_special_tokens"

enum tokenizer_class { AS_WRITTEN, LLAMA, CODE_LLAMA, QWEN2, GPT2, UNKNOWN };

static const char *const usual_names[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                          "pad_token", "cls_token", "mask_token"};

// ---- The class

static enum tokenizer_class class_named(const char *name) {
    static const struct {
        const char *name;
        enum tokenizer_class class;
    } classes[] = {
        {"PreTrainedTokenizer", AS_WRITTEN}, {"TokenizersBackend", AS_WRITTEN},
        {"BloomTokenizer", AS_WRITTEN},      {"LlamaTokenizer", LLAMA},
        {"Qwen2Tokenizer", QWEN2},           {"GPT2Tokenizer", GPT2},
        {"CodeLlamaTokenizer", CODE_LLAMA},
    };
    for (size_t i = 0; i < LLM_COUNT(classes); i++) {
        size_t length = strlen(classes[i].name);
        if (strncmp(name, classes[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "Fast") == 0))
            return classes[i].class;
    }
    return UNKNOWN;
}

static bool has_byte_level(json_t *part) {
    const char *key;
    json_t *inner;
    json_object_foreach (part, key, inner) {
        if (strcmp(key, "model") != 0 && has_byte_level(inner))
            return true;
    }
    for (size_t i = 0; i < json_array_size(part); i++)
        if (has_byte_level(json_array_get(part, i)))
            return true;
    return llm_json_is(part, "ByteLevel");
}

static const char *declared_class(const json_t *settings, const json_t *config) {
    const char *name = llm_json_text(settings, "tokenizer_class");
    return *name ? name : llm_json_text(config, "tokenizer_class");
}

// Many published folders name the wrong class, and `transformers` corrects two such mistakes.
static enum tokenizer_class choose_class(const struct llm_tokenizer_folder *files,
                                         const json_t *config) {
    const char *name = declared_class(files->settings, config);
    json_t *type = json_object_get(config, "model_type");
    if (!*name)
        return llm_json_is(type, "qwen2") || llm_json_is(type, "qwen3") ? QWEN2 : AS_WRITTEN;
    if (llm_json_is(type, "qwen2"))
        return QWEN2;
    enum tokenizer_class class = class_named(name);
    return class == LLAMA && has_byte_level(files->pipeline) ? AS_WRITTEN : class;
}

static json_t *byte_level(bool add_prefix_space, bool use_regex) {
    return json_pack("{s:s,s:b,s:b}", "type", "ByteLevel", "add_prefix_space", add_prefix_space,
                     "use_regex", use_regex);
}

static bool marks_spaces(enum tokenizer_class class) {
    return class == LLAMA || class == CODE_LLAMA;
}

static json_t *pre_tokenizer_of(enum tokenizer_class class, const json_t *settings) {
    bool prefixed = llm_json_flag(settings, "add_prefix_space", marks_spaces(class));
    if (class == GPT2)
        return byte_level(prefixed, true);
    if (class == QWEN2)
        return json_pack("{s:s,s:[{s:s,s:s,s:{s:s}},o]}", "type", "Sequence", "pretokenizers",
                         "type", "Split", "behavior", "Isolated", "pattern", "Regex", QWEN_WORDS,
                         byte_level(prefixed, false));
    const char *scheme =
        class == LLAMA && llm_json_flag(settings, "legacy", false) ? "always" : "first";
    return json_pack("{s:s,s:s,s:s,s:b}", "type", "Metaspace", "replacement", "▁", "prepend_scheme",
                     prefixed ? scheme : "never", "split", false);
}

static void use_stages_of(enum tokenizer_class class, const struct llm_tokenizer_folder *files) {
    json_t *pipeline = files->pipeline, *model = json_object_get(pipeline, "model");
    json_object_set_new(pipeline, "model",
                        json_pack("{s:O*,s:O*,s:O*,s:b}", "type", json_object_get(model, "type"),
                                  "vocab", json_object_get(model, "vocab"), "merges",
                                  json_object_get(model, "merges"), "byte_fallback",
                                  marks_spaces(class)));
    json_object_set_new(pipeline, "normalizer",
                        class == QWEN2 ? json_pack("{s:s}", "type", "NFC") : json_null());
    json_object_set_new(pipeline, "pre_tokenizer", pre_tokenizer_of(class, files->settings));
}

static void add_default_tokens(enum tokenizer_class class,
                               const struct llm_tokenizer_folder *files) {
    static const char *const defaults[][LLM_COUNT(usual_names)] = {
        [LLAMA] = {"<s>", "</s>", "<unk>"},
        [CODE_LLAMA] = {"<s>", "</s>", "<unk>"},
        [QWEN2] = {NULL, END_OF_TEXT, END_OF_TEXT, NULL, END_OF_TEXT},
        [GPT2] = {END_OF_TEXT, END_OF_TEXT, END_OF_TEXT},
    };
    for (size_t i = 0; i < LLM_COUNT(usual_names); i++)
        if (defaults[class][i] && !json_object_get(files->settings, usual_names[i]))
            json_object_set_new(files->settings, usual_names[i], json_string(defaults[class][i]));
    json_t *pad = json_object_get(json_object_get(files->pipeline, "padding"), "pad_token");
    if (pad && class != GPT2 && !json_object_get(files->settings, "pad_token"))
        json_object_set(files->settings, "pad_token", pad);
}

// ---- Added tokens. A file gives one as its text, or as an object with the text and flags.

static const char *text_of(const json_t *token) {
    return json_is_string(token) ? json_string_value(token) : llm_json_text(token, "content");
}

static bool is_among(const json_t *tokens, size_t count, const char *text) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(text_of(json_array_get(tokens, i)), text) == 0)
            return true;
    return false;
}

static json_t *special_token(const char *text) {
    return json_pack("{s:s,s:b}", "content", text, "special", true);
}

static bool is_own_name(const char *key) {
    for (size_t i = 0; i < LLM_COUNT(usual_names); i++)
        if (strcmp(key, usual_names[i]) == 0)
            return false;
    return fnmatch("*_token", key, 0) == 0;
}

// EXTRA is a list of nameless tokens, or an object of named ones, which go to OWN_NAMES.
static void move_extra_names(json_t *settings, json_t *own) {
    if (json_object_update(own, json_object_get(settings, EXTRA)) == 0)
        json_object_del(settings, EXTRA);
    if (json_object_size(own))
        json_object_set(settings, OWN_NAMES, own);
}

static void gather_own_names(json_t *settings) {
    json_t *extra = json_object_get(settings, EXTRA), *own = json_object(), *value;
    if (!json_array_size(extra) && !json_object_size(extra) &&
        json_object_get(settings, ADDITIONAL)) {
        json_object_set(settings, EXTRA, json_object_get(settings, ADDITIONAL));
        json_object_del(settings, ADDITIONAL);
    }
    const char *key;
    void *next;
    json_object_foreach_safe(settings, next, key, value) {
        if (is_own_name(key) && json_is_string(value) && json_object_set(own, key, value) == 0)
            json_object_del(settings, key);
    }
    move_extra_names(settings, own);
    json_decref(own);
}

// A post-processor that puts one token before the text. One outside the vocabulary gets no id, and
// is refused when this is read.
static json_t *frame_starting_with(const char *mark, const json_t *model) {
    if (!*mark)
        return json_null();
    return json_pack("{s:s,s:[{s:{s:s}},{s:{}}],s:{s:{s:[O*]}}}", "type", "TemplateProcessing",
                     "single", "SpecialToken", "id", mark, "Sequence", "special_tokens", mark,
                     "ids", json_object_get(json_object_get(model, "vocab"), mark));
}

// Code Llama has tokens for filling a gap. Alone among the classes, it uses the unknown token and
// makes its own frame.
static void add_code_tokens(struct llm_tokenizer_folder *files) {
    static const char *const defaults[][2] = {
        {"prefix_token", "▁<PRE>"}, {"middle_token", "▁<MID>"},  {"suffix_token", "▁<SUF>"},
        {"eot_token", "▁<EOT>"},    {"fill_token", "<FILL_ME>"},
    };
    json_t *settings = files->settings, *own = json_object_get(settings, OWN_NAMES);
    for (size_t i = 0; i < LLM_COUNT(defaults); i++)
        if (!json_object_get(settings, defaults[i][0]) && !json_object_get(own, defaults[i][0]))
            json_object_set_new(settings, defaults[i][0], json_string(defaults[i][1]));
    json_t *model = json_object_get(files->pipeline, "model");
    json_object_set_new(model, "unk_token",
                        json_string(text_of(json_object_get(settings, "unk_token"))));
    json_object_set_new(model, "fuse_unk", json_true());
    json_object_set_new(
        files->pipeline, "post_processor",
        frame_starting_with(text_of(json_object_get(settings, "bos_token")), model));
}

static void merge_special_tokens_map(json_t *settings, json_t *map) {
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value) {
        if (strcmp(key, EXTRA) != 0 ||
            json_array_extend(json_object_get(settings, key), value) != 0)
            json_object_set(settings, key, value);
    }
    json_t *known = json_object_get(settings, OWN_NAMES);
    json_t *own = json_is_object(known) ? json_copy(known) : json_object();
    move_extra_names(settings, own);
    json_decref(own);
}

static void name_token(json_t *named, const char *name, json_t *token) {
    if (*text_of(token))
        json_object_set(named, name, token);
}

static json_t *find_named_tokens(json_t *settings) {
    json_t *named = json_object(), *own = json_object_get(settings, OWN_NAMES), *token;
    for (size_t i = 0; i < LLM_COUNT(usual_names); i++)
        name_token(named, usual_names[i], json_object_get(settings, usual_names[i]));
    const char *key;
    json_object_foreach (settings, key, token) {
        if (is_own_name(key))
            name_token(named, key, token);
    }
    json_object_foreach (own, key, token) {
        name_token(named, key, token);
    }
    return named;
}

// The named tokens and then the nameless ones.
static json_t *list_special_tokens(json_t *named, const json_t *settings) {
    json_t *all = json_array(), *token;
    const char *name;
    json_object_foreach (named, name, token) {
        json_array_append(all, token);
    }
    json_t *extra = json_object_get(settings, EXTRA);
    json_array_extend(all, extra ? extra : json_object_get(settings, ADDITIONAL));
    return all;
}

// added_tokens.json and then tokenizer.json, as an object with the ids for keys.
static json_t *number_older_tokens(json_t *older, const json_t *listed, const json_t *special) {
    json_t *numbered = json_object(), *id;
    char key[32];
    const char *text;
    json_object_foreach (older, text, id) {
        snprintf(key, sizeof key, "%lld", (long long)json_integer_value(id));
        json_object_set_new(numbered, key,
                            json_pack("{s:s,s:b}", "content", text, "special",
                                      is_among(special, json_array_size(special), text)));
    }
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *token = json_array_get(listed, i);
        id = json_object_get(token, "id");
        snprintf(key, sizeof key, "%lld", (long long)json_integer_value(id));
        json_object_set(numbered, key, token);
    }
    return numbered;
}

struct numbered_token {
    long long id;
    json_t *token;
};

static int by_id(const void *first, const void *second) {
    const struct numbered_token *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static bool add_in_order(json_t *added, json_t *numbered, epu_error *error) {
    struct numbered_token *sorted = llm_allocate(json_object_size(numbered), sizeof *sorted, error);
    if (!sorted)
        return false;
    size_t count = 0;
    const char *key;
    json_t *token;
    json_object_foreach (numbered, key, token) {
        sorted[count++] = (struct numbered_token){strtoll(key, NULL, 10), token};
    }
    qsort(sorted, count, sizeof *sorted, by_id);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(added, json_copy(sorted[i].token));
    free(sorted);
    return true;
}

static bool repeats_earlier(const json_t *list, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (json_equal(json_array_get(list, i), json_array_get(list, index)))
            return true;
    return false;
}

// A special token that is there already keeps its flags.
static void add_special_tokens(json_t *added, const json_t *special) {
    size_t known = json_array_size(added);
    for (size_t i = 0; i < json_array_size(special); i++) {
        json_t *token = json_array_get(special, i);
        if (is_among(added, known, text_of(token)) || repeats_earlier(special, i))
            continue;
        json_t *entry = json_is_object(token) ? json_copy(token) : special_token(text_of(token));
        json_object_set_new(entry, "special", json_true());
        json_array_append_new(added, entry);
    }
}

// A token with a name is special, whatever its flag says. Each name is left with the text alone.
static void mark_named_tokens(json_t *added, size_t first, json_t *named) {
    const char *name;
    json_t *token;
    json_object_foreach (named, name, token) {
        for (size_t i = first; i < json_array_size(added); i++)
            if (strcmp(text_of(json_array_get(added, i)), text_of(token)) == 0)
                json_object_set_new(json_array_get(added, i), "special", json_true());
        json_object_set_new(named, name, json_string(text_of(token)));
    }
}

static bool add_tokens(struct llm_tokenizer_folder *files, enum tokenizer_class class,
                       json_t *older, epu_error *error) {
    files->named = find_named_tokens(files->settings);
    json_t *special = list_special_tokens(files->named, files->settings);
    json_t *listed = json_object_get(files->pipeline, "added_tokens");
    json_t *numbered = json_incref(json_object_get(files->settings, "added_tokens_decoder"));
    if (!numbered)
        numbered = number_older_tokens(older, listed, special);
    json_t *added = json_array();
    if (class == AS_WRITTEN)
        json_array_extend(added, listed);
    size_t from_file = json_array_size(added);
    bool ok = add_in_order(added, numbered, error);
    add_special_tokens(added, special);
    mark_named_tokens(added, from_file, files->named);
    // Qwen2's class adds them once more, which clears their other flags.
    for (size_t i = 0; class == QWEN2 && i < json_array_size(special); i++)
        json_array_append_new(added, special_token(text_of(json_array_get(special, i))));
    json_object_set_new(files->pipeline, "added_tokens", added);
    json_decref(numbered);
    json_decref(special);
    return ok;
}

// ---- The files

static bool check_settings(const struct llm_tokenizer_folder *files, epu_error *error) {
    static const struct llm_neutral unsupported[] = {
        {"fast_tokenizer_files", 0},
        {"init_inputs", 0},
        {"sanitize_control_tokens", 0},
        {"clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output", 0},
        {0},
    };
    return llm_check_neutral(files->settings_path, files->settings, unsupported, error);
}

// These count only if tokenizer_config.json has no "added_tokens_decoder".
static bool read_older_files(const char *folder, json_t *settings, json_t **older,
                             epu_error *error) {
    char path[PATH_MAX];
    json_t *map = llm_read_optional_json(path, folder, "special_tokens_map.json", error);
    if (map) {
        merge_special_tokens_map(settings, map);
        *older = llm_read_optional_json(path, folder, "added_tokens.json", error);
    }
    json_decref(map);
    return *older != NULL;
}

static bool rebuild(struct llm_tokenizer_folder *files, const char *folder, const json_t *config,
                    epu_error *error) {
    enum tokenizer_class class = choose_class(files, config);
    if (class == UNKNOWN)
        return epu_fail(error,
                        "%s: \"tokenizer_class\" is \"%.80s\"; those supported are LlamaTokenizer, "
                        "CodeLlamaTokenizer, Qwen2Tokenizer, GPT2Tokenizer, and "
                        "PreTrainedTokenizerFast, which takes "
                        "tokenizer.json as it is",
                        folder, declared_class(files->settings, config));
    gather_own_names(files->settings);
    json_t *older = NULL;
    if (!json_object_get(files->settings, "added_tokens_decoder") &&
        !read_older_files(folder, files->settings, &older, error))
        return false;
    if (class != AS_WRITTEN)
        use_stages_of(class, files);
    add_default_tokens(class, files);
    if (class == CODE_LLAMA)
        add_code_tokens(files);
    bool ok = add_tokens(files, class, older, error);
    files->gap_mark = class == CODE_LLAMA ? llm_json_text(files->named, "fill_token") : "";
    json_decref(older);
    return ok;
}

bool llm_tokenizer_folder_read(struct llm_tokenizer_folder *files, const char *folder,
                               epu_error *error) {
    *files = (struct llm_tokenizer_folder){0};
    if (!llm_find_file(files->path, folder, "tokenizer.json"))
        return epu_fail(error, "%s: there is no tokenizer.json", folder);
    files->pipeline = llm_read_json(files->path, error);
    if (!files->pipeline)
        return false;
    files->settings =
        llm_read_optional_json(files->settings_path, folder, "tokenizer_config.json", error);
    if (!files->settings || !check_settings(files, error))
        return false;
    char path[PATH_MAX];
    json_t *config = llm_read_optional_json(path, folder, "config.json", error);
    bool ok = config && rebuild(files, folder, config, error);
    json_decref(config);
    return ok;
}

void llm_tokenizer_folder_free(struct llm_tokenizer_folder *files) {
    json_decref(files->pipeline);
    json_decref(files->settings);
    json_decref(files->named);
}
