// Each region against its own roofline. For a compiled model, the regions are its layers.
#include "tools/base/items.h"
#include "tools/base/style.h"
#include "tools/profile/tables.h"

#include <math.h>

static double least_cycles(const struct profile *profile, const epu_stats *stats) {
    const epu_config *config = &profile->config;
    double ddr = share_of(config->ddr_bytes_per_second, config->clock_hz);
    double port = config->dma_port_bytes * config->cores;
    double transfers = fmax((double)(stats->ddr_read + stats->ddr_write) / ddr,
                            fmax((double)stats->ddr_read, (double)stats->ddr_write) / port);
    return fmax(transfers,
                share_of(stats->macs, (uint64_t)profile_pes(profile) * config->m * config->cores));
}

struct table rooflines_table(const struct profile *profile) {
    struct table table = {.columns = "lrrrb",
                          .headings = {"Roofline", "MACs", "DDR bytes", "reached", ""}};
    EACH_ITEM (const struct part_total, region, &profile->regions) {
        const epu_stats *stats = &region->stats;
        double least = fmin(least_cycles(profile, stats), (double)stats->cycles);
        struct row row = {{cell_of("%s", region->name),
                           cell_of("%s", grouped_text(stats->macs).text),
                           cell_of("%s", grouped_text(stats->ddr_read + stats->ddr_write).text),
                           percent_cell((uint64_t)least, stats->cycles)},
                          .bar = share_of((uint64_t)least, stats->cycles)};
        if (profile->all.stats.macs)
            isa_buffer_append(&table.rows, &row, sizeof row);
    }
    return table;
}
