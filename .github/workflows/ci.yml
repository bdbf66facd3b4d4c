name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup default stable && rustup update stable
      - run: command -v ninja || { sudo apt-get update -qq && sudo apt-get install -y -qq ninja-build; }
      # For the Temporal server. The runner has Chromium, PostgreSQL, libcurl and openssl.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/hutch
          key: hutch-${{ hashFiles('tools/deps.py', 'engine/**', 'patches/**', 'package-lock.json') }}
      - run: bash .ci/run

  distributions:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build==1.6.1 --sdist
      - run: rustup default stable && rustup update stable
      - run: HOST_RUST=$(rustc --print sysroot) pipx run cibuildwheel==4.4.0 --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: distributions
          path: dist
