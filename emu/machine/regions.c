#include "emu/machine/device.h"

#include <string.h>

struct emu_counters emu_core_counters(const struct emu_core *core) {
    struct emu_counters counters = {.traffic = core->state.traffic};
    memcpy(counters.work, core->state.timing.work, sizeof counters.work);
    memcpy(counters.stall, core->state.timing.stall, sizeof counters.stall);
    return counters;
}

// Subtracts where `sign` has all its bits set.
static inline void add_all(uint64_t *restrict totals, const uint64_t *restrict counters,
                           size_t count, uint64_t sign) {
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        totals[i] += (counters[i] ^ sign) - sign;
}

static inline void add_counters(struct emu_counters *total, const struct emu_core *core,
                                uint64_t sign) {
    const struct emu_state *state = &core->state;
    add_all(total->work, state->timing.work, ISA_WORKS, sign);
    add_all(total->stall, state->timing.stall, ISA_STALLS, sign);
    add_all(total->traffic.all, state->traffic.all, ISA_COUNT(state->traffic.all), sign);
}

static void enter(struct emu_core *core, uint32_t index) {
    struct emu_region *region = &core->regions[index];
    region->left_block = EMU_NO_BLOCK;
    if (region->entries++ == 0) {
        region->order = core->state.entered_regions++;
        region->depth = core->state.open_regions;
    }
    if (region->nesting++)
        return;
    core->state.open_regions++;
    add_counters(&region->total, core, UINT64_MAX);
    EMU_NOTIFY(core->device, region_changed, core, index, EMU_REGION_OPENED);
}

static void leave(struct emu_core *core, uint32_t index) {
    struct emu_region *region = &core->regions[index];
    if (--region->nesting)
        return;
    add_counters(&region->total, core, 0);
    core->state.open_regions--;
    EMU_NOTIFY(core->device, region_changed, core, index, EMU_REGION_CLOSED);
}

static void resume(struct emu_core *core, uint32_t index) {
    struct emu_region *region = &core->regions[index];
    region->left_block = EMU_NO_BLOCK;
    if (region->nesting++)
        return;
    struct emu_counters *total = &region->total, *left_at = &region->left_at;
    add_all(total->work, left_at->work, ISA_WORKS, UINT64_MAX);
    add_all(total->stall, left_at->stall, ISA_STALLS, UINT64_MAX);
    add_all(total->traffic.all, left_at->traffic.all, ISA_COUNT(total->traffic.all), UINT64_MAX);
    core->state.open_regions++;
    EMU_NOTIFY(core->device, region_changed, core, index, EMU_REGION_RESUMED);
}

void emu_region_open(struct emu_core *core, const struct emu_op *mark) {
    struct emu_region *region = &core->regions[mark->region];
    if (region->nesting && !mark->is_region_edge)
        region->was_reopened = true;
    else
        enter(core, mark->region);
}

// A region that is marked by hand may have a second end, outside its block.
void emu_region_close(struct emu_core *core, const struct emu_op *mark) {
    struct emu_region *region = &core->regions[mark->region];
    if (region->left_block && !mark->is_region_edge)
        resume(core, mark->region);
    region->was_closed_unopened |= !region->nesting;
    if (region->nesting)
        leave(core, mark->region);
    if (!region->nesting)
        region->left_block = EMU_NO_BLOCK;
}

static void leave_block(struct emu_core *core, uint32_t block, bool may_come_back) {
    uint32_t index = core->code->ops[block - 1].region;
    struct emu_region *region = &core->regions[index];
    if (!region->nesting)
        return;
    region->left_block = may_come_back ? block : EMU_NO_BLOCK;
    region->left_at = emu_core_counters(core);
    leave(core, index);
}

static void enter_block(struct emu_core *core, uint32_t block, bool is_call) {
    uint32_t index = core->code->ops[block - 1].region;
    const struct emu_region *region = &core->regions[index];
    if (!is_call && region->left_block == block)
        resume(core, index);
    else if (is_call || !region->nesting)
        enter(core, index);
}

// The outermost first, from inside `common`.
static void enter_blocks(struct emu_core *core, uint32_t common, uint32_t block, bool is_call) {
    if (block == common)
        return;
    enter_blocks(core, common, emu_outer_block(core->code, block), is_call);
    enter_block(core, block, is_call);
}

// A caller's blocks stay open, so a call comes from no block, and a return goes to none.
void emu_regions_follow(struct emu_core *core, const struct emu_op *op) {
    const struct emu_code *code = core->code;
    bool is_call = op->instruction.form->action == ISA_ACTION_CALL;
    bool is_return = op->instruction.form->action == ISA_ACTION_RETURN;
    uint32_t from = is_call ? EMU_NO_BLOCK : code->region_blocks[op - code->ops];
    uint32_t to = is_return ? EMU_NO_BLOCK : code->region_blocks[core->state.pc], common = to;
    while (from != common) { // an inner block starts later than those around it
        if (from > common) {
            leave_block(core, from, !is_return);
            from = emu_outer_block(code, from);
        } else {
            common = emu_outer_block(code, common);
        }
    }
    enter_blocks(core, common, to, is_call);
}

struct emu_counters emu_region_total(const struct emu_core *core, uint32_t index) {
    struct emu_counters total = core->regions[index].total;
    if (core->regions[index].nesting)
        add_counters(&total, core, 0);
    return total;
}
