# The benchmark. docs/performance.md describes it.
.PHONY: bench

NVCC ?= $(shell command -v nvcc)
NVCC_FLAGS ?= -arch=native
CUB ?= $(if $(NVCC),$(BUILD)/cub.so)

$(BUILD)/cub.so: bench/cub.cu
	@mkdir -p $(@D)
	$(NVCC) -O3 -std=c++17 $(NVCC_FLAGS) -shared -Xcompiler -fPIC $< -o $@

$(call objects,bench/*.c): | $(KERNEL_HEADERS)
$(BUILD)/run-bench: $(call objects,bench/*.c) $(LIB_OBJECTS) $(OS_LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

bench: $(BUILD)/run-bench $(BUILD)/st5 $(CUB)
	@ST5=$(BUILD)/st5 CUB=$(CUB) $(BUILD)/run-bench $(GROUPS)
