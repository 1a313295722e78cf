#include "tests/unit/asm/assembly.h"

#include <stdlib.h>

// Keeps programs reachable, so that they are not leaks.
static const struct isa_program *keep(const struct isa_program *program) {
    static const struct isa_program *volatile kept[4096];
    static size_t count;
    cr_assert(count < ISA_COUNT(kept));
    return kept[count++] = program;
}

static const struct isa_program *load(const void *bytes, size_t size) {
    epu_error error;
    const struct isa_program *program = isa_program_read(bytes, size, "t.epu", &error);
    cr_assert(program, "%s", error.message);
    return keep(program);
}

static struct asm_output build(const char *source) {
    struct asm_output output;
    bool ok = asm_build(&(struct asm_input){"t.s", source, strlen(source)}, 1,
                        &(struct asm_options){.no_libc = true}, &output);
    cr_assert(ok == (output.binary.size > 0) && ok == !output.errors, "%s", source);
    return output;
}

const struct isa_program *built(const char *source) {
    struct asm_output output = build(source);
    cr_assert(!output.messages.size, "%s\n%s", source, output.messages.data);
    const struct isa_program *program = load(output.binary.data, output.binary.size);
    asm_output_free(&output);
    return program;
}

const struct isa_program *program_in(const char *scratch_file) {
    size_t size;
    const char *bytes = scratch_read(scratch_file, &size);
    return load(bytes, size);
}

const struct isa_symbol *symbol_named(const struct isa_program *program, const char *name) {
    for (size_t i = 0; i < program->symbol_count; i++)
        if (strcmp(program->symbols[i].name, name) == 0)
            return &program->symbols[i];
    cr_assert_fail("no symbol %s", name);
    abort();
}

const char *messages_of(const char *source) {
    struct asm_output output = build(source);
    const char *messages = text_of("%s", output.messages.size ? output.messages.data : "");
    asm_output_free(&output);
    return messages;
}

const char *printed_by(const char *source) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_REFERENCE);
    cr_expect_str_empty(messages_of(source));
    launch_ok(load_source(device, source));
    epu_close(device);
    char *text = (char *)text_of("%s", printed_text());
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = end[1] ? ' ' : '\0';
    return text;
}

bool same_code_and_data(const struct isa_program *a, const struct isa_program *b) {
    return a->code_words == b->code_words &&
           !memcmp(a->code, b->code, a->code_words * ISA_WORD_BYTES) &&
           a->data_bytes == b->data_bytes && !memcmp(a->data, b->data, a->data_bytes) &&
           a->string_bytes == b->string_bytes && !memcmp(a->strings, b->strings, a->string_bytes);
}

void check_equivalents(const struct example *examples, size_t count) {
    for (const struct example *example = examples; example < examples + count; example++) {
        const char *messages = messages_of(example->source);
        cr_expect(!*messages, "%s\n%s", example->source, messages);
        if (!*messages)
            cr_expect(same_code_and_data(built(example->source), built(example->expected)),
                      "%s\nis not\n%s", example->source, example->expected);
    }
}

unsigned occurrences(const char *text, const char *part) {
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void check_diagnostics(const struct example *examples, size_t count, const char *severity) {
    for (const struct example *example = examples; example < examples + count; example++) {
        const char *messages = messages_of(example->source);
        const char *heading = text_of("%.*s", (int)strcspn(messages, "\n"), messages);
        cr_expect(strstr(heading, example->expected) && strstr(heading, severity) &&
                      occurrences(messages, "error: ") + occurrences(messages, "warning: ") == 1,
                  "%.600s\nshould give only %s%s, but gives\n%.1500s", example->source, severity,
                  example->expected, messages);
    }
}
