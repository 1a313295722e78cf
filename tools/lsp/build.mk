# The language server and the debug adapter are parts of `epu`, and of no library.

EDITOR_OBJECTS := $(call objects,$(call sources,tools/protocol tools/lsp tools/debug/dap))
$(EPU): $(EDITOR_OBJECTS)

$(BUILD)/obj/tools/lsp/clangd.o: FILE_FLAGS += -DEPU_LLVM_PREFIX='"$(LLVM_PREFIX)"'
tidy/tools/lsp/clangd.c: TIDY_FLAGS += -DEPU_LLVM_PREFIX='"$(LLVM_PREFIX)"'

$(BUILD)/bin/bench-lsp: $(call objects,tools/bench/lsp.c tools/bench/command.c \
    $(call sources,tools/protocol)) $(HOST_ARCHIVES)

.PHONY: bench-lsp
BENCHES += bench-lsp
bench-lsp: $(BUILD)/bin/bench-lsp all
	@$< $(EPU) $(sort $(shell find kernels -name '*.s'))

.PHONY: test-protocols
test-all: test-protocols
test-protocols: all
	cd tests/editors && EPU=$(abspath $(EPU)) python3 -B -m unittest test_dap test_lsp
