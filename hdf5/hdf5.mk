# The HDF5 filter plugin. It holds the library, and needs nothing of HDF5's to build.
.PHONY: hdf5

HDF5_PLUGIN := $(BUILD)/hdf5/plugin/libh5st5.so
HDF5_PLUGIN_DIR ?= $(LIBDIR)/hdf5/plugin

hdf5: $(HDF5_PLUGIN)

# HDF5 unloads its plugins when it closes, but the library's idle threads live on.
$(HDF5_PLUGIN): $(call objects,hdf5/*.c) $(BUILD)/libst5.a $(OS_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL -Wl,-z,nodelete $^ $(LIBS) -o $@
