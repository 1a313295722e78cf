#include "emu/footprint.h"

#include "emu/machine/device.h"

struct walk {
    const struct emu_core *core;
    const struct emu_op *op;
    emu_touch_visitor *visit;
    void *context;
};

uint32_t emu_active_pes(const struct emu_core *core, const struct emu_op *op) {
    if (op->instruction.guard == ISA_ALWAYS)
        return core->pes;
    const uint32_t *lanes = emu_lanes(core, op->instruction.guard);
    uint32_t set = 0;
    for (uint32_t first = 0; first < core->pes; first += EMU_FEWEST_PES)
        for (size_t lane = 0; lane < EMU_FEWEST_PES; lane++)
            set -= (lanes + first)[lane];
    return emu_negation(op->instruction.guard) ? core->pes - set : set;
}

uint32_t emu_access_lrm(const struct emu_core *core, const struct isa_access *access, uint32_t pe,
                        uint32_t k) {
    uint32_t index = access->uses_ocm ? k : emu_register(core, access->per_pe, pe);
    return access->lrm + index * access->lrm_step;
}

uint32_t emu_access_ocm(const struct emu_core *core, const struct isa_access *access, uint32_t pe,
                        uint32_t k) {
    return access->ocm + emu_lanes(core, ISA_ROW)[pe] * access->row_stride +
           emu_lanes(core, ISA_COL)[pe] * access->column_stride + k * access->step +
           emu_register(core, access->per_pe, pe);
}

// `touch` describes the first of `count` pieces that lie `step` apart.
static void visit_pieces(const struct walk *walk, struct emu_touch touch, uint32_t count,
                         uint32_t step) {
    if (step == touch.bytes && count > 1 && (uint64_t)count * step <= UINT32_MAX) {
        touch.bytes *= count;
        count = 1;
    }
    for (uint32_t k = 0; k < count && touch.bytes; k++, touch.address += step)
        walk->visit(walk->context, &touch);
}

static void walk_access(const struct walk *walk) {
    const struct emu_core *core = walk->core;
    const struct isa_form *form = walk->op->instruction.form;
    struct isa_access access = isa_access(&walk->op->instruction, core->state.scalars);
    uint32_t count = isa_is_lookup(form) ? 1 : access.count;
    bool shared = !form->simd || form->action == ISA_ACTION_BROADCAST, first = true;
    for (uint32_t pe = 0; pe < (form->simd ? core->pes : 1) && count <= core->lrm_bytes; pe++) {
        if (!emu_is_on(core, walk->op, pe))
            continue;
        if (access.uses_ocm && (first || !shared))
            visit_pieces(walk,
                         (struct emu_touch){EMU_OCM, access.stores,
                                            shared ? EMU_SCALAR_UNIT : (int32_t)pe, 0,
                                            emu_access_ocm(core, &access, pe, 0), access.size},
                         count, access.step);
        if (access.uses_lrm)
            visit_pieces(walk,
                         (struct emu_touch){EMU_LRM, access.stores != access.uses_ocm, (int32_t)pe,
                                            0, emu_access_lrm(core, &access, pe, 0), access.size},
                         count, access.lrm_step);
        first = false;
    }
}

static void walk_mac(const struct walk *walk) {
    struct isa_mac mac = isa_mac(&walk->op->instruction, walk->core->state.scalars);
    bool first = true;
    for (uint32_t pe = 0; pe < walk->core->pes; pe++) {
        if (!emu_is_on(walk->core, walk->op, pe))
            continue;
        for (const struct isa_mac_run *run = mac.runs; run < mac.runs + 2; run++)
            if (first || !run->in_ocm)
                visit_pieces(walk,
                             (struct emu_touch){run->in_ocm ? EMU_OCM : EMU_LRM, false,
                                                run->in_ocm ? EMU_SCALAR_UNIT : (int32_t)pe, 0,
                                                run->address, (uint32_t)run->bytes},
                             1, 0);
        first = false;
    }
}

static void walk_transfer(const struct walk *walk) {
    struct isa_transfer shape = isa_transfer(&walk->op->instruction, walk->core->state.scalars);
    if (shape.buffer >= ISA_MAX_BUFFERS)
        return;
    uint64_t room =
        shape.inward ? walk->core->ocm_bytes : walk->core->device->bindings[shape.buffer].bytes;
    if ((uint64_t)shape.rows * shape.row_bytes > room)
        return;
    visit_pieces(
        walk,
        (struct emu_touch){EMU_OCM, shape.inward, EMU_SCALAR_UNIT, 0, shape.ocm, shape.row_bytes},
        shape.rows, shape.ocm_stride);
    visit_pieces(walk,
                 (struct emu_touch){EMU_DDR, !shape.inward, EMU_SCALAR_UNIT, shape.buffer,
                                    shape.ddr, shape.row_bytes},
                 shape.rows, shape.ddr_stride);
}

void emu_footprint(const struct emu_core *core, const struct emu_op *op, emu_touch_visitor *visit,
                   void *context) {
    const struct isa_form *form = op->instruction.form;
    const struct walk walk = {core, op, visit, context};
    if (!form)
        return;
    if (isa_is_access(form))
        walk_access(&walk);
    else if (form->cost == ISA_COST_MAC)
        walk_mac(&walk);
    else if (form->action == ISA_ACTION_DMA_IN || form->action == ISA_ACTION_DMA_OUT)
        walk_transfer(&walk);
}
