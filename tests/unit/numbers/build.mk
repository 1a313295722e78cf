# The parts of the device's C library that are plain C, built for the host to compare with its own.

PORTABLE_LIBC := $(patsubst %,libc-epu/c/src/%.c,ctype exact exponential float_functions \
    float_geometry format format_double integers memory qsort rounding special string strtol \
    trigonometry)
PORTABLE_LIBC_OBJECTS := $(call objects,$(PORTABLE_LIBC) tests/libc/host.c)

$(PORTABLE_LIBC_OBJECTS): FILE_FLAGS += -ffreestanding -fvisibility=default -Ilibc-epu/c/include \
    -U_FORTIFY_SOURCE

$(BUILD)/tests/libc-portable.so: $(PORTABLE_LIBC_OBJECTS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(QUIET)$(LINK) -shared -Wl,-Bsymbolic $^ -lm -o $@

$(BUILD)/bin/test-numbers: | $(BUILD)/tests/libc-portable.so

.PHONY: test-numbers-long
test-numbers-long: $(BUILD)/bin/test-numbers all
	EPU_NUMBER_CASES=100000000 $< --filter 'arithmetic/*'
	EPU_NUMBER_CASES=3000000 $< --filter 'functions/*' --verbose

tidy/tests/libc/%: TIDY_FLAGS += --target=riscv32 -ffreestanding -nostdlibinc \
    -isystem libc-epu/c/include
