// epu-llm export: the rounded matrices as one F32 safetensors file, under their own names. Loaded
// over the original in another program, they show what the rounding alone costs.
#include "kernels/llm/cli/runner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A head that is tied to the embedding is rounded differently, so it is written too.
static const char *export_name(const struct llm_matrix *matrix, const struct llm_part *part) {
    if (matrix->kind == LLM_EMBEDDING)
        return "model.embed_tokens.weight";
    return matrix->kind == LLM_HEAD ? "lm_head.weight" : part->tensor.name;
}

static bool describe(const struct llm_model *model, json_t *header, size_t *bytes,
                     epu_error *error) {
    for (uint32_t index = 0; index <= llm_embedding_index(&model->config); index++) {
        struct llm_matrix shape = llm_matrix_shape(model, index);
        struct llm_parts parts;
        if (!llm_parts_find(model, &shape, &parts, error))
            return false;
        for (const struct llm_part *part = parts.part; part < parts.part + parts.count; part++) {
            size_t begin = *bytes;
            *bytes += sizeof(float) * part->rows * shape.columns;
            json_t *entry =
                json_pack("{s:s,s:[ii],s:[II]}", "dtype", "F32", "shape", part->rows, shape.columns,
                          "data_offsets", (json_int_t)begin, (json_int_t)*bytes);
            if (json_object_set_new(header, export_name(&shape, part), entry) != 0)
                return epu_fail(error, "out of memory");
        }
    }
    return true;
}

static float *write_row(const struct llm_matrix *matrix, size_t row, float *to) {
    const int8_t *values = matrix->values + row * matrix->groups * matrix->group;
    const int16_t *scales = matrix->scales + row * matrix->groups;
    float unit = ldexpf(1, -matrix->fraction);
    for (uint32_t i = 0; i < matrix->columns; i++) {
        int weight = values[i] * scales[i / matrix->group];
        *to++ = (float)weight * unit;
    }
    return to;
}

static bool write_data(const struct llm_runner *runner, float *to, epu_error *error) {
    const struct llm_model *model = &runner->model;
    uint32_t count = llm_embedding_index(&model->config) + 1;
    bool ok = true;
    for (uint32_t index = 0; ok && index < count; index++) {
        struct llm_matrix matrix;
        struct llm_parts parts;
        ok = llm_matrix_load(model, index, &matrix, error) &&
             llm_parts_find(model, &matrix, &parts, error);
        for (uint32_t part = 0; ok && part < parts.count; part++)
            for (uint32_t row = 0; row < parts.part[part].rows; row++)
                to = write_row(&matrix, llm_parts_row(&parts, part, row), to);
        llm_matrix_free(&matrix);
        if (ok)
            epu_cli_log_progress(runner->host, "rounding", index + 1, count);
    }
    return ok;
}

static bool write_file(const struct llm_runner *runner, const json_t *header, size_t data_bytes,
                       epu_error *error) {
    uint64_t length = llm_round_up((uint32_t)json_dumpb(header, NULL, 0, JSON_COMPACT), 8);
    size_t size = sizeof length + length + data_bytes;
    char *file = llm_allocate(size, 1, error);
    if (!file)
        return false;
    memcpy(file, &length, sizeof length);
    memset(file + sizeof length, ' ', length);
    json_dumpb(header, file + sizeof length, length, JSON_COMPACT);
    bool ok = write_data(runner, (float *)(file + sizeof length + length), error) &&
              epu_write_file(runner->options->output, file, size, error);
    free(file);
    return ok;
}

bool llm_export(struct llm_runner *runner, epu_error *error) {
    json_t *header = json_object();
    size_t bytes = 0;
    bool ok = llm_open_model(runner, error) && describe(&runner->model, header, &bytes, error) &&
              write_file(runner, header, bytes, error);
    json_decref(header);
    return ok;
}
