# `make` builds into build/. docs/development.md describes the other targets.
VERSION := $(shell sed -n 's/.*define ST5_VERSION "\(.*\)"/\1/p' libst5/st5.h)
SONAME := libst5.so.$(firstword $(subst ., ,$(VERSION)))

BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
# The compiler for programs that the build itself runs.
BUILD_CC ?= cc

include lists.mk
SOURCE_FLAGS := $(LANGUAGE_FLAGS) $(INCLUDE_FOLDERS:%=-I%) -I$(BUILD)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -fPIC \
	-fvisibility=hidden -fno-lto -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)
LIBS := -lxxhash -ldl -pthread

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)))
LIB_OBJECTS := $(call objects,$(LIBRARY_SOURCES))
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine 2> /dev/null || uname -m)),)
LIB_OBJECTS += $(BUILD)/libst5/backend/host/kernels_avx2.o
endif
# An archive, so that the library and the command each take only what they call.
OS_LIBRARY := $(BUILD)/os.a

.PHONY: all deps demo clean
.DELETE_ON_ERROR:

all: $(BUILD)/st5 $(SCRIPTS:%=$(BUILD)/%) $(BUILD)/libst5.so $(BUILD)/libst5.a

# Everything that is compiled waits for `deps`, if that was asked for, even under -j.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/libst5/backend/host/kernels_avx2.o: $(AVX2_SOURCE) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) $(AVX2_FLAGS) -c $< -o $@

# The kernels' signatures are their one declaration: these headers are made from them.
KERNEL_HEADERS := $(BUILD)/kernel_list.inc $(BUILD)/kernel_launchers.inc
KERNEL_SOURCES := $(wildcard cl/*.cl cl/*/*)
$(LIB_OBJECTS): | $(KERNEL_HEADERS)

$(BUILD)/generate: cl/generate.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(BUILD_CC) -std=c11 $(WARNINGS) $< -o $@

$(BUILD)/kernels_%.i: $(KERNEL_SOURCES) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(EXPAND_FLAGS) $(EXPAND_$*) -Icl cl/program.cl -o $@

$(KERNEL_HEADERS): $(BUILD)/kernel_%.inc: $(BUILD)/generate $(SHAPES:%=$(BUILD)/kernels_%.i)
	$< $* $@ $(filter %.i,$^)

$(BUILD)/libst5/backend/opencl/program.o: $(BUILD)/kernel_source.inc
$(BUILD)/kernel_source.inc: $(BUILD)/generate $(KERNEL_SOURCES)
	$< source $@ cl

$(OS_LIBRARY): $(call objects,$(OS_SOURCES_Linux))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# One object whose only global names are the API's, so that none clashes with a user's.
# Hiding the rest needs machine code, hence -fno-lto.
$(BUILD)/libst5.a: $(LIB_OBJECTS) $(OS_LIBRARY)
	$(CC) -r -nostdlib $^ -o $(BUILD)/libst5.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libst5.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/libst5.o

$(BUILD)/libst5.so: $(LIB_OBJECTS) $(OS_LIBRARY)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@.$(VERSION)
	ln -sf libst5.so.$(VERSION) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/st5: $(call objects,$(CLI_SOURCES)) $(BUILD)/libst5.a $(OS_LIBRARY)
	$(LINK) $^ $(LIBS) -o $@
	for name in $(OTHER_NAMES); do ln -sf st5 $(BUILD)/$$name || exit; done

$(SCRIPTS:%=$(BUILD)/%): $(BUILD)/%: cli/share/%.sh
	@mkdir -p $(@D)
	install -m 755 $< $@

deps:
	sh .ci/deps

DEMO_DEVICE ?= all
demo: all
	$(BUILD)/st5 -v -f --device=$(DEMO_DEVICE) data/sample.txt $(BUILD)/sample.transformed
	$(BUILD)/st5 -v -d -c --device=$(DEMO_DEVICE) $(BUILD)/sample.transformed | cmp - data/sample.txt
	$(BUILD)/st5 -v -z -f --device=$(DEMO_DEVICE) data/sample.txt $(BUILD)/sample.st5
	$(BUILD)/st5 -v -d -c --device=$(DEMO_DEVICE) $(BUILD)/sample.st5 | cmp - data/sample.txt
	$(BUILD)/st5 -l $(BUILD)/sample.transformed $(BUILD)/sample.st5
	@echo "Both round trips restored data/sample.txt exactly."

clean:
	rm -rf $(BUILD)

include hdf5/hdf5.mk install.mk tests/tests.mk
-include $(wildcard $(foreach depth,. * */*,$(patsubst %,$(BUILD)/%/$(depth)/*.d,bench cli hdf5 libst5 os tests)))
