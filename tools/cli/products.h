// Names and writes the files that `epu as`, `epu ld` and `epu cc` make.
#ifndef TOOLS_CLI_PRODUCTS_H
#define TOOLS_CLI_PRODUCTS_H

#include "asm/asm.h"
#include "tools/base/files/claims.h"

// Each path is NULL unless an option gave it.
struct product_paths {
    const char *binary, *listing, *map, *rule;
    bool wants_rule;
};

// Writes all or none. By default the binary is named after `first_input`, with `ending`.
bool products_write(const struct product_paths *paths, const char *first_input, const char *ending,
                    const struct asm_output *built, struct claims *claims, epu_error *error);

#endif
