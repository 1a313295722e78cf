# The model scripts under kernels/, on tiny random models, against transformers.
.PHONY: test-scripts
# A sanitized library cannot be loaded into Python.
test-all: $(if $(SANITIZE),,$(if $(and $(GRAPH_COMPILER),$(EPU_CC)),test-scripts))
test-scripts: python $(MODELS_ENVIRONMENT)
	HF_HUB_OFFLINE=1 $(WITH_MODELS) $(PYTEST) tests/scripts
