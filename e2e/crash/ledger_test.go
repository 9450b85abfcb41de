package crash_test

import (
	"fmt"
	"slices"
	"strings"
)

// story is all that was seen of one question from outside Beckon.
type story struct {
	name string
	ids  []string // under which the command line ever listed it

	given    []string // every answer that anybody tried
	accepted []string // those that the command line took at the question's own machine

	killed bool     // the test killed its asker
	status int      // the asker's exit status
	heard  []string // the lines that the asker printed

	cards []card
}

// card is a chat's message about the question, as it ended.
type card struct {
	chat string
	live bool
	text string
}

// says reports whether the card shows any of the texts.
func (c card) says(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(c.text, text) })
}

// What a card, or the alert that follows it, says when the asker went away.
var (
	notDelivered = []string{"Not delivered", "The answer did not reach the agent"}
	abandoned    = append([]string{"Withdrawn", "Unconfirmed", "The answer is unconfirmed"}, notDelivered...)
)

// overruled begins the alert for an answer that was given at the hub and lost.
const overruled = "An answer did not count"

// The kinds of fault.
const (
	lost    = "lost"
	twice   = "twice"
	crossed = "crossed"
	lie     = "false receipt"
	stale   = "stale card"
)

// faults returns the promises that the story breaks, each beginning with its kind.
func (s story) faults() (found []string) {
	fault := func(broken bool, kind, format string, args ...any) {
		if broken {
			found = append(found, kind+": "+s.name+": "+fmt.Sprintf(format, args...))
		}
	}
	fault(len(s.ids) == 0, lost, "it was never listed")
	fault(!s.killed && (s.status != 0 || len(s.heard) == 0), lost, "its asker waited, and ended with status %d and %q", s.status, s.heard)
	for _, answer := range s.accepted {
		fault((!s.killed || len(s.heard) > 0) && !slices.Contains(s.heard, answer), lost, "%q was accepted, and the asker heard %q", answer, s.heard)
	}
	fault(len(s.ids) > 1, twice, "it was asked as %q", s.ids)
	fault(len(s.accepted) > 1 || len(s.heard) > 1, twice, "%q were accepted, and %q heard", s.accepted, s.heard)
	for _, answer := range s.heard {
		fault(!slices.Contains(s.given, answer), crossed, "its asker heard %q, which nobody gave to it", answer)
	}
	for _, c := range s.cards {
		if c.says(overruled) {
			late := len(s.heard) > 0 && c.says("Too late to count: answered “"+s.heard[0]+"”")
			fault(late || c.live, lie, "the asker heard %q, and %s shows %q", s.heard, c.chat, c.text)
			continue
		}
		named := len(s.heard) > 0 && c.says(s.heard[0])
		fault(c.says("Delivered") && !named, lie, "the asker heard %q, and %s shows %q", s.heard, c.chat, c.text)
		fault(c.says(notDelivered...) && len(s.heard) > 0, lie, "the asker heard %q, and %s shows %q", s.heard, c.chat, c.text)
		final := c.says("Delivered") || s.killed && c.says(abandoned...)
		fault(c.live || !final, stale, "%s shows %q (live: %v)", c.chat, c.text, c.live)
	}
	return found
}

// plants holds one way to spoil a sound story for each kind of fault.
var plants = map[string]func(*story){
	lost:    func(s *story) { s.accepted = []string{"an answer that went nowhere"} },
	twice:   func(s *story) { s.heard = slices.Repeat(s.heard, 2) },
	crossed: func(s *story) { s.given = []string{"another question's answer"} },
	lie:     func(s *story) { s.killed, s.heard = true, nil },
	stale:   func(s *story) { s.cards = append([]card{{"a chat", false, "Answered"}}, s.cards...) },
}
