PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO ?= .demo
WORK ?= .benchmarks

.PHONY: demo test lint widgets benchmarks

# The notebook is copied, so that running it leaves the checkout clean.
demo: $(VENV)/installed
	mkdir -p "$(DEMO)"
	test -e "$(DEMO)/quickstart.ipynb" || cp notebooks/quickstart.ipynb "$(DEMO)"
	PATH="$(abspath $(BIN)):$$PATH" "$(BIN)/jupyter-lab" --allow-root \
		--ServerApp.root_dir="$(abspath $(DEMO))" \
		--LabApp.default_url=/lab/tree/quickstart.ipynb \
		--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate $(LAB_OPTIONS)

test: $(VENV)/installed-test
	"$(BIN)/python" -m pytest $(PYTEST_OPTIONS)

lint: $(VENV)/installed-test
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

widgets: widgets/node_modules
	cd widgets && npm run --silent check && npm run --silent build

widgets/node_modules: widgets/package-lock.json
	cd widgets && npm ci --silent
	touch "$@"

benchmarks: $(VENV)/installed
	$(if $(LOCOMO),,$(error Give a LoCoMo file: make benchmarks LOCOMO=locomo10.json))
	for part in quality peer_quality scale speed; do \
		"$(BIN)/python" -m benchmarks.$$part "$(LOCOMO)" --work "$(WORK)" || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv "$(VENV)"

$(VENV)/installed: pyproject.toml kernelspec/kernel.json | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --editable .
	touch "$@"

$(VENV)/installed-test: pyproject.toml kernelspec/kernel.json | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --editable ".[test]"
	touch "$@" "$(VENV)/installed"
