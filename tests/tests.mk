# Tests, checks and the benchmark. The Makefile includes this.
.PHONY: bench

NVCC ?= $(shell command -v nvcc)
NVCC_FLAGS ?= -arch=native
CUB ?= $(if $(NVCC),$(BUILD)/cub.so)

$(BUILD)/cub.so: tests/bench/cub.cu
	$(NVCC) -O3 -std=c++17 $(NVCC_FLAGS) -shared -Xcompiler -fPIC $< -o $@

$(BUILD)/bench: $(call objects,tests/bench/*.c) $(LIB_OBJECTS)
	$(LINK) $^ $(LIBS) -ldl -o $@

bench: $(BUILD)/bench $(BUILD)/st5 $(CUB)
	@ST5=$(BUILD)/st5 CUB=$(CUB) $(BUILD)/bench $(GROUPS)
