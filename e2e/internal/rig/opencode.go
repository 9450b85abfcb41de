package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/beckon/beckon/internal/proc"
)

// Opencode is the real opencode on a machine.
type Opencode struct {
	m       *Machine
	Program string
	Port    string // a free one, which the service of opencode 2 takes
}

// Opencode gives the machine a release of opencode, on its PATH, that asks before
// commands and edits and talks to the model at modelURL. Nothing connects it to Beckon yet.
func (m *Machine) Opencode(release, modelURL string) *Opencode {
	m.T.Helper()
	o := &Opencode{m: m, Program: Tool(m.T, "opencode-"+release, "opencode")}
	m.WriteFile(m.Home+"/.config/opencode/opencode.json", fmt.Sprintf(`{
  "model": "mock/mock", "autoupdate": false, "snapshot": false,
  "permission": {"bash": "ask", "edit": "ask"},
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}, "options": {"baseURL": %q, "apiKey": "dummy"}}}
}`, modelURL+"/v1"))
	// With these, opencode 1 does not set about installing a package for its plugins.
	m.WriteFile(m.Home+"/.config/opencode/node_modules/.keep", "")
	m.WriteFile(m.Home+"/.config/opencode/package-lock.json", `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`)
	path := slices.IndexFunc(m.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	m.Env[path] += ":" + filepath.Dir(o.Program)
	m.Env = append(m.Env, "npm_config_offline=true", "OPENCODE_DISABLE_MODELS_FETCH=1")

	// The service of opencode 2 has a fixed port unless it is given one, and outlives its terminals.
	o.Port = FreePort(m.T)
	m.WriteFile(m.Home+"/.config/opencode/service.json", `{"port": `+o.Port+`}`)
	m.T.Cleanup(o.KillService)
	return o
}

// Open starts opencode in a new pane, and waits until it takes a prompt.
func (o *Opencode) Open(tm *Tmux, args ...string) *Pane {
	o.m.T.Helper()
	pane := tm.Open(o.m.Env, o.Program, args...)
	pane.Await("Ask anything")
	pane.Await("mock")
	return pane
}

// KillService is kill -9 for the background service, if one runs.
func (o *Opencode) KillService() {
	var service struct{ PID int }
	path := o.m.Home + "/.local/state/opencode/service.json"
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &service) // then it names no process
	written, _ := os.Stat(path)
	// One that started later has only inherited the id.
	if info, err := proc.Find(service.PID); err == nil && info.Started.Before(written.ModTime()) {
		_ = syscall.Kill(service.PID, syscall.SIGKILL)
		Eventually(o.m.T, func() error {
			if !info.ID.Gone() {
				return fmt.Errorf("process %d lives", service.PID)
			}
			return nil
		})
	}
}
