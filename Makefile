# Each target does its own set-up. On Windows, use the plain commands in the README.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt

.PHONY: demo test test-slow lint bench

demo: .venv/installed
	$(BIN)/meigara demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto -m "not slow and not real_data"

test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto -m "slow or real_data"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e ".[dashboard]"
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e ".[dev]"
	touch $@
