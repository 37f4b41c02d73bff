PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder
READY := .venv/ready

.PHONY: generated demo test test-slow bless lint bench calibrate vendor-names clean

demo: $(READY)
	$(BIN)/ascendrun add --dtype bf16 --verify input/

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

bless: $(READY)
	$(BIN)/pytest -q tests/ui tests/insight --bless

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/python -m benchmarks

generated: $(READY)
	$(BIN)/python -m tools.calls_page > docs/calls.md
	$(BIN)/python -m tools.stub > ascendrun/lang/__init__.pyi

calibrate: $(READY)
	$(BIN)/python -m benchmarks.calibration

# make vendor-names CHECKOUTS="path/to/asc-devkit path/to/pyasc"
vendor-names: $(READY)
	$(BIN)/python -m tools.vendor_names $(CHECKOUTS)

clean:
	rm -rf .venv build dist *.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q ascendrun
	touch $@
