PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),.venv/Scripts,.venv/bin)
INSTALLED := .venv/installed

.PHONY: demo test check docs test-installed test-llama programs

demo: $(INSTALLED)
	$(BIN)/codeken index . --exclude /tests --exclude /evals --exclude /Makefile
	$(BIN)/codeken ask "How is a citation verified?" --no-model

test: $(INSTALLED) programs
	PATH="$(CURDIR)/.cache/programs/bin:$$PATH" $(BIN)/pytest -n auto --dist worksteal -q

test-installed:
	bash .ci/installed

test-llama: $(INSTALLED)
	$(BIN)/pytest -m llama -q

check: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

docs: $(INSTALLED)
	$(BIN)/python -m codeken.app.cli.reference > docs/commands.md
	$(BIN)/codeken index . --kb .cache/self --no-vectors --exclude /tests --exclude /evals
	$(BIN)/codeken diagram architecture --kb .cache/self --no-model -o docs/architecture.png

programs: $(INSTALLED)
	sh .ci/programs $(BIN)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'codeken needs Python 3.11 or later: make PYTHON=...')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
