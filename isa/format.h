// The format strings of `print`.
#ifndef ISA_FORMAT_H
#define ISA_FORMAT_H

#include "isa/support/buffer.h"

#include <stdint.h>

struct isa_conversion {
    char letter; // d u x c q g h, or % for a percent sign; %f is q with 16 fraction bits
    bool left_aligned, zero_padded;
    int width;
    int precision; // -1 if none was given
    unsigned fraction_bits;
};

// Reads the conversion whose % is at `*cursor`, and moves past it.
bool isa_conversion_parse(const char **cursor, struct isa_conversion *conversion, epu_error *error);

void isa_conversion_print(const struct isa_conversion *conversion, uint32_t value,
                          struct isa_buffer *text);

// Checks that a format is well formed and takes exactly that many values.
bool isa_format_check(const char *format, unsigned values, epu_error *error);

#endif
