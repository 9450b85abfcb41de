package codex

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// resultWait is how long a request that somebody else has answered stays open
// for its result to say how. A silent command can run for much longer.
const resultWait = 5 * time.Second

// awaitResults has the ledger keep the results that requests wait for, and no others.
func (t *thread) awaitResults() {
	var items []string
	for _, a := range t.asks.oldestFirst(true) {
		items = append(items, a.memo().Item)
	}
	for _, r := range t.view.Requests {
		items = append(items, r.ItemID)
	}
	t.ledger.await(items)
}

// raiseRequests raises the approvals and blocking questions that the app-server has pending.
func (t *thread) raiseRequests(ctx context.Context) error {
	maps.DeleteFunc(t.sightings, func(key string, _ time.Time) bool { return t.asks[key] == nil && t.request(key) == nil })
	for _, r := range t.view.Requests {
		key := keyOf(r)
		if _, seen := t.sightings[key]; !seen && t.asks[key] == nil && r.ItemID != "" && !t.refused[key] {
			a := askOf(r, t.dir())
			a.Key, a.Context = key, t.ledger.said
			m := memo{Turn: r.TurnID, Timed: r.Blocking != nil && !*r.Blocking}
			if r.ApprovalID == "" {
				m.Item = r.ItemID
			}
			if err := t.raise(ctx, a, m); err != nil {
				return err
			}
		}
		t.sightings[key] = time.Time{}
	}
	return nil
}

func (t *thread) request(key string) *appserver.Request {
	if i := slices.IndexFunc(t.view.Requests, func(r appserver.Request) bool { return keyOf(r) == key }); i >= 0 {
		return &t.view.Requests[i]
	}
	return nil
}

// settleRequests reports how each request ended.
func (t *thread) settleRequests(ctx context.Context) error {
	for _, a := range t.asks.oldestFirst(true) {
		reports := t.judgeRequest(a)
		hasReason := len(reports) == 1 && reports[0].Note == reasonUnseen
		if hasReason && t.reasonWouldHideDenial(a[0]) {
			continue
		}
		if err := t.report(ctx, reports...); err != nil {
			return err
		}
		// Delivered is stored first, and so stands as the mark of the reason.
		if hasReason && t.conn != nil && t.ledger.turn.id == a.memo().Turn && !t.ledger.turn.aborted {
			if err := t.say(ctx, reasonPrefix+a[0].ID, a[0].Answer.Custom); err != nil {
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
	return interrupts && t.running() && t.ledger.stepped.Before(r.SentAt) && !t.due(r.SentAt.Add(resultWait))
}

func (t *thread) judgeRequest(a ask) []question.Report {
	first, m := a[0], a.memo()
	result := t.ledger.results[m.Item]
	// An item that asks again was let through the first time.
	askedAgain := slices.ContainsFunc(t.view.Requests, func(r appserver.Request) bool { return r.ItemID == m.Item })
	switch {
	case first.Note == reasonUnseen && t.ledger.reasons[first.ID]:
		return []question.Report{{ID: first.ID, Note: reasonHeard}}
	case first.State.Final() || t.request(first.Key) != nil:
		return nil
	case first.Kind == question.KindQuestion && result != nil:
		return judgeInput(a, result.Output)
	case result != nil && result.Allowed != nil:
		return []question.Report{judgeApproval(first, *result.Allowed)}
	case askedAgain && m.Item != "":
		return []question.Report{judgeApproval(first, true)}
	case !a.waiting():
		return nil
	}
	report := t.judgeWithoutResult(first, m)
	if report.Ask = first.Ask; !isNews(report, first) {
		return nil
	}
	return []question.Report{report}
}

// judgeWithoutResult deals with a request that is not seen to be pending, and has left no result.
func (t *thread) judgeWithoutResult(r inbox.Record, m memo) question.Report {
	turnOver := t.ledger.turn.id != m.Turn || t.ledger.turn.over
	went, seen := t.sightings[r.Key]
	switch {
	case t.host == nil || t.host.ID != m.Holder:
		return ended(r, serverStopped)
	case t.conn == nil:
		clear(t.sightings) // a new connection will be told again what is pending
		if unsent(r) {
			return question.Report{Note: serverAway}
		}
		return question.Report{}
	case t.view.Waiting && !seen && !turnOver: // it may be about to be replayed
		return question.Report{}
	case marked(r):
		return question.Report{Note: replied, Offered: turnOver}
	case turnOver:
		return ended(r, turnEnded)
	case went.IsZero():
		went = time.Now()
		t.sightings[r.Key] = went
	}
	if t.due(went.Add(resultWait)) {
		return question.Report{State: question.Elsewhere}
	}
	return question.Report{}
}

func judgeApproval(r inbox.Record, allowed bool) question.Report {
	verdict := question.Deny
	if allowed {
		verdict = question.Allow
	}
	if marked(r) && allowed == (r.Answer.Options[0] != question.Deny) {
		report := question.Report{ID: r.ID, State: question.Delivered}
		if r.Answer.Custom != "" {
			report.Note = reasonUnseen
		}
		return report
	}
	report := question.Report{
		ID: r.ID, State: question.Elsewhere, Answer: &question.Answer{Options: []int{verdict}, Selected: []string{r.Options[verdict].Label}},
	}
	if r.Answer != nil {
		report.Note = keyboardFirst
	}
	return report
}

// judgeInput settles blocking questions by what the model was given as their output.
func judgeInput(a ask, output string) []question.Report {
	given, ok := parseInput(output)
	switch {
	case !ok:
		return []question.Report{{Ask: a[0].Ask, State: question.Undelivered, Note: turnEnded}}
	case marked(a[0]) && given.equal(inputOf(a)):
		return []question.Report{{Ask: a[0].Ask, State: question.Delivered}}
	case len(given.Answers) == 0 && a.memo().Timed:
		state := question.Expired
		if marked(a[0]) {
			state = question.Undelivered
		}
		return []question.Report{{Ask: a[0].Ask, State: state, Note: gaveUp}}
	}
	reports := make([]question.Report, len(a))
	for i, r := range a {
		reports[i] = question.Report{ID: r.ID, State: question.Elsewhere, Answer: given.answerTo(r.Question)}
		if r.Answer != nil {
			reports[i].Note = keyboardFirst
		}
	}
	return reports
}

// sendReplies answers each pending request whose questions all have answers. Its
// mark only says whose answer may have won: Codex drops a second reply, so one
// that a crash cut short is sent again.
func (t *thread) sendReplies(ctx context.Context) error {
	for _, r := range t.view.Requests {
		a := t.asks[keyOf(r)]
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
		if err := t.conn.Reply(ctx, r, replyTo(r, a)); err != nil {
			return err
		}
	}
	return nil
}
