// LLVM's values and constants as lists of words.
#include "tools/cc/import/import.h"

#include <string.h>

struct value new_value(struct importer *importer, unsigned count) {
    return (struct value){count, NEW(importer->compiler, struct inst *, count)};
}

struct value one_word(struct importer *importer, struct inst *word) {
    struct value value = new_value(importer, 1);
    value.word[0] = word;
    return value;
}

unsigned bits_in(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type);
    case LLVMHalfTypeKind:
        return 16;
    case LLVMFloatTypeKind:
    case LLVMPointerTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
        return 64;
    default:
        return 0;
    }
}

static unsigned members_in(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind  ? LLVMCountStructElementTypes(type)
           : LLVMGetTypeKind(type) == LLVMArrayTypeKind ? (unsigned)LLVMGetArrayLength2(type)
                                                        : 0;
}

static LLVMTypeRef member_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

unsigned words_in(struct importer *importer, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (bits_in(type))
        return (bits_in(type) + 31) / 32;
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && kind != LLVMVoidTypeKind)
        fail(importer->compiler, importer->f->place,
             kind == LLVMVectorTypeKind
                 ? "the device has no vector types: each PE holds one value, so use pe_for"
                 : "the device has no such floating-point type; use float or double");
    unsigned count = 0;
    for (unsigned i = 0; i < members_in(type); i++)
        count += words_in(importer, member_type(type, i));
    return count;
}

static struct inst **fill_undefined(struct function *f, LLVMTypeRef type, struct inst **word) {
    for (unsigned bit = 0; bit < bits_in(type); bit += 32)
        *word++ = undefined(f, bits_in(type) == 1);
    for (unsigned i = 0; i < members_in(type); i++)
        word = fill_undefined(f, member_type(type, i), word);
    return word;
}

struct value undefined_value(struct importer *importer, LLVMTypeRef type) {
    struct value value = new_value(importer, words_in(importer, type));
    fill_undefined(importer->f, type, value.word);
    return value;
}

// The C API gives an integer of more than 64 bits only as text.
static struct value parse_integer(struct importer *importer, LLVMValueRef number, unsigned count) {
    char *text = LLVMPrintValueToString(number);
    const char *digits = strchr(text, ' ') + 1;
    struct value value = small_number(importer, 0, count);
    for (const char *at = digits + (*digits == '-'); *at; at++)
        value =
            wide_add(importer, wide_multiply(importer, value, small_number(importer, 10, count)),
                     small_number(importer, (uint32_t)(*at - '0'), count));
    if (*digits == '-')
        value = wide_subtract(importer, small_number(importer, 0, count), value);
    LLVMDisposeMessage(text);
    return value;
}

static struct value import_number(struct importer *importer, LLVMValueRef number) {
    unsigned bits = bits_in(LLVMTypeOf(number));
    struct value value = new_value(importer, words_in(importer, LLVMTypeOf(number)));
    if (bits > 64)
        return parse_integer(importer, number, value.count);
    number = LLVMConstBitCast(number, LLVMIntTypeInContext(importer->compiler->context, bits));
    uint64_t whole = (uint64_t)LLVMConstIntGetSExtValue(number);
    for (unsigned i = 0; i < value.count; i++)
        value.word[i] = bits == 1 ? truth(importer->f, whole)
                                  : constant(importer->f, (uint32_t)(whole >> 32 * i));
    return value;
}

static struct value import_global(struct importer *importer, LLVMValueRef global) {
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        fail(importer->compiler, importer->f->place, "'%s' is weak, and so must be defined here",
             name_of(global));
    struct symbol *symbol = symbol_of(importer->compiler, global);
    return one_word(importer,
                    address_of(importer->f, symbol, symbol->space == SPACE_LRM ? LRM_TAG : 0));
}

static struct value import_constant(struct importer *importer, LLVMValueRef source) {
    if (LLVMIsAConstantInt(source) || LLVMIsAConstantFP(source))
        return import_number(importer, source);
    if (LLVMIsAGlobalAlias(source))
        return value_of(importer, LLVMAliasGetAliasee(source));
    if (LLVMIsAGlobalValue(source))
        return import_global(importer, source);
    if (LLVMIsAConstantExpr(source))
        return import_operation(importer, source);
    if (LLVMIsABlockAddress(source))
        fail(importer->compiler, importer->f->place, "the address of a label cannot be taken");
    if (LLVMIsAConstantPointerNull(source))
        return small_number(importer, 0, 1);
    struct value value = undefined_value(importer, LLVMTypeOf(source));
    for (unsigned i = 0, at = 0; i < members_in(LLVMTypeOf(source)); i++) {
        struct value member = value_of(importer, LLVMGetAggregateElement(source, i));
        for (unsigned k = 0; k < member.count; k++)
            value.word[at++] = member.word[k];
    }
    return value;
}

struct value value_of(struct importer *importer, LLVMValueRef value) {
    return LLVMIsAConstant(value)
               ? import_constant(importer, value)
               : *(struct value *)map_find(&importer->values, (uintptr_t)value, 0);
}

struct value operand_value(struct importer *importer, LLVMValueRef user, unsigned index) {
    return value_of(importer, LLVMGetOperand(user, index));
}

struct value extended_operand(struct importer *importer, LLVMValueRef user, unsigned index,
                              bool is_signed) {
    struct value value = operand_value(importer, user, index);
    value = resize(importer, value, value.count, false);
    unsigned top = value.count - 1, bits = bits_in(LLVMTypeOf(LLVMGetOperand(user, index)));
    value.word[top] = extend(importer->f, value.word[top], bits - 32 * top, is_signed);
    return value;
}

void define(struct importer *importer, LLVMValueRef value, struct value words) {
    struct value *kept = NEW(importer->compiler, struct value, 1);
    *kept = words;
    *map_slot(importer->compiler, &importer->values, (uintptr_t)value, 0) = kept;
}
