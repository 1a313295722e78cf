// Machines as a host program sees them: figures by key.
#include "emu/machine/device.h"

#include <stdlib.h>

epu_machine *epu_machine_new(const char *target, epu_error *error) {
    epu_config config;
    target = target ? target : isa_nano.base;
    if (!epu_config_preset(&config, target, error))
        return NULL;
    epu_machine *machine = malloc(sizeof *machine);
    if (machine)
        *machine = *isa_machine_preset(target);
    else
        (void)emu_fail_for_memory(error, "a machine");
    return machine;
}

void epu_machine_free(epu_machine *machine) {
    free(machine);
}

const char *epu_machine_key(size_t index) {
    const struct isa_figure *figure = isa_figure_at(index);
    return figure ? figure->key : NULL;
}

uint64_t epu_machine_get(const epu_machine *machine, const char *key) {
    const struct isa_figure *figure = isa_figure_named(key, NULL);
    return figure ? isa_machine_get(machine, figure) : 0;
}

bool epu_machine_set(epu_machine *machine, const char *key, uint64_t value, epu_error *error) {
    const struct isa_figure *figure = isa_figure_named(key, error);
    return figure && isa_machine_set(machine, figure, value, error);
}

const char *epu_machine_base(const epu_machine *machine) {
    return machine->base;
}

bool epu_machine_is_preset(const epu_machine *machine) {
    for (size_t i = 0; isa_figure_at(i); i++)
        if (isa_machine_departs(machine, isa_figure_at(i)))
            return false;
    return true;
}

const epu_machine *epu_device_machine(const epu_device *device) {
    return &device->machine;
}
