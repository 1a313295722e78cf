$(BUILD)/bin/test-dda: $(call objects,kernels/dda/model.c) $(BUILD)/kernels/dda/dda.c.epu
