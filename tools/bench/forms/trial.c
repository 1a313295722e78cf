// Operands come from the instruction table, so a new form is tried without a word here. Each is a
// register where the form allows one, and differs from PE to PE where it allows that, since the
// emulator can then assume the least.
#include "tools/bench/forms/trial.h"

#include "isa/access.h"
#include "isa/lanes.h"

enum { RUN = 64, TABLE_ENTRIES = 64, TRANSFER_BYTES = 64, SMALL_CONSTANT = 5 };

// The registers that the opening sets. Results go to those from RESULTS on.
enum scalar {
    DATA = 1,
    ONE = 4,
    TWO,
    OCM,
    LRM,
    COUNT,
    ROW_STRIDE,
    COLUMN_STRIDE,
    STEP,
    SIZE,
    TARGET
};
enum vector { OFFSETS = OCM, INDICES };
enum { RESULTS = 20, GUARD = ISA_P0, TRUTH, FIRST_RESULT_PREDICATE };

static bool has_role(const struct isa_form *form, enum isa_role role) {
    for (unsigned operand = 0; form->operands[operand]; operand++)
        if (isa_operand_role(form, operand) == role)
            return true;
    return false;
}

static uint32_t element_bytes(struct trial trial) {
    const struct isa_suffix *suffix = &isa_suffix_sets[trial.form->suffixes].list[trial.suffix];
    if (trial.form->suffixes == ISA_SUFFIXES_MAC)
        return isa_element_bits(suffix->first) == 16 || suffix->second == ISA_I16 ? 2 : 1;
    return trial.form->suffixes == ISA_SUFFIXES_TYPE ? isa_element_bits(suffix->first) / 8 : 1;
}

static bool moves_run(const struct isa_form *form) {
    return form->cost == ISA_COST_MAC ||
           (form->cost != ISA_COST_RAU && has_role(form, ISA_ROLE_LRM) &&
            has_role(form, ISA_ROLE_OCM));
}

bool trial_exists(struct trial trial) {
    const struct isa_form *form = trial.form;
    bool has_address = has_role(form, ISA_ROLE_LRM) || has_role(form, ISA_ROLE_OCM);
    bool has_column_stride =
        form->cost == ISA_COST_TILE && isa_operand_count(form) >= (moves_run(form) ? 6 : 4);
    unsigned possible = (form->simd ? GUARDED : 0) | (has_address ? UNALIGNED : 0) |
                        (has_column_stride ? STRIDED : 0);
    return form->name && form->action != ISA_ACTION_HALT && (trial.variations & ~possible) == 0;
}

uint32_t trial_elements(struct trial trial) {
    return moves_run(trial.form) ? RUN : 1;
}

static struct isa_value reg(unsigned code) {
    return (struct isa_value){.reg = (uint8_t)code};
}

static struct isa_value constant(uint32_t value) {
    return (struct isa_value){value, ISA_ZERO, true};
}

static unsigned tile_operand(const struct isa_form *form, unsigned operand) {
    if (!moves_run(form))
        return ROW_STRIDE + operand - 2;
    return operand == 3 && isa_operand_count(form) == 4 ? COLUMN_STRIDE : COUNT + operand - 2;
}

// A pair of ONE and TWO for which the relation holds.
static unsigned asserted_operand(const struct isa_form *form, unsigned operand) {
    isa_lane_function *holds = isa_lane_functions[form->function];
    return holds(1, 1, 0) || holds(1, 2, 0) == (operand == 0) ? ONE : TWO;
}

// The number of the register that an operand without an address takes.
static unsigned plain_operand(const struct isa_form *form, unsigned operand) {
    if (form->action == ISA_ACTION_ASSERT || form->action == ISA_ACTION_ASSERT_RELATION)
        return asserted_operand(form, operand);
    if (form->action == ISA_ACTION_JUMP || form->action == ISA_ACTION_CALL)
        return TARGET;
    if (form->action == ISA_ACTION_LOOP || (form->cost == ISA_COST_DMA && operand != 2))
        return ONE;
    if (form->cost == ISA_COST_TILE && operand >= 2)
        return tile_operand(form, operand);
    if (form->operands[operand] == ISA_OPERAND_SMALL || form->cost == ISA_COST_DMA)
        return COUNT;
    if (isa_is_lookup(form) && form->operands[operand] == ISA_OPERAND_VREG)
        return INDICES;
    return DATA + (operand + 2) % 3;
}

static struct isa_value choose_part(const struct isa_form *form, unsigned operand, unsigned part,
                                    unsigned copy) {
    const struct isa_field *field = isa_field_of(form, operand, part);
    unsigned first = field->registers & ISA_CLASS_VECTOR ? ISA_V0 : ISA_S0;
    bool is_predicate = field->registers & ISA_CLASS_PREDICATE;
    switch (isa_operand_role(form, operand)) {
    case ISA_ROLE_RESULT:
        return reg(is_predicate ? FIRST_RESULT_PREDICATE + copy % 5 : first + RESULTS + copy);
    case ISA_ROLE_LRM:
    case ISA_ROLE_OCM:
        if (!field->registers)
            return constant(0);
        if (part == 1)
            return reg(ISA_ZERO);
        return reg(first + (isa_operand_role(form, operand) == ISA_ROLE_LRM ? LRM : OCM));
    case ISA_ROLE_DDR:
        return part ? reg(ISA_ZERO) : constant(0);
    default:
        if (is_predicate)
            return reg(form->action == ISA_ACTION_ASSERT || operand == 2 ? TRUTH : GUARD);
        if (field->registers)
            return reg(first + plain_operand(form, operand));
        return constant(field->greatest < SMALL_CONSTANT ? 1 : SMALL_CONSTANT);
    }
}

static bool name_label(void *context, uint32_t address, struct isa_buffer *text) {
    (void)context, (void)address;
    isa_buffer_printf(text, "1f");
    return true;
}

static bool name_string(void *context, uint32_t offset, struct isa_buffer *text) {
    (void)offset;
    const struct isa_form *form = ((const struct isa_instruction *)context)->form;
    int values = form->action == ISA_ACTION_PRINT ? (int)isa_operand_count(form) - 1 : 0;
    isa_buffer_printf(text, "\"text%.*s\"", 2 * values, "%d%d%d%d");
    return true;
}

static void add_instruction(struct trial trial, unsigned copy, struct isa_buffer *source) {
    struct isa_instruction instruction;
    isa_instruction_init(&instruction, trial.form);
    instruction.suffix = (uint8_t)trial.suffix;
    instruction.guard = trial.variations & GUARDED ? GUARD : ISA_ALWAYS;
    for (unsigned operand = 0; trial.form->operands[operand]; operand++)
        for (unsigned part = 0; part < 2; part++)
            if (isa_field_of(trial.form, operand, part) != &isa_fields[ISA_FIELD_NONE])
                instruction.operands[operand].part[part] =
                    choose_part(trial.form, operand, part, copy);
    isa_print(&instruction, &(struct isa_namer){name_label, name_string, &instruction}, source);
}

// Some forms cannot run without a companion, whose time counts as theirs.
static void add_copy(struct trial trial, unsigned copy, struct isa_buffer *source) {
    enum isa_action action = trial.form->action;
    if (action == ISA_ACTION_RETURN || trial.form->operands[0] == ISA_OPERAND_S)
        isa_buffer_printf(source, "mov s%d, 1f\n",
                          action == ISA_ACTION_RETURN ? (int)ISA_LR : (int)TARGET);
    isa_buffer_printf(source, action == ISA_ACTION_END_LOOP     ? "loop 1\n"
                              : action == ISA_ACTION_END_REGION ? "region \"text\"\n"
                                                                : "\n");
    add_instruction(trial, copy, source);
    isa_buffer_printf(source, "\n%s\n1:\n",
                      action == ISA_ACTION_LOOP     ? "endloop"
                      : action == ISA_ACTION_REGION ? "endregion \"text\""
                      : action == ISA_ACTION_DMA_IN || action == ISA_ACTION_DMA_OUT ? "dma.wait"
                                                                                    : "");
}

// Rows of PEs never overlap, and have a gap between them as the rows of an image do.
static void add_shape(struct trial trial, struct isa_buffer *source) {
    uint32_t size = element_bytes(trial), past = trial.variations & UNALIGNED ? size : 0;
    uint32_t step = trial.variations & STRIDED ? 3 * size : size;
    uint32_t column_stride = trial_elements(trial) * step;
    isa_buffer_printf(source, "mov s%d, %u\nmov s%d, %u\n", OCM, 1024 + past, LRM, 256 + past);
    isa_buffer_printf(source, "mov s%d, %d\nmov s%d, %u\nmov s%d, %u\nmov s%d, %u\n", COUNT, RUN,
                      COLUMN_STRIDE, column_stride, STEP, step, SIZE, size);
    isa_buffer_printf(source, "mul s%d, %%n, %u\nadd s%d, s%d, 64\n", ROW_STRIDE, column_stride,
                      ROW_STRIDE, ROW_STRIDE);
    isa_buffer_printf(source, "and v%d, v%d, 0x1ff0\nadd v%d, v%d, %u\nand v%d, v%d, %d\n", OFFSETS,
                      DATA, OFFSETS, OFFSETS, past, INDICES, DATA, TABLE_ENTRIES - 1);
}

static void add_data(struct isa_buffer *source) {
    isa_buffer_printf(source,
                      "add v1, %%pe, 1\nmul v1, v1, 0x9e3779b1\nmul v1, v1, v1\nsra v1, v1, 3\n"
                      "extu v2, v1, 20, 4\nadd v2, v2, 1\nextu v3, v1, 10, 4\n"
                      "cmp.lt p%d, v1, 0\nmov p%d, 1\nmov s1, 1000003\nmov s2, 7\nmov s3, 9\n",
                      GUARD - ISA_P0, TRUTH - ISA_P0);
    isa_buffer_printf(source, "mov s%d, 1\nmov v%d, 1\nmov s%d, 2\nmov v%d, 2\n", ONE, ONE, TWO,
                      TWO);
}

void trial_source(struct trial trial, struct isa_buffer *source) {
    isa_buffer_printf(source,
                      ".kernel trial\n.inout data, u8[%d]\n.param turns, i32\nmov s0, turns\n",
                      TRIAL_TENSOR_BYTES);
    add_data(source);
    add_shape(trial, source);
    isa_buffer_printf(source, "again:\n");
    for (unsigned copy = 0; copy < TRIAL_COPIES; copy++)
        add_copy(trial, copy, source);
    isa_buffer_printf(source, "sub s0, s0, 1\nbr.gt s0, 0, again\nhalt\n.endkernel\n");
}

void trial_name(struct trial trial, struct isa_buffer *name) {
    char mnemonic[ISA_MNEMONIC_BYTES];
    isa_print_form(trial.form, isa_mnemonic(trial.form, trial.suffix, mnemonic), name);
    isa_buffer_printf(name, "%s%s%s", trial.variations & GUARDED ? " (guarded)" : "",
                      trial.variations & UNALIGNED ? " (unaligned)" : "",
                      trial.variations & STRIDED ? " (strided)" : "");
}
