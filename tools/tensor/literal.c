// Tensors written on the command line: JSON lists, and generators such as "random:4x8:seed=2".
#include "tools/base/error.h"
#include "tools/base/random.h"
#include "tools/tensor/tensor.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum pattern { RANDOM, RAMP, FILL, ZEROS, PATTERNS };
enum setting { SEED, MIN, MAX, START, STEP, VALUE, SETTINGS };

static const struct {
    const char *name, *settings_text;
    unsigned settings;
} patterns[PATTERNS] = {
    [RANDOM] = {"random:", "seed=, min= and max=", 1 << SEED | 1 << MIN | 1 << MAX},
    [RAMP] = {"ramp:", "start= and step=", 1 << START | 1 << STEP},
    [FILL] = {"fill:", "value=", 1 << VALUE},
    [ZEROS] = {"zeros:", "only a shape", 0},
};

static const char *const setting_names[SETTINGS] = {
    "seed=", "min=", "max=", "start=", "step=", "value="};

static bool copy_list(const json_t *list, uint32_t depth, struct array *array, size_t *next) {
    if (depth == array->rank)
        return json_is_number(list) && array_set(array, (*next)++, json_number_value(list));
    if (!json_is_array(list) || json_array_size(list) != array->shape[depth])
        return false;
    for (size_t i = 0; i < array->shape[depth]; i++)
        if (!copy_list(json_array_get(list, i), depth + 1, array, next))
            return false;
    return true;
}

// As float64.
static bool parse_list(const char *text, struct array *array, epu_error *error) {
    *array = (struct array){.kind = ARRAY_FLOAT, .item_bytes = sizeof(double)};
    json_error_t cause;
    json_t *list = json_loads(text, 0, &cause);
    if (!list)
        return epu_fail(error, "bad list: %s", cause.text);
    for (const json_t *inner = list; json_is_array(inner) && array->rank < EPU_MAX_RANK;
         inner = json_array_get(inner, 0))
        array->shape[array->rank++] = (uint32_t)json_array_size(inner);
    bool parsed = array_allocate(array, error) &&
                  (copy_list(list, 0, array, &(size_t){0}) ||
                   epu_fail(error, "bad list: it must hold numbers, in rows of equal length"));
    json_decref(list);
    if (!parsed)
        array_free(array);
    return parsed;
}

static enum pattern pattern_of(const char *value) {
    enum pattern pattern = 0;
    while (pattern < PATTERNS &&
           strncmp(value, patterns[pattern].name, strlen(patterns[pattern].name)) != 0)
        pattern++;
    return pattern;
}

// Each of these moves `text` to the next colon or the end.
static bool parse_shape(const char **text, struct array *array, epu_error *error) {
    for (array->rank = 0; array->rank < EPU_MAX_RANK && isdigit((unsigned char)**text); ++*text) {
        unsigned long long size = strtoull(*text, (char **)text, 10);
        if (size > UINT32_MAX)
            break;
        array->shape[array->rank++] = (uint32_t)size;
        if (**text == ':' || !**text)
            return true;
        if (**text != 'x')
            break;
    }
    return epu_fail(error, "a generator starts with a shape, as in random:4x8");
}

static bool parse_setting(const char **text, enum pattern pattern, double settings[SETTINGS],
                          epu_error *error) {
    const char *start = *text;
    for (enum setting setting = 0; setting < SETTINGS; setting++) {
        size_t length = strlen(setting_names[setting]);
        if (!(patterns[pattern].settings >> setting & 1) ||
            strncmp(start, setting_names[setting], length) != 0)
            continue;
        settings[setting] = strtod(start + length, (char **)text);
        return (*text > start + length && (**text == ':' || !**text)) ||
               epu_fail(error, "%s needs a number", setting_names[setting]);
    }
    return epu_fail(error, "unknown setting `%.*s`; %s takes %s", (int)strcspn(start, ":"), start,
                    patterns[pattern].name, patterns[pattern].settings_text);
}

static bool is_whole(double value) {
    return fabs(value) <= 0x1p53 && value == rint(value);
}

static bool check_random(const double settings[SETTINGS], bool is_real, epu_error *error) {
    if (!is_whole(settings[SEED]) || settings[SEED] < 0)
        return epu_fail(error, "seed= needs a whole number that is not negative");
    if (!is_real && (!is_whole(settings[MIN]) || !is_whole(settings[MAX])))
        return epu_fail(error, "min= and max= need whole numbers for a tensor of integers");
    return settings[MIN] <= settings[MAX] || epu_fail(error, "min= is greater than max=");
}

// Setting the first element to both ends tests their range once for all.
static bool generate_integers(const double settings[SETTINGS], struct array *array,
                              epu_error *error) {
    if (!array_set(array, 0, settings[MIN]) || !array_set(array, 0, settings[MAX]))
        return epu_fail(error, "min= and max= must fit %c%u", array->kind, 8 * array->item_bytes);
    uint64_t state = (uint64_t)settings[SEED];
    const int64_t least = (int64_t)settings[MIN], greatest = (int64_t)settings[MAX];
    for (size_t first = 0, total = array_elements(array); first < total; first += ARRAY_RUN) {
        double values[ARRAY_RUN];
        size_t count = total - first < ARRAY_RUN ? total - first : ARRAY_RUN;
        for (size_t i = 0; i < count; i++)
            values[i] = (double)splitmix_between(&state, least, greatest);
        array_set_run(array, first, count, values);
    }
    return true;
}

static double element_of(enum pattern pattern, const double settings[SETTINGS], size_t index,
                         uint64_t *state) {
    if (pattern == RANDOM)
        return fma(settings[MAX] - settings[MIN], splitmix_unit(state), settings[MIN]);
    return pattern == RAMP ? fma(settings[STEP], (double)index, settings[START]) : settings[VALUE];
}

static bool generate(enum pattern pattern, const double settings[SETTINGS], struct array *array,
                     epu_error *error) {
    if (pattern == RANDOM && array->kind != ARRAY_FLOAT)
        return generate_integers(settings, array, error);
    uint64_t state = (uint64_t)settings[SEED];
    for (size_t first = 0, total = array_elements(array); first < total; first += ARRAY_RUN) {
        double values[ARRAY_RUN];
        size_t count = total - first < ARRAY_RUN ? total - first : ARRAY_RUN;
        for (size_t i = 0; i < count; i++)
            values[i] = element_of(pattern, settings, first + i, &state);
        size_t done = array_set_run(array, first, count, values);
        if (done < count)
            return epu_fail(error, "element %s would be %g, which does not fit %c%u",
                            array_index_text(array, first + done).text, values[done], array->kind,
                            8 * array->item_bytes);
    }
    return true;
}

static bool parse_generator(const char *text, const epu_layout *layout, struct array *array,
                            epu_error *error) {
    *array = array_of_layout(layout);
    if (layout->type == EPU_FX)
        *array = (struct array){.kind = ARRAY_FLOAT, .item_bytes = sizeof(double)};
    bool is_real = array->kind == ARRAY_FLOAT;
    double span = ldexp(1, 8 * (int)array->item_bytes);
    double least = is_real ? -1 : array->kind == ARRAY_SIGNED ? -span / 2 : 0;
    double settings[SETTINGS] = {
        [SEED] = 1, [MIN] = least, [MAX] = is_real ? 1 : least + span - 1, [STEP] = 1};

    enum pattern pattern = pattern_of(text);
    text += strlen(patterns[pattern].name);
    if (!parse_shape(&text, array, error))
        return false;
    while (*text++ == ':')
        if (!parse_setting(&text, pattern, settings, error))
            return false;
    return check_random(settings, is_real, error) && array_allocate(array, error) &&
           (pattern == ZEROS || generate(pattern, settings, array, error));
}

// A file's name may start as a literal does. What is well formed stays a literal, so that a command
// means the same in every folder.
bool tensor_is_literal(const char *value) {
    if ((value[0] != '[' && pattern_of(value) == PATTERNS) || tensor_has_file_ending(value))
        return false;
    if (access(value, F_OK) != 0)
        return true;
    struct array array;
    bool is_well_formed = tensor_parse_literal(value, &(epu_layout){.type = EPU_FX}, &array, NULL);
    array_free(&array);
    return is_well_formed;
}

bool tensor_parse_literal(const char *value, const epu_layout *layout, struct array *array,
                          epu_error *error) {
    if (value[0] == '[')
        return parse_list(value, array, error);
    if (parse_generator(value, layout, array, error))
        return true;
    array_free(array);
    return false;
}
