# Installing and packing. The Makefile includes this.
.PHONY: install uninstall dist

FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@SONAME@|$(SONAME)|' \
	-e 's|@PRIVATE_LIBS@|-lxxhash -ldl|'
TEMPLATES := st5.pc st5-config.cmake st5-config-version.cmake

SHARE = $(DESTDIR)$(DATADIR)
BASH_FOLDER := bash-completion/completions
FISH_FOLDER := fish/vendor_completions.d
# Only a database that is there already: a new one would outlive `make uninstall`.
REFRESH_MIME = -[ -n "$(DESTDIR)" ] || [ ! -e "$(SHARE)/mime/mime.cache" ] || \
	update-mime-database "$(SHARE)/mime"

install: all $(HDF5_PLUGIN)
	for name in $(TEMPLATES); do $(FILL_IN) libst5/package/$$name.in > $(BUILD)/$$name || exit; done
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(BUILD)/st5 $(SCRIPTS:%=$(BUILD)/%)
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" $(PUBLIC_HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libst5.a
	install -m 755 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libst5.so.$(VERSION)
	ln -sf libst5.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libst5.so"
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" $(BUILD)/st5.pc
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/cmake/st5" $(BUILD)/st5-config*.cmake
	install -D -m 755 -t "$(DESTDIR)$(HDF5_PLUGIN_DIR)" $(HDF5_PLUGIN)
	install -D -m 644 -t "$(SHARE)/man/man1" docs/st5.1
	install -D -m 644 cli/share/completion.bash "$(SHARE)/$(BASH_FOLDER)/st5"
	install -D -m 644 cli/share/completion.zsh "$(SHARE)/zsh/site-functions/_st5"
	install -D -m 644 cli/share/completion.fish "$(SHARE)/$(FISH_FOLDER)/st5.fish"
	install -D -m 644 -t "$(SHARE)/mime/packages" cli/share/st5.xml
	install -D -m 644 -t "$(SHARE)/st5" cli/share/st5.magic
	for name in $(OTHER_NAMES); do \
		ln -sf st5 "$(DESTDIR)$(BINDIR)/$$name" && \
		ln -sf st5.1 "$(SHARE)/man/man1/$$name.1" && \
		ln -sf st5 "$(SHARE)/$(BASH_FOLDER)/$$name" && \
		ln -sf st5.fish "$(SHARE)/$(FISH_FOLDER)/$$name.fish" || exit; done
	for name in $(SCRIPTS); do ln -sf st5.1 "$(SHARE)/man/man1/$$name.1" || exit; done
	$(REFRESH_MIME)
	-[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

uninstall:
	rm -f $(foreach name,st5 $(OTHER_NAMES) $(SCRIPTS),"$(DESTDIR)$(BINDIR)/$(name)" \
			"$(SHARE)/man/man1/$(name).1" "$(SHARE)/$(BASH_FOLDER)/$(name)" \
			"$(SHARE)/$(FISH_FOLDER)/$(name).fish") \
		"$(SHARE)/zsh/site-functions/_st5" "$(SHARE)/mime/packages/st5.xml" \
		$(foreach name,$(notdir $(PUBLIC_HEADERS)),"$(DESTDIR)$(INCLUDEDIR)/$(name)") \
		$(foreach name,libst5.a libst5.so $(SONAME) libst5.so.$(VERSION) pkgconfig/st5.pc, \
			"$(DESTDIR)$(LIBDIR)/$(name)")
	rm -f "$(DESTDIR)$(HDF5_PLUGIN_DIR)/$(notdir $(HDF5_PLUGIN))"
	rm -rf "$(DESTDIR)$(LIBDIR)/cmake/st5" "$(SHARE)/st5"
	$(REFRESH_MIME)

# Packs the last commit. Its times, owners and modes do not come from the checkout, so every clone
# gives the same bytes.
dist:
	@mkdir -p $(BUILD)
	git -c tar.umask=022 -c core.autocrlf=false -c core.eol=lf archive --format=tar \
		--prefix=st5-$(VERSION)/ -o $(BUILD)/st5-$(VERSION).tar HEAD
	gzip -9nf $(BUILD)/st5-$(VERSION).tar

include tests/cli/cli.mk
