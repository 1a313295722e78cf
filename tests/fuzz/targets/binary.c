// Objects, archives and linked binaries: disassembled, linked, loaded and run for a moment.
#include "asm/asm.h"
#include "tests/fuzz/fuzz.h"

#include <ar.h>
#include <elf.h>

enum { LARGEST_TENSOR = 1 << 16, DIMENSION = 4 };

static bool set_tensor(epu_kernel *kernel, const epu_argument *argument) {
    epu_layout layout = argument->layout;
    for (uint32_t axis = 0; axis < layout.rank; axis++)
        if (argument->shape_names[axis])
            layout.shape[axis] = DIMENSION;
    if (epu_layout_elements(&layout) > LARGEST_TENSOR)
        return false;
    epu_buffer *buffer = epu_alloc(epu_kernel_device(kernel), &layout, NULL);
    return buffer && epu_set_buffer(kernel, argument->name, buffer, NULL);
}

static void launch(epu_kernel *kernel) {
    epu_error error = {0};
    const epu_argument *argument;
    for (size_t i = 0; (argument = epu_kernel_argument(kernel, i)); i++)
        if (argument->kind == EPU_PARAM)
            epu_set_scalar(kernel, argument->name, DIMENSION, NULL);
        else if (argument->kind != EPU_DIMENSION && !set_tensor(kernel, argument))
            return;
    fuzz_explained(epu_launch(kernel, &error), &error);
}

static void load(const void *bytes, size_t size) {
    epu_error error = {0};
    epu_device *device = fuzz_take_device(1);
    epu_program *program = epu_load(device, bytes, size, "fuzz", &error);
    epu_kernel *kernel = program ? epu_find_kernel(program, NULL, &error) : NULL;
    if (fuzz_explained(kernel, &error))
        launch(kernel);
    fuzz_return_device(device);
}

// The seeds' library defines `helper`, so this draws it out of an archive.
static struct asm_input caller(void) {
    static const char source[] = ".func caller\n.sreg kept\nmov kept, lr\ncall helper\n"
                                 "mov lr, kept\nret\n.endfunc\n";
    static struct asm_output object;
    struct asm_options options = {.no_libc = true, .object_only = true};
    if (!object.binary.size)
        fuzz_require(asm_build(&(struct asm_input){"caller.s", source, sizeof source - 1}, 1,
                               &options, &object),
                     "%s", object.messages.data);
    return (struct asm_input){"caller.o", object.binary.data, object.binary.size};
}

static void link_with_caller(const uint8_t *bytes, size_t size) {
    struct asm_input inputs[] = {{"fuzz.o", bytes, size}, caller()};
    struct asm_options options = {.no_libc = true, .no_sources = true, .want_map = true};
    for (size_t count = 1; count <= 2; count++) {
        struct asm_output output;
        if (asm_build(inputs, count, &options, &output))
            load(output.binary.data, output.binary.size);
        else
            fuzz_require(output.messages.size, "a failure has no message");
        asm_output_free(&output);
    }
}

static void run(const uint8_t *bytes, size_t size) {
    struct isa_buffer text = {0};
    epu_error error = {0};
    fuzz_require(asm_disassemble(bytes, size, "fuzz", &text, &error) || error.message[0],
                 "a failure has no message");
    isa_buffer_free(&text);
    load(bytes, size);
    bool is_object = size > EI_NIDENT && bytes[0] == ELFMAG0 && bytes[EI_NIDENT] == ET_REL;
    if (is_object || (size && bytes[0] == ARMAG[0]))
        link_with_caller(bytes, size);
}

const struct fuzz_target fuzz_binary = {"binary", run, fuzz_mutate_in_place};
