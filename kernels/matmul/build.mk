all: $(BUILD)/kernels/matmul/matmul.epu

$(BUILD)/bin/test-matrix: $(call objects,kernels/matmul/model.c)
$(BUILD)/bin/test-libc: $(call objects,kernels/matmul/model.c kernels/conv/model.c)
