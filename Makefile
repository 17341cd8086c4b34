PYTHON ?= python3
BIN := .venv/bin

.PHONY: crawl ui test test-fast lint benchmark programs

# make crawl URL=https://example.com/ ARGS='--with images'. With no URL, the demo site.
# URL reaches the shell as a variable, so that a ? or & in it stays text.
export URL
crawl: .venv/installed
ifdef URL
	$(BIN)/sitemapcrawler crawl "$$URL" $(ARGS)
else
	$(BIN)/python examples/demo.py $(ARGS)
endif

# The app, in a browser. make ui ARGS='--config clients/sites.toml'
ui: .venv/installed
	$(BIN)/sitemapcrawler ui $(ARGS)

# Many tests mostly wait for servers and timers, so there is one process more than there are cores.
test: .venv/installed-dev programs
	$(BIN)/python -m compileall -q sitemapcrawler
	$(BIN)/pytest --numprocesses $$(($$(nproc) + 1)) --dist worksteal $(ARGS)

# The tests that run in process. They need no root and no system package.
test-fast: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto -m "not slow" $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	tests/install-programs openjdk-17-doc python3-doc wget2
	$(BIN)/python -m benchmarks $(ARGS)

programs:
	tests/install-programs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
