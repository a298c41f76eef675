PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DATA ?= ../shared/data
QMD ?= qmd

.PHONY: demo test test-wine test-case-blind test-hosts check bench reference

$(BIN)/nexus-wiki: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/dev.installed: $(BIN)/nexus-wiki
	$(BIN)/pip install --quiet --editable '.[dev,documents]'
	touch $@

$(VENV)/bench.installed: $(BIN)/nexus-wiki
	$(BIN)/pip install --quiet --editable '.[bench,onnx]'
	touch $@

demo: $(BIN)/nexus-wiki
	$(BIN)/nexus-wiki --root example-wiki recall "why did we leave MongoDB?" --limit 4
	$(BIN)/nexus-wiki --root example-wiki recall "is staging on birch?" --limit 1

test: $(VENV)/dev.installed
	$(BIN)/python -m compileall -q wiki_engine
	$(BIN)/pytest -q -n auto

HOSTS = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @github/copilot@1.0.102 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5

test-hosts: $(VENV)/dev.installed
	npm install --silent --no-package-lock --prefix $(VENV)/hosts $(HOSTS)
	HOST_PROGRAMS=$(abspath $(VENV))/hosts/node_modules/.bin $(BIN)/pytest -q tests/hosts/test_real_hosts.py

test-wine: $(VENV)/dev.installed
	$(BIN)/nexus-wiki --root example-wiki index --wait # which fetches the models
	tools/wine/pytest.sh $(VENV)/wine @tests/core.txt

# That disk lists every name in lower case, so the tests that look for README.md, CLAUDE.md or Kiln.md are left out.
test-case-blind: $(VENV)/dev.installed
	tools/case_blind.sh $(BIN)/pytest -q tests/editing tests/sync -k 'not joined_only_when_told and not personal_file and not (spell_a_new_page and names0)'

check: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench.installed
	$(BIN)/python -m compileall -q wiki_engine
	$(BIN)/python -m tools.bench --data $(DATA) --qmd $(QMD) $(PARTS)

reference: $(BIN)/nexus-wiki
	$(BIN)/python -m tools.reference
