#include "isa/machine.h"

#include <inttypes.h>
#include <string.h>

#define MEGA UINT64_C(1000000)
#define GIGA (1000 * MEGA)

#define FIGURE(name, figure, ...) .name = (figure),
#define PRESET(n, ocm_mib, port, clock, ddr)                                                       \
    {                                                                                              \
        .side = (n), .macs = (n), .cores = 1, .lrm_bytes = ISA_LRM_BYTES,                          \
        .ocm_bytes = (ocm_mib) << 20, .dma_port_bytes = (port), .clock_hz = (clock),               \
        .ddr_bytes_per_second = (ddr), .costs = {                                                  \
            ISA_MACHINE_COSTS(FIGURE)                                                              \
        }                                                                                          \
    }

const struct isa_machine isa_nano = PRESET(8, 4, 16, 1700 * MEGA, 128 * GIGA);
static const struct isa_machine perform = PRESET(16, 2, 32, GIGA, 96 * GIGA);
static const struct isa_machine ultra = PRESET(32, 8, 32, GIGA, 128 * GIGA);

const struct isa_machine *isa_machine_preset(const char *name) {
    return strcmp(name, "nano") == 0      ? &isa_nano
           : strcmp(name, "perform") == 0 ? &perform
           : strcmp(name, "ultra") == 0   ? &ultra
                                          : NULL;
}

struct limit {
    const char *name;
    uint64_t value, least, greatest;
    bool power_of_two;
};

static bool is_within(struct limit limit, epu_error *error) {
    return (limit.value >= limit.least && limit.value <= limit.greatest &&
            !(limit.power_of_two && (limit.value & (limit.value - 1)))) ||
           isa_fail(error, "%s is %" PRIu64 ", but must be %sfrom %" PRIu64 " to %" PRIu64,
                    limit.name, limit.value, limit.power_of_two ? "a power of two " : "",
                    limit.least, limit.greatest);
}

bool isa_machine_check(const struct isa_machine *machine, epu_error *error) {
    const struct limit limits[] = {
        {"the array's side", machine->side, 8, 32, true},
        {"the number of MAC units", machine->macs, 4, 256, true},
        {"the number of cores", machine->cores, 1, ISA_MAX_CORES, false},
        {"the LRM size in bytes", machine->lrm_bytes, ISA_LRM_BYTES, ISA_LRM_BYTES, false},
        {"the OCM size in bytes", machine->ocm_bytes, 4096, ISA_MAX_OCM_BYTES, false},
        {"the DMA port's width in bytes", machine->dma_port_bytes, 1, 1024, false},
        {"the clock in Hz", machine->clock_hz, 1000, 100 * GIGA, false},
        {"the DDR bandwidth in bytes a second", machine->ddr_bytes_per_second,
         machine->clock_hz * machine->cores / 1024 + 1, 100000 * GIGA, false},
#define X(name, figure, least, greatest)                                                           \
    {"the cost " #name, machine->costs.name, least, greatest, false},
        ISA_MACHINE_COSTS(X)
#undef X
    };
    for (size_t i = 0; i < ISA_COUNT(limits); i++)
        if (!is_within(limits[i], error))
            return false;
    return machine->ocm_bytes % 4 == 0 ||
           isa_fail(error, "the OCM size is %u bytes, but must be a multiple of 4",
                    machine->ocm_bytes);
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
