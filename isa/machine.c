#include "isa/machine.h"

#include "isa/support/spelling.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#define MEGA UINT64_C(1000000)
#define GIGA (1000 * MEGA)

#define FIGURE(name, figure, ...) .name = (figure),
#define PRESET(name, n, ocm_mib, port, clock, ddr)                                                 \
    {                                                                                              \
        .base = (name), .side = (n), .macs = (n), .cores = 1, .lrm_bytes = ISA_LRM_BYTES,          \
        .ocm_bytes = (ocm_mib) << 20, .dma_port_bytes = (port), .clock_hz = (clock),               \
        .ddr_bytes_per_second = (ddr), .costs = {                                                  \
            ISA_MACHINE_COSTS(FIGURE)                                                              \
        }                                                                                          \
    }

const struct isa_machine isa_nano = PRESET("nano", 8, 4, 16, 1700 * MEGA, 128 * GIGA);
static const struct isa_machine perform = PRESET("perform", 16, 2, 32, GIGA, 96 * GIGA);
static const struct isa_machine ultra = PRESET("ultra", 32, 8, 32, GIGA, 128 * GIGA);

const struct isa_machine *isa_machine_preset(const char *name) {
    return strcmp(name, "nano") == 0      ? &isa_nano
           : strcmp(name, "perform") == 0 ? &perform
           : strcmp(name, "ultra") == 0   ? &ultra
                                          : NULL;
}

#define MEMBER(name) offsetof(struct isa_machine, name), sizeof isa_nano.name
#define COST(name, figure, least, greatest)                                                        \
    {"costs." #name, ISA_MEASURE_COUNT, 1, least, greatest, MEMBER(costs.name)},

// %log_n makes the side a power of two, and programs shift by the logarithm of %m.
static const struct isa_figure figures[] = {
    {"side", ISA_MEASURE_COUNT, 0, 4, ISA_MAX_SIDE, MEMBER(side)},
    {"macs", ISA_MEASURE_COUNT, 0, 4, 256, MEMBER(macs)},
    {"lrm_size", ISA_MEASURE_BYTES, ISA_LRM_BANK_BYTES, 1024, ISA_MAX_LRM_BYTES, MEMBER(lrm_bytes)},
    {"ocm_size", ISA_MEASURE_BYTES, 4, 4096, ISA_MAX_OCM_BYTES, MEMBER(ocm_bytes)},
    {"cores", ISA_MEASURE_COUNT, 1, 1, ISA_MAX_CORES, MEMBER(cores)},
    {"clock", ISA_MEASURE_HZ, 1, 1000, 100 * GIGA, MEMBER(clock_hz)},
    {"dma_port", ISA_MEASURE_BYTES, 1, 1, 1024, MEMBER(dma_port_bytes)},
    {"ddr_bandwidth", ISA_MEASURE_RATE, 1, 1, 100000 * GIGA, MEMBER(ddr_bytes_per_second)},
    ISA_MACHINE_COSTS(COST)};

const struct isa_figure *isa_figure_at(size_t index) {
    return index < ISA_COUNT(figures) ? &figures[index] : NULL;
}

const struct isa_figure *isa_figure_named(const char *key, epu_error *error) {
    struct isa_nearest nearest = {.word = key};
    for (const struct isa_figure *figure = figures; figure < figures + ISA_COUNT(figures);
         figure++) {
        if (strcmp(figure->key, key) == 0)
            return figure;
        isa_nearest_consider(&nearest, figure->key);
    }
    isa_error_set(error, "unknown key `%s`; the nearest is `%s`", key, nearest.name);
    return NULL;
}

bool isa_figure_allows(const struct isa_figure *figure, uint64_t value, epu_error *error) {
    bool is_round = figure->multiple ? value % figure->multiple == 0 : !(value & (value - 1));
    if (is_round && value >= figure->least && value <= figure->greatest)
        return true;
    char kind[32] = "";
    if (figure->multiple != 1)
        snprintf(kind, sizeof kind, "a multiple of %u ", figure->multiple);
    return isa_fail(error, "%s is %" PRIu64 ", but must be %sfrom %" PRIu64 " to %" PRIu64,
                    figure->key, value, figure->multiple ? kind : "a power of two ", figure->least,
                    figure->greatest);
}

uint64_t isa_machine_get(const struct isa_machine *machine, const struct isa_figure *figure) {
    const void *member = (const char *)machine + figure->offset;
    return figure->bytes == sizeof(uint64_t) ? *(const uint64_t *)member
                                             : *(const uint32_t *)member;
}

bool isa_machine_set(struct isa_machine *machine, const struct isa_figure *figure, uint64_t value,
                     epu_error *error) {
    if (!isa_figure_allows(figure, value, error))
        return false;
    void *member = (char *)machine + figure->offset;
    if (figure->bytes == sizeof(uint64_t))
        *(uint64_t *)member = value;
    else
        *(uint32_t *)member = (uint32_t)value;
    return true;
}

bool isa_machine_departs(const struct isa_machine *machine, const struct isa_figure *figure) {
    return figure->offset != offsetof(struct isa_machine, cores) &&
           isa_machine_get(machine, figure) !=
               isa_machine_get(isa_machine_preset(machine->base), figure);
}

bool isa_machine_check(const struct isa_machine *machine, epu_error *error) {
    for (size_t i = 0; i < ISA_COUNT(figures); i++)
        if (!isa_figure_allows(&figures[i], isa_machine_get(machine, &figures[i]), error))
            return false;
    uint64_t least_rate = machine->clock_hz * machine->cores / 1024 + 1;
    return machine->ddr_bytes_per_second >= least_rate ||
           isa_fail(error,
                    "ddr_bandwidth is %" PRIu64 ", but must be at least %" PRIu64
                    ", which gives each core a byte in 1,024 cycles",
                    machine->ddr_bytes_per_second, least_rate);
}

void isa_machine_specials(const struct isa_machine *machine, uint32_t scalars[ISA_REGISTER_CODES]) {
    scalars[ISA_N] = machine->side;
    scalars[ISA_PES] = machine->side * machine->side;
    scalars[ISA_LOG_N] = (uint32_t)__builtin_ctz(machine->side);
    scalars[ISA_LOG_PES] = 2 * scalars[ISA_LOG_N];
    scalars[ISA_M] = machine->macs;
    scalars[ISA_OCM_SIZE] = machine->ocm_bytes;
    scalars[ISA_LRM_SIZE] = machine->lrm_bytes;
    scalars[ISA_CORES] = machine->cores;
}
