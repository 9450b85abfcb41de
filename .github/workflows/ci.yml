name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # the tests build the last release
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep the pinned agents and linters
        uses: actions/cache@v4
        with:
          path: ~/.cache/beckon-tools
          key: tools-${{ runner.os }}-${{ hashFiles('scripts/tools', 'e2e/agents/**') }}
      - run: bash .ci/run
