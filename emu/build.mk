IS_X86_64 := $(filter x86_64-%,$(shell $(CC) -dumpmachine))
# The translator needs Zydis 4's encoder. Without it, or with TRANSLATOR=, the interpreter runs.
TRANSLATOR ?= $(if $(IS_X86_64),$(shell $(CC) $(CPPFLAGS) -E -include Zydis/Encoder.h -x c /dev/null \
    >/dev/null 2>&1 && echo x86))
LIBEPU_LIBS += $(if $(TRANSLATOR),-lZydis)
PROJECT_FLAGS += $(if $(TRANSLATOR),-DEMU_HAS_TRANSLATOR)
HOST_LIBS += $(if $(TRANSLATOR),-lZydis)

SIMD_SOURCES := $(call sources,emu/fast/simd)
EMU_SOURCES := $(filter-out emu/translate/$(if $(TRANSLATOR),absent.c,x86/%),$(call sources,emu))
AVX2_OBJECTS := $(if $(IS_X86_64),$(SIMD_SOURCES:%.c=$(BUILD)/obj/%.avx2.o))
EMU_OBJECTS := $(call objects,$(EMU_SOURCES)) $(AVX2_OBJECTS)

# Vectors never cross these files' interfaces, so the warning about passing them does not apply.
$(AVX2_OBJECTS) $(call objects,$(SIMD_SOURCES)): FILE_FLAGS += -Wno-psabi -fno-trapping-math \
    $(if $(SANITIZE),-DEMU_SANITIZED)
$(AVX2_OBJECTS): FILE_FLAGS += -DEMU_FOR_AVX2 -mavx2 -mfma -mf16c -mbmi2 -mpopcnt $(if $(SANITIZE),,-O3)

$(BUILD)/obj/%.avx2.o: %.c
	$(call say,CC,$< for AVX2)
	@mkdir -p $(@D)
	$(QUIET)$(COMPILE) -c $< -o $@

$(LIBEPU): $(ISA_OBJECTS) $(EMU_OBJECTS)

SONAME := libepu.so.1
$(BUILD)/lib/$(SONAME): $(ISA_OBJECTS) $(EMU_OBJECTS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(QUIET)$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIBEPU_LIBS) -o $@

$(BUILD)/lib/libepu.so: $(BUILD)/lib/$(SONAME)
	$(QUIET)ln -sf $(SONAME) $@

all: $(LIBEPU) $(BUILD)/lib/libepu.so
