# The debugger's sources are part of libepu-host. These are its tests and its benchmark.

$(BUILD)/bin/debugged-host: $(call objects,tests/debug/host.c) $(HOST_ARCHIVES)
test-debug: $(BUILD)/bin/debugged-host

# The raycaster's rules are read after this file, so its objects are named by their folders.
$(BUILD)/bin/bench-debug: $(call objects,tools/bench/debug.c kernels/dda/model.c \
    $(call sources,kernels/doom/raycaster kernels/doom/wad)) $(HOST_ARCHIVES)

.PHONY: bench-debug
BENCHES += bench-debug
bench-debug: $(BUILD)/bin/bench-debug
	@$<

.PHONY: test-debug-values
test-all: test-debug-values
# In the last three, LLVM shifts a phi, drops a term and changes a shift, and keeps their notes.
test-debug-values: all
	python3 -B tests/debug/values.py $(EPU)
	for seed in 1110 1171 1195; do python3 -B tests/debug/values.py $(EPU) 1 $$seed || exit; done
