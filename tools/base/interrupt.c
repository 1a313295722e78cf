#include "tools/base/interrupt.h"

#include <stdatomic.h>

// A signal handler has no other way to be told anything.
static epu_device *_Atomic guarded_device;
static atomic_bool was_interrupted;

static void on_interrupt(int signal) {
    (void)signal;
    was_interrupted = true;
    epu_device *device = guarded_device;
    if (device)
        epu_interrupt(device);
}

void interrupt_guard_begin(struct interrupt_guard *guard, epu_device *device) {
    sigaction(SIGINT, NULL, &guard->previous);
    epu_device *none = NULL;
    guard->installed = guard->previous.sa_handler == SIG_DFL &&
                       atomic_compare_exchange_strong(&guarded_device, &none, device);
    if (guard->installed)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
                  NULL);
}

bool interrupt_has_come(void) {
    return was_interrupted;
}

bool interrupt_guard_end(struct interrupt_guard *guard, epu_error *error) {
    if (!guard->installed)
        return true;
    sigaction(SIGINT, &guard->previous, NULL);
    guarded_device = NULL;
    if (!atomic_exchange(&was_interrupted, false))
        return true;
    if (error)
        *error = (epu_error){.status = EPU_INTERRUPTED, .message = "interrupted"};
    return false;
}
