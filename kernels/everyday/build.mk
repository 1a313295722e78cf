$(BUILD)/bin/test-everyday: $(patsubst %,$(BUILD)/%.epu,$(wildcard kernels/everyday/*.c))
