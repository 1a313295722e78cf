// Puts into the linked kernel what C cannot say: names of any characters, rank 0, ONNX's types, and
// the weights.
#include "isa/elf/object.h"
#include "tools/base/error.h"
#include "tools/graph/graph.h"

#include <string.h>

struct finishing {
    struct graph_program *program;
    const struct isa_buffer *linked;
    epu_error *error;
};

static void describe_argument(struct isa_argument *argument, const epu_argument *wanted) {
    argument->name = wanted->name;
    argument->element = (enum isa_element)wanted->layout.type;
    argument->file_type = (enum isa_file_type)wanted->file_type;
    argument->rank = wanted->layout.rank;
    for (unsigned axis = 0; axis < argument->rank; axis++)
        argument->shape[axis] =
            (struct isa_dimension){.argument = ISA_NO_INDEX, .size = wanted->layout.shape[axis]};
}

// The weights move up within their own block, since a second would double the host's memory.
static void put_before_weights(struct graph_program *program, isa_bytes file) {
    struct isa_buffer *weights = &program->weights;
    size_t size = weights->size;
    if (size)
        isa_bytes_append(&program->pool, &file, NULL, -file.count % ISA_CONTENTS_ALIGNMENT);
    if (!isa_buffer_extend(weights, file.count))
        isa_pool_exhausted(&program->pool);
    memmove(weights->data + file.count, weights->data, size);
    memcpy(weights->data, file.items, file.count);
}

static void finish(void *context) {
    const struct finishing *job = context;
    struct graph_program *program = job->program;
    struct isa_object *object = isa_object_read(&program->pool, job->linked->data,
                                                job->linked->size, "the linked graph", job->error);
    if (object && object->kernels.count != 1)
        epu_error_set(job->error, "a file of --op must not hold a kernel");
    if (!object || object->kernels.count != 1)
        isa_pool_abandon(&program->pool);
    struct isa_argument *arguments = object->kernels.items[0].arguments;
    for (size_t i = 0; i < program->arguments.count; i++)
        describe_argument(&arguments[i], &program->arguments.items[i]);
    // They come last, so a model's own tensor of either name is found first.
    for (size_t i = 0; i < program->bank_bytes.count; i++)
        arguments[program->arguments.count + i].content_bytes = program->bank_bytes.items[i];
    object->kernels.items[0].has_random_weights = program->has_random_weights;
    isa_object_needs_version(object, ISA_TRAILING_CONTENTS);
    put_before_weights(program, isa_object_write(&program->pool, object));
}

bool graph_finish_binary(struct graph_program *program, const struct isa_buffer *linked,
                         struct isa_buffer *binary, epu_error *error) {
    if (isa_pool_run(&program->pool, finish, &(struct finishing){program, linked, error})) {
        *binary = program->weights;
        program->weights = (struct isa_buffer){0};
        return true;
    }
    return program->pool.out_of_memory ? fail_no_memory(error) : false;
}
