package rig

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
)

// Copilot is the real GitHub Copilot CLI on a machine.
type Copilot struct {
	m       *Machine
	program string
}

// Copilot gives the machine a Copilot CLI that trusts the project, needs no
// login and talks to the model at modelURL. Nothing connects it to Beckon yet.
func (m *Machine) Copilot(modelURL string) *Copilot {
	m.T.Helper()
	state, err := json.Marshal(map[string]any{"trustedFolders": []string{m.Project}, "appTipShown": true})
	if err != nil {
		m.T.Fatal(err)
	}
	m.WriteFile(m.Home+"/.copilot/config.json", string(state))
	program := Tool(m.T, "copilot-1.0.102", "copilot")
	m.Env = append(m.Env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=scripted",
		"COPILOT_PROVIDER_BASE_URL="+modelURL+"/v1", "COPILOT_PROVIDER_API_KEY=dummy",
		// It unpacks 235 MB of itself into its cache, so machines share one.
		"COPILOT_CACHE_HOME="+filepath.Join(toolCache(), "copilot-1.0.102", "unpacked"))
	m.putOnPath(program)
	return &Copilot{m, program}
}

// Open starts Copilot CLI in a new pane. It may then ask for consent to an extension.
func (c *Copilot) Open(tm *Tmux, args ...string) *Pane {
	c.m.T.Helper()
	return tm.Open(c.m.Env, c.program, args...)
}

// Command prepares a run of Copilot CLI with no terminal.
func (c *Copilot) Command(args ...string) *exec.Cmd { return c.m.Command(c.program, args...) }
