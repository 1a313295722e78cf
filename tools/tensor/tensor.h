// Tensors to and from files and the command line.
#ifndef TOOLS_TENSOR_TENSOR_H
#define TOOLS_TENSOR_TENSOR_H

#include "tools/base/files/output.h"
#include "tools/tensor/array.h"

// A failure leaves nothing to free.
bool tensor_read_array(const char *path, struct array *array, epu_error *error);

// Whether the value is a list or a generator, and not a file's name.
bool tensor_is_literal(const char *value);
// Such a value, in a type that converts to that of `layout`.
bool tensor_parse_literal(const char *value, const epu_layout *layout, struct array *array,
                          epu_error *error);

// epu_make_tensor, with names for the free dimensions in messages.
void *tensor_make(const char *value, epu_layout *layout, const char *const *names,
                  epu_error *error);

// Whether the name says which format the file has.
bool tensor_has_file_ending(const char *path);
// Whether the name ends in .npy, compressed or not.
bool tensor_is_npy_name(const char *path);

// "-" prints the tensor as a list, and a device gets .npy.
bool tensor_stage(struct output_batch *batch, const char *path, const epu_layout *layout,
                  const void *data, epu_error *error);
// The same for an argument, in its file type.
bool tensor_stage_as(struct output_batch *batch, const char *path, const epu_layout *layout,
                     epu_file_type type, const void *data, epu_error *error);

#endif
