# Each target makes its own environment in .venv. Only Python 3.11+ is needed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint update bench

example: .venv/installed
	@$(BIN)/render build --provider mco

test: .venv/installed
	$(BIN)/pytest $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Records the golden files and the generated pages. Read the diff before you commit it.
update: .venv/installed
	$(BIN)/python scripts/reference.py
	$(BIN)/pytest --snapshot-update $(ARGS)

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --editable '.[dev]' >&2
	@$(BIN)/python -m compileall -q render
	@touch $@
