// What a name means in a C expression: a variable, a member of `this`, an enum's value, or failing
// those, one of the machine's registers.
#include "tools/debug/core/c/value.h"

#include <string.h>

static struct c_value value_at(struct c_machine *machine, const struct isa_type *type,
                               enum c_form form, uint64_t address) {
    struct c_value value = c_constant(machine, type, address);
    value.form = form;
    return value;
}

static struct c_value tracked_value(struct c_machine *machine,
                                    const struct isa_variable *variable) {
    const struct scope *scope = machine->scope;
    const struct isa_type *type = c_type_of(scope, variable);
    struct c_value value = value_at(machine, type, C_VARIABLE, 0);
    value.variable = (int32_t)(variable - c_source_of(scope)->variables.items);
    if (!type->bytes || type->bytes > TRACKER_MAX_BYTES || variable->scope == ISA_NO_INDEX)
        return value;
    tracked_byte *bytes =
        isa_pool_array(machine->pool, tracked_byte, (size_t)type->bytes * scope->core->pes);
    if (!tracker_read(scope, value.variable, NULL, bytes))
        isa_pool_exhausted(machine->pool);
    value.bytes = bytes;
    return value;
}

static struct c_value declared_value(struct c_machine *machine,
                                     const struct isa_variable *variable) {
    const struct isa_type *type = c_type_of(machine->scope, variable);
    const struct isa_place *home = &variable->home;
    uint32_t number =
        home->number + (home->reg == ISA_ZERO ? 0 : scope_stack_pointer(machine->scope, home->reg));
    if (home->kind == ISA_PLACE_VALUE && c_is_scalar(type) && type->bytes <= sizeof number)
        return c_constant(machine, type, c_extend(type, number, 0));
    if (home->kind == ISA_PLACE_OCM || home->kind == ISA_PLACE_LRM)
        return value_at(machine, type, C_MEMORY,
                        number + (home->kind == ISA_PLACE_LRM ? C_LRM_TAG : 0u));
    return tracked_value(machine, variable);
}

// Then it need not point to the tensor's start any more.
static bool is_assigned(const struct scope *scope, const struct isa_variable *variable) {
    const struct isa_source *source = c_source_of(scope);
    size_t markers = 0;
    ISA_EACH (marker, &source->markers)
        markers += &source->variables.items[marker->variable] == variable && marker->place.kind;
    return markers > 1;
}

const struct isa_argument *c_tensor_of(const struct scope *scope,
                                       const struct isa_variable *variable) {
    const struct emu_code *code = scope->core->code;
    const struct isa_argument *argument = names_find_argument(scope, variable->name);
    const struct isa_type *type = c_type_of(scope, variable);
    uint32_t entry = emu_code_index(scope->core->device->kernel->declared->entry);
    bool is_kernels = variable->is_parameter && scope->expansion == ISA_NO_INDEX &&
                      map_routine_range(code, scope->pc).first == entry;
    return is_kernels && argument && !is_assigned(scope, variable) &&
                   argument->kind <= ISA_ARGUMENT_INOUT && c_is_pointer(type) && type->of
               ? argument
               : NULL;
}

// C knows a tensor as a pointer to rows of some length. The launch knows its whole shape.
static struct c_value tensor_value(struct c_machine *machine, const struct isa_variable *variable,
                                   const struct isa_argument *tensor) {
    const epu_layout *layout = &machine->scope->core->device->bindings[tensor->slot].buffer->layout;
    const struct isa_type *type = c_type_of(machine->scope, variable)->of;
    while (type->kind == ISA_TYPE_ARRAY)
        type = type->of;
    if (type->bytes != epu_type_bytes(layout->type))
        return declared_value(machine, variable);
    for (uint32_t axis = layout->rank; axis--;)
        type = c_array_of(machine, type, layout->shape[axis]);
    if (variable->home.kind == ISA_PLACE_TENSOR)
        return value_at(machine, type, C_MEMORY, (uint64_t)(tensor->slot + 1) << C_BUFFER_SHIFT);
    struct c_value value = c_dereference(machine, declared_value(machine, variable));
    value.part.type = type;
    return value;
}

struct c_value c_value_of_variable(struct c_machine *machine, const struct isa_variable *variable) {
    const struct isa_argument *tensor = c_tensor_of(machine->scope, variable);
    if (tensor)
        return tensor_value(machine, variable, tensor);
    struct c_value value = declared_value(machine, variable);
    return value.part.type->kind == ISA_TYPE_REFERENCE ? c_dereference(machine, value) : value;
}

// In a member function: `this`, if what it points to has the member.
static const struct isa_variable *find_owner(const struct scope *scope, const char *name,
                                             struct c_part *part) {
    const struct isa_variable *owner = c_find_variable(scope, "this");
    *part = (struct c_part){.type = owner && c_is_pointer(c_type_of(scope, owner))
                                        ? c_type_of(scope, owner)->of
                                        : NULL};
    return part->type && c_find_member(part, name) ? owner : NULL;
}

bool c_knows_name(const struct scope *scope, const char *name) {
    const struct isa_type *type;
    struct c_part part;
    return c_find_variable(scope, name) || find_owner(scope, name, &part) ||
           c_find_enumerator(scope, name, &type);
}

static const struct isa_type *type_of_values(struct c_machine *machine,
                                             const struct values *values) {
    struct value_type type = values->type;
    if (type.type == EPU_FX || value_type_is_float(type)) {
        struct isa_type *real = isa_pool_array(machine->pool, struct isa_type, 1);
        *real = (struct isa_type){"", type.type == EPU_FX ? ISA_TYPE_FIXED : ISA_TYPE_FLOAT,
                                  (uint32_t)epu_type_bytes(type.type) << type.is_wide,
                                  .fraction_bits = type.fraction_bits};
        return real;
    }
    bool fits = values->is_per_pe && !type.is_wide;
    for (uint32_t pe = 0; fits && pe < machine->scope->core->pes; pe++)
        fits = values->each[pe] == (int32_t)values->each[pe];
    return fits ? &c_int : &c_long;
}

struct c_value c_machine_value(struct c_machine *machine, const char *text) {
    const struct change *change = machine->change;
    if (change && (strcmp(text, "$old") == 0 || strcmp(text, "$new") == 0))
        return c_constant(machine, change->type ? change->type : &c_long,
                          (uint64_t)(text[1] == 'o' ? change->old : change->new));
    struct values *values = isa_pool_array(machine->pool, struct values, 1);
    struct scope everywhere = *machine->scope;
    everywhere.pes = selection_of_all(everywhere.core->n);
    if (!expression_machine_values(&everywhere, text, values, machine->error))
        isa_pool_abandon(machine->pool);
    struct c_value value =
        c_new_number(machine, type_of_values(machine, values), values->is_per_pe);
    for (uint32_t pe = 0; pe < c_lane_count(machine, &value); pe++)
        value.lanes[pe] = (struct c_lane){(uint64_t)values->each[pe], values->states[pe]};
    return value;
}

struct c_value c_value_of_name(struct c_machine *machine, const char *name) {
    const struct scope *scope = machine->scope;
    const struct isa_variable *variable = c_find_variable(scope, name);
    if (variable && c_is_ambiguous(scope, variable))
        c_fail(machine,
               "several files have a variable called `%s`; `info buffers` lists their symbols",
               name);
    if (variable)
        return c_value_of_variable(machine, variable);
    struct c_part part;
    if ((variable = find_owner(scope, name, &part)))
        return c_narrow(machine, c_dereference(machine, c_value_of_variable(machine, variable)),
                        part);
    const struct isa_type *type;
    const struct isa_member *enumerator = c_find_enumerator(scope, name, &type);
    if (enumerator)
        return c_constant(machine, type, c_extend(type, (uint64_t)enumerator->value, 0));
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0 || strcmp(name, "NULL") == 0)
        return c_constant(machine, &c_int, *name == 't');
    if (*name != '$' && names_parse_register(name) < 0)
        c_fail(machine, "no variable is called `%s` here", name);
    return c_machine_value(machine, name);
}
