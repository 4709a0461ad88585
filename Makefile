PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
UV := $(BIN)/python -m uv
# Without bytecode the libraries take several times longer to import.
INSTALL := $(UV) pip install --quiet --compile-bytecode --python .venv -c pins.txt

.PHONY: train setup test lint workbench ui serve bench pins floors

train: .venv/ready
	@$(BIN)/toeboard train $(if $(DATA),"$(DATA)") $(if $(CODEBOOK),--codebook "$(CODEBOOK)")

setup: .venv/ready-dev

test: .venv/ready-dev
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

workbench ui serve: .venv/ready
	@$(BIN)/toeboard $@ $(if $(PORT),--port $(PORT))

bench: .venv/ready-dev
	$(BIN)/python -m benchmarks $(ONLY)

pins: .venv/ready-uv
	$(UV) pip compile --quiet pyproject.toml --all-extras --universal \
		--python-version 3.11 --no-header --no-annotate -o pins.txt

# Tests the oldest version of each dependency that pyproject.toml allows. TESTS narrows it.
# Old libraries call what their own dependencies have since deprecated, so warnings pass here.
floors: .venv/ready-uv
	$(UV) venv --quiet --clear --python .venv .venv-floors
	$(UV) pip compile --quiet --python .venv pyproject.toml --extra dask --extra postgres \
		--resolution lowest-direct -o .venv-floors/floors.txt >/dev/null
	$(UV) pip install --quiet --compile-bytecode --python .venv-floors \
		-c .venv-floors/floors.txt -e ".[dev,dask,postgres]"
	$(BIN:.venv/%=.venv-floors/%)/python -m pytest -q -o filterwarnings= $(TESTS)

.venv/ready-uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c pins.txt uv
	@echo ok > $@

.venv/ready: pyproject.toml pins.txt | .venv/ready-uv
	@echo "Installing into .venv; the first time takes a minute or two."
	$(INSTALL) -e .
	@echo ok > $@

.venv/ready-dev: .venv/ready
	$(INSTALL) -e ".[dev,dask,postgres]"
	@echo ok > $@
