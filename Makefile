# Every target has uv install its dependencies in $(VENV), at the versions in .python-version and uv.lock.
VENV ?= .venv
BIN := $(VENV)/bin
BOOTSTRAP_UV := .venv-uv/bin/uv
UV := $(or $(shell command -v uv),$(BOOTSTRAP_UV))
SYNC := UV_PROJECT_ENVIRONMENT="$(VENV)" "$(UV)" sync --quiet --inexact

export FACETLIFT_OUTPUT ?= output
export DBT_PROFILES_DIR := profiles
export DO_NOT_TRACK := 1

.PHONY: help run dashboard test test-library test-released test-install test-browser run-postgres test-postgres run-spark test-spark test-emulators lint bench validate lock interpreter install-dev

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-15s %s\n", $$1, $$2}' Makefile

run: install-duckdb ## Build the simulated demo on DuckDB and print a summary
	@mkdir -p "$(FACETLIFT_OUTPUT)"
	"$(BIN)/dbt" seed --quiet
	"$(BIN)/dbt" run
	@"$(BIN)/facetlift" summary

dashboard: install-dashboard ## Open the results of `make run` in a browser
	"$(BIN)/facetlift" dashboard

test: install-dev ## Run the tests that need neither Java nor a browser
	"$(BIN)/pytest" --numprocesses auto --maxprocesses 4 --dist loadfile

test-library: interpreter ## Test the library and the command line on Python 3.15, without dbt
	"$(UV)" run --quiet --isolated --python 3.15 --group test \
		pytest tests/python/library tests/python/cli --ignore tests/python/cli/test_init_project.py \
		--numprocesses auto --maxprocesses 4 --dist loadfile

test-released: install-dev ## Compare the public tables with the released commit's (needs a full clone)
	"$(BIN)/pytest" -m released tests/python/released --numprocesses 2 --dist loadfile

test-install: install-dev ## Install into clean environments and follow the docs (needs git and Postgres)
	"$(BIN)/pytest" -m install tests/python/install --numprocesses 2 --dist loadfile

test-browser: install-dev ## Drive the dashboard and the report (needs Chromium)
	"$(BIN)/pytest" -m browser tests/python/browser

run-postgres: install-postgres ## Build the demo on a throwaway Postgres and print a summary (needs Postgres)
	FACETLIFT_OUTPUT="$(FACETLIFT_OUTPUT)/postgres" "$(BIN)/python" tests/python/postgres/server.py \
		"$(BIN)/dbt" build --target postgres --resource-type seed --resource-type model
	@"$(BIN)/facetlift" summary --source "$(FACETLIFT_OUTPUT)/postgres/exports"

test-postgres: install-dev install-postgres ## Compare Postgres with DuckDB (needs Postgres)
	"$(BIN)/pytest" -m postgres tests/python/postgres --numprocesses 2 --dist loadfile

run-spark: install-spark ## Build the demo on a local Spark (needs Java 17 or later)
	"$(BIN)/dbt" seed --target spark
	"$(BIN)/dbt" run --target spark --vars '{ab_export_dir: "$(FACETLIFT_OUTPUT)/spark/exports"}'
	@"$(BIN)/facetlift" summary --source "$(FACETLIFT_OUTPUT)/spark/exports"
	@echo "The tables are in $(FACETLIFT_OUTPUT)/spark."

test-spark: install-dev install-spark ## Compare Spark with DuckDB (needs Java 17 or later)
	"$(BIN)/pytest" -m spark tests/python/spark
	PYTHONPATH=tests/python "$(BIN)/python" -m spark.connect -m spark tests/python/spark -k every_kind

test-emulators: install-dev ## Compare emulators of Snowflake and BigQuery with DuckDB (needs unshare and ip)
	"$(BIN)/pytest" -m emulators tests/python/emulators

lint: install-dev ## Check the Python, its types and the SQL
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" src
	"$(BIN)/lint-imports"
	@mkdir -p "$(FACETLIFT_OUTPUT)/lint"
	FACETLIFT_OUTPUT="$(FACETLIFT_OUTPUT)/lint" "$(BIN)/sqlfluff" lint models tests/dbt

bench: install-dev install-postgres ## Measure speed (needs Postgres)
	"$(BIN)/python" -m benchmarks.run
	"$(BIN)/python" -m benchmarks.team
	"$(BIN)/python" -m benchmarks.postgres

validate: install-dev ## Recompute the statistical figures in the docs
	@for name in $$(grep -l '^if __name__' validation/*.py | sed 's/\.py$$//; s|/|.|'); do \
		echo "== python -m $$name"; "$(BIN)/python" -m $$name || exit; \
	done

lock: interpreter ## Update uv.lock to the latest release of each library
	"$(UV)" lock --upgrade

install-dev: interpreter
	$(SYNC) --group dev

install-%: interpreter
	$(SYNC) --extra $*

interpreter: $(filter $(BOOTSTRAP_UV),$(UV))
	@"$(UV)" python find >/dev/null 2>&1 || UV_HTTP_RETRIES=0 "$(UV)" python install --no-bin 2>/dev/null || { \
		echo "facetlift needs Python $$(cat .python-version), which uv could neither find nor download. Install it." >&2; \
		exit 1; }

$(BOOTSTRAP_UV):
	python3 -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet --only-binary :all: uv
