package rig

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const codexConfig = `model = "gpt-6-astra"
model_provider = "rig"
check_for_update_on_startup = false
approval_policy = "on-request"
sandbox_mode = "read-only"

[model_providers.rig]
name = "rig"
base_url = "%s/v1"
wire_api = "responses"
env_key = "RIG_KEY"
stream_idle_timeout_ms = 3600000

[analytics]
enabled = false

[projects.%q]
trust_level = "trusted"

[tui]
show_tooltips = false

[features]
plugins = false
apps = false
`

// Codex is one release of the real Codex, set up in a machine's home.
type Codex struct {
	Program string

	m   *Machine
	env []string
}

// Codex creates the machine's Codex home, for a release that scripts/tools has
// installed. The scripted model at modelURL is also its proxy, so that nothing
// is addressed beyond loopback. The config is added after the [features] table.
func (m *Machine) Codex(release, modelURL, config string) *Codex {
	m.T.Helper()
	c := &Codex{
		Program: Tool(m.T, "codex-"+release, "codex"), m: m,
		env: []string{"RIG_KEY=dummy", "HTTPS_PROXY=" + modelURL, "NO_PROXY=127.0.0.1"},
	}
	m.WriteFile(m.CodexHome+"/config.toml", fmt.Sprintf(codexConfig, modelURL, m.Project)+config)
	m.WriteFile(m.CodexHome+"/app-server-daemon/settings.json", `{"updater":{"autoUpdateEnabled":false}}`)
	m.T.Cleanup(c.killDaemon)
	return c
}

// Command prepares a codex command that needs no terminal.
func (c *Codex) Command(args ...string) *exec.Cmd {
	cmd := c.m.Command(c.Program, args...)
	cmd.Env = append(cmd.Env, c.env...)
	return cmd
}

// Open runs codex in a new pane, and waits for its composer. From 0.157 it joins
// the shared app-server unless it is given --no-daemon. If none runs it installs
// and starts one, which takes seconds: [Codex.StartServer] is quicker.
func (c *Codex) Open(tm *Tmux, args ...string) *Pane {
	c.m.T.Helper()
	pane := tm.Open(c.env, c.Program, args...)
	Eventually(c.m.T, func() error {
		screen := pane.Screen()
		if strings.Contains(screen, "Hooks need review") { // after `beckon setup codex`
			trustHooks(pane)
		}
		if i := strings.LastIndex(screen, "›"); i < 0 || !strings.Contains(strings.ToLower(screen[i:]), "gpt-6-astra ") {
			return fmt.Errorf("pane %s has no composer", pane.ID)
		}
		return nil
	})
	return pane
}

// trustHooks answers the review of new hooks. Codex throws away the keys that
// come just after it has drawn that screen, so the first key is one that can be repeated.
func trustHooks(pane *Pane) {
	pane.Tmux.m.T.Helper()
	Eventually(pane.Tmux.m.T, func() error {
		if pane.Keys("End"); !strings.Contains(pane.Screen(), "› 3. Continue without") {
			return fmt.Errorf("pane %s takes no keys yet", pane.ID)
		}
		return nil
	})
	pane.Keys("Up")
	pane.Await("› 2. Trust all")
	pane.Keys("Enter")
	pane.AwaitGone("Hooks need review")
}

// StartServer starts the shared app-server, which every release then joins.
func (c *Codex) StartServer(args ...string) *Process {
	c.m.T.Helper()
	server := Start(c.m.T, c.Command(append([]string{"app-server", "--listen", "unix://"}, args...)...))
	Eventually(c.m.T, func() error {
		conn, err := net.Dial("unix", c.socket())
		if err != nil {
			return fmt.Errorf("%w: %s", err, &server.Stderr)
		}
		return conn.Close()
	})
	return server
}

func (c *Codex) socket() string {
	return c.m.CodexHome + "/app-server-control/app-server-control.sock"
}

// killDaemon ends the app-server that a terminal started, which outlives it.
func (c *Codex) killDaemon() {
	files, _ := filepath.Glob(c.m.CodexHome + "/app-server-daemon/*.pid")
	for _, file := range files {
		var daemon struct{ PID int }
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &daemon) == nil && daemon.PID > 1 {
			KillGroup(c.m.T, daemon.PID)
		}
	}
	if socket, err := os.Readlink(c.socket()); err == nil { // it lies outside the home
		os.Remove(socket)
	}
}
