#include "tools/debug/core/debugger.h"

#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/points.h"
#include "tools/debug/core/values/convenience.h"

void debugger_release(struct debugger *debugger) {
    while (debugger->points)
        points_delete(debugger, debugger->points);
    convenience_forget_all(debugger);
    sources_free(&debugger->sources);
}

bool debugger_begin_launch(struct debugger *debugger, epu_kernel *kernel) {
    epu_device *device = epu_kernel_device(kernel);
    debugger->scope.debugger = debugger;
    debugger->device = device;
    debugger->kernel = kernel;
    debugger->code = &kernel->program->code;
    debugger->origin.count = 0;
    if (debugger->launches++ == 0)
        debugger->scope.pes = selection_of_all(device->config.n);
    frames_enter(debugger, device->cores,
                 map_arrival(debugger->code, device->cores->state.pc, ISA_NO_INDEX));
    return emu_history_start(&debugger->history, device, debugger->history_budget);
}

void debugger_end_launch(struct debugger *debugger) {
    emu_history_stop(&debugger->history);
}

void debugger_set_budget(struct debugger *debugger, size_t bytes) {
    debugger->history_budget = debugger->history.recording.budget = bytes;
    emu_recording_trim(&debugger->history.recording);
}
