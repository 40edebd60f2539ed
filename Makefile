VERSION := $(shell cat .python-version)
BIN := .venv/bin

# The first interpreter that runs and has the right version, whatever `python3` is.
is_right = -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null
CANDIDATES = python$(VERSION) python3 /usr/local/bin/python$(VERSION) /usr/bin/python$(VERSION) \
  $(wildcard $(HOME)/.pyenv/versions/$(VERSION)*/bin/python $(HOME)/.local/share/uv/python/cpython-$(VERSION)*/bin/python)
PYTHON ?= $(shell for each in $(CANDIDATES); do $$each $(is_right) && echo $$each && break; done)

# A sourced ROS install is used as it is. Without one, Linux x86_64 gets the ROS wheels from PyPI.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
EXTRAS := learn
else ifeq ($(shell uname -sm),Linux x86_64)
EXTRAS := ros,learn
else
EXTRAS := learn
endif
install = $(BIN)/pip install -c constraints.txt -e '.[$(1)]' >.venv/pip.log 2>&1 || { tail -30 .venv/pip.log; exit 1; }

export OMP_NUM_THREADS := 1

.PHONY: python setup tools demo lint test test-install benchmarks partition

python:
	@$(or $(PYTHON),false) $(is_right) || { \
	  echo "Hushfleet needs Python $(VERSION): rclpy, Ray and POT have no build for a later one."; \
	  echo "Install it with your package manager, 'uv python install $(VERSION)' or 'pyenv install $(VERSION)',"; \
	  echo "or give its path, as in 'make demo PYTHON=/opt/python$(VERSION)/bin/python'."; exit 1; } >&2

setup:
	@$(MAKE) --no-print-directory .venv/installed
	@$(MAKE) --no-print-directory -j2 .venv/compiled messages

tools: setup
	@$(MAKE) --no-print-directory .venv/tools

.venv/installed: pyproject.toml constraints.txt .python-version
	@$(BIN)/python $(is_right) || { $(MAKE) --no-print-directory python && $(or $(PYTHON),false) -m venv --clear $(VENV_OPTIONS) .venv; }
	$(call install,$(EXTRAS))
	@touch $@

.venv/tools: .venv/installed
	$(call install,dev)
	@touch $@

# numba's cache misses an edit to a callee in another file, so any edit to a kernel clears all of it.
.venv/compiled: .venv/installed $(shell grep -rlE '^@[a-z_]*(kernel|routine|inlined)' src/hushfleet --include='*.py') \
  src/hushfleet/fleet/obstacle_memory.py
	@find src -name '*.nb[ic]' -delete
	$(BIN)/python -m hushfleet.sim.warm_up
	@touch $@

.PHONY: messages
messages:
ifneq (,$(findstring ros,$(EXTRAS)))
	@$(BIN)/python -m hushfleet_ros.interfaces
endif

demo: setup
	@$(BIN)/python examples/demo.py

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test:
	@$(MAKE) --no-print-directory .venv/tools
	@$(MAKE) --no-print-directory -j3 lint .venv/compiled messages
	$(BIN)/pytest -q -n 2 --dist worksteal

# Installs into fresh environments outside the checkout, as users do. Takes some minutes.
test-install: python
	PYTHON=$(PYTHON) tests/install.sh

# Those that need no outside data or peer. docs/speed.md gives the others. Use a quiet machine.
benchmarks: tools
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
partition: tools
	$(BIN)/python benchmarks/partition.py
