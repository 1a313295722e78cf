// DMA: outputs that were never written, and cores that race between barriers.
#include "emu/check/checker.h"
#include "emu/footprint.h"

#include <inttypes.h>

struct ddr_access {
    uint64_t start, end;
    uint32_t buffer, core, index;
    bool writes;
};

bool check_start_outputs(struct emu_checker *checker) {
    for (size_t slot = 0; slot < ISA_MAX_BUFFERS; slot++) {
        free(checker->outputs[slot]);
        checker->outputs[slot] = NULL;
    }
    const struct isa_kernel *kernel = checker->device->kernel->declared;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        unsigned slot = kernel->arguments[i].slot;
        if (kernel->arguments[i].kind == ISA_ARGUMENT_OUT && !checker->outputs[slot] &&
            !(checker->outputs[slot] = bitmap_new(checker->device->bindings[slot].bytes)))
            return false;
    }
    return true;
}

static bool can_race(const epu_device *device, uint32_t canonical) {
    for (uint32_t slot = canonical; slot < ISA_MAX_BUFFERS && device->config.cores > 1; slot++)
        if (device->bindings[slot].writable && device->bindings[slot].canonical == canonical)
            return true;
    return false;
}

static void visit(void *context, const struct emu_touch *touch) {
    const struct inspection *at = context;
    struct emu_checker *checker = at->checker;
    if (touch->memory == EMU_OCM) {
        check_ocm_run(at, check_buffer_of(at, !touch->writes), EMU_SCALAR_UNIT, touch->address,
                      touch->bytes, touch->writes);
        return;
    }
    const struct emu_binding *binding = &checker->device->bindings[touch->buffer];
    struct ddr_access access = {touch->address,     (uint64_t)touch->address + touch->bytes,
                                binding->canonical, at->core->index,
                                at->index,          touch->writes};
    if (access.end > binding->bytes)
        return;
    if (touch->writes && checker->outputs[touch->buffer])
        bitmap_set(checker->outputs[touch->buffer], access.start, access.end);
    if (can_race(checker->device, binding->canonical))
        isa_buffer_append(&checker->ddr_accesses, &access, sizeof access);
    checker->is_complete &= !checker->ddr_accesses.failed;
}

void check_transfer(const struct inspection *at) {
    emu_footprint(at->core, at->op, visit, (void *)at);
}

static int by_place(const void *left, const void *right) {
    const struct ddr_access *a = left, *b = right;
    const uint64_t keys[][2] = {
        {a->buffer, b->buffer}, {a->start, b->start}, {a->core, b->core}, {a->index, b->index}};
    for (size_t i = 0; i < ISA_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

// The reader is blamed, or of two writers the higher core.
static void report_race(struct emu_checker *checker, const struct ddr_access *earlier,
                        const struct ddr_access *later) {
    bool blame_later = earlier->writes && (!later->writes || later->core > earlier->core);
    const struct ddr_access *blamed = blame_later ? later : earlier;
    const struct ddr_access *other = blame_later ? earlier : later;
    const struct isa_line *line =
        isa_program_line(checker->device->kernel->program->binary, emu_code_address(other->index));
    check_report(
        checker, EMU_FINDING_DDR_RACE,
        (struct culprit){blamed->core, blamed->index, EMU_SCALAR_UNIT, true, later->start, 0},
        "%s byte %" PRIu64 " of %s, which core %u writes on line %u with no barrier between",
        blamed->writes ? "writes" : "reads", later->start,
        checker->device->bindings[blamed->buffer].name, other->core, line ? line->line : 0);
}

// Sweeps each buffer in order of address, with each core's read and write that reach furthest.
void check_races(struct emu_checker *checker) {
    struct ddr_access *accesses = (struct ddr_access *)checker->ddr_accesses.data;
    size_t count = checker->ddr_accesses.size / sizeof *accesses;
    if (count == 0)
        return;
    qsort(accesses, count, sizeof *accesses, by_place);
    const struct ddr_access *furthest[2 * EMU_MAX_CORES] = {0};
    for (const struct ddr_access *access = accesses; access < accesses + count; access++) {
        for (size_t i = 0; i < 2 * checker->device->machine.cores; i++) {
            const struct ddr_access *open = furthest[i];
            if (open && open->buffer == access->buffer && open->end > access->start &&
                open->core != access->core && (open->writes || access->writes))
                report_race(checker, open, access);
        }
        const struct ddr_access **own = &furthest[2 * access->core + access->writes];
        if (!*own || (*own)->buffer != access->buffer || (*own)->end < access->end)
            *own = access;
    }
    checker->ddr_accesses.size = 0;
}

static void describe_element(const epu_layout *layout, uint64_t byte, struct isa_buffer *text) {
    uint64_t element = byte / epu_type_bytes(layout->type), stride = epu_layout_elements(layout);
    for (uint32_t axis = 0; axis < layout->rank; axis++) {
        stride /= layout->shape[axis];
        isa_buffer_printf(text, "%c%" PRIu64 "%s", axis ? ',' : '[', element / stride,
                          axis + 1 == layout->rank ? "]" : "");
        element %= stride;
    }
}

void check_outputs(struct emu_checker *checker) {
    for (size_t slot = 0; slot < ISA_MAX_BUFFERS; slot++) {
        const struct emu_binding *binding = &checker->device->bindings[slot];
        const uint64_t *written = checker->outputs[slot];
        uint64_t first = written ? bitmap_first_clear(written, 0, binding->bytes) : binding->bytes;
        if (first == binding->bytes)
            continue;
        uint64_t missing = binding->bytes;
        for (uint64_t word = 0; word <= binding->bytes / 64; word++)
            missing -= (uint64_t)__builtin_popcountll(written[word]);
        struct isa_buffer element = {0};
        describe_element(&binding->buffer->layout, first, &element);
        check_report(
            checker, EMU_FINDING_UNWRITTEN_OUTPUT,
            (struct culprit){0, checker->device->cores->state.pc, EMU_SCALAR_UNIT, true, first, 0},
            "halts with %" PRIu64 " of the %" PRIu64 " bytes of %s never written, first %s%s",
            missing, binding->bytes, binding->name, binding->name,
            element.data ? element.data : "");
        isa_buffer_free(&element);
    }
}
