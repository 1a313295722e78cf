// Source text. What assembles must load, and must disassemble to source for the same code and data.
#include "asm/asm.h"
#include "isa/program.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { ROUND_TRIP_BYTES = 16384 };

static bool build(const void *text, size_t size, bool with_reports, struct asm_output *output) {
    struct asm_options options = {
        .include_folders = (const char *[]){"root/libc-epu/include", NULL},
        .no_libc = true,
        .want_listing = with_reports,
        .want_map = with_reports,
        .want_index = with_reports,
    };
    struct asm_input input = {"fuzz.s", size ? text : "", size};
    bool built = asm_build(&input, 1, &options, output);
    fuzz_require(built || (output->messages.size && !output->binary.size),
                 "a failure has no message, or leaves a binary");
    return built;
}

static struct isa_program *load(const struct isa_buffer *binary) {
    epu_error error;
    struct isa_program *program = isa_program_read(binary->data, binary->size, "fuzz", &error);
    fuzz_require(program, "the assembler's output does not load: %s", error.message);
    return program;
}

static bool same(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

static void round_trip(const struct isa_buffer *binary) {
    struct isa_buffer text = {0};
    epu_error error;
    struct asm_output again;
    fuzz_require(asm_disassemble(binary->data, binary->size, "fuzz", &text, &error), "%s",
                 error.message);
    fuzz_require(build(text.data, text.size, false, &again),
                 "the disassembly does not assemble:\n%s%s", again.messages.data, text.data);
    struct isa_program *a = load(binary), *b = load(&again.binary);
    fuzz_require(same(a->code, a->code_words * 8, b->code, b->code_words * 8) &&
                     same(a->data, a->data_bytes, b->data, b->data_bytes),
                 "the disassembly assembles to something else:\n%s", text.data);
    isa_program_free(a);
    isa_program_free(b);
    asm_output_free(&again);
    isa_buffer_free(&text);
}

static void run(const uint8_t *bytes, size_t size) {
    struct asm_output output;
    if (build(bytes, size, size % 2, &output) && output.binary.size < ROUND_TRIP_BYTES)
        round_trip(&output.binary);
    asm_output_free(&output);
}

const struct fuzz_target fuzz_assembly = {"assembly", run, fuzz_mutate_text};
