// The tables of limits and of advice.
#include "tools/base/style.h"
#include "tools/profile/limit.h"

#include <stdlib.h>
#include <string.h>

static struct cell busy_cell(const struct usage *usage, enum resource resource) {
    uint64_t busy = usage->busy[resource] < usage->cycles ? usage->busy[resource] : usage->cycles;
    return busy ? cell_of("%.0f%%", 100 * share_of(busy, usage->cycles)) : (struct cell){""};
}

static void add_limits(struct table *table, const struct profile *profile,
                       const struct isa_buffer *parts, unsigned depth) {
    EACH_ITEM (const struct part_total, part, parts) {
        struct limit limit = limit_of(profile, part);
        const struct usage *usage = limit.usage;
        if (!limit.bound)
            continue;
        uint64_t bound = limit.bound < usage->cycles ? limit.bound : usage->cycles;
        table_add_row(
            table,
            &(struct row){
                .cells = {indented_cell(part->name, depth + part->depth), limit_label(&limit),
                          count_cell(usage->cycles), count_cell(bound),
                          cell_of("%.2fx", share_of(usage->cycles, bound)),
                          busy_cell(usage, RESOURCE_ISSUE), busy_cell(usage, RESOURCE_OCM_QUEUE),
                          busy_cell(usage, RESOURCE_MAC), busy_cell(usage, RESOURCE_DMA_IN),
                          busy_cell(usage, RESOURCE_DMA_OUT)}});
    }
}

struct table limits_table(const struct profile *profile) {
    struct table table = {
        .columns = "llrrrrrrrr",
        .headings = {"Limit", "limited by", "cycles", "bound", "gap", "issue", "OCM", "MAC",
                     "DMA in", "out"},
        .note = cell_of("Shares are of the time that each is busy%s. The bound is the busiest that "
                        "it waits for.",
                        profile->config.cores > 1 ? ", in the core with most work" : "")};
    add_limits(&table, profile, &profile->kernels, 0);
    add_limits(&table, profile, &profile->regions, 1);
    return table;
}

struct candidate {
    const struct part_total *part;
    struct limit limit;
    struct advice advice;
    bool is_told;
};

static int longest_first(const void *a, const void *b) {
    const struct candidate *x = a, *y = b;
    if (x->limit.usage->cycles != y->limit.usage->cycles)
        return x->limit.usage->cycles < y->limit.usage->cycles ? 1 : -1;
    return (x->part > y->part) - (x->part < y->part);
}

// A part is passed over if those inside it hold most of its cycles, since they say more. They are
// the regions from `next` on, as far as they have that depth or more.
static void consider(struct isa_buffer *candidates, const struct profile *profile,
                     const struct part_total *part, const struct part_total *next, uint32_t depth) {
    uint64_t inside = 0;
    for (; next != items_end(&profile->regions) && next->depth >= depth; next++)
        inside += next->depth == depth ? next->stats.cycles : 0;
    struct candidate candidate = {part, .limit = limit_of(profile, part)};
    candidate.advice = advice_for(profile, &candidate.limit);
    bool is_explained = inside > (depth ? part : &profile->all)->stats.cycles / 2;
    if (!is_explained && candidate.advice.count)
        isa_buffer_append(candidates, &candidate, sizeof candidate);
}

// A model repeats its layers, and each kind is told of once.
static size_t count_alike(struct candidate *first, const struct candidate *end, uint64_t *cycles) {
    size_t count = 0;
    *cycles = 0;
    for (struct candidate *each = first; each < end; each++) {
        bool is_alike = each->advice.count == first->advice.count &&
                        each->limit.usage->cycles >= first->limit.usage->cycles / 10 * 9;
        for (size_t k = 0; is_alike && k < first->advice.count; k++)
            is_alike = !strcmp(each->advice.sentences[k].text, first->advice.sentences[k].text);
        each->is_told |= is_alike;
        count += is_alike;
        *cycles += is_alike ? each->limit.usage->cycles : 0;
    }
    return count;
}

static void add_advice(struct table *table, const struct candidate *candidate, size_t alike) {
    for (size_t k = 0; k < candidate->advice.count; k++)
        table_add_row(table, &(struct row){.cells = {cell_of("%s", k ? "" : candidate->part->name),
                                                     candidate->advice.sentences[k]}});
    if (alike > 1)
        table_add_row(
            table, &(struct row){.cells[1] = cell_of("The same holds for %zu more.", alike - 1)});
}

struct table advice_table(const struct profile *profile, size_t most) {
    struct table table = {.columns = "lw", .headings = {"Try next", ""}};
    struct isa_buffer list = {0};
    EACH_ITEM (const struct part_total, kernel, &profile->kernels) {
        consider(&list, profile, kernel, (const struct part_total *)profile->regions.data, 0);
    }
    EACH_ITEM (const struct part_total, region, &profile->regions) {
        consider(&list, profile, region, region + 1, region->depth + 1);
    }
    struct candidate *candidates = (struct candidate *)list.data;
    size_t count = list.size / sizeof *candidates;
    if (count)
        qsort(candidates, count, sizeof *candidates, longest_first);
    for (size_t i = 0; i < count && most; i++) {
        uint64_t cycles = 0;
        size_t alike =
            candidates[i].is_told ? 0 : count_alike(&candidates[i], candidates + count, &cycles);
        if (alike && cycles >= profile->all.stats.cycles / 100) {
            add_advice(&table, &candidates[i], alike);
            most--;
        }
    }
    table.rows.failed |= list.failed;
    isa_buffer_free(&list);
    return table;
}
