// Each region against its own roofline. For a compiled model, the regions are its layers.
#include "tools/base/items.h"
#include "tools/base/style.h"
#include "tools/profile/tables.h"

#include <math.h>

uint64_t roofline_cycles(const epu_config *config, const epu_stats *stats) {
    double ddr = share_of(config->ddr_bytes_per_second, config->clock_hz);
    double port = config->dma_port_bytes * config->cores;
    double transfers = fmax((double)(stats->ddr_read + stats->ddr_write) / ddr,
                            fmax((double)stats->ddr_read, (double)stats->ddr_write) / port);
    uint64_t mac_units = (uint64_t)config->n * config->n * config->m * config->cores;
    return (uint64_t)fmin(fmax(transfers, share_of(stats->macs, mac_units)), (double)stats->cycles);
}

struct table rooflines_table(const struct profile *profile) {
    struct table table = {.columns = "lrrrb",
                          .headings = {"Roofline", "MACs", "DDR bytes", "reached", ""}};
    EACH_ITEM (const struct part_total, region, &profile->regions) {
        const epu_stats *stats = &region->stats;
        uint64_t least = roofline_cycles(&profile->config, stats);
        struct row row = {{cell_of("%s", region->name),
                           cell_of("%s", grouped_text(stats->macs).text),
                           cell_of("%s", grouped_text(stats->ddr_read + stats->ddr_write).text),
                           percent_cell(least, stats->cycles)},
                          .bar = share_of(least, stats->cycles)};
        if (profile->all.stats.macs)
            isa_buffer_append(&table.rows, &row, sizeof row);
    }
    return table;
}
