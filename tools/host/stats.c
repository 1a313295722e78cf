#include "tools/host/stats.h"

#include "emu/inspect.h"
#include "tools/base/counts.h"
#include "tools/base/machine.h"
#include "tools/profile/profile.h"

static json_t *regions_json(const epu_device *device) {
    json_t *regions = json_array();
    const epu_region *region;
    for (size_t i = 0; (region = epu_last_region(device, i)); i++) {
        json_t *head = json_pack("{so si sI}", "name", json_text(region->name), "depth",
                                 (int)region->depth, "entries", (json_int_t)region->entries);
        json_array_append_new(regions, json_with_counts(head, &region->stats));
    }
    return regions;
}

json_t *stats_json(const epu_kernel *kernel, const char *target) {
    const epu_device *device = epu_kernel_device(kernel);
    json_t *head = json_pack("{so ss si}", "kernel", json_text(epu_kernel_name(kernel)), "target",
                             target, "cores", (int)epu_device_config(device)->cores);
    json_t *launch = json_with_counts(head, epu_last_stats(device));
    const epu_machine *machine = epu_device_machine(device);
    if (kernel->declared->has_random_weights)
        json_object_set_new(launch, "random_weights", json_true());
    json_object_set_new(launch, "preset", json_boolean(epu_machine_is_preset(machine)));
    json_object_set_new(launch, "machine", machine_json(machine));
    uint64_t roofline = roofline_cycles(epu_device_config(device), epu_last_stats(device));
    json_object_set_new(launch, "roofline_cycles", json_integer((json_int_t)roofline));
    json_object_set_new(launch, "regions", regions_json(device));
    return launch;
}
