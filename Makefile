PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint bench eval eval-sets eval-wordings eval-logs eval-agent setup

demo: setup
	cd examples/teashop && siftline -i 'boil|retry'
	@echo
	cd examples/teashop && walk -t py | match -w upload | chunk --unit symbol | rank --top 1 | render

test: setup
	$(BIN)/pytest -q -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict lib cmds

# make bench TREE=path/to/a/large/tree REPOSITORIES='clones with long histories' DJANGO=DIR
# It times the package as users install it, from a wheel.
INSTALLED := $(CURDIR)/.venv/from-wheel
bench:
	$(PYTHON) -m venv $(INSTALLED)
	$(INSTALLED)/bin/python -m pip install --quiet '.[dev]'
	$(INSTALLED)/bin/python tests/bench/bench_search.py $(or $(TREE),$(error name a tree: make bench TREE=DIR))
	$(INSTALLED)/bin/python tests/bench/bench_watched.py $(TREE)
	$(INSTALLED)/bin/python tests/bench/bench_mcp.py $(TREE)
	$(INSTALLED)/bin/python tests/bench/bench_tools.py $(TREE)
	$(INSTALLED)/bin/python tests/bench/bench_features.py $(TREE)
	$(INSTALLED)/bin/python tests/bench/bench_lookups.py $(TREE)
	$(INSTALLED)/bin/python tests/bench/bench_history.py --tree $(TREE) $(addprefix --repository ,$(or $(REPOSITORIES),.))
	$(INSTALLED)/bin/python tests/bench/bench_meaning.py
	$(if $(DJANGO),$(INSTALLED)/bin/python tests/bench/bench_ask.py $(DJANGO) $(TREE),@echo "To time --ask, add DJANGO=DIR.")

# make eval EVAL=path/to/labelled/data LOGHUB=path/to/loghub REPOSITORIES="clones with history".
# Add -k to go on after a missed target.
EVAL ?= $(or $(wildcard ../shared/eval),$(error name the data: make eval EVAL=DIR))
LOGHUB ?= $(wildcard $(EVAL)/loghub)
eval: eval-sets eval-ask eval-wordings eval-agent eval-logs

eval-sets: setup
	$(BIN)/python tests/bench/evaluate.py $(EVAL) $(addprefix --trees ,$(ASK_TREES))

# The cross-validated figures for --ask. ASK_TREES=DIR names a place for its trees other than the cache.
eval-ask: setup
	$(BIN)/python tests/bench/fit_ask.py $(EVAL) $(addprefix --trees ,$(ASK_TREES))

eval-wordings: setup
	$(BIN)/python tests/bench/evaluate_conditions.py wordings $(EVAL)

eval-agent: setup
	$(BIN)/python tests/bench/bench_agent.py $(or $(REPOSITORIES),.)

eval-logs: setup
	$(if $(LOGHUB),,$(error name a checkout of logpai/loghub: make eval LOGHUB=DIR))
	$(BIN)/python tests/bench/evaluate_conditions.py logs $(LOGHUB)
	$(BIN)/python tests/bench/evaluate_conditions.py logs $(LOGHUB) --fit
	$(BIN)/python tests/bench/evaluate_conditions.py speed $(LOGHUB)

# Compiling here keeps start-up quick even where Python may not write bytecode by itself.
setup: .venv/installed
	@$(BIN)/python -m compileall -q lib cmds

.venv/installed: pyproject.toml man/build.py cmds/launcher
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
