// Turns the counts of launches and instructions into totals by source line, region, kernel and
// core.
#include "emu/inspect.h"
#include "tools/profile/collect.h"
#include "tools/source/sources.h"

// Code that has no source stands for itself, one instruction to a line. What a compiler has inlined
// from a library belongs to the line that uses it: a sum of floats is the user's `+`.
static struct isa_line row_of(const struct isa_program *program, uint32_t index) {
    const struct isa_line *found = isa_program_line(program, emu_code_address(index));
    if (!found)
        return (struct isa_line){.file = "(code)", .line = index + 1, .expansion = ISA_NO_INDEX};
    struct isa_line row = *found;
    while (program->is_compiled[index] && row.expansion != ISA_NO_INDEX &&
           sources_is_library(row.file)) {
        const struct isa_expansion *call = &program->expansions[row.expansion];
        row = (struct isa_line){.file = call->file, .line = call->line, .expansion = call->parent};
    }
    return row;
}

static struct line_number place_of(struct profile *profile, const struct emu_code *code,
                                   uint32_t index) {
    struct isa_line row = row_of(code->program, index);
    return (struct line_number){profile_intern(profile, row.file), row.line};
}

static const char *spell(struct profile *profile, const struct emu_op *op) {
    struct isa_buffer text = {0};
    isa_print(&op->instruction, NULL, &text);
    const char *spelling = profile_intern(profile, text.data ? text.data : "");
    isa_buffer_free(&text);
    return spelling;
}

// A recursive macro is called from one line many times over, and that line is charged only once.
static bool is_called_again(const struct isa_program *program, const struct isa_expansion *call) {
    for (int32_t outer = call->parent; outer != ISA_NO_INDEX;
         outer = program->expansions[outer].parent)
        if (program->expansions[outer].line == call->line &&
            program->expansions[outer].file == call->file)
            return true;
    return false;
}

static void fold_macro_calls(struct profile *profile, const struct isa_program *program,
                             uint32_t index, const struct cost *cost) {
    for (int32_t at = row_of(program, index).expansion; at != ISA_NO_INDEX;
         at = program->expansions[at].parent) {
        const struct isa_expansion *call = &program->expansions[at];
        struct line_total line = {.place = {profile_intern(profile, call->file), call->line},
                                  .inside = *cost};
        if (!is_called_again(program, call) &&
            !(call->is_inlined && sources_is_library(call->file)))
            isa_buffer_append(&profile->lines, &line, sizeof line);
    }
}

void fold_ledger(struct profile *profile) {
    const struct emu_code *code = profile->ledger->code;
    for (uint32_t index = 0; index < code->count; index++) {
        const struct op_total *total = &profile->ledger->totals[index];
        if (!total->cost.cycles)
            continue;
        struct line_total line = {.place = place_of(profile, code, index),
                                  .own = total->cost,
                                  .instruction = spell(profile, &code->ops[index])};
        if (!sources_is_library(line.place.file))
            line.inside = total->called;
        if (total->vote.weight) {
            line.awaited = place_of(profile, code, (uint32_t)total->vote.awaited);
            line.awaited_weight = total->vote.weight;
        }
        isa_buffer_append(&profile->lines, &line, sizeof line);
        fold_macro_calls(profile, code->program, index, &total->cost);
        if (line.inside.cycles)
            fold_macro_calls(profile, code->program, index, &line.inside);
        cost_add(&profile->cost, &total->cost);
    }
    profile_merge_lines(profile);
    ledger_free(profile->ledger);
    profile->ledger = NULL;
}

static void fold_regions(struct profile *profile) {
    const epu_region *region;
    for (size_t i = 0; (region = epu_last_region(profile->device, i)); i++) {
        struct part_total *part = profile_part(profile, &profile->regions, region->name);
        if (!part)
            return;
        if (!part->entries)
            part->depth = region->depth;
        part_add(part, region->entries, &region->stats);
    }
}

static void fold_cores(const struct profile *profile, const struct collector *collector,
                       struct part_total *part) {
    for (uint32_t i = 0; i < profile->config.cores; i++)
        usage_add(&part->cores[i], &collector->cores[i].meter, &(struct usage){0});
}

void fold_launch(struct profile *profile, const struct collector *collector) {
    const epu_stats *stats = epu_last_stats(profile->device);
    part_add(&profile->all, 1, stats);
    struct part_total *kernel = profile_part(profile, &profile->kernels, collector->kernel);
    if (kernel) {
        part_add(kernel, 1, stats);
        kernel->lane_operations += collector->lane_operations;
        fold_cores(profile, collector, kernel);
    }
    fold_regions(profile);
    fold_cores(profile, collector, &profile->all);
    traffic_fold(&collector->traffic, profile);
}
