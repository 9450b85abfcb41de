package codex

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/question"
)

// ask is the inbox's records of one call or request, in order.
type ask []inbox.Record

// asks is a thread's asks, by key.
type asks map[string]ask

// memo is what an ask keeps of where it came from.
type memo struct {
	Holder proc.ID `json:"holder"`
	Shared bool    `json:"shared,omitempty"`
	Turn   string  `json:"turn,omitempty"`
	// Item is the item whose result tells how a request was answered, if one does.
	Item string `json:"item,omitempty"`
	// Timed is set for questions that Codex gives up on after a while.
	Timed bool `json:"timed,omitempty"`
}

func (a ask) memo() (m memo) {
	_ = json.Unmarshal(a[0].Memo, &m) // without one, its holder counts as gone
	return m
}

func (a ask) waiting() bool {
	return slices.ContainsFunc(a, func(r inbox.Record) bool { return r.State.Waiting() })
}

// closed reports whether the inbox and Codex have no more to say of the ask.
func (a ask) closed() bool {
	return !slices.ContainsFunc(a, func(r inbox.Record) bool { return !r.State.Final() || r.Note == reasonUnseen })
}

// oldestFirst returns the asks that block the agent, or those that do not.
func (all asks) oldestFirst(blocking bool) []ask {
	found := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(a ask) bool { return a[0].Blocking != blocking })
	slices.SortFunc(found, func(a, b ask) int { return int(a[0].Seq - b[0].Seq) })
	return found
}

// record returns nil for an async question that has not been raised.
func (all asks) record(ref codexui.Ref) *inbox.Record {
	if a := all[ref.ItemID]; ref.Index < len(a) {
		return &a[ref.Index]
	}
	return nil
}

func refOf(r inbox.Record) codexui.Ref { return codexui.Ref{ItemID: r.Key, Index: r.Index} }

func marked(r inbox.Record) bool { return !r.SentAt.IsZero() }

func unsent(r inbox.Record) bool { return r.State == question.Answered && !marked(r) }

func answeredAt(r inbox.Record) time.Time {
	if i := slices.IndexFunc(r.History, func(e question.Event) bool { return e.State == question.Answered }); i >= 0 {
		return r.History[i].At
	}
	return r.UpdatedAt
}

// answerText is an async answer as the one text that Codex's editor takes.
func answerText(a question.Answer) string {
	parts := slices.Clone(a.Selected)
	if a.Custom != "" {
		parts = append(parts, a.Custom)
	}
	return strings.TrimSpace(strings.Join(parts, ": "))
}

// choose adds a label or a free text to an answer that was given at the keyboard.
func choose(a *question.Answer, options []question.Option, text string) {
	i := slices.IndexFunc(options, func(o question.Option) bool { return strings.TrimSpace(o.Label) == strings.TrimSpace(text) })
	if i < 0 {
		a.Custom = text
		return
	}
	a.Options, a.Selected = append(a.Options, i), append(a.Selected, options[i].Label)
}
