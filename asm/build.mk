ASM_GENERATED := $(BUILD)/gen/asm/syntax
ASM_PARSER_OBJECTS := $(BUILD)/obj/asm/syntax/grammar.o $(BUILD)/obj/asm/syntax/lexer.o

$(ASM_GENERATED)/%.c $(ASM_GENERATED)/%.h: asm/syntax/%.y
	$(call say,BISON,$<)
	@mkdir -p $(@D)
	$(QUIET)bison -Wall $(WERROR_FLAG) --defines=$(@D)/$*.h -o $(@D)/$*.c $<

$(ASM_GENERATED)/%.c: asm/syntax/%.l
	$(call say,FLEX,$<)
	@mkdir -p $(@D)
	$(QUIET)flex -o $@ $<

# flex and bison do not write for -Wconversion.
$(ASM_PARSER_OBJECTS): WARNINGS := -Wall -Wextra -Wno-unused-parameter \
    -Wno-unused-but-set-variable -Wno-unused-function -Wno-sign-compare
$(ASM_PARSER_OBJECTS): $(BUILD)/obj/asm/syntax/%.o: $(ASM_GENERATED)/%.c $(ASM_GENERATED)/grammar.h
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(QUIET)$(COMPILE) -c $< -o $@

$(LIBASM): $(call objects,$(call sources,asm)) $(ASM_PARSER_OBJECTS)

all: $(LIBASM)

$(BUILD)/bin/bench-asm: $(call objects,tools/bench/assembler.c tools/bench/command.c)

BENCHES += bench-asm
.PHONY: bench-asm
bench-asm: $(BUILD)/bin/bench-asm $(EPU)
	@mkdir -p $(BUILD)/bench
	@$< $(EPU) $(BUILD)/bench
