// A kernel's arguments: tensors, their dimensions, and scalar parameters.
#include "asm/assemble/assembler.h"

static int32_t find_argument(const struct assembler *as, const struct asm_name *name) {
    ISA_EACH (argument, &as->arguments)
        if (argument->name == name->text)
            return (int32_t)(argument - as->arguments.items);
    return ISA_NO_INDEX;
}

// Arguments belong to the kernel's own scope, even if a macro declares them.
static bool argument_name(struct assembler *as, const struct asm_expression *node,
                          struct scoped_name *name) {
    if (!as_name_of(as, node, name))
        return false;
    for (name->depth = as->depth; as->scopes[name->depth].kind != SCOPE_KERNEL;)
        name->depth--;
    return true;
}

static bool may_declare(struct assembler *as, const struct asm_statement *statement,
                        struct scoped_name *name) {
    if (as->kernel == ISA_NO_INDEX)
        return asm_fail(as->session, statement->location, "%s belongs inside a .kernel",
                        statement->head->text);
    if (!argument_name(as, statement->operands, name))
        return false;
    return find_argument(as, name->name) == ISA_NO_INDEX ||
           asm_fail(as->session, statement->operands->location, "'%s' is already an argument",
                    name->name->text);
}

// Whether the code so far may have used the register, which must hold its value from the start.
static bool is_stale(struct assembler *as, struct asm_register reg, isa_register_set named_before) {
    if (code_offset(as) == as->unit.emitted.start || !reg.holder)
        return false;
    return as->holders[reg.holder].written ? !as->holders[reg.holder].shared
                                           : (named_before & isa_set_of(reg.code)) != 0;
}

static int32_t add_scalar(struct assembler *as, struct scoped_name name,
                          struct isa_argument argument, struct asm_location location) {
    struct asm_binding *binding = as_find(as, (struct scoped_name){name.name, as->depth});
    if (binding && binding->depth > name.depth &&
        (!asm_is_register(&binding->value) || binding->value.registers[0].holder))
        binding = as_find(as, name); // that name would not last as long as the kernel
    isa_register_set named_before = as->unit.emitted.named;
    if (!binding || !asm_is_register(&binding->value) || binding->value.registers[0].code >= ISA_V0)
        binding = as_declare_registers(as, name, ISA_S0, -1, location);
    if (!binding || binding->value.kind == ASM_VALUE_ERROR)
        return ISA_NO_INDEX;
    struct asm_register reg = binding->value.registers[0];
    if (is_stale(as, reg, named_before))
        asm_error(as->session, location, "declare '%s' before the kernel's first instruction",
                  name.name->text);
    int code = as_register_code(as, reg, location);
    if (code < 0 || (!reg.holder && !as_fix_register(as, reg.code, location)))
        return ISA_NO_INDEX;
    ISA_EACH (other, &as->arguments)
        if (other->kind >= ISA_ARGUMENT_PARAM && other->slot == (unsigned)code) {
            asm_error(as->session, location, "'%s' would arrive in the same register as '%s'",
                      name.name->text, other->name);
            return ISA_NO_INDEX;
        }
    binding->last_use = as->session->order;
    as->holders[reg.holder].written = true;
    as->unit.written |= reg.holder ? 0 : isa_set_of(reg.code);
    argument.name = name.name->text;
    argument.slot = (unsigned)code;
    isa_push(as->pool, &as->arguments, argument);
    return (int32_t)as->arguments.count - 1;
}

// The size of the machine that a dimension names, such as %cores, or 0.
static uint8_t special_dimension(struct assembler *as, const struct asm_expression *node,
                                 bool is_scratch) {
    struct scoped_name name;
    if (node->kind != ASM_EXPRESSION_NAME || node->name->pasted ||
        !as_resolve(as, node->name, node->location, &name) || name.name->text[0] != '%')
        return 0;
    int code = name.name->reg;
    if (!is_scratch)
        asm_error(as->session, node->location, "only a .scratch tensor's shape can name '%s'",
                  name.name->text);
    else if (code != ISA_CORES && code != ISA_PES && code != ISA_N && code != ISA_M)
        asm_error(as->session, node->location, "a shape can name %%cores, %%pes, %%n or %%m");
    return code > 0 ? (uint8_t)code : ISA_CORES;
}

static struct isa_dimension read_dimension(struct assembler *as, const struct asm_expression *node,
                                           bool is_scratch) {
    struct isa_dimension dimension = {ISA_NO_INDEX, 0, special_dimension(as, node, is_scratch)};
    struct scoped_name name = {0};
    if (dimension.special)
        return dimension;
    if (node->kind == ASM_EXPRESSION_NAME && !argument_name(as, node, &name))
        return dimension;
    const struct asm_binding *binding =
        name.name ? as_find(as, (struct scoped_name){name.name, as->depth}) : NULL;
    int32_t known = name.name ? find_argument(as, name.name) : ISA_NO_INDEX;
    if (known != ISA_NO_INDEX) {
        const struct isa_argument *source = &as->arguments.items[known];
        if (source->kind < ISA_ARGUMENT_PARAM || source->fraction_bits >= 0 ||
            source->element >= ISA_F16)
            asm_error(as->session, node->location,
                      "'%s' is not an integer, so it cannot be a dimension", source->name);
        dimension.argument = known;
    } else if (name.name && (!binding || !asm_is_number(&binding->value))) {
        struct isa_argument argument = {
            .kind = ISA_ARGUMENT_DIMENSION, .element = ISA_I32, .fraction_bits = -1};
        dimension.argument = add_scalar(as, name, argument, node->location);
    } else {
        int64_t size;
        asm_bounded_of(&as->evaluator, node, "a dimension", 1, UINT32_MAX, &size);
        dimension.size = (uint32_t)size;
    }
    return dimension;
}

static void add_tensor(struct assembler *as, const struct asm_statement *statement,
                       struct isa_argument tensor) {
    const struct asm_expression *shape = statement->operands->next;
    bool has_shape = shape->kind == ASM_EXPRESSION_INDEX;
    struct scoped_name name;
    struct type type = {0};
    if (!may_declare(as, statement, &name))
        return;
    ISA_EACH (other, &as->arguments)
        tensor.slot += other->kind < ISA_ARGUMENT_PARAM;
    if (tensor.slot == ISA_MAX_BUFFERS) {
        asm_error(as->session, statement->location, "a kernel takes at most %d tensors",
                  ISA_MAX_BUFFERS);
        return;
    }
    if (as_type_of(as, has_shape ? shape->first : shape, false, &type) && !has_shape)
        asm_error(as->session, shape->location,
                  "a tensor needs a shape, such as i32[1] or u8[H, W]");
    tensor.name = name.name->text;
    tensor.element = type.element;
    tensor.fraction_bits = type.fraction_bits;
    size_t index = as->arguments.count;
    isa_push(as->pool, &as->arguments, tensor);
    const struct asm_binding *binding =
        as_bind(as, name, BINDING_CONSTANT, asm_number(tensor.slot), statement->operands->location);
    as_index_kind(as, binding ? binding->indexed : 0, ASM_NAME_TENSOR);
    for (const struct asm_expression *axis = has_shape ? shape->second : NULL; axis;
         axis = axis->next) {
        if (tensor.rank == ISA_MAX_RANK) {
            asm_error(as->session, axis->location, "a tensor has at most %d dimensions",
                      ISA_MAX_RANK);
            break;
        }
        tensor.shape[tensor.rank++] = read_dimension(as, axis, tensor.is_scratch);
    }
    as->arguments.items[index] = tensor;
}

void as_tensor(struct assembler *as, const struct asm_statement *statement, int kind) {
    add_tensor(as, statement, (struct isa_argument){.kind = (enum isa_argument_kind)kind});
}

void as_scratch(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    isa_object_needs_version(as->object, 2);
    add_tensor(as, statement,
               (struct isa_argument){.kind = ISA_ARGUMENT_INOUT, .is_scratch = true});
}

static uint32_t read_default(struct assembler *as, const struct asm_expression *node,
                             struct type type) {
    struct asm_evaluator *evaluator = &as->evaluator;
    double real;
    if (type.fraction_bits >= 0 || type.element >= ISA_F16) {
        if (!asm_real_of(evaluator, node, &real))
            return 0;
        struct asm_value value =
            type.fraction_bits >= 0 ? asm_fixed(evaluator, node, real, (unsigned)type.fraction_bits)
                                    : asm_float(evaluator, node, real, 8 * type.size);
        return (uint32_t)value.term.number;
    }
    bool is_signed = type.element == ISA_I8 || type.element == ISA_I16 || type.element == ISA_I32;
    int64_t values = INT64_C(1) << 8 * type.size, least = is_signed ? -values / 2 : 0, integer;
    asm_bounded_of(evaluator, node, "the default", least, least + values - 1, &integer);
    return (uint32_t)integer;
}

void as_param(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *node = statement->operands->next;
    struct isa_argument param = {.kind = ISA_ARGUMENT_PARAM,
                                 .has_default = node->kind == ASM_EXPRESSION_ASSIGN};
    struct scoped_name name;
    struct type type = {0};
    if (!may_declare(as, statement, &name))
        return;
    if (as_type_of(as, param.has_default ? node->first : node, false, &type) && param.has_default)
        param.default_value = read_default(as, node->second, type);
    param.element = type.element;
    param.fraction_bits = type.fraction_bits;
    add_scalar(as, name, param, statement->operands->location);
}
