// Checks an output against a file, a list or a checksum. Values are compared, not types, so a
// golden file may be whatever NumPy saved.
#include "tools/base/files/contents.h"
#include "tools/golden/run.h"
#include "tools/tensor/image.h"
#include "tools/tensor/tensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MAX_SHOWN_ELEMENTS = 8 };

struct comparison {
    struct run *run;
    struct directive *expect;
    struct path name;
    const char *value;
    struct tolerance tolerance;
    struct array actual, expected;
};

static bool same_shape(const struct array *a, const struct array *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

// The rule of epu_compare, for any two types.
static bool differs(const struct comparison *comparison, size_t index) {
    long double actual = array_get(&comparison->actual, index);
    long double expected = array_get(&comparison->expected, index);
    if (!isfinite(actual) || !isfinite(expected))
        return actual != expected && !(isnan(actual) && isnan(expected));
    return fabsl(actual - expected) >
           comparison->tolerance.absolute + comparison->tolerance.relative * fabsl(expected);
}

static size_t count_differences(const struct comparison *comparison, long double *largest) {
    size_t differing = 0;
    *largest = 0;
    for (size_t i = 0, count = array_elements(&comparison->actual); i < count; i++) {
        if (!differs(comparison, i))
            continue;
        differing++;
        *largest = fmaxl(*largest, fabsl(array_get(&comparison->actual, i) -
                                         array_get(&comparison->expected, i)));
    }
    return differing;
}

static bool is_match(const struct comparison *comparison) {
    return same_shape(&comparison->actual, &comparison->expected) &&
           count_differences(comparison, &(long double){0}) == 0;
}

// Pixels that differ are red, on a pale copy of the expected image.
static void draw_differences(const struct comparison *comparison, struct array *picture) {
    uint32_t channels = image_channels(&comparison->expected);
    for (size_t pixel = 0; pixel < array_elements(picture) / 3; pixel++) {
        bool is_wrong = false;
        for (uint32_t channel = 0; channel < channels; channel++)
            is_wrong |= differs(comparison, pixel * channels + channel);
        uint8_t shade = comparison->expected.data[pixel * channels + (channels >= 3)];
        memset(picture->data + 3 * pixel, is_wrong ? 0 : 160 + shade * 3 / 8, 3);
        if (is_wrong)
            picture->data[3 * pixel] = UINT8_MAX;
    }
}

static void save_image(const struct comparison *comparison, const char *kind,
                       const struct array *image) {
    struct run *run = comparison->run;
    struct path name = path_of("%s-%s-%s-%s.png", run->script->path, run->result->name,
                               comparison->name.text, kind);
    for (char *c = name.text; (c = strpbrk(c, "/ ")); c++)
        *c = '-';
    struct path path =
        path_of("%s/%s", run->options->failure_folder, name.text + strspn(name.text, ".-"));
    make_folders_for(path.text);
    epu_error error;
    epu_layout layout = {EPU_U8, 0, 3, {image->shape[0], image->shape[1], image->shape[2]}};
    run_detail(run, "%s image: %s", kind,
               epu_write_tensor(path.text, &layout, image->data, &error) ? path.text
                                                                         : error.message);
}

static void save_images(const struct comparison *comparison) {
    const struct array *actual = &comparison->actual;
    save_image(comparison, "actual", actual);
    struct array picture;
    if (image_allocate(&picture, image_width(actual), image_height(actual), 3, NULL)) {
        draw_differences(comparison, &picture);
        save_image(comparison, "difference", &picture);
    }
    array_free(&picture);
}

static void report_differences(const struct comparison *comparison) {
    struct run *run = comparison->run;
    const struct array *actual = &comparison->actual, *expected = &comparison->expected;
    const char *name = comparison->name.text;
    if (!same_shape(actual, expected)) {
        run_fail(run, comparison->expect, "`%s` has the shape %s, not %s", name,
                 array_shape_text(actual).text, array_shape_text(expected).text);
        return;
    }
    long double largest;
    size_t count = array_elements(actual), differing = count_differences(comparison, &largest);
    run_fail(run, comparison->expect, "`%s` differs in %zu of %zu elements, by up to %Lg", name,
             differing, count, largest);
    for (size_t i = 0, shown = 0; i < count && shown < MAX_SHOWN_ELEMENTS; i++) {
        if (!differs(comparison, i))
            continue;
        run_detail(run, "%s%s is %s, expected %s", name, array_index_text(actual, i).text,
                   array_value_text(actual, i).text, array_value_text(expected, i).text);
        shown++;
    }
    if (actual->is_image && expected->is_image)
        save_images(comparison);
}

static void check_checksum(struct comparison *comparison) {
    struct run *run = comparison->run;
    struct directive *expect = comparison->expect;
    const struct array *actual = &comparison->actual;
    unsigned long sum = crc32_z(0, actual->data, array_elements(actual) * actual->item_bytes);
    const char *recorded =
        expect->rewrite.size ? strchr(expect->rewrite.data, '=') + 1 : comparison->value;
    char *end;
    bool is_equal = strtoul(recorded + strlen(CHECKSUM_PREFIX), &end, 16) == sum && !*end;
    bool may_accept = run_claim(run, expect, "");
    if (!is_equal && may_accept) {
        isa_buffer_printf(&expect->rewrite, " %s=%s%08lx", comparison->name.text, CHECKSUM_PREFIX,
                          sum);
        isa_buffer_printf(&run->result->updates, "  recorded%s\n", expect->rewrite.data);
    } else if (!is_equal) {
        run_fail(run, expect, "`%s` has %s%08lx, not %s", comparison->name.text, CHECKSUM_PREFIX,
                 sum, recorded);
        run_explain_lock(run, expect);
    }
}

static void check_literal(struct comparison *comparison) {
    epu_error error;
    // A generator's defaults come from the type, which for fxN only has to be real.
    static const epu_type integers[2][5] = {{0, EPU_U8, EPU_U16, 0, EPU_U32},
                                            {0, EPU_I8, EPU_I16, 0, EPU_I32}};
    const struct array *actual = &comparison->actual;
    epu_layout layout = {.type = actual->item_bytes == 2   ? EPU_F16
                                 : actual->item_bytes == 4 ? EPU_F32
                                                           : EPU_FX};
    if (actual->kind != ARRAY_FLOAT)
        layout.type = integers[actual->kind == ARRAY_SIGNED][actual->item_bytes];
    if (!tensor_parse_literal(comparison->value, &layout, &comparison->expected, &error))
        run_fail(comparison->run, comparison->expect, "%s", error.message);
    else if (!is_match(comparison))
        report_differences(comparison);
}

static void accept_output(const struct comparison *comparison, const char *path) {
    struct run *run = comparison->run;
    epu_error error;
    struct isa_buffer contents = {0};
    if (contents_read(run_output_path(run, comparison->expect).text, ARRAY_MAX_BYTES, &contents,
                      &error))
        run_accept_file(run, comparison->expect, path, &contents);
    else
        run_fail(run, comparison->expect, "%s", error.message);
    isa_buffer_free(&contents);
}

static void check_file(struct comparison *comparison) {
    struct run *run = comparison->run;
    struct path path = run_golden_path(run, comparison->value);
    bool may_accept = run_claim_file(run, comparison->expect, path.text);
    epu_error error;
    bool is_read = tensor_read_array(path.text, &comparison->expected, &error);
    // An optimiser or an editor may have saved the same picture with other channels.
    if (is_read && comparison->expected.is_image && comparison->actual.is_image)
        image_set_channels(&comparison->expected, image_channels(&comparison->actual), NULL);
    if (is_read && is_match(comparison)) {
        // It passes.
    } else if (may_accept) {
        accept_output(comparison, path.text);
    } else if (is_read) {
        report_differences(comparison);
        run_explain_kept(run, comparison->expect, path.text);
    } else {
        run_fail_unread(run, comparison->expect, &error);
    }
    run_release_file(run);
}

void check_tensor(struct run *run, struct directive *expect) {
    const char *word = expect->words[0], *equals = strchr(word, '=');
    struct comparison comparison = {.run = run,
                                    .expect = expect,
                                    .name = path_of("%.*s", (int)(equals - word), word),
                                    .value = equals + 1};
    tolerance_parse(expect->words + 1, &comparison.tolerance);
    epu_error error;
    if (run->status != EPU_EXIT_OK)
        run_fail(run, expect, "only a run that succeeds has outputs");
    else if (!tensor_read_array(run_output_path(run, expect).text, &comparison.actual, &error))
        run_fail(run, expect, "%s", error.message);
    else if (directive_golden_file(expect))
        check_file(&comparison);
    else if (tensor_is_literal(comparison.value))
        check_literal(&comparison);
    else
        check_checksum(&comparison);
    array_free(&comparison.actual);
    array_free(&comparison.expected);
}
