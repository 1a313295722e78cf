// Machine files: JSON with a `base`, sizes, and `costs`.
#include "isa/support/locale.h"
#include "isa/support/spelling.h"
#include "tools/base/error.h"
#include "tools/base/machine.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20 };

static const char costs_prefix[] = "costs.";

static const struct isa_figure *find_figure(const char *key, epu_error *error) {
    const struct isa_figure *figure = isa_figure_named(key, NULL);
    if (figure)
        return figure;
    struct isa_nearest nearest = {.word = key};
    isa_nearest_consider(&nearest, "base");
    if (!strchr(key, '.'))
        isa_nearest_consider(&nearest, "costs");
    for (size_t i = 0; isa_figure_at(i); i++)
        isa_nearest_consider(&nearest, isa_figure_at(i)->key);
    epu_error_set(error, "unknown key `%s`; the nearest is `%s`", key,
                  strcmp(key, "target") == 0 ? "base" : nearest.name);
    return NULL;
}

// Numbers and strings go the same way, so that 16, 16.0, 1.6e1 and "16" are all one.
static bool take_value(struct machine_layer *layer, const char *key, const json_t *value,
                       epu_error *error) {
    bool is_base = strcmp(key, "base") == 0;
    const struct isa_figure *figure = is_base ? NULL : find_figure(key, error);
    if (!is_base && !figure)
        return false;
    struct isa_buffer text = {0};
    if (json_is_string(value))
        isa_buffer_printf(&text, "%s", json_string_value(value));
    else
        json_append(&text, value, JSON_REAL_PRECISION(15));
    bool is_taken = text.failed ? fail_no_memory(error)
                    : is_base   ? machine_layer_set_base(layer, key, text.data, error)
                                : machine_layer_set(layer, figure, key, text.data, error);
    isa_buffer_free(&text);
    return is_taken;
}

static bool take_costs(struct machine_layer *layer, json_t *costs, epu_error *error) {
    if (!json_is_object(costs))
        return epu_fail(error, "costs takes an object, such as {\"divide\": 16}");
    const char *name;
    json_t *value;
    json_object_foreach (costs, name, value) {
        char key[96];
        snprintf(key, sizeof key, "%s%s", costs_prefix, name);
        if (!take_value(layer, key, value, error))
            return false;
    }
    return true;
}

static bool take_keys(struct machine_layer *layer, json_t *file, epu_error *error) {
    if (!json_is_object(file))
        return epu_fail(error, "expected an object, such as {\"base\": \"nano\", \"side\": 16}");
    const char *key;
    json_t *value;
    json_object_foreach (file, key, value) {
        if (!(strcmp(key, "costs") == 0 ? take_costs(layer, value, error)
                                        : take_value(layer, key, value, error)))
            return false;
    }
    return true;
}

// Jansson quotes the token at fault, which does not help if it looks right or cannot be seen.
static const char *likely_cause(const char *text, const json_error_t *fault) {
    static const char *const causes[][2] = {
        {"\xe2\x80\x9c", "; that is a curly quote, and JSON needs straight ones"},
        {"\xe2\x80\x9d", "; that is a curly quote, and JSON needs straight ones"},
        {"\xc2\xa0", "; that is a no-break space"},
        {"'", "; JSON needs double quotes"},
        {"/", "; JSON has no comments"},
        {"#", "; JSON has no comments"},
    };
    size_t end = (size_t)fault->position;
    for (size_t i = 0; i < ISA_COUNT(causes); i++) {
        size_t length = strlen(causes[i][0]);
        if (end >= length && memcmp(text + end - length, causes[i][0], length) == 0)
            return causes[i][1];
    }
    bool closes = end && text[end - 1] == '}';
    while (closes && --end && strchr(" \t\r\n", text[end - 1]))
        continue;
    return closes && end && text[end - 1] == ',' ? "; JSON has no comma after the last key" : "";
}

static bool parse(struct machine_layer *layer, const char *text, size_t size, const char *name,
                  epu_error *error) {
    json_error_t fault;
    json_t *file = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (!file)
        return epu_fail(error, "%s:%d:%d: %s%s", name, fault.line, fault.column, fault.text,
                        likely_cause(text, &fault));
    *layer = (struct machine_layer){0};
    bool is_sound = take_keys(layer, file, error) || fail_in(error, "%s", name);
    json_decref(file);
    return is_sound;
}

bool machine_read_file(struct machine_request *request, epu_error *error) {
    if (!request->path)
        return true;
    size_t size;
    char *text = epu_read_text(request->path, MAX_FILE_BYTES, &size, error);
    if (!text && error && isa_machine_preset(request->path))
        epu_error_set(error, "%s; a preset goes after --target", error->message);
    bool is_read = text && parse(&request->file, text, size, request->path, error);
    free(text);
    return is_read;
}

static epu_machine *new_machine(const struct machine_request *request, const char *name,
                                epu_error *error) {
    struct isa_machine described = machine_of(request);
    if (!isa_machine_check(&described, error)) {
        error_prefix(error, "%s", name);
        return NULL;
    }
    epu_machine *machine = epu_machine_new(NULL, error);
    if (machine)
        *machine = described;
    return machine;
}

epu_machine *epu_machine_from_json(const char *text, const char *name, epu_error *error) {
    ISA_USE_C_LOCALE;
    struct machine_request request = {0};
    name = name ? name : "the machine";
    return parse(&request.file, text, strlen(text), name, error)
               ? new_machine(&request, name, error)
               : NULL;
}

epu_machine *epu_machine_from_file(const char *path, epu_error *error) {
    ISA_USE_C_LOCALE;
    struct machine_request request = {.path = path};
    return machine_read_file(&request, error) ? new_machine(&request, path, error) : NULL;
}

json_t *machine_json(const struct isa_machine *machine) {
    json_t *whole = json_pack("{ss}", "base", machine->base), *costs = json_object();
    int failures = 0;
    const struct isa_figure *figure;
    for (size_t i = 0; (figure = isa_figure_at(i)); i++) {
        const char *dot = strchr(figure->key, '.');
        failures |= json_object_set_new(dot ? costs : whole, dot ? dot + 1 : figure->key,
                                        json_integer((json_int_t)isa_machine_get(machine, figure)));
    }
    if ((json_object_set_new(whole, "costs", costs) | failures) == 0)
        return whole;
    json_decref(whole);
    return NULL;
}

char *epu_machine_json(const epu_machine *machine) {
    json_t *whole = machine_json(machine);
    char *text = json_dumps(whole, JSON_INDENT(2));
    json_decref(whole);
    return text;
}
