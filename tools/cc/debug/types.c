// LLVM's descriptions of types become .debug_type directives. A type is listed after its parts, and
// what a pointer leads to waits until the end, which breaks every cycle.
#include "tools/cc/debug/tables.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { OPERAND_BASE = 3, OPERAND_ELEMENTS = 4 };

static unsigned add_type(struct compiler *compiler, struct debug_type type) {
    PUSH(compiler, &compiler->debug->types, type);
    return (unsigned)compiler->debug->types.count;
}

static uint64_t bytes_of(const struct compiler *compiler, unsigned number) {
    return number ? compiler->debug->types.items[number - 1].bytes : 0;
}

static unsigned base_of(struct compiler *compiler, LLVMMetadataRef node) {
    return type_number(compiler, metadata_operand(compiler, node, OPERAND_BASE));
}

static unsigned add_complex(struct compiler *compiler, struct debug_type type) {
    unsigned half = (unsigned)type.bytes / 2;
    unsigned part = add_type(
        compiler, (struct debug_type){"float", half == 4 ? "float" : "double", .bytes = half});
    type.kind = "struct";
    PUSH(compiler, &type.members, format(compiler, ".debug_member \"real\", %u, 0", part));
    PUSH(compiler, &type.members,
         format(compiler, ".debug_member \"imaginary\", %u, %u", part, half));
    return add_type(compiler, type);
}

// A number of a size that the debugger does not know, such as a wide _BitInt, is shown as bytes.
static unsigned add_basic(struct compiler *compiler, LLVMMetadataRef node, struct debug_type type) {
    const char *encoding = field_of(compiler, node, "encoding: DW_ATE_");
    if (encoding && has_prefix(encoding, "complex"))
        return add_complex(compiler, type);
    if (!type.bytes || type.bytes > 8 || type.bytes & (type.bytes - 1)) {
        type.kind = "array";
        type.of = add_type(compiler, (struct debug_type){"unsigned", "unsigned char", .bytes = 1});
    } else if (encoding && has_prefix(encoding, "float")) {
        type.kind = "float";
    } else {
        type.kind = !encoding                         ? "unsigned"
                    : has_prefix(encoding, "signed")  ? "signed"
                    : has_prefix(encoding, "boolean") ? "bool"
                                                      : "unsigned";
    }
    return add_type(compiler, type);
}

// One node has all the dimensions. A length that is not a constant leaves the size 0.
static unsigned add_array(struct compiler *compiler, LLVMMetadataRef node) {
    LLVMMetadataRef dimensions = metadata_operand(compiler, node, OPERAND_ELEMENTS);
    unsigned number = base_of(compiler, node);
    for (unsigned i = operand_count(compiler, dimensions); number && i--;) {
        LLVMValueRef range =
            LLVMMetadataAsValue(compiler->context, metadata_operand(compiler, dimensions, i));
        LLVMValueRef count = LLVMGetOperand(range, 0);
        int64_t length = LLVMIsAConstantInt(count) ? LLVMConstIntGetSExtValue(count) : 0;
        uint64_t bytes =
            length > 0 && length <= UINT32_MAX ? (uint64_t)length * bytes_of(compiler, number) : 0;
        number =
            add_type(compiler, (struct debug_type){"array", "", bytes <= UINT32_MAX ? bytes : 0,
                                                   .of = number});
    }
    return number;
}

static void add_member(struct compiler *compiler, LLVMMetadataRef node, struct debug_type *whole) {
    unsigned tag =
        LLVMGetMetadataKind(node) == LLVMDIDerivedTypeMetadataKind ? LLVMGetDINodeTag(node) : 0;
    LLVMDIFlags flags = tag ? LLVMDITypeGetFlags(node) : 0;
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        flags & (LLVMDIFlagStaticMember | LLVMDIFlagVirtual))
        return;
    unsigned type = base_of(compiler, node);
    uint64_t bit = LLVMDITypeGetOffsetInBits(node), bits = LLVMDITypeGetSizeInBits(node);
    const char *field = flags & LLVMDIFlagBitField
                            ? format(compiler, ", %" PRIu64 ", %" PRIu64, bits, bit % 8)
                            : "";
    if (type && bit / 8 <= whole->bytes && (!*field || bits <= 64))
        PUSH(compiler, &whole->members,
             format(compiler, ".debug_member %s, %u, %" PRIu64 "%s",
                    quoted_name(compiler, metadata_text(compiler, node, OPERAND_NAME)), type,
                    bit / 8, field));
}

static void add_enumerator(struct compiler *compiler, LLVMMetadataRef node,
                           struct debug_type *whole) {
    const char *value = field_of(compiler, node, ", value: ");
    PUSH(compiler, &whole->members,
         format(compiler, ".debug_enumerator %s, %" PRId64,
                quoted_name(compiler, metadata_text(compiler, node, 0)),
                (int64_t)strtoull(value ? value : "0", NULL, 10)));
}

// epu::fixed<BITS> is a struct around one integer.
static bool is_fixed_point(struct compiler *compiler, LLVMMetadataRef node,
                           struct debug_type *type) {
    LLVMMetadataRef scope = metadata_operand(compiler, node, OPERAND_SCOPE);
    if (!has_prefix(type->name, "fixed<") || type->bytes != 4 ||
        strcmp(metadata_text(compiler, scope, OPERAND_NAME), "epu") != 0)
        return false;
    type->of = (unsigned)strtoul(type->name + strlen("fixed<"), NULL, 10);
    return type->of < 32;
}

static unsigned add_composite(struct compiler *compiler, LLVMMetadataRef node,
                              struct debug_type type) {
    unsigned tag = LLVMGetDINodeTag(node);
    LLVMMetadataRef elements = metadata_operand(compiler, node, OPERAND_ELEMENTS);
    bool is_enum = tag == DW_TAG_enumeration_type && type.bytes && type.bytes <= 8;
    if (is_fixed_point(compiler, node, &type)) {
        type.kind = "fixed";
        return add_type(compiler, type);
    }
    type.kind = is_enum ? "enum" : tag == DW_TAG_union_type ? "union" : "struct";
    type.of = is_enum ? base_of(compiler, node) : 0;
    for (unsigned i = 0; i < operand_count(compiler, elements); i++)
        (is_enum ? add_enumerator : add_member)(compiler, metadata_operand(compiler, elements, i),
                                                &type);
    return add_type(compiler, type);
}

static unsigned describe_type(struct compiler *compiler, LLVMMetadataRef node) {
    struct debug_type type = {"void", metadata_text(compiler, node, OPERAND_NAME),
                              .bytes = LLVMDITypeGetSizeInBits(node) / 8};
    switch (LLVMGetDINodeTag(node)) {
    case DW_TAG_base_type:
        return add_basic(compiler, node, type);
    case DW_TAG_array_type:
        return add_array(compiler, node);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return add_composite(compiler, node, type);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return add_type(compiler,
                        (struct debug_type){
                            LLVMGetDINodeTag(node) == DW_TAG_pointer_type ? "pointer" : "reference",
                            "", 4, .target = metadata_operand(compiler, node, OPERAND_BASE)});
    case DW_TAG_typedef:
        type.of = base_of(compiler, node);
        return add_type(compiler, (struct debug_type){"alias", type.name,
                                                      bytes_of(compiler, type.of), .of = type.of});
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return base_of(compiler, node);
    case DW_TAG_subroutine_type:
        return add_type(compiler, (struct debug_type){"function", .name = ""});
    default:
        return add_type(compiler, type);
    }
}

unsigned type_number(struct compiler *compiler, LLVMMetadataRef node) {
    struct map *numbers = &compiler->debug->type_numbers;
    unsigned number = known_number(numbers, node, 0);
    return number || !node
               ? number
               : remember_number(compiler, numbers, node, 0, describe_type(compiler, node));
}

unsigned reference_number(struct compiler *compiler, unsigned type) {
    return add_type(compiler, (struct debug_type){"reference", "", 4, .of = type});
}

void write_types(struct compiler *compiler) {
    struct debug_tables *tables = compiler->debug;
    for (size_t i = 0; i < tables->types.count; i++) {
        unsigned target = type_number(compiler, tables->types.items[i].target);
        const struct debug_type *type = &tables->types.items[i];
        unsigned of = type->target ? target : type->of;
        emit(compiler, ".debug_type %zu, %s, %s, %" PRIu64 "%s\n", i + 1, type->kind,
             quoted_name(compiler, type->name), type->bytes,
             of ? format(compiler, ", %u", of) : "");
        ISA_EACH (member, &type->members)
            emit(compiler, "    %s\n", *member);
    }
}
