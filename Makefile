PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO ?= .demo
WORK ?= .benchmarks
INSTALLER ?= pip
# Even an editable install holds copies of these. The folder stands for a notebook that was removed.
SHARED_DATA := kernelspec/kernel.json notebooks $(wildcard notebooks/*.ipynb)
SHARED_DATA += labextension/server.json labextension/built/sources.sha256

# Tests and benchmarks start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint widgets labextension benchmarks

demo: $(VENV)/installed
	PATH="$(abspath $(BIN)):$$PATH" "$(BIN)/memkernel" demo "$(DEMO)" --allow-root $(LAB_OPTIONS)

test: $(VENV)/installed-test
	OPENBLAS_NUM_THREADS=1 "$(BIN)/python" -m pytest -n 3 --maxschedchunk 4 $(PYTEST_OPTIONS)

lint: $(VENV)/installed-test
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

widgets: widgets/node_modules
	cd widgets && npm run --silent check && npm run --silent build

labextension: widgets labextension/node_modules | $(VENV)/installed
	cd labextension && PATH="$(abspath $(BIN)):$$PATH" npm run --silent build && npm run --silent check

%/node_modules: %/package-lock.json
	cd $* && npm ci --silent
	touch "$@"

benchmarks: $(VENV)/installed
	$(if $(LOCOMO),,$(error Give a LoCoMo file: make benchmarks LOCOMO=locomo10.json))
	for part in quality peer_quality scale speed verbs; do \
		"$(BIN)/python" -m benchmarks.$$part "$(LOCOMO)" --work "$(WORK)" || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv "$(VENV)"

$(VENV)/installed: pyproject.toml $(SHARED_DATA) | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --editable .
	touch "$@"

$(VENV)/installed-test: pyproject.toml $(SHARED_DATA) | $(BIN)/python
	"$(BIN)/python" -m $(INSTALLER) install --quiet --editable ".[test]"
	touch "$@" "$(VENV)/installed"
