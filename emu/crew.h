// Host threads that do a job together with their owner, round after round.
#ifndef EMU_CREW_H
#define EMU_CREW_H

#include "emu/machine/core.h"

#include <pthread.h>
#include <stdatomic.h>

struct emu_crew {
    void (*job)(void *context); // NULL sends the helpers home
    void *context;
    uint32_t helper_count;
    pthread_t helpers[EMU_MAX_CORES];
    atomic_uint rounds_started, jobs_finished;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

// Starts as many of the helpers as the host allows. A crew of {0} has none.
void emu_crew_start(struct emu_crew *crew, uint32_t helpers);
void emu_crew_stop(struct emu_crew *crew);

// Calls the job once on each helper and once here, and returns when all have finished.
void emu_crew_run(struct emu_crew *crew, void (*job)(void *context), void *context);

#endif
