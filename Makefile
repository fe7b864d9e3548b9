PYTHON ?= python3
BIN := .venv/bin

.PHONY: chat web test install

# For example: make chat ARGS=~/notes
chat: .venv/.chat
	@$(BIN)/groundchat chat $(ARGS)

web: .venv/.web
	@$(BIN)/groundchat serve --open $(ARGS)

# Training gets fresh processes: after some of the other tests, GPT-2 loads with weights missing.
test: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/training $(ARGS)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile tests/training $(ARGS)

install: .venv/.installed

# Each target installs only the extras that it needs, which cover those of the targets above it.
.venv/.chat: pyproject.toml constraints.txt
	$(call set_up,ocr)
	@touch $@

.venv/.web: pyproject.toml constraints.txt
	$(call set_up,ocr serve)
	@touch $@ .venv/.chat

.venv/.installed: pyproject.toml constraints.txt
	$(call set_up,dev)
	@touch $@ .venv/.web .venv/.chat

# Set-up talks on standard error, so that piped output holds replies only.
define set_up
@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "groundchat needs Python 3.11 or newer: try make PYTHON=python3.11")'
@echo "Setting up .venv. The first time takes a few minutes." >&2
@test -x $(BIN)/pip || $(PYTHON) -m venv .venv >&2
@$(BIN)/pip install --constraint constraints.txt torch==2.13.0 >&2
@$(BIN)/pip install --constraint constraints.txt --editable ".[$$(echo $(1) | tr ' ' ,)]" >&2
endef
