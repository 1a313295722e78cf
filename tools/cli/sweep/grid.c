// The keys of a sweep, and which of their values a point has.
#include "tools/base/error.h"
#include "tools/cli/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

static const char argument_prefix[] = "arg."; // for one that has the name of a machine's key

static char *trimmed(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

// Commas inside brackets belong to a tensor's list.
static bool split_values(struct sweep_key *key, char *text, epu_error *error) {
    if (!(key->values = calloc(strlen(text) + 1, sizeof *key->values)))
        return fail_no_memory(error);
    int depth = 0;
    for (char *c = text, *start = text; start; c++) {
        depth += (*c == '[') - (*c == ']');
        if (*c && (*c != ',' || depth > 0))
            continue;
        char *next = *c ? c + 1 : NULL;
        *c = '\0';
        key->values[key->count] = trimmed(start);
        if (!*key->values[key->count++])
            return epu_fail(error, "--vary %s has an empty value", key->name);
        start = next;
    }
    return true;
}

static bool classify(struct sweep_key *key, epu_error *error) {
    const char *name = key->name;
    key->kind = isa_figure_named(name, error)                      ? SWEEP_FIGURE
                : !strcmp(name, "target") || !strcmp(name, "base") ? SWEEP_TARGET
                : !strcmp(name, "machine")                         ? SWEEP_MACHINE
                                                                   : SWEEP_ARGUMENT;
    bool has_prefix = strncmp(name, argument_prefix, strlen(argument_prefix)) == 0;
    key->argument = has_prefix ? name + strlen(argument_prefix) : name;
    return key->kind != SWEEP_ARGUMENT || strncmp(name, "costs.", 6) != 0 ||
           fail_in(error, "--vary");
}

bool sweep_add_key(struct sweep *sweep, const char *word, epu_error *error) {
    if (sweep->key_count == SWEEP_MAX_KEYS)
        return epu_fail(error, "more than the limit of %d keys are varied", SWEEP_MAX_KEYS);
    if (!strchr(word, '=') || *word == '=')
        return epu_fail(error, "--vary takes KEY=A,B,C, such as cores=1,2,4, not `%s`", word);
    struct sweep_key *key = &sweep->keys[sweep->key_count++];
    if (!(key->name = strdup(word)))
        return fail_no_memory(error);
    char *values = strchr(key->name, '=');
    *values++ = '\0';
    for (const struct sweep_key *earlier = sweep->keys; earlier < key; earlier++)
        if (strcmp(earlier->name, key->name) == 0)
            return epu_fail(error, "`%s` is varied twice", key->name);
    if (!classify(key, error) || !split_values(key, values, error))
        return false;
    sweep->point_count = (sweep->point_count ? sweep->point_count : 1) * key->count;
    return sweep->point_count <= SWEEP_MAX_POINTS ||
           epu_fail(error, "the sweep has more than the limit of %s points",
                    grouped_text(SWEEP_MAX_POINTS).text);
}

static bool read_machines(struct sweep_key *key, epu_error *error) {
    if (!(key->files = calloc(key->count, sizeof *key->files)))
        return fail_no_memory(error);
    for (size_t i = 0; i < key->count; i++) {
        struct machine_request request = {.file.base = isa_machine_preset(key->values[i])};
        request.path = request.file.base ? NULL : key->values[i];
        if (!machine_read_file(&request, error))
            return false;
        key->files[i] = request.file;
    }
    return true;
}

bool sweep_prepare(struct sweep *sweep, epu_error *error) {
    for (struct sweep_key *key = sweep->keys; key < sweep->keys + sweep->key_count; key++)
        if (key->kind == SWEEP_MACHINE && !read_machines(key, error))
            return false;
    sweep->points = calloc(sweep->point_count, sizeof *sweep->points);
    return sweep->points || fail_no_memory(error);
}

void sweep_free(struct sweep *sweep) {
    for (struct sweep_key *key = sweep->keys; key < sweep->keys + sweep->key_count; key++) {
        free(key->name);
        free(key->values);
        free(key->files);
    }
    for (size_t i = 0; sweep->points && i < sweep->point_count; i++)
        free(sweep->points[i].failure);
    free(sweep->points);
    free(sweep->kernel_name);
}

static size_t value_index(const struct sweep *sweep, size_t point, const struct sweep_key *key) {
    for (const struct sweep_key *later = key + 1; later < sweep->keys + sweep->key_count; later++)
        point /= later->count;
    return point % key->count;
}

const char *sweep_setting(const struct sweep *sweep, size_t point, const struct sweep_key *key) {
    return key->values[value_index(sweep, point, key)];
}

void sweep_describe(const struct sweep *sweep, size_t point, struct isa_buffer *text) {
    for (const struct sweep_key *key = sweep->keys; key < sweep->keys + sweep->key_count; key++)
        isa_buffer_printf(text, "%s%s=%s", key > sweep->keys ? " " : "", key->name,
                          sweep_setting(sweep, point, key));
}

bool sweep_machine(const struct sweep *sweep, size_t point, struct machine_request request,
                   struct isa_machine *machine, epu_error *error) {
    for (const struct sweep_key *key = sweep->keys; key < sweep->keys + sweep->key_count; key++) {
        const char *setting = sweep_setting(sweep, point, key);
        if (key->kind == SWEEP_MACHINE)
            request.file = key->files[value_index(sweep, point, key)];
        if (key->kind == SWEEP_TARGET &&
            !machine_layer_set_base(&request.options, key->name, setting, error))
            return false;
        if (key->kind == SWEEP_FIGURE &&
            !machine_layer_set(&request.options, isa_figure_named(key->name, NULL), key->name,
                               setting, error))
            return false;
    }
    *machine = machine_of(&request);
    return true;
}
