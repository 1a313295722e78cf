#include "emu/history/snapshot.h"

#include <string.h>

// A page of OCM or DDR as it was before a write.
struct emu_old_page {
    struct emu_old_page *next;
    const struct emu_area *area;
    size_t index;
    uint64_t saved_before_by; // what area->saved_by held for it
    struct emu_page *contents;
};

struct extent {
    void *data;
    size_t bytes;
};

static struct extent part_extent(const struct emu_core *core, enum emu_core_part part) {
    switch (part) {
    case EMU_PART_LANES:
        return (struct extent){core->lanes,
                               sizeof *core->lanes * EMU_LANE_ROWS * core->lane_stride};
    case EMU_PART_LRM:
        return (struct extent){core->lrm, emu_all_lrm_bytes(core)};
    case EMU_PART_REGIONS:
        return (struct extent){core->regions, core->code->region_count * sizeof *core->regions};
    case EMU_PART_DDR_LOG:
        return (struct extent){core->ddr_log.data, core->ddr_log.size};
    default: {
        const struct emu_channel *channel = &core->dma.channels[part - EMU_PART_DMA_IN];
        return (struct extent){channel->pending, channel->count * sizeof *channel->pending};
    }
    }
}

// Passing a barrier changes a core that has not run, but not these parts of it.
static bool is_at_rest(uint64_t changed, uint32_t core, enum emu_core_part part) {
    return !(changed >> core & 1) && (part == EMU_PART_LANES || part == EMU_PART_LRM);
}

size_t emu_snapshot_effort(const struct emu_core *core) {
    size_t bytes = sizeof(struct emu_core_copy);
    for (unsigned part = 0; part < EMU_PARTS; part++)
        bytes += part_extent(core, part).bytes;
    return bytes;
}

static size_t snapshot_bytes(uint32_t cores) {
    return sizeof(struct emu_snapshot) + cores * sizeof(struct emu_core_copy);
}

struct emu_snapshot *emu_snapshot_take(struct emu_store *store, const epu_device *device,
                                       const struct emu_snapshot *earlier, uint64_t changed) {
    struct emu_snapshot *snapshot = emu_store_take(store, snapshot_bytes(device->config.cores));
    if (!snapshot)
        return NULL;
    snapshot->core_count = device->config.cores;
    for (uint32_t i = 0; i < snapshot->core_count; i++) {
        const struct emu_core *core = &device->cores[i];
        struct emu_core_copy *copy = &snapshot->cores[i];
        copy->state = core->state;
        copy->dma = core->dma;
        memcpy(copy->ddr_logged, core->ddr_logged, sizeof copy->ddr_logged);
        for (unsigned part = 0; part < EMU_PARTS; part++) {
            struct extent extent = part_extent(core, part);
            copy->parts[part] = emu_image_copy(store, extent.data, extent.bytes,
                                               earlier ? &earlier->cores[i].parts[part] : NULL,
                                               is_at_rest(changed, i, part));
        }
    }
    return snapshot;
}

void emu_snapshot_restore_cores(const struct emu_snapshot *snapshot, epu_device *device,
                                const struct emu_snapshot *newest, uint64_t changed) {
    for (uint32_t i = 0; i < snapshot->core_count; i++) {
        struct emu_core *core = &device->cores[i];
        const struct emu_core_copy *copy = &snapshot->cores[i];
        core->state = copy->state;
        core->dma = copy->dma;
        memcpy(core->ddr_logged, copy->ddr_logged, sizeof core->ddr_logged);
        // During a launch the log never gives memory back, so it has room for what it once held.
        core->ddr_log.size = copy->parts[EMU_PART_DDR_LOG].bytes;
        for (unsigned part = 0; part < EMU_PARTS; part++)
            emu_image_restore(&copy->parts[part], part_extent(core, part).data,
                              is_at_rest(changed, i, part) ? &newest->cores[i].parts[part] : NULL);
        emu_core_update_guards(core);
    }
}

static struct extent page_extent(const struct emu_area *area, size_t page) {
    uint64_t start = page * EMU_PAGE_BYTES, rest = area->bytes - start;
    return (struct extent){area->data + start, rest < EMU_PAGE_BYTES ? rest : EMU_PAGE_BYTES};
}

static void push(struct emu_snapshot *snapshot, struct emu_old_page *old) {
    old->next = snapshot->old_pages;
    snapshot->old_pages = old;
}

static struct emu_old_page *pop(struct emu_snapshot *snapshot) {
    struct emu_old_page *old = snapshot->old_pages;
    if (old)
        snapshot->old_pages = old->next;
    return old;
}

static void release(struct emu_store *store, struct emu_old_page *old) {
    emu_page_release(store, old->contents);
    emu_store_give(store, old, sizeof *old);
}

void emu_snapshot_save_page(struct emu_store *store, struct emu_snapshot *newest,
                            const struct emu_area *area, size_t page) {
    struct emu_old_page *old = emu_store_take(store, sizeof *old);
    if (!old)
        return;
    struct extent extent = page_extent(area, page);
    *old = (struct emu_old_page){.area = area,
                                 .index = page,
                                 .saved_before_by = area->saved_by[page],
                                 .contents = emu_page_copy(store, extent.data, extent.bytes)};
    area->saved_by[page] = newest->serial;
    push(newest, old);
}

void emu_snapshot_undo_writes(struct emu_store *store, struct emu_snapshot *snapshot) {
    for (struct emu_old_page *old; (old = pop(snapshot));) {
        struct extent extent = page_extent(old->area, old->index);
        emu_page_restore(old->contents, extent.data, extent.bytes);
        old->area->saved_by[old->index] = old->saved_before_by;
        release(store, old);
    }
}

void emu_snapshot_absorb(struct emu_store *store, struct emu_snapshot *snapshot,
                         struct emu_snapshot *next) {
    for (struct emu_old_page *old; (old = pop(next));) {
        if (old->saved_before_by >= snapshot->serial)
            release(store, old);
        else
            push(snapshot, old);
    }
    emu_snapshot_free(store, next);
}

void emu_snapshot_free(struct emu_store *store, struct emu_snapshot *snapshot) {
    for (struct emu_old_page *old; (old = pop(snapshot));)
        release(store, old);
    for (uint32_t i = 0; i < snapshot->core_count; i++)
        for (unsigned part = 0; part < EMU_PARTS; part++)
            emu_image_release(store, &snapshot->cores[i].parts[part]);
    emu_store_give(store, snapshot, snapshot_bytes(snapshot->core_count));
}
