// Names in the assembly. What other files can see keeps its name, and the rest give way to it.
#include "tools/cc/import/import.h"

#include <ctype.h>
#include <string.h>

bool is_register_name(const char *name) {
    bool is_argument = strchr("svpSVP", name[0]) && name[0] &&
                       tolower((unsigned char)name[1]) == 'a' && isdigit((unsigned char)name[2]) &&
                       !name[3];
    return is_argument || isa_register_parse(name, strlen(name)) >= 0 ||
           strcasecmp(name, "ocm") == 0 || strcasecmp(name, "lrm") == 0;
}

void reserve_name(struct compiler *compiler, const char *name) {
    void **taken = map_text_slot(compiler, &compiler->names, name);
    *taken = *taken ? *taken : NEW(compiler, unsigned, 1);
}

static const char *plain_name(struct compiler *compiler, const char *wanted) {
    wanted += strspn(wanted, ".");
    char *name = format(compiler, "%s%.*s", isdigit((unsigned char)*wanted) || !*wanted ? "_" : "",
                        (int)strcspn(wanted, "@"), wanted);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_$.", *at))
            *at = '_';
    return is_register_name(name) ? format(compiler, "%s$", name) : name;
}

// Each taken name counts how many others have been made from it.
const char *local_name(struct compiler *compiler, struct map *taken, const char *wanted) {
    const char *stem = plain_name(compiler, wanted), *name = stem;
    while (*map_text_slot(compiler, &compiler->names, name) ||
           *map_text_slot(compiler, taken, name)) {
        void **slot = map_text_slot(compiler, taken, stem);
        unsigned *copies = *slot = *slot ? *slot : NEW(compiler, unsigned, 1);
        name = format(compiler, "%s.%u", stem, ++*copies + 1);
    }
    *map_text_slot(compiler, taken, name) = NEW(compiler, unsigned, 1);
    return name;
}

const char *unique_name(struct compiler *compiler, const char *wanted) {
    return local_name(compiler, &compiler->names, wanted);
}

// C++ spells its names for the linker, but the debug information has them as they were written.
const char *private_name(struct compiler *compiler, LLVMValueRef global) {
    enum { VARIABLE_NAME = 1, SUBPROGRAM_NAME = 2 };
    const char *name = "";
    if (has_prefix(name_of(global), "_Z") && LLVMIsAFunction(global)) {
        name = metadata_text(compiler, LLVMGetSubprogram(global), SUBPROGRAM_NAME);
    } else if (has_prefix(name_of(global), "_Z")) {
        size_t count;
        LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
        if (count && LLVMValueMetadataEntriesGetKind(entries, 0) == 0) // !dbg
            name = metadata_text(
                compiler,
                metadata_operand(compiler, LLVMValueMetadataEntriesGetMetadata(entries, 0), 0),
                VARIABLE_NAME);
        LLVMDisposeValueMetadataEntries(entries);
    }
    return unique_name(compiler, *name ? name : name_of(global));
}

bool is_public(LLVMValueRef global) {
    return LLVMGetLinkage(global) != LLVMInternalLinkage &&
           LLVMGetLinkage(global) != LLVMPrivateLinkage;
}

void reserve_public_names(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module)
        if (is_public(function))
            reserve_name(compiler, plain_name(compiler, name_of(function)));
    EACH_GLOBAL (global, compiler->module)
        if (is_public(global))
            reserve_name(compiler, plain_name(compiler, name_of(global)));
    ISA_EACH (kernel, &compiler->kernels)
        ISA_EACH (argument, &(*kernel)->arguments)
            reserve_name(compiler, argument->name);
}

struct symbol *symbol_of(struct compiler *compiler, LLVMValueRef global) {
    void **known = map_slot(compiler, &compiler->symbols, (uintptr_t)global, 0);
    if (*known)
        return *known;
    struct symbol *symbol = *known = NEW(compiler, struct symbol, 1);
    symbol->global = global;
    symbol->name =
        is_public(global) ? plain_name(compiler, name_of(global)) : private_name(compiler, global);
    if (LLVMIsAGlobalVariable(global)) {
        LLVMTypeRef type = LLVMGlobalGetValueType(global);
        unsigned alignment = LLVMGetAlignment(global);
        if (LLVMTypeIsSized(type) && LLVMABISizeOfType(compiler->layout, type) > ISA_MAX_OCM_BYTES)
            fail(compiler, NULL, "'%s' is larger than any OCM", name_of(global));
        symbol->space = global_space(compiler, global);
        symbol->size = LLVMTypeIsSized(type) ? size_of(compiler, type) : 0;
        symbol->alignment = alignment > 4 || LLVMIsDeclaration(global) ? alignment : 4;
        symbol->read_only = LLVMIsGlobalConstant(global);
    }
    PUSH(compiler, &compiler->globals, symbol);
    return symbol;
}
