// Turns the tests' compact source text into kernels, and opens a device for each engine.
#include "tests/unit/conformance/harness.h"

#include "asm/asm.h"
#include "emu/machine/device.h"
#include "isa/instruction.h"
#include "isa/program.h"

#include <stdlib.h>
#include <string.h>

const char *const engine_names[ENGINES] = {"fast",     "reference", "interpreter",
                                           "portable", "fast-avx2", "interpreter-avx2"};

epu_config preset(enum target target, unsigned cores) {
    epu_config config;
    cr_assert(epu_config_preset(&config, test_targets[target], NULL));
    config.cores = cores;
    config.max_cycles = 10000000;
    return config;
}

static void record(void *printed, const char *text, size_t length) {
    isa_buffer_append(printed, text, length);
}

void open_machines(struct machines *machines, epu_config config) {
    *machines = (struct machines){0};
    for (unsigned engine = 0; engine < ENGINES; engine++) {
        epu_error error;
        config.engine = (epu_engine)engine;
        machines->devices[engine] = epu_open(&config, &error);
        cr_assert(machines->devices[engine], "%s", error.message);
        // Most code here runs once, and would never be hot enough to reach the translator.
        machines->devices[engine]->runs_before_translation = 0;
        epu_on_print(machines->devices[engine], record, &machines->printed);
    }
}

void close_machines(struct machines *machines) {
    for (unsigned engine = 0; engine < ENGINES; engine++)
        epu_close(machines->devices[engine]);
    isa_buffer_free(&machines->printed);
}

// `mark` is the text that replaces each `>`.
static struct binary assemble_marked(const char *body, const char *mark) {
    struct binary binary = {0};
    struct isa_buffer source = {0};
    isa_buffer_printf(&source, ".kernel conformance\n");
    for (unsigned line = 2; *body; line += *body++ == '|') {
        if (*body == '>') {
            binary.tested_line = line;
            isa_buffer_append(&source, mark, strlen(mark));
        } else {
            isa_buffer_append(&source, *body == '|' ? "\n" : body, 1);
        }
    }
    isa_buffer_printf(&source, "\nhalt\n.endkernel\n");
    struct asm_output output;
    struct asm_input input = {"test.s", source.data, source.size};
    struct asm_options options = {.no_libc = true, .no_warnings = true};
    cr_assert(asm_build(&input, 1, &options, &output), "%s", output.messages.data);
    isa_buffer_append(&binary.bytes, output.binary.data, output.binary.size);
    asm_output_free(&output);
    isa_buffer_free(&source);
    return binary;
}

struct binary assemble_kernel(const char *body) {
    return assemble_marked(body, "");
}

struct launch load_binary(struct machines *machines, unsigned engine, const struct binary *binary) {
    epu_error error;
    epu_program *program =
        epu_load(machines->devices[engine], binary->bytes.data, binary->bytes.size, "test", &error);
    cr_assert(program, "%s", error.message);
    machines->printed.size = 0;
    isa_buffer_append(&machines->printed, "", 0);
    return (struct launch){program, epu_find_kernel(program, NULL, NULL)};
}

epu_error run_binary(struct machines *machines, unsigned engine, const struct binary *binary) {
    epu_kernel *kernel = load_binary(machines, engine, binary).kernel;
    const epu_argument *argument;
    for (size_t i = 0; (argument = epu_kernel_argument(kernel, i)); i++)
        add_output(kernel, argument->name);
    epu_error error = {EPU_OK, ""};
    epu_launch(kernel, &error);
    return error;
}

// The marks become an instruction that no test uses, so the next word is the one under test.
void cover(struct coverage *coverage, const char *body) {
    enum { MARK = 0x600dca5e };
    struct binary binary = assemble_marked(body, "mov s61, 0x600dca5e\n");
    epu_error error;
    struct isa_program *program =
        isa_program_read(binary.bytes.data, binary.bytes.size, "test", &error);
    cr_assert(program, "%s", error.message);
    for (uint32_t i = 1; i < program->code_words; i++) {
        struct isa_instruction tested;
        if (program->code[i - 1] >> 32 != MARK)
            continue;
        cr_assert(isa_decode(program->code[i], ISA_CODE_BASE + i * ISA_WORD_BYTES, &tested));
        coverage->tested[tested.form - isa_forms][tested.suffix] = true;
    }
    isa_program_free(program);
    isa_buffer_free(&binary.bytes);
}
