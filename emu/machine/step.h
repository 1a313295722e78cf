// Executes one instruction. This is all of the reference engine's control, and the fast engine's
// way through whatever it has no quicker path for.
#ifndef EMU_MACHINE_STEP_H
#define EMU_MACHINE_STEP_H

#include "emu/machine/core.h"

// Runs and times the instruction at pc, on a core that is EMU_RUNNING.
void emu_step(struct emu_core *core);

// The effect of an EMU_OP_CONTROL, which sets pc. It does not read pc.
emu_handler emu_control;

// Whether a predicate is true in any, all or none of the PEs.
bool emu_vote(const struct emu_core *core, enum isa_vote vote, unsigned predicate);

// Stops a core that has passed --max-cycles. Engines call it after each EMU_OP_CONTROL.
void emu_check_cycle_limit(struct emu_core *core);

// The effects of `print`, `print.char` and the asserts.
emu_handler emu_print, emu_print_char, emu_assert;

// Hands what the core has printed to the host.
void emu_deliver_printed(struct emu_core *core);

#endif
