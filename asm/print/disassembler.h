// The disassembler writes source that assembles to the same code, data, strings, buffers and kernel
// arguments. Every register is given by number, and every constant of a linked binary as a number.
#ifndef ASM_PRINT_DISASSEMBLER_H
#define ASM_PRINT_DISASSEMBLER_H

#include "asm/common/code.h"
#include "asm/common/session.h"

// A stretch of code that is a kernel or a function.
struct routine {
    uint32_t start, end;
    int32_t kernel; // ISA_NO_INDEX for a function
    const char *name;
    bool compiled;
};

struct disassembler {
    struct asm_session *session;
    struct isa_pool *pool;
    struct isa_object *object;
    struct isa_buffer *text;
    struct asm_map taken;        // names
    const char **symbol_names;   // each unique, and fit to be written
    ISA_VECTOR(uint32_t) placed; // the symbols, by section and then offset
    ISA_VECTOR(struct routine) routines;
    const char **labels;       // for each instruction, and one past the last
    bool *is_explicit;         // for each: a `loop` that must name its exit
    bool *is_literal;          // for each offset in the strings: its text finds it again
    size_t next_relocation[2]; // of code, and of data
};

// names.c
const char *dis_unique_name(struct disassembler *dis, const char *wanted, const char *stem,
                            uint32_t number);
void dis_name_symbols(struct disassembler *dis);
void dis_quote(const char *bytes, struct isa_buffer *text);
// The next relocation that stores a value in a section, or NULL.
const struct isa_relocation *dis_peek_relocation(struct disassembler *dis, int section);
// Moves past it, and gives its expression.
const char *dis_take_relocation(struct disassembler *dis, int section);

// declarations.c
void dis_write_symbols(struct disassembler *dis);
void dis_write_buffers(struct disassembler *dis, int32_t section);
void dis_write_data(struct disassembler *dis);
void dis_write_arguments(struct disassembler *dis, const struct isa_kernel *kernel);

#endif
