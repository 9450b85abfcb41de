package rig

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
)

// Claude is the real Claude Code on a machine.
type Claude struct {
	m       *Machine
	program string
}

// Claude gives the machine a Claude Code that is past its first-run questions
// and talks to the model at modelURL. Nothing connects it to Beckon yet.
func (m *Machine) Claude(modelURL string) *Claude {
	m.T.Helper()
	return m.ClaudeRelease("2.1.358", modelURL)
}

// ClaudeRelease is Claude for one of the releases that scripts/tools pins. It goes first on the machine's PATH.
func (m *Machine) ClaudeRelease(release, modelURL string) *Claude {
	m.T.Helper()
	const key = "dummy"
	state, err := json.Marshal(map[string]any{
		"hasCompletedOnboarding":        true,
		"bypassPermissionsModeAccepted": true,
		"customApiKeyResponses":         map[string]any{"approved": []string{key}, "rejected": []string{}},
		"projects":                      map[string]any{m.Project: map[string]bool{"hasTrustDialogAccepted": true}},
	})
	if err != nil {
		m.T.Fatal(err)
	}
	m.WriteFile(m.Home+"/.claude/.claude.json", string(state))
	m.Env = append(m.Env, "CLAUDE_CONFIG_DIR="+m.Home+"/.claude", "ANTHROPIC_BASE_URL="+modelURL, "ANTHROPIC_API_KEY="+key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	program := Tool(m.T, "claude-"+release, "claude")
	m.putOnPath(program)
	return &Claude{m, program}
}

// putOnPath lets set-up and doctor find a program.
func (m *Machine) putOnPath(program string) {
	for i, variable := range m.Env {
		if dirs, ok := strings.CutPrefix(variable, "PATH="); ok {
			m.Env[i] = "PATH=" + filepath.Dir(program) + ":" + dirs
		}
	}
}

// Open starts Claude Code in a new pane, and waits until it takes a prompt.
func (c *Claude) Open(tm *Tmux, args ...string) *Pane {
	c.m.T.Helper()
	pane := tm.Open(c.m.Env, c.program, args...)
	pane.Await("❯")
	return pane
}

// Command prepares a run of Claude Code with no terminal.
func (c *Claude) Command(args ...string) *exec.Cmd { return c.m.Command(c.program, args...) }
