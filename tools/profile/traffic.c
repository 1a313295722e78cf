#include "tools/profile/traffic.h"

#include "emu/inspect.h"

#include <stdlib.h>
#include <string.h>

enum { REGISTER_BYTES = 4 };

static int by_address(const void *a, const void *b) {
    const struct isa_symbol *x = ((const struct named_range *)a)->symbol;
    const struct isa_symbol *y = ((const struct named_range *)b)->symbol;
    return (x->address > y->address) - (x->address < y->address);
}

static bool map_init(struct memory_map *map, const epu_kernel *kernel, enum isa_space space) {
    const struct isa_program *program = kernel->program->binary;
    if (!(map->ranges = calloc(program->symbol_count + 1, sizeof *map->ranges)))
        return false;
    for (size_t i = 0; i < program->symbol_count; i++) {
        const struct isa_symbol *symbol = &program->symbols[i];
        bool is_another_kernels = space == ISA_SPACE_LRM && symbol->kernel != ISA_NO_INDEX &&
                                  &program->kernels[symbol->kernel] != kernel->declared;
        if (symbol->space == space && symbol->size && !is_another_kernels)
            map->ranges[map->count++].symbol = symbol;
    }
    qsort(map->ranges, map->count, sizeof *map->ranges, by_address);
    return true;
}

bool traffic_counter_init(struct traffic_counter *counter, const epu_kernel *kernel) {
    return map_init(&counter->lrm, kernel, ISA_SPACE_LRM) &&
           map_init(&counter->ocm, kernel, ISA_SPACE_OCM);
}

void traffic_counter_free(struct traffic_counter *counter) {
    free(counter->lrm.ranges);
    free(counter->ocm.ranges);
}

static void add(struct traffic *traffic, bool writes, uint64_t bytes) {
    *(writes ? &traffic->written : &traffic->read) += bytes;
}

static struct traffic *traffic_at(struct memory_map *map, uint32_t address) {
    size_t low = 0, high = map->count; // finds the first range that starts after the address
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (map->ranges[middle].symbol->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct isa_symbol *symbol = low ? map->ranges[low - 1].symbol : NULL;
    return symbol && address - symbol->address < symbol->size ? &map->ranges[low - 1].traffic
                                                              : &map->unnamed;
}

static void count_registers(struct traffic_counter *counter, const struct emu_op *op,
                            uint32_t active) {
    const struct isa_register_use *use = &op->schedule.registers;
    for (unsigned i = 0; i <= use->read_count; i++) {
        bool writes = i == use->read_count;
        unsigned code = writes ? use->written : use->reads[i];
        if (code < ISA_PE)
            add(&counter->registers, writes, REGISTER_BYTES * (code < ISA_V0 ? 1 : active));
    }
}

static void count_access(struct traffic_counter *counter, const struct emu_core *core,
                         const struct emu_op *op, uint32_t active) {
    const struct isa_form *form = op->instruction.form;
    struct isa_access access = isa_access(&op->instruction, core->state.scalars);
    uint64_t bytes = (uint64_t)access.size * (isa_is_lookup(form) ? 1 : access.count);
    if (access.uses_lrm)
        add(traffic_at(&counter->lrm, access.lrm), access.stores != access.uses_ocm,
            active * bytes);
    bool is_scattered = form->cost == ISA_COST_RAU;
    if (!is_scattered && form->action != ISA_ACTION_BROADCAST)
        bytes *= active;
    for (uint32_t pe = 0; access.uses_ocm && pe < core->pes; pe++) {
        if (!emu_is_on(core, op, pe))
            continue;
        add(traffic_at(&counter->ocm, emu_access_ocm(core, &access, pe, 0)), access.stores, bytes);
        if (!is_scattered)
            break;
    }
}

static void count_mac(struct traffic_counter *counter, const struct emu_core *core,
                      const struct emu_op *op, uint32_t active) {
    struct isa_mac mac = isa_mac(&op->instruction, core->state.scalars);
    for (const struct isa_mac_run *run = mac.runs; run < mac.runs + 2; run++)
        traffic_at(run->in_ocm ? &counter->ocm : &counter->lrm, run->address)->read +=
            run->bytes * (run->in_ocm ? 1 : active);
}

static void count_transfer(struct traffic_counter *counter, const struct emu_core *core,
                           const struct emu_op *op) {
    struct isa_transfer shape = isa_transfer(&op->instruction, core->state.scalars);
    uint64_t bytes = (uint64_t)shape.rows * shape.row_bytes;
    if (shape.buffer >= ISA_MAX_BUFFERS)
        return;
    add(&counter->ddr[shape.buffer], !shape.inward, bytes);
    add(traffic_at(&counter->ocm, shape.ocm), shape.inward, bytes);
}

void traffic_count(struct traffic_counter *counter, const struct emu_core *core,
                   const struct emu_op *op, uint32_t active) {
    const struct isa_form *form = op->instruction.form;
    count_registers(counter, op, active);
    if (active == 0)
        return;
    if (isa_is_access(form))
        count_access(counter, core, op, active);
    else if (form->cost == ISA_COST_MAC)
        count_mac(counter, core, op, active);
    else if (form->action == ISA_ACTION_DMA_IN || form->action == ISA_ACTION_DMA_OUT)
        count_transfer(counter, core, op);
}

static void add_all(struct traffic *total, struct traffic traffic) {
    total->read += traffic.read;
    total->written += traffic.written;
}

// The compiler numbers buffers that have one name, such as the registers saved around each call.
static const char *shown_name(struct profile *profile, const char *name) {
    const char *dot = strrchr(name, '.');
    if (!profile->has_compiled_code || !dot || dot == name ||
        dot[1 + strspn(dot + 1, "0123456789")])
        return name;
    char stem[256];
    snprintf(stem, sizeof stem, "%.*s", (int)(dot - name), name);
    return profile_intern(profile, stem);
}

// Returns the memory's total.
static struct traffic fold_map(const struct memory_map *map, enum emu_memory memory,
                               struct profile *profile) {
    struct traffic total = map->unnamed;
    for (const struct named_range *range = map->ranges; range < map->ranges + map->count; range++) {
        profile_add_traffic(profile, memory, shown_name(profile, range->symbol->name),
                            range->traffic);
        add_all(&total, range->traffic);
    }
    profile_add_traffic(profile, memory, "(unnamed)", map->unnamed);
    return total;
}

void traffic_fold(const struct traffic_counter *counter, struct profile *profile) {
    add_all(&profile->registers, counter->registers);
    add_all(&profile->lrm, fold_map(&counter->lrm, EMU_LRM, profile));
    fold_map(&counter->ocm, EMU_OCM, profile);
    for (size_t i = 0; i < ISA_MAX_BUFFERS; i++)
        if (profile->device->bindings[i].name)
            profile_add_traffic(profile, EMU_DDR, profile->device->bindings[i].name,
                                counter->ddr[i]);
}
