// The one header through which the tools look inside a machine. Programs that only run kernels
// need epu.h alone. The engines are not to be seen from here.
#ifndef EMU_INSPECT_H
#define EMU_INSPECT_H

// What a machine holds: its cores, buffers and decoded code.
#include "emu/api/program.h"
#include "emu/api/tensor.h"
#include "emu/fast/engines.h"
#include "emu/machine/code.h"
#include "emu/machine/core.h"
#include "emu/machine/ddr.h"
#include "emu/machine/device.h"

// Running it a piece at a time, forwards and backwards.
#include "emu/history/history.h"
#include "emu/launch.h"
#include "emu/machine/step.h"

// Watching it run: each instruction, the memory that it touches, and the checker's findings.
#include "emu/check/check.h"
#include "emu/footprint.h"
#include "emu/observer.h"

#endif
