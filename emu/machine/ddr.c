#include "emu/machine/ddr.h"

#include "emu/machine/device.h"

#include <stdlib.h>
#include <string.h>

// In the log, each is followed by its bytes.
struct logged_write {
    uint32_t buffer, offset, bytes;
};

// Returns the bytes of the write at `*position` and moves past it, or returns NULL at the end.
static const char *next_write(const struct emu_core *core, size_t *position,
                              struct logged_write *write) {
    if (*position >= core->ddr_log.size)
        return NULL;
    const char *record = core->ddr_log.data + *position;
    memcpy(write, record, sizeof *write);
    *position += sizeof *write + write->bytes;
    return record + sizeof *write;
}

bool emu_ddr_is_direct(const struct emu_core *core, const struct isa_transfer *shape) {
    const epu_device *device = core->device;
    if (!shape->inward)
        return device->machine.cores == 1;
    struct emu_span span = emu_rows_span(emu_ddr_rows(shape));
    return !emu_span_meets(core->ddr_logged[device->bindings[shape->buffer].canonical], span.start,
                           span.end);
}

void emu_ddr_read(const struct emu_core *core, uint32_t buffer, uint32_t offset, void *to,
                  uint32_t bytes) {
    const struct emu_binding *binding = &core->device->bindings[buffer];
    uint64_t end = (uint64_t)offset + bytes;
    memcpy(to, binding->data + offset, bytes);
    if (!emu_span_meets(core->ddr_logged[binding->canonical], offset, end))
        return;
    struct logged_write write;
    const char *written;
    for (size_t position = 0; (written = next_write(core, &position, &write));) {
        uint64_t write_end = (uint64_t)write.offset + write.bytes;
        uint64_t from = write.offset > offset ? write.offset : offset;
        uint64_t until = write_end < end ? write_end : end;
        if (write.buffer == binding->canonical && from < until)
            memcpy((char *)to + (from - offset), written + (from - write.offset), until - from);
    }
}

static void write_through(struct emu_core *core, struct logged_write write, const void *from) {
    const struct emu_write_watcher *watcher = &core->device->watcher;
    if (watcher->before_ddr_write)
        watcher->before_ddr_write(watcher->context, core, write.buffer, write.offset, write.bytes);
    memcpy(core->device->bindings[write.buffer].data + write.offset, from, write.bytes);
}

// ---- Dropping what has been overwritten, so that the log does not outgrow the tensors.

// Bytes in a row that have all been written. Their address is the buffer above the offset.
struct extent {
    uint64_t start, end;
    size_t position; // of its bytes in the new log
};

enum { BUFFER_SHIFT = 33 }; // so that no buffer's end touches the next

static uint64_t address_of(struct logged_write write) {
    return (uint64_t)write.buffer << BUFFER_SHIFT | write.offset;
}

static int by_start(const void *a, const void *b) {
    uint64_t x = ((const struct extent *)a)->start, y = ((const struct extent *)b)->start;
    return (x > y) - (x < y);
}

static int holds_address(const void *key, const void *element) {
    const struct extent *extent = element;
    return (*(const uint64_t *)key >= extent->end) - (*(const uint64_t *)key < extent->start);
}

// Fills an empty buffer with extents that lie apart, in order, and returns how many.
static size_t find_extents(const struct emu_core *core, struct isa_buffer *list) {
    struct logged_write write;
    for (size_t position = 0; next_write(core, &position, &write);)
        isa_buffer_append(list,
                          &(struct extent){address_of(write), address_of(write) + write.bytes, 0},
                          sizeof(struct extent));
    if (list->failed || !list->data)
        return 0;
    struct extent *extents = (struct extent *)list->data;
    size_t count = list->size / sizeof *extents, last = 0;
    qsort(extents, count, sizeof *extents, by_start);
    for (size_t i = 1; i < count; i++) {
        if (extents[i].start > extents[last].end)
            extents[++last] = extents[i];
        else if (extents[i].end > extents[last].end)
            extents[last].end = extents[i].end;
    }
    return last + 1;
}

// One write for each extent, with its bytes still to fill in. False if that cannot be.
static bool lay_out(struct extent *extents, size_t count, struct isa_buffer *log) {
    for (struct extent *extent = extents; extent < extents + count; extent++) {
        if (extent->end - extent->start > UINT32_MAX)
            return false;
        struct logged_write write = {(uint32_t)(extent->start >> BUFFER_SHIFT),
                                     (uint32_t)extent->start,
                                     (uint32_t)(extent->end - extent->start)};
        isa_buffer_append(log, &write, sizeof write);
        extent->position = log->size;
        isa_buffer_extend(log, write.bytes);
    }
    return count && !log->failed;
}

// The log stays as it is unless it would halve. It keeps its memory, for a snapshot to go back
// into.
static void compact(struct emu_core *core) {
    struct isa_buffer list = {0}, log = {0};
    size_t count = find_extents(core, &list);
    if (lay_out((struct extent *)list.data, count, &log) && log.size <= core->ddr_log.size / 2) {
        struct logged_write write;
        const char *written;
        for (size_t position = 0; (written = next_write(core, &position, &write));) {
            uint64_t address = address_of(write);
            const struct extent *extent =
                bsearch(&address, list.data, count, sizeof *extent, holds_address);
            memcpy(log.data + extent->position + (address - extent->start), written, write.bytes);
        }
        core->ddr_log.size = 0;
        isa_buffer_append(&core->ddr_log, log.data, log.size);
    }
    isa_buffer_free(&log);
    isa_buffer_free(&list);
}

// Only a log that is about to pass a power of two is looked at, so the cost is spread over many
// writes.
static bool is_mostly_overwritten(const struct emu_core *core, size_t added) {
    enum { SHORT_LOG = 16384 };
    size_t size = core->ddr_log.size;
    if (size < SHORT_LOG || (size ^ (size + added)) < size)
        return false;
    uint64_t reached = 0;
    for (size_t i = 0; i < ISA_COUNT(core->ddr_logged); i++)
        reached += core->ddr_logged[i].end - core->ddr_logged[i].start;
    return size > 2 * reached;
}

bool emu_ddr_write(struct emu_core *core, uint32_t buffer, uint32_t offset, const void *from,
                   uint32_t bytes) {
    struct logged_write write = {core->device->bindings[buffer].canonical, offset, bytes};
    if (core->device->machine.cores == 1) {
        write_through(core, write, from);
        return true;
    }
    if (bytes == 0)
        return true;
    if (is_mostly_overwritten(core, sizeof write + bytes))
        compact(core);
    size_t before = core->ddr_log.size;
    isa_buffer_append(&core->ddr_log, &write, sizeof write);
    isa_buffer_append(&core->ddr_log, from, bytes);
    if (core->ddr_log.failed) {
        core->ddr_log.size = before;
        return false;
    }
    emu_span_include(&core->ddr_logged[write.buffer],
                     (struct emu_span){offset, (uint64_t)offset + bytes});
    return true;
}

void emu_ddr_publish(struct emu_core *core) {
    if (core->ddr_log.size == 0)
        return;
    struct logged_write write;
    const char *written;
    for (size_t position = 0; (written = next_write(core, &position, &write));)
        write_through(core, write, written);
    core->ddr_log.size = 0;
    memset(core->ddr_logged, 0, sizeof core->ddr_logged);
}
