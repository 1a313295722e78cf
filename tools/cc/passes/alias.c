// Whether two instructions may touch the same bytes.
#include "tools/cc/passes/passes.h"

// A run of bytes at a constant distance from some value.
struct extent {
    const struct inst *base;
    const struct symbol *symbol;
    uint32_t start, bytes; // no bytes if it is not known
};

static uint32_t bytes_touched(const struct inst *inst, enum space space) {
    const struct isa_form *form = inst->form;
    const struct isa_suffix *suffix = &isa_suffix_sets[form->suffixes].list[inst->suffix];
    uint32_t bits = isa_element_bits(suffix->first);
    const struct inst *count = NULL;
    switch (form->action) {
    case ISA_ACTION_SCALAR_LOAD:
    case ISA_ACTION_SCALAR_STORE:
    case ISA_ACTION_LRM_LOAD:
    case ISA_ACTION_LRM_STORE:
        return bits / 8;
    case ISA_ACTION_GATHER:
    case ISA_ACTION_SCATTER:
        return space == SPACE_LRM ? bits / 8 : 0;
    case ISA_ACTION_TILE_LOAD:
    case ISA_ACTION_TILE_STORE:
    case ISA_ACTION_BROADCAST:
        count = space == SPACE_LRM && isa_operand_count(form) < ISA_MAX_OPERANDS ? OPERAND(inst, 2)
                                                                                 : NULL;
        break;
    case ISA_ACTION_MAC:
    case ISA_ACTION_DOT:
        count = space == SPACE_LRM && isa_operand_role(form, 2) == ISA_ROLE_OCM ? OPERAND(inst, 3)
                                                                                : NULL;
        break;
    default:
        break;
    }
    return count && is_number(count) && count->number <= ISA_LRM_BYTES
               ? (count->number * bits + 7) / 8
               : 0;
}

static struct extent extent_of(const struct inst *inst, enum space space) {
    int operand = memory_operand(inst->form, space);
    struct extent extent = {.bytes = bytes_touched(inst, space)};
    for (int part = 0; part < 2; part++) {
        const struct inst *value = inst->args[2 * operand + part];
        if (value && value->op == OP_CONSTANT) {
            extent.symbol = value->symbol;
            extent.start = value->number;
        } else if (value) {
            extent.bytes = extent.base ? 0 : extent.bytes;
            extent.base = value;
        }
    }
    return extent;
}

static uint32_t factor_of(const struct sum *sum, const struct inst *value) {
    for (unsigned i = 0; i < sum->count; i++)
        if (sum->terms[i].value == value)
            return sum->terms[i].factor;
    return 0;
}

// Between two calls of pe_sync() a PE need only see its own stores. So a load and a store of the
// source are independent if, in each PE, their addresses differ by a constant or by whole steps.
static bool differ_in_each_pe(const struct inst *a, const struct inst *b) {
    const struct sum *sums[] = {a->address, b->address};
    if (!sums[0] || !sums[1] || sums[0]->overflowed || sums[1]->overflowed ||
        a->has_result == b->has_result || a->form->cost != b->form->cost ||
        isa_element_bits(a->suffix) != isa_element_bits(b->suffix) ||
        sums[0]->strides[0] != sums[1]->strides[0] || sums[0]->strides[1] != sums[1]->strides[1])
        return false;
    uint32_t size = isa_element_bits(a->suffix) / 8, distance = sums[0]->number - sums[1]->number;
    const struct inst *step = NULL;
    for (unsigned side = 0; side < 2; side++)
        for (const struct term *term = sums[side]->terms;
             term < sums[side]->terms + sums[side]->count; term++) {
            if (term->factor == factor_of(sums[!side], term->value))
                continue;
            if (term->least < size || (step && step != term->value))
                return false;
            step = term->value;
        }
    return step ? distance == 0 : distance >= size && -distance >= size;
}

static bool touch_different_objects(const struct inst *a, const struct inst *b, enum space space) {
    const void *first = (space == SPACE_OCM ? a->region : a->local_region).object;
    const void *second = (space == SPACE_OCM ? b->region : b->local_region).object;
    return first && second && first != second && a->second_local != second &&
           b->second_local != first;
}

static bool overlap(const struct inst *a, const struct inst *b, enum space space) {
    if (a->op != OP_MACHINE || b->op != OP_MACHINE || a->form->cost == ISA_COST_DMA ||
        b->form->cost == ISA_COST_DMA || memory_operand(a->form, space) < 0 ||
        memory_operand(b->form, space) < 0)
        return true;
    if (touch_different_objects(a, b, space) || differ_in_each_pe(a, b))
        return false;
    struct extent x = extent_of(a, space), y = extent_of(b, space);
    return !x.bytes || !y.bytes || x.base != y.base || x.symbol != y.symbol ||
           y.start - x.start < x.bytes || x.start - y.start < y.bytes;
}

bool may_conflict(const struct inst *a, const struct inst *b) {
    for (enum space space = SPACE_OCM; space <= SPACE_LRM; space++) {
        unsigned first = effect_on(a, space), second = first ? effect_on(b, space) : 0;
        if (second && ((first | second) & WRITES) && overlap(a, b, space))
            return true;
    }
    return false;
}
