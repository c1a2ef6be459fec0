PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo real-models docs test lint lock

install: .venv/installed

demo: install
	@$(BIN)/labbench demo

# Converts the models of tests/real into the cache, and prints their folder.
real-models: install
	@$(BIN)/python -m tests.real.models

docs: install
	$(BIN)/python -m labbench.cli.reference > docs/commands.md

# MARKERS selects the tests: `make test MARKERS=long`, or `MARKERS=` for all.
# They start labbench hundreds of times, which is slow without bytecode.
MARKERS ?= not long
test: install
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal -m "$(MARKERS)"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. The lock holds versions only, and pip reads it as constraints.
lock:
	uv pip compile -q --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml -o requirements.lock

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "labbench needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@
