# Installing and packing. The Makefile includes this.
.PHONY: install uninstall dist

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

# Packs the last commit. Its times, owners and modes do not come from the checkout, so every clone
# gives the same bytes.
dist:
	@mkdir -p $(BUILD)
	git -c tar.umask=022 -c core.autocrlf=false -c core.eol=lf archive --format=tar \
		--prefix=st5-$(VERSION)/ -o $(BUILD)/st5-$(VERSION).tar HEAD
	gzip -9nf $(BUILD)/st5-$(VERSION).tar
