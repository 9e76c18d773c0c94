name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
        python: ["3.11", "3.14"]
        include:
          - { os: ubuntu-24.04-arm, python: "3.12" }
          - { os: macos-15-intel, python: "3.13" }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install OpenMP, for LightGBM and XGBoost
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install ".[test]"
      - run: python -m pytest -n auto -m "slow or not slow"

  free-threaded:
    name: Python 3.14 without the GIL
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: 3.14t
      # Not the whole test extra, since some of its libraries need the GIL.
      - run: python -m pip install ".[files,pandas,sklearn]" pytest
      - run: python -m pytest -m "" tests/core/runtime

  checks:
    name: Linters, sanitizers, servers and the site
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
