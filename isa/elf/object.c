#include "isa/elf/object.h"
#include "isa/support/search.h"

struct isa_object *isa_object_new(struct isa_pool *pool, const char *name) {
    struct isa_object *object = isa_pool_array(pool, struct isa_object, 1);
    object->name = name;
    object->version = 1;
    for (int i = 0; i < ISA_SECTION_KERNEL_LRM; i++)
        isa_push(pool, &object->sections, {.alignment = i == ISA_SECTION_STRINGS ? 1 : 4});
    isa_object_text(object)->alignment = ISA_WORD_BYTES;
    isa_push(pool, &object->symbols, {"", .section = ISA_SECTION_ABSOLUTE, .kernel = ISA_NO_INDEX});
    return object;
}

void isa_object_add_kernel(struct isa_pool *pool, struct isa_object *object,
                           struct isa_kernel kernel) {
    isa_push(pool, &object->kernels, kernel);
    isa_push(pool, &object->sections, {.alignment = 4});
}

uint32_t isa_section_limit(size_t section) {
    if (section == ISA_SECTION_TEXT)
        return ISA_MAX_CODE_WORDS * ISA_WORD_BYTES;
    if (section == ISA_SECTION_STRINGS)
        return ISA_MAX_STRING_BYTES;
    return section >= ISA_SECTION_LRM ? ISA_MAX_LRM_BYTES : ISA_MAX_OCM_BYTES;
}

struct isa_unit *isa_object_unit(const struct isa_object *object, uint32_t offset) {
    size_t ended = isa_rows_up_to(object->units.items, object->units.count, end, offset);
    return ended < object->units.count ? &object->units.items[ended] : NULL;
}

int32_t isa_object_expansion_at(const struct isa_object *object,
                                struct isa_expansion_cursor *cursor, uint32_t offset) {
    const struct isa_object_expansion *expansions = object->expansions.items;
    while (cursor->next < object->expansions.count && expansions[cursor->next].start <= offset)
        cursor->current = (int32_t)cursor->next++;
    while (cursor->current != ISA_NO_INDEX && expansions[cursor->current].end <= offset)
        cursor->current = expansions[cursor->current].parent;
    return cursor->current;
}
