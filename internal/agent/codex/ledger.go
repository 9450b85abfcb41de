package codex

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
)

// A message that Beckon gives the app-server is named by one of these and its question's id.
const (
	answerPrefix = "beckon-answer-"
	reasonPrefix = "beckon-reason-" // a denial's reason, which is no new prompt
)

// ledger is what a thread's record says, reduced to what bears on its prompts.
// However long the record, it keeps only the calls that are unanswered or in the inbox.
type ledger struct {
	asks    asks    // the inbox's side, which says which answers are Beckon's
	calls   []*call // oldest first
	byItem  map[string]*call
	results map[string]*rollout.Result // by item; nil for one that is awaited
	reasons map[string]bool            // by question: its denial's reason has been heard

	turn    turn
	ended   time.Time // when a turn last ended
	stepped time.Time // when Codex last had the chance to take in a steer
	prompt  time.Time // when a person last gave a new prompt
	said    string    // the agent's last message since then
	dir     string
}

type turn struct {
	id            string
	started       time.Time
	over, aborted bool
}

// call is one use of the tool that asks without waiting.
type call struct {
	item    string
	at      time.Time
	context string
	slots   []*slot
}

// slot is one question of a call.
type slot struct {
	codexui.Question
	ref       codexui.Ref
	heard     []hearing // the answers that reached the model, in order
	doubts    []string  // quoted answers that were for it or for a twin
	overtaken bool
}

type hearing struct {
	text string // empty if it is not known which of several it was
	ours bool
}

func newLedger(known asks) *ledger {
	return &ledger{asks: known, byItem: map[string]*call{}, results: map[string]*rollout.Result{}, reasons: map[string]bool{}}
}

func (s *slot) pending() bool { return len(s.heard) == 0 && !s.overtaken }

func (c *call) pending() bool { return slices.ContainsFunc(c.slots, (*slot).pending) }

// await has the results of these items kept, and forgets all others.
func (l *ledger) await(items []string) {
	results := map[string]*rollout.Result{}
	for _, item := range items {
		results[item] = l.results[item]
	}
	delete(results, "")
	l.results = results
}

func (l *ledger) conclude(result rollout.Result) {
	if earlier, awaited := l.results[result.Item]; awaited && (earlier == nil || earlier.Allowed == nil) {
		l.results[result.Item] = &result
	}
}

func (l *ledger) add(e rollout.Entry) {
	switch {
	case e.Result != nil:
		l.conclude(*e.Result)
	case e.Dir != "":
		l.dir = e.Dir
	case e.Step:
		l.stepped = e.Time
	}
	switch e.Kind {
	case codexui.TurnStarted:
		l.turn = turn{id: e.TurnID, started: e.Time}
	case codexui.TurnEnded:
		l.ended = e.Time
		if e.TurnID == l.turn.id || e.TurnID == "" {
			l.turn.over, l.turn.aborted = true, e.Aborted
		}
	case codexui.AgentSaid:
		l.said = e.Text
	case codexui.Asked:
		if l.byItem[e.Call.ItemID] != nil { // a model that repeats an id must not get the first call's answers
			return
		}
		c := &call{item: e.Call.ItemID, at: e.Time, context: l.said}
		for i, q := range e.Call.Questions {
			c.slots = append(c.slots, &slot{Question: q, ref: codexui.Ref{ItemID: c.item, Index: i}})
		}
		l.calls, l.byItem[c.item] = append(l.calls, c), c
	case codexui.UserSaid:
		l.hear(e)
		spent := func(c *call) bool { return !c.pending() && l.asks[c.item] == nil }
		l.calls = slices.DeleteFunc(l.calls, spent)
		maps.DeleteFunc(l.byItem, func(_ string, c *call) bool { return spent(c) })
	}
}

func (l *ledger) hear(e rollout.Entry) {
	if id, ok := strings.CutPrefix(e.ClientID, reasonPrefix); ok {
		l.reasons[id] = true
		return
	}
	isAnswer := false
	for _, a := range codexui.ParseAnswers(e.Text) {
		fitting := l.slots(func(s *slot) bool { return a.Fits(s.ref, s.Title) })
		if len(fitting) > 0 {
			l.attribute(a.Text, e.Time, fitting)
		}
		isAnswer = isAnswer || len(fitting) > 0 || a.Form == codexui.Envelope
	}
	if !isAnswer {
		l.prompt, l.said = e.Time, ""
		for _, s := range l.slots((*slot).pending) {
			s.overtaken = true
		}
	}
}

// attribute gives an answer to one of the questions that it fits. Only a quote
// fits several, and then only a mark can say which it was for.
func (l *ledger) attribute(text string, at time.Time, fitting []*slot) {
	twins := slices.DeleteFunc(slices.Clone(fitting), func(s *slot) bool { return !s.pending() })
	switch ours := l.sentFor(text, at, fitting); {
	case ours != nil:
		ours.heard = append(ours.heard, hearing{text, true})
		twins = slices.DeleteFunc(twins, func(s *slot) bool { return s == ours })
	case len(twins) == 0:
		last := fitting[len(fitting)-1]
		last.heard = append(last.heard, hearing{text: text})
	default:
		for _, s := range twins {
			s.doubts = append(s.doubts, text)
		}
	}
	// Once there are as many answers as twins, each has had one.
	if len(twins) == 0 || len(twins[0].doubts) < len(twins) {
		return
	}
	var known string
	if texts := slices.Compact(slices.Clone(twins[0].doubts)); len(texts) == 1 {
		known = texts[0]
	}
	for _, s := range twins {
		s.heard = append(s.heard, hearing{text: known})
	}
}

// sentFor returns the question for which Beckon had marked this very answer, and has not seen it arrive.
func (l *ledger) sentFor(text string, at time.Time, fitting []*slot) (first *slot) {
	var firstSent time.Time
	for _, s := range fitting {
		r := l.asks.record(s.ref)
		if r == nil || r.Answer == nil || !marked(*r) || slices.ContainsFunc(s.heard, func(h hearing) bool { return h.ours }) {
			continue
		}
		sent := r.SentAt.Truncate(time.Millisecond) // as the record counts
		if answerText(*r.Answer) == strings.TrimSpace(text) && !at.Before(sent) && (first == nil || sent.Before(firstSent)) {
			first, firstSent = s, sent
		}
	}
	return first
}

func (l *ledger) slots(fits func(*slot) bool) []*slot {
	var found []*slot
	for _, c := range l.calls {
		for _, s := range c.slots {
			if fits(s) {
				found = append(found, s)
			}
		}
	}
	return found
}

// slot returns nil for a question that the record does not hold.
func (l *ledger) slot(ref codexui.Ref) *slot {
	if c := l.byItem[ref.ItemID]; c != nil && ref.Index < len(c.slots) {
		return c.slots[ref.Index]
	}
	return nil
}
