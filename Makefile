# `make run` and `make test` set up all that they need in .venv.
PYTHON ?= python3
BIN := .venv/bin
# The tests start Python hundreds of times, and would compile every module each time.
unexport PYTHONDONTWRITEBYTECODE
# Little of the libraries is ever imported, and compiling them all takes minutes.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt
PYTEST := $(BIN)/pytest -n auto --dist worksteal --ignore test/ros --ignore test/gazebo

.PHONY: run test test-long lint docs benchmark

run: .venv/installed  ## Search the machine-tending cell; run it again to resume
	$(BIN)/cobot-test run machine_tending --out results/machine_tending

test: .venv/installed-dev  ## The quick tests that need no ROS
	$(PYTEST) -m 'not long'

test-long: .venv/installed-dev  ## Whole workflows, such as the tutorial
	$(PYTEST) -m long

lint: .venv/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build

docs: .venv/installed-dev  ## The manual as a searchable site, in build/site
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build

benchmark: .venv/installed-dev  ## The cell's speed beside a plain loop; needs EGL
	$(BIN)/python benchmarks/speed.py

.venv/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or newer is needed: make PYTHON=/path/to/python3.11" >&2; exit 2; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/apt-install python3-venv
	$(PYTHON) -m venv .venv
	@touch $@

.venv/installed: .venv/created pyproject.toml setup.py constraints.txt
	$(PIP) -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP) -e '.[dev,coppelia,onnx,ray,train,umap]'
	@touch $@

-include ros.mk gazebo.mk
