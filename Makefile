# A short front to CMake. Each target first installs the packages that it lacks.

BUILD := build/release
VENV := build/venv
DIST := dist

.PHONY: all demo demo-live test test-quick test-mysql bench lint format deb wheel clean

all:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake --preset release
	cmake --build $(BUILD) -j $$(nproc)

# TARGET is a graph's URL, or neo4j or falkordb for a throwaway server.
demo: all
ifeq ($(filter neo4j falkordb,$(value TARGET)),)
	@REKNIT_TARGET="$$TARGET" examples/shop/demo.sh
else
	@scripts/install-packages python servers
	@python3 -m tests.servers $(TARGET) examples/shop/demo.sh
endif

demo-live: all
	@scripts/install-packages python postgresql
	@python3 -m examples.live.demo

test: unit-tests module bare-parse
	@scripts/install-packages servers packaging
	cmake --build $(BUILD) -j $$(nproc) --target servers_test
	$(VENV)/bin/pytest -q -n auto

test-quick: unit-tests module bare-parse
	$(VENV)/bin/pytest -q -n auto -m 'not slow and not server'

test-mysql: all $(VENV)/ready
	@scripts/install-packages servers
	$(VENV)/bin/pytest -q --mysql -m mysql

.PHONY: unit-tests
unit-tests: all
	cmake --build $(BUILD) -j $$(nproc) --target unit_tests
	ctest --test-dir $(BUILD) --output-on-failure -j $$(nproc)

# The Python package, which the tests and the benchmark import from $(BUILD)/python.
.PHONY: module
module: all $(VENV)/ready
	@test -d $(BUILD)/python || \
	  cmake -B $(BUILD) -DREKNIT_PYTHON=ON -DPython_EXECUTABLE="$$PWD/$(VENV)/bin/python"
	cmake --build $(BUILD) -j $$(nproc) --target reknit_python

# The benchmark's baseline for reading JSON.
.PHONY: bare-parse
bare-parse: all
	cmake --build $(BUILD) --target bare_parse

bench: module bare-parse
	@scripts/install-packages servers
	$(VENV)/bin/python -m bench $(ARGS)

lint: module
	@scripts/install-packages lint
	scripts/lint

format: $(VENV)/ready
	@scripts/install-packages lint
	git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format-19 -i
	$(VENV)/bin/ruff format

deb: all
	@scripts/install-packages packaging
	cpack --config $(BUILD)/CPackConfig.cmake -D CPACK_OUTPUT_FILE_PREFIX="$(abspath $(DIST))" -B build/deb

wheel: $(VENV)/ready
	@scripts/install-packages build
	scripts/build-wheel "$(abspath $(DIST))"

clean:
	rm -rf build dist

$(VENV)/ready: requirements-dev.txt
	@scripts/install-packages python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q -r requirements-dev.txt
	@touch $@
