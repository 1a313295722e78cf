// The line to the client. A thread of its own reads requests into a queue, so that one can stop a
// running kernel, and passes on whatever the process prints.
#ifndef TOOLS_DEBUG_DAP_LINK_H
#define TOOLS_DEBUG_DAP_LINK_H

#include "tools/protocol/messages.h"

#include <epu.h>

struct link;

// What the adapter is doing, which decides the requests that interrupt it.
enum activity {
    ACTIVITY_ANSWERING,
    ACTIVITY_MOVING,     // `pause` and the end of the session do
    ACTIVITY_COMMANDING, // the same; the client is told that the kernel runs if it takes a while
    ACTIVITY_CONTINUING, // so do changes to breakpoints, since it can go on afterwards
};

struct link *link_open(int input, int output, void (*on_desertion)(void), epu_error *error);
// False if the input was broken.
bool link_close(struct link *link, epu_error *error);

// Waits for the next request. NULL when there will be no more.
json_t *link_next(struct link *link);
// The first waiting `pause` or, if `changes_too`, change to breakpoints. Else NULL.
json_t *link_next_urgent(struct link *link, bool changes_too);

// `device` may be NULL.
void link_set_device(struct link *link, epu_device *device);
// Also takes back an interrupt that has been served. True if the client has been told meanwhile
// that the kernel runs.
bool link_set_activity(struct link *link, enum activity activity);
// Whether the next request ends the session.
bool link_is_ending(struct link *link);
// Appends the device's cores, as `threads` lists them.
void link_list_threads(const struct link *link, json_t *threads);

// These take over `body`, which may be NULL. What has been printed so far is sent first.
void link_send_event(struct link *link, const char *event, json_t *body);
// `failure` is NULL for success.
void link_respond(struct link *link, const json_t *request, json_t *body, const char *failure);

// Between these two, what is printed is kept back, and the second returns it.
void link_collect(struct link *link);
json_t *link_collected(struct link *link);

#endif
