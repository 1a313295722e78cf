# The Python package's tests. The quick ones use Debian's NumPy, cffi, pytest and onnx; the long
# ones install the newest of those, with Dask, Jupyter and PyTorch, in a venv.
PACKAGE_PYTHON ?= /usr/bin/python3
LONG_PYTHON ?= $(BUILD)/python-long/bin/python
PYTHON_SEEDS ?= 4:304
FROM_CHECKOUT = EPU_BUILD=$(BUILD) PYTHONPATH=$(CURDIR)/tools/python PYTHONDONTWRITEBYTECODE=1
PYTEST = -m pytest -q -p no:cacheprovider

.PHONY: test-python test-python-long test-python-install bench-python
# A sanitized library cannot be loaded into Python.
test-all: $(if $(SANITIZE),,$(if $(and $(GRAPH_COMPILER),$(EPU_CC)),test-python))
test-python: python
	$(FROM_CHECKOUT) $(PACKAGE_PYTHON) $(PYTEST) tests/python --ignore tests/python/long

$(BUILD)/python-long/bin/python:
	@tools/setup/install-packages.sh lint
	python3 -m venv $(BUILD)/python-long
	$(BUILD)/python-long/bin/pip install --quiet numpy cffi pytest 'dask[distributed]' nbclient \
	    ipykernel matplotlib scikit-image torch onnx onnxscript

test-python-long: python $(LONG_PYTHON)
	$(FROM_CHECKOUT) EPU_PYTHON_SEEDS=$(PYTHON_SEEDS) $(LONG_PYTHON) $(PYTEST) tests/python \
	    --ignore tests/python/long/test_install.py

# Installs the last commit from its git URL, which builds it again.
test-python-install: python
	$(PACKAGE_PYTHON) -B $(PYTEST) --noconftest tests/python/long/test_install.py

$(BUILD)/bin/bench-launch: $(call objects,tools/bench/launch.c) $(HOST_ARCHIVES)

BENCHES += bench-python
bench-python: python $(BUILD)/bin/bench-launch
	@$(FROM_CHECKOUT) $(PACKAGE_PYTHON) tools/bench/launch.py $(BUILD)/bin/bench-launch
