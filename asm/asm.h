// The assembler, linker and disassembler as a library.
//
//     struct asm_input input = {.name = "gray.s"};
//     struct asm_output output;
//     if (asm_build(&input, 1, NULL, &output))
//         run(output.binary.data, output.binary.size);
//     if (output.messages.size)
//         fputs(output.messages.data, stderr);
//     asm_output_free(&output);
//
// Nothing here prints, exits or writes a file, and calls may run on several threads at once.
#ifndef ASM_ASM_H
#define ASM_ASM_H

#include "asm/results.h"
#include "isa/machine.h"
#include "isa/support/buffer.h"

#include <stdint.h>

// Source text, an object or an archive, told apart by their contents.
struct asm_input {
    const char *name;  // a path, or only a name for messages if `bytes` is given
    const void *bytes; // NULL to read the file
    size_t size;
};

struct asm_file_info {
    uint64_t identity[2]; // the same for every path to one file
    bool is_regular;      // else it is read only as an input, and never just to quote a line
};

// Where a build's files come from: sources, includes, objects and libc-epu alike. An editor gives
// its unsaved text for the files that it has open, and passes other paths on to asm_disk.
struct asm_provider {
    // False if there is no file at the path, or only a folder.
    bool (*find)(void *context, const char *path, struct asm_file_info *info);
    // Fills an empty buffer with the file's bytes as they are.
    bool (*read)(void *context, const char *path, struct isa_buffer *bytes, epu_error *error);
    // Opens a file that is better streamed than held in memory; else NULL. It may itself be NULL.
    FILE *(*stream)(void *context, const char *path);
    void *context;
};

extern const struct asm_provider asm_disk;

// All zeros is the default: link, with libc-epu.
struct asm_options {
    const char *const *include_folders; // ended by NULL
    const char *const *defines;         // "NAME" or "NAME=EXPRESSION", ended by NULL
    // The folder that holds lib/libc-epu.a and share/epu/include. NULL for the one above the
    // running program's.
    const char *prefix;
    const struct asm_provider *provider; // NULL for asm_disk
    bool no_libc;
    bool object_only; // assemble one source into an object
    bool no_sources;  // take every input as an object or archive
    bool colour, no_warnings, warnings_are_errors;
    bool want_listing, want_map, want_index, want_stalls;
    bool want_kernel; // warn if the binary has none
    // The listing is timed for it, and buffers may fill its LRM or the presets'. NULL for nano.
    const struct isa_machine *machine;
};

struct asm_output {
    struct isa_buffer binary;   // ELF; empty after an error
    struct isa_buffer messages; // the diagnostics, ready to print
    struct isa_buffer listing, map;
    struct isa_buffer dependencies; // the path of each file read, each ended by a zero byte
    unsigned errors, warnings;
    const struct asm_diagnostic *diagnostics; // in the order of the source
    size_t diagnostic_count;
    struct asm_index index;         // after errors too, as far as the assembler came
    const struct asm_stall *stalls; // those of the listing, so none after an error
    size_t stall_count;
    struct isa_pool *storage; // of those three
};

// Assembles the sources and links them with the objects and archives. `options` may be NULL.
// Free the output whatever the result.
bool asm_build(const struct asm_input *inputs, size_t count, const struct asm_options *options,
               struct asm_output *output);
void asm_output_free(struct asm_output *output);

// Appends source that assembles to the same code and data. `name` is for messages.
bool asm_disassemble(const void *binary, size_t size, const char *name, struct isa_buffer *text,
                     epu_error *error);

// Appends the folder that holds libc-epu's lib/ and share/.
void asm_default_prefix(struct isa_buffer *path);
// Binaries call libc-epu's included files "<libc-epu>/NAME", so that their bytes do not depend on
// where it is installed. Appends the path at which to open a file that a binary names.
void asm_source_path(const char *file, struct isa_buffer *path);

// A line of source, without its ending.
struct asm_excerpt {
    const char *text;
    size_t length;
    uint32_t line;
    uint32_t column, marked; // the first byte to underline, from 1, and how many; 0 for none
};

// Appends it as every message quotes source: numbered, and safe for a terminal.
void asm_append_excerpt(struct isa_buffer *out, const struct asm_excerpt *excerpt, bool colour);

// Gives values to the names in an expression: `count`, `s3`, `%pe`, `$cycle`, `sprite.x`. A
// callback that fails fills in the error. `index` and `size` may be NULL.
struct asm_names {
    bool (*value)(void *context, const char *name, int64_t *value, epu_error *error);
    // name[a] or name[a, b, ...], such as acc[2] or ocm.u8[64]
    bool (*index)(void *context, const char *name, const int64_t *indices, size_t count,
                  int64_t *value, epu_error *error);
    // sizeof(name)
    bool (*size)(void *context, const char *name, int64_t *value, epu_error *error);
    void *context;
    // If it is not NULL, it gets each result, and the expression is evaluated anew while it says
    // so.
    bool (*again)(void *context, int64_t value);
};

// Evaluates an expression of the assembly language. `names` may be NULL.
bool asm_evaluate(const char *text, const struct asm_names *names, int64_t *value,
                  epu_error *error);

#endif
