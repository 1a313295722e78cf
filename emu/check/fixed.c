// Follows which numbers are fixed point or a MAC's sum, through registers and memory. The machine
// has no types, so they are known by where they come from: the instructions that make them, `fxN`
// arguments, and C's variables of such a type. A mark holds for a register in all PEs alike.
#include "emu/check/overflow.h"
#include "emu/footprint.h"
#include "isa/support/search.h"

#include <string.h>

enum { USUAL_FRACTION_BITS = 16 };

void check_free_fixed(struct core_shadow *shadow) {
    free(shadow->fixed.in[EMU_LRM]);
    free(shadow->fixed.in[EMU_OCM]);
    shadow->fixed = (struct fixed_marks){0};
}

bool check_start_fixed(struct emu_checker *checker) {
    const epu_device *device = checker->device;
    const struct isa_kernel *kernel = device->kernel->declared;
    for (uint32_t core = 0; core < device->config.cores; core++) {
        struct fixed_marks *marks = &checker->shadows[core].fixed;
        check_free_fixed(&checker->shadows[core]);
        if (!(marks->in[EMU_LRM] = bitmap_new(device->machine.lrm_bytes)) ||
            !(marks->in[EMU_OCM] = bitmap_new(device->cores[core].ocm_bytes)))
            return false;
        for (size_t i = 0; i < kernel->argument_count; i++)
            if (kernel->arguments[i].kind == ISA_ARGUMENT_PARAM)
                marks->registers[kernel->arguments[i].slot] =
                    kernel->arguments[i].fraction_bits >= 0;
    }
    return true;
}

// C's fx16_t and the like are plain integers under another name.
static bool is_fixed_type(const struct isa_type *type) {
    size_t digits = strncmp(type->name, "fx", 2) == 0 ? strspn(type->name + 2, "0123456789") : 0;
    return type->kind == ISA_TYPE_FIXED || (digits && strcmp(type->name + 2 + digits, "_t") == 0);
}

// C lets unsigned sums and products wrap.
static void excuse_wrap(const struct inspection *at, unsigned code) {
    at->shadow->fixed.registers[code] = false;
    blame *cause = &at->shadow->unknowns->of_register[code];
    if (!*cause || !at->checker->suspects[*cause - 1].exact)
        return;
    const struct isa_form *form = at->core->code->ops[*cause - 1].instruction.form;
    if (form->cost != ISA_COST_MAC && form->function != ISA_FUNCTION_fxmul &&
        form->function != ISA_FUNCTION_fxdiv)
        *cause = 0;
}

void check_note_fixed_variables(const struct inspection *at) {
    const struct isa_source *source = &at->core->code->program->source;
    const struct isa_marker *markers = source->markers.items;
    for (size_t i = isa_rows_up_to(markers, source->markers.count, pc, at->index);
         i-- && markers[i].pc == at->index;) {
        unsigned code = markers[i].place.reg;
        const struct isa_type *type =
            &source->types.items[source->variables.items[markers[i].variable].type];
        if (markers[i].place.kind != ISA_PLACE_VALUE || code == ISA_ZERO)
            continue;
        at->shadow->fixed.registers[code] |= is_fixed_type(type);
        if (type->kind == ISA_TYPE_UNSIGNED && type->bytes == sizeof(uint32_t))
            excuse_wrap(at, code);
    }
}

static bool is_fixed(const struct inspection *at, unsigned operand) {
    return at->shadow->fixed.registers[at->op->instruction.operands[operand].part[0].reg];
}

// What takes a number apart, as a mask or a shift to its whole part does, gives a plain integer.
static bool computes_fixed(const struct inspection *at) {
    const struct isa_instruction *instruction = &at->op->instruction;
    switch (instruction->form->function) {
    case ISA_FUNCTION_fxmul:
        return !check_makes_turns(instruction);
    case ISA_FUNCTION_fxdiv:
    case ISA_FUNCTION_fx_from_f32:
        return true;
    case ISA_FUNCTION_sra:
    case ISA_FUNCTION_sra_round:
        return is_fixed(at, 1) &&
               emu_value(at->core, instruction->operands[2].part[0], 0) < USUAL_FRACTION_BITS;
    case ISA_FUNCTION_shl: // by much or by a variable, it packs or normalises
        return is_fixed(at, 1) && instruction->operands[2].part[0].is_constant &&
               instruction->operands[2].part[0].constant < USUAL_FRACTION_BITS;
    case ISA_FUNCTION_shl_sat:
    case ISA_FUNCTION_sat:
    case ISA_FUNCTION_div:
        return is_fixed(at, 1);
    case ISA_FUNCTION_sel:
        return is_fixed(at, 2) || is_fixed(at, 3);
    case ISA_FUNCTION_mov:
    case ISA_FUNCTION_add:
    case ISA_FUNCTION_sub:
    case ISA_FUNCTION_neg:
    case ISA_FUNCTION_abs:
    case ISA_FUNCTION_min:
    case ISA_FUNCTION_max:
    case ISA_FUNCTION_add_sat:
    case ISA_FUNCTION_sub_sat:
    case ISA_FUNCTION_mul:
    case ISA_FUNCTION_mad:
        return is_fixed(at, 1) || is_fixed(at, 2) || is_fixed(at, 3);
    default:
        return false;
    }
}

bool check_gives_fixed(const struct inspection *at) {
    switch (at->op->instruction.form->action) {
    case ISA_ACTION_ARITHMETIC:
        return computes_fixed(at);
    case ISA_ACTION_MAC:
    case ISA_ACTION_DOT:
        return isa_suffix_of(&at->op->instruction)->first != ISA_F16;
    case ISA_ACTION_PICK:
    case ISA_ACTION_SPREAD:
    case ISA_ACTION_NEIGHBOUR:
    case ISA_ACTION_REDUCE:
        return is_fixed(at, 1);
    default:
        return false;
    }
}

// ---- Memory

struct move {
    const struct inspection *at;
    bool is_fixed; // what is moved
};

// NULL for DDR, and for bytes that are about to trap.
static uint64_t *marks_of(const struct inspection *at, const struct emu_touch *touch) {
    uint32_t size = touch->memory == EMU_LRM ? at->core->lrm_bytes : at->core->ocm_bytes;
    bool is_marked = touch->memory != EMU_DDR && (uint64_t)touch->address + touch->bytes <= size;
    return is_marked ? at->shadow->fixed.in[touch->memory] : NULL;
}

static void read_marks(void *context, const struct emu_touch *touch) {
    struct move *move = context;
    const uint64_t *marks = marks_of(move->at, touch);
    const epu_buffer *tensor =
        touch->memory == EMU_DDR ? move->at->core->device->bindings[touch->buffer].buffer : NULL;
    if (!touch->writes && touch->bytes)
        move->is_fixed |= marks ? marks[touch->address / 64] >> touch->address % 64 & 1
                                : tensor && tensor->layout.type == EPU_FX;
}

static void write_marks(void *context, const struct emu_touch *touch) {
    const struct move *move = context;
    uint64_t *marks = marks_of(move->at, touch);
    if (touch->writes && marks)
        (move->is_fixed ? bitmap_set : bitmap_clear)(marks, touch->address,
                                                     touch->address + touch->bytes);
}

// Returns whether what the instruction moves is fixed point. Nothing narrower than a word is.
static bool follow_move(const struct inspection *at) {
    struct fixed_marks *marks = &at->shadow->fixed;
    bool is_access = isa_is_access(at->op->instruction.form);
    struct isa_access access = is_access ? isa_access(&at->op->instruction, at->core->state.scalars)
                                         : (struct isa_access){.size = 4};
    bool stores_register = access.stores && access.uses_lrm != access.uses_ocm;
    struct move move = {at,
                        stores_register && access.size == 4 && marks->registers[access.data.reg]};
    if (!stores_register && access.size == 4 && (marks->is_any_in_memory || !is_access))
        emu_footprint(at->core, at->op, read_marks, &move);
    marks->is_any_in_memory |= move.is_fixed;
    if (marks->is_any_in_memory && at->op->schedule.registers.written == ISA_ZERO)
        emu_footprint(at->core, at->op, write_marks, &move);
    return move.is_fixed;
}

void check_pass_fixed(const struct inspection *at) {
    const struct isa_form *form = at->op->instruction.form;
    bool moves = isa_is_access(form) || form->action == ISA_ACTION_DMA_IN;
    bool is_fixed = moves ? follow_move(at) : check_gives_fixed(at);
    unsigned written = at->op->schedule.registers.written;
    bool *mark = &at->shadow->fixed.registers[written];
    *mark = written != ISA_ZERO && (is_fixed || (*mark && at->op->instruction.guard != ISA_ALWAYS));
}
