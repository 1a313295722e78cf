// .npy and PPM files. What is read must survive being written and read again, and then converted.
#include "tests/fuzz/fuzz.h"
#include "tools/tensor/formats.h"

#include <stdlib.h>
#include <string.h>

typedef void encoder(const struct array *array, struct isa_buffer *file);

static void round_trip(const struct array *array, encoder *encode) {
    struct isa_buffer file = {0};
    struct array again = {0};
    epu_error error;
    encode(array, &file);
    fuzz_require(tensor_decode(file.data, file.size, &again, &error), "%s", error.message);
    fuzz_require(again.kind == array->kind && again.item_bytes == array->item_bytes &&
                     again.rank == array->rank &&
                     memcmp(again.shape, array->shape, array->rank * sizeof *array->shape) == 0 &&
                     memcmp(again.data, array->data, array_elements(array) * array->item_bytes) ==
                         0,
                 "the tensor changed when it was written and read");
    array_free(&again);
    isa_buffer_free(&file);
}

static void check(const uint8_t *bytes, size_t size, encoder *encode) {
    for (epu_type type = EPU_U8; type <= EPU_FX; type++) {
        struct array array = {0};
        epu_error error = {0};
        if (!fuzz_explained(tensor_decode(bytes, size, &array, &error), &error)) {
            array_free(&array);
            return;
        }
        if (type == EPU_U8)
            round_trip(&array, encode);
        epu_layout layout = {
            type, type == EPU_FX ? 16 : 0, array.rank - (array.rank && size % 2), {0}};
        void *data = array_convert(&array, &layout, NULL, &error);
        fuzz_explained(data, &error);
        free(data);
    }
}

static void run_npy(const uint8_t *bytes, size_t size) {
    if (size && bytes[0] == 0x93)
        check(bytes, size, npy_encode);
}

static void run_ppm(const uint8_t *bytes, size_t size) {
    if (size && bytes[0] == 'P')
        check(bytes, size, ppm_encode);
}

const struct fuzz_target fuzz_npy = {.name = "npy", .run = run_npy};
const struct fuzz_target fuzz_ppm = {.name = "ppm", .run = run_ppm};
