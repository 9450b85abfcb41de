// Package conformance is the one suite that every agent's source must pass,
// against the real program. An agent's tests supply a driver, and declare what
// a person gets when it stops; docs/agents.md is checked against that.
package conformance

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

// Level is what a person gets for one kind of stop.
type Level string

// The levels, as the table in docs/agents.md words them.
const (
	Answered  Level = "Answered"  // a card that can be answered
	Announced Level = "Announced" // a card that sends the person to the terminal
	Silent    Level = "Silent"    // nothing
)

// Agent is one agent on one route.
type Agent struct {
	// Name is the first cell of its row in docs/agents.md, without its link.
	Name                        string
	Questions, Approvals, Turns Level
	// Cannot gives, by a case's name, why the case does not apply.
	Cannot map[string]string
	// Start sets the agent up on a machine whose Beckon is running.
	Start func(*rig.Machine) Program
}

// Program is an installed agent and its scripted model.
type Program interface {
	// Open starts another conversation in the machine's project.
	Open() Conversation
	// Heard counts the tool results and user messages with this text that the model has been given.
	Heard(text string) int
}

// Conversation is a person at one agent's own interface. The suite starts a turn only after AwaitIdle.
type Conversation interface {
	// Ask has the model put a question with two options, and returns once the dialog shows.
	Ask(question, a, b string)
	// Run has the model run a command that needs approval, and returns once the dialog shows.
	Run(command string)
	// Choose picks an option, from 0, and Allow allows once. Neither fails if the dialog has gone.
	Choose(option int)
	Allow()
	// AwaitIdle waits until the agent takes a new prompt.
	AwaitIdle()

	// Finish has the model end a turn with this message, and Fail has it fail.
	Finish(message string)
	Fail()
	// Prompt types a prompt and sends it.
	Prompt(text string)
	// Draft types text without sending it. The function reports whether it is still there, and then removes it.
	Draft(text string) (kept func() bool)
	// Clear changes to another conversation.
	Clear()
	// Kill is kill -9 for whatever holds the conversation.
	Kill()
}

// checkDocs compares the agent's row of the table with what it declares.
func (a Agent) checkDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/agents.md")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{a.Name, string(a.Questions), string(a.Approvals), string(a.Turns)}
	for line := range strings.Lines(string(page)) {
		if cells := strings.Split(withoutLinks(line), "|"); len(cells) > len(want) {
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			if slices.Equal(cells[1:1+len(want)], want) {
				return
			}
		}
	}
	t.Errorf("docs/agents.md has no row that begins | %s |", strings.Join(want, " | "))
}

func withoutLinks(line string) string {
	before, rest, linked := strings.Cut(line, "](")
	if !linked {
		return line
	}
	_, after, _ := strings.Cut(rest, ")")
	return strings.Replace(before, "[", "", 1) + after
}
