// An object or a linked binary in memory, and its ELF file. docs/reference/binary-format.md gives
// the format. Positions in here are offsets into a section. Everything is allocated from the
// caller's pool.
#ifndef ISA_ELF_OBJECT_H
#define ISA_ELF_OBJECT_H

#include "isa/elf/register_set.h"
#include "isa/program.h"
#include "isa/support/pool.h"

enum {
    ISA_ELF_MACHINE = 0x4550,
    ISA_ELF_LRM_BASE = 0x20000000, // added to LRM addresses in a linked file
    ISA_MAX_CODE_WORDS = 1 << 24,
    ISA_MAX_KERNELS = 4096,
    ISA_MAX_ARGUMENTS = ISA_MAX_BUFFERS + ISA_SCALAR_REGISTERS,
    ISA_MAX_ALIGNMENT = 1 << 24,
    // From this version, tensors' contents follow the ELF file, whose offsets have only 32 bits.
    ISA_TRAILING_CONTENTS = 3,
    ISA_CONTENTS_ALIGNMENT = 64,
};

// Every object has these sections, and then one of LRM buffers for each kernel.
enum {
    ISA_SECTION_ABSOLUTE = -2,
    ISA_SECTION_UNDEFINED = -1,
    ISA_SECTION_TEXT,
    ISA_SECTION_DATA,
    ISA_SECTION_OCM,
    ISA_SECTION_STRINGS,
    ISA_SECTION_LRM,
    ISA_SECTION_KERNEL_LRM,
};

// Relocations run a stack machine. A PUSH or SIZE adds to the stack, an OPERATOR replaces its top
// two, and each other type takes its value from the stack or, if that is empty, from its symbol
// and addend.
enum isa_relocation_type {
    ISA_RELOCATION_PUSH = 1,     // symbol + addend
    ISA_RELOCATION_SIZE,         // the symbol's size + addend
    ISA_RELOCATION_OPERATOR,     // the addend is an asm_operator
    ISA_RELOCATION_ASSERT,       // the addend is the index of its message
    ISA_RELOCATION_DATA = 8,     // + log2 of the bytes
    ISA_RELOCATION_OPERAND = 16, // + 2 * operand + part
    ISA_RELOCATION_TYPES = ISA_RELOCATION_OPERAND + 2 * ISA_MAX_OPERANDS,
};

struct isa_relocation {
    uint32_t offset;
    uint32_t symbol; // 0 for none
    int32_t addend;
    uint32_t type;
    uint32_t site; // the assembler's note of where it was written; 0 when read from a file
};

struct isa_section {
    uint32_t address, size, alignment;
    isa_bytes bytes; // none for buffers
    ISA_VECTOR(struct isa_relocation) relocations;
};

struct isa_object_symbol {
    const char *name;
    int64_t value;
    uint32_t size;
    int32_t section;
    int32_t kernel; // that declared it, or ISA_NO_INDEX
    uint8_t type;   // STT_NOTYPE, STT_OBJECT, STT_FUNC or STT_SECTION
    bool global;
    bool weak;     // a global that gives way to another definition, or is 0 without any
    bool compiled; // a kernel or function marked `.compiled`
};

enum isa_unit_kind { ISA_UNIT_LOOSE, ISA_UNIT_KERNEL, ISA_UNIT_FUNCTION };

// A kernel, a function, or the code between them: the stretch over which named registers are
// chosen. Units are in order and together cover the code.
struct isa_unit {
    isa_register_set fixed; // mentioned by number
    isa_register_set named; // chosen by the assembler, and the linker may choose again
    const char *name;
    uint32_t start, end;
    enum isa_unit_kind kind;
    bool compiled; // it saves the registers that it mentions by number around its calls
};

// A call, or a jump out of its unit.
struct isa_call {
    isa_register_set held; // the named registers that must survive it
    uint32_t offset;
};

// A register declared at file level. Objects share it if the keys are equal.
struct isa_shared_register {
    const char *key;
    uint8_t reg;
};

struct isa_object_line {
    uint32_t line; // 0 if it is not known
    uint32_t file;
    uint32_t column; // from 1, if a `.loc` gave one
};

// Expansions are in the order that they began, so a parent comes before its children.
struct isa_object_expansion {
    const char *macro;
    struct isa_object_line call;
    uint32_t start, end;
    int32_t parent;
};

enum isa_naming { ISA_NAMING_OWN, ISA_NAMING_ALIAS, ISA_NAMING_FIXED, ISA_NAMING_SHARED };

struct isa_object_register {
    const char *name;
    uint32_t start, end;
    int32_t expansion;
    uint8_t reg;
    uint8_t naming; // isa_naming
};

struct isa_object {
    const char *name;
    bool linked;
    unsigned version; // of the format: the lowest that has all that the object uses
    ISA_VECTOR(struct isa_section) sections;
    ISA_VECTOR(struct isa_object_symbol) symbols; // the first is empty
    ISA_VECTOR(struct isa_kernel) kernels;        // whose entries are offsets

    // For the linker, and not in a linked file.
    ISA_VECTOR(struct isa_unit) units;
    ISA_VECTOR(struct isa_call) calls;
    ISA_VECTOR(struct isa_shared_register) shared_registers;
    ISA_VECTOR(const char *) assertions;

    // For debugging.
    ISA_VECTOR(const char *) files;
    ISA_VECTOR(struct isa_object_line) lines; // one for each instruction
    ISA_VECTOR(struct isa_object_expansion) expansions;
    ISA_VECTOR(struct isa_object_register) registers;
    ISA_VECTOR(struct isa_reference) references; // by offset; the linker makes them
    struct isa_source source;
};

// An empty object with the fixed sections.
struct isa_object *isa_object_new(struct isa_pool *pool, const char *name);
// Adds a kernel and its LRM section.
void isa_object_add_kernel(struct isa_pool *pool, struct isa_object *object,
                           struct isa_kernel kernel);
// The most that a section may hold.
uint32_t isa_section_limit(size_t section);
// The unit that holds the code at `offset`, or NULL.
struct isa_unit *isa_object_unit(const struct isa_object *object, uint32_t offset);

static inline void isa_object_needs_version(struct isa_object *object, unsigned version) {
    object->version = version > object->version ? version : object->version;
}

// `alignment` is a power of two.
static inline uint32_t isa_round_up(uint32_t offset, uint32_t alignment) {
    return (offset + alignment - 1) & -alignment;
}

static inline struct isa_section *isa_object_text(const struct isa_object *object) {
    return &object->sections.items[ISA_SECTION_TEXT];
}

static inline uint64_t *isa_object_word(const struct isa_object *object, uint32_t offset) {
    return (uint64_t *)isa_object_text(object)->bytes.items + offset / ISA_WORD_BYTES;
}

// Contents that trail the file are the caller's to append.
isa_bytes isa_object_write(struct isa_pool *pool, const struct isa_object *object);

// Checks every index and size. Only trailing contents point into `bytes`. NULL after an error.
struct isa_object *isa_object_read(struct isa_pool *pool, const void *bytes, size_t size,
                                   const char *name, epu_error *error);

// The same, but much faster, as it leaves out the tables for linking and debugging.
struct isa_object *isa_object_read_symbols(struct isa_pool *pool, const void *bytes, size_t size,
                                           const char *name, epu_error *error);

// The innermost expansion at a code offset, or ISA_NO_INDEX. Offsets must come in rising order.
struct isa_expansion_cursor {
    size_t next;
    int32_t current; // start from ISA_NO_INDEX
};

int32_t isa_object_expansion_at(const struct isa_object *object,
                                struct isa_expansion_cursor *cursor, uint32_t offset);

// For isa_program_read, once the program has its macros' expansions and room for one for each
// scope.
void isa_load_source(const struct isa_object *object, struct isa_program *program);
// The expansion of the innermost inlined call that holds an instruction, or ISA_NO_INDEX.
int32_t isa_inlined_call_at(const struct isa_program *program, uint32_t pc);

#endif
