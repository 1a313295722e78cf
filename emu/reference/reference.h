// The reference engine: each instruction's effect, one PE and one element at a time, written to be
// read beside the manual. The fast engine falls back on it, and it alone raises memory traps.
#ifndef EMU_REFERENCE_REFERENCE_H
#define EMU_REFERENCE_REFERENCE_H

#include "emu/footprint.h"

emu_handler_chooser emu_reference_handler;

emu_handler emu_reference_access, emu_reference_mac;

// Each checks `bytes` of elements of `size`, and traps if they cannot be touched.
bool emu_check_lrm(struct emu_core *core, int32_t pe, uint32_t address, uint64_t bytes,
                   uint32_t size);
bool emu_check_ocm(struct emu_core *core, int32_t pe, uint32_t address, uint64_t bytes,
                   uint32_t size, bool writes);

// Reads an integer element, and extends it to 32 bits.
uint32_t emu_load_element(const uint8_t *bytes, enum isa_element element);

// Element k of a run, extended by its type. It must lie within its memory.
uint32_t emu_mac_element(const struct emu_core *core, const struct isa_mac_run *run, uint32_t pe,
                         uint32_t k);

#endif
