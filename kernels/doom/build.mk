# epu-doom, and `make demo`. Tests link DOOM_OBJECTS: both renderers and the WAD reader.

DOOM := $(BUILD)/bin/epu-doom
DOOM_APP_OBJECTS := $(call objects,$(call sources,kernels/doom/app))
DOOM_OBJECTS := $(filter-out $(DOOM_APP_OBJECTS),$(call objects,$(call sources,kernels/doom))) \
    $(call objects,kernels/dda/model.c)

$(call objects,kernels/doom/raycaster/device.c): $(BUILD)/kernels/doom/raycaster/raycaster.epu
$(call objects,kernels/doom/raycaster/device.c): $(BUILD)/gen/doom_config.h \
    $(if $(EPU_CC),$(patsubst %,$(BUILD)/%.epu,$(wildcard kernels/doom/raycaster/*.cpp)))
$(call objects,kernels/doom/level/device.c): $(BUILD)/kernels/doom/level/kernel/level.epu

# Without SDL2, or with SDL2=0, the program is built without its window.
SDL2 ?= $(shell pkg-config --exists sdl2 2>/dev/null && echo 1 || echo 0)
SDL2_FLAGS := $(if $(filter 1,$(SDL2)),$(patsubst -I%,-isystem %,$(shell pkg-config --cflags sdl2)))
TIDY_FLAGS += $(SDL2_FLAGS)

# Rewritten only when an answer changes, so that installing SDL2 or LLVM later rebuilds what needs it.
DOOM_CONFIG := printf '\#define DOOM_HAS_%s %s\n' SDL2 $(SDL2) COMPILER $(if $(EPU_CC),1,0)
.PHONY: doom-config
$(BUILD)/gen/doom_config.h: doom-config
	@mkdir -p $(@D)
	@$(DOOM_CONFIG) | cmp -s - $@ || $(DOOM_CONFIG) >$@

generated $(call objects,kernels/doom/app/window.c): $(BUILD)/gen/doom_config.h
$(call objects,kernels/doom/app/window.c): private FILE_FLAGS += $(SDL2_FLAGS)

$(DOOM): $(DOOM_APP_OBJECTS) $(DOOM_OBJECTS) $(HOST_ARCHIVES)
$(DOOM): private PROGRAM_LIBS += $(if $(filter 1,$(SDL2)),$(shell pkg-config --libs sdl2))

all: $(DOOM)

.PHONY: demo demo-frame
demo:
	@tools/setup/install-packages.sh build demo
	@$(MAKE) $(PARALLEL) demo-frame

demo-frame: $(DOOM)
	@mkdir -p $(BUILD)/demo
	$(DOOM) render -o $(BUILD)/demo/frame.png --profile
	@echo "Wrote $(BUILD)/demo/frame.png"

$(BUILD)/bin/test-level: $(DOOM_OBJECTS)
$(BUILD)/bin/test-raycaster: $(DOOM_OBJECTS) $(call objects,kernels/doom/app/game.c)

.PHONY: test-play
test-all: test-play
test-play: $(DOOM)
	tests/play/scripted-game.sh $(DOOM) $(BUILD)/play

.PHONY: bench-doom
BENCHES += bench-doom
bench-doom: $(DOOM)
	@kernels/doom/bench.sh $(DOOM) $(BUILD)/bench-doom
