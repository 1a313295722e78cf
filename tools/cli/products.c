#include "tools/cli/products.h"

#include "tools/base/error.h"
#include "tools/base/files/output.h"

#include <string.h>

struct product {
    const char *path; // NULL if it is not wanted
    const struct isa_buffer *contents;
};

// `path`, with another ending and perhaps without its folder.
static const char *renamed(const char *path, const char *ending, bool in_place,
                           struct isa_buffer *name) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path,
               *dot = strrchr(base, '.');
    const char *start = in_place ? path : base,
               *end = dot && dot != base ? dot : base + strlen(base);
    isa_buffer_printf(name, "%.*s%s", (int)(end - start), start, ending);
    return name->failed ? "" : name->data;
}

static void append_escaped(struct isa_buffer *rule, const char *path) {
    for (; *path; path++)
        isa_buffer_printf(rule, "%s%c",
                          *path == '$'             ? "$"
                          : strchr(" \t#:", *path) ? "\\"
                                                   : "",
                          *path);
}

// The empty rules keep make going when a file is deleted.
static void compose_rule(const char *target, const struct isa_buffer *files,
                         struct isa_buffer *rule) {
    append_escaped(rule, target);
    isa_buffer_printf(rule, ":");
    for (size_t at = 0; at < files->size; at += strlen(files->data + at) + 1) {
        isa_buffer_printf(rule, " \\\n  ");
        append_escaped(rule, files->data + at);
    }
    isa_buffer_printf(rule, "\n");
    for (size_t at = 0; at < files->size; at += strlen(files->data + at) + 1) {
        append_escaped(rule, files->data + at);
        isa_buffer_printf(rule, ":\n");
    }
}

static bool stage(const struct product *product, struct output_batch *batch, epu_error *error) {
    const struct isa_buffer *contents = product->contents;
    if (contents->failed)
        return fail_no_memory(error);
    return output_stage(batch, product->path, contents->data, contents->size, error);
}

static bool write_all(const struct product *products, size_t count, struct claims *claims,
                      epu_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!claim_output(claims, products[i].path, error))
            return false;
    struct output_batch batch = {0};
    bool written = true;
    for (size_t i = 0; written && i < count; i++)
        written = !products[i].path || stage(&products[i], &batch, error);
    written = written && output_commit(&batch, error);
    output_discard(&batch);
    return written;
}

// A kernel is often there both in C and in assembly, under one name.
static bool spares_handwritten(const char *path, epu_error *error) {
    static const char mark[] = "; Written by epu cc";
    char head[sizeof mark] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return true;
    size_t size = fread(head, 1, sizeof head - 1, file);
    fclose(file);
    return !size || strcmp(head, mark) == 0 ||
           epu_fail(error, "%s was not written by `epu cc`; name the output with -o", path);
}

bool products_write(const struct product_paths *paths, const char *first_input, const char *ending,
                    const struct asm_output *built, struct claims *claims, epu_error *error) {
    struct isa_buffer binary_name = {0}, rule_name = {0}, rule = {0};
    const char *binary = paths->binary, *rule_path = paths->rule;
    if (!binary)
        binary = renamed(first_input, ending, false, &binary_name);
    if (!rule_path && paths->wants_rule)
        rule_path = renamed(binary, ".d", true, &rule_name);
    compose_rule(binary, &built->dependencies, &rule);
    const struct product products[] = {{paths->listing, &built->listing},
                                       {paths->map, &built->map},
                                       {rule_path, &rule},
                                       {binary, &built->binary}};
    bool written =
        (paths->binary || strcmp(ending, ".s") != 0 || spares_handwritten(binary, error)) &&
        claim_inputs(claims, &built->dependencies, error) &&
        write_all(products, ISA_COUNT(products), claims, error);
    isa_buffer_free(&binary_name);
    isa_buffer_free(&rule_name);
    isa_buffer_free(&rule);
    return written;
}
