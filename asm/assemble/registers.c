// Gives registers to names. A name takes the lowest free register, and holds it to the end of its
// scope. A register that the unit mentions by number is never a name's: if one has had it, the
// name moves and the code so far is rewritten. The linker may move names again, around calls.
#include "asm/assemble/assembler.h"

#include <string.h>

#define EACH_HOLDER(item, as)                                                                      \
    for (struct holder * (item) = (as)->holders + 1; (item) <= (as)->holders + ISA_SET_BITS;       \
         (item)++)                                                                                 \
        if ((as)->holders_in_use >> ((item) - (as)->holders) & 1)

static void list_holders(struct assembler *as, unsigned code) {
    isa_register_set bank = asm_register_bank(code);
    char name[ISA_REGISTER_NAME_BYTES];
    ISA_EACH_REGISTER (member, bank) {
        if (as->unit.emitted.fixed & isa_set_of(member))
            asm_detail(as->session, "%-4s is used by number", isa_register_name(member, name));
        EACH_HOLDER (holder, as)
            if (holder->code == member)
                asm_detail(as->session, "%-4s holds %-20s %s:%u", isa_register_name(member, name),
                           holder->name, as->session->sources.items[holder->location.source]->name,
                           holder->location.line);
    }
}

static int pick(struct assembler *as, unsigned first, bool shared) {
    isa_register_set taken = as->held | as->shared | as->unit.emitted.fixed;
    if (shared)
        return asm_pick_shared(first, taken | as->unit.emitted.named | as->ever_fixed);
    isa_register_set available = asm_register_bank(first) & ~taken;
    return available ? isa_set_first(available) : -1;
}

static void add_record(struct assembler *as, struct asm_binding *binding, const char *name,
                       uint8_t code, enum isa_naming naming) {
    if (!binding->records++)
        binding->first_record = (uint32_t)as->object->registers.count;
    isa_push(as->pool, &as->object->registers,
             {name, code_offset(as), code_offset(as), as->scopes[binding->depth].expansion, code,
              (uint8_t)naming});
}

// Objects share a register if they declare it under the same name in a file of the same name.
static void share(struct assembler *as, const struct holder *holder) {
    const char *file = as->session->sources.items[holder->location.source]->name;
    const char *slash = strrchr(file, '/');
    const char *key =
        asm_intern_format(as->session, "%s in %s", holder->name, slash ? slash + 1 : file)->text;
    isa_push(as->pool, &as->object->shared_registers, {key, holder->code});
    as->shared |= isa_set_of(holder->code);
}

static struct asm_value take(struct assembler *as, struct asm_binding *binding, const char *name,
                             unsigned first) {
    bool shared = binding->depth == 0;
    int code = pick(as, first, shared);
    if (code < 0) {
        asm_error(as->session, binding->site.location, "no %s is left for '%s'",
                  asm_bank_name(first), name);
        list_holders(as, first);
        if (shared)
            asm_detail(as->session, "a name at file level cannot have an argument register");
        return ASM_FAILED;
    }
    uint8_t index = 1;
    while (as->holders_in_use >> index & 1)
        index++;
    as->holders_in_use |= (isa_register_set)1 << index;
    struct holder *holder = &as->holders[index];
    *holder = (struct holder){name,
                              binding->site.location,
                              (uint32_t)as->object->registers.count,
                              holder->serial,
                              (uint8_t)code,
                              shared,
                              .written = shared};
    add_record(as, binding, name, holder->code, shared ? ISA_NAMING_SHARED : ISA_NAMING_OWN);
    if (shared) {
        share(as, holder);
    } else {
        as->held |= isa_set_of(holder->code);
        as->unit.emitted.named |= isa_set_of(holder->code);
    }
    return asm_register_value((struct asm_register){holder->code, index, holder->serial});
}

static const char *element_name(struct assembler *as, const struct asm_name *array, size_t index) {
    return asm_intern_format(as->session, "%s[%zu]", array->text, index)->text;
}

// `count` is -1 for one register that is not an array.
struct asm_binding *as_declare_registers(struct assembler *as, struct scoped_name name, int first,
                                         int64_t count, struct asm_location location) {
    struct asm_binding *binding = as_bind(as, name, BINDING_REGISTERS, ASM_FAILED, location);
    if (!binding)
        return NULL;
    if (name.depth && as->unit.emitted.kind != ISA_UNIT_LOOSE &&
        as->scopes[name.depth].first_order < as->unit.site.order) {
        asm_error(as->session, location, "this register would outlive its kernel or function");
        return binding;
    }
    if (count < 0) {
        binding->value = take(as, binding, name.name->text, (unsigned)first);
        return binding;
    }
    struct asm_value *items = as->evaluator.allocate(&as->evaluator, (size_t)count * sizeof *items);
    for (size_t i = 0; i < (size_t)count; i++) {
        items[i] = take(as, binding, element_name(as, name.name, i), (unsigned)first);
        if (items[i].kind == ASM_VALUE_ERROR)
            return binding;
    }
    binding->value = as_keep(as, asm_list(items, (size_t)count), name.depth);
    return binding;
}

void as_registers(struct assembler *as, const struct asm_statement *statement, int first) {
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        bool is_array = node->kind == ASM_EXPRESSION_INDEX && !node->second->next;
        const struct asm_expression *target = is_array ? node->first : node;
        struct scoped_name name;
        int64_t count = -1;
        if (!as_name_of(as, target, &name))
            continue;
        if (is_array && !asm_bounded_of(&as->evaluator, node->second, "the length", 0,
                                        ISA_SCALAR_REGISTERS, &count))
            as_bind(as, name, BINDING_REGISTERS, ASM_FAILED, target->location);
        else
            as_declare_registers(as, name, first, count, target->location);
    }
}

static bool is_held(const struct assembler *as, struct asm_register reg) {
    return as->holders_in_use >> reg.holder & 1 && as->holders[reg.holder].serial == reg.serial;
}

static uint8_t present_code(const struct assembler *as, struct asm_register reg) {
    bool negated = isa_is_predicate(reg.code) && reg.code & ISA_NEGATED;
    return (uint8_t)(as->holders[reg.holder].code + (negated ? ISA_NEGATED : 0));
}

static void record_one(struct assembler *as, struct asm_binding *binding, const char *name,
                       struct asm_register reg) {
    if (!reg.holder)
        add_record(as, binding, name, reg.code, ISA_NAMING_FIXED);
    else if (is_held(as, reg))
        add_record(as, binding, name, present_code(as, reg),
                   as->holders[reg.holder].shared ? ISA_NAMING_SHARED : ISA_NAMING_ALIAS);
}

// Lets the debugger know a register by an alias's or a parameter's name.
void as_record_alias(struct assembler *as, struct asm_binding *binding) {
    const struct asm_value *value = &binding->value;
    if (asm_is_register(value))
        record_one(as, binding, binding->name->text, value->registers[0]);
    if (value->kind != ASM_VALUE_LIST || asm_length(value) > ISA_SCALAR_REGISTERS)
        return;
    for (size_t i = 0; i < asm_length(value); i++)
        if (asm_is_register(&value->items[i]))
            record_one(as, binding, element_name(as, binding->name, i),
                       value->items[i].registers[0]);
}

static bool are_registers(const struct asm_value *value) {
    if (value->kind != ASM_VALUE_LIST)
        return value->kind == ASM_VALUE_ERROR || asm_is_register(value);
    for (size_t i = 0; i < asm_length(value); i++)
        if (!asm_is_register(&value->items[i]))
            return false;
    return true;
}

void as_alias(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    const struct asm_expression *target = statement->operands;
    struct scoped_name name;
    if (!as_name_of(as, target, &name))
        return;
    struct asm_value value = as_keep(as, value_of(as, target->next), name.depth);
    if (!are_registers(&value))
        value = asm_failed(&as->evaluator, target->next,
                           "expected a register or a list of them; .equ names other values");
    if (asm_is_register(&value) && !value.registers[0].holder)
        as_fix_register(as, value.registers[0].code, target->next->location);
    struct asm_binding *binding = as_find(as, name);
    if (binding && binding->kind == BINDING_ALIAS && binding->depth == name.depth) {
        as_release(as, binding);
        binding->value = value;
    } else {
        binding = as_bind(as, name, BINDING_ALIAS, value, target->location);
    }
    if (binding)
        as_record_alias(as, binding);
}

void as_release(struct assembler *as, struct asm_binding *binding) {
    for (uint32_t i = 0; i < binding->records; i++)
        as->object->registers.items[binding->first_record + i].end = code_offset(as);
    for (unsigned index = 1; binding->kind == BINDING_REGISTERS && as->holders_in_use >> index;
         index++) {
        struct holder *holder = &as->holders[index];
        if (as->holders_in_use >> index & 1 &&
            holder->record - binding->first_record < binding->records) {
            as->holders_in_use &= ~((isa_register_set)1 << index);
            as->held &= ~isa_set_of(holder->code);
            holder->serial++;
        }
    }
    binding->records = 0;
}

void as_free(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        struct scoped_name name;
        if (!as_name_of(as, node, &name))
            continue;
        struct asm_binding *binding = as_find(as, name);
        if (!binding || (binding->kind != BINDING_REGISTERS && binding->kind != BINDING_ALIAS) ||
            !binding->depth) {
            asm_error(as->session, node->location,
                      "'%s' is not a register that this kernel or function holds", name.name->text);
            continue;
        }
        as_release(as, binding);
        binding->kind = BINDING_FREED;
        binding->value = ASM_FAILED;
    }
}

static void move_names(struct assembler *as, unsigned from, unsigned to) {
    struct isa_object *object = as->object;
    struct asm_renaming renaming;
    asm_renaming_reset(&renaming);
    asm_renaming_add(&renaming, from, to);
    asm_rename_code(&renaming, object, as->unit.emitted.start, code_offset(as));
    asm_rename_arguments(&renaming, &(struct isa_kernel){.arguments = as->arguments.items,
                                                         .argument_count = as->arguments.count});
    as->unit.emitted.named = asm_rename_set(&renaming, as->unit.emitted.named);
    as->held = asm_rename_set(&renaming, as->held);
    EACH_HOLDER (holder, as)
        holder->code = renaming.to[holder->code];
    for (size_t i = as->unit.first_record; i < object->registers.count; i++)
        if (object->registers.items[i].naming <= ISA_NAMING_ALIAS)
            object->registers.items[i].reg = renaming.to[object->registers.items[i].reg];
    for (size_t i = as->unit.first_call; i < object->calls.count; i++)
        object->calls.items[i].held = asm_rename_set(&renaming, object->calls.items[i].held);
}

bool as_fix_register(struct assembler *as, unsigned code, struct asm_location location) {
    struct isa_unit *unit = &as->unit.emitted;
    isa_register_set wanted = isa_set_of(code);
    char name[ISA_REGISTER_NAME_BYTES];
    if (!(wanted & ~unit->fixed))
        return true;
    code = isa_set_first(wanted);
    if (wanted & (unit->named | as->shared)) {
        isa_register_set spare =
            asm_register_bank(code) & ~(unit->named | unit->fixed | as->shared);
        if (wanted & as->shared || !spare) {
            asm_error(
                as->session, location, "%s belongs to a name%s", isa_register_name(code, name),
                wanted & as->shared ? " at file level" : ", and no other register is free for it");
            list_holders(as, code);
            return false;
        }
        move_names(as, code, isa_set_first(spare));
    }
    unit->fixed |= wanted;
    as->ever_fixed |= wanted;
    return true;
}

int as_register_code(struct assembler *as, struct asm_register reg, struct asm_location location) {
    if (!reg.holder)
        return reg.code;
    if (is_held(as, reg))
        return present_code(as, reg);
    asm_error(as->session, location, "this register has been freed, or its scope has ended");
    return -1;
}
