//go:build agents

// Package opencode_test runs the real opencode 1 and 2 in tmux, against a scripted model.
package opencode_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/conformance"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	first  = "1.19.5"
	second = "2.2.5"
)

func TestConformance1(t *testing.T) { conform(t, first) }
func TestConformance2(t *testing.T) { conform(t, second) }

func conform(t *testing.T, release string) {
	t.Parallel()
	conformance.Run(t, conformance.Agent{
		Name: "opencode " + release[:1], Questions: conformance.Answered, Approvals: conformance.Answered, Turns: conformance.Answered,
		Start: func(m *rig.Machine) conformance.Program { return install(m, release) },
	})
}

// program is one release of opencode, connected to Beckon.
type program struct {
	*rig.Machine
	*model.Hosts
	release  string
	opencode *rig.Opencode
	tmux     *rig.Tmux
	panes    []*rig.Pane
}

func install(m *rig.Machine, release string) *program {
	p := &program{Machine: m, Hosts: model.NewHosts(m.T), release: release}
	p.opencode, p.tmux = m.Opencode(release, p.URL), m.Tmux()
	if release == first {
		m.Run("setup", "opencode", "--yes")
	}
	return p
}

func (p *program) Open() conformance.Conversation { return p.open() }

func (p *program) open(args ...string) *terminal {
	pane := p.opencode.Open(p.tmux, args...)
	p.panes = append(p.panes, pane)
	return &terminal{p, pane}
}

// shell is a call of the shell tool, with any more of its arguments as names and values.
func (p *program) shell(command string, more ...string) model.HostCall {
	input := map[string]string{"command": command, "description": "Run it"}
	for i := 0; i < len(more); i += 2 {
		input[more[i]] = more[i+1]
	}
	return model.HostCall{Tool: map[string]string{first: "bash", second: "shell"}[p.release], Input: input}
}

// scene returns a prompt that has the model take these steps.
func (p *program) scene(steps ...model.HostStep) string {
	name := rand.Text()[:8]
	p.Scene(name, steps...)
	return "play " + name
}

func calls(all ...model.HostCall) model.HostStep { return model.HostStep{Calls: all} }

func asks(text string, labels ...string) model.HostStep {
	var options []map[string]string
	for _, label := range labels {
		options = append(options, map[string]string{"label": label, "description": "A colour"})
	}
	return model.Use("question", map[string]any{"questions": []any{map[string]any{"question": text, "header": "Colour", "options": options}}})
}

// terminal is a person at opencode.
type terminal struct {
	*program
	pane *rig.Pane
}

func (t *terminal) play(steps ...model.HostStep) { t.Prompt(t.scene(steps...)) }

// Prompt returns once the model has it, so that the turn has begun.
func (t *terminal) Prompt(text string) {
	t.pane.Keys("C-u") // a key that lost a race to Beckon is left in the composer
	t.pane.Submit(text)
	rig.Eventually(t.T, func() error {
		if t.Heard(text) == 0 {
			return fmt.Errorf("the model has not had %q", text)
		}
		return nil
	})
}

func (t *terminal) Ask(text, a, b string) {
	t.play(asks(text, a, b))
	t.pane.Await("2. " + b)
}

func (t *terminal) Run(command string) {
	t.play(calls(t.shell(command)))
	t.pane.Await("Allow once")
}

func (t *terminal) AwaitIdle() {
	rig.Eventually(t.T, func() error {
		screen := t.pane.Screen()
		if !strings.Contains(screen, "ctrl+p") || strings.Contains(strings.ReplaceAll(screen, "interrupted", ""), "interrupt") {
			return fmt.Errorf("opencode is busy:\n%s", screen)
		}
		return nil
	})
}

func (t *terminal) Draft(text string) func() bool {
	t.pane.Paste(text)
	t.pane.Await(text)
	return func() bool {
		defer t.pane.Keys("C-u")
		return strings.Contains(t.pane.Screen(), text)
	}
}

// Clear goes as far as opencode gives a sign of. After /new alone, the old conversation can still be continued.
func (t *terminal) Clear() {
	if t.release == first {
		t.pane.Submit("/new")
		t.pane.Await("Ask anything")
		t.Prompt("hello " + rand.Text()[:8])
		t.AwaitIdle()
		return
	}
	t.pane.Keys("C-x", "w")
	rig.Eventually(t.T, func() error {
		if tabs, err := os.ReadFile(t.Home + "/.local/state/opencode/latest/tui/tabs.json"); err != nil || strings.Contains(string(tabs), "sessionID") {
			return fmt.Errorf("the tab is not closed: %s, %w", tabs, err)
		}
		return nil
	})
}

// Kill takes every terminal, since one that is left would start the service again.
func (t *terminal) Kill() {
	for _, pane := range t.panes {
		pane.Kill()
	}
	t.opencode.KillService()
}

func (t *terminal) Choose(option int)     { t.pane.Keys(strconv.Itoa(option + 1)) }
func (t *terminal) Allow()                { t.pane.Keys("Enter") }
func (t *terminal) Finish(message string) { t.play(model.HostStep{Text: message}) }
func (t *terminal) Fail()                 { t.play(model.HostStep{Status: http.StatusBadRequest, Text: "No."}) }
