PYTHON ?= python3
SEEDS ?= 3
TABLES ?= ../shared/data
BIN := .venv/bin

.PHONY: demo test lint bench prior

demo: .venv/with-core
	$(BIN)/tunecourt demo

test: .venv/with-dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-bench
	$(BIN)/python -m benchmarks.search $(SEEDS)
	$(BIN)/python -m benchmarks.functions
	$(BIN)/python -m benchmarks.leaks
	$(BIN)/python -m benchmarks.judge
	$(BIN)/python -m benchmarks.studies
	$(BIN)/python -m benchmarks.advice
	$(BIN)/python -m benchmarks.uplift
	$(BIN)/python -m benchmarks.ebm $(TABLES)/eph_hogar_T422.txt
	$(BIN)/python -m benchmarks.metrics
	$(BIN)/python -m benchmarks.snapshots
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.rank
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.searchcv
	$(BIN)/python -m benchmarks.sampler
	$(BIN)/python -m benchmarks.workers
	$(BIN)/python -m benchmarks.cluster
	$(BIN)/python -m benchmarks.faults
	$(BIN)/python -m benchmarks.large
	$(BIN)/python -m benchmarks.commands $(TABLES)

prior: .venv/with-bench
	$(BIN)/python -m benchmarks.learn_prior

$(BIN)/python:
	$(PYTHON) -m venv .venv

EXTRAS_dev := [dev,smac,h2o,dask,postgres,dashboard]
EXTRAS_bench := [bench,dask]

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(EXTRAS_$*)'
	touch $@
