# The Python package's tests, checks and benchmark. docs/python.md describes them.
.PHONY: python test-python lint-python test-python-wheel bench-python

# The interpreter that Debian's python3-* packages serve.
PYTHON ?= /usr/bin/python3
PYTHON_BUILD := $(abspath $(BUILD))/python
PYTHON_INCLUDE = -isystem "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')"
NATIVE_SOURCES := $(wildcard python/native/*.c)
PYTEST := PYTHONDONTWRITEBYTECODE=1 ST5=$(abspath $(BUILD))/st5
PYTEST_FLAGS ?= -q
RUN_PYTEST = -m pytest -p no:cacheprovider $(PYTEST_FLAGS)

$(PYTHON_BUILD)/st5/_native.abi3.so: $(NATIVE_SOURCES) python/native/native.h $(BUILD)/libst5.a \
		$(OS_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -std=c11 $(WARNINGS) -I. -Ilibst5 $(PYTHON_INCLUDE) -fPIC -fvisibility=hidden -shared \
		$(filter-out %.h,$^) $(LIBS) -o $@

# The package, to be used with PYTHONPATH=build/python.
python: $(PYTHON_BUILD)/st5/_native.abi3.so $(HDF5_PLUGIN)
	@install -D -t $(PYTHON_BUILD)/st5/hdf5_plugin $(HDF5_PLUGIN)
	@find $(PYTHON_BUILD)/st5 -name '*.py' -delete
	@cp -r python/st5 $(PYTHON_BUILD)

test-python: python $(BUILD)/st5 $(BUILD)/mock/libcuda.so.1
	PYTHONPATH=$(PYTHON_BUILD) $(PYTEST) $(PYTHON) $(RUN_PYTEST) python/tests/core
	PYTHONPATH=$(PYTHON_BUILD) LD_PRELOAD=$(abspath $(BUILD))/mock/libcuda.so.1 $(PYTEST) \
		$(PYTHON) $(RUN_PYTEST) python/tests/core/test_tensors.py -k stand-in

ifeq ($(BUILD),build)
test: test-python
endif

CONDA := $(abspath $(BUILD))/conda
CONDA_zarr3 := python=3.13 zarr=3.4 dask-core=2026.8 distributed=2026.8 fsspec aiohttp requests h5py pandas \
	'pytorch=*=cpu_generic*' pytest pip python-build setuptools mypy=1.20 ruff=0.16
CONDA_zarr2 := python=3.11 zarr=2.18 numcodecs=0.15 pytest pip
CONDA_threads := python-freethreading=3.14 numpy pandas fsspec pytest pip setuptools

# An environment is made anew only when its list of packages changes.
.PHONY: check-packages
$(CONDA)/%/created: check-packages
	@grep -qsxF "$(CONDA_$*)" $@ || { rm -rf $(@D) && \
		micromamba create -y -q -p $(@D) -c conda-forge $(CONDA_$*) && echo "$(CONDA_$*)" > $@; }

lint-python: $(CONDA)/zarr3/created
	$(CONDA)/zarr3/bin/ruff check --no-cache .
	$(CONDA)/zarr3/bin/ruff format --no-cache --check .
	$(CONDA)/zarr3/bin/mypy --cache-dir=$(BUILD)/mypy
	clang-format --dry-run --Werror python/native/* python/bench/*.c
	shellcheck python/tests/wheel.sh
	$(CC) -std=c11 $(WARNINGS) -Werror -I. -Ilibst5 $(PYTHON_INCLUDE) -fsyntax-only $(NATIVE_SOURCES)
	clang-tidy --quiet $(NATIVE_SOURCES) -- -std=c11 -I. -Ilibst5 $(PYTHON_INCLUDE)
	clang-tidy --quiet python/bench/*.c -- $(SOURCE_FLAGS)

test-python-wheel: $(patsubst %,$(CONDA)/%/created,zarr3 zarr2 threads) $(BUILD)/st5
	$(PYTEST) sh python/tests/wheel.sh $(CONDA)

$(PYTHON_BUILD)/c_calls: python/bench/c_calls.c $(BUILD)/libst5.a
	@mkdir -p $(@D)
	$(LINK) $(SOURCE_FLAGS) $(WARNINGS) $^ $(LIBS) -lOpenCL -o $@

# GRID names egm96_15.gtx, of Debian's proj-data. Any Python will do: what it lacks is skipped.
BENCH_PYTHON ?= $(CONDA)/zarr3/bin/python
bench-python: python $(PYTHON_BUILD)/c_calls $(if $(filter $(CONDA)/%,$(BENCH_PYTHON)),$(CONDA)/zarr3/created)
	@PYTHONPATH=$(PYTHON_BUILD) $(BENCH_PYTHON) python/bench/bench.py $(PYTHON_BUILD)/c_calls \
		$(addprefix --file=,$(FILE)) $(addprefix --size=,$(SIZE)) $(addprefix --grid=,$(GRID)) \
		$(addprefix --device=,$(DEVICE)) $(PYTHON_GROUPS)
