// Puts into the linked kernel what C cannot say: names of any characters, rank 0, ONNX's types, and
// the weights.
#include "isa/elf/object.h"
#include "tools/base/error.h"
#include "tools/graph/graph.h"

struct finishing {
    struct graph_program *program;
    const struct isa_buffer *linked;
    isa_bytes *binary;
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
    struct isa_argument *weights = &arguments[program->arguments.count];
    weights->contents = program->weights.items;
    weights->content_bytes = program->weights.count;
    isa_object_needs_version(object, 2);
    *job->binary = isa_object_write(&program->pool, object);
}

bool graph_finish_binary(struct graph_program *program, const struct isa_buffer *linked,
                         isa_bytes *binary, epu_error *error) {
    if (isa_pool_run(&program->pool, finish, &(struct finishing){program, linked, binary, error}))
        return true;
    return program->pool.out_of_memory ? fail_no_memory(error) : false;
}
