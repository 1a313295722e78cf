// Finds, when a program is loaded, the blocks that its region marks make and the branches that
// cross their edges. Those branches then open and close regions as the marks do (regions.c).
//
// Two marks make a block if they have one name, lie in one kernel or function, and nest properly,
// as those of `.region` always do. A compiler lays out code in any order, so its marks make none.
#include "emu/machine/code.h"

#include <stdlib.h>

enum { DEEPEST_BLOCK = 64 };

static bool has_action(const struct emu_op *op, enum isa_action action) {
    return op->instruction.form && op->instruction.form->action == action;
}

static void note_start(const struct emu_code *code, uint32_t address, bool *starts) {
    if (emu_code_index(address) < code->count)
        starts[emu_code_index(address)] = true;
}

// For each instruction, whether a kernel or function starts there.
static bool *find_starts(const struct emu_code *code) {
    const struct isa_program *program = code->program;
    bool *starts = calloc(code->count, sizeof *starts);
    for (size_t i = 0; starts && i < program->kernel_count; i++)
        note_start(code, program->kernels[i].entry, starts);
    for (size_t i = 0; starts && i < program->symbol_count; i++)
        if (program->symbols[i].space == ISA_SPACE_CODE && program->symbols[i].size)
            note_start(code, program->symbols[i].address, starts);
    return starts;
}

static void pair_marks(struct emu_code *code, const bool *starts) {
    struct emu_op *open[DEEPEST_BLOCK];
    size_t depth = 0;
    for (uint32_t index = 0; index < code->count; index++) {
        struct emu_op *op = &code->ops[index];
        if (starts[index] || code->program->is_compiled[index])
            depth = 0;
        if (has_action(op, ISA_ACTION_REGION) && depth < DEEPEST_BLOCK)
            open[depth++] = op;
        else if (has_action(op, ISA_ACTION_END_REGION) && depth &&
                 open[depth - 1]->region == op->region)
            open[--depth]->is_region_edge = op->is_region_edge = true;
    }
}

static void note_blocks(struct emu_code *code) {
    uint32_t block = EMU_NO_BLOCK;
    for (uint32_t index = 0; index < code->count; index++) {
        const struct emu_op *op = &code->ops[index];
        code->region_blocks[index] = block;
        if (op->is_region_edge)
            block = has_action(op, ISA_ACTION_REGION) ? index + 1 : emu_outer_block(code, block);
    }
}

// Where a branch, call or `loop` goes. It is past the code if a register decides.
static uint32_t target_of(const struct isa_instruction *instruction) {
    unsigned count = isa_operand_count(instruction->form);
    struct isa_value last = instruction->operands[count ? count - 1 : 0].part[0];
    return count && last.is_constant ? emu_code_index(last.constant) : UINT32_MAX;
}

static bool may_cross(const struct emu_code *code, uint32_t index, bool is_beside_blocks) {
    const struct emu_op *op = &code->ops[index];
    uint32_t target = target_of(&op->instruction), block = code->region_blocks[index];
    if (has_action(op, ISA_ACTION_RETURN))
        return block != EMU_NO_BLOCK;
    if (has_action(op, ISA_ACTION_CALL))
        return target < code->count && code->region_blocks[target] != EMU_NO_BLOCK;
    if (target < code->count)
        return code->region_blocks[target] != block;
    return has_action(op, ISA_ACTION_JUMP) && is_beside_blocks;
}

// In the kernel or function from `start` up to `end`.
static void find_crossings(struct emu_code *code, uint32_t start, uint32_t end) {
    bool has_blocks = false;
    for (uint32_t index = start; index < end; index++)
        has_blocks |= code->region_blocks[index] != EMU_NO_BLOCK;
    for (uint32_t index = start; index < end; index++) {
        struct emu_op *op = &code->ops[index];
        if (op->kind != EMU_OP_CONTROL || !may_cross(code, index, has_blocks))
            continue;
        op->is_region_edge = true;
        uint32_t last = target_of(&op->instruction) - 1;
        if (has_action(op, ISA_ACTION_LOOP) && last < code->count &&
            has_action(&code->ops[last], ISA_ACTION_END_LOOP))
            code->ops[last].is_region_edge = true;
    }
}

bool emu_find_region_blocks(struct emu_code *code) {
    if (!code->region_count)
        return true;
    bool *starts = find_starts(code);
    code->region_blocks = calloc(code->count + 1, sizeof *code->region_blocks);
    bool has_memory = starts && code->region_blocks;
    if (has_memory) {
        pair_marks(code, starts);
        note_blocks(code);
    }
    for (uint32_t start = 0, end = 1; has_memory && end <= code->count; end++) {
        if (end == code->count || starts[end]) {
            find_crossings(code, start, end);
            start = end;
        }
    }
    free(starts);
    return has_memory;
}
