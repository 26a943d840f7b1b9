# The other systems of docs/systems.md. SYSTEMS picks some, and THOROUGH=1 runs all that can run.
.PHONY: test-systems

SYSTEMS ?= glibc-2.28 musl arm64 windows macos-aarch64 macos-x86_64
CONDA_cross := zig=0.15 sysroot_linux-64=2.28 python=3.13 pip setuptools auditwheel patchelf

test-system-%: all $(CONDA)/cross/created
	+ST5=$(abspath $(BUILD))/st5 TOOLS=$(CONDA)/cross sh tests/systems/run.sh $* $(abspath $(BUILD))/systems/$*

test-systems: $(SYSTEMS:%=test-system-%)
