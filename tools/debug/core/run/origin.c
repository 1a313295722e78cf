#include "tools/debug/core/run/origin.h"

#include "emu/inspect.h"
#include "tools/debug/core/run/products.h"

#include "isa/lanes.h"
#include <stdlib.h>

static struct place memory_place(enum place_kind kind, uint32_t address, struct value_type type,
                                 int32_t pe) {
    return (struct place){kind, type, .address = address, .count = 1,
                          .pe = kind == PLACE_LRM ? pe : PLACE_ANY_PE};
}

static struct value_type type_of(enum isa_element element) {
    static const epu_type types[] = {[ISA_U8] = EPU_U8,   [ISA_I8] = EPU_I8,   [ISA_U16] = EPU_U16,
                                     [ISA_I16] = EPU_I16, [ISA_U32] = EPU_U32, [ISA_I32] = EPU_I32};
    return (struct value_type){.type = types[element]};
}

// A copy between memories keeps the place's type, if it moves the whole element in one piece.
static struct value_type copied_type(const struct place *place, const struct access *write,
                                     uint64_t bytes_left) {
    uint32_t size = place_element_bytes(place);
    bool is_whole = write->address == place_address(place, write->element) && bytes_left >= size;
    return is_whole ? place->element : type_of(ISA_U8);
}

static bool transfer_origin(const struct emu_core *core, const struct place *place,
                            const struct access *write, struct place *origin) {
    struct isa_transfer shape =
        isa_transfer(&access_next_op(core)->instruction, core->state.scalars);
    struct emu_rows to = shape.inward ? emu_ocm_rows(&shape) : emu_ddr_rows(&shape);
    struct emu_rows from = shape.inward ? emu_ddr_rows(&shape) : emu_ocm_rows(&shape);
    for (uint32_t row = shape.rows; row--;) {
        uint64_t offset = write->address - emu_row_start(to, row);
        if (offset >= shape.row_bytes)
            continue;
        *origin = memory_place(shape.inward ? PLACE_DDR : PLACE_OCM,
                               (uint32_t)(emu_row_start(from, row) + offset),
                               copied_type(place, write, shape.row_bytes - offset), 0);
        origin->slot = shape.buffer;
        return true;
    }
    return false;
}

static bool register_origin(struct isa_value value, int32_t pe, struct place *origin) {
    *origin = place_of_register(emu_negation(value.reg) ? value.reg - ISA_NEGATED : value.reg, pe);
    return place_is_ordinary_register(origin);
}

// A broadcast to LRM is listed for each PE, so every write to LRM knows its PE.
static bool move_origin(const struct emu_core *core, const struct place *place,
                        const struct access *write, struct place *origin) {
    struct isa_access move = isa_access(&access_next_op(core)->instruction, core->state.scalars);
    uint32_t pe = write->pe == EMU_SCALAR_UNIT ? 0 : (uint32_t)write->pe;
    if (place->kind == PLACE_REGISTER) {
        *origin =
            memory_place(move.uses_ocm ? PLACE_OCM : PLACE_LRM,
                         (move.uses_ocm ? emu_access_ocm : emu_access_lrm)(core, &move, pe, 0),
                         type_of(move.element), write->pe);
        return true;
    }
    if (!move.uses_lrm || !move.uses_ocm)
        return register_origin(move.data, (int32_t)pe, origin);
    for (uint32_t k = move.count; k--;) {
        uint32_t ocm = emu_access_ocm(core, &move, pe, k), lrm = emu_access_lrm(core, &move, pe, k);
        uint32_t offset = write->address - (move.stores ? ocm : lrm);
        if (offset >= move.size)
            continue;
        *origin =
            memory_place(move.stores ? PLACE_LRM : PLACE_OCM, (move.stores ? lrm : ocm) + offset,
                         copied_type(place, write, move.size - offset), write->pe);
        return true;
    }
    return false;
}

// For a SIMD instruction, the PE's own registers count before those that all PEs share.
static bool arithmetic_origin(const struct emu_core *core, int32_t pe, struct place *origin) {
    const struct isa_instruction *instruction = &access_next_op(core)->instruction;
    const struct isa_operand *operands = instruction->operands;
    if (instruction->form->function == ISA_FUNCTION_sel) {
        bool is_true = emu_value(core, operands[1].part[0], pe < 0 ? 0 : (uint32_t)pe);
        return register_origin(operands[is_true ? 2 : 3].part[0], pe, origin);
    }
    for (int is_per_pe = 1; is_per_pe >= 0; is_per_pe--) {
        unsigned found = 0;
        struct place source;
        for (unsigned i = 1; instruction->form->operands[i]; i++) {
            if (register_origin(operands[i].part[0], pe, &source) &&
                place_is_per_pe(&source) == is_per_pe && (!found || source.slot != origin->slot)) {
                *origin = source;
                found++;
            }
        }
        if (found)
            return found == 1;
    }
    return false;
}

static bool exchange_origin(const struct emu_core *core, uint32_t pe, struct place *origin) {
    const struct isa_instruction *instruction = &access_next_op(core)->instruction;
    uint32_t n = core->n, row = pe / n, column = pe % n;
    uint32_t index = isa_scalar(core->state.scalars, instruction->operands[2].part[0]);
    unsigned way = isa_suffix_of(instruction)->first;
    if (instruction->form->action == ISA_ACTION_PICK) {
        row = index / n;
        column = index;
    } else if (instruction->form->action == ISA_ACTION_SPREAD) {
        *(way == ISA_ALONG_ROW ? &column : &row) = index;
    } else {
        row += (uint32_t)((way == ISA_SOUTH) - (way == ISA_NORTH));
        column += (uint32_t)((way == ISA_EAST) - (way == ISA_WEST));
        if ((row >= n || column >= n) && instruction->form->operands[2]) // `wrap` has no edge value
            return register_origin(instruction->operands[2].part[0], (int32_t)pe, origin);
    }
    return register_origin(instruction->operands[1].part[0], (int32_t)(row % n * n + column % n),
                           origin);
}

// Of many terms, the one that weighs most is followed.
static bool product_origin(const struct emu_core *core, int32_t pe, struct place *origin) {
    struct products products = products_find(core, (uint32_t)pe);
    *origin = products.largest[0];
    if (products.is_mostly_sum)
        return register_origin(access_next_op(core)->instruction.operands[0].part[0], pe, origin);
    return products.count > 0;
}

// The PE that supplies a least or greatest value, or else the one of greatest magnitude.
static bool reduction_origin(const struct emu_core *core, uint32_t pe, struct place *origin) {
    const struct emu_op *op = access_next_op(core);
    const struct isa_suffix *suffix = isa_suffix_of(&op->instruction);
    struct isa_value source = op->instruction.operands[1].part[0];
    bool chooses = suffix->second >= ISA_FUNCTION_min && suffix->second <= ISA_FUNCTION_maxu;
    uint32_t n = core->n, best = pe;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t other = suffix->first == ISA_ALONG_ROW ? pe / n * n + i : i * n + pe % n;
        uint32_t kept = emu_value(core, source, best), value = emu_value(core, source, other);
        if (emu_is_on(core, op, other) &&
            (chooses ? isa_lane_functions[suffix->second](kept, value, 0) != kept
                     : llabs((int32_t)value) > llabs((int32_t)kept)))
            best = other;
    }
    return register_origin(source, (int32_t)best, origin);
}

bool origin_find(const struct emu_core *core, const struct place *place, const struct access *write,
                 struct place *origin) {
    const struct isa_form *form = access_next_op(core)->instruction.form;
    switch (form->action) {
    case ISA_ACTION_ARITHMETIC:
        return arithmetic_origin(core, write->pe, origin);
    case ISA_ACTION_PICK:
    case ISA_ACTION_SPREAD:
    case ISA_ACTION_NEIGHBOUR:
        return exchange_origin(core, (uint32_t)write->pe, origin);
    case ISA_ACTION_MAC:
    case ISA_ACTION_DOT:
        return product_origin(core, write->pe, origin);
    case ISA_ACTION_REDUCE:
        return reduction_origin(core, (uint32_t)write->pe, origin);
    case ISA_ACTION_DMA_IN:
    case ISA_ACTION_DMA_OUT:
        return transfer_origin(core, place, write, origin);
    default:
        return isa_is_access(form) && move_origin(core, place, write, origin);
    }
}
