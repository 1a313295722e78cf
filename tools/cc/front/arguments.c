// A kernel's arguments. EPU_IN and the others leave an annotation with the direction and the shape
// as it was written, and the debug information gives the types.
#include "tools/cc/front/front.h"

#include <stdlib.h>
#include <string.h>

enum { TYPE_NAME = 2, BASE_TYPE = 3, SUBPROGRAM_TYPE = 4, PARAMETER_TYPES = 3, MOST_SCALARS = 48 };
enum { TAG_POINTER = 0x0f, TAG_REFERENCE = 0x10, MOST_RANK = 8 };

static const char *named_element(struct compiler *compiler, const char *name) {
    char *end = NULL;
    const char *digits = has_prefix(name, "fx")       ? name + 2
                         : has_prefix(name, "fixed<") ? name + 6
                                                      : "";
    long bits = strtol(digits, &end, 10);
    if (end != digits && (strcmp(end, "_t") == 0 || *end == '>' || *end == 'U'))
        return format(compiler, "fx%ld", bits);
    return strcmp(name, "f16_t") == 0 || strcmp(name, "_Float16") == 0 ? "f16"
           : strcmp(name, "float") == 0                                ? "f32"
                                                                       : NULL;
}

// Looks through arrays, qualifiers, enums and typedefs. NULL if the device has no such element.
static const char *element_of(struct compiler *compiler, LLVMMetadataRef type, unsigned *bytes) {
    const char *element = NULL;
    for (; type; type = metadata_operand(compiler, type, BASE_TYPE)) {
        const char *name = metadata_text(compiler, type, TYPE_NAME);
        unsigned tag = LLVMGetDINodeTag(type), bits = (unsigned)LLVMDITypeGetSizeInBits(type);
        if (tag == TAG_POINTER || tag == TAG_REFERENCE)
            return NULL;
        *bytes = bits / 8;
        element = element ? element : named_element(compiler, name);
        if (!element && LLVMGetMetadataKind(type) == LLVMDIBasicTypeMetadataKind && bits <= 32) {
            bool is_unsigned =
                strstr(name, "unsigned") || strstr(name, "ool") || strstr(name, "_t");
            element = format(compiler, "%c%u", is_unsigned ? 'u' : 'i', bits);
        }
    }
    return *bytes <= 4 ? element : NULL;
}

static void read_type(struct compiler *compiler, struct argument *argument, LLVMMetadataRef type) {
    bool is_plain_pointer = type && LLVMGetDINodeTag(type) == TAG_POINTER && !argument->direction;
    if (is_plain_pointer)
        fail(compiler, argument->place,
             "'%s' is a pointer; declare a kernel's tensors with EPU_IN, EPU_OUT or EPU_INOUT",
             argument->name);
    if (argument->direction)
        type = metadata_operand(compiler, type, BASE_TYPE);
    argument->element = element_of(compiler, type, &argument->element_bytes);
    if (!argument->element)
        fail(compiler, argument->place,
             "'%s' has a type that the host cannot pass; use an integer of up to 32 bits, float, "
             "f16_t or fixed point",
             argument->name);
}

static void read_shape(struct compiler *compiler, struct argument *argument, const char *text) {
    while ((text = strchr(text, '['))) {
        text += 1 + strspn(text + 1, " ");
        int length = 0;
        for (int depth = 0; text[length] && (depth || text[length] != ']'); length++)
            depth += (text[length] == '[') - (text[length] == ']');
        int kept = length;
        while (kept && text[kept - 1] == ' ')
            kept--;
        if (!kept)
            fail(compiler, argument->place, "each dimension of '%s' needs a size", argument->name);
        PUSH(compiler, &argument->shape, format(compiler, "%.*s", kept, text));
        text += length;
    }
    if (!argument->shape.count || argument->shape.count > MOST_RANK)
        fail(compiler, argument->place, "'%s' needs a shape of 1 to %d dimensions, such as [N]",
             argument->name, MOST_RANK);
}

static void read_annotation(struct compiler *compiler, struct argument *argument,
                            LLVMValueRef annotation) {
    const char *text = global_text(LLVMGetOperand(annotation, 1));
    if (strcmp(text, "epu default") == 0) {
        LLVMValueRef values = LLVMGetInitializer(LLVMGetOperand(annotation, 4));
        LLVMBool inexact;
        argument->default_value =
            format(compiler, "%.17g",
                   LLVMConstRealGetDouble(LLVMGetAggregateElement(values, 0), &inexact));
    } else if (has_prefix(text, "epu ")) {
        text += strlen("epu ");
        argument->direction = format(compiler, "%.*s", (int)strcspn(text, " "), text);
        read_shape(compiler, argument, text);
    }
}

// Clang stores each parameter in a local, and annotates that.
static void read_annotations(struct compiler *compiler, struct argument *argument,
                             LLVMValueRef parameter) {
    LLVMValueRef use = LLVMGetFirstUse(parameter) ? LLVMGetUser(LLVMGetFirstUse(parameter)) : NULL;
    if (LLVMIsAZExtInst(use)) // a bool
        use = LLVMGetUser(LLVMGetFirstUse(use));
    if (!LLVMIsAStoreInst(use))
        return;
    LLVMValueRef local = LLVMGetOperand(use, 1);
    local = LLVMIsAGetElementPtrInst(local) ? LLVMGetOperand(local, 0) : local;
    for (LLVMUseRef at = LLVMGetFirstUse(local), next; at; at = next) {
        LLVMValueRef user = LLVMGetUser(at);
        next = LLVMGetNextUse(at);
        if (has_prefix(callee_name(user), "llvm.var.annotation")) {
            read_annotation(compiler, argument, user);
            LLVMInstructionEraseFromParent(user);
        }
    }
}

// The annotation has only the text of a constant such as an enum, so Clang is asked for its value.
static const char *evaluate(struct compiler *compiler, const struct argument *argument,
                            const char *text) {
    const char *question =
        format(compiler,
               "#line %u \"%s\"\nextern const int __epu_size; "
               "const int __epu_size = %s;\n",
               LLVMDILocationGetLine(argument->place), place_file(compiler, argument->place), text);
    LLVMMetadataRef unit = metadata_operand(compiler, LLVMDILocationGetScope(argument->place), 5);
    const char *source = compiler->options.sources.count == 1
                             ? compiler->options.sources.items[0]
                             : metadata_text(compiler, metadata_operand(compiler, unit, 0), 0);
    LLVMModuleRef module = run_clang(compiler, source, question);
    LLVMValueRef size = module ? LLVMGetNamedGlobal(module, "__epu_size") : NULL;
    size = size ? LLVMIsAConstantInt(LLVMGetInitializer(size)) : NULL;
    const char *answer = size ? format(compiler, "%lld", LLVMConstIntGetSExtValue(size)) : NULL;
    if (module)
        LLVMDisposeModule(module);
    return answer;
}

static bool mentions(const char *text, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (size_t length; *text; text += length ? length : 1) {
        length = strspn(text, letters);
        if (length == strlen(name) && strncmp(text, name, length) == 0)
            return true;
    }
    return false;
}

static const char *settle_dimension(struct compiler *compiler, struct kernel *kernel,
                                    const struct argument *tensor, const char *text,
                                    struct map *constants) {
    bool is_constant = true;
    ISA_EACH (scalar, &kernel->arguments) {
        if (strcmp(scalar->name, text) == 0 && !scalar->direction) {
            scalar->is_dimension = !scalar->default_value;
            return text;
        }
        is_constant &= !mentions(text, scalar->name);
    }
    if (text[strspn(text, "0123456789")] == '\0' && text[0] != '0')
        return text;
    if (strcmp(tensor->direction, "scratch") == 0 && strcmp(text, "core_count()") == 0)
        return "%cores";
    void **known = map_text_slot(compiler, constants, text);
    if (!*known && is_constant)
        *known = (void *)evaluate(compiler, tensor, text);
    if (!*known)
        fail(compiler, tensor->place,
             "the dimension '%s' of '%s' must be a constant or the name of an int parameter", text,
             tensor->name);
    return *known;
}

void read_arguments(struct compiler *compiler, struct kernel *kernel) {
    LLVMMetadataRef type =
        metadata_operand(compiler, LLVMGetSubprogram(kernel->function), SUBPROGRAM_TYPE);
    LLVMMetadataRef types = metadata_operand(compiler, type, PARAMETER_TYPES);
    unsigned tensors = 0, scalars = 0;
    for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(kernel->function, i);
        const char *name = name_of(parameter);
        struct argument argument = {.name = format(compiler, "%.*s", (int)strcspn(name, "."), name),
                                    .place = function_place(compiler, kernel->function)};
        if (!*argument.name || is_register_name(argument.name))
            fail(compiler, argument.place,
                 "each argument of a kernel needs a name that is not a register's: '%s'", name);
        read_annotations(compiler, &argument, parameter);
        read_type(compiler, &argument, metadata_operand(compiler, types, i + 1));
        argument.slot = argument.direction ? tensors++ : scalars++;
        if (scalars > MOST_SCALARS || tensors > ISA_MAX_BUFFERS)
            fail(compiler, argument.place, "a kernel takes at most %d scalars and %d tensors",
                 MOST_SCALARS, ISA_MAX_BUFFERS);
        PUSH(compiler, &kernel->arguments, argument);
    }
    struct map constants = {0};
    ISA_EACH (tensor, &kernel->arguments)
        ISA_EACH (size, &tensor->shape)
            *size = settle_dimension(compiler, kernel, tensor, *size, &constants);
}
