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
AVX512_OBJECTS := $(AVX2_OBJECTS:.avx2.o=.avx512.o)
X86_OBJECTS := $(AVX2_OBJECTS) $(AVX512_OBJECTS)
EMU_OBJECTS := $(call objects,$(EMU_SOURCES)) $(X86_OBJECTS)

# Vectors never cross these files' interfaces, so the warning about passing them does not apply.
$(X86_OBJECTS) $(call objects,$(SIMD_SOURCES)): FILE_FLAGS += -Wno-psabi -fno-trapping-math \
    $(if $(SANITIZE),-DEMU_SANITIZED)
$(X86_OBJECTS): FILE_FLAGS += -DEMU_FOR_X86 -mavx2 -mfma -mf16c -mbmi2 -mpopcnt $(if $(SANITIZE),,-O3)
$(AVX512_OBJECTS): FILE_FLAGS += -DEMU_FOR_AVX512 -mprefer-vector-width=512 \
    $(addprefix -mavx512,f bw dq vl cd vnni)

$(BUILD)/obj/%.avx2.o: %.c
	$(call say,CC,$< for AVX2)
	@mkdir -p $(@D)
	$(QUIET)$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.avx512.o: %.c
	$(call say,CC,$< for AVX-512)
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
