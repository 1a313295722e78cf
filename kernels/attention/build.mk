ATTENTION_KERNELS := $(addprefix $(BUILD)/kernels/attention/,attention.epu \
    published/fused_scores.epu published/three_kernels.epu)

all: $(ATTENTION_KERNELS)

$(BUILD)/bin/test-attention: $(call objects,$(call sources,kernels/attention))
