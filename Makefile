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

WARNINGS := -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wvla
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ilibst5 -Icl -I$(BUILD)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -fPIC \
	-fvisibility=hidden -fno-lto -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)
LIBS := -lOpenCL -lxxhash -pthread

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)))
LIB_OBJECTS := $(call objects,libst5/*/*.c libst5/*/*/*.c)
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine 2> /dev/null || uname -m)),)
LIB_OBJECTS += $(BUILD)/libst5/backend/host/kernels_avx2.o
endif

.PHONY: all deps demo clean install uninstall dist
.DELETE_ON_ERROR:

all: $(BUILD)/st5 $(BUILD)/libst5.so $(BUILD)/libst5.a

# Everything that is compiled waits for `deps`, if that was asked for, even under -j.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/libst5/backend/host/kernels_avx2.o: libst5/backend/host/kernels.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -DAS_AVX2_PROGRAM -mavx2 -mbmi -mbmi2 -mpopcnt -c $< -o $@

$(BUILD)/libst5/backend/opencl/program.o: $(BUILD)/kernel_source.inc
$(BUILD)/kernel_source.inc: $(wildcard cl/*.* cl/*/*)
	@mkdir -p $(@D)
	awk -f cl/embed.awk > $@

# One object whose only global names are the API's, so that none clashes with a user's.
# Hiding the rest needs machine code, hence -fno-lto.
$(BUILD)/libst5.a: $(LIB_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/libst5.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libst5.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/libst5.o

$(BUILD)/libst5.so: $(LIB_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@.$(VERSION)
	ln -sf libst5.so.$(VERSION) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/st5: $(call objects,cli/*.c) $(BUILD)/libst5.a
	$(LINK) $^ $(LIBS) -o $@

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

FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@SONAME@|$(SONAME)|'
TEMPLATES := st5.pc st5-config.cmake st5-config-version.cmake

install: all
	for name in $(TEMPLATES); do $(FILL_IN) libst5/package/$$name.in > $(BUILD)/$$name || exit; done
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(BUILD)/st5
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" libst5/st5.h libst5/st5_opencl.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libst5.a
	install -m 755 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libst5.so.$(VERSION)
	ln -sf libst5.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libst5.so"
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" $(BUILD)/st5.pc
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/cmake/st5" $(BUILD)/st5-config*.cmake
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" docs/st5.1
	install -D -m 644 cli/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/st5"
	-[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/st5" "$(DESTDIR)$(DATADIR)/man/man1/st5.1" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/st5" \
		$(foreach name,st5.h st5_opencl.h,"$(DESTDIR)$(INCLUDEDIR)/$(name)") \
		$(foreach name,libst5.a libst5.so $(SONAME) libst5.so.$(VERSION) pkgconfig/st5.pc, \
			"$(DESTDIR)$(LIBDIR)/$(name)")
	rm -rf "$(DESTDIR)$(LIBDIR)/cmake/st5"

dist:
	@mkdir -p $(BUILD)
	tar --sort=name --owner=0 --group=0 --numeric-owner --transform 's|^|st5-$(VERSION)/|' \
		-czf $(BUILD)/st5-$(VERSION).tar.gz \
		Makefile COPYING README.md .clang-format .clang-tidy .ci cl cli data docs libst5 tests

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(wildcard $(BUILD)/cli/*.d $(BUILD)/libst5/*/*.d $(BUILD)/libst5/*/*/*.d \
	$(BUILD)/tests/*.d $(BUILD)/tests/*/*.d)
