// One moment of a launch.
//
// Registers, LRM and the queues are small, so a snapshot copies them when it is taken. OCM and DDR
// are large, so it copies a page of them only when that page is first about to be written.
#ifndef EMU_HISTORY_SNAPSHOT_H
#define EMU_HISTORY_SNAPSHOT_H

#include "emu/history/pages.h"
#include "emu/machine/device.h"

enum emu_core_part {
    EMU_PART_LANES,
    EMU_PART_LRM,
    EMU_PART_DMA_IN,
    EMU_PART_DMA_OUT,
    EMU_PART_REGIONS,
    EMU_PART_DDR_LOG,
    EMU_PARTS
};

struct emu_core_copy {
    struct emu_state state;
    struct emu_dma dma;
    struct emu_span ddr_logged[ISA_MAX_BUFFERS];
    struct emu_image parts[EMU_PARTS];
};

struct emu_snapshot {
    uint64_t position;
    uint64_t serial; // greater in every later snapshot, and never 0
    struct emu_old_page *old_pages;
    uint32_t core_count;
    struct emu_core_copy cores[];
};

// A core's OCM, or a DDR buffer.
struct emu_area {
    uint8_t *data;
    uint64_t bytes;
    uint64_t *saved_by; // for each page, the serial of the last snapshot that saved it
};

// `earlier` may be NULL. Only the cores in the mask `changed` have run since it was taken.
struct emu_snapshot *emu_snapshot_take(struct emu_store *store, const epu_device *device,
                                       const struct emu_snapshot *earlier, uint64_t changed);
void emu_snapshot_free(struct emu_store *store, struct emu_snapshot *snapshot);

// How many bytes emu_snapshot_take has to look at for a core that has run.
size_t emu_snapshot_effort(const struct emu_core *core);

static inline bool emu_snapshot_has_page(const struct emu_snapshot *newest,
                                         const struct emu_area *area, size_t page) {
    return area->saved_by[page] >= newest->serial;
}

void emu_snapshot_save_page(struct emu_store *store, struct emu_snapshot *newest,
                            const struct emu_area *area, size_t page);

// Puts OCM and DDR back as they were when the snapshot was taken. Undo later snapshots first.
void emu_snapshot_undo_writes(struct emu_store *store, struct emu_snapshot *snapshot);

// Puts the cores back. `newest` and `changed` describe them as `earlier` and `changed` do above.
void emu_snapshot_restore_cores(const struct emu_snapshot *snapshot, epu_device *device,
                                const struct emu_snapshot *newest, uint64_t changed);

// Frees `next`, after giving the snapshot before it the pages that that one still needs.
void emu_snapshot_absorb(struct emu_store *store, struct emu_snapshot *snapshot,
                         struct emu_snapshot *next);

#endif
