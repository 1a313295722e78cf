# Checks against PyTorch and transformers, which are installed in a venv unless MODELS_PYTHON names
# another Python. All but the first of these download real models into MODELS_DIR.
MODELS_DIR ?= $(BUILD)/models
MODELS_PYTHON ?= $(MODELS_DIR)/python/bin/python
MODELS_ENVIRONMENT := $(if $(filter file,$(origin MODELS_PYTHON)),$(MODELS_DIR)/python/installed)
# Compiling PyTorch's sources again at every start would take longer than most tests.
WITH_MODELS = EPU_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(CURDIR)/tools/python:$(CURDIR)/tests/graph \
    PYTHONPYCACHEPREFIX=$${PYTHONPYCACHEPREFIX:-$(abspath $(MODELS_DIR))/bytecode} $(MODELS_PYTHON)

$(MODELS_DIR)/python/installed: tests/models/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile -r $<
	touch $@

.PHONY: test-model-folders test-models
test-all: test-model-folders
test-model-folders: $(BUILD)/bin/epu-llm
	python3 -B tests/models/check_folders.py $<

test-models: $(BUILD)/bin/epu-llm $(MODELS_ENVIRONMENT)
	$(WITH_MODELS) tests/models/confirm_folders.py $<
	$(WITH_MODELS) tests/models/compare.py $< $(MODELS_DIR) $(MODELS)

# One check at a time, since some take many gigabytes. The page is written even if one fails, and
# says so. CHECKS="whisper vlm" measures only those again.
CHECKS ?= whisper vlm policy constructed language exported
.PHONY: models-page
models-page: all $(MODELS_ENVIRONMENT)
	@tools/setup/install-packages.sh models
	@status=0; for check in $(CHECKS); do \
	    $(WITH_MODELS) tests/models/$$check.py $(MODELS_DIR)/$$check || status=1; done; \
	$(WITH_MODELS) tests/models/page.py $(MODELS_DIR) docs/kernels/models.md && exit $$status
