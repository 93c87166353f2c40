PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test lint

# Where nobody is there to press Ctrl-C, it ends with a line to paste instead of the page.
demo: .venv/installed
	@$(BIN)/scrapy demo $$(test -t 0 && echo --serve)

# The tests that start no process.
quick: .venv/installed-dev
	$(BIN)/pytest -n auto -m "not e2e"

test: .venv/installed-dev
	$(BIN)/pytest -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: .venv/installed pyproject.toml
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
