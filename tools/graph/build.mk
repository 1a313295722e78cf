# The graph compiler needs protobuf-c and ONNX's schema. Without them, or with GRAPH_COMPILER=, `epu`
# is built with a stand-in that says what to install.
ONNX_INCLUDE ?= /usr/include
GRAPH_COMPILER ?= $(and $(wildcard $(ONNX_INCLUDE)/onnx/onnx.proto),$(shell command -v protoc-c),$(shell \
    $(CC) -print-file-name=libprotobuf-c.so | grep /))
ONNX_PARSER := $(BUILD)/gen/onnx/onnx.pb-c
GRAPH_SOURCES := $(if $(GRAPH_COMPILER),$(filter-out %/absent.c,$(call sources,tools/graph)), \
    tools/graph/absent.c tools/graph/binary.c)
GRAPH_OBJECTS := $(call objects,$(GRAPH_SOURCES)) $(if $(GRAPH_COMPILER),$(ONNX_PARSER).o)
GRAPH_LIBS := $(if $(GRAPH_COMPILER),-lprotobuf-c)

$(ONNX_PARSER).c $(ONNX_PARSER).h &: $(ONNX_INCLUDE)/onnx/onnx.proto
	$(call say,PROTOC,$<)
	@mkdir -p $(BUILD)/gen
	$(QUIET)protoc-c -I$(ONNX_INCLUDE) --c_out=$(BUILD)/gen $<

$(ONNX_PARSER).o: $(ONNX_PARSER).c
	$(call say,CC,$<)
	$(QUIET)$(COMPILE) -c $< -o $@

$(call objects,$(call sources,tools/graph/import)): $(ONNX_PARSER).h

# Every weight of a model passes through these, whose loops are written to be vectorised.
$(call objects,$(addprefix tools/graph/,import/random.c ir/matrix_copy.c ir/types.c sequences/weights.c)): \
    FILE_FLAGS += $(if $(SANITIZE),,-O3)

$(EPU): $(GRAPH_OBJECTS)
$(EPU): private PROGRAM_LIBS += $(GRAPH_LIBS)

.PHONY: docs-operators
docs: docs-operators
docs-operators: $(EPU)
	$(EPU) compile --operators > docs/reference/operators.md
