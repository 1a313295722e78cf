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
    counter->counting = emu_engine_counting(kernel->program->device->config.engine);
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

static struct zone zone_around(struct memory_map *map, uint32_t address) {
    size_t low = 0, high = map->count; // finds the first range that starts after the address
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (map->ranges[middle].symbol->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t last = low < map->count ? map->ranges[low].symbol->address - 1 : UINT32_MAX;
    if (low == 0)
        return (struct zone){0, last, &map->unnamed};
    const struct isa_symbol *symbol = map->ranges[low - 1].symbol;
    uint64_t end = (uint64_t)symbol->address + symbol->size;
    if (address >= end)
        return (struct zone){(uint32_t)end, last, &map->unnamed};
    return (struct zone){symbol->address, end <= last ? (uint32_t)end - 1 : last,
                         &map->ranges[low - 1].traffic};
}

static inline struct traffic *traffic_at(struct memory_map *map, struct zone *hint,
                                         uint32_t address) {
    if (!hint->traffic || address < hint->start || address > hint->last)
        *hint = zone_around(map, address);
    return hint->traffic;
}

void traffic_count_registers(struct traffic_counter *counter, const struct emu_op *op,
                             uint64_t times, uint64_t active) {
    const struct isa_register_use *use = &op->schedule.registers;
    for (unsigned i = 0; i <= use->read_count; i++) {
        bool writes = i == use->read_count;
        unsigned code = writes ? use->written : use->reads[i];
        if (code < ISA_PE)
            add(&counter->registers, writes, REGISTER_BYTES * (code < ISA_V0 ? times : active));
    }
}

static uint32_t scalar_operand(const struct emu_core *core, const struct emu_op *op,
                               unsigned operand) {
    return isa_operand_scalar(&op->instruction, operand, core->state.scalars);
}

// The addresses are nearly always in one buffer.
static void count_scattered(struct traffic_counter *counter, struct zone *hint,
                            const struct emu_core *core, const struct emu_op *op, uint32_t size,
                            uint32_t active) {
    bool writes = op->schedule.writes_ocm;
    unsigned offsets = op->instruction.operands[!writes].part[0].reg;
    uint32_t base = scalar_operand(core, op, !writes);
    struct emu_bounds bounds =
        counter->counting->bounds(core, op->instruction.guard, offsets, base);
    struct traffic *lowest = traffic_at(&counter->ocm, hint, bounds.least);
    if (bounds.greatest <= hint->last) {
        add(lowest, writes, (uint64_t)size * active);
        return;
    }
    for (uint32_t pe = 0; pe < core->pes; pe++)
        if (emu_is_on(core, op, pe))
            add(traffic_at(&counter->ocm, hint, base + emu_lanes(core, offsets)[pe]), writes, size);
}

// That of the first PE that is on.
static uint32_t first_address(const struct emu_core *core, const struct emu_op *op) {
    if (op->schedule.cost != ISA_COST_TILE || emu_is_on(core, op, 0))
        return scalar_operand(core, op, !op->schedule.writes_ocm);
    struct isa_access access = isa_access(&op->instruction, core->state.scalars);
    uint32_t pe = 1;
    while (!emu_is_on(core, op, pe))
        pe++;
    return emu_access_ocm(core, &access, pe, 0);
}

// The memories are the first two operands, the written one first.
static void count_access(struct traffic_counter *counter, struct zone hints[2],
                         const struct emu_core *core, const struct emu_op *op, uint32_t active) {
    const struct isa_form *form = op->instruction.form;
    bool uses_ocm = op->schedule.reads_ocm || op->schedule.writes_ocm;
    bool writes_lrm = isa_operand_role(form, 0) == ISA_ROLE_LRM;
    uint32_t size = isa_element_bits(isa_suffix_of(&op->instruction)->first) / 8;
    uint64_t bytes = size;
    if (writes_lrm || isa_operand_role(form, 1) == ISA_ROLE_LRM) {
        bytes *= uses_ocm && form->operands[2] ? scalar_operand(core, op, 2) : 1;
        add(traffic_at(&counter->lrm, &hints[0], scalar_operand(core, op, !writes_lrm)), writes_lrm,
            active * bytes);
    }
    if (form->cost == ISA_COST_RAU)
        count_scattered(counter, &hints[1], core, op, size, active);
    else if (uses_ocm)
        add(traffic_at(&counter->ocm, &hints[1], first_address(core, op)), op->schedule.writes_ocm,
            form->action == ISA_ACTION_BROADCAST ? bytes : bytes * active);
}

static void count_mac(struct traffic_counter *counter, struct zone hints[2],
                      const struct emu_core *core, const struct emu_op *op, uint32_t active) {
    struct isa_mac mac = isa_mac(&op->instruction, core->state.scalars);
    for (size_t side = 0; side < 2; side++) {
        const struct isa_mac_run *run = &mac.runs[side];
        traffic_at(run->in_ocm ? &counter->ocm : &counter->lrm, &hints[side], run->address)->read +=
            run->bytes * (run->in_ocm ? 1 : active);
    }
}

static void count_transfer(struct traffic_counter *counter, struct zone *hint,
                           const struct emu_core *core, const struct emu_op *op) {
    struct isa_transfer shape = isa_transfer(&op->instruction, core->state.scalars);
    uint64_t bytes = (uint64_t)shape.rows * shape.row_bytes;
    if (shape.buffer >= ISA_MAX_BUFFERS)
        return;
    add(&counter->ddr[shape.buffer], !shape.inward, bytes);
    add(traffic_at(&counter->ocm, hint, shape.ocm), shape.inward, bytes);
}

bool traffic_moves_bytes(const struct isa_form *form) {
    return isa_is_access(form) || form->cost == ISA_COST_MAC || form->action == ISA_ACTION_DMA_IN ||
           form->action == ISA_ACTION_DMA_OUT;
}

// Addresses and shapes. The values moved and a look-up's index do not matter.
bool traffic_needs(const struct isa_instruction *instruction, unsigned code) {
    const struct isa_form *form = instruction->form;
    for (unsigned operand = 0; traffic_moves_bytes(form) && form->operands[operand]; operand++) {
        const struct isa_value *parts = instruction->operands[operand].part;
        bool is_address = isa_operand_role(form, operand) >= ISA_ROLE_LRM;
        if ((is_address || (operand >= 2 && !isa_is_lookup(form))) &&
            (parts[0].reg == code || parts[1].reg == code))
            return true;
    }
    return false;
}

void traffic_count(struct traffic_counter *counter, struct traffic_hints *hints,
                   const struct emu_core *core, const struct emu_op *op, uint32_t active) {
    if (active == 0)
        return;
    if (op->schedule.cost == ISA_COST_MAC)
        count_mac(counter, hints->zones, core, op, active);
    else if (op->schedule.cost == ISA_COST_DMA)
        count_transfer(counter, hints->zones, core, op);
    else
        count_access(counter, hints->zones, core, op, active);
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
