//go:build agents

// Package gemini_test runs the real Gemini CLI in tmux, with the hooks that
// `beckon setup gemini` installs, against a scripted model.
package gemini_test

import (
	"fmt"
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
		Name: "Gemini CLI", Questions: conformance.Announced, Approvals: conformance.Announced, Turns: conformance.Announced,
		Start: func(m *rig.Machine) conformance.Program { return install(m) },
	})
}

type program struct {
	*rig.Machine
	*model.Hosts
	gemini *rig.Gemini
	tmux   *rig.Tmux
	scenes int
}

func install(m *rig.Machine) *program {
	p := &program{Machine: m, Hosts: model.NewHosts(m.T), tmux: m.Tmux()}
	p.gemini = m.Gemini(p.URL)
	m.Run("setup", "gemini", "--yes")
	return p
}

func (p *program) Open() conformance.Conversation { return p.open() }

func (p *program) open() *terminal {
	c := &terminal{Pane: p.gemini.Start(p.tmux), p: p, columns: 100}
	c.Await("1 MCP server") // until then it queues prompts
	return c
}

type terminal struct {
	*rig.Pane
	p       *program
	columns int
}

// play sends a prompt to which the model replies with these steps.
func (c *terminal) play(steps ...model.HostStep) {
	c.p.scenes++
	name := fmt.Sprintf("s%dx", c.p.scenes)
	c.p.Scene(name, steps...)
	c.Prompt("play " + name)
}

// Gemini CLI paints a frame a moment before it listens to keys as that frame
// suggests. So each key that matters waits for a sign that comes later: a
// further frame, or the title.
func (c *terminal) Prompt(text string) { c.send(text, " .", text+" .") }

func (c *terminal) Clear() { c.send("/clear", "", "Clear the screen") }

func (c *terminal) send(text, more, nextFrame string) {
	c.AwaitIdle()
	c.Keys("-l", text)
	c.Await(text)
	c.Keys("-l", more)
	c.Await(nextFrame)
	c.Keys("End", "Enter") // straight after a letter, Enter only starts a new line
}

// awaitDialog waits until a dialog that shows the text takes keys.
func (c *terminal) awaitDialog(text string) {
	c.Await(text)
	c.awaitTitle("Action Required")
	c.columns--
	c.Resize(c.columns, 34)
	c.Await("\n╭" + strings.Repeat("─", c.columns-2) + "╮\n")
}

func (c *terminal) awaitTitle(want string) {
	rig.Eventually(c.p.T, func() error {
		if title := c.Show("#{pane_title}"); !strings.Contains(title, want) {
			return fmt.Errorf("the title is %q, want %q", title, want)
		}
		return nil
	})
}

func (c *terminal) AwaitIdle() {
	c.awaitTitle("Ready")
	c.Await("Type your message")
}

func (c *terminal) Ask(question, a, b string) {
	c.play(model.Use("ask_user", map[string]any{"questions": []any{map[string]any{
		"question": question, "header": "Colour", "type": "choice",
		"options": []any{map[string]string{"label": a, "description": "One"}, map[string]string{"label": b, "description": "Other"}},
	}}}))
	c.awaitDialog("Enter to select")
}

func shell(command string) model.HostCall {
	return model.HostCall{Tool: "run_shell_command", Input: map[string]string{"command": command}}
}

func (c *terminal) Run(command string) {
	c.play(model.HostStep{Calls: []model.HostCall{shell(command)}})
	c.awaitDialog("Allow once")
}

func (c *terminal) Choose(option int) { c.Keys(fmt.Sprint(option + 1)) }
func (c *terminal) Allow()            { c.Keys("Enter") }

func (c *terminal) Finish(message string) {
	c.play(model.HostStep{Text: message})
	c.Await(message)
}

func (c *terminal) Fail() {
	c.play(model.HostStep{Status: 400, Text: "The scripted model is unwell"})
	c.Await("API Error")
}

// Draft is for agents that Beckon types to.
func (c *terminal) Draft(string) func() bool { panic("Gemini CLI's turns are only announced") }
