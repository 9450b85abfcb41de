package codex

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
)

// A message that Beckon sends is named by one of these and its question's id.
const (
	ownPrefix    = "beckon-"
	answerPrefix = ownPrefix + "answer-"
	reasonPrefix = ownPrefix + "reason-" // a denial's reason, which is no new prompt
)

// history is what a thread's record says, reduced to what bears on its prompts.
// However long the record, it keeps only the calls that are unanswered or in the inbox.
type history struct {
	asks     *asks   // the inbox's side, which says which answers are Beckon's
	calls    []*call // oldest first
	byItem   map[string]*call
	results  map[string]*rollout.Result // by item; nil for one that is awaited
	received map[string]bool            // the names of Beckon's own messages

	turn     turn
	settings rollout.Settings
	// workEffort is the reasoning effort of the last turn outside Plan mode, if there was one.
	workEffort *string

	ended    time.Time // when a turn last ended
	stepped  time.Time // when Codex last had the chance to take in a steer
	prompted time.Time // when it was last given a new prompt
	typed    time.Time // when it last got a message that was not Beckon's
	said     string    // the agent's last message since the prompt
}

// turn is the thread's newest turn.
type turn struct {
	id      string
	started time.Time
	over    bool
	rollout.End
	plan string // that it proposed

	prompted   bool // its first message has been recorded
	implements bool // that message is the one that approves a plan

	tools    int            // how many calls of tools have no output yet
	called   time.Time      // when the last of them began
	itemDone time.Time      // when a command, an edit or an MCP call last ended
	input    *rollout.Input // the call that asks and waits, while it does
}

// call is one use of the tool that asks without waiting.
type call struct {
	item      string
	at        time.Time
	context   string
	questions []*asyncQuestion
}

// asyncQuestion is one question of a call.
type asyncQuestion struct {
	codexui.Question
	ref       codexui.Ref
	answers   []heardAnswer // those that reached the model, in order
	ambiguous []string      // quoted answers that were for it or for a twin, which has the same words
	overtaken bool
}

type heardAnswer struct {
	text string // empty if it is not known which of several it was
	ours bool
}

func newHistory(known *asks) *history {
	return &history{asks: known, byItem: map[string]*call{}, results: map[string]*rollout.Result{}, received: map[string]bool{}}
}

func (q *asyncQuestion) pending() bool { return len(q.answers) == 0 && !q.overtaken }

func (c *call) pending() bool { return slices.ContainsFunc(c.questions, (*asyncQuestion).pending) }

// await has the results of these items kept, and forgets all others.
func (h *history) await(items []string) {
	results := map[string]*rollout.Result{}
	for _, item := range items {
		results[item] = h.results[item]
	}
	delete(results, "")
	h.results = results
}

func (h *history) add(e rollout.Entry) {
	if h.turn.tools += e.Calls; e.Calls > 0 {
		h.turn.called = e.Time
	}
	switch {
	case e.Result != nil:
		h.addResult(e.Result)
	case e.Input != nil:
		h.turn.input = e.Input
	case e.Plan != "":
		h.turn.plan = e.Plan
	case e.Step:
		h.stepped = e.Time
	case e.Settings != nil:
		if h.settings = *e.Settings; !h.settings.Planning {
			h.workEffort = &e.Settings.Effort
		}
	}
	switch e.Kind {
	case codexui.TurnStarted:
		h.turn = turn{id: e.TurnID, started: e.Time}
	case codexui.TurnEnded:
		h.ended = e.Time
		if e.TurnID == h.turn.id || e.TurnID == "" {
			h.turn.over, h.turn.End = true, e.End
		}
	case codexui.AgentSaid:
		h.said = e.Text
	case codexui.Asked:
		h.addCall(e)
	case codexui.UserSaid:
		h.addMessage(e)
		spent := func(c *call) bool { return !c.pending() && h.asks.byKey[c.item] == nil }
		h.calls = slices.DeleteFunc(h.calls, spent)
		maps.DeleteFunc(h.byItem, func(_ string, c *call) bool { return spent(c) })
	}
}

func (h *history) addResult(result *rollout.Result) {
	if result.Allowed != nil {
		h.turn.itemDone = result.At
	}
	if input := h.turn.input; input != nil && input.Item == result.Item {
		h.turn.input = nil
	}
	// A command that was called directly has an output too, which says less than its own result.
	if earlier, awaited := h.results[result.Item]; awaited && (earlier == nil || result.Allowed != nil) {
		h.results[result.Item] = result
	}
}

func (h *history) addCall(e rollout.Entry) {
	if h.byItem[e.Call.ItemID] != nil { // a model that repeats an id must not get the first call's answers
		return
	}
	c := &call{item: e.Call.ItemID, at: e.Time, context: h.said}
	for i, q := range e.Call.Questions {
		c.questions = append(c.questions, &asyncQuestion{Question: q, ref: codexui.Ref{ItemID: c.item, Index: i}})
	}
	h.calls, h.byItem[c.item] = append(h.calls, c), c
}

func (h *history) addMessage(e rollout.Entry) {
	ours := strings.HasPrefix(e.ClientID, ownPrefix)
	if ours {
		h.received[e.ClientID] = true
	}
	if strings.HasPrefix(e.ClientID, reasonPrefix) {
		return
	}
	if !h.turn.prompted {
		h.turn.prompted, h.turn.implements = true, e.Text == implementPlan
	}
	isAnswer := false
	for _, a := range codexui.ParseAnswers(e.Text) {
		fitting := h.questions(func(q *asyncQuestion) bool { return a.Fits(q.ref, q.Title) })
		if len(fitting) > 0 {
			sentFor := h.sentFor(a.Text, e, fitting)
			attribute(a.Text, sentFor, fitting)
			ours = ours || sentFor != nil
		}
		isAnswer = isAnswer || len(fitting) > 0 || a.Form == codexui.Envelope
	}
	if !ours {
		h.typed = e.Time
	}
	if !isAnswer {
		h.prompted, h.said = e.Time, ""
		for _, q := range h.questions((*asyncQuestion).pending) {
			q.overtaken = true
		}
	}
}

// attribute gives an answer to one of the questions that it fits. Only a quote
// fits several, and then only Beckon's own can be told to be for one of them.
func attribute(text string, ours *asyncQuestion, fitting []*asyncQuestion) {
	twins := slices.DeleteFunc(slices.Clone(fitting), func(q *asyncQuestion) bool { return !q.pending() })
	switch {
	case ours != nil:
		ours.answers = append(ours.answers, heardAnswer{text, true})
		twins = slices.DeleteFunc(twins, func(q *asyncQuestion) bool { return q == ours })
	case len(twins) == 0:
		last := fitting[len(fitting)-1]
		last.answers = append(last.answers, heardAnswer{text: text})
	default:
		for _, q := range twins {
			q.ambiguous = append(q.ambiguous, text)
		}
	}
	// Once there are as many answers as twins, each has had one.
	if len(twins) == 0 || len(twins[0].ambiguous) < len(twins) {
		return
	}
	var known string
	if texts := slices.Compact(slices.Clone(twins[0].ambiguous)); len(texts) == 1 {
		known = texts[0]
	}
	for _, q := range twins {
		q.answers = append(q.answers, heardAnswer{text: known})
	}
}

// sentFor returns the question for which Beckon had marked this very answer, and has not seen it arrive.
func (h *history) sentFor(text string, e rollout.Entry, fitting []*asyncQuestion) (first *asyncQuestion) {
	var firstSent time.Time
	for _, q := range fitting {
		r := h.asks.record(q.ref)
		if r == nil || r.Answer == nil || !marked(*r) || slices.ContainsFunc(q.answers, func(a heardAnswer) bool { return a.ours }) {
			continue
		}
		if e.ClientID == answerPrefix+r.ID {
			return q
		}
		sent := r.SentAt.Truncate(time.Millisecond) // as the record counts
		if answerText(*r.Answer) == strings.TrimSpace(text) && !e.Time.Before(sent) && (first == nil || sent.Before(firstSent)) {
			first, firstSent = q, sent
		}
	}
	return first
}

func (h *history) questions(fits func(*asyncQuestion) bool) []*asyncQuestion {
	var found []*asyncQuestion
	for _, c := range h.calls {
		for _, q := range c.questions {
			if fits(q) {
				found = append(found, q)
			}
		}
	}
	return found
}

// question returns nil for one that the record does not hold.
func (h *history) question(ref codexui.Ref) *asyncQuestion {
	if c := h.byItem[ref.ItemID]; c != nil && ref.Index < len(c.questions) {
		return c.questions[ref.Index]
	}
	return nil
}
