PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: chat test install

# For example: make chat ARGS=~/notes
chat: $(INSTALLED)
	@$(BIN)/groundchat chat $(ARGS)

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/pytest $(ARGS)

install: $(INSTALLED)

# Set-up talks on standard error, so that piped output holds replies only.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "groundchat needs Python 3.11 or newer: try make PYTHON=python3.11")'
	@echo "Setting up .venv. The first time takes a few minutes." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv >&2
	@$(BIN)/pip install --constraint constraints.txt torch==2.13.0 >&2
	@$(BIN)/pip install --constraint constraints.txt --editable '.[dev]' >&2
	@touch $@
