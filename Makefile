PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check-install

demo: .venv/plain
	@$(BIN)/medshot demo

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# The wheel, and then the last commit by its git URL, must each run the demo without PyTorch.
check-install: .venv/dev
	set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(BIN)/python -m build --quiet --wheel --outdir "$$place"; cd "$$place"; \
	for source in *.whl "git+file://$(CURDIR)"; do \
		$(PYTHON) -m venv --clear env; \
		env/bin/pip install --quiet "$$source"; \
		env/bin/python -c "import importlib.util as u; assert not u.find_spec('torch')"; \
		env/bin/medshot demo; \
	done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/plain
