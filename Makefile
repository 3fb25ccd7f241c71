PYTHON ?= python3.15
BIN := .venv/bin
# A file's tests share a process, so that the book is built once.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
INSTALL_STAMP := .venv/installed
EXPERIMENTS := instances real guarantee metric_guarantee metric_populations promise ranks ranked_instances pools unlike variants ties exact_splits resampling leakage bias_variance leaderboards

.PHONY: book test test-fast lint bench shortcuts comparison lock $(EXPERIMENTS)

book: $(INSTALL_STAMP)
	$(BIN)/jupyter-book build book

test: $(INSTALL_STAMP)
	$(PYTEST)

test-fast: $(INSTALL_STAMP)
	$(PYTEST) -m "not slow and not browser"

lint: $(INSTALL_STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALL_STAMP)
	$(BIN)/python -m benchmarks.speed

shortcuts: $(INSTALL_STAMP)
	$(BIN)/python -m benchmarks.shortcuts

# PUBLISHED is the directory of the original's tables.
comparison: $(INSTALL_STAMP)
	$(BIN)/python -m benchmarks.compare_published $(PUBLISHED) --store

$(EXPERIMENTS): $(INSTALL_STAMP)
	$(BIN)/python notebooks/remake.py $@

lock: $(INSTALL_STAMP)
	$(BIN)/pip install uv
	$(BIN)/uv pip compile pyproject.toml --extra book --extra dask --extra dev --universal --upgrade --no-annotate --quiet \
		--custom-compile-command "make lock" -o requirements.txt

$(INSTALL_STAMP): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@
