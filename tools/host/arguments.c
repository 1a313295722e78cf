#include "tools/host/arguments.h"

#include "emu/inspect.h"
#include "isa/support/locale.h"
#include "tools/base/error.h"
#include "tools/tensor/tensor.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_scalar(const epu_argument *argument) {
    return argument->kind == EPU_PARAM || argument->kind == EPU_DIMENSION;
}

// Adds the kernel's declarations to a message about one of them.
static void list_arguments(const epu_kernel *kernel, epu_error *error) {
    static const char *const directives[] = {".in", ".out", ".inout", ".param"};
    if (!error)
        return;
    const epu_argument *argument = epu_kernel_argument(kernel, 0);
    epu_error_set(error, "%s. Kernel `%s` takes%s", error->message, epu_kernel_name(kernel),
                  argument ? ":" : " none");
    for (size_t i = 0; (argument = epu_kernel_argument(kernel, i)); i++)
        if (argument->kind != EPU_DIMENSION)
            epu_error_set(error, "%s\n  %-7s%s, %s%s", error->message, directives[argument->kind],
                          argument->name,
                          declaration_text(&argument->layout, argument->shape_names).text,
                          argument->has_default ? " (optional)" : "");
}

static void report_unknown(const epu_kernel *kernel, const char *name, size_t length,
                           epu_error *error) {
    epu_error_set(error, "there is no argument `%.*s`", (int)length, name);
    list_arguments(kernel, error);
}

const epu_argument *epu_find_argument(const epu_kernel *kernel, const char *name,
                                      epu_error *error) {
    ISA_USE_C_LOCALE;
    const epu_argument *argument;
    for (size_t i = 0; (argument = epu_kernel_argument(kernel, i)); i++)
        if (strcmp(argument->name, name) == 0)
            return argument;
    report_unknown(kernel, name, strlen(name), error);
    return NULL;
}

static struct binding *find_binding(struct bindings *bindings, const epu_kernel *kernel,
                                    const char *name, size_t length, epu_error *error) {
    for (size_t i = 0; i < bindings->count; i++) {
        const char *declared = bindings->list[i].argument->name;
        if (strlen(declared) == length && memcmp(declared, name, length) == 0)
            return &bindings->list[i];
    }
    report_unknown(kernel, name, length, error);
    return NULL;
}

// A model's names may hold `=`, so the longest name that the word starts with wins.
static const char *end_of_name(const struct bindings *bindings, const char *word) {
    const char *end = strchr(word, '=');
    for (size_t i = 0; end && i < bindings->count; i++) {
        const char *name = bindings->list[i].argument->name;
        size_t length = strlen(name);
        if (strncmp(word, name, length) == 0 && word[length] == '=' && word + length > end)
            end = word + length;
    }
    return end;
}

static bool assign(struct bindings *bindings, const epu_kernel *kernel, const char *word,
                   bool is_output, epu_error *error) {
    const char *equals = end_of_name(bindings, word);
    if (!equals || !equals[1]) {
        epu_error_set(error, "`%s` is not NAME=VALUE", word);
        list_arguments(kernel, error);
        return false;
    }
    struct binding *binding = find_binding(bindings, kernel, word, (size_t)(equals - word), error);
    if (!binding)
        return false;
    const epu_argument *argument = binding->argument;
    if (is_output && !argument_is_result(argument))
        return epu_fail(error, "`%s` is not an output", argument->name);
    const char **slot =
        is_output || argument->kind == EPU_OUT ? &binding->output_path : &binding->value;
    if (*slot)
        return epu_fail(error, "`%s` is given twice", argument->name);
    *slot = equals + 1;
    return true;
}

static bool check_given(const struct binding *binding, const epu_kernel *kernel, epu_error *error) {
    const epu_argument *argument = binding->argument;
    if (binding->value || argument->has_default || argument->kind == EPU_OUT ||
        is_scalar(argument)) // a shape may give a scalar, so the launch checks those
        return true;
    epu_error_set(error, "`%s` needs a value, as in %s=FILE.npy", argument->name, argument->name);
    list_arguments(kernel, error);
    return false;
}

static bool assign_all(struct bindings *bindings, const epu_kernel *kernel,
                       const struct argument_words *words, epu_error *error) {
    for (const char **word = words->values; *word; word++)
        if (!assign(bindings, kernel, *word, false, error))
            return false;
    for (const char **word = words->outputs; *word; word++)
        if (!assign(bindings, kernel, *word, true, error))
            return false;
    for (size_t i = 0; i < bindings->count; i++) {
        struct binding *each = &bindings->list[i];
        if (!check_given(each, kernel, error))
            return false;
        // Writing an image back could lose its alpha, depth or palette.
        if (each->argument->kind == EPU_INOUT && !each->output_path && !words->keep_inputs &&
            tensor_is_npy_name(each->value))
            each->output_path = each->value;
    }
    return true;
}

// An `.inout` may be sent back to its own file, and to no other input.
static bool claim_files(const struct binding *binding, struct claims *claims, epu_error *error) {
    const char *value = binding->value, *output = binding->output_path;
    bool is_kept = value && !is_scalar(binding->argument) && !tensor_is_literal(value) &&
                   !(output && is_same_file(value, output));
    return ((!is_kept || claim_input(claims, value, error)) &&
            claim_output(claims, output, error)) ||
           fail_in(error, "%s", binding->argument->name);
}

static bool set_scalar(const struct binding *binding, epu_kernel *kernel, epu_error *error) {
    char *end;
    errno = 0;
    double value = strtod(binding->value, &end);
    if (*end || (errno == ERANGE && isinf(value)))
        return epu_fail(error, "%s: `%s` is not a number", binding->argument->name, binding->value);
    return epu_set_scalar(kernel, binding->argument->name, value, error);
}

static bool fits_file_type(const epu_layout *layout, epu_file_type type, const void *data,
                           epu_error *error) {
    bool is_bool = type == EPU_FILE_BOOL;
    for (size_t i = 0, count = epu_layout_elements(layout);
         (is_bool || type == EPU_FILE_U64) && i < count; i++) {
        double value = epu_element_value(layout, data, i);
        if (value < 0 || (is_bool && value > 1))
            return epu_fail(error, "element %zu is %.0f, which does not fit %s", i, value,
                            is_bool ? "bool" : "uint64");
    }
    return true;
}

void *argument_tensor(const epu_argument *argument, const char *value, epu_layout *layout,
                      epu_error *error) {
    char *end, filling[80];
    *layout = argument->layout;
    strtod(value, &end);
    if (layout->rank == 0 && end > value && !*end && strlen(value) < sizeof filling / 2) {
        snprintf(filling, sizeof filling, "fill:1:value=%s", value);
        value = filling;
        layout->rank = 1;
    }
    void *data = tensor_make(value, layout, argument->shape_names, error);
    layout->rank = argument->layout.rank;
    if (!data || fits_file_type(layout, argument->file_type, data, error))
        return data;
    free(data);
    return NULL;
}

const struct read_tensor *argument_already_read(const struct argument_words *words,
                                                const char *name) {
    for (size_t i = 0; i < words->read_count; i++)
        if (strcmp(words->read[i].name, name) == 0)
            return &words->read[i];
    return NULL;
}

static bool set_input(struct binding *binding, epu_kernel *kernel,
                      const struct argument_words *words, epu_error *error) {
    const epu_argument *argument = binding->argument;
    const struct read_tensor *read = argument_already_read(words, argument->name);
    epu_layout layout = read ? read->layout : argument->layout;
    void *data = read ? read->data : argument_tensor(argument, binding->value, &layout, error);
    epu_device *device = epu_kernel_device(kernel);
    if (data)
        binding->buffer = read ? epu_alloc(device, &layout, error)
                               : emu_adopt_buffer(device, &layout, data, error);
    if (!binding->buffer ||
        (read && !epu_copy_in(binding->buffer, 0, data, epu_buffer_bytes(binding->buffer), error)))
        return fail_in(error, "%s", argument->name);
    return epu_set_buffer(kernel, argument->name, binding->buffer, error);
}

static bool prepare_output(struct binding *binding, epu_kernel *kernel, epu_error *error) {
    if (!binding->buffer)
        binding->buffer = epu_alloc_argument(kernel, binding->argument->name, error);
    const char *path = binding->output_path;
    if (!binding->buffer || !path)
        return binding->buffer != NULL;
    return epu_check_tensor_path(path, epu_buffer_layout(binding->buffer), error) ||
           fail_in(error, "%s", binding->argument->name);
}

// The outputs come last, since the rest decide their shapes.
static bool set_all(struct bindings *bindings, epu_kernel *kernel,
                    const struct argument_words *words, epu_error *error) {
    for (size_t i = 0; i < bindings->count; i++) {
        struct binding *each = &bindings->list[i];
        if (each->value && !(is_scalar(each->argument) ? set_scalar(each, kernel, error)
                                                       : set_input(each, kernel, words, error)))
            return false;
    }
    for (size_t i = 0; i < bindings->count; i++) {
        struct binding *each = &bindings->list[i];
        if (argument_is_result(each->argument) && !prepare_output(each, kernel, error))
            return false;
    }
    return true;
}

bool bindings_make(struct bindings *bindings, epu_kernel *kernel,
                   const struct argument_words *words, struct claims *claims, epu_error *error) {
    struct isa_buffer list = {0};
    const epu_argument *argument;
    for (size_t i = 0; (argument = epu_kernel_argument(kernel, i)); i++)
        isa_buffer_append(&list, &(struct binding){.argument = argument}, sizeof(struct binding));
    *bindings = (struct bindings){(struct binding *)list.data, list.size / sizeof(struct binding)};
    if (list.failed)
        return fail_no_memory(error);
    if (!assign_all(bindings, kernel, words, error))
        return fail_as(EPU_WRONG_USAGE, error);
    for (size_t i = 0; i < bindings->count; i++)
        if (!claim_files(&bindings->list[i], claims, error))
            return false;
    return set_all(bindings, kernel, words, error);
}

bool bindings_stage(const struct bindings *bindings, struct output_batch *batch, epu_error *error) {
    for (size_t i = 0; i < bindings->count; i++) {
        const struct binding *each = &bindings->list[i];
        if (each->output_path &&
            !tensor_stage_as(batch, each->output_path, epu_buffer_layout(each->buffer),
                             each->argument->file_type, epu_buffer_data(each->buffer), error))
            return false;
    }
    return true;
}

void bindings_free(struct bindings *bindings) {
    free(bindings->list);
    *bindings = (struct bindings){0};
}
