// asm_build: sorts the inputs into sources, objects and archives, and takes them to one ELF file.
#include "asm/assemble/assemble.h"
#include "asm/common/index.h"
#include "asm/link/link.h"
#include "asm/print/listing.h"

#include <elf.h>
#include <string.h>

struct build {
    const struct asm_input *inputs;
    size_t count;
};

static void find_libc(struct asm_session *session) {
    if (session->options.no_libc)
        return;
    if (session->options.prefix)
        isa_buffer_printf(&session->scratch, "%s", session->options.prefix);
    else
        asm_default_prefix(&session->scratch);
    const char *prefix = asm_intern_buffer(session, &session->scratch)->text;
    session->libc_includes = asm_intern_format(session, "%s/share/epu/include", prefix)->text;
    session->libc_archive = asm_intern_format(session, "%s/lib/libc-epu.a", prefix)->text;
}

static bool is_elf(const char *bytes, size_t size) {
    return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

// Such a file is left for the assembler to stream.
static bool is_large_source(struct asm_session *session, const char *path) {
    char head[8];
    FILE **stream = asm_stream_text(session, path);
    if (!stream)
        return false;
    size_t size = fread(head, 1, sizeof head, *stream);
    asm_close_stream(stream);
    return !is_elf(head, size) && !asm_is_archive(head, size);
}

static void add_input(struct asm_linker *linker, const struct asm_input *input) {
    struct asm_session *session = linker->session;
    const char *bytes = input->bytes;
    size_t size = input->size;
    epu_error error;
    if (!bytes) {
        if ((session->options.no_sources || !is_large_source(session, input->name)) &&
            !asm_read_file(session, input->name, &bytes, &size, &error))
            asm_fatal(session, ASM_NOWHERE, "%s", error.message);
        asm_depend(session, input->name);
    }
    bool is_archive = bytes && asm_is_archive(bytes, size),
         is_object = bytes && is_elf(bytes, size);
    if (session->options.object_only && (is_archive || is_object))
        asm_fatal(session, ASM_NOWHERE, "%s: this is not source text", input->name);
    if (is_archive) {
        isa_push(&session->pool, &linker->archives, {input->name, bytes, size, false});
    } else if (is_object || session->options.no_sources) {
        isa_push(&session->pool, &linker->objects,
                 asm_read_object(session, input->name, bytes, size));
    } else {
        uint16_t index = asm_source_add(session, input->name, input->name);
        struct asm_source *source = session->sources.items[index];
        if (bytes && !asm_load_source(session, source, bytes, size, &error))
            asm_fatal(session, ASM_NOWHERE, "%s", error.message);
        isa_push(&session->pool, &linker->objects, asm_assemble(session, index));
    }
}

static void run(struct asm_session *session, void *context) {
    const struct build *build = context;
    struct asm_linker linker = {.session = session};
    if (session->options.want_index)
        session->indexer = isa_pool_array(&session->pool, struct asm_indexer, 1);
    find_libc(session);
    asm_define_keywords(session);
    for (size_t i = 0; i < build->count; i++)
        add_input(&linker, &build->inputs[i]);
    if (session->options.object_only && linker.objects.count != 1)
        asm_fatal(session, ASM_NOWHERE, "an object is made from one source file");
    if (session->libc_archive)
        isa_push(&session->pool, &linker.archives, {session->libc_archive, .is_libc = true});
    struct isa_object *result =
        session->options.object_only ? linker.objects.items[0] : asm_link(&linker);
    if (!session->faults && result->linked && !result->kernels.count &&
        session->options.want_kernel)
        asm_warning_at(session, asm_here(session, ASM_NOWHERE),
                       "there is no .kernel, so the binary has nothing to run");
    if (session->faults)
        return;
    if (session->options.want_map && result->linked)
        asm_write_map(&linker, &session->output->map);
    if (session->options.want_listing)
        asm_write_listing(session, result, &session->output->listing);
    if (session->options.want_stalls)
        asm_find_stalls(session, result);
    isa_bytes file = isa_object_write(&session->pool, result);
    isa_clear(&session->pool, &result->lines);
    isa_clear(&session->pool, &isa_object_text(result)->bytes);
    isa_buffer_append(&session->output->binary, file.items, file.count);
}

bool asm_build(const struct asm_input *inputs, size_t count, const struct asm_options *options,
               struct asm_output *output) {
    asm_session_run(options, output, run, &(struct build){inputs, count});
    return output->errors == 0;
}
