# The command, with faults that its tests can switch on.
CLI_WRAPPED = $(shell sed -n 's/^WRAP.\([a-z0-9_]*\),.*/\1/p' tests/cli/faults.c)

$(BUILD)/run-tests: | $(BUILD)/faulty/st5 $(SCRIPTS:%=$(BUILD)/%)
$(BUILD)/faulty/st5: $(call objects,$(CLI_SOURCES) tests/cli/faults.c) $(BUILD)/libst5.a $(OS_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(addprefix -Wl$(COMMA)--wrap=,$(CLI_WRAPPED)) $^ $(LIBS) -o $@
	for name in $(OTHER_NAMES); do ln -sf st5 $(@D)/$$name || exit; done
