// Netpbm's PPM and PGM: "P" and a digit, width, height and greatest value, then the samples, as
// decimal text (P2, P3) or as big-endian bytes (P5, P6).
#include "tools/tensor/formats.h"
#include "tools/tensor/image.h"

#include <ctype.h>

enum { MAX_SAMPLE = 65535 };

struct reader {
    const uint8_t *at, *end;
};

static void skip_comment(struct reader *reader) {
    if (reader->at < reader->end && *reader->at == '#')
        while (reader->at < reader->end && *reader->at != '\n' && *reader->at != '\r')
            reader->at++;
}

static bool read_number(struct reader *reader, uint32_t *number) {
    for (skip_comment(reader); reader->at < reader->end && isspace(*reader->at);) {
        reader->at++;
        skip_comment(reader);
    }
    const uint8_t *start = reader->at;
    uint64_t value = 0;
    while (reader->at < reader->end && isdigit(*reader->at) && value <= UINT32_MAX)
        value = value * 10 + (uint64_t)(*reader->at++ - '0');
    *number = (uint32_t)value;
    return reader->at > start && value <= UINT32_MAX;
}

// One space ends the header. Windows programs write two, "\r\n", which shows in the length.
static void skip_to_samples(struct reader *reader, size_t sample_bytes) {
    skip_comment(reader);
    size_t left = (size_t)(reader->end - reader->at);
    if (left == sample_bytes + 2 && reader->at[0] == '\r' && reader->at[1] == '\n')
        reader->at += 2;
    else if (left > 0)
        reader->at++;
}

static bool read_samples(struct reader *reader, bool is_text, uint32_t greatest,
                         struct array *image, epu_error *error) {
    size_t count = array_elements(image);
    for (size_t i = 0; i < count; i++) {
        uint32_t sample;
        if (!is_text) {
            sample = *reader->at++;
            if (greatest > UINT8_MAX)
                sample = sample << 8 | *reader->at++;
        } else if (!read_number(reader, &sample)) {
            return epu_fail(error, "sample %s is missing or not a number",
                            array_index_text(image, i).text);
        }
        if (sample > greatest)
            return epu_fail(error, "sample %s is %u, but the header's greatest value is %u",
                            array_index_text(image, i).text, sample, greatest);
        image->data[i] = (uint8_t)((sample * UINT8_MAX + greatest / 2) / greatest);
    }
    return true;
}

bool ppm_decode(const void *bytes, size_t size, struct array *image, epu_error *error) {
    const uint8_t *file = bytes;
    int variant = size >= 2 ? file[1] : '?';
    if (variant != '2' && variant != '3' && variant != '5' && variant != '6')
        return epu_fail(error, "it is Netpbm P%c, and only PPM and PGM are read", variant);
    struct reader reader = {file + 2, file + size};
    uint32_t width, height, greatest, channels = variant == '3' || variant == '6' ? 3 : 1;
    if (!read_number(&reader, &width) || !read_number(&reader, &height) ||
        !read_number(&reader, &greatest) || greatest == 0 || greatest > MAX_SAMPLE)
        return epu_fail(error, "the PPM header is malformed");
    if (!image_size_is_allowed(width, height, error))
        return false;

    bool is_text = variant < '5';
    size_t needed = (size_t)width * height * channels * (!is_text && greatest > UINT8_MAX ? 2 : 1);
    if (!is_text)
        skip_to_samples(&reader, needed);
    if ((size_t)(reader.end - reader.at) < needed)
        return epu_fail(error, "it is truncated: too short for %u x %u pixels", width, height);
    return image_allocate(image, width, height, channels, error) &&
           read_samples(&reader, is_text, greatest, image, error);
}

void ppm_encode(const struct array *image, struct isa_buffer *file) {
    isa_buffer_printf(file, "P%d\n%u %u\n255\n", image_channels(image) == 1 ? 5 : 6,
                      image_width(image), image_height(image));
    isa_buffer_append(file, image->data, array_elements(image));
}
