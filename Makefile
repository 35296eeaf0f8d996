PYTHON ?= python3
REPO ?= .
BIN := .venv/bin
export STENO_HOME ?= $(CURDIR)
export REPO

.PHONY: run test lint bench rankers vsix test-vscode

run: .venv/.runtime
	@$(BIN)/steno personalize "$$REPO"

test: .venv/.dev
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs a model: run `make run` first. CODE names real code to time on; the default is what is installed in .venv.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.run $(CODE)

# Needs Debian's apt, and the default base model: run `make run` first. It rewrites src/stenocode/engine/shipped.
rankers: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m tools.ship_rankers "$$STENO_HOME/cache/source-packages"

vsix:
	cd infra/vscode && npm ci && npm run package

test-vscode: .venv/.dev
	infra/vscode/test.sh

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	@echo "Installing Stenocode into .venv; this takes a few minutes the first time."
	@$(BIN)/python -m pip install -qq --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	@echo "Installing Stenocode and its test tools into .venv; this takes a few minutes the first time."
	@$(BIN)/python -m pip install -qq --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.runtime
