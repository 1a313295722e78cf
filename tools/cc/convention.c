// Which register each word of a call travels in. Uniform words take sa0 to sa5, and then s53
// downwards. Varying words take va0 to va3, and then v27 downwards. Results are the same.
#include "tools/cc/front/front.h"

#include <string.h>

enum { SCALAR_ARGUMENTS = 6, VECTOR_ARGUMENTS = 4, MOST_RESULTS = 2 };

const char *assembly_registers(LLVMValueRef function) {
    const char *mark = strchr(name_of(function), '@');
    return mark ? mark + 1 : NULL;
}

char assembly_letter(const char *registers, unsigned word) {
    const char *colon = registers ? strchr(registers, ':') : NULL;
    return colon && word < strlen(colon + 1) ? colon[1 + word] : '\0';
}

static void deal(uint8_t *registers, unsigned count, unsigned varying) {
    for (unsigned i = 0, scalars = 0, vectors = 0; i < count; i++) {
        unsigned taken = varying >> i & 1 ? vectors++ : scalars++;
        if (varying >> i & 1)
            registers[i] = (uint8_t)(taken < VECTOR_ARGUMENTS
                                         ? FIRST_VECTOR_ARGUMENT + taken
                                         : FIRST_VECTOR_ARGUMENT + VECTOR_ARGUMENTS - 1 - taken);
        else
            registers[i] = (uint8_t)(taken < SCALAR_ARGUMENTS
                                         ? FIRST_SCALAR_ARGUMENT + taken
                                         : SCRATCH_REGISTER + SCALAR_ARGUMENTS - 1 - taken);
    }
}

uint16_t varying_letters(const char *letters) {
    uint16_t varying = 0;
    for (unsigned i = 0; i <= MOST_REGISTER_WORDS && letters[i] && letters[i] != ':'; i++)
        varying |= (uint16_t)((letters[i] == 'v') << i);
    return varying;
}

static void check_letters(struct compiler *compiler, const struct convention *convention,
                          const char *registers, source_place place) {
    size_t results = strspn(registers, "sv");
    const char *arguments = registers + results + (registers[results] == ':');
    size_t count = strspn(arguments, "svl"),
           vectors = (size_t)__builtin_popcount(varying_letters(arguments));
    if (registers[results] != ':' || arguments[count] || results != convention->result_count ||
        count != convention->argument_count)
        fail(compiler, place,
             "EPU_ASSEMBLY has \"%s\", but needs %u of s and v for the result, a colon, and %u of "
             "s, v and l for the arguments",
             registers, convention->result_count, convention->argument_count);
    if (vectors > VECTOR_ARGUMENTS || count - vectors > SCALAR_ARGUMENTS)
        fail(compiler, place, "assembly takes at most %d scalars and %d PE registers",
             SCALAR_ARGUMENTS, VECTOR_ARGUMENTS);
}

void assign_registers(struct compiler *compiler, struct convention *convention,
                      const char *registers, struct signature signature, bool returns_varying,
                      source_place place) {
    if (convention->result_count > MOST_RESULTS)
        fail(compiler, place, "a function returns at most %d words in registers", MOST_RESULTS);
    if (registers)
        check_letters(compiler, convention, registers, place);
    deal(convention->arguments, convention->argument_count,
         registers ? varying_letters(strchr(registers, ':') + 1) : signature.varying);
    deal(convention->results, convention->result_count,
         registers         ? varying_letters(registers)
         : returns_varying ? UINT16_MAX
                           : 0);
    convention->masked = signature.masked && !registers;
}
