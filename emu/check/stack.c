// Arrays on compiled code's stacks.
//
// An address there does not name its array: the compiler adds an array's place and an index's
// constant into one number, so that a[n - 1] may look like a place in a's neighbour. But during one
// call of a function, one instruction with a pointer from one origin stays within one variable. So
// its first access binds it to the variable there, and a later one that leaves it is the finding.
#include "emu/check/checker.h"
#include "emu/footprint.h"

void check_follow_calls(const struct inspection *at) {
    struct core_shadow *shadow = at->shadow;
    enum isa_action action = at->op->instruction.form->action;
    shadow->call_depth += (uint32_t)((action == ISA_ACTION_CALL) - (action == ISA_ACTION_RETURN));
    if (action == ISA_ACTION_CALL)
        shadow->calls[shadow->call_depth % ISA_COUNT(shadow->calls)] = ++at->checker->call_count;
}

static int32_t function_of(const struct isa_source *source, int32_t scope) {
    while (scope != ISA_NO_INDEX && source->scopes.items[scope].parent != ISA_NO_INDEX)
        scope = source->scopes.items[scope].parent;
    return scope;
}

// Variables of different blocks may share a place, and then the largest counts.
static struct isa_symbol variable_at(const struct isa_source *source, origin pointer,
                                     const struct emu_touch *touch) {
    int32_t function = function_of(source, isa_source_span(source, origin_index(pointer))->scope);
    bool in_lrm = touch->memory == EMU_LRM;
    struct isa_symbol found = {0};
    ISA_EACH (variable, &source->variables) {
        const struct isa_place *home = &variable->home;
        uint32_t start = origin_stack_pointer(pointer) + home->number;
        uint32_t size = source->types.items[variable->type].bytes;
        if (home->kind == (in_lrm ? ISA_PLACE_LRM : ISA_PLACE_OCM) &&
            home->reg == (in_lrm ? ISA_STACK_REGISTER : ISA_SP) && touch->address - start < size &&
            size > found.size && function_of(source, variable->scope) == function)
            found = (struct isa_symbol){variable->name, .address = start, .size = size};
    }
    return found;
}

struct stack_access {
    const struct inspection *at;
    enum emu_memory memory;
    origin pointer;
};

static void visit(void *context, const struct emu_touch *touch) {
    const struct stack_access *access = context;
    const struct inspection *at = access->at;
    struct stack_binding *binding = &at->checker->stack_bindings[at->index];
    uint64_t call = at->shadow->calls[at->shadow->call_depth % ISA_COUNT(at->shadow->calls)];
    if (touch->memory != access->memory)
        return;
    bool is_same = binding->pointer == access->pointer;
    bool is_within = touch->address - binding->variable.address < binding->variable.size;
    if (!is_same || (binding->call != call && !is_within))
        binding->variable = variable_at(&at->core->code->program->source, access->pointer, touch);
    binding->pointer = access->pointer;
    binding->call = call;
    if (binding->variable.size)
        check_bounds(at, &binding->variable, touch->pe, touch->address, touch->bytes,
                     touch->writes);
}

// The stack pointer and a constant alone, as for a spill, always give one place.
static bool is_fixed_place(const struct emu_op *op, unsigned operand) {
    const struct isa_value *parts = op->instruction.operands[operand].part;
    return is_stack_pointer(parts[0].reg) && parts[1].reg == ISA_ZERO &&
           !isa_is_lookup(op->instruction.form);
}

void check_stack_access(const struct inspection *at) {
    for (unsigned operand = 0; operand < 2; operand++) {
        enum isa_role role = isa_operand_role(at->op->instruction.form, operand);
        origin pointer = check_origin_of(at, operand);
        if ((role == ISA_ROLE_LRM || role == ISA_ROLE_OCM) && origin_is_on_stack(pointer) &&
            !is_fixed_place(at->op, operand))
            emu_footprint(
                at->core, at->op, visit,
                &(struct stack_access){at, role == ISA_ROLE_LRM ? EMU_LRM : EMU_OCM, pointer});
    }
}
