// A linked binary in memory: what the emulator runs and the debugger names things by.
#ifndef ISA_PROGRAM_H
#define ISA_PROGRAM_H

#include "isa/forms.h"
#include "isa/source.h"
#include "isa/support/buffer.h"

enum { ISA_FORMAT_VERSION = 3, ISA_MAX_RANK = 8, ISA_NO_INDEX = -1 };

enum isa_argument_kind {
    ISA_ARGUMENT_IN,
    ISA_ARGUMENT_OUT,
    ISA_ARGUMENT_INOUT,
    ISA_ARGUMENT_PARAM,
    ISA_ARGUMENT_DIMENSION, // a name first met in a tensor's shape
};

struct isa_dimension {
    int32_t argument; // the PARAM or DIMENSION that gives it, or ISA_NO_INDEX
    uint32_t size;    // if it is constant
    uint8_t special;  // the register that gives it instead, such as ISA_CORES, or 0
};

// The type of a tensor in files, where it is not that of its elements on the device.
enum isa_file_type { ISA_FILE_SAME, ISA_FILE_BOOL, ISA_FILE_I64, ISA_FILE_U64, ISA_FILE_F64 };

struct isa_argument {
    const char *name;
    enum isa_argument_kind kind;
    enum isa_element element;
    int fraction_bits; // N of fxN, whose element is ISA_I32; else -1
    // A tensor's buffer number, or the scalar register that holds a scalar when the kernel starts.
    unsigned slot;
    unsigned rank;
    struct isa_dimension shape[ISA_MAX_RANK];
    bool is_scratch; // an INOUT that the device supplies, unless the host does
    bool has_default;
    uint32_t default_value;
    enum isa_file_type file_type;
    // What a scratch tensor starts with, such as a model's weights. A program's are its own, so
    // the device works on them where they lie.
    const uint8_t *contents;
    size_t content_bytes;
};

struct isa_kernel {
    const char *name;
    uint32_t entry; // a code address
    struct isa_argument *arguments;
    size_t argument_count;
    uint32_t lrm_bytes;      // its named buffers and the shared ones; only in a linked program
    bool has_random_weights; // so its results mean nothing
};

enum isa_space { ISA_SPACE_CODE, ISA_SPACE_OCM, ISA_SPACE_LRM, ISA_SPACE_CONSTANT };

// A label, function, named buffer, piece of data or .equ.
struct isa_symbol {
    const char *name;
    enum isa_space space;
    uint32_t address; // as instructions use it
    uint32_t size;    // in bytes; 0 for a plain label
    int32_t kernel;   // the kernel it was declared in (kernels' LRM buffers overlap), or none
};

// One expansion of a macro, or one call of a function that a compiler has inlined.
struct isa_expansion {
    const char *macro;
    const char *file; // where it was called
    uint32_t line;
    int32_t parent; // the expansion that called it, or ISA_NO_INDEX
    bool is_inlined;
};

// The source of the code from `address` up to the next row's.
struct isa_line {
    uint32_t address;
    uint32_t line;
    const char *file;  // as the assembler was given it
    int32_t expansion; // the innermost, or ISA_NO_INDEX
};

// A named register, over the code addresses from `start` up to but not including `end`.
struct isa_register_name {
    const char *name;
    uint32_t start, end;
    int32_t expansion; // that declared it, or ISA_NO_INDEX
    uint8_t reg;
};

// An operand whose constant depends on an address in OCM or LRM.
struct isa_reference {
    uint32_t address; // of the instruction
    int32_t symbol;   // if the constant is that one symbol plus a number; else ISA_NO_INDEX
    uint8_t operand;
};

// isa_program_read has checked every index, slot, size and entry point in here.
struct isa_program {
    uint64_t *code; // from ISA_CODE_BASE
    size_t code_words;
    bool *is_compiled; // for each word: it lies in a kernel or function marked `.compiled`
    uint8_t *data;     // initialised OCM, from address 0
    size_t data_bytes;
    uint32_t ocm_bytes; // data and named buffers together
    char *strings;      // each ends in a zero byte, and so does the whole
    size_t string_bytes;
    struct isa_kernel *kernels;
    size_t kernel_count;
    struct isa_symbol *symbols;
    size_t symbol_count;
    struct isa_line *lines; // by address
    size_t line_count;
    struct isa_expansion *expansions;
    size_t expansion_count;
    struct isa_register_name *register_names;
    size_t register_name_count;
    struct isa_reference *references; // by address
    size_t reference_count;
    struct isa_source source;
};

// Reads a linked ELF file, and keeps no pointer into `bytes`. `name` is for messages.
struct isa_program *isa_program_read(const void *bytes, size_t size, const char *name,
                                     epu_error *error);
// The same, but it takes the bytes, whatever the result, and so need not copy a model's weights.
struct isa_program *isa_program_take(struct isa_buffer *binary, const char *name, epu_error *error);
// The most bytes to read from a file that may be a binary. Only weights make one large.
size_t isa_binary_limit(const char *path);
void isa_program_free(struct isa_program *program);

// The row for a code address, or NULL.
const struct isa_line *isa_program_line(const struct isa_program *program, uint32_t address);

#endif
