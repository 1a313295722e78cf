#include "tools/cc/debug/tables.h"

#include <string.h>

unsigned operand_count(struct compiler *compiler, LLVMMetadataRef list) {
    return list ? LLVMGetMDNodeNumOperands(LLVMMetadataAsValue(compiler->context, list)) : 0;
}

const char *field_of(struct compiler *compiler, LLVMMetadataRef node, const char *key) {
    char *text = LLVMPrintValueToString(LLVMMetadataAsValue(compiler->context, node));
    const char *field = strstr(text, key);
    field = field ? format(compiler, "%s", field + strlen(key)) : NULL;
    LLVMDisposeMessage(text);
    return field;
}

bool is_users_file(LLVMMetadataRef file) {
    unsigned length = 0;
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : "";
    static const char system[] = EPU_LLVM_PREFIX "/";
    return length && *name != '<' &&
           (length < strlen(system) || strncmp(name, system, strlen(system)) != 0);
}

const char *quoted_name(struct compiler *compiler, const char *name) {
    return quoted(compiler, name, strlen(name));
}

source_place users_line(source_place place) {
    source_place found = place;
    while (found && !is_users_file(LLVMDIScopeGetFile(LLVMDILocationGetScope(found))))
        found = LLVMDILocationGetInlinedAt(found);
    return found;
}
