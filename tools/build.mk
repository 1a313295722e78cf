HOST_SOURCES := $(filter-out tools/cli/% tools/bench/%,$(call sources,tools))

$(LIBHOST): $(call objects,$(HOST_SOURCES))
$(EPU): $(call objects,$(call sources,tools/cli)) $(HOST_ARCHIVES)

$(BUILD)/obj/tools/profile/report.o: tools/profile/report.css

all: $(EPU)

.PHONY: docs
docs: $(EPU)
	$(EPU) isa --markdown > docs/reference/instructions.md
