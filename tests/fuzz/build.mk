# `make fuzz` builds everything again with clang in build/fuzz/, and runs libFuzzer on each target.
# `make test` replays the seeds and past findings with the ordinary compiler. See docs/internals/fuzzing.md.

FUZZ_TARGETS ?= $(notdir $(wildcard tests/fuzz/seeds/*))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SUMMARIES := $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/runs/%/summary)
FUZZ_FENCES := stat opendir isa_buffer_read_file epu_write_tensor as_run_body command_execute
FUZZ_PROGRAMS := $(BUILD)/bin/fuzzer $(BUILD)/bin/fuzz-replay
FUZZ_SOURCES := $(addprefix tests/fuzz/,fuzz.c device.c fences.c mutate.c) tests/support/random.c \
    $(addprefix tests/unit/engines/,machine.c random_program.c) \
    $(filter-out %/device.c,$(call sources,tests/fuzz/targets kernels/doom/wad kernels/doom/level)) \
    $(addprefix kernels/llm/model/,config.c files.c safetensors.c support.c) $(call sources,kernels/llm/text)

$(FUZZ_PROGRAMS): $(call objects,$(FUZZ_SOURCES)) $(GRAPH_OBJECTS) $(EDITOR_OBJECTS) \
    $(call objects,tools/reference/entries.c) $(HOST_ARCHIVES)
$(FUZZ_PROGRAMS): private PROGRAM_LIBS += $(FUZZ_FENCES:%=-Wl,--wrap=%) -lpcre2-8 -lutf8proc $(GRAPH_LIBS)
$(BUILD)/bin/fuzz-replay: $(call objects,tests/fuzz/replay.c)
$(BUILD)/bin/fuzzer: $(call objects,tests/fuzz/libfuzzer.c)
$(BUILD)/bin/fuzzer: private PROGRAM_LIBS += -fsanitize=fuzzer

# Tracing comparisons costs more than both sanitizers. It shows libFuzzer the numbers that a binary
# format wants, and is no help with text or with the engines.
FUZZ_TRACED := isa/elf/% asm/link/% tools/tensor/% kernels/doom/wad/% kernels/llm/% \
    $(addprefix kernels/doom/level/,art.c geometry.c level.c lumps.c things.c)
ifneq ($(findstring fuzzer,$(SANITIZE)),)
COMPILE += -fno-sanitize-coverage=indirect-calls \
    $(if $(filter $(FUZZ_TRACED),$<),,-fno-sanitize-coverage=trace-cmp)
endif

.PHONY: fuzz fuzz-all fuzz-program test-fuzz
fuzz:
	@tools/setup/install-packages.sh build fuzz
	@rm -f $(FUZZ_SUMMARIES)
	@$(MAKE) $(PARALLEL) --keep-going fuzz-all; status=$$?; \
	    printf '\nIn all:\n'; cat $(FUZZ_SUMMARIES); exit $$status

fuzz-all: $(FUZZ_TARGETS:%=fuzz/%)

fuzz-program:
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' SANITIZE=address,undefined,fuzzer-no-link \
	    CFLAGS='-O2 -gline-tables-only' CPPFLAGS=-DEMU_CLOCK_ARENA_BYTES=24576 \
	    $(FUZZ_BUILD)/bin/fuzzer

fuzz/%: fuzz-program
	@tests/fuzz/run.sh $(FUZZ_BUILD) $* $(FUZZ_SECONDS)

test-all: test-fuzz
test-fuzz: $(BUILD)/bin/fuzz-replay
	@for target in $(FUZZ_TARGETS); do \
	    files=$$(find tests/fuzz/seeds/$$target -type f | sort); \
	    $< $$target $$files >/dev/null 2>$(BUILD)/fuzz-replay.log || \
	        { tail -n 60 $(BUILD)/fuzz-replay.log; exit 1; }; \
	    echo "Replayed $$(echo "$$files" | wc -l) inputs of the fuzz target $$target"; \
	done
