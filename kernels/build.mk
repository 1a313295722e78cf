# kernels/x/y.s assembles to build/kernels/x/y.epu. A host source that embeds one lists it as a
# prerequisite of its object, and finds it with EPU_EMBED(name, EPU_KERNEL_DIR "/x/y.epu").

DEVICE_INCLUDES := $(shell find kernels libc-epu -name '*.inc' -o -name '*.s' 2>/dev/null)
PROJECT_FLAGS += -DEPU_KERNEL_DIR='"$(BUILD)/kernels"'

$(BUILD)/kernels/%.epu: kernels/%.s $(DEVICE_INCLUDES) $(EPU) $(LIBC_EPU)
	$(call say,AS,$<)
	@mkdir -p $(@D)
	$(QUIET)$(EPU) as $< -o $@
