//go:build agents

package codex_test

import (
	"testing"

	"github.com/beckon/beckon/question"
)

func TestAResumedConversationEndsWithItsNewTerminal(t *testing.T) {
	d, s := shared(t, newest, "")
	d.finish(s, "One.")
	first := d.awaitTurn("One.")
	s.Kill()
	d.AwaitState(first.ID, question.Withdrawn)

	s = session{d.codex.Open(d.tmux, "resume", s.model.ID), s.model}
	s.Submit("Again.")
	s.model.AwaitHeard(prompt, "Again.")
	d.finish(s, "Two?")
	second := d.awaitTurn("Two?")
	if second.Agent.Place == "" || second.Agent.Place == first.Agent.Place {
		t.Errorf("it was in %q, and is now said to be in %q", first.Agent.Place, second.Agent.Place)
	}
	s.Kill()
	d.AwaitState(second.ID, question.Withdrawn)
}
