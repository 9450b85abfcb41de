# This workflow has never run, and neither has Beckon on macOS. Start it by hand.
name: macOS

on: workflow_dispatch

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-latest
    timeout-minutes: 60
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
      - run: brew install tmux
      - name: Tests that need no agent
        run: go test ./...
      - name: Tests with the real agents
        run: scripts/test
        env:
          BECKON_TEST_PACKAGES: ./e2e/claude ./e2e/codex ./e2e/compat ./e2e/copilot ./e2e/dsh ./e2e/gemini ./e2e/mcp ./e2e/opencode ./e2e/terminal
