//go:build agents

// Package copilot_test runs the real GitHub Copilot CLI, wired by `beckon setup copilot`, against a scripted model.
package copilot_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/conformance"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Agent{
		Name: "Copilot CLI", Questions: conformance.Answered, Approvals: conformance.Answered, Turns: conformance.Answered,
		Start: func(m *rig.Machine) conformance.Program { return install(m) },
	})
}

// program is Copilot CLI, set up on a machine.
type program struct {
	*rig.Machine
	*model.Hosts
	copilot *rig.Copilot
	tmux    *rig.Tmux
	scenes  int
	opened  int
}

func install(m *rig.Machine) *program {
	p := &program{Machine: m, Hosts: model.NewHosts(m.T), tmux: m.Tmux()}
	p.copilot = m.Copilot(p.URL)
	m.Run("setup", "copilot", "--yes")
	return p
}

func (p *program) Open() conformance.Conversation { return p.open() }

// open gives its consent as a person would, and returns once the extension has loaded.
func (p *program) open(args ...string) *conversation {
	c := &conversation{p, p.copilot.Open(p.tmux, args...)}
	if p.opened++; p.opened == 1 {
		c.pane.Await(`"user:beckon" wants elevated permissions`)
		c.down("❯ 2.")
		c.pane.Keys("Enter")
	}
	rig.Eventually(p.T, func() error {
		agents, err := p.Client.Agents(p.T.Context())
		if err == nil && len(agents) < p.opened {
			err = fmt.Errorf("the agents are %+v", agents)
		}
		return err
	})
	return c
}

func (p *program) scene(steps ...model.HostStep) string {
	p.scenes++
	name := fmt.Sprintf("scene%03d", p.scenes)
	p.Scene(name, steps...)
	return "play " + name
}

type conversation struct {
	program *program
	pane    *rig.Pane
}

func (c *conversation) play(steps ...model.HostStep) {
	c.AwaitIdle()
	prompt := c.program.scene(steps...)
	c.Prompt(prompt)
	rig.Eventually(c.program.T, func() error {
		if c.program.Heard(prompt) == 0 {
			return fmt.Errorf("the model has not had %q", prompt)
		}
		return nil
	})
}

// down moves the selection, and waits until the screen shows that.
func (c *conversation) down(selected string) {
	c.pane.Keys("Down")
	c.pane.Await(selected)
}

func askUser(message string, fields map[string]any) model.HostStep {
	return model.Use("ask_user", map[string]any{"message": message, "requestedSchema": map[string]any{"properties": fields}})
}

func oneOf(labels ...string) map[string]any { return map[string]any{"type": "string", "enum": labels} }

func bash(command string) model.HostStep {
	return model.Use("bash", map[string]string{"command": command, "description": "Run it"})
}

func (c *conversation) Ask(text, a, b string) {
	c.play(askUser(text, map[string]any{"colour": oneOf(a, b)}))
	c.pane.Await("❯ " + a)
}

func (c *conversation) Run(command string) {
	c.play(bash(command))
	c.pane.Await("Do you want to run this command?")
}

// Choose uses keys that do nothing to an empty prompt, which is where they go if the dialog has closed.
func (c *conversation) Choose(option int) {
	if option == 1 {
		c.down("❯ Blue")
	}
	c.pane.Keys("Enter")
}

func (c *conversation) Allow()                { c.pane.Keys("Enter") }
func (c *conversation) AwaitIdle()            { c.pane.Await("Manual Approval") }
func (c *conversation) Finish(message string) { c.play(model.HostStep{Text: message}) }
func (c *conversation) Fail()                 { c.play(model.HostStep{Status: http.StatusBadRequest}) }
func (c *conversation) Prompt(text string)    { c.pane.Submit(text) }
func (c *conversation) Kill()                 { c.pane.Kill() }

func (c *conversation) Draft(text string) (kept func() bool) {
	c.pane.Paste(text)
	c.pane.Await(text)
	return func() bool {
		defer c.pane.AwaitGone(text)
		defer c.pane.Keys("C-u")
		return strings.Contains(c.pane.Screen(), text)
	}
}

func (c *conversation) Clear() {
	c.pane.Submit("/clear")
	c.pane.AwaitGone("Shall I go on")
}
