#include "asm/common/session.h"

struct run {
    struct asm_session *session;
    void (*job)(struct asm_session *, void *);
    void *context;
};

static void start(void *context) {
    struct run *run = context;
    struct asm_session *session = run->session;
    isa_push(&session->pool, &session->sources, NULL);
    isa_push(&session->pool, &session->frames, {0});
    isa_push(&session->pool, &session->sites, {0});
    isa_push(&session->pool, &session->origins, {0});
    run->job(session, run->context);
}

void asm_session_run(const struct asm_options *options, struct asm_output *output,
                     void (*job)(struct asm_session *, void *), void *context) {
    struct asm_session session = {.output = output};
    if (options)
        session.options = *options;
    *output = (struct asm_output){0};
    isa_pool_run(&session.pool, start, &(struct run){&session, job, context});
    asm_collect_messages(&session);
    if (session.pool.out_of_memory || session.message_text.failed || output->binary.failed ||
        output->listing.failed || output->map.failed || output->dependencies.failed) {
        isa_buffer_printf(&output->messages, "error: out of memory\n");
        output->errors++;
    }
    if (output->errors)
        isa_buffer_free(&output->binary);
    isa_buffer_free(&session.message_text);
    isa_buffer_free(&session.scratch);
    isa_pool_free(&session.pool);
}

void asm_output_free(struct asm_output *output) {
    isa_buffer_free(&output->binary);
    isa_buffer_free(&output->messages);
    isa_buffer_free(&output->listing);
    isa_buffer_free(&output->map);
    isa_buffer_free(&output->dependencies);
}

uint32_t asm_save_site(struct asm_session *session, struct asm_location location) {
    isa_push(&session->pool, &session->sites, asm_here(session, location));
    return (uint32_t)session->sites.count - 1;
}
