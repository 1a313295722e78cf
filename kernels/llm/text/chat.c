// Finds a folder's chat template, and gives it the variables that `transformers` does. Templates in
// files of their own take the place of any in tokenizer_config.json.
#include "kernels/llm/text/chat.h"

#include "kernels/llm/text/template.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define NAMED_TEMPLATES "additional_chat_templates"

enum { MAX_TEMPLATE_BYTES = 1 << 20 };

static json_t *read_template_file(const char *path, epu_error *error) {
    size_t size;
    char *text = epu_read_text(path, MAX_TEMPLATE_BYTES, &size, error);
    json_t *source =
        text && llm_check_utf8(path, text, size, error) ? json_stringn(text, size) : NULL;
    free(text);
    return source;
}

static bool holds_templates(const char *path) {
    DIR *folder = opendir(path);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = fnmatch("*.jinja", entry->d_name, 0) == 0;
    if (folder)
        closedir(folder);
    return found;
}

// The setting is one template, or a list or an object of named ones.
static json_t *default_among(json_t *setting) {
    json_t *found = json_is_object(setting) ? json_object_get(setting, "default") : setting;
    for (size_t i = 0; i < json_array_size(setting); i++)
        if (llm_json_is(json_object_get(json_array_get(setting, i), "name"), "default"))
            found = json_object_get(json_array_get(setting, i), "template");
    return json_is_string(found) ? found : NULL;
}

// Leaves `*source` NULL if there is none.
static bool find_template(const char *folder, const struct llm_tokenizer_folder *files,
                          char path[PATH_MAX], json_t **source, epu_error *error) {
    if (llm_find_file(path, folder, NAMED_TEMPLATES "/default.jinja") ||
        llm_find_file(path, folder, "chat_template.jinja")) {
        *source = read_template_file(path, error);
        return *source != NULL;
    }
    if (llm_find_file(path, folder, NAMED_TEMPLATES) && holds_templates(path))
        return epu_fail(error, "%s: there are named chat templates, but no default one", path);
    snprintf(path, PATH_MAX, "%s", files->settings_path);
    json_t *setting = llm_json_get(files->settings, "chat_template");
    *source = json_incref(default_among(setting));
    return *source || !setting ||
           llm_refuse(path, "chat_template", setting,
                      "it must be a template, or hold one named \"default\"", error);
}

static json_t *message(const char *role, const char *content) {
    return content ? json_pack("{s:s,s:s}", "role", role, "content", content) : NULL;
}

static json_t *run(const char *path, json_t *source, json_t *named, const char *system,
                   const char *prompt, epu_error *error) {
    json_t *variables =
        json_pack("{s:[o*,o],s:b,s:n,s:n}", "messages", message("system", system),
                  message("user", prompt), "add_generation_prompt", true, "tools", "documents");
    json_object_update_missing(variables, named);
    json_t *turn = llm_template_run(path, source, variables, error);
    json_decref(variables);
    if (!turn || json_string_length(turn))
        return turn;
    json_decref(turn);
    epu_error_set(error, "%s: the chat template prints nothing; --raw does without it", path);
    return NULL;
}

bool llm_chat_turn(const char *folder, const struct llm_tokenizer_folder *files, const char *system,
                   const char *prompt, json_t **turn, epu_error *error) {
    char path[PATH_MAX];
    json_t *source = NULL;
    *turn = NULL;
    if (!find_template(folder, files, path, &source, error))
        return false;
    if (!source)
        return !system ||
               epu_fail(error, "%s: the model has no chat template, so --system has no place",
                        folder);
    *turn = run(path, source, files->named, system, prompt, error);
    json_decref(source);
    return *turn != NULL;
}
