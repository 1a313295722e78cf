# make          build the programs and libraries into build/; installs nothing
# make demo     render a DOOM frame and print its cycle profile
# make test     run every test (test-unit, test-golden, and whatever a build.mk adds)
# make lint     clang-format, clang-tidy and the script linters (FILES=... for some files only)
# make bench    measure speed beside the peers
#
# Each folder's build.mk holds its own rules. SANITIZE=address,undefined builds in build-sanitize/.
# WERROR=1 makes warnings errors, as CI does.

VERSION := 0.1.0
BUILD ?= $(if $(SANITIZE),build-sanitize,build)
CFLAGS ?= -O2 -g
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

WERROR_FLAG := $(if $(filter 1,$(WERROR)),-Werror)
WARNINGS := -Wall -Wextra -Wconversion
# Without contraction, tables computed at assembly time are the same on every host.
PROJECT_FLAGS := -std=gnu11 -ffp-contract=off -D_GNU_SOURCE -DEPU_VERSION='"$(VERSION)"' \
    -I. -I$(BUILD)/gen -Iemu/include -Itools/host/include
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(WERROR_FLAG) -fPIC -fvisibility=hidden -pthread \
    $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(FILE_FLAGS) -MMD -MP
LINK = $(CC) -pthread $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
QUIET := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' '$1' '$2')

sources = $(sort $(shell find $1 -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

EPU := $(BUILD)/bin/epu
LIBEPU := $(BUILD)/lib/libepu.a
LIBASM := $(BUILD)/lib/libepu-asm.a
LIBHOST := $(BUILD)/lib/libepu-host.a
LIBEPU_LIBS := -ldw -lelf -lz -lm
# Everything a host program links, in dependency order.
HOST_ARCHIVES := $(LIBHOST) $(LIBASM) $(LIBEPU)
HOST_LIBS := -lpng -ljansson -ledit $(LIBEPU_LIBS)

$(BUILD)/obj/%.o: %.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(QUIET)$(COMPILE) -c $< -o $@

$(BUILD)/lib/%.a:
	$(call say,AR,$@)
	@mkdir -p $(@D) && rm -f $@
	$(QUIET)$(AR) rcsD $@ $^

# A program lists its objects and archives as prerequisites, and other libraries in PROGRAM_LIBS.
$(BUILD)/bin/%:
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(QUIET)$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(PROGRAM_LIBS) $(HOST_LIBS) -o $@

include $(wildcard isa/build.mk asm/build.mk emu/build.mk libc-epu/build.mk tools/build.mk \
    tools/*/build.mk kernels/build.mk kernels/*/build.mk tests/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.PHONY: all clean
all:

clean:
	rm -rf build build-sanitize
