# A short front to CMake. Each target first installs the packages that it lacks.

BUILD := build/release
VENV := build/venv
DIST := dist

FUZZERS := csv json events pgoutput packstream interval manifest property_graph
FUZZ_SECONDS := 600

.PHONY: all demo demo-live test test-quick test-mysql test-address test-undefined test-thread fuzz
.PHONY: simulate ledger-fixture bench lint format deb wheel clean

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

test: unit-tests
	@scripts/install-packages servers packaging browser
	$(VENV)/bin/pytest -q -n auto

test-quick: unit-tests
	$(VENV)/bin/pytest -q -n auto -m 'not slow and not server'

test-mysql: all $(VENV)/ready
	@scripts/install-packages servers
	$(VENV)/bin/pytest -q --mysql -m mysql

ledger-fixture: all $(VENV)/ready
	PYTHONPATH=tests $(VENV)/bin/python -m ledgers

# ARGS is a seed, or a range such as 1..100000.
simulate: all
	cmake --build $(BUILD) -j $$(nproc) --target simulator
	$(BUILD)/tests/simulator/simulator $(or $(ARGS),--sweeps 1..3500)

# ARGS go to pytest. The Python package is the usual build's.
test-address test-thread: export UBSAN_OPTIONS := print_stacktrace=1
test-address test-thread: export TSAN_OPTIONS := suppressions='$(CURDIR)/tests/sanitizers/thread_suppressions.txt'
test-address test-thread: test-%: everything build/%/build.ninja
	@scripts/install-packages servers packaging browser
	cmake --build build/$* -j $$(nproc) --target reknit unit_tests servers_test
	ctest --test-dir build/$* --output-on-failure -j $$(nproc)
	REKNIT_PROGRAM=build/$*/reknit $(VENV)/bin/pytest -q -n auto $(ARGS)

# One build has both.
test-undefined: test-address

fuzz: build/address/build.ninja
	cmake --build build/address -j $$(nproc) --target $(FUZZERS:%=%_fuzzer)
	for name in $(FUZZERS); do \
	  mkdir -p build/fuzz/$$name && build/address/tests/fuzz/$${name}_fuzzer \
	    -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=20 -artifact_prefix=build/fuzz/$$name- \
	    build/fuzz/$$name tests/fuzz/seeds/$$name || exit; \
	done

build/address/build.ninja build/thread/build.ninja: build/%/build.ninja:
	@scripts/install-packages build sanitizers
	cmake --preset $*

.PHONY: unit-tests
unit-tests: everything
	ctest --test-dir $(BUILD) --output-on-failure -j $$(nproc)

# With the test programs, the benchmark's baseline, and the Python package in $(BUILD)/python.
.PHONY: everything
everything:
	@scripts/install-packages build python
	@$(MAKE) --no-print-directory -j 2 all $(VENV)/ready
	@test -d $(BUILD)/python || \
	  cmake -B $(BUILD) -DREKNIT_PYTHON=ON -DPython_EXECUTABLE="$$PWD/$(VENV)/bin/python"
	cmake --build $(BUILD) -j $$(nproc) --target reknit_python unit_tests servers_test simulator \
	  bare_parse

bench: everything
	@scripts/install-packages servers
	$(VENV)/bin/python -m bench $(ARGS)

lint: everything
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
	$(VENV)/bin/pip install -q --no-compile -r requirements-dev.txt
	@touch $@
