version: 2
project_name: beckon

before:
  hooks:
    - sh -c 'scripts/notices >NOTICES'
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/beckon completion $shell >completions/beckon.$shell || exit; done'

builds:
  - main: ./cmd/beckon
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/beckon/beckon/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [README*.md, CHANGELOG.md, NOTICES, docs, completions/*]

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    description: Answer your coding agents' questions from chat, a web page or the command line
    homepage: https://github.com/beckon/beckon
    maintainer: The Beckon project
    section: devel
    suggests: [tmux]
    contents:
      - { src: completions/beckon.bash, dst: /usr/share/bash-completion/completions/beckon }
      - { src: completions/beckon.zsh, dst: /usr/share/zsh/vendor-completions/_beckon }
      - { src: completions/beckon.fish, dst: /usr/share/fish/vendor_completions.d/beckon.fish }
      - { src: NOTICES, dst: /usr/share/doc/beckon/NOTICES }
      - { src: README.md, dst: /usr/share/doc/beckon/README.md }
      - { src: README.zh.md, dst: /usr/share/doc/beckon/README.zh.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/beckon/CHANGELOG.md }
      - { src: docs, dst: /usr/share/doc/beckon/docs, type: tree }

snapshot:
  version_template: "{{ incminor .Version }}-dev.{{ .ShortCommit }}"
