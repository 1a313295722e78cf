// `print`, `print.char` and `assert`.
#include "emu/machine/device.h"
#include "emu/machine/step.h"
#include "isa/format.h"
#include "isa/lanes.h"

#include <string.h>

void emu_deliver_printed(struct emu_core *core) {
    epu_device *device = core->device;
    if (core->printed.size && device->print)
        device->print(device->print_context, core->printed.data, core->printed.size);
    core->printed.size = 0;
}

// A `print` looks back only to its own `start`, since what came before may have been delivered.
static bool at_line_start(const struct isa_buffer *text, size_t start) {
    return text->size == start || text->data[text->size - 1] == '\n';
}

static void print_grid(struct emu_core *core, const struct emu_op *op,
                       const struct isa_conversion *conversion, unsigned code, size_t start) {
    struct isa_buffer *text = &core->printed;
    while (text->size > start && text->data[text->size - 1] == ' ')
        text->size--;
    if (!at_line_start(text, start))
        isa_buffer_append(text, "\n", 1);
    for (uint32_t pe = 0; pe < core->pes; pe++) {
        uint32_t value = emu_register(core, code, pe);
        if (emu_is_on(core, op, pe))
            isa_conversion_print(conversion, isa_is_predicate(code) ? value & 1 : value, text);
        else
            isa_buffer_printf(text, "%*s", conversion->width, ".");
        isa_buffer_append(text, (pe + 1) % core->n ? " " : "\n", 1);
    }
}

static const char *string_at(const struct emu_core *core, const struct isa_operand *operand) {
    return core->code->program->strings + operand->part[0].constant;
}

static bool finish_printing(struct emu_core *core) {
    if (core->printed.failed)
        return emu_out_of_memory(core);
    if (!core->device->on_threads)
        emu_deliver_printed(core);
    return true;
}

bool emu_print(struct emu_core *core, const struct emu_op *op) {
    if (!emu_vote(core, ISA_VOTE_ANY, op->instruction.guard))
        return true;
    const struct isa_operand *operand = op->instruction.operands;
    bool has_format = isa_operand_role(op->instruction.form, 0) == ISA_ROLE_STRING;
    const char *format = has_format ? string_at(core, operand++) : "%d";
    struct isa_buffer *text = &core->printed;
    size_t size_before = text->size;
    while (*format) {
        size_t plain = strcspn(format, "%");
        isa_buffer_append(text, format, plain);
        format += plain;
        struct isa_conversion conversion;
        if (!*format || !isa_conversion_parse(&format, &conversion, NULL))
            break;
        struct isa_value value =
            conversion.letter == '%' ? (struct isa_value){.reg = ISA_ZERO} : (operand++)->part[0];
        if (isa_is_per_pe(value.reg)) {
            print_grid(core, op, &conversion, value.reg, size_before);
            format += strspn(format, " ");
        } else {
            isa_conversion_print(&conversion, emu_value(core, value, 0), text);
        }
    }
    if (text->size == size_before || !at_line_start(text, size_before))
        isa_buffer_append(text, "\n", 1);
    return finish_printing(core);
}

bool emu_print_char(struct emu_core *core, const struct emu_op *op) {
    uint8_t byte = (uint8_t)emu_value(core, op->instruction.operands[0].part[0], 0);
    if (op->instruction.guard == ISA_ALWAYS || emu_vote(core, ISA_VOTE_ANY, op->instruction.guard))
        isa_buffer_append(&core->printed, &byte, 1);
    return finish_printing(core);
}

bool emu_assert(struct emu_core *core, const struct emu_op *op) {
    const struct isa_instruction *instruction = &op->instruction;
    bool relates = instruction->form->action == ISA_ACTION_ASSERT_RELATION;
    struct isa_value first = instruction->operands[0].part[0];
    struct isa_value second = instruction->operands[1].part[0];
    bool per_pe =
        isa_is_per_pe(first.reg) || isa_is_per_pe(second.reg) || instruction->guard != ISA_ALWAYS;
    for (uint32_t pe = 0; pe < (per_pe ? core->pes : 1); pe++) {
        uint32_t a = emu_value(core, first, pe), b = emu_value(core, second, pe);
        if (!emu_is_on(core, op, pe) || isa_lane_functions[instruction->form->function](a, b, 0))
            continue;
        int32_t culprit = per_pe ? (int32_t)pe : EMU_SCALAR_UNIT;
        const char *message = string_at(core, &instruction->operands[1 + relates]);
        if (!relates)
            return emu_trap(core, EPU_TRAP_ASSERT, culprit, "%s", message);
        return emu_trap(core, EPU_TRAP_ASSERT, culprit, "%s (%s %d, %d)", message,
                        instruction->form->name, (int32_t)a, (int32_t)b);
    }
    return true;
}
