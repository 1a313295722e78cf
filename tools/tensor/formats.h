// The file formats of tensors. A decoder fills a zeroed array, which the caller frees even after a
// failure, and its message leaves out the file's name.
#ifndef TOOLS_TENSOR_FORMATS_H
#define TOOLS_TENSOR_FORMATS_H

#include "tools/tensor/array.h"

bool npy_decode(const void *bytes, size_t size, struct array *array, epu_error *error);
// The same, but the array may take over the file's memory, and leave the buffer empty.
bool npy_take(struct isa_buffer *file, struct array *array, epu_error *error);
void npy_encode(const struct array *array, struct isa_buffer *file);
// All of that but the elements, which follow as they lie in the array.
void npy_encode_header(const struct array *array, struct isa_buffer *file);

bool png_decode(const void *bytes, size_t size, struct array *image, epu_error *error);
bool png_encode(const struct array *image, struct isa_buffer *file, epu_error *error);

// PPM and PGM, raw or plain.
bool ppm_decode(const void *bytes, size_t size, struct array *image, epu_error *error);
// The image has one or three channels.
void ppm_encode(const struct array *image, struct isa_buffer *file);

// Any of these, told apart by their first bytes.
bool tensor_decode(const void *bytes, size_t size, struct array *array, epu_error *error);

#endif
