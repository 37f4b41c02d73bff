PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: docs demo test bless lint bench calibrate vendor-names clean

demo: $(READY)
	$(BIN)/ascendrun add --dtype bf16 --verify input/

test: $(READY)
	$(BIN)/pytest -q -n auto

bless: $(READY)
	$(BIN)/pytest -q tests/ui --bless

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks

docs: $(READY)
	$(BIN)/python docs/generate_calls.py > docs/calls.md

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
