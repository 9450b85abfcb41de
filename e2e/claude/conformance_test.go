//go:build agents

package claude_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/conformance"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Agent{
		Name: "Claude Code", Questions: conformance.Answered, Approvals: conformance.Answered, Turns: conformance.Answered,
		Start: func(m *rig.Machine) conformance.Program {
			p := program{desk{Machine: m, llm: model.NewHosts(m.T), tmux: m.Tmux()}}
			p.base.claude = m.Claude(p.base.llm.URL)
			m.Run("setup", "claude", "--yes")
			return &p
		},
	})
}

type program struct{ base desk }

func (p *program) Heard(text string) int { return p.base.llm.Heard(text) }

func (p *program) Open() conformance.Conversation {
	p.base.scenes += 1000 // each conversation has names of its own for its scenes
	d := p.base
	return conversation{d.open("default")}
}

type conversation struct{ *desk }

func (c conversation) Ask(text, a, b string) {
	c.play(ask(fmt.Sprintf(`{"questions":[{"question":%q,"header":"Colour","multiSelect":false,
		"options":[{"label":%q,"description":"One"},{"label":%q,"description":"Other"}]}]}`, text, a, b)))
	c.read("1. " + a)
}

func (c conversation) Run(command string) {
	c.play(bash(command))
	c.read("Do you want to proceed?")
}

// Choose uses keys that do nothing to an empty prompt, which is where they go if the dialog has closed.
func (c conversation) Choose(option int) {
	for i := range option {
		c.press("Down", fmt.Sprintf("❯ %d.", i+1))
	}
	c.pane.Keys("Enter")
}

func (c conversation) Allow()                { c.Choose(0) }
func (c conversation) Finish(message string) { c.play(model.HostStep{Text: message}) }
func (c conversation) Fail()                 { c.play(model.HostStep{Status: http.StatusBadRequest}) }
func (c conversation) Prompt(text string)    { c.pane.Submit(text) }
func (c conversation) Kill()                 { c.pane.Kill() }

func (c conversation) Draft(text string) (kept func() bool) {
	c.pane.Paste(text)
	c.pane.Await(text)
	return func() bool {
		defer c.press("C-u", text)
		return strings.Contains(c.pane.Screen(), text)
	}
}

func (c conversation) Clear() {
	c.pane.Submit("/clear")
	c.pane.AwaitGone("Shall I go on")
}
