// How one value is spelled: the /FORMAT of `print`, `x` and `display`.
#ifndef TOOLS_DEBUG_CORE_VALUES_FORMAT_H
#define TOOLS_DEBUG_CORE_VALUES_FORMAT_H

#include "tools/debug/core/values/place.h"

struct format {
    // d u x o t c q g a s i. /f is q with 16 fraction bits. 0 leaves it to the type, whose integers
    // become n: decimal, as they are.
    char letter;
    uint32_t fraction_bits;
    uint32_t bytes; // 1, 2, 4 or 8; 0 for the type's own
    uint64_t count; // 0 if none was given
    bool is_heat_map;
};

// Takes a /FORMAT off the front of the text, if there is one.
bool format_parse(char **text, struct format *format, epu_error *error);

// Fills in what the format leaves to the type.
struct format format_for(struct format format, struct value_type type);

// These take a format that format_for has filled in.

struct value_text {
    char text[80];
};

// `is_in_table` gives all fixed-point and hexadecimal values the same number of digits.
struct value_text format_value(const struct format *format, int64_t value, bool is_in_table);
// The number that the value stands for.
double format_magnitude(const struct format *format, int64_t value);

#endif
