// With several cores, DDR writes wait in a log until the barrier. All engines share it, so here it
// meets a model.
#include "emu/machine/ddr.h"
#include "emu/machine/device.h"
#include "tests/support/support.h"

enum { TENSORS = 2, TENSOR_BYTES = 3000, LONGEST_WRITE = 40 };

Test(logs, a_log_stays_short_and_keeps_the_last_write_of_each_byte) {
    epu_device *device = open_device("nano", 2, EPU_ENGINE_FAST);
    static uint8_t tensors[TENSORS][TENSOR_BYTES], expected[TENSORS][TENSOR_BYTES];
    for (uint32_t i = 0; i < TENSORS; i++)
        device->bindings[i] =
            (struct emu_binding){.data = tensors[i], .bytes = TENSOR_BYTES, .canonical = i};
    struct emu_core *core = device->cores;
    struct random random = {1};
    for (unsigned turn = 0; turn < 50000; turn++) {
        // The second half of each hundred bytes is never written.
        uint32_t tensor = random_word(&random) % TENSORS,
                 bytes = 1 + random_word(&random) % LONGEST_WRITE;
        uint32_t offset =
            random_word(&random) % (TENSOR_BYTES / 100) * 100 + random_word(&random) % 10;
        for (uint32_t i = 0; i < bytes; i++)
            expected[tensor][offset + i] = (uint8_t)random_word(&random);
        cr_assert(emu_ddr_write(core, tensor, offset, expected[tensor] + offset, bytes));
        if (turn % 97)
            continue;
        uint8_t seen[TENSOR_BYTES];
        emu_ddr_read(core, tensor, 0, seen, TENSOR_BYTES);
        cr_assert_arr_eq(seen, expected[tensor], TENSOR_BYTES);
        cr_assert_lt(core->ddr_log.size, 1 << 15);
    }
    cr_expect_arr_eq(tensors, (uint8_t[sizeof tensors]){0}, sizeof tensors);
    emu_ddr_publish(core);
    cr_expect_arr_eq(tensors, expected, sizeof tensors);
    epu_close(device);
}
