// Scopes and variables. LLVM describes each block of the source once, but every inlined call
// and every variant of a function is a copy with variables of its own.
#include "tools/cc/debug/tables.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTION_VARIABLES = 7, UNIT_ENUMS = 4, UNIT_GLOBALS = 6 };

static bool is_function(LLVMMetadataRef node) {
    return LLVMGetMetadataKind(node) == LLVMDISubprogramMetadataKind;
}

unsigned variable_number(struct compiler *compiler, LLVMMetadataRef node, unsigned scope) {
    struct debug_tables *tables = compiler->debug;
    unsigned number = known_number(&tables->variable_numbers, node, scope);
    const char *name = number ? "" : metadata_text(compiler, node, VARIABLE_NAME);
    // Clang makes up variables for the lengths of arrays, and for a range's `for`.
    if (!*name || has_prefix(name, "__vla_") || has_prefix(name, "__range") ||
        has_prefix(name, "__begin") || has_prefix(name, "__end") ||
        !type_number(compiler, metadata_operand(compiler, node, VARIABLE_TYPE)))
        return number;
    PUSH(compiler, &tables->variables,
         {node, scope,
          .type = type_number(compiler, metadata_operand(compiler, node, VARIABLE_TYPE))});
    return remember_number(compiler, &tables->variable_numbers, node, scope,
                           tables->variables.count);
}

// A block without any is left out, so that the code need not say that it enters it.
static bool has_variables(struct compiler *compiler, LLVMMetadataRef block) {
    return map_find(&compiler->debug->blocks_with_variables, (uintptr_t)block, 0);
}

// A variable that optimisation has removed must still hide the others of its name.
static void list_variables(struct compiler *compiler, LLVMMetadataRef function,
                           source_place inlined_at) {
    LLVMMetadataRef list = metadata_operand(compiler, function, FUNCTION_VARIABLES);
    for (int has_marked_blocks = 0; has_marked_blocks < 2; has_marked_blocks++) {
        for (unsigned i = 0; i < operand_count(compiler, list); i++) {
            LLVMMetadataRef node = metadata_operand(compiler, list, i);
            if (LLVMGetMetadataKind(node) != LLVMDILocalVariableMetadataKind)
                continue;
            LLVMMetadataRef block = LLVMDIVariableGetScope(node);
            if (has_marked_blocks)
                variable_number(compiler, node, scope_number(compiler, block, inlined_at));
            else
                *map_slot(compiler, &compiler->debug->blocks_with_variables, (uintptr_t)block, 0) =
                    block;
        }
    }
}

unsigned scope_number(struct compiler *compiler, LLVMMetadataRef node, source_place inlined_at) {
    struct debug_tables *tables = compiler->debug;
    while (LLVMGetMetadataKind(node) == LLVMDILexicalBlockFileMetadataKind)
        node = metadata_operand(compiler, node, OPERAND_SCOPE);
    unsigned parent = 0, number = known_number(&tables->scope_numbers, node, (uintptr_t)inlined_at);
    if (!number && !is_function(node))
        parent =
            scope_number(compiler, metadata_operand(compiler, node, OPERAND_SCOPE), inlined_at);
    else if (!number && inlined_at)
        parent = scope_number(compiler, LLVMDILocationGetScope(inlined_at),
                              LLVMDILocationGetInlinedAt(inlined_at));
    // Listing the variables of the function around it may have made it by now.
    if ((number = known_number(&tables->scope_numbers, node, (uintptr_t)inlined_at)))
        return number;
    if (!is_function(node) && !has_variables(compiler, node))
        return remember_number(compiler, &tables->scope_numbers, node, (uintptr_t)inlined_at,
                               parent);
    PUSH(compiler, &tables->scopes, {node, is_function(node) ? inlined_at : NULL, parent});
    number = remember_number(compiler, &tables->scope_numbers, node, (uintptr_t)inlined_at,
                             tables->scopes.count);
    if (is_function(node) && is_users_file(LLVMDIScopeGetFile(node)))
        list_variables(compiler, node, inlined_at);
    return number;
}

unsigned scope_of_place(struct compiler *compiler, source_place place) {
    return place ? scope_number(compiler, LLVMDILocationGetScope(place),
                                LLVMDILocationGetInlinedAt(place))
                 : 0;
}

// ---- Globals

// From the description of each global that is in the output, to its place.
static struct map find_homes(struct compiler *compiler) {
    struct map homes = {0};
    ISA_EACH (each, &compiler->globals) {
        const struct symbol *symbol = *each;
        size_t count = 0;
        LLVMValueMetadataEntry *entries = LLVMIsAGlobalVariable(symbol->global)
                                              ? LLVMGlobalCopyAllMetadata(symbol->global, &count)
                                              : NULL;
        for (unsigned i = 0; i < count; i++)
            *map_slot(compiler, &homes, (uintptr_t)LLVMValueMetadataEntriesGetMetadata(entries, i),
                      0) = format(compiler, "%s[%s]", symbol->space == SPACE_LRM ? "lrm" : "ocm",
                                  symbol->name);
        LLVMDisposeValueMetadataEntries(entries);
    }
    return homes;
}

static const char *home_of(struct compiler *compiler, const struct map *homes,
                           LLVMMetadataRef global) {
    const char *expression =
        field_of(compiler, LLVMDIGlobalVariableExpressionGetExpression(global), "!DIExpression(");
    if (has_prefix(expression, "DW_OP_constu, "))
        return format(compiler, "%u",
                      (uint32_t)strtoull(expression + strlen("DW_OP_constu, "), NULL, 10));
    return *expression == ')' ? map_find(homes, (uintptr_t)global, 0) : NULL;
}

static void give_home(struct compiler *compiler, unsigned variable, const char *home) {
    if (variable)
        compiler->debug->variables.items[variable - 1].home = home;
}

// A static of a function belongs to each copy of it.
static void list_global(struct compiler *compiler, LLVMMetadataRef node, const char *home) {
    const struct debug_tables *tables = compiler->debug;
    LLVMMetadataRef scope = LLVMDIVariableGetScope(node);
    if (!scope || !is_function(scope)) {
        give_home(compiler, variable_number(compiler, node, 0), home);
        return;
    }
    for (unsigned i = 0; i < tables->scopes.count; i++)
        if (tables->scopes.items[i].node == scope)
            give_home(compiler, variable_number(compiler, node, i + 1), home);
}

static void list_unit(struct compiler *compiler, LLVMMetadataRef unit, const struct map *homes) {
    LLVMMetadataRef globals = metadata_operand(compiler, unit, UNIT_GLOBALS),
                    enums = metadata_operand(compiler, unit, UNIT_ENUMS);
    for (unsigned i = 0; i < operand_count(compiler, globals); i++) {
        LLVMMetadataRef global = metadata_operand(compiler, globals, i),
                        node = LLVMDIGlobalVariableExpressionGetVariable(global);
        if (is_users_file(LLVMDIVariableGetFile(node)))
            list_global(compiler, node, home_of(compiler, homes, global));
    }
    for (unsigned i = 0; i < operand_count(compiler, enums); i++)
        if (is_users_file(LLVMDIScopeGetFile(metadata_operand(compiler, enums, i))))
            type_number(compiler, metadata_operand(compiler, enums, i));
}

static void list_globals(struct compiler *compiler) {
    unsigned count = LLVMGetNamedMetadataNumOperands(compiler->module, "llvm.dbg.cu");
    LLVMValueRef *units = NEW(compiler, LLVMValueRef, count + 1);
    LLVMGetNamedMetadataOperands(compiler->module, "llvm.dbg.cu", units);
    struct map homes = find_homes(compiler);
    for (unsigned i = 0; i < count; i++)
        list_unit(compiler, LLVMValueAsMetadata(units[i]), &homes);
    map_clear(compiler, &homes);
}

// ---- Writing

static void write_scope(struct compiler *compiler, const struct debug_scope *scope, size_t number) {
    if (!is_function(scope->node)) {
        emit(compiler, ".debug_block %zu, %u\n", number, scope->parent);
        return;
    }
    const char *name = quoted_name(compiler, metadata_text(compiler, scope->node, OPERAND_NAME));
    if (!scope->call) {
        emit(compiler, ".debug_function %zu, %s\n", number, name);
        return;
    }
    unsigned file = file_number(compiler, scope->call);
    emit(compiler, ".debug_inlined %zu, %u, %s, %u, %u\n", number, scope->parent, name, file,
         LLVMDILocationGetLine(scope->call));
}

static void write_variable(struct compiler *compiler, const struct debug_variable *variable,
                           size_t number) {
    const char *home = number > compiler->debug->homes_written ? variable->home : NULL;
    bool is_parameter = variable->scope && field_of(compiler, variable->node, ", arg: ");
    emit(compiler, ".debug_%s %zu, %u, %s, %u%s%s\n", is_parameter ? "parameter" : "variable",
         number, variable->scope,
         quoted_name(compiler, metadata_text(compiler, variable->node, VARIABLE_NAME)),
         variable->type, home ? ", " : "", home ? home : "");
}

void write_scopes(struct compiler *compiler) {
    const struct debug_tables *tables = compiler->debug;
    list_globals(compiler);
    for (size_t i = 0; i < tables->scopes.count; i++)
        write_scope(compiler, &tables->scopes.items[i], i + 1);
    for (size_t i = 0; i < tables->variables.count; i++)
        write_variable(compiler, &tables->variables.items[i], i + 1);
}
