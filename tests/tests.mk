# Tests, checks and the benchmark. The Makefile includes this.
.PHONY: test test-kernels test-sanitizers test-install lint fuzz bench

TEST_SOURCES := tests/*.c tests/oracles/*.c
SUITES ?= $(or $(CK_RUN_SUITE),$(patsubst tests/test_%.c,%,$(wildcard tests/test_*.c)))
CHECK_LIBS ?= $(shell pkg-config --libs check)
COMMA := ,
WRAPPED = $(shell sed -n 's/^WRAP.\([A-Za-z0-9_]*\),.*/\1/p' tests/faults.c)

$(call objects,tests/*.c): $(BUILD)/suites.inc
$(BUILD)/suites.inc: $(wildcard tests/test_*.c)
	@mkdir -p $(@D)
	@printf 'SUITE(%s)\n' $(^:tests/test_%.c=%) > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(call objects,tests/*.c tests/bench/*.c tests/fuzz/*.c): | $(KERNEL_HEADERS)

$(BUILD)/run-tests: $(call objects,$(TEST_SOURCES)) $(LIB_OBJECTS)
	$(LINK) $(addprefix -Wl$(COMMA)--wrap=,$(WRAPPED)) $^ $(CHECK_LIBS) $(LIBS) -o $@

# Against release 1.0's own headers, and linked as that release said.
$(BUILD)/release1-client: tests/release1/client.c $(BUILD)/libst5.a
	$(LINK) -D_GNU_SOURCE $^ -lOpenCL -lxxhash -pthread -o $@

test: $(BUILD)/run-tests $(BUILD)/st5 $(BUILD)/release1-client
	printf '%s\n' $(SUITES) | ST5=$(BUILD)/st5 xargs -P "$$(nproc)" -I {} \
		env CK_RUN_SUITE={} $(BUILD)/run-tests
	$(BUILD)/release1-client

test-kernels: $(BUILD)/st5
	ST5=$(BUILD)/st5 sh tests/oclgrind.sh

THREADED_SUITES := streams control batches reader failover

# LeakSanitizer can crash on the thread-local storage of a loaded driver, unless told to skip it.
test-sanitizers:
	CK_EXCLUDE_TAGS=large ASAN_OPTIONS=intercept_tls_get_addr=0 \
		LSAN_OPTIONS=suppressions=$(CURDIR)/tests/leaks.txt:print_suppressions=0 \
		$(MAKE) test BUILD=$(BUILD)/asan \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	$(MAKE) $(BUILD)/tsan/run-tests BUILD=$(BUILD)/tsan CC=clang CFLAGS='-O1 -g -fsanitize=thread'
	for suite in $(THREADED_SUITES); do CK_RUN_SUITE=$$suite CK_EXCLUDE_TAGS='large forks' \
		TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1 \
		$(BUILD)/tsan/run-tests || exit; done

test-install: dist
	sh tests/install.sh $(BUILD)/st5-$(VERSION).tar.gz

C_SOURCES = $(wildcard cli/*.c libst5/*/*.c libst5/*/*/*.c $(TEST_SOURCES) tests/bench/*.c tests/fuzz/*.c \
	tests/cli/*.c tests/release1/*.c 	docs/examples/*.c)
OTHER_SOURCES = $(wildcard cl/*.cl cl/*/* cli/*.h libst5/*.h libst5/*/*.h libst5/*/*/*.h tests/*.h tests/*/*.h \
	tests/bench/*.cu)

lint: $(BUILD)/kernel_source.inc $(BUILD)/suites.inc $(KERNEL_HEADERS)
	clang-format --dry-run --Werror $(C_SOURCES) $(OTHER_SOURCES)
	for compiler in gcc clang; do \
		$(MAKE) all $(BUILD)/$$compiler/run-tests $(BUILD)/$$compiler/bench \
			BUILD=$(BUILD)/$$compiler CC=$$compiler CFLAGS='-O2 -Werror' || exit; done
	printf '%s\n' $(C_SOURCES) | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(SOURCE_FLAGS)
	sh tests/lint_kernels.sh
	shellcheck -x .ci/* tests/*.sh tests/cli/*.sh cli/completion.bash

FUZZ_TARGETS ?= $(filter-out harness,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_FLAGS ?= -seed=1 -runs=5000
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/harness.o $(LIB_OBJECTS)
	$(LINK) -fsanitize=fuzzer $^ -ldl -pthread -o $@

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)
	for target in $(FUZZ_TARGETS); do \
		corpus=$(BUILD)/fuzz/corpus/$$target; mkdir -p $$corpus; \
		SEED_FOLDER=$$corpus $(BUILD)/fuzz/fuzz-$$target $(FUZZ_FLAGS) -verbosity=0 -print_funcs=0 -timeout=20 \
			-print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/ $$corpus || exit; done

NVCC ?= $(shell command -v nvcc)
NVCC_FLAGS ?= -arch=native
CUB ?= $(if $(NVCC),$(BUILD)/cub.so)

$(BUILD)/cub.so: tests/bench/cub.cu
	@mkdir -p $(@D)
	$(NVCC) -O3 -std=c++17 $(NVCC_FLAGS) -shared -Xcompiler -fPIC $< -o $@

$(BUILD)/bench: $(call objects,tests/bench/*.c) $(LIB_OBJECTS)
	$(LINK) $^ $(LIBS) -o $@

bench: $(BUILD)/bench $(BUILD)/st5 $(CUB)
	@ST5=$(BUILD)/st5 CUB=$(CUB) $(BUILD)/bench $(GROUPS)

-include tests/drivers.mk python/python.mk

.SECONDARY:
