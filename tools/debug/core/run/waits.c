// DMA is timed only when a program waits for it, so these do the waiting on a copy of the core.
#include "tools/debug/core/run/waits.h"

#include "emu/inspect.h"
#include "tools/base/style.h"

#include <inttypes.h>

// Shares the original's memories, which waiting does not touch.
struct trial {
    epu_device device;
    struct emu_core core;
    struct isa_buffer queues[2];
};

static bool begin_trial(struct trial *trial, const struct emu_core *core,
                        struct emu_observer *observer) {
    *trial = (struct trial){.device = {.machine = core->device->machine,
                                       .config = core->device->config,
                                       .observers = observer},
                            .core = *core};
    trial->core.device = &trial->device;
    for (unsigned name = EMU_DMA_IN; name <= EMU_DMA_OUT; name++) {
        struct emu_channel *channel = &trial->core.dma.channels[name];
        isa_buffer_append(&trial->queues[name], channel->pending,
                          channel->count * sizeof *channel->pending);
        channel->pending = channel->room = (struct emu_transfer *)trial->queues[name].data;
    }
    return !trial->queues[EMU_DMA_IN].failed && !trial->queues[EMU_DMA_OUT].failed;
}

static void end_trial(struct trial *trial) {
    isa_buffer_free(&trial->queues[EMU_DMA_IN]);
    isa_buffer_free(&trial->queues[EMU_DMA_OUT]);
}

static void note_transfer(void *context, const struct emu_core *core,
                          const struct emu_transfer *transfer) {
    (void)core;
    isa_buffer_append(context, transfer, sizeof *transfer);
}

void waits_list_transfers(const struct emu_core *core, struct isa_buffer *transfers) {
    struct trial trial;
    struct emu_observer observer = {.context = transfers, .transfer_finished = note_transfer};
    if (begin_trial(&trial, core, &observer)) {
        emu_dma_wait(&trial.core, EMU_DMA_IN, 0);
        emu_dma_wait(&trial.core, EMU_DMA_OUT, 0);
    }
    end_trial(&trial);
}

// Replaces the wait if DMA outlasts it.
static void wait_for_dma(const struct emu_core *core, struct isa_wait *wait) {
    struct trial trial;
    if (begin_trial(&trial, core, NULL)) {
        emu_step(&trial.core);
        const struct isa_timing *before = &core->state.timing, *after = &trial.core.state.timing;
        for (enum isa_stall cause = ISA_STALL_DMA_IN; cause <= ISA_STALL_DMA_OUT; cause++)
            if (after->stall[cause] > before->stall[cause])
                *wait = (struct isa_wait){after->cycle - 1 - before->cycle, cause, ISA_SLOTS_USED};
    }
    end_trial(&trial);
}

void waits_name_slot(const struct scope *scope, unsigned slot, struct isa_buffer *text) {
    static const char *const units[] = {"the divider", "the reducer", "the broadcast bus",
                                        "the last store", "DMA"};
    if (slot < ISA_SLOT_BANK_WRITTEN)
        names_print_register(scope, slot, text);
    else if (slot < ISA_SLOT_BANK_READ)
        isa_buffer_printf(text, "a write to LRM bank %u", slot - ISA_SLOT_BANK_WRITTEN);
    else if (slot < ISA_SLOT_OCM_QUEUE)
        isa_buffer_printf(text, "a read of LRM bank %u", slot - ISA_SLOT_BANK_READ);
    else if (slot < ISA_SLOT_DIVIDER)
        isa_buffer_printf(text, "the %s queue", slot < ISA_SLOT_MAC_QUEUE ? "OCM" : "MAC");
    else
        isa_buffer_printf(text, "%s", units[slot - ISA_SLOT_DIVIDER]);
}

void waits_describe(const struct scope *scope, struct isa_buffer *text) {
    const struct emu_core *core = scope->core;
    const struct emu_op *op = &core->code->ops[core->state.pc];
    if (!op->instruction.form) {
        isa_buffer_printf(text, "about to trap");
        return;
    }
    enum isa_action action = op->instruction.form->action;
    struct isa_wait wait =
        isa_timing_wait(&core->state.timing, &op->schedule,
                        isa_demand(&core->device->machine, &op->instruction, core->state.scalars));
    if (action == ISA_ACTION_HALT || action == ISA_ACTION_BARRIER ||
        (action >= ISA_ACTION_DMA_WAIT && action <= ISA_ACTION_DMA_WAIT_OUT))
        wait_for_dma(core, &wait);
    if (wait.cycles) {
        isa_buffer_printf(text, "waits %" PRIu64 " cycle%s for ", wait.cycles, plural(wait.cycles));
        waits_name_slot(scope, wait.slot, text);
        isa_buffer_printf(text, " (%s)", isa_stall_names[wait.cause]);
    }
    if (action == ISA_ACTION_BARRIER)
        isa_buffer_printf(text, "%s for the barrier", wait.cycles ? " and then" : "waits");
    else if (!wait.cycles)
        isa_buffer_printf(text, "ready");
}
