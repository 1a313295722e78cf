// A chat template is a Jinja program, but for one turn the common ones come to a few fixed
// strings. So the template is not run: it is recognised by a marker that it holds.
#include "kernels/llm/text/chat.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEMPLATE_BYTES = 1 << 20 };

static const struct format {
    const char *marker, *start, *before_system, *after_system, *before_user, *after_user;
} formats[] = {
    {"<|im_start|>", "", "<|im_start|>system\n", "<|im_end|>\n", "<|im_start|>user\n",
     "<|im_end|>\n<|im_start|>assistant\n"},
    {"<|start_header_id|>", "<|begin_of_text|>", "<|start_header_id|>system<|end_header_id|>\n\n",
     "<|eot_id|>", "<|start_header_id|>user<|end_header_id|>\n\n",
     "<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n"},
    {"<｜User｜>", "<｜begin▁of▁sentence｜>", "", "", "<｜User｜>", "<｜Assistant｜><think>\n"},
    {"<|user|>", "", "<|system|>\n", "</s>\n", "<|user|>\n", "</s>\n<|assistant|>\n"},
    {"[INST]", "<s>[INST] ", "<<SYS>>\n", "\n<</SYS>>\n\n", "", " [/INST]"},
};

// The template is a string, or a list of named ones.
static const char *default_template(const json_t *config) {
    json_t *list = json_object_get(config, "chat_template");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(llm_json_text(json_array_get(list, i), "name"), "default") == 0)
            return llm_json_text(json_array_get(list, i), "template");
    return llm_json_text(config, "chat_template");
}

// As Jinja does.
static void drop_carriage_returns(char *text) {
    char *to = text;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *to++ = *text;
    *to = '\0';
}

static bool read_template(const char *folder, char path[PATH_MAX], char **template,
                          epu_error *error) {
    size_t size;
    if (llm_find_file(path, folder, "chat_template.jinja")) {
        *template = epu_read_text(path, MAX_TEMPLATE_BYTES, &size, error);
        if (*template)
            drop_carriage_returns(*template);
        return *template != NULL;
    }
    if (!llm_find_file(path, folder, "tokenizer_config.json"))
        return true;
    json_t *config = llm_read_json(path, error);
    if (!config)
        return false;
    *template = strdup(default_template(config));
    json_decref(config);
    return *template || epu_fail(error, "out of memory");
}

// The system message that a ChatML template spells out whole, or NULL. Cuts the template short.
static const char *take_default_system(char *template) {
    static const char opening[] = "<|im_start|>system";
    for (char *at = template; (at = strstr(at, opening));) {
        at += strlen(opening);
        at += *at == '\n' ? 1 : strncmp(at, "\\n", 2) == 0 ? 2 : 0;
        char *end = at + strcspn(at, "'\"{<");
        if (end > at && strncmp(end, "<|im_end|>", strlen("<|im_end|>")) == 0) {
            *end = '\0';
            return at;
        }
    }
    return NULL;
}

static bool write_turn(const char *path, char *template, const char *system, const char *prompt,
                       char **turn, epu_error *error) {
    const struct format *format = formats, *end = formats + LLM_COUNT(formats);
    while (format < end && !strstr(template, format->marker))
        format++;
    if (format == end)
        return epu_fail(error,
                        "%s: the chat template is of no format known here; write the turn out "
                        "in --prompt and add --raw",
                        path);
    if (!system)
        system = take_default_system(template);
    if (asprintf(turn, "%s%s%s%s%s%s%s", format->start, system ? format->before_system : "",
                 system ? system : "", system ? format->after_system : "", format->before_user,
                 prompt, format->after_user) >= 0)
        return true;
    *turn = NULL;
    return epu_fail(error, "out of memory");
}

bool llm_chat_turn(const char *folder, const char *system, const char *prompt, char **turn,
                   epu_error *error) {
    char path[PATH_MAX], *template = NULL;
    *turn = NULL;
    bool ok = read_template(folder, path, &template, error);
    if (ok && template && *template)
        ok = write_turn(path, template, system, prompt, turn, error);
    else if (ok && system)
        ok =
            epu_fail(error, "%s: the model has no chat template, so --system has no place", folder);
    free(template);
    return ok;
}

// "eos_token_id" is one id or a list.
static bool add_stops(const json_t *ids, struct llm_tokens *stops, epu_error *error) {
    if (json_is_number(ids) && json_number_value(ids) >= 0 &&
        json_number_value(ids) <= LLM_MAX_TOKEN_ID)
        return llm_tokens_add(stops, (int32_t)json_number_value(ids), error);
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (!add_stops(json_array_get(ids, i), stops, error))
            return false;
    return true;
}

bool llm_stop_tokens(const char *folder, struct llm_tokens *stops, epu_error *error) {
    static const char *const files[] = {"config.json", "generation_config.json"};
    bool ok = true;
    for (size_t i = 0; ok && i < LLM_COUNT(files); i++) {
        char path[PATH_MAX];
        if (!llm_find_file(path, folder, files[i]))
            continue;
        json_t *config = llm_read_json(path, error);
        ok = config && add_stops(json_object_get(config, "eos_token_id"), stops, error);
        json_decref(config);
    }
    return ok;
}
