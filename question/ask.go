package question

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// The limits on asks and answers.
const (
	MaxAskBytes     = 1 << 20
	MaxQuestions    = 32
	MaxOptions      = 100
	MaxAnswerBytes  = 64 << 10
	MaxOpenPerAgent = 1000
)

const (
	// maxNameBytes bounds what every question of an ask repeats about it.
	maxNameBytes = 4 << 10
	// contextRunes is about one phone screen.
	contextRunes = 1200
)

// Prompt is one question as an agent puts it.
type Prompt struct {
	Name        string   `json:"id,omitempty"` // the agent's own id, echoed in the result
	Header      string   `json:"header,omitempty"`
	Question    string   `json:"question"`
	Detail      string   `json:"detail,omitempty"`
	Options     []Option `json:"options,omitempty"` // ignored for an approval or a plan
	MultiSelect bool     `json:"multi_select,omitempty"`
	Secret      bool     `json:"secret,omitempty"`
	// Wider is the third option of an approval or a plan. Its description must
	// give the exact rule and how long it lasts.
	Wider *Option `json:"wider,omitempty"`
	// Incomplete says that Detail is not the whole command, diff or plan. An
	// approval or a plan with no Detail is always incomplete.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Ask is one call by an agent: its questions, in order.
type Ask struct {
	Agent Agent `json:"agent"`
	// Key names the ask among the agent's. Raising a key again returns the
	// first ask as it now stands.
	Key     string   `json:"key"`
	Kind    Kind     `json:"kind,omitempty"` // KindQuestion if empty
	Prompts []Prompt `json:"questions"`
	Context string   `json:"context,omitempty"` // only its end is kept
	// OnScreen says that the agent's own interface shows the prompt too.
	OnScreen bool `json:"on_screen,omitempty"`
	// Timeout is the time until the ask expires; zero is never. If it is nil,
	// a waiting caller's questions get the daemon's default and others none.
	Timeout *Duration `json:"timeout,omitempty"`

	// Source names the long-lived watcher that raises the ask for an agent and
	// will report how it ends. If it is empty the caller itself waits, and the
	// ask is withdrawn when that caller is gone.
	Source string `json:"source,omitempty"`
	// Async says that the agent works on meanwhile, and takes each answer by
	// itself. It needs a Source.
	Async bool `json:"async,omitempty"`
	// Memo is whatever the Source needs to carry on after a restart. No view shows it.
	Memo json.RawMessage `json:"memo,omitempty"`
}

// Duration is a time.Duration that JSON and TOML spell like "90s" or "12h".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It refuses a negative duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.TrimSpace(string(text)))
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a duration such as "30s", "15m" or "12h"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// Questions checks the ask and returns its questions, open. Ids, revisions and
// times are left for the inbox to give. Its errors are Refusals.
func (a Ask) Questions() ([]Question, error) {
	if a.Kind == "" {
		a.Kind = KindQuestion
	}
	if err := a.checkShape(); err != nil {
		return nil, err
	}
	if err := checkPrompts(a.Prompts, len(a.Memo)); err != nil {
		return nil, err
	}
	secret := false
	for _, p := range a.Prompts {
		secret = secret || p.Secret
	}
	context := tail(strings.TrimSpace(a.Context), contextRunes)
	questions := make([]Question, len(a.Prompts))
	for i, p := range a.Prompts {
		q := Question{
			State: Open, Kind: a.Kind, Index: i, Count: len(a.Prompts), Name: p.Name, Blocking: !a.Async,
			Header: p.Header, Question: p.Question, Detail: p.Detail, Context: context,
			Options: p.Options, MultiSelect: p.MultiSelect && len(p.Options) > 0,
			OnScreen: a.OnScreen, Secret: secret, Agent: a.Agent,
		}
		if a.Kind.Grants() {
			q.Options, q.MultiSelect = verdicts(a.Kind, p.Wider), false
			q.Incomplete = p.Incomplete || blank(p.Detail)
		}
		q.Can = q.actions()
		questions[i] = q
	}
	return questions, nil
}

func (a Ask) checkShape() error {
	who := a.Agent
	switch {
	case who.Kind == "" || who.Session == "":
		return Refuse(Invalid, "an ask needs its agent's kind and session")
	case a.Key == "":
		return Refuse(Invalid, "an ask needs a key")
	case !a.Kind.Known():
		return Refuse(Invalid, "unknown kind %q: use question, approval or plan", a.Kind)
	case a.Async && (a.Source == "" || a.Kind != KindQuestion):
		return Refuse(Invalid, "only a source's plain questions can be async")
	case a.Timeout != nil && *a.Timeout < 0:
		return Refuse(Invalid, "the timeout is negative")
	}
	for _, name := range []string{a.Key, a.Source, who.Kind, who.Session, who.Dir, who.Branch, who.Title, who.Machine} {
		if len(name) > maxNameBytes {
			return Refuse(OverLimit, "an ask's key and its agent's names are limited to 4 KiB each")
		}
	}
	return nil
}

// checkPrompts holds prompts to the limits; size is what the ask weighs without them.
func checkPrompts(prompts []Prompt, size int) error {
	if len(prompts) == 0 {
		return Refuse(Invalid, `there is nothing to ask: give "questions", each with a "question"`)
	}
	if len(prompts) > MaxQuestions {
		return Refuse(OverLimit, "%d questions are more than the limit of %d per ask", len(prompts), MaxQuestions)
	}
	for i, p := range prompts {
		if blank(p.Question) {
			return Refuse(Invalid, "question %d has no text", i+1)
		}
		if len(p.Options) > MaxOptions {
			return Refuse(OverLimit, "question %d has %d options, more than the limit of %d", i+1, len(p.Options), MaxOptions)
		}
		size += len(p.Name) + len(p.Header) + len(p.Question) + len(p.Detail)
		for _, o := range p.Options {
			size += len(o.Label) + len(o.Description)
		}
		if p.Wider != nil {
			size += len(p.Wider.Label) + len(p.Wider.Description)
		}
	}
	if size > MaxAskBytes {
		return errAskTooLarge()
	}
	return nil
}

func errAskTooLarge() error { return Refuse(OverLimit, "the ask is larger than the limit of 1 MiB") }

func verdicts(kind Kind, wider *Option) []Option {
	options := []Option{Allow: {Label: "Allow"}, Deny: {Label: "Deny"}}
	if kind == KindPlan {
		options = []Option{Allow: {Label: "Approve"}, Deny: {Label: "Keep planning"}}
	}
	if wider != nil {
		options = append(options, *wider)
	}
	return options
}

func (q Question) actions() []Action {
	switch {
	case q.Secret:
		return nil
	case q.Kind.Grants():
		return []Action{CanChoose, CanText}
	}
	var can []Action
	if len(q.Options) > 0 {
		can = append(can, CanChoose)
	}
	can = append(can, CanText, CanSkip)
	if !q.Blocking {
		can = append(can, CanQueue)
	}
	return can
}

func tail(s string, runes int) string {
	start := len(s)
	for ; runes > 0 && start > 0; runes-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	if start == 0 {
		return s
	}
	return "…" + s[start:]
}

// Report is a source's news about one question, or about all of an ask.
type Report struct {
	ID  string `json:"id,omitempty"`  // the question; or
	Ask string `json:"ask,omitempty"` // every question of this ask

	// State is what became of it, or empty for no change. A question that can
	// no longer take that state is left alone, so a report can be repeated.
	//
	// Withdrawn, Expired and Undelivered all say that no answer will be taken
	// from now on, and each question ends as its progress dictates. An open one
	// is withdrawn (or expired). An answered one is undelivered; but if it was
	// marked as sent, only Undelivered claims to know that, and the other two
	// leave it unconfirmed.
	State State `json:"state,omitempty"`
	// Answer is what was given in the agent's own interface, with Elsewhere.
	Answer *Answer `json:"answer,omitempty"`
	// Note replaces the question's note. A change of state clears the old one.
	Note Note `json:"note,omitzero"`
	// Offered says that the agent has had its chance to take the answer in. With
	// no evidence 30 seconds later, the question turns unconfirmed.
	Offered bool `json:"offered,omitempty"`
}
