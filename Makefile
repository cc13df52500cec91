# Every target works in a fresh clone, given Python 3.11+ and Rust, and installs what it
# needs into .venv.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
ACTIVATE := . $(BIN)/activate &&
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs')

# Debug information for the inlined kernels makes the Rust tests far slower to compile.
export CARGO_PROFILE_TEST_DEBUG ?= false

.PHONY: demo test test-arm hashes lint format clean

demo: $(VENV)/.built
	$(BIN)/graftwood demo

test: $(VENV)/.built $(VENV)/.tools
	cargo test --locked --features ndarray
	$(BIN)/pytest -ra --numprocesses logical --maxprocesses 4 --dist loadfile

# The Rust tests, label hashes included, on an emulated 64-bit Arm processor. This one needs
# `rustup target add aarch64-unknown-linux-gnu`, and Debian's qemu-user and gcc-aarch64-linux-gnu.
test-arm:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	cargo test --locked --features ndarray --target aarch64-unknown-linux-gnu

# After a change that is meant to alter results.
hashes: $(VENV)/.built $(VENV)/.tools
	$(BIN)/python tests/test_label_hashes.py

lint: $(VENV)/.tools
	cargo fmt --check
	$(ACTIVATE) cargo clippy --locked --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --features ndarray
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: $(VENV)/.tools
	cargo fmt
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

clean:
	rm -rf $(VENV) target dist python/graftwood/_core.*.so

# Dependency groups need pip 25.1.
$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1" "maturin>=1.9.4,<2"
	touch $@

$(VENV)/.built: $(VENV)/.created pyproject.toml $(RUST_SOURCES)
	$(ACTIVATE) pip install --quiet --no-build-isolation --editable ".[cli]"
	touch $@

$(VENV)/.tools: $(VENV)/.created pyproject.toml | $(VENV)/.built
	$(ACTIVATE) pip install --quiet --no-build-isolation --group dev --editable ".[cli,dask,plot,report,sklearn]"
	touch $@
