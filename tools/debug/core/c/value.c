#include "tools/debug/core/c/value.h"

#include <inttypes.h>

// ---- Reading

struct place c_place_at(uint64_t address, uint32_t bytes, int32_t pe) {
    struct place place = {PLACE_OCM,
                          {.type = EPU_U8},
                          .address = (uint32_t)address,
                          .count = bytes,
                          .pe = PLACE_ANY_PE};
    if (address >> C_BUFFER_SHIFT) {
        place.kind = PLACE_DDR;
        place.slot = (uint32_t)(address >> C_BUFFER_SHIFT) - 1;
    } else if (address & C_LRM_TAG) {
        place.kind = PLACE_LRM;
        place.address -= C_LRM_TAG;
        place.pe = pe;
    }
    return place;
}

static enum value_state read_variable(const struct scope *scope, const struct c_value *value,
                                      uint64_t offset, uint32_t count, uint32_t pe, uint8_t *to) {
    uint32_t size = c_type_of(scope, &c_source_of(scope)->variables.items[value->variable])->bytes;
    if (!value->bytes)
        return VALUE_LOST;
    if (offset > size || count > size - offset)
        return VALUE_BAD_ADDRESS;
    for (uint32_t i = 0; i < count; i++) {
        tracked_byte byte = value->bytes[(size_t)pe * size + offset + i];
        if (byte >= BYTE_LOST)
            return VALUE_LOST;
        to[i] = (uint8_t)byte;
    }
    return VALUE_KNOWN;
}

static uint64_t advance(uint64_t address, uint64_t bytes) {
    return (address >> C_BUFFER_SHIFT << C_BUFFER_SHIFT) | (uint32_t)(address + bytes);
}

struct c_lane c_read(const struct scope *scope, const struct c_value *value, struct c_part part,
                     uint32_t pe) {
    pe = value->pe == PLACE_ANY_PE ? pe : (uint32_t)value->pe;
    struct c_lane lane = c_lane_of(value, pe);
    if (value->form == C_NUMBER || lane.state)
        return lane;
    uint32_t count = part.bits ? (part.first_bit + part.bits + 7) / 8 : part.type->bytes;
    unsigned __int128 bits = 0;
    struct place place = c_place_at(advance(lane.each, part.offset), count, (int32_t)pe);
    if (value->form == C_VARIABLE)
        lane.state = read_variable(scope, value, advance(lane.each, part.offset), count, pe,
                                   (uint8_t *)&bits);
    else if (count <= place_room(scope->core, &place))
        place_read_bytes(scope->core, &place, pe, &bits);
    else
        lane.state = VALUE_BAD_ADDRESS;
    lane.each = c_extend(part.type, (uint64_t)(bits >> part.first_bit), part.bits);
    return lane;
}

bool c_varies(const struct c_value *value) {
    return value->pe == PLACE_ANY_PE &&
           (value->is_per_pe || value->form == C_VARIABLE ||
            (value->form == C_MEMORY && c_place_at(value->lanes->each, 0, 0).kind == PLACE_LRM));
}

void c_read_all(const struct scope *scope, const struct c_value *value, struct c_part part,
                struct values *values) {
    values->is_per_pe = c_varies(value);
    values->space = ISA_SPACE_CONSTANT;
    values->type = c_machine_type(part.type);
    for (uint32_t pe = 0; pe < scope->core->pes; pe++) {
        struct c_lane lane = c_read(scope, value, part, pe);
        values->each[pe] = (int64_t)lane.each;
        values->states[pe] = (uint8_t)lane.state;
    }
}

// ---- Making values

uint32_t c_lane_count(const struct c_machine *machine, const struct c_value *value) {
    return value->is_per_pe ? machine->scope->core->pes : 1;
}

struct c_value c_new_number(struct c_machine *machine, const struct isa_type *type,
                            bool is_per_pe) {
    struct c_value value = {{.type = type}, C_NUMBER, is_per_pe, .pe = PLACE_ANY_PE};
    value.lanes = isa_pool_array(machine->pool, struct c_lane, c_lane_count(machine, &value));
    return value;
}

struct c_value c_constant(struct c_machine *machine, const struct isa_type *type, uint64_t bits) {
    struct c_value value = c_new_number(machine, type, false);
    value.lanes->each = bits;
    return value;
}

static const struct isa_type *derive(struct c_machine *machine, enum isa_type_kind kind,
                                     const struct isa_type *of, uint32_t bytes) {
    struct isa_type *type = isa_pool_array(machine->pool, struct isa_type, 1);
    *type = (struct isa_type){"", kind, bytes, .of = of};
    return type;
}

const struct isa_type *c_pointer_to(struct c_machine *machine, const struct isa_type *type) {
    return derive(machine, ISA_TYPE_POINTER, type, sizeof(uint32_t));
}

const struct isa_type *c_array_of(struct c_machine *machine, const struct isa_type *type,
                                  uint64_t length) {
    if (length > UINT32_MAX || length * type->bytes > UINT32_MAX)
        c_fail(machine, "an array of %" PRIu64 " elements is too large", length);
    return derive(machine, ISA_TYPE_ARRAY, type, (uint32_t)length * type->bytes);
}

// The value's bytes from each lane's number of elements on.
static struct c_value move_by(struct c_machine *machine, struct c_value value,
                              const struct c_value *count, uint32_t size) {
    struct c_value moved = value;
    moved.is_per_pe |= count->is_per_pe;
    moved.lanes = c_new_number(machine, value.part.type, moved.is_per_pe).lanes;
    for (uint32_t pe = 0; pe < c_lane_count(machine, &moved); pe++) {
        struct c_lane start = c_lane_of(&value, pe), steps = c_lane_of(count, pe);
        moved.lanes[pe] = (struct c_lane){advance(start.each, steps.each * size),
                                          start.state ? start.state : steps.state};
    }
    return moved;
}

struct c_value c_narrow(struct c_machine *machine, struct c_value value, struct c_part part) {
    struct c_value offset = c_constant(machine, &c_unsigned, part.offset);
    value = move_by(machine, value, &offset, 1);
    value.part = part;
    value.part.offset = 0;
    return part.type->kind == ISA_TYPE_REFERENCE ? c_dereference(machine, value) : value;
}

struct c_value c_address_of(struct c_machine *machine, struct c_value value) {
    if (value.form == C_VARIABLE)
        c_fail(machine, "the variable is not in memory, so it has no address");
    if (value.form != C_MEMORY || value.part.bits)
        c_fail(machine, "only a value in memory has an address");
    value.form = C_NUMBER;
    value.part.type = c_pointer_to(machine, value.part.type);
    return value.pe == PLACE_ANY_PE ? value : c_load(machine, value);
}

struct c_value c_load(struct c_machine *machine, struct c_value value) {
    if (value.part.type->kind == ISA_TYPE_ARRAY) {
        value.part.type = value.part.type->of;
        return c_address_of(machine, value);
    }
    if (!c_is_scalar(value.part.type))
        c_fail(machine, "expected a number or a pointer, and not a %s",
               c_has_members(value.part.type) ? "struct" : "value without one");
    struct c_value number = c_new_number(machine, value.part.type, c_varies(&value));
    for (uint32_t pe = 0; pe < c_lane_count(machine, &number); pe++)
        number.lanes[pe] = c_read(machine->scope, &value, value.part, pe);
    return number;
}

struct c_value c_dereference(struct c_machine *machine, struct c_value pointer) {
    if (pointer.part.type->kind == ISA_TYPE_ARRAY)
        return c_narrow(machine, pointer, c_element(pointer.part, 0));
    struct c_value value = c_load(machine, pointer);
    const struct isa_type *target = value.part.type->of;
    if (!c_is_pointer(value.part.type) || !target || target->kind == ISA_TYPE_VOID)
        c_fail(machine, "expected a pointer to something other than void");
    value.form = C_MEMORY;
    value.part.type = target;
    value.pe = pointer.pe; // it may point into that PE's LRM
    return value;
}

int64_t c_one_integer(struct c_machine *machine, struct c_value value) {
    struct values *values = isa_pool_array(machine->pool, struct values, 1);
    int64_t integer;
    value = c_convert(machine, value, &c_long);
    c_read_all(machine->scope, &value, value.part, values);
    if (!values_agree(machine->scope, values, "the number", &integer, machine->error))
        isa_pool_abandon(machine->pool);
    return integer;
}

struct c_value c_pick(struct c_machine *machine, struct c_value value, int64_t pe) {
    uint32_t pes = machine->scope->core->pes;
    if (pe < 0 || pe >= pes)
        c_fail(machine, "there is no PE %" PRId64 "; the last is %u", pe, pes - 1);
    if (value.pe != PLACE_ANY_PE || !c_varies(&value))
        return value;
    value.pe = (int32_t)pe;
    return value;
}

struct c_value c_index(struct c_machine *machine, struct c_value base, struct c_value index) {
    const struct isa_type *type = base.part.type;
    if (type->kind != ISA_TYPE_ARRAY && !c_is_pointer(type))
        return c_pick(machine, base, c_one_integer(machine, index));
    index = c_load(machine, index);
    if (c_is_real(index.part.type) || c_is_pointer(index.part.type))
        c_fail(machine, "an index must be an integer");
    struct c_value first = c_dereference(machine, base);
    if (!first.part.type->bytes)
        c_fail(machine, "only the running program knows the size of these elements");
    return move_by(machine, first, &index, first.part.type->bytes);
}
