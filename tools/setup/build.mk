# Goals that install packages build in a second make, which then sees those packages.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))

# Says once for each build folder what a missing library costs.
ifneq ($(IS_X86_64),)
$(call objects,emu/translate/absent.c): | $(BUILD)/obj/no-translator
$(BUILD)/obj/no-translator:
	@echo 'Building without Zydis 4: the emulator will interpret, which is exact but slower.' >&2
	@mkdir -p $(@D) && touch $@
endif

FILES ?= $(shell find isa asm emu kernels tools tests .ci -type f \
    \( -name '*.[ch]' -o -name '*.sh' -o -name '*.py' -o -path .ci/run \) 2>/dev/null | sort)
SHELL_FILES = $(filter %.sh .ci/run,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
# C for the device is formatted like the rest, and its warnings are those of epu cc.
DEVICE_SOURCES = tests/golden/% tests/compiler/% tests/libc/% libc-epu/% \
    $(shell grep -rlE '^(EPU_KERNEL|\#include <epu/)' --include '*.c' kernels tests)
PYTHON_LINTERS := $(BUILD)/python-linters
# The package is checked whole, against the types of all that it imports.
PYTHON_SCRIPTS = $(filter-out tests/% tools/python/%,$(PYTHON_FILES))
MYPY = $(PYTHON_LINTERS)/bin/mypy --strict --cache-dir=$(BUILD)/mypy

.PHONY: lint lint-all lint-format lint-includes lint-shell lint-python format generated
lint:
	@tools/setup/install-packages.sh build test lint
	@$(MAKE) $(PARALLEL) --keep-going lint-all

lint-all: lint-format lint-includes lint-shell $(if $(PYTHON_FILES),lint-python) \
    $(addprefix tidy/,$(filter-out $(DEVICE_SOURCES),$(filter %.c,$(FILES))))

lint-format:
	$(QUIET)$(if $(filter %.c %.h,$(FILES)),clang-format --dry-run -Werror $(filter %.c %.h,$(FILES)))

# Jansson 2.14 added the functions that take a key's length, and Ubuntu 22.04 has 2.13.
INCLUDERS = $(shell find isa asm emu libc-epu kernels tools -type f \
    \( -name '*.[chly]' -o -name '*.cpp' -o -name '*.def' \) | sort)
lint-includes:
	$(QUIET)tools/setup/check-includes.sh $(INCLUDERS)
	$(QUIET)! grep -nE 'json_object_((get|set|del)n|keylen|iter_key_len)' $(INCLUDERS)

lint-shell:
	$(if $(SHELL_FILES),shellcheck -x $(SHELL_FILES))

lint-python: $(PYTHON_LINTERS)/bin/ruff
	$(PYTHON_LINTERS)/bin/ruff check --no-cache $(PYTHON_FILES)
	$(PYTHON_LINTERS)/bin/ruff format --no-cache --check $(PYTHON_FILES)
	$(if $(PYTHON_SCRIPTS),MYPYPATH=tools/python $(MYPY) --ignore-missing-imports --allow-subclassing-any $(PYTHON_SCRIPTS))
	$(if $(filter tools/python/%,$(PYTHON_FILES)),$(MYPY) tools/python)

$(PYTHON_LINTERS)/bin/ruff:
	python3 -m venv $(PYTHON_LINTERS)
	$(PYTHON_LINTERS)/bin/pip install --quiet ruff==0.6.9 mypy==1.11.2 numpy==2.4.6 \
	    types-cffi hatchling

# Headers that sources include but the build makes are prerequisites of `generated`.
tidy/%: generated
	$(call say,TIDY,$*)
	$(QUIET)clang-tidy --quiet $* -- $(PROJECT_FLAGS) $(TEST_FLAGS) $(TIDY_FLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(filter %.c %.h,$(FILES))

# The other compiler must have nothing to say either. Its warnings do not depend on optimising.
.PHONY: test-clang
test-clang:
	@tools/setup/install-packages.sh build clang
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/clang CC=clang-19 CFLAGS=-O0 WERROR=1 all

# Cross-builds `epu` for aarch64 and runs the golden tests under qemu-user. It needs Debian, whose
# archive holds all architectures. The device library is the same for every host, so it is copied.
AARCH64 := $(BUILD)/aarch64
SYSROOT := $(abspath $(AARCH64))/sysroot
SYSROOT_LIBS := $(SYSROOT)/usr/lib/aarch64-linux-gnu:$(SYSROOT)/lib/aarch64-linux-gnu

.PHONY: test-aarch64
test-aarch64: all
	@tools/setup/install-packages.sh cross
	[ -e $(SYSROOT)/usr/include/zlib.h ] || tools/setup/make-sysroot.sh arm64 $(SYSROOT)
	@$(MAKE) $(PARALLEL) BUILD=$(AARCH64) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
	    CFLAGS=-O2 CPPFLAGS='-idirafter $(SYSROOT)/usr/include' \
	    LDFLAGS='--sysroot=$(SYSROOT) -L$(SYSROOT)/usr/lib/aarch64-linux-gnu -Wl,-rpath-link,$(SYSROOT_LIBS)' \
	    $(AARCH64)/bin/epu
	cp -R $(BUILD)/share $(AARCH64)/ && cp $(BUILD)/lib/libc-epu.a $(AARCH64)/lib/
	printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" "%s" "$$@"\n' $(SYSROOT) $(abspath $(AARCH64))/bin/epu \
	    >$(AARCH64)/epu-under-qemu && chmod +x $(AARCH64)/epu-under-qemu
	$(EPU) test tests/golden libc-epu kernels --epu $(AARCH64)/epu-under-qemu \
	    --failures $(AARCH64)/test-failures
