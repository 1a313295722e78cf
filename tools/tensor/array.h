// A tensor as a file holds it: any of NumPy's number types, made row-major and little-endian.
#ifndef TOOLS_TENSOR_ARRAY_H
#define TOOLS_TENSOR_ARRAY_H

#include "isa/support/buffer.h"

#include <epu_host.h>

#define ARRAY_MAX_BYTES ((size_t)8 << 30) // a full DDR buffer of fxN, as float64

// ARRAY_BOOL is only written. It is read as ARRAY_UNSIGNED.
enum array_kind { ARRAY_BOOL = 'b', ARRAY_UNSIGNED = 'u', ARRAY_SIGNED = 'i', ARRAY_FLOAT = 'f' };

struct array {
    enum array_kind kind;
    uint32_t item_bytes;
    uint32_t rank;
    uint32_t shape[EPU_MAX_RANK];
    bool is_image; // then it is u8[H,W,channels]
    uint8_t *data;
};

// SIZE_MAX if they would take more than ARRAY_MAX_BYTES.
size_t array_elements(const struct array *array);
// Gives zeroed data to an array whose type and shape are set. Even an empty one has room for one.
bool array_allocate(struct array *array, epu_error *error);
void array_free(struct array *array);

// A long double holds every 64-bit integer.
long double array_get(const struct array *array, size_t index);
// False if the value does not fit. Floating-point types round to nearest.
bool array_set(struct array *array, size_t index, long double value);

enum { ARRAY_RUN = 512 }; // elements that are best handled at a time

// The same for `count` elements from `first` on. Setting returns how many fitted, and stops there.
void array_get_run(const struct array *array, size_t first, size_t count, double *values);
size_t array_set_run(struct array *array, size_t first, size_t count, const double *values);
// Sets all elements to those of `from` times 2^exponent, and returns how many fitted. One of the
// two types has at most 32 bits. If `rounds`, that is the one of `to`, and halves go to the even
// number.
size_t array_copy_scaled(struct array *to, const struct array *from, int exponent, bool rounds);

struct array_text {
    char text[160];
};

struct array_text array_shape_text(const struct array *array);               // "[4,3]"
struct array_text array_index_text(const struct array *array, size_t index); // "[2,1]"
struct array_text array_value_text(const struct array *array, size_t index);

// How the device holds a tensor: no data, and fxN as its bits.
struct array array_of_layout(const epu_layout *layout);

// Returns the elements as `layout` has them, and fills in its shape. `names` may be NULL; it names
// the free dimensions in messages. The array is freed either way.
void *array_convert(struct array *array, epu_layout *layout, const char *const *names,
                    epu_error *error);

// Writes a declaration such as "u8[H,W,3]".
struct array_text declaration_text(const epu_layout *layout, const char *const *names);

#endif
