package codex

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

const (
	// settleTime lets a turn that follows by itself begin, as one does under /goal or for a queued prompt.
	settleTime = 500 * time.Millisecond
	// promptTime is how long after its start a turn has its first message in the record.
	promptTime = 2 * time.Second
)

// What the buttons of a plan say to the model. The first is what Codex's own dialog sends.
const (
	implementPlan = "Implement the plan."
	keepPlanning  = "Keep planning."
)

// raiseStop raises the newest turn once it has ended, unless the person ended it.
// One that ended before its holder took the thread up is old news.
func (t *thread) raiseStop(ctx context.Context) error {
	turn, ended := t.history.turn, t.history.ended
	if !turn.over || turn.Aborted || t.running() || ended.Before(t.since()) || !t.attended() || t.windowClosed() {
		return nil
	}
	key, again := "turn "+turn.id, false
	if last := t.asks.lastStop; last != nil && (last[0].Key == key || strings.HasPrefix(last[0].Key, key+" ")) {
		if again = neverArrived(last[0]); !again {
			return nil
		}
		key += " " + last[0].ID
	}
	// An answer that is on its way will begin the next turn.
	if len(t.outgoing(question.Answered)) > 0 || t.audience() != present || !t.due(ended.Add(settleTime)) {
		return nil
	}
	if !turn.prompted { // a `!` command, after which the last message still waits
		turn.Text = cmp.Or(turn.Text, t.history.said)
	}
	a := stopAsk(turn, t.shared())
	if a.Key = key; again {
		a.Note = askedAgain
	}
	return t.raise(ctx, a, memo{Turn: turn.id})
}

func stopAsk(turn turn, shared bool) question.Ask {
	if turn.plan != "" && !turn.Failed {
		p := question.Prompt{Header: "Implementation", Question: "Implement this plan?", Detail: turn.plan, Incomplete: !shared}
		a := question.Ask{Kind: question.KindPlan, Prompts: []question.Prompt{source.Fit(p)}, Context: turn.Text}
		if !shared { // a queued message would run in Plan mode
			a.Note = approveInTerminal
		}
		return a
	}
	p := question.Finished(turn.Text)
	if turn.Failed {
		p = question.FailedWith(turn.Text)
	}
	// Only the terminal runs these. From here they would reach the model as words.
	p.Rule = &question.Rule{Commands: "/!"}
	return question.Ask{Kind: question.KindTurn, Prompts: []question.Prompt{p}}
}

// judgeStop reports what the record proves of a turn or a plan, if anything.
func (t *thread) judgeStop(r inbox.Record, m memo) (_ question.Report, proved bool) {
	next := t.history.turn
	switch {
	case t.history.received[answerPrefix+r.ID]:
		report := question.Report{State: question.Delivered}
		if r.Kind == question.KindPlan {
			report.Note = planDialogStays
		}
		return report, true
	case r.Kind != question.KindPlan || next.id == m.Turn || marked(r):
		return question.Report{}, false
	case next.implements:
		return question.Report{State: question.Elsewhere, Answer: source.Verdict(r.Question, question.Allow, "")}, true
	}
	// The next turn's first message will say whether the plan was approved there.
	return question.Report{}, !next.prompted && !next.over && !t.due(next.started.Add(promptTime))
}

// nextPrompt is the answer to a turn or a plan, as the message that begins the next turn.
func (t *thread) nextPrompt(ctx context.Context, r inbox.Record) (m appserver.Message, err error) {
	switch {
	case r.Kind == question.KindTurn:
		m.Text = source.PromptOf(r.Question)
	case r.Answer.Options[0] == question.Deny:
		m.Text = cmp.Or(r.Answer.Custom, keepPlanning)
	default:
		// Plan mode has an effort of its own, and Codex forgets the person's unless it is named.
		m.Text, m.Mode = implementPlan, &appserver.DefaultMode{Model: t.history.settings.Model}
		if effort := t.history.workEffort; effort != nil {
			m.Mode.Effort = *effort
		} else if t.conn != nil {
			m.Mode.Effort, err = t.conn.Effort(ctx, t.dir())
		}
	}
	return m, err
}
