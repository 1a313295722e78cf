# Each folder of tests/unit/ is one Criterion program, build/bin/test-FOLDER, run from the
# checkout's root. A build.mk gives it more objects by adding prerequisites to that program.

UNIT_SUITES := $(notdir $(wildcard tests/unit/*))
TEST_SUPPORT := $(BUILD)/lib/libtest-support.a
TEST_FLAGS := -DEPU_BUILD_DIR='"$(BUILD)"' -DEPU_LINK_COMMAND='"$(LINK)"' \
    -DEPU_HOST_LIBS='"$(HOST_LIBS)"'

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support))

$(BUILD)/obj/tests/%.o: WARNINGS := -Wall -Wextra
$(BUILD)/obj/tests/%.o: FILE_FLAGS += $(TEST_FLAGS) -O1

# Criterion overlooks the exit status that a leak gives a test, but not an abort.
TEST_ENVIRONMENT := $(if $(SANITIZE),ASAN_OPTIONS=abort_on_error=1)

define unit_suite
$(BUILD)/bin/test-$1: $(call objects,$(call sources,tests/unit/$1)) $(TEST_SUPPORT) $(HOST_ARCHIVES)
$(BUILD)/bin/test-$1: PROGRAM_LIBS += -lcriterion
.PHONY: test-$1
test-$1: $(BUILD)/bin/test-$1 all
	$(TEST_ENVIRONMENT) $$<
test-unit: test-$1
endef
$(foreach suite,$(UNIT_SUITES),$(eval $(call unit_suite,$(suite))))

$(BUILD)/bin/test-engines: PROGRAM_LIBS += -Wl,--wrap=ZydisEncoderEncodeInstruction

.PHONY: test test-all test-unit test-golden
test:
	@tools/setup/install-packages.sh build test
	@$(MAKE) $(PARALLEL) --output-sync=target test-all

test-all: test-unit test-golden

test-golden: all
	$(EPU) test $(wildcard tests/golden libc-epu) kernels --engine fast --engine fast-avx2 \
	    --engine reference --failures $(BUILD)/test-failures

include tests/compiler/build.mk tests/fuzz/build.mk tests/threads/build.mk tests/unit/numbers/build.mk
include tests/models/build.mk tests/graph/build.mk tests/scripts/build.mk
