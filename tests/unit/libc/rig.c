#include "tests/unit/libc/rig.h"

#include "emu/check/check.h"

#include <stdlib.h>

struct rig rig_open(const char *target, const char *code) {
    char *source = (char *)text_of(
        ".include \"libc.inc\"|.kernel rig|.inout shared, u8[%d]|.out result, i32[1]|"
        ".allow unused|.allow unwritten|.param x0, u32 = 0|.param x1, u32 = 0|.param x2, u32 = 0|"
        ".param x3, u32 = 0|.param x4, u32 = 0|.param x5, u32 = 0|.ocm memory, %d, 256|"
        ".ocm returned, 4|.equ SECOND, %d|.equ THIRD, %d|"
        ".sreg rig_bytes|.irp r, sa0, sa1, sa2, sa3, sa4, sa5, va0, va1, lr|mov r, 0|.endr|"
        "mov rig_bytes, sizeof(memory)|"
        "dma.in ocm[memory], shared[0], rig_bytes|dma.wait|%s|"
        "st.u32 ocm[returned], sa0|mov sa0, 4|dma.out result[0], ocm[returned], sa0|"
        "dma.out shared[0], ocm[memory], rig_bytes|halt|.endkernel|",
        MEMORY_BYTES, MEMORY_BYTES, SECOND, THIRD, code);
    for (char *bar = source; (bar = strchr(bar, '|'));)
        *bar = '\n';
    struct rig rig = {.device = open_device(target, 1, EPU_ENGINE_FAST)};
    rig.checker = emu_checker_new(rig.device);
    rig.kernel = load_source(rig.device, source);
    rig.n = epu_device_config(rig.device)->n;
    rig.pes = rig.n * rig.n;
    rig.memory = add_output(rig.kernel, "shared");
    rig.expected = calloc(1, MEMORY_BYTES);
    return rig;
}

void rig_shuffle(struct rig *rig) {
    random_fill(&rig->random, rig->memory, MEMORY_BYTES);
    memcpy(rig->expected, rig->memory, MEMORY_BYTES);
}

int32_t rig_launch(struct rig *rig, const uint32_t *values) {
    for (unsigned i = 0; i < 6; i++)
        set_scalar(rig->kernel, (char[]){'x', (char)('0' + i), 0}, values[i]);
    const int32_t *result = add_output(rig->kernel, "result");
    launch_ok(rig->kernel);
    expect_no_findings(rig->checker, "libc-epu");
    return *result;
}

void rig_close(struct rig *rig) {
    emu_checker_free(rig->checker);
    epu_close(rig->device);
    free(rig->expected);
    rig->device = NULL;
}

const char *call_with(const char *function, unsigned addresses) {
    return text_of(".rept 6, i|add sa{i}, x{i}, i < %u ? memory : 0|.endr|call %s", addresses,
                   function);
}
