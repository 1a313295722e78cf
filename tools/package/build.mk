# make install, uninstall, dist and deb. docs/guide/install.md lists what goes where.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
HOST_SONAME := libepu-host.so.1
SHARED_LIBHOST := $(BUILD)/lib/libepu-host.so

# It reaches inside the assembler and the emulator, so it holds its own copy of both.
$(BUILD)/lib/$(HOST_SONAME): $(HOST_ARCHIVES)
	$(call say,LINK,$@)
	$(QUIET)$(LINK) -shared -Wl,-soname,$(HOST_SONAME) -Wl,--whole-archive $^ \
	    -Wl,--no-whole-archive $(HOST_LIBS) -o $@

$(SHARED_LIBHOST): $(BUILD)/lib/$(HOST_SONAME)
	$(QUIET)ln -sf $(HOST_SONAME) $@

all: $(SHARED_LIBHOST)

PACKAGE_SETTINGS = BUILD='$(BUILD)' VERSION='$(VERSION)' LIBEPU_LIBS='$(LIBEPU_LIBS)' \
    PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' DESTDIR='$(DESTDIR)'

.PHONY: install uninstall dist deb test-packages
install: all
	$(QUIET)$(PACKAGE_SETTINGS) tools/package/install.sh

uninstall:
	$(QUIET)$(PACKAGE_SETTINGS) tools/package/uninstall.sh

dist:
	$(QUIET)$(PACKAGE_SETTINGS) tools/package/dist.sh

deb: all
	@tools/setup/install-packages.sh package
	$(QUIET)$(PACKAGE_SETTINGS) tools/package/deb.sh

# Builds the last commit twice over, so it is no part of `make test`.
test-packages:
	@tools/setup/install-packages.sh build demo package
	+tests/unit/install/three-ways.sh
