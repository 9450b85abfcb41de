package rig

import "os/exec"

// geminiSettings is a person's file, comment and all.
const geminiSettings = `{
  // No sign-in, and nothing sent home.
  "security": { "auth": { "selectedType": "gemini-api-key" }, "folderTrust": { "enabled": false } },
  "privacy": { "usageStatisticsEnabled": false },
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false }
}
`

// Gemini is the real Gemini CLI on a machine.
type Gemini struct {
	Program string

	m   *Machine
	env []string
}

// Gemini gives the machine a Gemini CLI that talks to the model at modelURL. Nothing connects it to Beckon yet.
func (m *Machine) Gemini(modelURL string) *Gemini {
	m.T.Helper()
	m.WriteFile(m.Home+"/.gemini/settings.json", geminiSettings)
	return &Gemini{Program: Tool(m.T, "gemini-0.72.0", "gemini"), m: m, env: []string{
		"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_MODEL=gemini-2.5-flash",
		// The model is the proxy too, so that nothing is addressed beyond loopback.
		"HTTPS_PROXY=" + modelURL, "NO_PROXY=127.0.0.1",
	}}
}

// Start starts Gemini CLI in a new pane.
func (g *Gemini) Start(tm *Tmux, args ...string) *Pane {
	g.m.T.Helper()
	return tm.Open(g.Command().Env, g.Program, args...)
}

// Command prepares a run of Gemini CLI with no terminal.
func (g *Gemini) Command(args ...string) *exec.Cmd {
	cmd := g.m.Command(g.Program, args...)
	cmd.Env = append(cmd.Env, g.env...)
	return cmd
}
