PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m tests.support.loopback_only $(BIN)/pytest -n auto --maxprocesses 4

.PHONY: demo test test-fast test-shared test-install lint hosts constraints screenshot docs

demo: .venv/installed
	$(BIN)/self-evolve demo --html demo-report.html

test: hosts
	$(PYTEST)

# The quick tests that run in process. They need no hosts.
test-fast: .venv/installed
	$(PYTEST) -m "not slow and not shared"

# SELF_EVOLVE_SHARED names the folder of reference data.
test-shared: hosts
	$(PYTEST) -m shared

# From a wheel, and from the last commit as a git URL, on Python 3.11 and 3.13.
test-install: hosts
	$(BIN)/python -m tests.support.check_install

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/reference.py docs/reference/commands.md

screenshot: .venv/installed
	$(BIN)/python docs/screenshot.py docs

hosts: .venv/installed
	$(BIN)/python -m tests.support.install_hosts

constraints: .venv/installed
	$(BIN)/pip freeze --exclude-editable > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
