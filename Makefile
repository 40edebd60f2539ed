PYTHON ?= python3
BIN := .venv/bin

# A sourced ROS install is used as it is. Without one, Linux x86_64 gets the ROS wheels from PyPI.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
EXTRAS := dev
else ifeq ($(shell uname -sm),Linux x86_64)
EXTRAS := ros,dev
else
EXTRAS := dev
endif

export OMP_NUM_THREADS := 1

.PHONY: setup demo lint test test-install benchmarks partition

setup:
	@$(MAKE) --no-print-directory .venv/installed
	@$(MAKE) --no-print-directory -j2 .venv/compiled messages

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(BIN)/pip install -c constraints.txt -e '.[$(EXTRAS)]' >.venv/pip.log 2>&1 || { tail -30 .venv/pip.log; exit 1; }
	@touch $@

# numba's cache misses an edit to a callee in another file, so any edit to a kernel clears all of it.
.venv/compiled: .venv/installed $(shell grep -rlE '^@[a-z_]*(kernel|routine|inlined)' src/hushfleet --include='*.py')
	@find src -name '*.nb[ic]' -delete
	$(BIN)/python -m hushfleet.warm_up
	@touch $@

.PHONY: messages
messages:
ifneq (,$(findstring ros,$(EXTRAS)))
	@$(BIN)/python -m hushfleet_ros.interfaces
endif

demo: setup
	@$(BIN)/python examples/demo.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -q -n 2 --dist worksteal

# Installs into fresh environments outside the checkout, as users do. Takes some minutes.
test-install:
	PYTHON=$(PYTHON) tests/install.sh

# Those that need no outside data or peer. docs/speed.md gives the others. Use a quiet machine.
benchmarks: setup
	$(BIN)/python benchmarks/worlds.py speed
	$(BIN)/python benchmarks/worlds.py scaling
	$(BIN)/python benchmarks/learning.py
	$(BIN)/python benchmarks/warehouse.py replanning depot
	$(BIN)/python benchmarks/warehouse.py world depot
	$(BIN)/python benchmarks/width.py
	$(BIN)/python benchmarks/ros_loop.py
	$(BIN)/python benchmarks/ros_loop.py memory
	$(BIN)/python benchmarks/report.py
	$(BIN)/python benchmarks/stopping.py

# Needs root, for network namespaces, and the Debian packages iproute2 and nftables.
partition: setup
	$(BIN)/python benchmarks/partition.py
