// Unwritten memory in compiled code. A compiler copies padding, loads a whole word for one field,
// and computes in PEs that are off, so there a read proves nothing. Instead the bits that a load
// brings from unwritten memory are unknown, and each register has a mask of its unknown bits, which
// instructions pass on. A byte of them that is stored is unwritten again. The finding comes when
// such a bit decides a branch, makes an address, is printed or leaves the core, and it blames the
// load. Assembly code gets none of this: there the read itself is the finding.
#include "emu/check/unknown.h"

#include "emu/check/overflow.h"

#include <string.h>

bool check_start_unknowns(struct emu_checker *checker, const struct isa_program *program) {
    const epu_config *config = &checker->device->config;
    bool is_needed = memchr(program->is_compiled, true, program->code_words), has_memory = true;
    free(checker->suspects);
    checker->suspects = is_needed ? calloc(program->code_words, sizeof *checker->suspects) : NULL;
    for (struct core_shadow *shadow = checker->shadows; shadow < checker->shadows + config->cores;
         shadow++) {
        free(shadow->unknowns);
        shadow->unknowns =
            is_needed
                ? calloc(1, sizeof *shadow->unknowns + (config->ocm_bytes / 4 + 1) * sizeof(blame))
                : NULL;
        has_memory &= shadow->unknowns != NULL;
    }
    return !is_needed || (has_memory && checker->suspects);
}

bool check_touches_unknowns(const struct unknowns *unknowns, const struct isa_register_use *use) {
    blame any = unknowns->of_register[use->written];
    for (unsigned i = 0; i < use->read_count; i++)
        any |= unknowns->of_register[use->reads[i]];
    return any;
}

void check_report_blamed(const struct inspection *at, blame load, const char *use) {
    const struct isa_line *row =
        isa_program_line(at->core->code->program, emu_code_address(at->index));
    char text[sizeof(epu_trap){0}.detail];
    if (row && at->op->schedule.cost != ISA_COST_DMA)
        snprintf(text, sizeof text, ", and the value %s at %s:%u", use, basename(row->file),
                 row->line);
    else
        snprintf(text, sizeof text, ", and the value %s", use);
    const struct suspect *suspect = &at->checker->suspects[load - 1];
    (suspect->exact ? check_report_overflow : check_report_read)(at->checker, load - 1, suspect,
                                                                 text);
}

void check_make_unknown(const struct inspection *at, const struct pe_set *pes) {
    struct unknowns *unknowns = at->shadow->unknowns;
    unsigned code = at->op->schedule.registers.written;
    uint32_t *masks = masks_of(unknowns, code);
    bool is_first = false; // to make some PE's value unknown
    for (uint32_t pe = 0; pe < (isa_is_per_pe(code) ? at->core->pes : 1); pe++) {
        uint32_t mask = unknown_bits_of(at, code, pe);
        is_first |= has_pe(pes, pe) && !mask;
        masks[pe] = has_pe(pes, pe) ? UINT32_MAX : mask;
    }
    if (is_first && code != ISA_ZERO)
        unknowns->of_register[code] = at->index + 1;
}

void check_overflows_handed_on(const struct inspection *at) {
    const struct isa_register_use *use = &at->op->schedule.registers;
    for (unsigned i = 0; i < use->read_count && !isa_is_access(at->op->instruction.form); i++) {
        blame cause = blame_of(at, use->reads[i]);
        for (uint32_t pe = 0; cause && at->checker->suspects[cause - 1].exact && pe < at->core->pes;
             pe++)
            if (has_pe(at->on, pe) && unknown_bits_of(at, use->reads[i], pe)) {
                check_report_blamed(at, cause, "is passed to assembly");
                break;
            }
    }
}

static struct partial operand(const struct inspection *at, unsigned index, uint32_t pe) {
    struct isa_value value = at->op->instruction.operands[index].part[0];
    return (struct partial){emu_value(at->core, value, pe), unknown_bits_of(at, value.reg, pe)};
}

// Of the instruction's function, from operand `first` on.
static uint32_t function_bits(const struct inspection *at, unsigned first, uint32_t pe) {
    bool has_third = at->op->instruction.form->action == ISA_ACTION_ARITHMETIC;
    return check_unknown_bits(at->op->instruction.form->function, operand(at, first, pe),
                              operand(at, first + 1, pe),
                              has_third ? operand(at, first + 2, pe) : (struct partial){0});
}

// One PE that is known to differ from the rest settles a vote.
static bool is_vote_unknown(const struct inspection *at, unsigned index) {
    bool settling = isa_suffix_of(&at->op->instruction)->first != ISA_VOTE_ALL, is_unknown = false;
    for (uint32_t pe = 0; pe < at->core->pes; pe++) {
        struct partial lane = operand(at, index, pe);
        if (!lane.unknown && (lane.value != 0) == settling)
            return false;
        is_unknown |= lane.unknown != 0;
    }
    return is_unknown;
}

// Prefers a register that is unknown in this PE.
static blame blame_among_reads(const struct inspection *at, uint32_t pe) {
    const struct isa_register_use *use = &at->op->schedule.registers;
    blame found = at->shadow->unknowns->of_register[use->written];
    for (unsigned i = 0; i < use->read_count; i++) {
        if (unknown_bits_of(at, use->reads[i], pe))
            return blame_of(at, use->reads[i]);
        found = blame_of(at, use->reads[i]) ? blame_of(at, use->reads[i]) : found;
    }
    return found;
}

// Whether the operand is only carried along, and steers nothing.
static bool is_data(const struct isa_instruction *instruction, unsigned index) {
    const struct isa_form *form = instruction->form;
    bool stores_register =
        form->action == ISA_ACTION_SCALAR_STORE || form->action == ISA_ACTION_LRM_STORE ||
        form->action == ISA_ACTION_TABLE_STORE || form->action == ISA_ACTION_TILE_STORE ||
        form->action == ISA_ACTION_SCATTER;
    enum isa_role role = isa_operand_role(form, index);
    return role == ISA_ROLE_RESULT || (stores_register && role != ISA_ROLE_LRM &&
                                       index == (form->action == ISA_ACTION_TABLE_STORE ? 3 : 1));
}

// The guard must be known in every PE, and the other operands in those that are on.
static void require_known(const struct inspection *at, const char *use) {
    const struct isa_instruction *instruction = &at->op->instruction;
    uint32_t used_bits =
        instruction->form->action == ISA_ACTION_PRINT_CHAR ? UINT8_MAX : UINT32_MAX;
    for (uint32_t pe = 0; pe < at->core->pes; pe++) {
        if (unknown_bits_of(at, instruction->guard, pe)) {
            check_report_blamed(at, blame_of(at, instruction->guard), "decides a branch");
            return;
        }
        for (unsigned i = 0; i < 2 * isa_operand_count(instruction->form) && has_pe(at->on, pe);
             i++) {
            unsigned code = instruction->operands[i / 2].part[i % 2].reg;
            if (unknown_bits_of(at, code, pe) & used_bits && !is_data(instruction, i / 2)) {
                check_report_blamed(at, blame_of(at, code), use);
                return;
            }
        }
    }
}

void check_unknown_uses(const struct inspection *at) {
    const struct isa_form *form = at->op->instruction.form;
    check_follow_stacks(at);
    if (!check_touches_unknowns(at->shadow->unknowns, &at->op->schedule.registers))
        return;
    if (form->action == ISA_ACTION_BRANCH || form->action == ISA_ACTION_BRANCH_VOTE) {
        if (form->action == ISA_ACTION_BRANCH ? function_bits(at, 0, 0) : is_vote_unknown(at, 0))
            check_report_blamed(at, blame_among_reads(at, 0), "decides a branch");
    } else if (form->work == ISA_WORK_BRANCH) {
        require_known(at, "decides a branch");
    } else if (form->cost == ISA_COST_FREE) {
        bool prints = form->action == ISA_ACTION_PRINT || form->action == ISA_ACTION_PRINT_CHAR;
        require_known(at, prints ? "is printed" : "is asserted");
    } else if (isa_is_access(form) || form->cost == ISA_COST_MAC || form->cost == ISA_COST_DMA) {
        require_known(at, "makes an address");
    }
}

static uint32_t reduced_bits(const struct inspection *at, uint32_t pe) {
    uint32_t n = at->core->n, unknown = 0;
    bool along_row = isa_suffix_of(&at->op->instruction)->first == ISA_ALONG_ROW;
    for (uint32_t position = 0; position < n; position++) {
        uint32_t other = along_row ? pe / n * n + position : position * n + pe % n;
        unknown |= has_pe(at->on, other) ? operand(at, 1, other).unknown : 0;
    }
    return unknown ? UINT32_MAX : 0;
}

static uint32_t result_bits(const struct inspection *at, uint32_t pe) {
    int32_t source;
    switch (at->op->instruction.form->action) {
    case ISA_ACTION_ARITHMETIC:
        return function_bits(at, 1, pe);
    case ISA_ACTION_VOTE:
        return is_vote_unknown(at, 1);
    case ISA_ACTION_PICK:
    case ISA_ACTION_SPREAD:
    case ISA_ACTION_NEIGHBOUR:
        source = check_source_pe(at, pe);
        return source < 0 ? operand(at, 2, pe).unknown : operand(at, 1, (uint32_t)source).unknown;
    case ISA_ACTION_REDUCE:
        return reduced_bits(at, pe);
    case ISA_ACTION_MAC:
        return operand(at, 0, pe).unknown ? UINT32_MAX : 0;
    default:
        return 0;
    }
}

static void write_result(const struct inspection *at, bool loads_unwritten) {
    struct unknowns *unknowns = at->shadow->unknowns;
    unsigned code = at->op->schedule.registers.written;
    uint32_t count = isa_is_per_pe(code) ? at->core->pes : 1, masks[EMU_MAX_PES], any = 0;
    struct isa_access access = loads_unwritten
                                   ? isa_access(&at->op->instruction, at->core->state.scalars)
                                   : (struct isa_access){0};
    blame cause = 0;
    for (uint32_t pe = 0; pe < count; pe++) {
        bool is_on = has_pe(at->on, pe);
        if (unknown_bits_of(at, at->op->instruction.guard, pe))
            masks[pe] = UINT32_MAX;
        else if (!is_on)
            masks[pe] = unknown_bits_of(at, code, pe);
        else
            masks[pe] = loads_unwritten ? check_load_unknowns(at, &access, pe, &cause)
                                        : result_bits(at, pe);
        if (masks[pe] && isa_is_predicate(code))
            masks[pe] = UINT32_MAX;
        if (masks[pe] && is_on && !cause)
            cause = blame_among_reads(at, pe);
        any |= masks[pe];
    }
    if (any && !cause)
        cause =
            unknowns->of_register[code] ? unknowns->of_register[code] : blame_among_reads(at, 0);
    unknowns->of_register[code] = any ? cause : 0;
    memcpy(masks_of(unknowns, code), masks, count * sizeof *masks);
}

void check_pass_unknowns(const struct inspection *at) {
    const struct isa_register_use *use = &at->op->schedule.registers;
    bool loads_unwritten = at->shadow->met_unwritten;
    at->shadow->met_unwritten = false;
    if (!loads_unwritten && !check_touches_unknowns(at->shadow->unknowns, use))
        return;
    if (use->written != ISA_ZERO)
        write_result(at, loads_unwritten);
    else if (isa_is_access(at->op->instruction.form))
        check_store_unknowns(at);
}
