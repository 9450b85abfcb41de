version: "2"

run:
  build-tags: [agents]

linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - funlen
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usetesting
  settings:
    funlen:
      lines: 80
      statements: -1
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        pure:
          files: ["**/question/*.go", "**/codexui/*.go", "!$test"]
          deny:
            - { pkg: "os", desc: "question and codexui do no I/O" }
            - { pkg: "net$", desc: "question and codexui do no I/O" }
            - { pkg: "net/http", desc: "question and codexui do no I/O" }
            - { pkg: "github.com/beckon/beckon/internal", desc: "question and codexui stand alone" }
        core:
          files: ["**/internal/inbox/*.go", "!$test"]
          deny:
            - { pkg: "github.com/beckon/beckon/internal", desc: "the inbox knows no source, channel or database" }
        sources:
          files: ["**/internal/agent/**", "**/internal/source/**", "!$test"]
          deny:
            - { pkg: "github.com/beckon/beckon/internal/chat", desc: "a source imports no channel" }
            - { pkg: "github.com/beckon/beckon/internal/notify", desc: "a source imports no channel" }
            - { pkg: "github.com/beckon/beckon/internal/push", desc: "a source imports no channel" }
            - { pkg: "github.com/beckon/beckon/internal/desktop", desc: "a source imports no channel" }
            - { pkg: "github.com/beckon/beckon/internal/web", desc: "a source imports no channel" }
            - { pkg: "github.com/beckon/beckon/internal/uplink", desc: "a source imports no channel" }
            - { pkg: "github.com/beckon/beckon/internal/setup", desc: "set-up imports agents, and never the reverse" }
            - { pkg: "github.com/beckon/beckon/internal/store", desc: "declare the storage you need; daemon wires it" }
        not-claude:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/claude/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/claude", desc: "a source imports no other source" }]
        not-codex:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/codex/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/codex", desc: "a source imports no other source" }]
        not-copilot:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/copilot/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/copilot", desc: "a source imports no other source" }]
        not-dsh:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/dsh/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/dsh", desc: "a source imports no other source" }]
        not-gemini:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/gemini/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/gemini", desc: "a source imports no other source" }]
        not-mcp:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/mcp/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/mcp", desc: "a source imports no other source" }]
        not-opencode:
          files: ["**/internal/agent/**", "**/internal/source/**", "!**/internal/agent/opencode/**"]
          deny: [{ pkg: "github.com/beckon/beckon/internal/agent/opencode", desc: "a source imports no other source" }]
        channels:
          files: ["**/internal/chat/**", "**/internal/notify/**", "**/internal/push/**", "**/internal/desktop/**", "**/internal/web/**", "**/internal/uplink/**", "!$test"]
          deny:
            - { pkg: "github.com/beckon/beckon/internal/agent", desc: "a channel imports no source" }
            - { pkg: "github.com/beckon/beckon/internal/hub", desc: "a channel knows only that a question has an owner" }
            - { pkg: "github.com/beckon/beckon/internal/setup", desc: "set-up imports chats, and never the reverse" }
            - { pkg: "github.com/beckon/beckon/internal/store", desc: "declare the storage you need; daemon wires it" }
        gated:
          files: ["**/internal/chat/**", "**/internal/push/**", "!**/chattest/**", "!$test"]
          deny:
            - { pkg: "github.com/beckon/beckon/internal/inbox", desc: "what goes to a third party comes through the gate in notify" }
            - { pkg: "github.com/beckon/beckon/internal/roster", desc: "what goes to a third party comes through the gate in notify" }
        product:
          files: ["!**/e2e/**", "!$test"]
          deny: [{ pkg: "github.com/shirou/gopsutil", desc: "only the tests' measurements use it; see proc" }]
        templates:
          deny:
            - { pkg: "text/template", desc: "executing a template keeps every method in the binary: 4 MB" }
            - { pkg: "html/template", desc: "executing a template keeps every method in the binary: 4 MB" }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go, linters: [funlen] }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/beckon/beckon]
