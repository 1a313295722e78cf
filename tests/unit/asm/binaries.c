// What binaries carry, their disassembly, and what damaged ones get.
#include "isa/instruction.h"
#include "tests/unit/asm/assembly.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>

#define RICH                                                                                       \
    ".macro twice x\n.vreg t\nadd t, x, x\nmov x, t\n.endm\n"                                      \
    ".macro four y\ntwice y\ntwice y\n.endm\n"                                                     \
    ".data\n.byte 1, 2, 3\nodd: .zero 41\ntable: .word f, buffer + 4, (buffer >> 1) + 1\n.ascii "  \
    "\"end\"\n.text\n"                                                                             \
    ".lrm shared, 3\n.ocm buffer, 100, 64\n"                                                       \
    ".kernel k\n.in image, u8[H, s1, 3]\n.param gain, fx24 = -0.3\n.param e, f32 = 1e-40\n.param " \
    "h, f16 = -0.1\n"                                                                              \
    ".param u, u32 = 4000000000\n.out done, fx16[H]\n.lrm own, 16, 256\n.vreg a[2]\n"              \
    "mov a[1], %pe\nfour a[1]\nloop H\nbr.eq H, 0, out\nendloop\nout: call f\nst.u8 lrm[own + "    \
    "1], a[1]\n"                                                                                   \
    "mov s7, buffer - table\nprint \"a \\\"%d\\\", \\x80\\n\", s7\ndma.in ocm[buffer], image[0], " \
    "H\nhalt\n.endkernel\n"                                                                        \
    ".func f\nout: br.eq s7, 0, out\nret\n.endfunc\n.kernel second\n.lrm own, 4\nout: br "         \
    "out\n.endkernel\n"

static struct isa_buffer binary_of(const char *source, bool object_only) {
    struct asm_output output;
    struct asm_options options = {.no_libc = true, .object_only = object_only};
    cr_assert(asm_build(&(struct asm_input){"t.s", source, strlen(source)}, 1, &options, &output),
              "%s", output.messages.data);
    struct isa_buffer binary = output.binary;
    output.binary = (struct isa_buffer){0};
    asm_output_free(&output);
    return binary;
}

static const char *disassembly_of(const char *source, bool object_only) {
    struct isa_buffer binary = binary_of(source, object_only), text = {0};
    epu_error error;
    cr_assert(asm_disassemble(binary.data, binary.size, "t", &text, &error), "%s", error.message);
    const char *result = text_of("%s", text.data);
    isa_buffer_free(&binary);
    isa_buffer_free(&text);
    return result;
}

Test(binaries, carry_lines_expansions_names_and_references) {
    const struct isa_program *program = built(RICH);
    uint32_t second_add = ISA_CODE_BASE + 3 * ISA_WORD_BYTES;
    const struct isa_line *line = isa_program_line(program, second_add);
    cr_assert(line && line->line == 3 && strcmp(line->file, "t.s") == 0);
    const struct isa_expansion *inner = &program->expansions[line->expansion],
                               *outer = &program->expansions[inner->parent];
    cr_expect(!strcmp(inner->macro, "twice") && inner->line == 8 && !strcmp(outer->macro, "four") &&
              outer->parent == ISA_NO_INDEX);
    cr_expect_eq(isa_program_line(program, second_add + 2 * ISA_WORD_BYTES)->expansion,
                 ISA_NO_INDEX);
    cr_expect_null(
        isa_program_line(program, ISA_CODE_BASE + (uint32_t)program->code_words * ISA_WORD_BYTES));
    cr_expect_null(isa_program_line(program, 0));
    const char *names = "";
    for (const struct isa_register_name *name = program->register_names;
         name < program->register_names + program->register_name_count; name++)
        if (name->start <= second_add && second_add < name->end && name->reg >= ISA_V0)
            names = text_of("%s %s=v%d", names, name->name, name->reg - ISA_V0);
    cr_expect_str_eq(names, " a[0]=v0 a[1]=v1 y=v1 x=v1 t=v2");
    cr_assert_eq(program->reference_count, 3);
    cr_expect_str_eq(program->symbols[program->references[0].symbol].name, "own");
    cr_expect(program->references[1].symbol == ISA_NO_INDEX && program->references[1].operand == 1);
    cr_expect_str_eq(program->symbols[program->references[2].symbol].name, "buffer");
    cr_expect_eq(symbol_named(program, "odd")->size, 41);
    cr_expect_eq(symbol_named(program, "f")->size, 2 * ISA_WORD_BYTES);
}

Test(binaries, disassemble_to_the_same_program) {
    const char *text = disassembly_of(RICH, false);
    const struct isa_program *before = built(RICH), *after = built(text);
    cr_assert(same_code_and_data(before, after), "%s", text);
    cr_assert(after->kernel_count == 2 && after->ocm_bytes == before->ocm_bytes, "%s", text);
    cr_assert_eq(after->kernels->argument_count, before->kernels->argument_count);
    for (size_t i = 0; i < before->kernels->argument_count; i++) {
        const struct isa_argument *a = &before->kernels->arguments[i],
                                  *b = &after->kernels->arguments[i];
        cr_expect(!strcmp(a->name, b->name) && a->kind == b->kind && a->slot == b->slot &&
                      a->element == b->element && a->fraction_bits == b->fraction_bits &&
                      a->default_value == b->default_value,
                  "%s", a->name);
        for (size_t axis = 0; axis < sizeof a->shape / sizeof *a->shape; axis++) {
            struct isa_dimension x = a->shape[axis], y = b->shape[axis];
            cr_expect(x.argument == y.argument && x.size == y.size && x.special == y.special, "%s",
                      a->name);
        }
    }
    cr_expect_eq(symbol_named(after, "own")->address, 256);
    cr_expect_eq(symbol_named(after, "table")->address, 44);
    expect_contains(text, "call    f ");
    expect_lacks(text, ".strings");
}

Test(binaries, objects_disassemble_with_their_relocations) {
    const char *text = disassembly_of(RICH, true);
    expect_contains(text, "lrm[(own + 1)]");
    cr_expect(same_code_and_data(built(RICH), built(text)), "%s", text);
    expect_contains(disassembly_of("call elsewhere\nmov s0, min(a, sizeof(b)) * 2", true),
                    "(min(a, sizeof(b)) * 2)");
}

// Sets random bits one at a time, keeping those that leave the word legal.
static uint64_t legal_word(struct random *random, unsigned opcode, uint32_t address) {
    struct isa_instruction instruction;
    uint64_t word;
    do
        word = opcode | ((uint64_t)random_word(random) << 32 | random_word(random)) >>
                            random_between(random, ISA_OPCODE_BITS, 63) << ISA_OPCODE_BITS;
    while (!isa_decode(word, address, &instruction) &&
           !isa_decode(word &= ~UINT64_C(0) >> random_between(random, 0, 54) | 0xffffffff00000000,
                       address, &instruction));
    for (int tries = (int)random_between(random, 0, 60); tries--;) {
        uint64_t changed = word ^ UINT64_C(1) << random_between(random, ISA_OPCODE_BITS, 63);
        word = isa_decode(changed, address, &instruction) ? changed : word;
    }
    return word;
}

Test(binaries, every_legal_word_has_a_spelling) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct random random = {seed};
        struct isa_buffer source = {0};
        uint32_t address = ISA_CODE_BASE;
        isa_buffer_printf(
            &source,
            ".allow fallthrough\n.strings \"\", \"x\", \"%%d\", \"x\", \"%%y\"\n.kernel k\n");
        for (unsigned i = 0; i < 2 * ISA_OPCODES; i++) {
            unsigned opcode = i < ISA_OPCODES ? i : random_word(&random) % ISA_OPCODES;
            if (!isa_forms[opcode].name)
                continue;
            isa_buffer_printf(&source, ".inst %#" PRIx64 "\n",
                              legal_word(&random, opcode, address));
            address += ISA_WORD_BYTES;
        }
        isa_buffer_printf(&source, ".endkernel\n");
        const char *text = disassembly_of(source.data, false);
        expect_lacks(text, ".inst");
        cr_expect(same_code_and_data(built(source.data), built(text)), "seed %" PRIu64, seed);
        isa_buffer_free(&source);
    }
}

Test(binaries, tangled_loops_jumps_and_illegal_words_come_back) {
    enum { WORDS = 24 };
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct random random = {seed};
        const char *source = ".allow fallthrough, unpaired, return\n.kernel k\n";
        for (int i = 0; i < WORDS; i++) {
            int ahead = (int)random_between(&random, 2, 6),
                anywhere = (int)random_between(&random, -2, WORDS + 2);
            const char *choices[] = {
                text_of("loop 2, . + 8 * %d", ahead),
                "endloop",
                "endloop",
                text_of("br k + 8 * %d", anywhere),
                text_of("br.eq %%n, 1, k + 8 * %d", anywhere),
                text_of(".inst %#x%08x", random_word(&random) | 1, random_word(&random))};
            source = text_of("%s%s\n%s", source, choices[random_word(&random) % ISA_COUNT(choices)],
                             i == WORDS / 2 ? ".endkernel\n.func f\n" : "");
        }
        source = text_of("%s.endfunc", source);
        cr_expect(same_code_and_data(built(source), built(disassembly_of(source, false))), "%s",
                  source);
    }
    expect_contains(disassembly_of(".inst 0xffffffffffffffff", false),
                    ".inst   0xffffffffffffffff");
}

static const char *refusal(const void *bytes, size_t size) {
    epu_error error = {0};
    struct isa_program *program = isa_program_read(bytes, size, "t.epu", &error);
    cr_assert_null(program);
    return text_of("%s", error.message);
}

Test(binaries, truncated_foreign_and_newer_files_are_refused_by_name) {
    struct isa_buffer binary = binary_of(RICH, false), object = binary_of(RICH, true);
    Elf32_Ehdr *header = (Elf32_Ehdr *)binary.data;
    for (size_t size = 1; size < binary.size; size++)
        expect_contains(refusal(binary.data, size), "t.epu: the file is truncated");
    expect_contains(refusal("", 0), "t.epu: the file is empty");
    expect_contains(refusal("#!/bin/sh\n", 10), "t.epu: not an EPU binary");
    expect_contains(refusal(object.data, object.size), "link it with `epu ld`");
    header->e_flags = ISA_FORMAT_VERSION + 1;
    expect_contains(refusal(binary.data, binary.size),
                    text_of("format version %d is newer", ISA_FORMAT_VERSION + 1));
    header->e_machine = EM_RISCV;
    expect_contains(refusal(binary.data, binary.size), "for another machine");
    isa_buffer_free(&binary);
    isa_buffer_free(&object);
}

static void check_bounds(const struct isa_program *program) {
    for (const struct isa_kernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++) {
        cr_assert_lt((kernel->entry - ISA_CODE_BASE) / ISA_WORD_BYTES, program->code_words);
        for (size_t i = 0; i < kernel->argument_count; i++)
            cr_assert(kernel->arguments[i].slot < ISA_MAX_BUFFERS &&
                      kernel->arguments[i].rank <= ISA_MAX_RANK);
    }
    cr_assert(program->data_bytes <= program->ocm_bytes && program->ocm_bytes <= ISA_MAX_OCM_BYTES);
    cr_assert(!program->string_bytes || !program->strings[program->string_bytes - 1]);
}

// The sanitizers judge this test too.
Test(binaries, damage_is_refused_or_harmless) {
    struct random random = {3};
    unsigned refused = 0;
    for (int is_object = 0; is_object <= 1; is_object++) {
        struct isa_buffer original = binary_of(RICH, is_object);
        for (int round = 0; round < 1000; round++) {
            struct isa_buffer copy = {0}, text = {0};
            epu_error error;
            struct asm_output output;
            isa_buffer_append(&copy, original.data, original.size);
            for (int hits = 1 + round % 3; hits--;)
                copy.data[random_word(&random) % copy.size] ^=
                    (char)(round % 2 ? random_word(&random) : 1u << round / 2 % 8);
            struct isa_program *program = isa_program_read(copy.data, copy.size, "t.epu", &error);
            if (program)
                check_bounds(program);
            else
                expect_contains(error.message, "t.epu: ");
            refused += !asm_disassemble(copy.data, copy.size, "t.epu", &text, &error);
            asm_build(
                &(struct asm_input){"t.o", copy.data, copy.size}, 1,
                &(struct asm_options){
                    .no_libc = true, .no_sources = true, .want_map = true, .want_listing = true},
                &output);
            asm_output_free(&output);
            isa_program_free(program);
            isa_buffer_free(&copy);
            isa_buffer_free(&text);
        }
        isa_buffer_free(&original);
    }
    cr_expect(refused > 500 && refused < 2000, "%u", refused);
}

Test(binaries, mangled_source_gets_a_message_or_a_sound_binary) {
    static const char source[] = RICH;
    struct random random = {5};
    for (int round = 0; round < 1500; round++) {
        char copy[sizeof source];
        memcpy(copy, source, sizeof source);
        for (int hits = 1 + round % 4; hits--;)
            memcpy(copy + random_word(&random) % (sizeof source - 9),
                   source + random_word(&random) % (sizeof source - 9),
                   (size_t)random_between(&random, 1, 8));
        if (!strstr(messages_of(copy), ": "))
            check_bounds(built(copy));
    }
}
