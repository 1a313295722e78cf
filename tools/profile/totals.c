#include "tools/profile/totals.h"

#include "tools/profile/collect.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct profile *profile_new(epu_device *device, const char *target) {
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;
    profile->device = device;
    profile->config = *epu_device_config(device);
    profile->target = target;
    profile->observer = collect_observer(profile);
    emu_add_observer(device, &profile->observer);
    profile->all.cores = calloc(profile->config.cores, sizeof *profile->all.cores);
    if (profile->all.cores && timeline_init(&profile->timeline, profile->config.cores))
        return profile;
    profile_free(profile);
    return NULL;
}

static void free_parts(struct isa_buffer *parts) {
    EACH_ITEM (struct part_total, part, parts) {
        free(part->cores);
    }
    isa_buffer_free(parts);
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    emu_remove_observer(profile->device, &profile->observer);
    collector_free(profile->collector);
    ledger_free(profile->ledger);
    timeline_free(&profile->timeline);
    free(profile->all.cores);
    free_parts(&profile->kernels);
    free_parts(&profile->regions);
    isa_buffer_free(&profile->lines);
    isa_buffer_free(&profile->buffers);
    tdestroy(profile->names, free);
    free(profile);
}

uint64_t profile_launches(const struct profile *profile) {
    return profile->all.entries;
}

bool profile_finish(struct profile *profile) {
    collector_free(profile->collector);
    profile->collector = NULL;
    if (profile->ledger)
        fold_ledger(profile);
    return !profile->failed && !profile->timeline.failed && !profile->kernels.failed &&
           !profile->regions.failed && !profile->lines.failed && !profile->buffers.failed;
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

const char *profile_intern(struct profile *profile, const char *text) {
    char *const *known = tfind(text, &profile->names, by_text);
    if (known)
        return *known;
    char *copy = strdup(text);
    if (copy && tsearch(copy, &profile->names, by_text))
        return copy;
    free(copy);
    profile->failed = true;
    return "";
}

struct part_total *profile_part(struct profile *profile, struct isa_buffer *parts,
                                const char *name) {
    name = profile_intern(profile, name);
    EACH_ITEM (struct part_total, part, parts) {
        if (part->name == name)
            return part;
    }
    struct usage *cores = calloc(profile->config.cores, sizeof *cores);
    struct part_total *part = cores ? isa_buffer_extend(parts, sizeof *part) : NULL;
    if (part)
        *part = (struct part_total){.name = name, .cores = cores};
    else
        free(cores);
    profile->failed |= !part;
    return part;
}

void profile_add_traffic(struct profile *profile, enum emu_memory memory, const char *name,
                         struct traffic traffic) {
    if (!traffic.read && !traffic.written)
        return;
    name = profile_intern(profile, name);
    EACH_ITEM (struct buffer_total, buffer, &profile->buffers) {
        if (buffer->name == name && buffer->memory == memory) {
            buffer->traffic.read += traffic.read;
            buffer->traffic.written += traffic.written;
            return;
        }
    }
    isa_buffer_append(&profile->buffers, &(struct buffer_total){name, memory, traffic},
                      sizeof(struct buffer_total));
}

void part_add(struct part_total *part, uint64_t entries, const epu_stats *stats) {
    epu_stats *total = &part->stats;
    part->entries += entries;
    total->cycles += stats->cycles;
    total->instructions += stats->instructions;
    total->simd_instructions += stats->simd_instructions;
    total->macs += stats->macs;
    total->ddr_read += stats->ddr_read;
    total->ddr_write += stats->ddr_write;
    total->ocm_read += stats->ocm_read;
    total->ocm_write += stats->ocm_write;
    for (size_t i = 0; i < EPU_MAX_CATEGORIES; i++) {
        total->exec[i] += stats->exec[i];
        total->stall[i] += stats->stall[i];
    }
}

void cost_add(struct cost *total, const struct cost *cost) {
    total->cycles += cost->cycles;
    total->issued += cost->issued;
    total->simd_issued += cost->simd_issued;
    total->active_pes += cost->active_pes;
    for (size_t i = 0; i < ISA_STALLS; i++)
        total->stall[i] += cost->stall[i];
}

void cost_subtract(struct cost *total, const struct cost *cost) {
    total->cycles -= cost->cycles;
    total->issued -= cost->issued;
    total->simd_issued -= cost->simd_issued;
    total->active_pes -= cost->active_pes;
    for (size_t i = 0; i < ISA_STALLS; i++)
        total->stall[i] -= cost->stall[i];
}

static int compare_places(struct line_number a, struct line_number b) {
    return a.file != b.file ? strcmp(a.file, b.file) : (a.line > b.line) - (a.line < b.line);
}

static int by_place(const void *a, const void *b) {
    return compare_places(((const struct line_total *)a)->place,
                          ((const struct line_total *)b)->place);
}

static void line_add(struct line_total *total, const struct line_total *line) {
    cost_add(&total->own, &line->own);
    cost_add(&total->inside, &line->inside);
    if (!total->instruction)
        total->instruction = line->instruction;
    if (line->awaited_weight > total->awaited_weight) {
        total->awaited = line->awaited;
        total->awaited_weight = line->awaited_weight;
    }
}

void profile_merge_lines(struct profile *profile) {
    struct line_total *lines = (struct line_total *)profile->lines.data;
    size_t count = profile->lines.size / sizeof *lines, kept = 0;
    if (count)
        qsort(lines, count, sizeof *lines, by_place);
    for (size_t i = 0; i < count; i++) {
        if (kept && compare_places(lines[kept - 1].place, lines[i].place) == 0)
            line_add(&lines[kept - 1], &lines[i]);
        else
            lines[kept++] = lines[i];
    }
    profile->lines.size = kept * sizeof *lines;
}

size_t heaviest_stall(const uint64_t *stall) {
    size_t heaviest = 0;
    for (size_t i = 1; i < ISA_STALLS; i++)
        if (stall[i] > stall[heaviest])
            heaviest = i;
    return stall[heaviest] ? heaviest : ISA_STALLS;
}
