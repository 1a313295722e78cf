// Weights that lie in files beside the model. They are mapped, so only those in use take memory.
#include "tools/graph/import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_of(struct graph *g, const char *path) {
    return graph_text(g, "%s", dirname((char *)graph_text(g, "%s", path)));
}

static bool is_inside(const char *resolved, const char *folder) {
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return false;
    size_t length = strlen(real);
    return strncmp(resolved, real, length) == 0 && (length == 1 || resolved[length] == '/');
}

static bool climbs(struct graph *g, const char *location) {
    return *location == '/' || strstr(graph_text(g, "/%s/", location), "/../");
}

// A download cache links a model and its data to one other folder, so that counts as the model's.
static const char *locate(struct graph *g, const char *location) {
    const char *folder = folder_of(g, g->request->path), *shown = printable(g, location);
    char resolved[PATH_MAX], model[PATH_MAX];
    REQUIRE(g, !climbs(g, location), "its external data, %s, is outside the model's folder", shown);
    const char *path = graph_text(g, "%s/%s", folder, location);
    if (!realpath(path, resolved))
        refuse(g, "its external data, %s/%s: %s", folder, shown, strerror(errno));
    REQUIRE(g,
            is_inside(resolved, folder) ||
                (realpath(g->request->path, model) && is_inside(resolved, folder_of(g, model))),
            "its external data, %s, is a link that leads outside the model's folder", shown);
    return path;
}

static void unmap(void *resource) {
    const struct data_file *file = resource;
    if (file->size)
        munmap((void *)file->bytes, file->size);
}

static struct data_file map_file(struct graph *g, const char *location) {
    const char *path = locate(g, location), *cause = NULL;
    struct data_file *file = NEW(g, struct data_file, 1);
    *file = (struct data_file){location, (const uint8_t *)"", 0};
    isa_pool_defer(g->pool, unmap, file);
    isa_push(g->pool, &g->program->data_files, path);
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        cause = strerror(errno);
    } else if (!S_ISREG(status.st_mode)) {
        cause = "it is not a file";
    } else if (status.st_size) {
        file->bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        cause = file->bytes == MAP_FAILED ? strerror(errno) : NULL;
        file->size = cause ? 0 : (size_t)status.st_size;
    }
    if (descriptor >= 0)
        close(descriptor);
    REQUIRE(g, !cause, "its external data, %s: %s", printable(g, location), cause);
    return *file;
}

static struct data_file find_file(struct importer *importer, const char *location) {
    ISA_EACH (file, &importer->data_files)
        if (strcmp(file->location, location) == 0)
            return *file;
    struct data_file file = map_file(importer->g, location);
    isa_push(importer->g->pool, &importer->data_files, file);
    return file;
}

static const char *entry(const Onnx__TensorProto *proto, const char *key) {
    for (size_t i = 0; i < proto->n_external_data; i++)
        if (strcmp(text_or_empty(proto->external_data[i]->key), key) == 0)
            return text_or_empty(proto->external_data[i]->value);
    return NULL;
}

static size_t number_entry(struct graph *g, const Onnx__TensorProto *proto, const char *key,
                           size_t otherwise) {
    const char *text = entry(proto, key);
    if (!text)
        return otherwise;
    REQUIRE(g, *text && !text[strspn(text, "0123456789")],
            "the %s of its external data is not a number", key);
    return strtoull(text, NULL, 10);
}

bool lacks_external_data(struct graph *g, const Onnx__TensorProto *proto) {
    const char *location = entry(proto, "location");
    if (proto->data_location != ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL || !location ||
        climbs(g, location))
        return false;
    const char *path = graph_text(g, "%s/%s", folder_of(g, g->request->path), location);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return false;
    REQUIRE(g, g->request->allows_random_weights,
            "its external data, %s: %s. To time the model without it, add --random-weights",
            graph_text(g, "%s/%s", folder_of(g, g->request->path), printable(g, location)),
            strerror(ENOENT));
    return true;
}

const void *external_data(struct importer *importer, const Onnx__TensorProto *proto, size_t bytes) {
    struct graph *g = importer->g;
    const char *location = entry(proto, "location");
    REQUIRE(g, location && *location, "its external data has no location");
    struct data_file file = find_file(importer, location);
    size_t offset = number_entry(g, proto, "offset", 0);
    size_t length = number_entry(g, proto, "length", bytes);
    REQUIRE(g, length == bytes, "its shape needs %zu bytes, but its external data has %zu", bytes,
            length);
    REQUIRE(g, offset <= file.size && bytes <= file.size - offset,
            "its external data, %s, is cut short: it has %zu bytes, and %zu are wanted at %zu",
            printable(g, location), file.size, bytes, offset);
    return file.bytes + offset;
}
