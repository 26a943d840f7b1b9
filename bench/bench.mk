# The benchmark. docs/benchmark.md describes it.
.PHONY: bench

NVCC ?= $(shell command -v nvcc)
NVCC_FLAGS ?= -arch=native
BUILD_CUDA_PLUGIN = $(NVCC) -O3 -std=c++20 $(NVCC_FLAGS) -shared -Xcompiler -fPIC $< -o $@

# BLOSC2 and NVCOMP name where those are installed.
PLUGINS = $(if $(BLOSC2),blosc2) $(if $(NVCC),sorts $(if $(NVCOMP),nvcomp))
installed_in = -I$(1)/include -L$(1)/lib -Xlinker -rpath=$(abspath $(1))/lib

$(BUILD)/bench-blosc2.so: bench/peers/blosc2.cc bench/peers/peer.h
	$(CXX) -O2 -shared -fPIC $< -o $@ $(call installed_in,$(BLOSC2)) -lblosc2

$(BUILD)/bench-nvcomp.so: bench/peers/nvcomp.cu $(wildcard bench/peers/*.h)
	$(BUILD_CUDA_PLUGIN) $(call installed_in,$(NVCOMP)) -lnvcomp

$(BUILD)/bench-sorts.so: bench/peers/sorts.cu $(wildcard bench/peers/*.h)
	$(BUILD_CUDA_PLUGIN)

$(call objects,bench/*.c): | $(KERNEL_HEADERS)
$(BUILD)/run-bench: $(call objects,bench/*.c) $(LIB_OBJECTS) $(OS_LIBRARY)
	$(LINK) $^ $(LIBS) -lOpenCL -lm -o $@

$(PLUGINS:%=$(BUILD)/bench-%.so): | $(BUILD)/run-bench
bench: $(BUILD)/run-bench $(BUILD)/st5 $(PLUGINS:%=$(BUILD)/bench-%.so)
	@$(BUILD)/run-bench $(GROUPS)
