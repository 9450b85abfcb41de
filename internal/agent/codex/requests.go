package codex

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// resultWait is how long a request that somebody else has answered stays open
// for its result to say how. A silent command can run for much longer.
const resultWait = 5 * time.Second

// keyOf names a request for as long as its thread lasts. One item can ask for
// several approvals, and the answer to one must never pass for another's.
func keyOf(r appserver.Request, server proc.ID) string {
	key := r.ItemID
	if key == "" { // each process of the server numbers its requests from 0
		key = "request " + r.ID + " of " + server.Birth
	}
	if r.ApprovalID != "" {
		key += "/" + r.ApprovalID
	}
	if r.StartedAt != 0 {
		key += "@" + strconv.FormatInt(r.StartedAt, 10)
	}
	return key
}

// awaitResults has the history keep the results that asks wait for, and no others.
func (t *thread) awaitResults() {
	var items []string
	for _, a := range t.asks.of(request, dialog) {
		items = append(items, a.memo().Item)
	}
	for _, r := range t.view.Requests {
		items = append(items, r.ItemID)
	}
	if input := t.history.turn.input; input != nil {
		items = append(items, input.Item)
	}
	t.history.await(items)
}

// raiseRequests raises what the app-server has pending.
func (t *thread) raiseRequests(ctx context.Context) error {
	maps.DeleteFunc(t.requests, func(key string, _ time.Time) bool { return t.asks.byKey[key] == nil && !t.pending(key) })
	for _, r := range t.view.Requests {
		key := keyOf(r, t.host.ID)
		if _, seen := t.requests[key]; !seen {
			p := promptOf(r, t.dir())
			p.Key, p.Context = key, t.history.said
			m := memo{Turn: cmp.Or(r.TurnID, t.history.turn.id), Started: r.StartedAt, Timed: r.Blocking != nil && !*r.Blocking, Rule: p.rule}
			if r.ApprovalID == "" {
				m.Item = r.ItemID
			}
			if err := t.raise(ctx, p.Ask, m); err != nil {
				return err
			}
		}
		t.requests[key] = time.Time{}
	}
	return nil
}

func (t *thread) pending(key string) bool {
	return slices.ContainsFunc(t.view.Requests, func(r appserver.Request) bool { return keyOf(r, t.host.ID) == key })
}

// hasReason reports whether the ask is an approval that Beckon has denied with a reason.
func (a ask) hasReason() bool { return a[0].State == question.Delivered && a.givesReason() }

func (a ask) givesReason() bool {
	return a[0].Kind == question.KindApproval && a[0].Answer != nil && a[0].Answer.Custom != ""
}

// settleRequests reports how each request ended, and sends the reason for a denial after it.
func (t *thread) settleRequests(ctx context.Context) error {
	for _, a := range t.asks.of(request) {
		first, reports := a[0], t.judgeRequest(a)
		reasonIsDue := a.givesReason() && first.State == question.Answered && len(reports) == 1 &&
			(reports[0].State == question.Delivered || reports[0].State == question.Unconfirmed)
		if reasonIsDue {
			if t.reasonWouldHideDenial(first) {
				continue
			}
			reports[0].Note = cmp.Or(reports[0].Note, reasonUnseen)
		}
		if err := t.asks.report(ctx, reports...); err != nil {
			return err
		}
		// The new state is stored first, and so stands as the mark of the reason.
		if turn := t.history.turn; reasonIsDue && t.conn != nil && turn.id == a.memo().Turn && !turn.Aborted {
			if err := t.say(ctx, appserver.Message{ClientID: reasonPrefix + first.ID, Text: first.Answer.Custom}); err != nil {
				return err
			}
		}
	}
	return nil
}

// reasonWouldHideDenial reports whether it is too soon to steer. In later releases
// a steer interrupts whatever runs, even a script that is about to tell the model
// of the denial. Earlier ones need it before their next request to the model.
func (t *thread) reasonWouldHideDenial(r inbox.Record) bool {
	releases := codexui.Releases()
	interrupts := slices.Index(releases, codexui.NearestRelease(t.version)) >= slices.Index(releases, "0.162.0")
	return interrupts && t.running() && t.history.stepped.Before(r.SentAt) && !t.due(r.SentAt.Add(resultWait))
}

func (t *thread) judgeRequest(a ask) []question.Report {
	first, m := a[0], a.memo()
	if heard := (question.Report{ID: first.ID, Note: reasonHeard}); a.hasReason() && t.history.received[reasonPrefix+first.ID] && isNews(heard, first) {
		return []question.Report{heard}
	}
	if first.State.Final() || t.pending(first.Key) {
		return nil
	}
	if outcome := t.judgeResult(a, m); outcome.Settles() || !a.waiting() {
		return a.reports(outcome)
	}
	report := t.judgeWithoutResult(first, m)
	if report.Ask = first.Ask; !isNews(report, first) {
		return nil
	}
	return []question.Report{report}
}

// judgeResult settles a request by what its item did after it.
func (t *thread) judgeResult(a ask, m memo) source.Outcome {
	result := t.history.results[m.Item]
	if result != nil && result.At.UnixMilli() < m.Started {
		result = nil
	}
	seen, live := t.view.Allowed[m.Item]
	switch {
	case m.Item == "":
	case a[0].Kind == question.KindQuestion:
		if result != nil {
			return judgeInput(a, result.Output)
		}
	case t.asksAgain(a[0], m.Item): // so it was let through, and its result is the later request's
		return t.judgeApproval(a[0], m, true)
	case result != nil && result.Allowed != nil:
		return t.judgeApproval(a[0], m, *result.Allowed)
	case live:
		return t.judgeApproval(a[0], m, seen)
	case result != nil:
		return judgeGrant(a[0], result.Output)
	}
	return source.Outcome{}
}

// asksAgain reports whether an item has made another request since the one in this record.
func (t *thread) asksAgain(r inbox.Record, item string) bool {
	return slices.ContainsFunc(t.view.Requests, func(next appserver.Request) bool { return next.ItemID == item }) ||
		slices.ContainsFunc(t.asks.of(request), func(next ask) bool { return next[0].Seq > r.Seq && next.memo().Item == item })
}

// judgeApproval decides who won. Codex does not say, so an outcome that agrees with what was sent counts as ours.
func (t *thread) judgeApproval(r inbox.Record, m memo, allowed bool) source.Outcome {
	switch {
	case !marked(r) || r.Answer == nil || allowed == (r.Answer.Options[0] == question.Deny):
		verdict := question.Deny
		if allowed {
			verdict = question.Allow
		}
		return source.Elsewhere(source.Verdict(r.Question, verdict, ""))
	case r.Answer.Options[0] == question.AllowWider && m.Rule != "" && !hasRule(t.Home, m.Rule):
		return source.Taken().With(ruleNotSaved)
	}
	return source.Taken()
}

// judgeWithoutResult deals with a request that is not seen to be pending, and has left no result.
func (t *thread) judgeWithoutResult(r inbox.Record, m memo) question.Report {
	turnOver := t.history.turn.id != m.Turn || t.history.turn.over
	went, seen := t.requests[r.Key]
	switch {
	case t.host == nil || t.host.ID != m.Holder:
		return ended(r, serverStopped)
	case t.conn == nil:
		clear(t.requests) // a new connection will be told again what is pending
		if unsent(r) {
			return question.Report{Note: serverAway}
		}
		return question.Report{}
	case t.view.Waiting && !seen && !turnOver: // it may be about to be replayed
		return question.Report{}
	case marked(r) && m.Item == "":
		return question.Report{State: question.Unconfirmed, Note: noOutcome}
	case marked(r):
		return question.Report{Note: replied, Offered: turnOver}
	case turnOver:
		return ended(r, turnEnded)
	case went.IsZero():
		went = time.Now()
		t.requests[r.Key] = went
	}
	if m.Item == "" || t.due(went.Add(resultWait)) {
		return question.Report{State: question.Elsewhere}
	}
	return question.Report{}
}

// ended reports that no answer will be taken. For one that may have arrived, the inbox's own note says so.
func ended(r inbox.Record, why question.Note) question.Report {
	if marked(r) {
		why = question.Note{}
	}
	return question.Report{State: question.Withdrawn, Note: why}
}

// sendReplies answers each pending request whose questions all have answers. Its
// mark only says whose answer may have won: Codex drops a second reply, so one
// that a crash cut short is sent again.
func (t *thread) sendReplies(ctx context.Context) error {
	for _, r := range t.view.Requests {
		a := t.asks.byKey[keyOf(r, t.host.ID)]
		if a == nil || r.Replied || slices.ContainsFunc(a, func(r inbox.Record) bool { return r.State != question.Answered }) {
			continue
		}
		if !marked(a[0]) {
			ids := make([]string, len(a))
			for i, record := range a {
				ids[i] = record.ID
			}
			if err := t.Inbox.Mark(ctx, inbox.Local, ids...); err != nil {
				return err
			}
		}
		if err := t.conn.Reply(ctx, r, promptOf(r, "").reply(a)); err != nil {
			return err
		}
	}
	return nil
}
