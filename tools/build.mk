HOST_SOURCES := $(call sources,$(addprefix tools/,base tensor source profile debug host))

$(LIBHOST): $(call objects,$(filter-out tools/debug/dap/%,$(HOST_SOURCES)))
$(EPU): $(call objects,$(call sources,tools/cli tools/driver tools/golden tools/reference)) $(HOST_ARCHIVES)

all: $(EPU)

.PHONY: docs
docs: $(EPU)
	$(EPU) isa --markdown > docs/reference/instructions.md
