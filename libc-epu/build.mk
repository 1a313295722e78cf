# The device library. The assembler finds it beside its own folder, in lib/ and share/epu/include/.

LIBC_EPU_OBJECTS := $(patsubst %.s,$(BUILD)/obj/%.o,$(sort $(wildcard libc-epu/src/*.s)))
LIBC_EPU_INCLUDES := $(patsubst libc-epu/%,$(BUILD)/share/epu/%,$(wildcard libc-epu/include/*.inc))
LIBC_EPU := $(BUILD)/lib/libc-epu.a $(LIBC_EPU_INCLUDES)

$(BUILD)/share/epu/include/%: libc-epu/include/%
	@mkdir -p $(@D)
	$(QUIET)cp $< $@

$(LIBC_EPU_OBJECTS): $(BUILD)/obj/%.o: %.s $(wildcard libc-epu/src/*.inc libc-epu/src/*/*.inc) $(LIBC_EPU_INCLUDES) $(EPU)
	$(call say,AS,$<)
	@mkdir -p $(@D)
	$(QUIET)$(EPU) as -c -Werror $< -o $@

$(BUILD)/lib/libc-epu.a: $(LIBC_EPU_OBJECTS)

all: $(LIBC_EPU)
