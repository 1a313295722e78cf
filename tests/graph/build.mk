# The graph compiler's tests. The first three use Debian's python3-onnx.
ONNX_PYTHON ?= /usr/bin/python3

.PHONY: test-graph test-large-model test-onnx-nodes test-onnx-models
test-all: $(if $(and $(GRAPH_COMPILER),$(EPU_CC)),test-graph)
test-graph: all
	EPU=$(EPU) $(ONNX_PYTHON) -B -m unittest discover --start-directory tests/graph

test-large-model: all
	$(ONNX_PYTHON) -B tests/graph/large_model.py $(EPU) $(BUILD)

test-onnx-nodes: all
	@tools/setup/install-packages.sh test onnx
	$(ONNX_PYTHON) -B tests/graph/node_tests.py $(EPU) --least 849

test-models: test-onnx-models
test-onnx-models: all $(MODELS_ENVIRONMENT)
	$(WITH_MODELS) tests/graph/export_models.py $(MODELS_DIR)/exported $(ONNX_MODELS)
	$(WITH_MODELS) tests/graph/compare_models.py $(EPU) $(MODELS_DIR)/exported $(ONNX_MODELS)
