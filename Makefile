# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
LONG := hadoop or spark or slow

.PHONY: demo test test-long lint clean
.PRECIOUS: $(VENV)/.with-%

demo: $(VENV)/.installed  ## Advice for generated logs, with a report in codecbench-report/
	$(BIN)/codecbench tune --out codecbench-report --force

test: $(VENV)/.with-test  ## The everyday tests
	$(PYTEST) -m "not ($(LONG))"

test-long: $(addprefix $(VENV)/.with-,test parquet s3 spark)  ## Those on real Hadoop, Spark and S3
	$(PYTEST) -m "$(LONG)" --durations 10

lint: $(addprefix $(VENV)/.with-,lint test)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("codecbench needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	sh .ci/add-lzo $(BIN)/pip || echo "Going on without the lzo extra. The report says how to add it."
	touch $@

$(VENV)/.with-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
