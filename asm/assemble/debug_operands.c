// The operands that the .debug_ directives share. Both kinds may refer to what comes later.
#include "asm/assemble/debug.h"

#include <string.h>

static const char *const entry_names[] = {"type", "scope", "variable"};

bool as_debug_index(struct assembler *as, const struct asm_expression *node, enum debug_table table,
                    int64_t least, int32_t *index) {
    int64_t number;
    if (!asm_bounded_of(&as->evaluator, node, "the number", least, INT32_MAX, &number))
        return false;
    if (number > as->debug.highest[table].number) {
        as->debug.highest[table].number = (uint32_t)number;
        as->debug.highest[table].site = asm_save_site(as->session, node->location);
    }
    *index = (int32_t)number - 1;
    return true;
}

int as_debug_word(const struct asm_expression *node, const char *const *words) {
    for (int i = 0; words[i] && node->kind == ASM_EXPRESSION_NAME; i++)
        if (strcmp(node->name->text, words[i]) == 0)
            return i;
    return -1;
}

static bool take_register(struct assembler *as, const struct asm_expression *node,
                          const struct asm_value *value, enum debug_table table,
                          struct isa_place *place) {
    struct asm_register reg = value->registers[0];
    int code = as_register_code(as, reg, node->location);
    if (code < 0)
        return false;
    if (table != DEBUG_MARKERS && (reg.holder || (code != ISA_STACK_REGISTER && code != ISA_SP)))
        return asm_fail(as->session, node->location, "the only registers in a home are s55 and sp");
    if (reg.holder && value->term.symbol)
        return asm_fail(as->session, node->location,
                        "a named register cannot be added to a symbol here");
    place->reg = (uint8_t)code;
    place->name = reg.holder ? as->holders[reg.holder].name : "";
    return true;
}

bool as_debug_place(struct assembler *as, const struct asm_expression *node, enum debug_table table,
                    struct isa_place *place) {
    *place = (struct isa_place){ISA_PLACE_NONE, ISA_ZERO, 0, ISA_NO_INDEX, ""};
    if (!node || as_debug_word(node, (const char *const[]){"none", NULL}) == 0)
        return true;
    if (table != DEBUG_MARKERS && as_debug_word(node, (const char *const[]){"tensor", NULL}) == 0) {
        place->kind = ISA_PLACE_TENSOR;
        return true;
    }
    struct asm_value value = value_of(as, node);
    bool is_memory = value.kind == ASM_VALUE_ADDRESS && value.role != ISA_ROLE_DDR;
    if (value.kind == ASM_VALUE_ERROR)
        return false;
    if ((!is_memory && value.kind != ASM_VALUE_SUM) || value.register_count > 1)
        return asm_fail(as->session, node->location,
                        "expected a register plus a number, ocm[...] or lrm[...] of that, or none");
    if (value.register_count && !take_register(as, node, &value, table, place))
        return false;
    place->kind = !is_memory                   ? ISA_PLACE_VALUE
                  : value.role == ISA_ROLE_OCM ? ISA_PLACE_OCM
                                               : ISA_PLACE_LRM;
    const struct isa_source *source = &as->object->source;
    size_t index = table == DEBUG_MARKERS ? source->markers.count
                   : table == DEBUG_HOMES ? as->debug.homes.count
                                          : source->variables.count;
    if (value.term.symbol)
        isa_push(as->pool, &as->debug.addresses,
                 {value.term, table, (uint32_t)index, asm_save_site(as->session, node->location)});
    else
        place->number = (uint32_t)value.term.number;
    return true;
}

// Another file's symbol, or a weak one, is found by its name when the program is loaded.
static void settle_address(struct assembler *as, struct debug_address *address) {
    const struct isa_source *source = &as->object->source;
    struct isa_place *place =
        address->table == DEBUG_MARKERS ? &source->markers.items[address->index].place
        : address->table == DEBUG_HOMES ? &as->debug.homes.items[address->index].place
                                        : &source->variables.items[address->index].home;
    bool is_sound = asm_reduce(&address->term, ASM_FOLD_ALL, NULL);
    const struct asm_symbol *symbol = address->term.symbol;
    place->number = (uint32_t)address->term.number;
    if (is_sound && !symbol)
        return;
    if (is_sound && symbol->state == ASM_SYMBOL_PLACED && !symbol->weak) {
        place->section = symbol->section;
        place->number += (uint32_t)symbol->term.number;
    } else if (is_sound && symbol->state <= ASM_SYMBOL_PLACED && place->reg == ISA_ZERO) {
        place->name = symbol->name->text;
    } else {
        asm_error_at(as->session, site_at(as, address->site), "expected one symbol plus a number");
    }
}

void as_debug_finish(struct assembler *as) {
    const struct isa_source *source = &as->object->source;
    const size_t counts[] = {source->types.count, source->scopes.count, source->variables.count};
    if (as->session->faults)
        return;
    for (size_t table = 0; table < ISA_COUNT(counts); table++)
        if (as->debug.highest[table].number > counts[table])
            asm_error_at(as->session, site_at(as, as->debug.highest[table].site),
                         "no %s has the number %u", entry_names[table],
                         as->debug.highest[table].number);
    ISA_EACH (address, &as->debug.addresses)
        settle_address(as, address);
    ISA_EACH (home, &as->debug.homes)
        if (!as->session->faults)
            source->variables.items[home->variable].home = home->place;
}
