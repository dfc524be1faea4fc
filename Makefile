PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint deploy/constraints.txt
# The editable install is a tree of links, so it is made again when a folder gains or loses a file.
SOURCES := pyproject.toml deploy/constraints.txt $(shell find core bots handlers -type d -not -name __pycache__)

.PHONY: run test lint faults bench constraints

run: $(VENV)/.product
	@$(BIN)/python examples/refactor_agent.py

test: $(VENV)/.everything
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.everything
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-logo

faults: $(VENV)/.everything
	$(BIN)/python -m tests.faults.run --asks 10000 --database sqlite $(ARGS)
	$(BIN)/python -m tests.faults.run --asks 10000 --database postgresql $(ARGS)

bench: $(VENV)/.everything
	$(BIN)/python -m tests.bench $(ARGS)

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file deploy/constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(VENV)/.product: $(SOURCES) | $(BIN)/uv
	$(INSTALL) --reinstall-package yourcall --editable .
	@touch $@

$(VENV)/.everything: $(SOURCES) | $(BIN)/uv
	$(INSTALL) --reinstall-package yourcall --editable ".[all]" --group dev
	@touch $@ $(VENV)/.product
