VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif

.PHONY: demo test lint bench playground

demo: $(VENV)/ready
	$(BIN)/rasp check examples/dyck1.rasp
	$(BIN)/rasp run examples/dyck1.rasp "(()())" --trace
	mkdir -p build
	$(BIN)/rasp compile examples/dyck1.rasp -o build/dyck1.safetensors
	$(BIN)/python examples/long_brackets.py examples/dyck1.rasp build/dyck1.safetensors

test: $(VENV)/ready
	$(BIN)/pytest -q --numprocesses auto

lint: $(VENV)/ready
	$(BIN)/pip install --quiet --editable '.[lint]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# BENCH passes options: make bench BENCH=--help
bench: $(VENV)/ready
	$(BIN)/pip install --quiet --editable '.[plot]'
	$(BIN)/python -m benchmarks $(BENCH)

# It also needs Node 20 or later, with npm.
playground: $(VENV)/ready
	$(BIN)/python -m playground.build

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[test]'
	$(BIN)/python -m compileall -q rasp
	touch $@
