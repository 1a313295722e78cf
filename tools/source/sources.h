// The lines of the source files that a binary names, each file read once.
#ifndef TOOLS_SOURCE_SOURCES_H
#define TOOLS_SOURCE_SOURCES_H

#include "isa/program.h"
#include "isa/support/buffer.h"

// Start from {0}.
struct sources {
    struct source_file *files;
};

void sources_free(struct sources *sources);

// Fills an empty buffer with the path of a file that a binary names. False if it is missing.
bool sources_locate(const char *file, struct isa_buffer *path);

// Line 1 is the first. Without its ending; NULL if the file or the line is missing. The text lasts
// until sources_free.
const char *sources_line(struct sources *sources, const char *file, uint32_t line);
// 0 if the file is missing.
uint32_t sources_line_count(struct sources *sources, const char *file);

// A source file of the program that has changed since the binary at `path` was written, or NULL.
const char *sources_newer_than(const struct isa_program *program, const char *path);

// Whether a file that a binary names is part of libc-epu or of the compiler's own headers.
bool sources_is_library(const char *file);

// Prints "FILE:LINE: KIND: MESSAGE" about an instruction, with its source line and a note for each
// macro call that led to it.
void sources_report(struct sources *sources, FILE *stream, const struct isa_program *program,
                    uint32_t code_address, const char *kind, const char *message);
// Adds notes on the call in compiled code from which that instruction's function was entered, if
// `lr` still tells.
void sources_report_caller(struct sources *sources, FILE *stream, const struct isa_program *program,
                           uint32_t code_address, uint32_t lr);

#endif
