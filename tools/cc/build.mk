# The C compiler, and the C library that it builds. Both are left out where LLVM 19 is missing.

LLVM_PREFIX ?= /usr/lib/llvm-19
EPU_CC := $(if $(and $(wildcard $(LLVM_PREFIX)/include/llvm-c/Core.h),$(wildcard $(LLVM_PREFIX)/bin/clang)),$(BUILD)/bin/epu-cc)
LLVM_FLAGS := -isystem $(LLVM_PREFIX)/include -DEPU_LLVM_PREFIX='"$(LLVM_PREFIX)"'

$(BUILD)/obj/tools/cc/%.o: FILE_FLAGS += $(LLVM_FLAGS)
tidy/tools/cc/%: TIDY_FLAGS += $(LLVM_FLAGS)

ifneq ($(EPU_CC),)
C_LIBRARY_FILES := $(patsubst libc-epu/%,$(BUILD)/share/epu/%,$(shell find libc-epu/c -type f))
C_LIBRARY := $(BUILD)/lib/libc-epu.bc
# What a rule needs in order to compile C for the device.
C_TOOLCHAIN := $(EPU) $(EPU_CC) $(C_LIBRARY) $(LIBC_EPU)

$(EPU_CC): $(call objects,$(call sources,tools/cc)) $(LIBASM) $(LIBEPU)
$(EPU_CC): PROGRAM_LIBS += -L$(LLVM_PREFIX)/lib -lLLVM

$(BUILD)/share/epu/c/%: libc-epu/c/%
	@mkdir -p $(@D)
	$(QUIET)cp $< $@

$(C_LIBRARY): $(C_LIBRARY_FILES) $(call objects,$(call sources,tools/cc/front)) | $(EPU_CC)
	$(call say,EPU-CC,$@)
	$(QUIET)$(EPU_CC) --library -Wall -Wextra $(if $(WERROR),-Werror) -o $@ \
	    $(abspath $(sort $(filter %.c,$(C_LIBRARY_FILES))))

all: $(EPU_CC) $(C_LIBRARY)

$(BUILD)/bin/bench-cc: $(call objects,tools/bench/compiler.c tools/bench/command.c)

BENCHES += bench-cc
.PHONY: bench-cc
bench-cc: $(BUILD)/bin/bench-cc $(C_TOOLCHAIN)
	@mkdir -p $(BUILD)/bench
	@$< $(EPU) $(BUILD)/bench
endif
