# The native half of the Python package. It is loaded with cffi, so building it needs no Python.
PYTHON_BRIDGE := $(BUILD)/lib/libepu-python.so
PYTHON_DECLARATIONS := $(BUILD)/share/epu/python/declarations.h

$(PYTHON_BRIDGE): $(call objects,$(call sources,tools/python/bridge tools/driver)) \
    $(GRAPH_OBJECTS) $(HOST_ARCHIVES)
	$(call say,LINK,$@)
	$(QUIET)$(LINK) -shared -Wl,-Bsymbolic $(filter %.o,$^) -Wl,--whole-archive $(HOST_ARCHIVES) \
	    -Wl,--no-whole-archive $(GRAPH_LIBS) $(HOST_LIBS) -o $@

# cffi reads plain declarations: no directive, attribute or function body.
$(PYTHON_DECLARATIONS): emu/include/epu_error.h emu/include/epu.h tools/host/include/epu_host.h \
    tools/python/bridge/bridge.h
	@mkdir -p $(@D)
	$(QUIET)sed -E '/^#(include|pragma)/d; /^static inline/,/^}/d' $^ | \
	    $(CC) -E -P -D'__attribute__(x)=' -x c - -o $@

# All that the package needs of a build.
.PHONY: python
python: $(PYTHON_BRIDGE) $(PYTHON_DECLARATIONS) $(EPU) $(LIBC_EPU) $(C_TOOLCHAIN)
all: python

include tests/python/build.mk
