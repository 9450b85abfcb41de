//go:build agents

package codex_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/conformance"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestConformanceShared(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Agent{
		Name:      "Codex",
		Questions: conformance.Answered, Approvals: conformance.Answered, Turns: conformance.Answered,
		Start: func(m *rig.Machine) conformance.Program {
			d := newDesk(m, newest, "default_mode_request_user_input = true\n")
			d.Run("setup", "codex", "--yes") // the hook runs here too, and must add no second card
			return &program{desk: d, server: d.codex.StartServer("-c", "thread_unload_delay_secs=1")}
		},
	})
}

func TestConformanceAlone(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Agent{
		Name:      "Codex, running alone",
		Questions: conformance.Answered, Approvals: conformance.Announced, Turns: conformance.Answered,
		Cannot: map[string]string{
			"both at once": "Beckon and the person share one keyboard, and tmux tells of a person's keys only from an attached terminal: e2e/terminal has that",
		},
		Start: func(m *rig.Machine) conformance.Program {
			d := newDesk(m, older, "")
			d.Run("setup", "codex", "--yes")
			return &program{desk: d}
		},
	})
}

// program asks blocking questions if it has a server, and async ones if it runs alone.
type program struct {
	*desk
	server  *rig.Process
	prompts int
}

func (p *program) Open() conformance.Conversation {
	return &conversation{program: p, pane: p.codex.Open(p.tmux)}
}

func (p *program) Heard(text string) int { return p.llm.Heard(text) }

type conversation struct {
	*program
	pane *rig.Pane
	task string // the last prompt that had a step, by which its thread is found
}

func (c *conversation) play(step model.Step) {
	c.prompts++
	c.task = fmt.Sprintf("Task %d.", c.prompts)
	c.llm.On(c.task, step)
	c.Prompt(c.task)
}

func (c *conversation) Ask(text, a, b string) {
	if c.server == nil {
		c.play(model.Call(codexui.Tool, map[string]any{"questions": []codexui.Question{{Title: text, Options: []string{a, b}}}}))
		c.pane.Await("to answer")
		c.AwaitIdle()
		return
	}
	options := []question.Option{{Label: a, Description: "One."}, {Label: b, Description: "Two."}}
	c.play(model.Call("request_user_input", map[string]any{"questions": []map[string]any{{"id": "q", "header": "Colour", "question": text, "options": options}}}))
	c.pane.Await("2. " + b)
}

func (c *conversation) Run(command string) {
	c.play(model.Escalate(command, "", "May I?"))
	c.pane.Await(runDialog)
}

func (c *conversation) Choose(option int) {
	if c.server == nil {
		c.pane.Keys("S-Left")
		c.pane.Await("enter submit")
	}
	c.pane.Keys(strconv.Itoa(option + 1))
}

func (c *conversation) Allow() { c.pane.Keys("y") }

// AwaitIdle goes by the record too: the screen stops saying "Working" before the turn
// has ended, and a message sent in between is recorded with no request to the model.
// It also clears a key that came too late for its dialog.
func (c *conversation) AwaitIdle() {
	rig.Eventually(c.T, func() error {
		var record string
		if c.task != "" {
			record = c.rollout(session{model: c.llm.Thread(c.task)})
		}
		screen := c.pane.Screen()
		spinner := strings.ContainsFunc(c.pane.Show("#{pane_title}"), func(r rune) bool { return unicode.Is(unicode.Braille, r) })
		if spinner || strings.Contains(screen, "to interrupt") || strings.LastIndex(record, `"task_started"`) > strings.LastIndex(record, `"task_complete"`) {
			return fmt.Errorf("pane %s is working", c.pane.ID)
		}
		if strings.Contains(screen, "\n› 1\n") {
			c.pane.Keys("C-u")
			return fmt.Errorf("pane %s has a draft", c.pane.ID)
		}
		return nil
	})
}

func (c *conversation) Finish(message string) { c.play(model.Finish(message)) }

func (c *conversation) Fail() { c.play(model.Fail("The request was refused.")) }

func (c *conversation) Prompt(text string) { c.pane.Submit(text) }

func (c *conversation) Draft(text string) func() bool {
	c.pane.Paste(text)
	c.pane.Await(text)
	return func() bool {
		kept := strings.Contains(c.pane.Screen(), "› "+text)
		c.pane.Keys("C-u")
		c.pane.AwaitGone(text)
		return kept
	}
}

func (c *conversation) Clear() {
	c.AwaitIdle()
	locks := func() string {
		entries, _ := os.ReadDir(c.CodexHome + "/thread-writer-locks")
		return entries[len(entries)-1].Name() // ids rise with time
	}
	before := locks()
	c.pane.Submit("/new")
	rig.Eventually(c.T, func() error {
		if locks() == before {
			return fmt.Errorf("the newest thread is still %s", before)
		}
		return nil
	})
}

func (c *conversation) Kill() {
	if c.pane.Kill(); c.server != nil {
		rig.KillGroup(c.T, c.server.Cmd.Process.Pid)
	}
}
