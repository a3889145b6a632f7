PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: sweep test data lock

sweep: data
	$(BIN)/python -m src.train -m reducer=pca reducer.k=130:145

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist worksteal

data: $(INSTALLED)
	@sh scripts/fashion_mnist_from_apt.sh $(BIN)/python

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	$(BIN)/pip check
	touch $@

# Pins what is installed in .venv, after you have upgraded and tested it.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -viE '^(nvidia-|cuda-|triton)' > requirements.txt
