#include "emu/crew.h"

#include <sched.h>

// Waking a thread takes as long as a short round, so a waiter first polls for about a millisecond.
enum { POLLS = 4096 };

static void await(struct emu_crew *crew, const atomic_uint *counter, unsigned value) {
    for (unsigned poll = 0; poll < POLLS; poll++) {
        if (atomic_load(counter) == value)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&crew->lock);
    while (atomic_load(counter) != value)
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

static void advance(struct emu_crew *crew, atomic_uint *counter) {
    pthread_mutex_lock(&crew->lock);
    atomic_fetch_add(counter, 1);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static void *help(void *argument) {
    struct emu_crew *crew = argument;
    for (unsigned round = 1;; round++) {
        await(crew, &crew->rounds_started, round);
        if (!crew->job)
            return NULL;
        crew->job(crew->context);
        advance(crew, &crew->jobs_finished);
    }
}

void emu_crew_start(struct emu_crew *crew, uint32_t helpers) {
    *crew =
        (struct emu_crew){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    while (crew->helper_count < helpers &&
           pthread_create(&crew->helpers[crew->helper_count], NULL, help, crew) == 0)
        crew->helper_count++;
}

void emu_crew_stop(struct emu_crew *crew) {
    if (crew->helper_count == 0)
        return;
    crew->job = NULL;
    advance(crew, &crew->rounds_started);
    while (crew->helper_count)
        pthread_join(crew->helpers[--crew->helper_count], NULL);
}

void emu_crew_run(struct emu_crew *crew, void (*job)(void *context), void *context) {
    if (crew->helper_count == 0) {
        job(context);
        return;
    }
    crew->job = job;
    crew->context = context;
    atomic_store(&crew->jobs_finished, 0);
    advance(crew, &crew->rounds_started);
    job(context);
    await(crew, &crew->jobs_finished, crew->helper_count);
}
