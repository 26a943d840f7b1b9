# What earlier releases promised. A release's folder holds its headers, and programs that must go on
# working unchanged: its manual's examples, and a client that makes every call that was new in it.
.PHONY: test-releases

RELEASE_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/releases/*/*.c))

# Linked as release 1.0 said.
$(RELEASE_PROGRAMS): $(BUILD)/%: %.c $(BUILD)/libst5.a
	@mkdir -p $(@D)
	$(LINK) -D_GNU_SOURCE -I$(<D) $^ -lOpenCL -lxxhash -pthread -o $@

test-releases: $(RELEASE_PROGRAMS) $(BUILD)/st5
	sh tests/releases/check.sh $(BUILD)
