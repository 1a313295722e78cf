LLM_OBJECTS := $(call objects,$(call sources,$(addprefix kernels/llm/,model text device reference))) \
    $(call objects,kernels/attention/model.c)
LLM_PROGRAMS := $(BUILD)/bin/epu-llm $(BUILD)/bin/test-llm

$(BUILD)/obj/kernels/llm/device/session.o: $(BUILD)/kernels/llm/llm.epu
$(BUILD)/obj/kernels/llm/text/template.o: kernels/llm/text/template.py
# These loops touch every weight, and want vectorising.
$(call objects,$(addprefix kernels/llm/,model/matrices.c model/safetensors.c device/plan.c \
    reference/reference.c)): FILE_FLAGS += -O3

$(BUILD)/bin/epu-llm: $(call objects,$(call sources,kernels/llm/cli)) $(HOST_ARCHIVES)
$(LLM_PROGRAMS): $(LLM_OBJECTS)
$(LLM_PROGRAMS): PROGRAM_LIBS += -lpcre2-8 -lutf8proc

all: $(BUILD)/bin/epu-llm

.PHONY: bench-llm bench-prefill
BENCHES += bench-llm
bench-llm: $(BUILD)/bin/epu-llm
	$< bench kernels/llm/shapes/qwen3-8b.json --weights int4 --context 1024 --target perform --cores 4
	$< bench kernels/llm/shapes/deepseek-r1-distill-qwen-1.5b.json --weights int8 --context 128

bench-prefill: $(BUILD)/bin/epu-llm
	for target in nano perform ultra; do \
	    $< bench kernels/llm/shapes/smollm2-135m.json --prefill 600 --target $$target || exit; done
	$< bench kernels/llm/shapes/qwen3-8b.json --weights int4 --prefill 512 --target perform --cores 4
