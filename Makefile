PYTHON ?= python3
# pandas 1.5.3, which Databricks Runtime 16.4 ships, has no wheels for later Pythons.
FLOOR_PYTHON ?= python3.11
BIN := .venv/bin
BENCH := $(BIN)/python benchmarks
# numba would otherwise load the code that it compiled against the newest numpy.
FLOOR := NUMBA_CACHE_DIR=$(abspath .envs/floor/numba) .envs/floor/bin/pytest
USUAL := not slow and not system and not adult
# Each worker starts an embedded engine, and a file's tests share their runs.
ON_TWO_CORES := --numprocesses 2 --dist loadfile
# Tests start hundreds of Python processes, and each would otherwise compile this package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-adult test-old-libraries test-spark test-floor test-connect test-system lint trial bench bench-scale study

demo: .venv/ready
	$(BIN)/synth-eval demo

# These four need no Java.
test: .venv/ready
	$(BIN)/pytest $(ON_TWO_CORES) -m "not jvm and $(USUAL)"

test-slow: .venv/ready
	$(BIN)/pytest $(ON_TWO_CORES) -m "slow and not jvm"

# Skips unless SYNTH_EVAL_ADULT names the folder of the Adult files.
test-adult: .venv/ready
	$(BIN)/pytest -m adult

# The formulas and kernels, with the oldest libraries.
test-old-libraries: .envs/floor/ready
	$(FLOOR) -m "not spark and $(USUAL)"

# The rest need Java. The quick `connect` tests are left to the next two targets, which run them on Spark 3.5 and 4.
test-spark: .venv/ready
	$(BIN)/pytest --engine spark -m "(jvm or differs or connect) and not (connect and $(USUAL)) and not system"

test-floor: .envs/floor/ready
	$(FLOOR) --engine spark -m "(connect or floor) and $(USUAL)"

test-connect: .venv/ready
	$(BIN)/pytest --engine connect -m "connect and $(USUAL)"

# Needs Chromium on PATH.
test-system: .venv/ready
	$(BIN)/pytest --engine spark -m system

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# How often the verdict is right; docs/verdict.md has the results.
trial: .venv/ready
	$(BENCH)/trial.py $(TRIAL)
	$(BENCH)/people.py splits $(filter --embedded,$(TRIAL))

# Run nothing beside these.
bench: .venv/ready .envs/peers/ready
	$(BENCH)/fidelity.py small
	$(BENCH)/fidelity.py tall
	$(BENCH)/fidelity.py wide
	$(BENCH)/utility.py
	$(BENCH)/cold.py
	$(BENCH)/classes.py
	$(BENCH)/neighbours.py

bench-scale: .venv/ready
	$(BENCH)/partitions.py
	$(BENCH)/cores.py
	$(BENCH)/cores.py --kind csv.gz
	$(BENCH)/few.py
	$(BENCH)/people.py scale
	$(BENCH)/default_run.py
	$(BENCH)/tries.py
	$(BENCH)/tries.py --spark
	$(BENCH)/scale.py 50M
	$(BENCH)/scale.py one-candidate five-candidates half-in-one-class nearly-all-unique
	$(BENCH)/scale.py 5M-values
	$(BENCH)/scale.py 300-columns
	$(BENCH)/scale.py --embedded nearly-all-unique 5M-values 300-columns
	$(BENCH)/scale.py --embedded --laptop 2M 20M numeric-secret

# For example: make study STUDY="--mimic ~/mimic-iii"
study: .envs/study/ready
	.envs/study/bin/python jobs/paper_study.py $(STUDY)

.venv/ready: requirements/newest.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) -r $< -e .
	touch $@

.envs/floor/ready: requirements/floor.txt pyproject.toml
	$(FLOOR_PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet $(PIP_FLAGS) -r $< -e .
	touch $@

.envs/peers/ready: requirements/peers.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet -r $<
	touch $@

# conda-forge has a CPU build of torch, where pip's default on Linux brings gigabytes of GPU libraries.
.envs/study/ready: requirements/study.txt pyproject.toml
	@command -v micromamba >/dev/null || { echo "make study needs micromamba; docs/study.md has another way." >&2; exit 2; }
	test -x $(@D)/bin/python || micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge python=3.11 pip pytorch-cpu=2.13
	$(@D)/bin/python -m pip install --quiet -r $< -e ".[spark]"
	touch $@
