// Copies the diagnostics, index and stalls out of a session, into memory that the output owns.
#include "asm/common/index.h"

#include <stdlib.h>

struct publisher {
    struct asm_session *session;
    struct isa_pool *pool;
    struct isa_arena texts;
    struct asm_span *files; // for each source, once it has been needed
};

static const char *copy(struct publisher *publisher, const char *text) {
    return isa_arena_text(publisher->pool, &publisher->texts, text);
}

static struct asm_span span_of(struct publisher *publisher, struct asm_location location) {
    const struct asm_source *source = publisher->session->sources.items[location.source];
    struct asm_span *file = &publisher->files[location.source];
    if (source && !file->file)
        *file = (struct asm_span){.file = copy(publisher, source->name),
                                  .path = copy(publisher, source->path)};
    return (struct asm_span){file->file, file->path, location.line, location.column,
                             location.length};
}

static void publish_diagnostics(struct publisher *publisher) {
    const struct asm_session *session = publisher->session;
    struct asm_note *notes = isa_pool_array(publisher->pool, struct asm_note, session->notes.count);
    struct asm_diagnostic *next =
        isa_pool_array(publisher->pool, struct asm_diagnostic, session->messages.count);
    session->output->diagnostics = next;
    session->output->diagnostic_count = session->messages.count;
    ISA_EACH (note, &session->notes)
        notes[note - session->notes.items] = (struct asm_note){
            note->kind, span_of(publisher, note->location), copy(publisher, note->text)};
    ISA_EACH (message, &session->messages)
        *next++ = (struct asm_diagnostic){message->kind, span_of(publisher, message->location),
                                          copy(publisher, message->text),
                                          notes + message->first_note, message->note_count};
}

static void publish_index(struct publisher *publisher) {
    const struct asm_indexer *indexer = publisher->session->indexer;
    struct isa_pool *pool = publisher->pool;
    size_t count = indexer->declarations.count;
    struct asm_definition *definition = isa_pool_array(pool, struct asm_definition, count);
    struct asm_reference *reference =
        isa_pool_array(pool, struct asm_reference, indexer->uses.count);
    struct asm_definition **numbered = isa_pool_array(pool, struct asm_definition *, count + 1);
    publisher->session->output->index =
        (struct asm_index){definition, count, reference, indexer->uses.count};
    // A parent comes before what it holds.
    ISA_EACH (each, &indexer->declarations) {
        *definition = (struct asm_definition){copy(publisher, each->name->text),
                                              each->kind,
                                              span_of(publisher, each->location),
                                              each->last_line,
                                              numbered[each->parent],
                                              each->is_global,
                                              each->is_pasted};
        numbered[each->number] = definition++;
    }
    ISA_EACH (use, &indexer->uses)
        *reference++ = (struct asm_reference){span_of(publisher, use->location),
                                              numbered[use->definition], use->is_pasted};
    isa_pool_release(pool, (void *)numbered);
}

static void publish_stalls(struct publisher *publisher) {
    const struct asm_session *session = publisher->session;
    struct asm_stall *next =
        isa_pool_array(publisher->pool, struct asm_stall, session->stalls.count);
    session->output->stalls = next;
    ISA_EACH (each, &session->stalls)
        *next++ = (struct asm_stall){each->kind, span_of(publisher, each->location), each->cycles,
                                     copy(publisher, each->text)};
    session->output->stall_count = session->stalls.count;
}

static void publish(void *context) {
    struct publisher *publisher = context;
    publisher->files =
        isa_pool_array(publisher->pool, struct asm_span, publisher->session->sources.count);
    publish_diagnostics(publisher);
    publish_stalls(publisher);
    if (publisher->session->indexer)
        publish_index(publisher);
}

bool asm_publish(struct asm_session *session) {
    if (!session->messages.count && !session->indexer && !session->stalls.count)
        return true;
    struct isa_pool *pool = session->output->storage = calloc(1, sizeof *pool);
    return pool && isa_pool_run(pool, publish, &(struct publisher){session, pool, .files = NULL});
}
