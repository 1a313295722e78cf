// Expands the rows of table.def and operands.def into arrays.
#include "isa/forms.h"

#include "isa/support/error.h"

#define FORM(opcode, mnemonic, suffix_set, action_, function_, cost_, work_, simd_, text, ...)     \
    [opcode] = {mnemonic,                                                                          \
                text,                                                                              \
                ISA_SUFFIXES_##suffix_set,                                                         \
                ISA_ACTION_##action_,                                                              \
                ISA_FUNCTION_##function_,                                                          \
                ISA_COST_##cost_,                                                                  \
                ISA_WORK_##work_,                                                                  \
                simd_,                                                                             \
                {KINDS(__VA_ARGS__, NONE, NONE, NONE, NONE, NONE, NONE, NONE)}},
#define KINDS(a, b, c, d, e, f, g, ...)                                                            \
    ISA_OPERAND_##a, ISA_OPERAND_##b, ISA_OPERAND_##c, ISA_OPERAND_##d, ISA_OPERAND_##e,           \
        ISA_OPERAND_##f, ISA_OPERAND_##g

// `row` is (mnemonic, function, cost, work, result), in parentheses.
#define UNWRAP(...) __VA_ARGS__
#define ARITHMETIC(...) ARITHMETIC_FORM(__VA_ARGS__)
#define ARITHMETIC_FORM(opcode, simd, mnemonic, function, cost, work, result, ...)                 \
    FORM(opcode, mnemonic, NONE, ARITHMETIC, function, cost, work, simd, result, __VA_ARGS__)
#define BOTH(number, row, scalar_operands, simd_operands)                                          \
    ARITHMETIC(number, false, UNWRAP row, SD, UNWRAP scalar_operands)                              \
    ARITHMETIC(0x100 + (number), true, UNWRAP row, VD, UNWRAP simd_operands)

#define UNARY(number, ...) BOTH(number, (__VA_ARGS__), (SSRC), (SRC))
#define BINARY(number, ...) BOTH(number, (__VA_ARGS__), (SSRC, SSRC), (SRC, SRC))
#define BITFIELD(number, ...) BOTH(number, (__VA_ARGS__), (SREG, BIT, WIDTH), (REG, BIT, WIDTH))
#define SELECT(number, ...) BOTH(number, (__VA_ARGS__), (SREG, SSRC, SSRC), (P, SRC, SRC))
#define FIXED(number, ...)                                                                         \
    BOTH(number, (__VA_ARGS__), (SSRC, SSRC, FRACTION), (SRC, SRC, FRACTION))                      \
    BOTH((number) + 1, (__VA_ARGS__), (SREG, SREG, SREG), (REG, REG, REG))
#define TERNARY(number, ...)                                                                       \
    BOTH(number, (__VA_ARGS__), (SREG, SREG, SREG), (REG, REG, REG))                               \
    BOTH((number) + 1, (__VA_ARGS__), (SREG, WORD, SREG), (REG, WORD, REG))                        \
    BOTH((number) + 2, (__VA_ARGS__), (SREG, SREG, WORD), (REG, REG, WORD))
#define COMPARE(index, suffix, function, relation)                                                 \
    BINARY(0x50 + (index), "cmp." suffix, function, ALU, COMPARE, "1 if " relation ", else 0")     \
    ARITHMETIC(0x160 + (index), true, "cmp." suffix, function, COMPARE, COMPARE,                   \
               "true where " relation, PD, SRC, SRC)                                               \
    FORM(0x60 + (index), "br." suffix, NONE, BRANCH, function, BRANCH, BRANCH, false,              \
         "Jumps if " relation ".", SREG, SREG, FAR)                                                \
    FORM(0x70 + (index), "br." suffix, NONE, BRANCH, function, BRANCH, BRANCH, false,              \
         "Jumps if " relation ".", SREG, WORD, NEAR)                                               \
    FORM(0x170 + (index), "assert." suffix, NONE, ASSERT_RELATION, function, FREE, SYNC, true,     \
         "Traps with the message and both values unless " relation ".", REG, SHORT, STRING)
#define LOGIC(opcode, mnemonic, function, result, ...)                                             \
    ARITHMETIC(opcode, true, mnemonic, function, ALU, PREDICATION, result, __VA_ARGS__)
#define SCALAR(opcode, mnemonic, suffixes, action, cost, work, ...)                                \
    FORM(opcode, mnemonic, suffixes, action, mov, cost, work, false, __VA_ARGS__)
#define SIMD(opcode, mnemonic, suffixes, action, cost, work, ...)                                  \
    FORM(opcode, mnemonic, suffixes, action, mov, cost, work, true, __VA_ARGS__)

const struct isa_form isa_forms[ISA_OPCODES] = {
#include "isa/table.def"
};

const struct isa_operand_type isa_operand_types[ISA_OPERAND_KINDS] = {
#define OPERAND(name, spelling, role, first, second, meaning)                                      \
    {spelling, meaning, ISA_ROLE_##role, {ISA_FIELD_##first, ISA_FIELD_##second}},
#include "isa/operands.def"
};

enum {
    SCALAR = ISA_CLASS_SCALAR,
    VECTOR = ISA_CLASS_VECTOR,
    PREDICATE = ISA_CLASS_PREDICATE,
    NEGATED = ISA_CLASS_NEGATED,
    SHARED = ISA_CLASS_SCALAR | ISA_CLASS_UNIFORM,
    PER_PE = ISA_CLASS_VECTOR | ISA_CLASS_POSITION,
};

const struct isa_field isa_fields[] = {
#define FIELD(name, registers, constant, bits, least, greatest)                                    \
    {registers, ISA_CONSTANT_##constant, bits, least, greatest},
#include "isa/operands.def"
};

static const struct isa_suffix no_suffix[] = {{"", 0, 0}};

static const struct isa_suffix types[] = {{"u8", ISA_U8, 0},   {"i8", ISA_I8, 0},
                                          {"u16", ISA_U16, 0}, {"i16", ISA_I16, 0},
                                          {"u32", ISA_U32, 0}, {"i32", ISA_I32, 0}};

static const struct isa_suffix mac_types[] = {
    {"i8.i8", ISA_I8, ISA_I8},    {"i8.u8", ISA_I8, ISA_U8},     {"i8.i16", ISA_I8, ISA_I16},
    {"i8.i4", ISA_I8, ISA_I4},    {"u8.i8", ISA_U8, ISA_I8},     {"u8.u8", ISA_U8, ISA_U8},
    {"u8.i16", ISA_U8, ISA_I16},  {"u8.i4", ISA_U8, ISA_I4},     {"i16.i8", ISA_I16, ISA_I8},
    {"i16.u8", ISA_I16, ISA_U8},  {"i16.i16", ISA_I16, ISA_I16}, {"i16.i4", ISA_I16, ISA_I4},
    {"i4.i8", ISA_I4, ISA_I8},    {"i4.u8", ISA_I4, ISA_U8},     {"i4.i16", ISA_I4, ISA_I16},
    {"f16.f16", ISA_F16, ISA_F16}};

static const struct isa_suffix votes[] = {
    {"any", ISA_VOTE_ANY, 0}, {"all", ISA_VOTE_ALL, 0}, {"none", ISA_VOTE_NONE, 0}};

static const struct isa_suffix directions[] = {
    {"north", ISA_NORTH, 0}, {"south", ISA_SOUTH, 0}, {"west", ISA_WEST, 0}, {"east", ISA_EAST, 0}};

static const struct isa_suffix axes[] = {{"row", ISA_ALONG_ROW, 0}, {"col", ISA_ALONG_COLUMN, 0}};

#define ALONG_BOTH(function)                                                                       \
    {#function ".row", ISA_ALONG_ROW, ISA_FUNCTION_##function},                                    \
        {#function ".col", ISA_ALONG_COLUMN, ISA_FUNCTION_##function},

static const struct isa_suffix reductions[] = {ALONG_BOTH(add) ALONG_BOTH(min) ALONG_BOTH(
    max) ALONG_BOTH(minu) ALONG_BOTH(maxu) ALONG_BOTH(and) ALONG_BOTH(or) ALONG_BOTH(xor)};

const struct isa_suffixes isa_suffix_sets[] = {
    [ISA_SUFFIXES_NONE] = {no_suffix, ISA_COUNT(no_suffix), 0},
    [ISA_SUFFIXES_TYPE] = {types, ISA_COUNT(types), 3},
    [ISA_SUFFIXES_MAC] = {mac_types, ISA_COUNT(mac_types), 4},
    [ISA_SUFFIXES_VOTE] = {votes, ISA_COUNT(votes), 2},
    [ISA_SUFFIXES_DIRECTION] = {directions, ISA_COUNT(directions), 2},
    [ISA_SUFFIXES_AXIS] = {axes, ISA_COUNT(axes), 1},
    [ISA_SUFFIXES_REDUCTION] = {reductions, ISA_COUNT(reductions), 4},
};

#define X(name, key) key,
const char *const isa_work_names[ISA_WORKS] = {ISA_WORK_KINDS(X)};
const char *const isa_stall_names[ISA_STALLS] = {ISA_STALL_CAUSES(X)};
#undef X

const char *isa_mnemonic(const struct isa_form *form, unsigned suffix,
                         char mnemonic[ISA_MNEMONIC_BYTES]) {
    const char *text = isa_suffix_sets[form->suffixes].list[suffix].text;
    snprintf(mnemonic, ISA_MNEMONIC_BYTES, "%s%s%s", form->name, *text ? "." : "", text);
    return mnemonic;
}
