#include "asm/common/session.h"

#include "isa/elf/object.h"

#include "asm/common/index.h"
#include "isa/support/locale.h"

#include <stdlib.h>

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

static void conclude(void *context) {
    struct asm_session *session = context;
    asm_write_messages(session);
    if (session->indexer)
        asm_index_finish(session);
    if (!asm_publish(session))
        isa_pool_exhausted(&session->pool);
}

static void report_no_memory(struct asm_output *output) {
    static const struct asm_diagnostic diagnostic = {ASM_ERROR, .text = "out of memory"};
    isa_buffer_printf(&output->messages, "error: %s\n", diagnostic.text);
    output->errors++;
    output->diagnostics = &diagnostic;
    output->diagnostic_count = 1;
    output->index = (struct asm_index){0};
}

void asm_session_run(const struct asm_options *options, struct asm_output *output,
                     void (*job)(struct asm_session *, void *), void *context) {
    ISA_USE_C_LOCALE;
    struct asm_session session = {.output = output};
    if (options)
        session.options = *options;
    if (!session.options.provider)
        session.options.provider = &asm_disk;
    *output = (struct asm_output){0};
    isa_pool_run(&session.pool, start, &(struct run){&session, job, context});
    isa_pool_run(&session.pool, conclude, &session);
    if (session.pool.out_of_memory || output->messages.failed || output->binary.failed ||
        output->listing.failed || output->map.failed || output->dependencies.failed)
        report_no_memory(output);
    if (output->errors)
        isa_buffer_free(&output->binary);
    isa_buffer_free(&session.scratch);
    isa_pool_free(&session.pool);
}

void asm_output_free(struct asm_output *output) {
    isa_buffer_free(&output->binary);
    isa_buffer_free(&output->messages);
    isa_buffer_free(&output->listing);
    isa_buffer_free(&output->map);
    isa_buffer_free(&output->dependencies);
    if (output->storage)
        isa_pool_free(output->storage);
    free(output->storage);
    *output = (struct asm_output){.errors = output->errors, .warnings = output->warnings};
}

uint32_t asm_save_site(struct asm_session *session, struct asm_location location) {
    isa_push(&session->pool, &session->sites, asm_here(session, location));
    return (uint32_t)session->sites.count - 1;
}

uint32_t asm_section_limit(const struct asm_session *session, size_t section) {
    const struct isa_machine *machine = session->options.machine;
    if (section < ISA_SECTION_LRM)
        return isa_section_limit(section);
    return machine && machine->lrm_bytes > ISA_LRM_BYTES ? machine->lrm_bytes : ISA_LRM_BYTES;
}
