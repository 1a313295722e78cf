#include "tools/debug/dap/link.h"

#include "emu/inspect.h"
#include "isa/support/seconds.h"
#include "tools/debug/dap/capture.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    STREAMS = 2,
    TICK_MILLISECONDS = 100,
    // After a client has said its last, each of its earlier requests gets this long.
    GRACE_FOR_A_MOVE_SECONDS = 3,
    GRACE_FOR_OTHERS_SECONDS = 60,
    MOST_QUEUED_BYTES = 4 * MESSAGE_MAX_BYTES,
    MOST_COLLECTED_BYTES = 1 << 20,
};

struct link {
    int output, closing; // the second tells the thread to end
    void (*on_desertion)(void);
    struct message_reader reader;
    pthread_t thread;

    pthread_mutex_t lock; // over all the rest
    pthread_cond_t changed;
    json_t *queue;
    size_t bytes_since_empty;
    json_int_t sent;
    bool input_has_ended, is_winding_up, is_deserted, is_broken, has_told_of_run;
    double since; // the request, the activity or the winding up began
    epu_error error;
    epu_device *device;
    enum activity activity;
    struct capture captures[STREAMS];
    bool collects;
    struct isa_buffer collected;
};

// ---- Sending. The lock is held from here to "The adapter's side".

static void desert(struct link *link) {
    if (!link->is_deserted && link->on_desertion)
        link->on_desertion();
    link->is_deserted = true;
    if (link->device)
        epu_interrupt(link->device);
    pthread_cond_signal(&link->changed);
}

static void send_message(struct link *link, json_t *message, json_t *body) {
    member_set(message, "seq", json_integer(++link->sent));
    if (body)
        member_set(message, "body", body);
    if (!message_write(link->output, message))
        desert(link);
}

static void send_event(struct link *link, const char *event, json_t *body) {
    send_message(link, json_pack("{ss ss}", "type", "event", "event", event), body);
}

static void send_output(struct link *link, const char *category, json_t *text) {
    send_event(link, "output", json_pack("{ss so}", "category", category, "output", text));
}

static void send_response(struct link *link, const json_t *request, json_t *body,
                          const char *failure) {
    json_t *response = json_pack("{ss sI ss sb}", "type", "response", "request_seq",
                                 (json_int_t)member_integer(request, "seq", 0), "command",
                                 member_text(request, "command"), "success", !failure);
    if (failure)
        member_set(response, "message", json_text(failure));
    send_message(link, response, body);
}

// Text that is too long to keep back is sent after all.
static void pass_on_text(struct link *link) {
    static const char *const categories[STREAMS] = {"stdout", "stderr"};
    for (size_t i = 0; i < STREAMS; i++) {
        struct isa_buffer own = {0}, *text = link->collects ? &link->collected : &own;
        capture_read(&link->captures[i], text);
        if (text->size > (link->collects ? MOST_COLLECTED_BYTES : 0)) {
            send_output(link, categories[i], json_stringn(text->data, text->size));
            text->size = 0;
        }
        isa_buffer_free(&own);
    }
}

// ---- Requests that cannot wait

static bool asks(const json_t *request, const char *command) {
    return strcmp(member_text(request, "command"), command) == 0;
}

static bool ends_session(const json_t *request) {
    return asks(request, "disconnect") || asks(request, "terminate");
}

static bool is_urgent(const json_t *request, bool changes_too) {
    const char *command = member_text(request, "command");
    return asks(request, "pause") ||
           (changes_too && strncmp(command, "set", 3) == 0 && strstr(command, "Breakpoints"));
}

static void start_grace(struct link *link) {
    if (!link->is_winding_up)
        link->since = isa_seconds(CLOCK_MONOTONIC);
    link->is_winding_up = true;
}

// The end of the session gives the requests in front of it some time.
static void weigh_request(struct link *link, size_t index) {
    const json_t *request = json_array_get(link->queue, index);
    if (asks(request, "disconnect"))
        start_grace(link);
    if (link->activity != ACTIVITY_ANSWERING &&
        (is_urgent(request, link->activity == ACTIVITY_CONTINUING) ||
         (ends_session(request) && (index == 0 || asks(request, "terminate")))))
        epu_interrupt(link->device);
}

void link_list_threads(const struct link *link, json_t *threads) {
    uint32_t cores = link->device ? epu_device_config(link->device)->cores : 0;
    for (uint32_t i = 0; i < cores; i++)
        json_array_append_new(
            threads, json_pack("{si so}", "id", (int)i + 1, "name", json_format("core %u", i)));
}

// A client asks for the threads before it can pause one.
static void receive(struct link *link, json_t *message) {
    if (strcmp(member_text(message, "type"), "request") != 0) {
        send_output(link, "important", json_string("A message is not a request.\n"));
    } else if (link->activity != ACTIVITY_ANSWERING && asks(message, "threads")) {
        json_t *threads = json_array();
        link_list_threads(link, threads);
        send_response(link, message, json_pack("{so}", "threads", threads), NULL);
    } else if (json_array_append(link->queue, message) == 0) {
        weigh_request(link, json_array_size(link->queue) - 1);
    }
    json_decref(message);
}

// ---- The thread

static void take_input(struct link *link, bool has_more) {
    json_t *message;
    enum message_result result;
    size_t first = link->reader.used;
    while (!link->is_broken &&
           (result = message_take(&link->reader, &message, &link->error)) != MESSAGE_INCOMPLETE) {
        if (result == MESSAGE_READY)
            receive(link, message);
        else
            send_output(link, "important", json_format("error: %s\n", link->error.message));
        link->is_broken = result == MESSAGE_BROKEN;
    }
    link->bytes_since_empty += link->reader.used - first;
    if ((link->input_has_ended = !has_more || link->is_broken))
        start_grace(link);
    pthread_cond_signal(&link->changed);
}

static bool wants_input(struct link *link) {
    if (!json_array_size(link->queue))
        link->bytes_since_empty = 0;
    return !link->input_has_ended && link->bytes_since_empty < MOST_QUEUED_BYTES;
}

// Only a client that takes the kernel to be running offers to pause it.
static void heed_time(struct link *link) {
    double seconds = isa_seconds(CLOCK_MONOTONIC) - link->since;
    if (link->activity == ACTIVITY_COMMANDING && !link->has_told_of_run && seconds > 1) {
        link->has_told_of_run = true;
        send_event(link, "continued",
                   json_pack("{si sb}", "threadId", 1, "allThreadsContinued", true));
    }
    if (link->is_winding_up && seconds > (double)GRACE_FOR_OTHERS_SECONDS)
        desert(link);
    else if (link->is_winding_up && link->activity != ACTIVITY_ANSWERING &&
             seconds > (double)GRACE_FOR_A_MOVE_SECONDS)
        epu_interrupt(link->device);
}

static void *listen_to_all(void *context) {
    enum { INPUT, OUTPUT, CLOSING };
    struct link *link = context;
    pthread_mutex_lock(&link->lock);
    for (bool is_closing = false; !is_closing;) {
        struct pollfd files[] = {[INPUT] = {wants_input(link) ? link->reader.file : -1, POLLIN, 0},
                                 [OUTPUT] = {link->is_deserted ? -1 : link->output, 0, 0},
                                 [CLOSING] = {link->closing, POLLIN, 0},
                                 {link->captures[0].pipe, POLLIN, 0},
                                 {link->captures[1].pipe, POLLIN, 0}};
        pthread_mutex_unlock(&link->lock);
        poll(files, ISA_COUNT(files), TICK_MILLISECONDS);
        bool has_more = files[INPUT].revents && message_fill(&link->reader);
        pthread_mutex_lock(&link->lock);
        if (files[INPUT].revents)
            take_input(link, has_more);
        if (files[OUTPUT].revents)
            desert(link);
        heed_time(link);
        pass_on_text(link);
        is_closing = files[CLOSING].revents;
    }
    pthread_mutex_unlock(&link->lock);
    return NULL;
}

// ---- The adapter's side

static void free_link(struct link *link) {
    for (size_t i = 0; i < STREAMS; i++)
        capture_end(&link->captures[i]);
    if (link->closing >= 0)
        close(link->closing);
    message_reader_free(&link->reader);
    isa_buffer_free(&link->collected);
    json_decref(link->queue);
    free(link);
}

struct link *link_open(int input, int output, void (*on_desertion)(void), epu_error *error) {
    struct link *link = malloc(sizeof *link);
    if (!link) {
        isa_error_set(error, "out of memory");
        return NULL;
    }
    *link = (struct link){output,
                          eventfd(0, EFD_CLOEXEC),
                          on_desertion,
                          {.file = input},
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .queue = json_array()};
    fflush(stdout);
    bool is_ready = capture_begin(&link->captures[0], STDOUT_FILENO);
    is_ready &= capture_begin(&link->captures[1], STDERR_FILENO);
    if (is_ready && link->closing >= 0 && link->queue &&
        (errno = pthread_create(&link->thread, NULL, listen_to_all, link)) == 0)
        return link;
    isa_error_set(error, "cannot start: %s", strerror(errno));
    free_link(link);
    return NULL;
}

bool link_close(struct link *link, epu_error *error) {
    fflush(stdout);
    eventfd_write(link->closing, 1);
    pthread_join(link->thread, NULL);
    bool is_sound = !link->is_broken || isa_fail(error, "%s", link->error.message);
    free_link(link);
    return is_sound;
}

static json_t *take_request(struct link *link, size_t index) {
    json_t *request = json_incref(json_array_get(link->queue, index));
    json_array_remove(link->queue, index);
    link->since = isa_seconds(CLOCK_MONOTONIC);
    return request;
}

json_t *link_next(struct link *link) {
    pthread_mutex_lock(&link->lock);
    while (!json_array_size(link->queue) && !link->input_has_ended && !link->is_deserted)
        pthread_cond_wait(&link->changed, &link->lock);
    json_t *request = link->is_deserted ? NULL : take_request(link, 0);
    pthread_mutex_unlock(&link->lock);
    return request;
}

json_t *link_next_urgent(struct link *link, bool changes_too) {
    json_t *request = NULL;
    pthread_mutex_lock(&link->lock);
    for (size_t i = 0; i < json_array_size(link->queue) && !request; i++)
        if (is_urgent(json_array_get(link->queue, i), changes_too))
            request = take_request(link, i);
    pthread_mutex_unlock(&link->lock);
    return request;
}

void link_set_device(struct link *link, epu_device *device) {
    pthread_mutex_lock(&link->lock);
    link->device = device;
    pthread_mutex_unlock(&link->lock);
}

bool link_is_ending(struct link *link) {
    pthread_mutex_lock(&link->lock);
    bool is_ending = link->is_deserted || ends_session(json_array_get(link->queue, 0));
    pthread_mutex_unlock(&link->lock);
    return is_ending;
}

bool link_set_activity(struct link *link, enum activity activity) {
    pthread_mutex_lock(&link->lock);
    bool has_told = link->has_told_of_run;
    link->has_told_of_run = false;
    link->activity = activity;
    link->since = isa_seconds(CLOCK_MONOTONIC);
    atomic_store(&link->device->interrupted, link->is_deserted);
    for (size_t i = 0; i < json_array_size(link->queue); i++)
        weigh_request(link, i);
    pthread_mutex_unlock(&link->lock);
    return has_told;
}

// The thread must be free to empty the pipe while the stream is flushed.
static void lock_after_text(struct link *link) {
    fflush(stdout);
    pthread_mutex_lock(&link->lock);
    pass_on_text(link);
}

void link_send_event(struct link *link, const char *event, json_t *body) {
    lock_after_text(link);
    send_event(link, event, body);
    pthread_mutex_unlock(&link->lock);
}

void link_respond(struct link *link, const json_t *request, json_t *body, const char *failure) {
    lock_after_text(link);
    send_response(link, request, body, failure);
    pthread_mutex_unlock(&link->lock);
}

void link_collect(struct link *link) {
    lock_after_text(link);
    link->collects = true;
    pthread_mutex_unlock(&link->lock);
}

json_t *link_collected(struct link *link) {
    lock_after_text(link);
    struct isa_buffer *text = &link->collected;
    size_t length = text->size - (text->size && text->data[text->size - 1] == '\n');
    json_t *string = json_stringn(length ? text->data : "", length);
    isa_buffer_free(text);
    link->collects = false;
    pthread_mutex_unlock(&link->lock);
    return string;
}
