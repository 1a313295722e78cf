// --profile-json: the profile as data, for editors, scripts and `epu compare`. The counts have the
// keys of --stats.
#include "tools/base/counts.h"
#include "tools/base/machine.h"
#include "tools/profile/limit.h"

#include <stdlib.h>

static json_t *count_json(uint64_t count) {
    return json_integer((json_int_t)count);
}

static json_t *named_counts(const char *const *names, const uint64_t *counts, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        if (counts[i])
            json_object_set_new(object, names[i], count_json(counts[i]));
    return object;
}

static json_t *limit_json(const struct profile *profile, const struct part_total *part) {
    struct limit limit = limit_of(profile, part);
    if (!limit.bound)
        return json_null();
    struct advice advice = advice_for(profile, &limit);
    json_t *sentences = json_array();
    for (size_t i = 0; i < advice.count; i++)
        json_array_append_new(sentences, json_string(advice.sentences[i].text));
    return json_pack(
        "{ss ss ss* si so so so so}", "by", limit_key(&limit), "label", limit_label(&limit).text,
        "cause", limit.kind == LIMIT_LATENCY ? isa_stall_names[limit.cause] : NULL, "core",
        (int)(limit.usage - part->cores), "cycles", count_json(limit.usage->cycles), "bound",
        count_json(limit.bound), "busy",
        named_counts(resource_keys, limit.usage->busy, RESOURCE_KINDS), "advice", sentences);
}

static json_t *with_totals(json_t *head, const struct profile *profile,
                           const struct part_total *part) {
    epu_stats stats = part->stats;
    stats.clock_hz = profile->config.clock_hz;
    json_t *object = json_with_counts(head, &stats);
    json_object_set_new(object, "limit", limit_json(profile, part));
    return object;
}

static json_t *parts_json(const struct profile *profile, const struct isa_buffer *parts) {
    json_t *list = json_array();
    EACH_ITEM (const struct part_total, part, parts) {
        json_t *head = json_pack("{so si so}", "name", json_text(part->name), "depth",
                                 (int)part->depth, "entries", count_json(part->entries));
        json_array_append_new(list, with_totals(head, profile, part));
    }
    return list;
}

static json_t *line_json(const struct profile *profile, struct sources *sources,
                         const struct line_total *line) {
    const struct cost *own = &line->own;
    json_t *object = json_pack("{si so so so so so}", "line", (int)line->place.line, "text",
                               json_text(code_cell(sources, line).text), "cycles",
                               count_json(own->cycles), "called_cycles",
                               count_json(line->inside.cycles), "issued", count_json(own->issued),
                               "stall", named_counts(isa_stall_names, own->stall, ISA_STALLS));
    if (own->simd_issued)
        json_object_set_new(
            object, "pes_on",
            json_real(share_of(own->active_pes, own->simd_issued * profile_pes(profile))));
    if (line->awaited.file)
        json_object_set_new(object, "waits_for",
                            json_pack("{so si}", "file", json_text(line->awaited.file), "line",
                                      (int)line->awaited.line));
    return object;
}

static json_t *files_json(const struct profile *profile) {
    json_t *files = json_array(), *lines = NULL;
    const char *file = NULL;
    struct sources sources = {0};
    EACH_ITEM (const struct line_total, line, &profile->lines) {
        if (line->place.file != file) {
            file = line->place.file;
            char *path = realpath(file, NULL);
            json_t *entry = json_pack("{so so s[]}", "file", json_text(file), "path",
                                      path ? json_text(path) : json_null(), "lines");
            lines = json_object_get(entry, "lines");
            if (json_array_append_new(files, entry) != 0)
                lines = NULL;
            free(path);
        }
        json_array_append_new(lines, line_json(profile, &sources, line));
    }
    sources_free(&sources);
    return files;
}

void profile_append_json(const struct profile *profile, struct isa_buffer *text) {
    json_t *head = json_pack("{so ss si so}", "title", json_text(profile_title(profile).text),
                             "target", profile->target, "cores", (int)profile->config.cores,
                             "entries", count_json(profile->all.entries));
    json_t *all = with_totals(head, profile, &profile->all);
    json_object_set_new(all, "preset",
                        json_boolean(epu_machine_is_preset(&profile->device->machine)));
    json_object_set_new(all, "machine", machine_json(&profile->device->machine));
    json_object_set_new(all, "line_cycles", count_json(profile->cost.cycles));
    json_object_set_new(all, "kernels", parts_json(profile, &profile->kernels));
    json_object_set_new(all, "regions", parts_json(profile, &profile->regions));
    json_object_set_new(all, "files", files_json(profile));
    json_append(text, all, JSON_INDENT(1) | JSON_REAL_PRECISION(4));
    isa_buffer_printf(text, "\n");
    json_decref(all);
}
