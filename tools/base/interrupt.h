// Turns Ctrl-C into epu_interrupt for the length of a launch, or only notes it if there is no
// device.
#ifndef TOOLS_BASE_INTERRUPT_H
#define TOOLS_BASE_INTERRUPT_H

#include <epu.h>

#include <signal.h>

struct interrupt_guard {
    struct sigaction previous;
    bool installed;
};

// Does nothing if the program handles or ignores SIGINT itself, or another launch has the guard.
void interrupt_guard_begin(struct interrupt_guard *guard, epu_device *device);
bool interrupt_has_come(void);
// Fails if Ctrl-C came, even too late to stop the launch.
bool interrupt_guard_end(struct interrupt_guard *guard, epu_error *error);

#endif
