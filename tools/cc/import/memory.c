// Locals, addresses, loads and stores. An access moves at most a word, and is aligned to its size.
#include "tools/cc/import/import.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_ALIGNMENT = 8 };

static struct frame_slot reserve(struct importer *importer, uint32_t size, uint32_t alignment,
                                 const char *name) {
    struct function *f = importer->f;
    enum space space = stack_space(importer->compiler);
    if (space == SPACE_LRM && (uint64_t)f->lrm.size + size > ISA_LRM_BYTES)
        fail(importer->compiler, f->place,
             "out of LRM stack: with '%s' the locals here take %llu bytes, and each PE has %d; "
             "make a large array static, which puts it in OCM",
             name, (unsigned long long)f->lrm.size + size, ISA_LRM_BYTES);
    return frame_slot(f, space, size, alignment, name);
}

static struct inst *pointer_to(struct importer *importer, struct frame_slot slot, uint32_t slack) {
    struct function *f = importer->f;
    struct inst *address = slot.base ? OP2(f, add, slot.base, slot.offset) : slot.offset;
    if (slack)
        address = OPN(f, and, OPN(f, add, address, slack), ~slack);
    return OPN(f, add, address, stack_space(importer->compiler) == SPACE_LRM ? LRM_TAG : 0);
}

struct inst *allocate_local(struct importer *importer, uint32_t size, uint32_t alignment,
                            const char *name) {
    uint32_t slack =
        alignment > STACK_ALIGNMENT && !importer->f->variant->kernel ? alignment - 1 : 0;
    return pointer_to(importer, reserve(importer, size + slack, alignment, name), slack);
}

struct inst *outgoing_arguments(struct importer *importer, uint32_t size) {
    if (!importer->outgoing.offset || size > importer->outgoing_bytes) {
        importer->outgoing = reserve(importer, size, 8, "arguments");
        importer->outgoing_bytes = size;
    }
    return pointer_to(importer, importer->outgoing, 0);
}

// An alloca has no line of its own, but its first user does.
static source_place first_use(LLVMValueRef alloca) {
    source_place first = NULL;
    EACH_USER (use, alloca) {
        source_place place = LLVMInstructionGetDebugLoc(LLVMGetUser(use));
        if (place && LLVMDILocationGetLine(place) &&
            (!first || LLVMDILocationGetLine(place) < LLVMDILocationGetLine(first)))
            first = place;
    }
    return first;
}

struct value import_alloca(struct importer *importer, LLVMValueRef alloca) {
    struct compiler *compiler = importer->compiler;
    uint32_t count = (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0));
    const char *name = *name_of(alloca) ? name_of(alloca) : "local";
    source_place place = importer->f->place;
    if (first_use(alloca))
        importer->f->place = first_use(alloca);
    struct inst *address = allocate_local(
        importer, count * size_of(compiler, LLVMGetAllocatedType(alloca)), LLVMGetAlignment(alloca),
        format(compiler, "%.*s", (int)strcspn(name, "."), name));
    importer->f->place = place;
    *map_slot(compiler, &importer->objects, (uintptr_t)alloca, 0) = address;
    return one_word(importer, address);
}

// A large constant stays in the index: scaled alone it would wrap, and mislead element_index.
static struct inst *add_scaled(struct function *f, struct inst *address, struct inst *index,
                               uint32_t size) {
    if (IS(index, add) && is_number(index->args[1]) &&
        llabs((int32_t)index->args[1]->number * (long long)size) < LRM_TAG)
        return OPN(f, add, add_scaled(f, address, index->args[0], size),
                   index->args[1]->number * size);
    struct inst *offset = OPN(f, mul, index, size);
    if (offset != index && offset->op == OP_ARITHMETIC && offset->args[0] == index)
        offset->scales_index = true;
    return OP2(f, add, address, offset);
}

struct value import_address(struct importer *importer, LLVMValueRef gep) {
    struct function *f = importer->f;
    struct inst *address = operand_value(importer, gep, 0).word[0];
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        struct inst *index = extended_operand(importer, gep, i, true).word[0];
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            address = OPN(f, add, address,
                          LLVMOffsetOfElement(importer->compiler->layout, type, index->number));
            type = LLVMStructGetTypeAtIndex(type, index->number);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            address = add_scaled(f, address, index, size_of(importer->compiler, type));
        }
    }
    return one_word(importer, address);
}

struct inst *load_word(struct function *f, struct region region, struct inst *address,
                       enum isa_element element) {
    struct inst *load = build_op(f, OP_LOAD, address, false, false);
    load->region = region;
    load->suffix = (uint8_t)element;
    return load;
}

void store_word(struct function *f, struct region region, struct inst *address,
                enum isa_element element, struct inst *value) {
    if (value->op == OP_UNDEFINED)
        return;
    struct inst *store = insert(f, new_inst(f, OP_STORE, 2));
    store->args[0] = address;
    store->args[1] = to_word(f, value);
    store->region = region;
    store->suffix = (uint8_t)element;
}

struct access {
    struct function *f;
    struct region region;
    struct inst *address;
    uint32_t alignment;
    bool stores, is_volatile;
    bool is_signed; // its user will extend the sign
};

static uint32_t piece_size(const struct access *access, uint32_t offset, uint32_t left) {
    uint32_t aligned = access->alignment | offset | 4, size = aligned & -aligned;
    while (size > left)
        size /= 2;
    return size;
}

// Moves up to 4 bytes, in as many pieces as their alignment needs.
static void move_word(const struct access *access, uint32_t offset, uint32_t bytes,
                      struct inst **word) {
    struct function *f = access->f;
    if (!access->stores)
        *word = constant(f, 0);
    for (uint32_t done = 0, size; done < bytes; done += size) {
        size = piece_size(access, offset + done, bytes - done);
        struct inst *address = OPN(f, add, access->address, offset + done);
        enum isa_element element =
            size == 4 ? ISA_I32
                      : (size == 2 ? ISA_U16 : ISA_U8) + (access->is_signed && size == bytes);
        if (access->stores) {
            store_word(f, access->region, address, element,
                       done ? OPN(f, shr, *word, 8 * done) : *word);
        } else {
            struct inst *piece = load_word(f, access->region, address, element);
            piece->is_volatile = access->is_volatile;
            *word = OP2(f, or, *word, OPN(f, shl, piece, 8 * done));
        }
    }
}

static struct inst **move_value(const struct access *access, LLVMTypeRef type, uint32_t offset,
                                struct inst **word) {
    struct compiler *compiler = access->f->compiler;
    uint32_t bytes = (bits_in(type) + 7) / 8;
    for (uint32_t done = 0; done < bytes; done += 4)
        move_word(access, offset + done, bytes - done < 4 ? bytes - done : 4, word++);
    if (bits_in(type) == 1 && !access->stores)
        word[-1] = to_boolean(access->f, word[-1]);
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            word =
                move_value(access, LLVMStructGetTypeAtIndex(type, i),
                           offset + (uint32_t)LLVMOffsetOfElement(compiler->layout, type, i), word);
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        for (uint32_t i = 0; i < LLVMGetArrayLength2(type); i++)
            word = move_value(access, LLVMGetElementType(type),
                              offset + i * size_of(compiler, LLVMGetElementType(type)), word);
    return word;
}

static struct access access_to(struct importer *importer, LLVMValueRef pointer, uint32_t alignment,
                               bool stores) {
    return (struct access){.f = importer->f,
                           .region = region_of(importer, pointer),
                           .address = value_of(importer, pointer).word[0],
                           .alignment = alignment,
                           .stores = stores};
}

struct value import_load(struct importer *importer, LLVMValueRef load) {
    struct access access =
        access_to(importer, LLVMGetOperand(load, 0), LLVMGetAlignment(load), false);
    access.is_volatile = LLVMGetVolatile(load);
    EACH_USER (use, load)
        access.is_signed |= LLVMIsASExtInst(LLVMGetUser(use)) && bits_in(LLVMTypeOf(load)) >= 8;
    struct value value = new_value(importer, words_in(importer, LLVMTypeOf(load)));
    move_value(&access, LLVMTypeOf(load), 0, value.word);
    return value;
}

void import_store(struct importer *importer, LLVMValueRef store) {
    struct value value = operand_value(importer, store, 0);
    struct access access =
        access_to(importer, LLVMGetOperand(store, 1), LLVMGetAlignment(store), true);
    move_value(&access, LLVMTypeOf(LLVMGetOperand(store, 0)), 0, value.word);
}

static struct access copy_end(struct importer *importer, LLVMValueRef call, unsigned index) {
    LLVMAttributeRef aligned =
        LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    return access_to(importer, LLVMGetOperand(call, index),
                     aligned ? (uint32_t)LLVMGetEnumAttributeValue(aligned) : 1, index == 0);
}

// All is read before anything is written, as the two ends may overlap.
void import_copy(struct importer *importer, LLVMValueRef call, bool is_fill) {
    uint32_t bytes = (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2));
    struct access to = copy_end(importer, call, 0);
    struct access from = is_fill ? to : copy_end(importer, call, 1);
    struct value pieces = new_value(importer, bytes);
    to.alignment |= from.alignment;
    from.alignment = to.alignment;
    for (uint32_t done = 0, size; done < bytes; done += size) {
        size = piece_size(&to, done, bytes - done);
        if (is_fill)
            pieces.word[done] = OPN(importer->f, mul,
                                    extended_operand(importer, call, 1, false).word[0], 0x01010101);
        else
            move_word(&from, done, size, &pieces.word[done]);
    }
    for (uint32_t done = 0, size; done < bytes; done += size) {
        size = piece_size(&to, done, bytes - done);
        move_word(&to, done, size, &pieces.word[done]);
    }
}
