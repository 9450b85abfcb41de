package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// ask is the inbox's records of one call or request, in order.
type ask []inbox.Record

// memo is what an ask keeps of where it came from.
type memo struct {
	Holder proc.ID `json:"holder"`
	Shared bool    `json:"shared,omitempty"`
	// Program can take a message out of the thread's queue when the holder has gone.
	Program string `json:"program,omitempty"`
	Turn    string `json:"turn,omitempty"`
	// Item is the item whose result tells how a request was answered, if one does.
	Item string `json:"item,omitempty"`
	// Started is when the request began, in Unix milliseconds. An older result is an earlier request's.
	Started int64 `json:"started,omitempty"`
	// Timed is set for questions that Codex gives up on after a while.
	Timed bool `json:"timed,omitempty"`
	// Rule is the digest of the prefix that option 3 has Codex save.
	Rule string `json:"rule,omitempty"`
}

// purpose is what an ask stands for, which decides how it is answered and judged.
type purpose int

const (
	asyncCall purpose = iota // questions that Codex works on beside; each answer is a message
	stop                     // a turn that has ended, or its plan; the answer is a message
	request                  // a request of the shared server; the answer is the reply to it
	dialog                   // a dialog of a Codex that runs alone, which is only announced
)

func (a ask) purpose() purpose {
	switch first := a[0]; {
	case first.Kind == question.KindTurn || first.Kind == question.KindPlan:
		return stop
	case !first.Blocking:
		return asyncCall
	case a.memo().Shared:
		return request
	}
	return dialog
}

func (a ask) memo() (m memo) {
	_ = json.Unmarshal(a[0].Memo, &m) // without one, its holder counts as gone
	return m
}

func (a ask) waiting() bool {
	return slices.ContainsFunc(a, func(r inbox.Record) bool { return r.State.Waiting() })
}

func (a ask) final() bool {
	return !slices.ContainsFunc(a, func(r inbox.Record) bool { return !r.State.Final() })
}

func (a ask) forgotten() bool { return slices.ContainsFunc(a, inbox.Record.Forgotten) }

// reports returns what an outcome would change.
func (a ask) reports(o source.Outcome) []question.Report { return o.Reports(inbox.Questions(a)) }

// asks is the inbox's side of one thread.
type asks struct {
	inbox    *inbox.Inbox
	agentKey string
	rev      int64 // of the inbox when they were read

	byKey    map[string]ask
	repeats  map[codexui.Ref]string // the key under which an async question was last raised again
	lastStop ask                    // the newest, even when it has closed
	refused  map[string]bool        // the keys that the inbox would not take
}

func newAsks(in *inbox.Inbox, threadID string) *asks {
	var ours inbox.Record
	ours.Agent = question.Agent{Kind: Name, Session: threadID}
	return &asks{
		inbox: in, agentKey: ours.AgentKey(),
		byKey: map[string]ask{}, repeats: map[codexui.Ref]string{}, refused: map[string]bool{},
	}
}

// load reads the asks that have changed since it last did. They include the turns that were erased.
func (all *asks) load(ctx context.Context) error {
	rev := all.inbox.Rev()
	if rev == all.rev {
		return nil
	}
	records, err := all.inbox.Select(ctx, inbox.Query{AgentKey: all.agentKey, Turns: true, ChangedSince: &all.rev})
	if err != nil {
		return err
	}
	for _, r := range records {
		switch known := all.byKey[r.Key]; {
		case r.Source != Name: // the same agent may also be asking through the MCP tool
		case r.Index < len(known):
			if known[r.Index].Rev < r.Rev {
				known[r.Index] = r
			}
		case r.Count == 1:
			all.add(ask{r})
		default:
			whole, err := all.inbox.Select(ctx, inbox.Query{Ask: r.Ask})
			if err != nil {
				return err
			}
			if len(whole) == r.Count { // unless it has just been pruned
				all.add(whole)
			}
		}
	}
	// The record may yet show another answer to a settled async question, or a denial's reason.
	maps.DeleteFunc(all.byKey, func(_ string, a ask) bool {
		return a.purpose() != asyncCall && (a.forgotten() || a.final() && !a.hasReason())
	})
	all.rev = rev
	return nil
}

func (all *asks) add(a ask) {
	first := a[0]
	all.byKey[first.Key] = a
	if a.purpose() == stop && (all.lastStop == nil || all.lastStop[0].Seq <= first.Seq) {
		all.lastStop = a
	}
	if ref := refOf(first); ref.ItemID != first.Key {
		if before := all.record(ref); before == nil || before.Seq < first.Seq {
			all.repeats[ref] = first.Key
		}
	}
}

func (all *asks) waiting() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(all.byKey)), ask.waiting)
}

// of returns the asks that have one of these purposes, oldest first.
func (all *asks) of(purposes ...purpose) []ask {
	found := slices.DeleteFunc(slices.Collect(maps.Values(all.byKey)), func(a ask) bool { return !slices.Contains(purposes, a.purpose()) })
	slices.SortFunc(found, func(a, b ask) int { return int(a[0].Seq - b[0].Seq) })
	return found
}

// record returns the newest record of an async question, or nil if it has not been raised.
func (all *asks) record(ref codexui.Ref) *inbox.Record {
	if key, repeated := all.repeats[ref]; repeated {
		return &all.byKey[key][0]
	}
	if a := all.byKey[ref.ItemID]; ref.Index < len(a) {
		return &a[ref.Index]
	}
	return nil
}

// report commits reports about one ask.
func (all *asks) report(ctx context.Context, reports ...question.Report) error {
	if len(reports) == 0 {
		return nil
	}
	err := all.inbox.Report(ctx, inbox.Local, reports...)
	if question.ReasonOf(err) == question.NotFound { // a thread can outlast the inbox's history
		return nil
	}
	return err
}

// raise puts an ask in the inbox, unless it is there. One that is refused stays with the terminal alone.
func (t *thread) raise(ctx context.Context, a question.Ask, m memo) error {
	if t.asks.byKey[a.Key] != nil || t.asks.refused[a.Key] {
		return nil
	}
	if m.Holder, m.Shared = t.host.ID, t.shared(); !m.Shared {
		m.Program = t.host.Installed
	}
	a.Agent, a.PID, a.Source, a.OnScreen = t.describe(), t.terminalPID(), Name, true
	a.Memo, _ = json.Marshal(m) // it has only plain fields
	_, err := t.Inbox.Raise(ctx, inbox.Local, a)
	if reason := question.ReasonOf(err); reason != "" {
		t.Log.Warn("a prompt of Codex is not relayed", "thread", t.id, "error", err)
		t.asks.refused[a.Key] = true
		return nil
	}
	return err
}

// An async call's key is its item's id. One of its questions that is raised
// again has a key of its own, which also names the question that it repeats.
const repeatKey = "again %s %d %q"

func keyToRepeat(r inbox.Record) string {
	ref := refOf(r)
	return fmt.Sprintf(repeatKey, r.ID, ref.Index, ref.ItemID)
}

func refOf(r inbox.Record) codexui.Ref {
	ref := codexui.Ref{ItemID: r.Key, Index: r.Index}
	if strings.HasPrefix(r.Key, "again ") {
		_, _ = fmt.Sscanf(r.Key, repeatKey, new(string), &ref.Index, &ref.ItemID) // it is our own
	}
	return ref
}

func marked(r inbox.Record) bool { return source.Marked(r.Question) }

func unsent(r inbox.Record) bool { return r.State == question.Answered && !marked(r) }

// neverArrived reports whether an answer was sent in vain, so that its question is to be raised again.
func neverArrived(r inbox.Record) bool { return r.State == question.Undelivered && marked(r) }
