package question

import (
	"encoding/json"
	"slices"
	"strings"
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
	// WiderAlias is a label that it once had, and that still selects it when typed.
	WiderAlias string `json:"wider_alias,omitempty"`
	// MoreWider are further permissions of that sort, which follow it.
	MoreWider []Option `json:"more_wider,omitempty"`
	// Incomplete says that Detail is not the whole command, diff or plan. An
	// approval or a plan with no Detail is always incomplete.
	Incomplete bool `json:"incomplete,omitempty"`
	// Failed says that a turn ended in an error.
	Failed bool `json:"failed,omitempty"`

	Strict   bool  `json:"strict,omitempty"`   // only its options answer it, if it has any
	Required bool  `json:"required,omitempty"` // it cannot be skipped
	Rule     *Rule `json:"rule,omitempty"`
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
	// Announce says that only the agent's own interface can answer it.
	Announce bool `json:"announce,omitempty"`
	// Note is what its questions say of themselves until they change.
	Note Note `json:"note,omitzero"`
	// PID is the agent's process, by which its terminal is found. It never leaves the machine.
	PID int `json:"pid,omitempty"`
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
	permits, secret := a.Kind.Permits(), false
	for _, p := range a.Prompts {
		secret = secret || p.Secret
	}
	context := tail(strings.TrimSpace(a.Context), contextRunes)
	questions := make([]Question, len(a.Prompts))
	for i, p := range a.Prompts {
		q := Question{
			State: Open, Kind: a.Kind, Index: i, Count: len(a.Prompts), Name: p.Name, Blocking: !a.Async && !permits.Stop,
			Header: p.Header, Question: p.Question, Detail: p.Detail, Context: context,
			Options: p.Options, MultiSelect: p.MultiSelect && len(p.Options) > 0,
			OnScreen: a.OnScreen || a.Announce, Secret: secret, Failed: p.Failed && permits.Stop, Rule: p.Rule, Agent: a.Agent,
		}
		if permits.WholeView {
			q.Options = append([]Option{Allow: {Label: permits.Yes}, Deny: {Label: permits.No}}, p.widerOptions()...)
			q.MultiSelect, q.Incomplete, q.WiderAlias = false, p.Incomplete || blank(p.Detail), p.WiderAlias
		}
		if !secret && !a.Announce {
			q.Can = a.actions(p, len(q.Options))
		}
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
		return Refuse(Invalid, "unknown kind %q: use question, approval, plan or turn", a.Kind)
	case a.Kind.Permits().Stop && len(a.Prompts) > 1:
		return Refuse(Invalid, "a turn is one question, not %d", len(a.Prompts))
	case a.Async && (a.Source == "" || a.Kind != KindQuestion):
		return Refuse(Invalid, "only a source's plain questions can be async")
	case a.Timeout != nil && *a.Timeout < 0:
		return Refuse(Invalid, "the timeout is negative")
	}
	for _, name := range []string{a.Key, a.Source, who.Kind, who.Session, who.Dir, who.MainDir, who.Branch, who.Title, who.Machine, who.Place} {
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
		if n := max(len(p.Options), AllowWider+len(p.widerOptions())); n > MaxOptions {
			return Refuse(OverLimit, "question %d has %d options, more than the limit of %d", i+1, n, MaxOptions)
		}
		if err := p.Rule.checkShape(); err != nil {
			return err
		}
		size += len(p.Name) + len(p.Header) + len(p.Question) + len(p.Detail) + len(p.WiderAlias)
		for _, o := range slices.Concat(p.Options, p.widerOptions()) {
			size += len(o.Label) + len(o.Description)
		}
	}
	if size > MaxAskBytes {
		return errAskTooLarge()
	}
	return nil
}

func errAskTooLarge() error { return Refuse(OverLimit, "the ask is larger than the limit of 1 MiB") }

// actions returns the ways in which the prompt of an ask can be answered.
func (a Ask) actions(p Prompt, options int) (can []Action) {
	permits := a.Kind.Permits()
	if options > 0 {
		can = append(can, CanChoose)
	}
	if !p.Strict || options == 0 {
		can = append(can, CanText)
	}
	if permits.Skip && !p.Required {
		can = append(can, CanSkip)
	}
	if a.Async {
		can = append(can, CanQueue)
	}
	return can
}

func (p Prompt) widerOptions() []Option {
	if p.Wider == nil {
		return p.MoreWider
	}
	return append([]Option{*p.Wider}, p.MoreWider...)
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
