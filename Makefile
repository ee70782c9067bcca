PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: run test test-slow lint setup bytecode bench gpu reports lowest

run: $(READY)
	$(BIN)/python -m markovgen.run --process sin-bm $(ARGS)

PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test: lint bytecode
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: bytecode
	$(PYTEST) -m slow $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

# As an installed copy has it. Where Python may not write it, each of many processes would compile the source again.
bytecode: $(READY)
	$(BIN)/python -m compileall -q markovgen simulators

bench: bytecode
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

gpu: $(READY)
	$(BIN)/python -c "import sys, torch; sys.exit(None if torch.cuda.is_available() else 'torch finds no CUDA device')"
	$(BIN)/python -m pytest -m gpu
	$(BIN)/python -m benchmarks gpu

# Each `>=` of pyproject.toml becomes `==`, and whatever those libraries need is as new as they allow.
LOWEST ?= .venv-lowest
LOWEST_TESTS ?= $(addprefix tests/,released audits cli comparisons distances findings learning pages reading runs sweeps) \
	tests/simulators/test_own_process.py tests/simulators/test_user_files.py
# This test's reference calls statsmodels with an argument that it gained in 0.15.
LOWEST_SKIP := tests/audits/test_statistics.py::test_orders_and_the_unit_root_test_agree_with_statsmodels
lowest:
	$(PYTHON) -m venv $(LOWEST)
	sed -n 's/.*"\([A-Za-z][A-Za-z0-9-]*\)>=\([0-9.]*\)".*/\1==\2/p' pyproject.toml > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check --constraint $(LOWEST)/lowest.txt ".[dev]"
	$(LOWEST)/bin/python -m pytest $(LOWEST_TESTS) --deselect $(LOWEST_SKIP) $(ARGS)

# A file with only [run] is one run, and any other is a sweep. Some fail a check on purpose, which is exit status 1.
STUDIES ?= $(basename $(notdir $(wildcard experiments/*.toml)))
reports: bytecode
	for name in $(STUDIES); do \
		study=experiments/$$name.toml; out=runs/$$name-$$(date +%Y%m%d-%H%M%S); \
		if grep -Eq '^\[+(grid|case|report)\]' $$study; then \
			$(BIN)/markovgen sweep $$study --out $$out --no-report || [ $$? = 1 ] || exit; \
			rm -rf reports/$$name/figures; \
			$(BIN)/markovgen report $$out --out reports/$$name --markdown --no-html || exit; \
		else \
			$(BIN)/markovgen run --config $$study --out $$out || [ $$? = 1 ] || exit; \
			cp $$out/report.html reports/$$name.html || exit; \
		fi; \
	done
ifeq ($(origin STUDIES),file)
	$(BIN)/python -m benchmarks.paper_tables.regenerate
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[bench]"
	$(BIN)/python -m benchmarks.ranges.coverage
endif

# torch goes in first, so that the package's loose bound finds the pinned version in place.
$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
