// A safetensors file is a 64-bit length, a JSON header of that length, and the data. Files are
// mapped, so that a model is read a row at a time and never held whole in floating point.
#include "kernels/llm/model/safetensors.h"

#include "kernels/llm/model/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SHARDS = 1024, MAX_HEADER_BYTES = 100 << 20, LENGTH_BYTES = 8 };

struct shard {
    char *path;
    unsigned char *bytes;
    size_t size, data_start;
    json_t *header;
};

struct llm_checkpoint {
    char path[PATH_MAX]; // of the only file, or of the index
    size_t shard_count;
    struct shard shards[MAX_SHARDS];
};

static bool map_file(struct shard *shard, epu_error *error) {
    int file = open(shard->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return epu_fail(error, "%s: %s", shard->path, strerror(errno));
    struct stat status;
    const char *fault = NULL;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        fault = "not a regular file";
    } else if (status.st_size < LENGTH_BYTES) {
        fault = "too short to be a safetensors file";
    } else {
        shard->size = (size_t)status.st_size;
        void *bytes = mmap(NULL, shard->size, PROT_READ, MAP_PRIVATE, file, 0);
        if (bytes == MAP_FAILED)
            fault = strerror(errno);
        else
            shard->bytes = bytes;
    }
    close(file);
    return shard->bytes || epu_fail(error, "%s: %s", shard->path, fault);
}

static bool read_header(struct shard *shard, epu_error *error) {
    if (memcmp(shard->bytes, "version ", LENGTH_BYTES) == 0)
        return epu_fail(error, "%s: this is a Git LFS pointer, not the weights; run `git lfs pull`",
                        shard->path);
    uint64_t length;
    memcpy(&length, shard->bytes, LENGTH_BYTES);
    if (length > MAX_HEADER_BYTES || length > shard->size - LENGTH_BYTES)
        return epu_fail(error,
                        "%s: truncated, or not a safetensors file: it has %zu bytes and gives "
                        "its header %llu",
                        shard->path, shard->size, (unsigned long long)length);
    shard->data_start = LENGTH_BYTES + length;
    json_error_t fault;
    shard->header = json_loadb((char *)shard->bytes + LENGTH_BYTES, length, 0, &fault);
    if (!shard->header)
        return epu_fail(error, "%s: byte %d of the header: %s", shard->path, fault.position,
                        fault.text);
    return json_is_object(shard->header) ||
           epu_fail(error, "%s: the header is not a JSON object", shard->path);
}

static bool add_shard(struct llm_checkpoint *checkpoint, const char *path, epu_error *error) {
    for (size_t i = 0; i < checkpoint->shard_count; i++)
        if (strcmp(checkpoint->shards[i].path, path) == 0)
            return true;
    if (checkpoint->shard_count == MAX_SHARDS)
        return epu_fail(error, "%s: more than %d shards", checkpoint->path, MAX_SHARDS);
    struct shard *shard = &checkpoint->shards[checkpoint->shard_count++];
    shard->path = strdup(path);
    if (!shard->path)
        return epu_fail(error, "out of memory");
    return map_file(shard, error) && read_header(shard, error);
}

static bool add_indexed_shards(struct llm_checkpoint *checkpoint, const char *folder, json_t *index,
                               epu_error *error) {
    json_t *map = json_object_get(index, "weight_map"), *file;
    if (!json_object_size(map))
        return epu_fail(error, "%s: \"weight_map\" is missing or empty", checkpoint->path);
    const char *tensor;
    json_object_foreach (map, tensor, file) {
        const char *name = json_string_value(file);
        if (!name || strchr(name, '/'))
            return epu_fail(error, "%s: the shard of %s must be a file name in the same folder",
                            checkpoint->path, tensor);
        char path[PATH_MAX];
        llm_find_file(path, folder, name);
        if (!add_shard(checkpoint, path, error))
            return false;
    }
    return true;
}

static bool add_shards(struct llm_checkpoint *checkpoint, const char *folder, const char *name,
                       epu_error *error) {
    char *path = checkpoint->path;
    if (llm_find_file(path, folder, "adapter_config.json"))
        return epu_fail(error, "%s: adapters are not supported; merge it into the weights", path);
    if (*name)
        llm_find_file(path, folder, name);
    else if (!llm_find_file(path, folder, "model.safetensors") &&
             !llm_find_file(path, folder, "model.safetensors.index.json"))
        return epu_fail(error, "%s: there is no model.safetensors or model.safetensors.index.json",
                        folder);
    if (fnmatch("*.json", path, 0) != 0)
        return add_shard(checkpoint, path, error);
    json_t *index = llm_read_json(path, error);
    bool ok = index && add_indexed_shards(checkpoint, folder, index, error);
    json_decref(index);
    return ok;
}

struct llm_checkpoint *llm_checkpoint_open_named(const char *folder, const char *name,
                                                 epu_error *error) {
    struct llm_checkpoint *checkpoint = llm_allocate(1, sizeof *checkpoint, error);
    if (checkpoint && add_shards(checkpoint, folder, name, error))
        return checkpoint;
    llm_checkpoint_close(checkpoint);
    return NULL;
}

struct llm_checkpoint *llm_checkpoint_open(const char *folder, epu_error *error) {
    return llm_checkpoint_open_named(folder, "", error);
}

void llm_checkpoint_close(struct llm_checkpoint *checkpoint) {
    for (size_t i = 0; checkpoint && i < checkpoint->shard_count; i++) {
        struct shard *shard = &checkpoint->shards[i];
        if (shard->bytes)
            munmap(shard->bytes, shard->size);
        json_decref(shard->header);
        free(shard->path);
    }
    free(checkpoint);
}

static size_t element_bytes(enum llm_element element) {
    return element == LLM_F32 ? 4 : 2;
}

static bool read_element(struct llm_tensor *tensor, const char *dtype, epu_error *error) {
    static const char *const names[] = {[LLM_F32] = "F32", [LLM_F16] = "F16", [LLM_BF16] = "BF16"};
    for (tensor->element = LLM_F32; tensor->element <= LLM_BF16; tensor->element++)
        if (strcmp(dtype, names[tensor->element]) == 0)
            return true;
    return epu_fail(error, "%s: %s has the type \"%s\"; F32, F16 and BF16 are supported",
                    tensor->path, tensor->name, dtype);
}

static bool check_shape(const struct llm_tensor *tensor, const json_t *shape, uint32_t rows,
                        epu_error *error) {
    char expected[32];
    if (rows)
        snprintf(expected, sizeof expected, "[%u, %u]", rows, tensor->columns);
    else
        snprintf(expected, sizeof expected, "[%u]", tensor->columns);
    char *actual = json_dumps(shape, JSON_ENCODE_ANY);
    bool same = actual && strcmp(actual, expected) == 0;
    if (!same)
        epu_error_set(error, "%s: %s has the shape %.80s, but config.json implies %s", tensor->path,
                      tensor->name, actual ? actual : "(none)", expected);
    free(actual);
    return same;
}

static bool locate(struct llm_tensor *tensor, const struct shard *shard, json_t *offsets,
                   uint32_t rows, epu_error *error) {
    json_int_t begin, end;
    size_t bytes = (size_t)LLM_MAX(rows, 1) * tensor->columns * element_bytes(tensor->element);
    if (json_unpack(offsets, "[II!]", &begin, &end) != 0 || begin < 0 || end < begin ||
        (size_t)(end - begin) != bytes)
        return epu_fail(error, "%s: the \"data_offsets\" of %s do not span its %zu bytes",
                        tensor->path, tensor->name, bytes);
    if ((size_t)end > shard->size - shard->data_start)
        return epu_fail(error, "%s: truncated: %s ends at byte %zu, and the file has %zu",
                        tensor->path, tensor->name, shard->data_start + (size_t)end, shard->size);
    tensor->data = shard->bytes + shard->data_start + begin;
    return true;
}

struct place {
    const struct shard *shard;
    json_t *entry;
    unsigned spellings; // how many of the name's spellings are stored
};

// Of two shards with one tensor, that with the later name counts.
static void look_for(const struct llm_checkpoint *checkpoint, const char *spelling,
                     struct place *place) {
    const struct shard *found = NULL;
    for (size_t i = 0; i < checkpoint->shard_count; i++) {
        const struct shard *shard = &checkpoint->shards[i];
        if (json_object_get(shard->header, spelling) &&
            (!found || strcmp(shard->path, found->path) > 0))
            found = shard;
    }
    if (found)
        *place =
            (struct place){found, json_object_get(found->header, spelling), place->spellings + 1};
}

static struct place find_place(const struct llm_checkpoint *checkpoint, const char *name) {
    static const char prefix[] = "model.";
    struct place place = {0};
    char longer[128];
    snprintf(longer, sizeof longer, "%s%s", prefix, name);
    look_for(checkpoint, name, &place);
    look_for(checkpoint, longer, &place);
    if (strncmp(name, prefix, strlen(prefix)) == 0)
        look_for(checkpoint, name + strlen(prefix), &place);
    return place;
}

bool llm_checkpoint_has(const struct llm_checkpoint *checkpoint, const char *name) {
    return find_place(checkpoint, name).entry != NULL;
}

bool llm_checkpoint_find(const struct llm_checkpoint *checkpoint, const char *name, uint32_t rows,
                         uint32_t columns, struct llm_tensor *tensor, epu_error *error) {
    struct place place = find_place(checkpoint, name);
    if (!place.entry)
        return epu_fail(error, "%s: the tensor %s is missing", checkpoint->path, name);
    if (place.spellings > 1)
        return epu_fail(error, "%s: the tensor %s is there both with and without \"model.\"",
                        checkpoint->path, name);
    *tensor = (struct llm_tensor){.path = place.shard->path, .columns = columns};
    snprintf(tensor->name, sizeof tensor->name, "%s", name);
    return read_element(tensor, llm_json_text(place.entry, "dtype"), error) &&
           check_shape(tensor, json_object_get(place.entry, "shape"), rows, error) &&
           locate(tensor, place.shard, json_object_get(place.entry, "data_offsets"), rows, error);
}

static float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float float_from_f16(uint32_t half) {
    uint32_t magnitude = half & 0x7fff;
    float value = magnitude < 0x400    ? (float)magnitude * 0x1p-24f
                  : magnitude < 0x7c00 ? float_from_bits((magnitude << 13) + (112u << 23))
                                       : INFINITY;
    return half & 0x8000 ? -value : value;
}

static uint32_t half_at(const unsigned char *bytes, size_t index) {
    uint16_t half;
    memcpy(&half, bytes + 2 * index, sizeof half);
    return half;
}

bool llm_tensor_row(const struct llm_tensor *tensor, uint32_t row, float *values,
                    epu_error *error) {
    size_t count = tensor->columns;
    const unsigned char *from = tensor->data + row * count * element_bytes(tensor->element);
    if (tensor->element == LLM_F32)
        memcpy(values, from, count * sizeof *values);
    else if (tensor->element == LLM_F16)
        for (size_t i = 0; i < count; i++)
            values[i] = float_from_f16(half_at(from, i));
    else
        for (size_t i = 0; i < count; i++)
            values[i] = float_from_bits(half_at(from, i) << 16);

    int finite = 1;
    for (size_t i = 0; i < count; i++)
        finite &= fabsf(values[i]) < INFINITY;
    return finite || epu_fail(error, "%s: row %u of %s holds an infinity or a NaN", tensor->path,
                              row, tensor->name);
}
