PYTHON ?= python3
VENV ?= .venv
TORCH ?= 2.13.0
BIN := $(VENV)/bin
# Many tests start the command, which would compile the source each time where bytecode is not kept.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-slow test-models test-oldest test-wheel docs lint mutate reference calibrate bench clean

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.installed

demo: $(VENV)/.installed
	$(BIN)/benchvalid demo

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed-dev
	$(BIN)/mkdocs build --strict --quiet

test: lint docs
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/.installed-dev
	$(PYTEST) -m slow

$(VENV)/.installed-models: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet "torch==$(TORCH)"
	$(BIN)/python -m pip install --quiet --editable ".[inspect,local]" "transformers[serving]" anthropic google-genai requests
	touch $@

test-models: $(VENV)/.installed-models
	$(BIN)/pytest tests_models

# The lower bounds of the extra 'inspect', as exact versions.
OLDEST := $(shell sed -n '/^inspect = /{s/.*\[//; s/[]",]//g; s/>=/==/g; p;}' pyproject.toml)

$(VENV)/oldest/.installed: pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --editable . $(OLDEST) anthropic pytest
	touch $@

test-oldest: $(VENV)/oldest/.installed
	$(<D)/bin/pytest tests_models/test_hosted.py

test-wheel: | $(BIN)/python
	rm -rf dist && $(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	PYTHON=$(PYTHON) sh tests/installed.sh dist/*.whl

reference: $(VENV)/.installed-dev
	$(BIN)/python -m benchvalid.reference docs

mutate: $(VENV)/.installed-dev
	$(BIN)/python tests/mutate.py $(MODULE)

calibrate: $(VENV)/.installed-dev
	$(BIN)/python -m calibration $(SUITE)

bench: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --editable ".[inspect]"
	$(BIN)/python -m benchmarks $(SUITE)

clean:
	rm -rf $(VENV) benchvalid-out dist site
