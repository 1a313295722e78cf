#include "emu/history/recording.h"

#include <stdlib.h>
#include <string.h>

// Work is estimated in bytes that the host touches. It comes from the cores' counters and not from
// a clock, so the same commands always give the same snapshots.
enum { WORK_OF_A_STEP = 32, WORK_OF_A_MARKED_STEP = 4096, DEFAULT_SPACING = 16 };

static uint64_t work_done(const epu_device *device) {
    uint64_t work = 0;
    for (uint32_t i = 0; i < device->config.cores; i++) {
        const struct emu_core *core = &device->cores[i];
        const struct emu_traffic *traffic = &core->state.traffic;
        work += core->state.steps * WORK_OF_A_STEP + traffic->simd_instructions * core->pes * 4 +
                traffic->macs + traffic->ocm_read + traffic->ocm_write + traffic->ddr_read +
                traffic->ddr_write;
    }
    return work;
}

static void start_counting(struct emu_recording *recording) {
    recording->changed_cores = 0;
    recording->pages_saved_again = 0;
    recording->work_before = work_done(recording->device);
}

static struct emu_snapshot *newest(const struct emu_recording *recording) {
    return recording->count ? recording->snapshots[recording->count - 1] : NULL;
}

// The snapshot, neither oldest nor newest, whose loss leaves the smallest gap for its age.
static size_t least_useful(const struct emu_recording *recording) {
    struct emu_snapshot *const *list = recording->snapshots;
    size_t best = 1;
    double best_ratio = 2;
    for (size_t i = 1; i + 1 < recording->count; i++) {
        double ratio = (double)(list[i + 1]->position - list[i - 1]->position) /
                       (double)(newest(recording)->position - list[i - 1]->position);
        if (ratio < best_ratio) {
            best_ratio = ratio;
            best = i;
        }
    }
    return best;
}

static void drop(struct emu_recording *recording, size_t index) {
    struct emu_snapshot **list = recording->snapshots;
    if (index + 1 == recording->count)
        recording->changed_cores = UINT64_MAX;
    if (index)
        emu_snapshot_absorb(&recording->store, list[index - 1], list[index]);
    else
        emu_snapshot_free(&recording->store, list[0]);
    for (recording->count--; index < recording->count; index++)
        list[index] = list[index + 1];
}

void emu_recording_trim(struct emu_recording *recording) {
    struct emu_store *store = &recording->store;
    while (recording->count > EMU_MAX_SNAPSHOTS ||
           (recording->count && (store->failed || store->bytes > recording->budget)))
        drop(recording, recording->count > 2 ? least_useful(recording) : recording->count - 1);
    store->failed = false;
}

static void take_snapshot(struct emu_recording *recording, uint64_t position) {
    struct emu_snapshot *snapshot = emu_snapshot_take(&recording->store, recording->device,
                                                      newest(recording), recording->changed_cores);
    if (snapshot) {
        snapshot->position = position;
        snapshot->serial = ++recording->serial;
        recording->snapshots[recording->count++] = snapshot;
    }
    start_counting(recording);
    emu_recording_trim(recording);
}

void emu_recording_offer(struct emu_recording *recording, uint64_t position, bool is_wanted) {
    const epu_device *device = recording->device;
    // A page that is written again and again has to be copied for every snapshot.
    uint64_t effort = recording->pages_saved_again * EMU_PAGE_BYTES;
    for (uint32_t i = 0; i < device->config.cores; i++)
        if (recording->changed_cores >> i & 1)
            effort += emu_snapshot_effort(&device->cores[i]);
    uint64_t work = work_done(device) - recording->work_before;
    if (is_wanted && recording->count)
        work += (position - newest(recording)->position) * WORK_OF_A_MARKED_STEP;
    if (work > effort * (is_wanted ? 1 : recording->spacing))
        take_snapshot(recording, position);
}

void emu_recording_rewind(struct emu_recording *recording, size_t index) {
    emu_snapshot_restore_cores(recording->snapshots[index], recording->device, newest(recording),
                               recording->changed_cores);
    for (; recording->count > index + 1; recording->count--) {
        emu_snapshot_undo_writes(&recording->store, newest(recording));
        emu_snapshot_free(&recording->store, newest(recording));
    }
    emu_snapshot_undo_writes(&recording->store, newest(recording));
    start_counting(recording);
}

static void save_pages(struct emu_recording *recording, const struct emu_area *area, uint64_t start,
                       uint64_t bytes) {
    uint64_t end = start + bytes < area->bytes ? start + bytes : area->bytes;
    for (size_t page = start / EMU_PAGE_BYTES; page * EMU_PAGE_BYTES < end && recording->count;
         page++) {
        if (emu_snapshot_has_page(newest(recording), area, page))
            continue;
        recording->pages_saved_again += area->saved_by[page] != 0;
        emu_snapshot_save_page(&recording->store, newest(recording), area, page);
        emu_recording_trim(recording);
    }
}

static void before_ocm_write(void *context, const struct emu_core *core, uint32_t address,
                             uint32_t bytes) {
    struct emu_recording *recording = context;
    save_pages(recording, &recording->ocm[core->index], address, bytes);
}

static void before_ddr_write(void *context, const struct emu_core *core, uint32_t buffer,
                             uint32_t offset, uint32_t bytes) {
    struct emu_recording *recording = context;
    save_pages(recording, &recording->ddr[core->device->bindings[buffer].canonical], offset, bytes);
}

static bool open_area(struct emu_area *area, uint8_t *data, uint64_t bytes) {
    *area = (struct emu_area){data, bytes, calloc(bytes / EMU_PAGE_BYTES + 1, sizeof(uint64_t))};
    return area->saved_by;
}

bool emu_recording_start(struct emu_recording *recording, epu_device *device, size_t budget) {
    *recording =
        (struct emu_recording){.device = device, .budget = budget, .spacing = DEFAULT_SPACING};
    for (uint32_t i = 0; i < device->config.cores; i++)
        if (!open_area(&recording->ocm[i], device->cores[i].ocm, device->cores[i].ocm_bytes))
            return false;
    for (uint32_t i = 0; i < ISA_MAX_BUFFERS; i++) {
        const struct emu_binding *binding = &device->bindings[i];
        if (binding->name && !open_area(&recording->ddr[i], binding->data, binding->bytes))
            return false;
    }
    emu_watch_writes(device,
                     (struct emu_write_watcher){recording, before_ocm_write, before_ddr_write});
    take_snapshot(recording, 0);
    return true;
}

void emu_recording_stop(struct emu_recording *recording) {
    emu_watch_writes(recording->device, (struct emu_write_watcher){0});
    for (size_t i = 0; i < recording->count; i++)
        emu_snapshot_free(&recording->store, recording->snapshots[i]);
    for (size_t i = 0; i < EMU_MAX_CORES; i++)
        free(recording->ocm[i].saved_by);
    for (size_t i = 0; i < ISA_MAX_BUFFERS; i++)
        free(recording->ddr[i].saved_by);
}
