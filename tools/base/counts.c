#include "tools/base/counts.h"

static json_t *categories_json(const uint64_t *cycles, const char *(*name_of)(size_t)) {
    json_t *object = json_object();
    for (size_t i = 0; name_of(i); i++)
        json_object_set_new(object, name_of(i), json_integer((json_int_t)cycles[i]));
    return object;
}

json_t *json_with_counts(json_t *object, const epu_stats *stats) {
    json_t *counts = json_pack(
        "{sI sI sI sI sI so so s{sI sI sI sI}}", "cycles", (json_int_t)stats->cycles, "clock_hz",
        (json_int_t)stats->clock_hz, "instructions", (json_int_t)stats->instructions,
        "simd_instructions", (json_int_t)stats->simd_instructions, "macs", (json_int_t)stats->macs,
        "exec", categories_json(stats->exec, epu_exec_name), "stall",
        categories_json(stats->stall, epu_stall_name), "bytes", "ddr_read",
        (json_int_t)stats->ddr_read, "ddr_write", (json_int_t)stats->ddr_write, "ocm_read",
        (json_int_t)stats->ocm_read, "ocm_write", (json_int_t)stats->ocm_write);
    if (json_object_update_new(object, counts) == 0)
        return object;
    json_decref(object);
    return NULL;
}
