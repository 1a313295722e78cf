#include "isa/program.h"
#include "isa/support/search.h"

const struct isa_span *isa_source_span(const struct isa_source *source, uint32_t pc) {
    static const struct isa_span none = {0, ISA_NO_INDEX, ISA_ALWAYS};
    size_t begun = isa_rows_up_to(source->spans.items, source->spans.count, pc, pc);
    return begun ? &source->spans.items[begun - 1] : &none;
}

static const char *size_fault(const struct isa_type *type) {
    uint32_t bytes = type->bytes;
    if (type->kind == ISA_TYPE_POINTER || type->kind == ISA_TYPE_REFERENCE)
        return bytes == 4 ? NULL : "a pointer has 4 bytes";
    bool is_number = type->kind >= ISA_TYPE_SIGNED && type->kind <= ISA_TYPE_ENUM;
    if (!is_number || bytes == 2 || bytes == 4 || bytes == 8 ||
        (bytes == 1 && type->kind != ISA_TYPE_FLOAT))
        return NULL;
    return "a number has 1, 2, 4 or 8 bytes, and a float at least 2";
}

const char *isa_source_member_fault(const struct isa_source *source, size_t index,
                                    const struct isa_member *member) {
    const struct isa_type *type = &source->types.items[index];
    if (type->kind == ISA_TYPE_ENUM)
        return NULL;
    if (member->type_index == ISA_NO_INDEX || member->type_index >= (int32_t)index)
        return "a member needs an earlier type";
    return member->value < 0 || member->value > (int64_t)type->bytes * 8
               ? "a member must start within its struct"
               : NULL;
}

const char *isa_source_type_fault(const struct isa_source *source, size_t index) {
    const struct isa_type *type = &source->types.items[index];
    bool is_pointer = type->kind == ISA_TYPE_POINTER || type->kind == ISA_TYPE_REFERENCE;
    if (!is_pointer && type->of_index >= (int32_t)index)
        return "only a pointer or reference may refer to a later type";
    if (type->kind == ISA_TYPE_ARRAY && type->of_index == ISA_NO_INDEX)
        return "an array needs the type of its elements";
    const char *fault = size_fault(type);
    for (uint32_t i = 0; i < type->member_count && !fault; i++)
        fault =
            isa_source_member_fault(source, index, &source->members.items[type->first_member + i]);
    return fault;
}
