// Allocates the arguments of llm.s and fills them in place, one matrix at a time.
#include "kernels/llm/device/session.h"

#include <math.h>
#include <string.h>

EPU_EMBED(llm_binary, EPU_KERNEL_DIR "/llm/llm.epu");

enum { MADE_UP_SCALE = 8192 };

static const uint64_t BUFFER_LIMIT = UINT32_MAX;

struct loader {
    const struct llm_model *model;
    const epu_config *machine;
    epu_kernel *kernel;
    struct llm_session_options options;
    uint64_t seed, loaded, total; // progress counts weights
    epu_error *error;
};

// A tensor of one dimension if `rows` is 0.
static epu_buffer *add_buffer(const struct loader *loader, const char *name, epu_type type,
                              uint32_t rows, uint32_t columns) {
    epu_layout layout = {type, 0, rows ? 2 : 1, {rows ? rows : columns, rows ? columns : 0}};
    uint64_t bytes = epu_layout_elements(&layout) * epu_type_bytes(type);
    if (bytes > BUFFER_LIMIT) {
        epu_error_set(loader->error, "the %s would take %.1f GB, and a DDR buffer holds 4 GiB",
                      name, (double)bytes / 1e9);
        return NULL;
    }
    epu_buffer *buffer = epu_alloc(epu_kernel_device(loader->kernel), &layout, loader->error);
    return buffer && epu_set_buffer(loader->kernel, name, buffer, loader->error) ? buffer : NULL;
}

static void *add_tensor(const struct loader *loader, const char *name, epu_type type, uint32_t rows,
                        uint32_t columns) {
    epu_buffer *buffer = add_buffer(loader, name, type, rows, columns);
    return buffer ? epu_buffer_data(buffer) : NULL;
}

static uint64_t weight_count(const struct llm_model *model, uint32_t index) {
    struct llm_matrix shape = llm_matrix_shape(model, index);
    return (uint64_t)shape.rows * shape.columns;
}

static void report(struct loader *loader, uint32_t index) {
    loader->loaded += weight_count(loader->model, index);
    if (loader->options.progress)
        loader->options.progress(loader->loaded, loader->total);
}

// Random bytes; `count` is a multiple of 8.
static void make_up(struct loader *loader, unsigned char *bytes, size_t count) {
    uint64_t state = loader->seed;
    for (size_t at = 0; at < count; at += sizeof state) {
        uint64_t word = epu_random(&state);
        memcpy(bytes + at, &word, sizeof word);
    }
    loader->seed = state;
}

// Scales of either sign, and a fraction that keeps outputs about as large as inputs.
static void make_up_matrix(struct loader *loader, struct llm_record *record, unsigned char *unit) {
    size_t units = (size_t)loader->machine->cores * record->tiles * record->passes * record->groups;
    size_t weight_bytes = llm_unit_bytes(record) - 2 * record->lanes;
    for (size_t i = 0; i < units; i++, unit += llm_unit_bytes(record)) {
        make_up(loader, unit, weight_bytes);
        for (size_t lane = 0; lane < record->lanes; lane++) {
            int16_t scale = (int16_t)epu_random(&loader->seed);
            memcpy(unit + weight_bytes + 2 * lane, &scale, sizeof scale);
        }
    }
    record->total_shift = record->bits - 1 + (uint32_t)ilogb(record->columns);
    record->total_fraction =
        (int32_t)(12 + record->bits - record->total_shift) + ilogb(record->columns) / 2;
}

static bool load_matrix(struct loader *loader, uint32_t index, struct llm_record *record,
                        unsigned char *units) {
    if (!loader->model->checkpoint) {
        make_up_matrix(loader, record, units);
        return true;
    }
    struct llm_matrix matrix;
    bool ok = llm_matrix_load(loader->model, index, &matrix, loader->error);
    if (ok) {
        llm_pack_matrix(&matrix, record, units);
        record->total_shift = llm_total_shift(&matrix);
        record->total_fraction = matrix.fraction - (int32_t)record->total_shift;
    }
    llm_matrix_free(&matrix);
    return ok;
}

// The banks that are not needed are the first one again.
static bool add_banks(const struct loader *loader, uint32_t needed, uint64_t bytes,
                      epu_buffer *banks[LLM_BANKS]) {
    for (uint32_t i = 0; i < LLM_BANKS; i++) {
        char name[16];
        snprintf(name, sizeof name, "bank%u", i);
        banks[i] = i == 0 || i < needed
                       ? add_buffer(loader, name, EPU_U32, 0, (uint32_t)(bytes / 4))
                       : banks[0];
        if (!banks[i] || !epu_set_buffer(loader->kernel, name, banks[i], loader->error))
            return false;
    }
    return true;
}

static bool load_matrices(struct loader *loader) {
    uint32_t count = llm_head_index(&loader->model->config) + 1;
    struct llm_record *records =
        add_tensor(loader, "matrices", EPU_I32, count, sizeof *records / 4);
    if (!records)
        return false;
    for (uint32_t i = 0; i < count; i++)
        records[i] = llm_plan_matrix(loader->model, i, loader->machine);
    uint64_t limit = loader->options.bank_limit ? loader->options.bank_limit : BUFFER_LIMIT, bytes;
    epu_buffer *banks[LLM_BANKS];
    if (!llm_plan_banks(records, count, loader->machine->cores, limit, &bytes, loader->error) ||
        !add_banks(loader, records[count - 1].bank + 1, bytes, banks))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        unsigned char *bank = epu_buffer_data(banks[records[i].bank]);
        if (!load_matrix(loader, i, &records[i], bank + records[i].offset))
            return false;
        report(loader, i);
    }
    return true;
}

// A row is its scale, as a word, and then its values.
static bool load_embedding(struct loader *loader, int32_t *fraction) {
    const struct llm_config *config = &loader->model->config;
    uint32_t index = llm_embedding_index(config), stride = 4 + llm_round_up(config->width, 8);
    unsigned char *row = add_tensor(loader, "embedding", EPU_U8, config->vocabulary, stride);
    struct llm_matrix table = {.fraction = 19};
    bool ok = row && (!loader->model->checkpoint ||
                      llm_matrix_load(loader->model, index, &table, loader->error));
    for (size_t token = 0; ok && token < config->vocabulary; token++, row += stride) {
        int32_t scale = table.scales ? table.scales[token] : MADE_UP_SCALE;
        memcpy(row, &scale, sizeof scale);
        if (table.values)
            memcpy(row + 4, table.values + token * config->width, config->width);
        else
            make_up(loader, row + 4, stride - 4);
    }
    *fraction = table.fraction;
    llm_matrix_free(&table);
    if (ok)
        report(loader, index);
    return ok;
}

static bool add_cache(struct loader *loader) {
    const struct llm_config *config = &loader->model->config;
    uint32_t heads = config->layers * config->kv_heads, rows = 2 * loader->options.capacity;
    unsigned char *at = add_tensor(loader, "cache", EPU_U8, heads, rows * (config->head_size + 4));
    if (!at || loader->model->checkpoint)
        return at != NULL;
    for (uint32_t head = 0; head < heads; head++) {
        make_up(loader, at, rows * config->head_size);
        at += rows * config->head_size;
        for (uint32_t row = 0; row < rows; row++, at += 4) {
            int32_t scale = row < rows / 2 ? 1 << 20 : 1 << 24; // keys and values of about 1
            memcpy(at, &scale, sizeof scale);
        }
    }
    return true;
}

static bool load(struct loader *loader, struct llm_session *session) {
    const struct llm_config *config = &loader->model->config;
    uint32_t row_bytes = llm_plan_launch(loader->model, loader->machine, 1).row_bytes;
    session->plan = add_tensor(loader, "layout", EPU_I32, 0, sizeof *session->plan / 4);
    session->tokens = add_tensor(loader, "tokens", EPU_I32, 0, session->batch);
    session->logits = add_tensor(loader, "logits", EPU_F32, session->batch, config->vocabulary);
    int32_t *constants =
        add_tensor(loader, "constants", EPU_I32, 0, (uint32_t)llm_constant_words(config));
    return session->plan && session->tokens && session->logits && constants &&
           add_buffer(loader, "mailbox0", EPU_U8, session->batch, row_bytes) &&
           add_buffer(loader, "mailbox1", EPU_U8, session->batch, row_bytes) &&
           add_buffer(loader, "digests", EPU_U8, 0, llm_digest_bytes(config, session->capacity)) &&
           add_cache(loader) && llm_constants_load(loader->model, constants, loader->error) &&
           load_matrices(loader) && load_embedding(loader, &session->embedding_fraction);
}

bool llm_session_open(struct llm_session *session, epu_device *device,
                      const struct llm_model *model, struct llm_session_options options,
                      epu_error *error) {
    *session = (struct llm_session){.model = model,
                                    .batch = LLM_MIN(options.batch, LLM_MAX_BATCH),
                                    .capacity = options.capacity};
    // Planned first, since a refusal from epu_load would name only the kernel's own share of OCM.
    if (!llm_plan_batch(model, epu_device_config(device), &session->batch, error))
        return false;
    size_t size = (size_t)(llm_binary_end - llm_binary);
    epu_program *program = epu_load(device, llm_binary, size, "llm.epu", error);
    session->kernel = program ? epu_find_kernel(program, NULL, error) : NULL;
    struct loader loader = {model, epu_device_config(device), session->kernel, options,
                            .error = error};
    for (uint32_t i = 0; i <= llm_embedding_index(&model->config); i++)
        loader.total += weight_count(model, i);
    return session->kernel && load(&loader, session);
}

bool llm_session_prepare(struct llm_session *session, const int32_t *tokens, uint32_t count,
                         uint32_t position, uint32_t wanted, epu_error *error) {
    const epu_config *machine = epu_device_config(epu_kernel_device(session->kernel));
    *session->plan = llm_plan_launch(session->model, machine, count);
    session->plan->capacity = session->capacity;
    session->plan->embedding_fraction = session->embedding_fraction;
    memcpy(session->tokens, tokens, count * sizeof *tokens);
    return epu_set_scalar(session->kernel, "count", count, error) &&
           epu_set_scalar(session->kernel, "position", position, error) &&
           epu_set_scalar(session->kernel, "wanted", wanted, error);
}
