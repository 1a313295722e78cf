# The example links as a user's program would, against the shared library.
GRAYSCALE_EXAMPLE := $(BUILD)/examples/grayscale

$(GRAYSCALE_EXAMPLE): $(call objects,kernels/grayscale/example.c) $(BUILD)/lib/libepu.so
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(QUIET)$(LINK) $< -L$(BUILD)/lib -lepu -Wl,-rpath,'$$ORIGIN/../lib' -o $@

all: $(GRAYSCALE_EXAMPLE) $(BUILD)/kernels/grayscale/grayscale.epu

$(BUILD)/bin/test-grayscale: $(BUILD)/kernels/grayscale/grayscale.c.epu
