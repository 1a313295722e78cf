# The C compiler against the host's. docs/internals/compiler-tests.md says how to run and reduce.

CONFORMANCE_DIR ?= $(BUILD)/conformance
conformance = python3 -B tests/compiler/$1.py $(EPU)
long_run = $(call conformance,$1) $(CONFORMANCE_DIR) --resume --first $(or $(FIRST),1) \
    --count $(or $(COUNT),$2) $(LEVELS:%=--level=%)

.PHONY: test-languages test-diverge test-csmith conformance conformance-diverge conformance-csmith
# Csmith's oracle is `gcc -m32`.
test-all: test-languages test-diverge $(if $(IS_X86_64),test-csmith)

test-languages: all
	$(call conformance,languages)

# The last seed has an irreducible loop that LLVM 19 crashes on, unless its edges are split.
test-diverge: all
	$(call conformance,diverge) $(BUILD)/test-failures/compiler --count 30
	$(call conformance,diverge) $(BUILD)/test-failures/compiler --count 1 --first 1336

test-csmith: all
	$(call conformance,csmith) $(BUILD)/test-failures/compiler --count 4 --level=-O0 --level=-O2

conformance: conformance-diverge conformance-csmith

conformance-diverge: all
	$(call long_run,diverge,10000)

conformance-csmith: all
	$(call long_run,csmith,2000)
