# `make bench` runs every goal in BENCHES, one at a time so that they do not disturb each other.

.PHONY: bench bench-speed
bench:
	@tools/setup/install-packages.sh build test bench
	@$(MAKE) $(PARALLEL) all
	@$(MAKE) -j1 bench-speed $(BENCHES)

$(BUILD)/bin/bench-forms: $(call objects,$(call sources,tools/bench/forms) tools/bench/command.c) \
    $(LIBASM) $(LIBEPU)

$(BUILD)/bin/bench-vectors: $(call objects,tools/bench/vectors.c) $(LIBEPU)

BENCH_PYTHON ?= $(BUILD)/bench/python/bin/python
$(BUILD)/bench/python/installed: tools/bench/speed/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

# The first release is built from this repository's history, unless RELEASE_TREE names a built copy.
RELEASE_COMMIT := 30b62e1
RELEASE_TREE ?= $(BUILD)/bench/release
$(BUILD)/bench/release/build/bin/epu-doom:
	rm -rf $(RELEASE_TREE) && mkdir -p $(RELEASE_TREE)
	git archive -o $(RELEASE_TREE)/source.tar $(RELEASE_COMMIT)
	tar -C $(RELEASE_TREE) -xf $(RELEASE_TREE)/source.tar
	MAKEFLAGS= $(MAKE) -C $(RELEASE_TREE) -j$$(nproc) BUILD=build WERROR= build/bin/epu build/bin/epu-doom

# The release's game, with the kernels that it embeds, on today's libraries.
$(BUILD)/bin/bench-released-doom: $(RELEASE_TREE)/build/bin/epu-doom $(HOST_ARCHIVES)
	$(call say,LINK,$@)
	$(QUIET)$(LINK) $$(find $(addprefix $(RELEASE_TREE)/build/obj/kernels/,common dda doom) -name '*.o') \
	    $(HOST_ARCHIVES) $$(pkg-config --silence-errors --libs sdl2) $(HOST_LIBS) -o $@

# PARTS="release forms" runs only those, and ROUNDS=1 runs each command once.
PARTS ?= release product resnet model watching forms loops
bench-speed: all $(BUILD)/bin/bench-vectors \
    $(if $(filter file,$(origin BENCH_PYTHON)),$(BUILD)/bench/python/installed) \
    $(if $(filter release,$(PARTS)),$(BUILD)/bin/bench-released-doom) \
    $(if $(filter forms,$(PARTS)),$(BUILD)/bin/bench-forms)
	@mkdir -p $(BUILD)/bench
	@$(BENCH_PYTHON) -B tools/bench/speed/main.py $(BUILD) $(RELEASE_TREE) $(PARTS)
