#include "emu/machine/ddr.h"

#include "emu/machine/device.h"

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

bool emu_ddr_write(struct emu_core *core, uint32_t buffer, uint32_t offset, const void *from,
                   uint32_t bytes) {
    struct logged_write write = {core->device->bindings[buffer].canonical, offset, bytes};
    if (core->device->machine.cores == 1) {
        write_through(core, write, from);
        return true;
    }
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
