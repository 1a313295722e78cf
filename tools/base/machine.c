// The figures of a machine as text, and the options that set them. machine_file.c has the JSON.
#include "tools/base/machine.h"

#include "isa/support/locale.h"
#include "tools/base/error.h"

#include <inttypes.h>
#include <string.h>

enum { LEAST_HZ_OR_RATE = 1000000 }; // less is taken for a forgotten unit

static const struct unit size_units[] = {
    {"KiB", 1 << 10}, {"KB", 1 << 10}, {"K", 1 << 10}, {"MiB", 1 << 20},
    {"MB", 1 << 20},  {"M", 1 << 20},  {"B", 1},       {NULL, 0},
};
static const struct unit clock_units[] = {
    {"GHz", 1e9}, {"G", 1e9}, {"MHz", 1e6}, {"M", 1e6}, {"kHz", 1e3}, {"Hz", 1}, {NULL, 0},
};
static const struct unit rate_units[] = {
    {"GB/s", 1e9}, {"GB", 1e9}, {"G", 1e9},     {"MB/s", 1e6}, {"MB", 1e6},
    {"M", 1e6},    {"B/s", 1},  {"TB/s", 1e12}, {"T", 1e12},   {NULL, 0},
};
static const struct unit *const units[] = {[ISA_MEASURE_BYTES] = size_units,
                                           [ISA_MEASURE_HZ] = clock_units,
                                           [ISA_MEASURE_RATE] = rate_units};

bool measure_parse(enum isa_measure measure, const char *text, uint64_t *value) {
    return whole_number_parse(text, units[measure], value);
}

struct number_text measure_text(enum isa_measure measure, uint64_t value) {
    struct number_text number;
    bool is_giga = value >= 1000 * LEAST_HZ_OR_RATE;
    unsigned shift = value % (1 << 20) == 0 ? 20 : value % (1 << 10) == 0 ? 10 : 0;
    if (measure == ISA_MEASURE_HZ || measure == ISA_MEASURE_RATE)
        snprintf(number.text, sizeof number.text, "%.15g%s%s",
                 (double)value / (is_giga ? 1e9 : 1e6), is_giga ? "G" : "M",
                 measure == ISA_MEASURE_HZ ? "Hz" : "B/s");
    else if (measure == ISA_MEASURE_BYTES && value && shift)
        snprintf(number.text, sizeof number.text, "%" PRIu64 "%s", value >> shift,
                 shift == 20 ? "M" : "K");
    else
        snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    return number;
}

static uint32_t bit_of(const struct isa_figure *figure) {
    return 1u << (figure - isa_figure_at(0));
}

bool machine_layer_set(struct machine_layer *layer, const struct isa_figure *figure,
                       const char *name, const char *text, epu_error *error) {
    enum isa_measure measure = figure->measure;
    bool needs_unit = measure == ISA_MEASURE_HZ || measure == ISA_MEASURE_RATE;
    uint64_t value, least = needs_unit ? LEAST_HZ_OR_RATE : figure->least;
    if (measure_parse(measure, text, &value) && value >= least &&
        isa_machine_set(&layer->values, figure, value, NULL)) {
        layer->given |= bit_of(figure);
        return true;
    }
    char kind[32] = "a whole number";
    if (figure->multiple > 1)
        snprintf(kind, sizeof kind, "a multiple of %u", figure->multiple);
    return epu_fail(error, "%s takes %s from %s to %s, not `%s`", name,
                    !figure->multiple ? "a power of two"
                    : needs_unit      ? "a value"
                                      : kind,
                    measure_text(measure, least).text, measure_text(measure, figure->greatest).text,
                    text);
}

bool machine_layer_set_base(struct machine_layer *layer, const char *name, const char *text,
                            epu_error *error) {
    layer->base = isa_machine_preset(text);
    return layer->base ||
           epu_fail(error, "%s takes nano, perform or ultra, not `%s`%s", name, text,
                    strchr(text, '.') && *name == '-' ? "; a file goes after --machine" : "");
}

static bool set_cost(struct machine_layer *layer, const char *word, epu_error *error) {
    const char *equals = strchr(word, '=');
    if (!equals)
        return epu_fail(error, "--cost takes NAME=CYCLES, such as divide=16, not `%s`", word);
    char key[96];
    snprintf(key, sizeof key, "%s%.*s", strncmp(word, "costs.", 6) == 0 ? "" : "costs.",
             (int)(equals - word), word);
    const struct isa_figure *figure = isa_figure_named(key, error);
    return (figure && machine_layer_set(layer, figure, key, equals + 1, error)) ||
           fail_in(error, "--cost");
}

// The option of a size is its key, with dashes. Returns whether it took one.
static bool size_option(struct words *words, struct machine_layer *layer, bool *is_sound,
                        epu_error *error) {
    const struct isa_figure *figure;
    for (size_t i = 0; (figure = isa_figure_at(i)) && !strchr(figure->key, '.'); i++) {
        char name[32];
        const char *value;
        snprintf(name, sizeof name, "--%s", figure->key);
        for (char *c = name; (c = strchr(c, '_'));)
            *c = '-';
        if (words_value(words, name, &value)) {
            *is_sound = machine_layer_set(layer, figure, name, value, error);
            return true;
        }
    }
    return false;
}

bool machine_option(struct words *words, struct machine_request *request) {
    const char *value;
    epu_error error;
    bool is_sound = true;
    if (words_value(words, "--target", &value))
        is_sound = machine_layer_set_base(&request->options, "--target", value, &error);
    else if (words_value(words, "--cost", &value))
        is_sound = set_cost(&request->options, value, &error);
    else if (!words_value(words, "--machine", &request->path) &&
             !size_option(words, &request->options, &is_sound, &error))
        return false;
    if (!is_sound)
        words_fail(words, "%s", error.message);
    return true;
}

struct isa_machine machine_of(const struct machine_request *request) {
    const struct machine_layer *file = &request->file, *options = &request->options;
    struct isa_machine machine = *(options->base ? options->base
                                   : file->base  ? file->base
                                                 : &isa_nano);
    const struct isa_figure *figure;
    for (size_t i = 0; (figure = isa_figure_at(i)); i++) {
        const struct machine_layer *top = options->given & bit_of(figure) ? options : file;
        if (top->given & bit_of(figure))
            isa_machine_set(&machine, figure, isa_machine_get(&top->values, figure), NULL);
    }
    return machine;
}

bool epu_machine_set_text(epu_machine *machine, const char *key, const char *value,
                          epu_error *error) {
    ISA_USE_C_LOCALE;
    const struct isa_figure *figure = isa_figure_named(key, error);
    struct machine_layer layer = {.values = *machine};
    if (!figure || !machine_layer_set(&layer, figure, key, value, error))
        return false;
    *machine = layer.values;
    return true;
}

const char *epu_machine_text(const epu_machine *machine, char *text, size_t capacity) {
    ISA_USE_C_LOCALE;
    size_t used = (size_t)snprintf(text, capacity, "%s", machine->base);
    const char *joint = " with ";
    const struct isa_figure *figure;
    for (size_t i = 0; (figure = isa_figure_at(i)) && used < capacity; i++) {
        if (!isa_machine_departs(machine, figure))
            continue;
        used +=
            (size_t)snprintf(text + used, capacity - used, "%s%s %s", joint, figure->key,
                             measure_text(figure->measure, isa_machine_get(machine, figure)).text);
        joint = ", ";
    }
    if (used >= capacity && capacity > sizeof "...")
        memcpy(text + capacity - sizeof "...", "...", sizeof "...");
    return text;
}
