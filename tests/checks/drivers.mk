# Other vendors' drivers and compilers, which these targets download into the build folder.
.PHONY: test-drivers test-standin test-kernel-builds

DRIVERS ?= mesa25 pocl7 intel mesa22

$(BUILD)/drivers/%/run: tests/checks/fetch_driver.sh
	sh tests/checks/fetch_driver.sh $* $(@D)

test-driver-%: $(BUILD)/drivers/%/run $(BUILD)/st5 $(BUILD)/run-tests
	ST5=$(BUILD)/st5 RUN_TESTS=$(BUILD)/run-tests sh tests/checks/drivers.sh $* $(BUILD)/drivers/$*

test-drivers: test-standin $(DRIVERS:%=test-driver-%)

# The stand-in for OpenCL's header must give the machine code that the real one does.
test-standin: $(BUILD)/kernel_source.inc
	for file in $$(grep -rlE '\<(cl[A-Z]|CL_)' --include='*.c' libst5); do \
		$(CC) $(SOURCE_FLAGS) -O1 -c $$file -o $(BUILD)/real.o && \
		$(CC) $(SOURCE_FLAGS) -O1 -Ilibst5/package/standin -c $$file -o $(BUILD)/standin.o && \
		cmp $(BUILD)/real.o $(BUILD)/standin.o || exit; done

test-kernel-builds: $(BUILD)/drivers/ptxas/run $(BUILD)/drivers/libclc/run
	PTXAS=$(BUILD)/drivers/ptxas/bin/ptxas LIBCLC=$(BUILD)/drivers/libclc/usr/lib/clc \
		sh tests/checks/kernel_builds.sh
