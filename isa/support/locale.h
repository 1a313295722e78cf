// A host program may have set a locale with a decimal comma, or in which I is not the capital of i.
// ISA_USE_C_LOCALE puts this thread in the C locale to the end of the block. It begins each entry
// to a library that goes on to read or write numbers, or to compare letters.
#ifndef ISA_SUPPORT_LOCALE_H
#define ISA_SUPPORT_LOCALE_H

#include <locale.h>

#define ISA_USE_C_LOCALE                                                                           \
    __attribute__((cleanup(isa_locale_restore), unused)) locale_t outer_locale = isa_locale_enter()

static inline locale_t isa_locale_enter(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static inline void isa_locale_restore(const locale_t *outer) {
    if (*outer)
        freelocale(uselocale(*outer));
}

#endif
