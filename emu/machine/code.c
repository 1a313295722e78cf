#include "emu/machine/code.h"

#include "emu/machine/core.h"
#include "isa/format.h"

#include <stdlib.h>
#include <string.h>

static enum emu_op_kind kind_of(enum isa_action action) {
    if (action >= ISA_ACTION_JUMP && action <= ISA_ACTION_END_LOOP)
        return EMU_OP_CONTROL;
    bool is_dma = action >= ISA_ACTION_DMA_IN && action <= ISA_ACTION_DMA_WAIT_OUT;
    bool is_mark = action == ISA_ACTION_REGION || action == ISA_ACTION_END_REGION;
    return is_dma || is_mark || action == ISA_ACTION_BARRIER || action == ISA_ACTION_HALT
               ? EMU_OP_SYSTEM
               : EMU_OP_DATA;
}

static bool strings_are_sound(const struct isa_program *program,
                              const struct isa_instruction *instruction) {
    const struct isa_form *form = instruction->form;
    for (unsigned operand = 0; form->operands[operand]; operand++) {
        if (isa_operand_role(form, operand) != ISA_ROLE_STRING)
            continue;
        uint32_t offset = instruction->operands[operand].part[0].constant;
        return offset < program->string_bytes &&
               (form->action != ISA_ACTION_PRINT ||
                isa_format_check(program->strings + offset, isa_operand_count(form) - 1, NULL));
    }
    return true;
}

static bool number_region(struct emu_code *code, struct emu_op *op, epu_error *error) {
    const char *name = code->program->strings + op->instruction.operands[0].part[0].constant;
    while (op->region < code->region_count && strcmp(code->region_names[op->region], name) != 0)
        op->region++;
    if (op->region == EMU_MAX_REGIONS)
        return isa_fail(error, "more than the limit of %d named regions", EMU_MAX_REGIONS);
    if (op->region == code->region_count)
        code->region_names[code->region_count++] = name;
    return true;
}

static uint32_t lanes_of(unsigned code, uint32_t pes) {
    return isa_is_per_pe(code) ? emu_lane_row(code) * emu_lane_stride(pes) : 0;
}

bool emu_code_init(struct emu_code *code, const struct isa_program *program,
                   const struct isa_machine *machine, emu_engine_chooser *choose,
                   epu_error *error) {
    uint32_t specials[ISA_REGISTER_CODES] = {0};
    isa_machine_specials(machine, specials);
    *code = (struct emu_code){.program = program, .count = (uint32_t)program->code_words};
    code->ops = calloc(program->code_words + 1, sizeof *code->ops);
    code->region_names = calloc(EMU_MAX_REGIONS, sizeof *code->region_names);
    if (!code->ops || !code->region_names)
        return isa_fail(error, "not enough memory for %zu instructions", program->code_words);

    for (uint32_t index = 0; index <= code->count; index++) {
        struct emu_op *op = &code->ops[index];
        struct isa_instruction *instruction = &op->instruction;
        if (index == code->count ||
            !isa_decode(program->code[index], emu_code_address(index), instruction) ||
            !strings_are_sound(program, instruction)) {
            *op = (struct emu_op){.kind = EMU_OP_SYSTEM, .fixed_demand = true};
            continue;
        }
        const struct isa_form *form = instruction->form;
        op->kind = (uint8_t)kind_of(form->action);
        op->handler = op->kind == EMU_OP_DATA ? choose(instruction, machine->side) : NULL;
        op->counts_as_simd = form->simd && form->cost != ISA_COST_FREE;
        op->guard_lanes = lanes_of(instruction->guard, specials[ISA_PES]);
        for (size_t i = 0; i < ISA_COUNT(op->operand_lanes); i++)
            op->operand_lanes[i] =
                lanes_of(instruction->operands[i].part[0].reg, specials[ISA_PES]);
        op->schedule = isa_schedule(machine, instruction);
        op->fixed_demand = isa_demand_is_fixed(instruction);
        op->demand = isa_demand(machine, instruction, specials);
        bool is_mark = form->action == ISA_ACTION_REGION || form->action == ISA_ACTION_END_REGION;
        if (is_mark && !number_region(code, op, error))
            return false;
    }
    return emu_find_region_blocks(code) || isa_fail(error, "not enough memory for its regions");
}

void emu_code_release(struct emu_code *code) {
    free(code->region_blocks);
    free(code->ops);
    free(code->region_names);
}
