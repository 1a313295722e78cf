// Reads of registers that were never written, PE by PE.
#include "emu/check/checker.h"

#include <string.h>

void check_find_active(const struct emu_core *core, unsigned predicate, struct pe_set *set) {
    if (predicate == ISA_ALWAYS) {
        for (uint32_t group = 0; group < emu_groups(core); group++)
            set->groups[group] = whole_group(core);
        return;
    }
    // A table in place of a shift, so that the loop vectorises on any host.
#define EIGHT(first)                                                                               \
    1u << (first), 2u << (first), 4u << (first), 8u << (first), 16u << (first), 32u << (first),    \
        64u << (first), 128u << (first)
    static const uint32_t bits[32] = {EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)};
    const uint32_t *lanes = emu_lanes(core, predicate);
    for (uint32_t group = 0; group < emu_groups(core); group++, lanes += EMU_GROUP) {
        uint32_t low = 0, high = 0;
        for (size_t lane = 0; lane < 32; lane++) {
            low |= lanes[lane] & bits[lane];
            high |= lanes[32 + lane] & bits[lane];
        }
        set->groups[group] =
            (((uint64_t)high << 32 | low) ^ (emu_negation(predicate) ? UINT64_MAX : 0)) &
            whole_group(core);
    }
}

// The innermost name wins, and it is the one that was declared last.
static const char *name_in_source(const struct inspection *at, unsigned code) {
    const struct isa_program *program = at->core->code->program;
    const struct isa_register_name *best = NULL;
    uint32_t address = emu_code_address(at->index);
    for (size_t i = 0; i < program->register_name_count; i++) {
        const struct isa_register_name *name = &program->register_names[i];
        if (name->reg == code && address >= name->start && address < name->end &&
            (!best || name->start >= best->start))
            best = name;
    }
    return best ? best->name : NULL;
}

static void report(const struct inspection *at, unsigned code, int32_t pe) {
    char number[ISA_REGISTER_NAME_BYTES];
    bool is_new = !(at->checker->reported[at->index] >> EMU_FINDING_UNWRITTEN_REGISTER & 1);
    const char *name = is_new ? name_in_source(at, code) : NULL;
    check_report(
        at->checker, EMU_FINDING_UNWRITTEN_REGISTER,
        (struct culprit){at->core->index, at->index, pe, false, 0, at->core->state.scalars[ISA_LR]},
        "reads %s%s%s%s, which was never written%s", name ? name : "", name ? " (" : "",
        isa_register_name(code, number), name ? ")" : "",
        pe == EMU_SCALAR_UNIT ? "" : " in this PE");
}

static void require(const struct inspection *at, unsigned code, const struct pe_set *readers) {
    code = without_negation(code);
    for (uint32_t group = 0; group < at->groups && !at->shadow->wholly_written[code]; group++) {
        uint64_t missing = readers->groups[group];
        if (isa_is_per_pe(code))
            missing &= ~at->shadow->written_lanes[emu_lane_row(code)].groups[group];
        if (missing) {
            int32_t pe = (int32_t)group * EMU_GROUP + __builtin_ctzll(missing);
            report(at, code, isa_is_per_pe(code) ? pe : EMU_SCALAR_UNIT);
            return;
        }
    }
}

static void add_pe(struct pe_set *set, uint32_t pe) {
    set->groups[pe / EMU_GROUP] |= UINT64_C(1) << pe % EMU_GROUP;
}

int32_t check_source_pe(const struct inspection *at, uint32_t pe) {
    const struct isa_instruction *instruction = &at->op->instruction;
    enum isa_action action = instruction->form->action;
    unsigned way = isa_suffix_of(instruction)->first;
    uint32_t n = at->core->n, index = isa_operand_scalar(instruction, 2, at->core->state.scalars);
    uint32_t row = pe / n, column = pe % n;
    if (action == ISA_ACTION_PICK)
        return (int32_t)(index % at->core->pes);
    if (action == ISA_ACTION_SPREAD) {
        *(way == ISA_ALONG_ROW ? &column : &row) = index % n;
    } else {
        row += (uint32_t)((way == ISA_SOUTH) - (way == ISA_NORTH));
        column += (uint32_t)((way == ISA_EAST) - (way == ISA_WEST));
    }
    bool takes_fill = (row >= n || column >= n) && instruction->form->operands[2];
    return takes_fill ? -1 : (int32_t)(row % n * n + column % n);
}

static void require_exchange(const struct inspection *at) {
    const struct isa_instruction *instruction = &at->op->instruction;
    enum isa_action action = instruction->form->action;
    struct pe_set sources = {0}, filled = {0};
    for (uint32_t pe = 0; pe < at->core->pes; pe++) {
        int32_t source = check_source_pe(at, pe);
        if (has_pe(at->on, pe))
            add_pe(source < 0 ? &filled : &sources, source < 0 ? pe : (uint32_t)source);
    }
    require(at, instruction->operands[1].part[0].reg, &sources);
    require(at, instruction->operands[2].part[0].reg,
            action == ISA_ACTION_NEIGHBOUR ? &filled : at->on);
}

// Only the side that is chosen counts as read.
static void require_select(const struct inspection *at) {
    const struct isa_operand *operands = at->op->instruction.operands;
    unsigned condition = operands[1].part[0].reg;
    struct pe_set when_true = {0}, chosen[2];
    if (isa_is_predicate(condition))
        check_find_active(at->core, condition, &when_true);
    else
        memset(&when_true, at->core->state.scalars[condition] ? 0xff : 0, sizeof when_true);
    for (uint32_t group = 0; group < at->groups; group++) {
        chosen[0].groups[group] = at->on->groups[group] & when_true.groups[group];
        chosen[1].groups[group] = at->on->groups[group] & ~when_true.groups[group];
    }
    require(at, condition, at->on);
    require(at, operands[2].part[0].reg, &chosen[0]);
    require(at, operands[3].part[0].reg, &chosen[1]);
}

void check_register_reads(const struct inspection *at) {
    const struct isa_register_use *use = &at->op->schedule.registers;
    const struct isa_form *form = at->op->instruction.form;
    bool is_plain = form->action != ISA_ACTION_MAC || at->shadow->wholly_written[use->written];
    for (unsigned i = 0; i < use->read_count; i++)
        is_plain &= at->shadow->wholly_written[use->reads[i]];
    if (is_plain)
        return;

    struct pe_set all = {0};
    check_find_active(at->core, ISA_ALWAYS, &all);
    unsigned guard = without_negation(at->op->instruction.guard);
    require(at, guard, &all);
    if (form->action == ISA_ACTION_PICK || form->action == ISA_ACTION_SPREAD ||
        form->action == ISA_ACTION_NEIGHBOUR) {
        require_exchange(at);
    } else if (form->function == ISA_FUNCTION_sel) {
        require_select(at);
    } else {
        for (unsigned i = 0; i < use->read_count; i++)
            if (use->reads[i] != guard)
                require(at, use->reads[i], at->on);
        if (form->action == ISA_ACTION_MAC)
            require(at, use->written, at->on);
    }
}

void check_register_write(const struct inspection *at) {
    unsigned code = at->op->schedule.registers.written;
    // What compiled code hands to assembly may be stale in the PEs that are off.
    at->shadow->wholly_written[code] |= at->is_compiled;
    if (at->shadow->wholly_written[code])
        return;
    uint64_t everywhere = whole_group(at->core);
    for (uint32_t group = 0; group < at->groups && isa_is_per_pe(code); group++)
        everywhere &= at->shadow->written_lanes[emu_lane_row(code)].groups[group] |=
            at->on->groups[group];
    at->shadow->wholly_written[code] = everywhere == whole_group(at->core);
}
