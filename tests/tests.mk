# Tests and checks. The Makefile includes this.
.PHONY: test test-kernels test-sanitizers test-install lint fuzz

SUITE_SOURCES := $(wildcard tests/*/test_*.c)
TEST_SOURCES := $(SUITE_SOURCES) tests/support/*.c tests/oracles/*.c
ALL_SUITES := $(patsubst test_%.c,%,$(notdir $(SUITE_SOURCES)))
SUITES ?= $(or $(CK_RUN_SUITE),$(ALL_SUITES))
CHECK_LIBS ?= $(shell pkg-config --libs check)
COMMA := ,
WRAPPED = $(shell sed -n 's/^WRAP.\([A-Za-z0-9_]*\),.*/\1/p' tests/support/faults.c)

$(call objects,$(TEST_SOURCES)): | $(BUILD)/suites.inc
$(BUILD)/suites.inc: $(SUITE_SOURCES)
	@mkdir -p $(@D)
	@printf 'SUITE(%s)\n' $(ALL_SUITES) > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(call objects,tests/*/*.c): SOURCE_FLAGS += -Itests
$(call objects,tests/*/*.c): | $(KERNEL_HEADERS)

$(BUILD)/mock/libcuda.so.1: $(BUILD)/tests/backend/mock_cuda.o
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F) $^ -lOpenCL -ldl -pthread -o $@

$(BUILD)/run-tests: $(call objects,$(TEST_SOURCES)) $(LIB_OBJECTS) $(OS_LIBRARY) | $(BUILD)/mock/libcuda.so.1
	$(LINK) $(addprefix -Wl$(COMMA)--wrap=,$(WRAPPED)) $^ $(CHECK_LIBS) $(LIBS) -o $@

run_suites = printf '%s\n' $(1) | ST5=$(BUILD)/st5 xargs -P "$$(nproc)" -I {} \
	env CK_RUN_SUITE={} $(BUILD)/run-tests

# The suite cuda fills the GPU's memory, so it runs alone.
test: $(BUILD)/run-tests $(BUILD)/st5 test-releases
	$(call run_suites,$(filter-out cuda,$(SUITES)))
	$(call run_suites,$(filter cuda,$(SUITES)))

test-kernels: $(BUILD)/st5
	ST5=$(BUILD)/st5 sh tests/checks/oclgrind.sh

THREADED_SUITES := streams stream_code file_batches control batches reader failover

# LeakSanitizer can crash on the thread-local storage of a loaded driver, unless told to skip it.
test-sanitizers:
	CK_EXCLUDE_TAGS=large ASAN_OPTIONS=intercept_tls_get_addr=0 \
		LSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/leaks.txt:print_suppressions=0 \
		$(MAKE) test BUILD=$(BUILD)/asan CPPFLAGS=-DMAPPED_BYTES=SIZE_MAX \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	$(MAKE) $(BUILD)/tsan/run-tests BUILD=$(BUILD)/tsan CC=clang CFLAGS='-O1 -g -fsanitize=thread'
	for suite in $(THREADED_SUITES); do CK_RUN_SUITE=$$suite CK_EXCLUDE_TAGS='large forks' \
		TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1 \
		$(BUILD)/tsan/run-tests || exit; done

test-install: dist
	sh tests/checks/install.sh $(BUILD)/st5-$(VERSION).tar.gz

LINTED = $(filter-out libst5/package/% tests/releases/%.h,$(shell find $(wildcard bench cl cli docs hdf5 libst5 os tests) -type f))
C_SOURCES = $(filter %.c,$(LINTED))
# The rest compile only for other systems.
NATIVE_C_SOURCES = $(filter-out os/macos/% os/plain/% os/windows/% tests/systems/%,$(C_SOURCES))
OTHER_SOURCES = $(filter %.h %.cl %.cc %.cu,$(LINTED))

lint: $(BUILD)/kernel_source.inc $(BUILD)/suites.inc $(KERNEL_HEADERS)
	@clang-format --dry-run --Werror $(C_SOURCES) $(OTHER_SOURCES)
	for compiler in gcc clang; do \
		$(MAKE) all $(BUILD)/$$compiler/run-tests $(BUILD)/$$compiler/run-bench \
			BUILD=$(BUILD)/$$compiler CC=$$compiler CFLAGS='-O2 -Werror' || exit; done
	sh tests/checks/layers.sh $(BUILD)/gcc
	@printf '%s\n' $(NATIVE_C_SOURCES) | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(SOURCE_FLAGS) -Itests
	sh tests/checks/lint_kernels.sh
	sh tests/checks/links.sh
	shellcheck -x .ci/* $(filter %.sh %.bash,$(LINTED))

FUZZ_TARGETS ?= $(filter-out harness,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_FLAGS ?= -seed=1 -runs=5000
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-DMAPPED_BYTES=SIZE_MAX

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/harness.o $(LIB_OBJECTS) $(OS_LIBRARY)
	$(LINK) -fsanitize=fuzzer $^ -ldl -pthread -o $@

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)
	for target in $(FUZZ_TARGETS); do \
		corpus=$(BUILD)/fuzz/corpus/$$target; mkdir -p $$corpus; \
		SEED_FOLDER=$$corpus $(BUILD)/fuzz/fuzz-$$target $(FUZZ_FLAGS) -verbosity=0 -print_funcs=0 -timeout=20 \
			-print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/ $$corpus || exit; done

-include tests/releases/releases.mk tests/checks/drivers.mk bench/bench.mk python/python.mk tests/systems/systems.mk

.SECONDARY:
