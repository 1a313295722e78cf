$(BUILD)/bin/test-dda: $(call objects,kernels/dda/model.c) $(BUILD)/kernels/dda/dda.c.epu

# dda.c is for the device.
tidy/kernels/dda/dda.c: TIDY_FLAGS += --target=riscv32 -ffreestanding -nostdlibinc \
    -isystem libc-epu/c/include
