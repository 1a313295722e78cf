# The VS Code extension, which is left out where `zip` is missing, and the tests in real editors.

EXTENSION := $(if $(shell command -v zip),$(BUILD)/share/epu/epu.vsix)
EDITOR_PREFIX ?= $(BUILD)/editors

$(BUILD)/share/epu/epu.vsix: $(shell find tools/editors -type f) LICENSE Makefile
	$(call say,PACK,$@)
	@mkdir -p $(@D)
	$(QUIET)tools/editors/pack.sh $(VERSION) $@

all: $(EXTENSION)

.PHONY: lint-extension test-editors
lint-all: $(if $(filter command line environment,$(origin FILES)),$(if $(filter %.js,$(FILES)),lint-extension),lint-extension)
lint-extension:
	tsc -p tools/editors

$(EDITOR_PREFIX)/bin/code-server:
	micromamba create -y -q -p $(abspath $(EDITOR_PREFIX)) -c conda-forge code-server nvim

# It takes a browser and most of a gigabyte, so it is no part of `make test`. Debian's Selenium is
# for Debian's Python.
test-editors: all $(EDITOR_PREFIX)/bin/code-server
	@tools/setup/install-packages.sh build editors
	@mkdir -p $(BUILD)/screenshots
	cd tests/editors && EPU=$(abspath $(EPU)) EDITOR_PREFIX=$(abspath $(EDITOR_PREFIX)) \
	    /usr/bin/python3 -B -m unittest -v $(or $(EDITORS),in_neovim in_emacs with_clangd in_vscode)
