PYTHON ?= python3
BIN := .venv/bin
PACKAGES := . $(wildcard plugins/*)

.PHONY: setup demo test lint dist reference bench

setup: .venv/installed

.venv/installed: constraints.txt requirements-dev.txt $(addsuffix /pyproject.toml,$(PACKAGES))
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -r requirements-dev.txt
	touch $@

demo: setup
	$(BIN)/imgfw demo -o out

test: setup
	$(BIN)/pytest -q

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

dist: setup
	rm -rf dist
	for package in $(PACKAGES); do $(BIN)/python -m build --outdir dist $$package > /dev/null || exit 1; done
	$(BIN)/twine check --strict dist/*

reference: setup
	$(BIN)/imgfw reference docs/steps.md

# Peers get an environment of their own, so that their requirements cannot change ours.
.venv-peers/installed: constraints.txt tests/benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -c constraints.txt -r tests/benchmarks/peers.txt
	touch $@

bench: setup .venv-peers/installed
	cd tests && ../$(BIN)/python -m benchmarks $(ONLY)
