// Ctrl-C for launches from Python. Python's own handler only sets a flag, which nobody looks at
// while a kernel runs. So for as long as any launch runs, ours stands in front of it: it interrupts
// every running launch and passes the signal on, and KeyboardInterrupt follows as usual.
//
// A signal handler can be told nothing except through globals.
#include "emu/inspect.h"
#include "tools/python/bridge/session.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

struct running {
    epu_device *device;
    struct running *_Atomic next;
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER; // for changes; the handler only reads
static struct running *_Atomic launches;
static atomic_int handlers_at_work;
static struct sigaction displaced;

static void on_interrupt(int signal) {
    handlers_at_work++;
    for (struct running *each = launches; each; each = each->next)
        epu_interrupt(each->device);
    handlers_at_work--;
    displaced.sa_handler(signal);
}

// A program that ignores the signal, dies of it or has a handler of another kind is left alone.
static void stand_in_front(void) {
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_IGN ||
        action.sa_handler == SIG_DFL || action.sa_handler == on_interrupt)
        return;
    displaced = action;
    action.sa_handler = on_interrupt;
    sigaction(SIGINT, &action, NULL);
}

// Python may have put in another handler meanwhile.
static void step_aside(void) {
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler == on_interrupt)
        sigaction(SIGINT, &displaced, NULL);
}

static void enlist(struct running *launch) {
    pthread_mutex_lock(&list_lock);
    launch->next = launches;
    launches = launch;
    stand_in_front();
    pthread_mutex_unlock(&list_lock);
}

static void delist(struct running *launch) {
    pthread_mutex_lock(&list_lock);
    struct running *_Atomic *link = &launches;
    while (*link != launch)
        link = &(*link)->next;
    *link = launch->next;
    if (!launches)
        step_aside();
    pthread_mutex_unlock(&list_lock);
    while (handlers_at_work)
        sched_yield();
}

bool epu_session_launch(epu_session *session, epu_kernel *kernel, epu_error *error) {
    epu_host *host = session->host;
    if (host->options.debug) // the debugger has its own use for Ctrl-C
        return epu_host_launch(host, kernel, error);
    struct running launch = {host->device, NULL};
    host->device->interrupted = false; // one that came too late was not meant for this launch
    enlist(&launch);
    bool launched = epu_host_launch(host, kernel, error);
    delist(&launch);
    return launched;
}
