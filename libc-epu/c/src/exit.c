// Ending a program.
#include <epu/base.h>
#include <stdlib.h>

enum { MOST_HANDLERS = 64 };

struct handler {
    void (*function)(void *);
    void *argument;
} __epu_handlers[MOST_HANDLERS];
int __epu_handler_count;

// Set only by a program that has handlers, so that no other needs a call through a pointer.
void (*__epu_run_handlers)(void);

static void run_all_handlers(void) {
    while (__epu_handler_count > 0) {
        struct handler last = __epu_handlers[--__epu_handler_count];
        last.function(last.argument);
    }
}

void *__dso_handle;

int __cxa_atexit(void (*function)(void *), void *argument, void *library) {
    (void)library;
    if (__epu_handler_count == MOST_HANDLERS)
        return -1;
    __epu_handlers[__epu_handler_count++] = (struct handler){function, argument};
    __epu_run_handlers = run_all_handlers;
    return 0;
}

static void call_plain(void *function) {
    ((void (*)(void))function)();
}

int atexit(void (*function)(void)) {
    return __cxa_atexit(call_plain, (void *)function, NULL);
}

void _Exit(int status) {
    __asm__ volatile("assert.eq %0, 0, \"the program ended with a status other than 0\""
                     :
                     : "r"(status));
    __asm__ volatile("halt" : : : "memory");
    __builtin_unreachable();
}

void exit(int status) {
    if (__epu_run_handlers)
        __epu_run_handlers();
    _Exit(status);
}

void abort(void) {
    epu_assert(false, "abort was called");
    __builtin_unreachable();
}
