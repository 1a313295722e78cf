// DDR as one core sees it. With several cores, a core's writes go to its log and reach the buffers
// at the next barrier, in core order. So cores can run on host threads and never see each other's
// progress.
#ifndef EMU_MACHINE_DDR_H
#define EMU_MACHINE_DDR_H

#include "emu/machine/core.h"

// Whether a transfer can bypass the two functions below, because no log is involved.
bool emu_ddr_is_direct(const struct emu_core *core, const struct isa_transfer *shape);

// The range must lie in the buffer.
void emu_ddr_read(const struct emu_core *core, uint32_t buffer, uint32_t offset, void *to,
                  uint32_t bytes);
// False when memory runs out.
bool emu_ddr_write(struct emu_core *core, uint32_t buffer, uint32_t offset, const void *from,
                   uint32_t bytes);

// Makes the logged writes visible to all.
void emu_ddr_publish(struct emu_core *core);

#endif
