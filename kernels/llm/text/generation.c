// The settings are generation_config.json's alone, or config.json's if there is no such file.
#include "kernels/llm/text/generation.h"

#include <math.h>
#include <string.h>

static const struct llm_neutral unsupported[] = {
    {"num_beams", 1},
    {"num_return_sequences", 1},
    {"penalty_alpha", 0},
    {"dola_layers", NAN},
    {"guidance_scale", 1},
    {"constraints", 0},
    {"force_words_ids", 0},
    {"sequence_bias", 0},
    {"encoder_repetition_penalty", 1},
    {"encoder_no_repeat_ngram_size", 0},
    {"forced_bos_token_id", NAN},
    {"forced_eos_token_id", NAN},
    {"exponential_decay_length_penalty", 0},
    {"stop_strings", 0},
    {"max_time", NAN},
    {"token_healing", 0},
    {"watermarking_config", NAN},
    {0},
};

static const struct llm_neutral unsupported_in_sampling[] = {
    {"typical_p", 1}, {"top_h", NAN}, {"epsilon_cutoff", 0}, {"eta_cutoff", 0}, {0},
};

struct reader {
    const char *path;
    json_t *root;
    epu_error *error;
};

static bool is_id(const json_t *id) {
    return json_is_integer(id) && json_integer_value(id) <= LLM_MAX_TOKEN_ID;
}

// An id, or lists of them nested at most `depth` deep.
static bool are_ids(const json_t *ids, int depth) {
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (!depth || !are_ids(json_array_get(ids, i), depth - 1))
            return false;
    return is_id(ids) || (depth && json_is_array(ids));
}

static bool read_ids(const struct reader *reader, const char *key, int depth, json_t **ids) {
    *ids = llm_json_get(reader->root, key);
    return !*ids || are_ids(*ids, depth) ||
           llm_refuse(reader->path, key, *ids, "it must hold token ids", reader->error);
}

static bool read_real(const struct reader *reader, const char *key, double least, double greatest,
                      double *number) {
    json_t *value = llm_json_get(reader->root, key);
    if (!value)
        return true;
    *number = json_number_value(value);
    if (json_is_number(value) && *number >= least && *number <= greatest)
        return true;
    char reason[80];
    snprintf(reason, sizeof reason, "it must be a number from %g to %g", least, greatest);
    return llm_refuse(reader->path, key, value, reason, reader->error);
}

static bool read_count(const struct reader *reader, const char *key, uint32_t *count) {
    json_t *value = llm_json_get(reader->root, key);
    double number = json_number_value(value);
    *count = (uint32_t)fmin(fmax(number, 0), INT32_MAX);
    return !value || (json_is_number(value) && number == floor(number)) ||
           llm_refuse(reader->path, key, value, "it must be a whole number", reader->error);
}

static bool read_sampling(const struct reader *reader, struct llm_generation *generation) {
    return llm_check_neutral(reader->path, reader->root, unsupported_in_sampling, reader->error) &&
           read_count(reader, "top_k", &generation->top_k) &&
           read_real(reader, "top_p", 0, 1, &generation->top_p) &&
           read_real(reader, "min_p", 0, 1, &generation->min_p);
}

static bool read_rules(const struct reader *reader, struct llm_generation *generation) {
    json_t *cache = json_object_get(reader->root, "cache_implementation");
    if (llm_json_is(cache, "quantized"))
        return llm_refuse(reader->path, "cache_implementation", cache, "that is not supported",
                          reader->error);
    // A count of new tokens takes the place of the count that includes the prompt.
    bool least_is_new = llm_json_get(reader->root, "min_new_tokens");
    return llm_check_neutral(reader->path, reader->root, unsupported, reader->error) &&
           read_ids(reader, "eos_token_id", 1, &generation->stops) &&
           read_ids(reader, "suppress_tokens", 1, &generation->suppressed) &&
           read_ids(reader, "begin_suppress_tokens", 1, &generation->suppressed_first) &&
           read_ids(reader, "bad_words_ids", 2, &generation->bad_words) &&
           read_real(reader, "repetition_penalty", 0.01, 100, &generation->repetition_penalty) &&
           read_count(reader, "no_repeat_ngram_size", &generation->no_repeat) &&
           read_count(reader, "min_new_tokens", &generation->least_new) &&
           (least_is_new || read_count(reader, "min_length", &generation->least_in_all)) &&
           read_count(reader, "max_new_tokens", &generation->most_new) &&
           read_count(reader, "max_length", &generation->most_in_all);
}

bool llm_generation_read(struct llm_generation *generation, const char *folder, bool sampling,
                         epu_error *error) {
    *generation = (struct llm_generation){.repetition_penalty = 1, .top_p = 1};
    if (!llm_find_file(generation->path, folder, "generation_config.json"))
        llm_find_file(generation->path, folder, "config.json");
    generation->settings = llm_read_json(generation->path, error);
    struct reader reader = {generation->path, generation->settings, error};
    json_t *temperature = llm_json_get(reader.root, "temperature");
    generation->samples = llm_json_flag(reader.root, "do_sample", false);
    generation->temperature = temperature ? json_number_value(temperature) : 1;
    return reader.root && read_rules(&reader, generation) &&
           (!sampling || read_sampling(&reader, generation));
}

void llm_generation_free(struct llm_generation *generation) {
    json_decref(generation->settings);
}

static size_t count_ids(const json_t *ids) {
    return json_is_integer(ids) ? 1 : json_array_size(ids);
}

static json_int_t id_at(const json_t *ids, size_t index) {
    return json_integer_value(json_is_integer(ids) ? ids : json_array_get(ids, index));
}

bool llm_generation_stops_at(const struct llm_generation *generation, int32_t token) {
    for (size_t i = 0; i < count_ids(generation->stops); i++)
        if (id_at(generation->stops, i) == token)
            return true;
    return false;
}

uint32_t llm_generation_limit(const struct llm_generation *generation, uint32_t prompt) {
    if (generation->most_new)
        return generation->most_new;
    return generation->most_in_all > prompt ? generation->most_in_all - prompt : UINT32_MAX;
}

struct scores {
    float *values;
    uint32_t count;
};

static void forbid(struct scores scores, json_int_t id) {
    if (id >= 0 && id < scores.count)
        scores.values[id] = -INFINITY;
}

static void forbid_all(struct scores scores, const json_t *ids) {
    for (size_t i = 0; i < count_ids(ids); i++)
        forbid(scores, id_at(ids, i));
}

static void forbid_repeats(struct scores scores, const struct llm_tokens *text, size_t run) {
    for (size_t start = 0; run && start + run <= text->count; start++)
        if (memcmp(text->ids + start, text->ids + text->count - (run - 1),
                   (run - 1) * sizeof *text->ids) == 0)
            forbid(scores, text->ids[start + run - 1]);
}

// Forbids the word's last token where the text ends in the others. A stop token is no bad word.
static void forbid_word(const struct llm_generation *generation, struct scores scores,
                        const struct llm_tokens *text, const json_t *word) {
    size_t length = count_ids(word);
    if (!length || length > text->count ||
        (length == 1 && llm_generation_stops_at(generation, (int32_t)id_at(word, 0))))
        return;
    for (size_t i = 0; i + 1 < length; i++)
        if (id_at(word, i) != text->ids[text->count - (length - 1) + i])
            return;
    forbid(scores, id_at(word, length - 1));
}

void llm_generation_adjust(const struct llm_generation *generation, const struct llm_tokens *text,
                           size_t prompt, const float *logits, uint32_t count, float *adjusted) {
    memcpy(adjusted, logits, count * sizeof *logits);
    float penalty = (float)generation->repetition_penalty;
    for (const int32_t *id = text->ids; id < text->ids + text->count; id++)
        adjusted[*id] = logits[*id] < 0 ? logits[*id] * penalty : logits[*id] / penalty;

    struct scores scores = {adjusted, count};
    forbid_repeats(scores, text, generation->no_repeat);
    for (size_t i = 0; i < json_array_size(generation->bad_words); i++)
        forbid_word(generation, scores, text, json_array_get(generation->bad_words, i));
    if (text->count - prompt < generation->least_new || text->count < generation->least_in_all)
        forbid_all(scores, generation->stops);
    forbid_all(scores, generation->suppressed);
    if (text->count == prompt)
        forbid_all(scores, generation->suppressed_first);
}
