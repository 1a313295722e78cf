// Writes tokens' bytes as valid UTF-8, though a token may end in the middle of a character.
#ifndef KERNELS_LLM_TEXT_UTF8_H
#define KERNELS_LLM_TEXT_UTF8_H

#include <stdint.h>
#include <stdio.h>

// Start with `out`, and the rest zero.
struct llm_utf8_writer {
    FILE *out;
    uint8_t held[4];
    size_t held_count;
};

// Holds back an unfinished character, and writes U+FFFD for one that is broken.
void llm_utf8_write(struct llm_utf8_writer *writer, const char *bytes, size_t length);

#endif
