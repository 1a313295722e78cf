# kernels/x/y.s assembles to build/kernels/x/y.epu. A host source that embeds one lists it as a
# prerequisite of its object, and finds it with EPU_EMBED(name, EPU_KERNEL_DIR "/x/y.epu").

DEVICE_INCLUDES := $(shell find kernels libc-epu -name '*.inc' -o -name '*.s' 2>/dev/null)
PROJECT_FLAGS += -DEPU_KERNEL_DIR='"$(BUILD)/kernels"'

$(BUILD)/kernels/%.epu: kernels/%.s $(DEVICE_INCLUDES) $(EPU) $(LIBC_EPU)
	$(call say,AS,$<)
	@mkdir -p $(@D)
	$(QUIET)$(EPU) as $< -o $@

# kernels/x/y.c compiles to build/kernels/x/y.c.epu, and y.cpp alike, unless EPU_CC is empty.
DEVICE_HEADERS := $(shell find kernels -name '*.h' -o -name '*.hpp' 2>/dev/null)

$(BUILD)/kernels/%.epu: kernels/% $(DEVICE_HEADERS) $(C_TOOLCHAIN)
	$(call say,EPU-CC,$<)
	@mkdir -p $(@D)
	$(QUIET)$(EPU) cc -Wall -Wextra -Wno-remarks $(WERROR_FLAG) $< -o $@
