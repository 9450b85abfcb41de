package codex

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// maxFailures is how often Codex may fail to take an answer before that is taken as its last word.
const maxFailures = 4

// message is a question whose answer reaches Codex as a user message: an async one, a turn or a plan.
type message struct {
	inbox.Record
	memo memo
	stop bool // it is a turn or a plan
}

func (a ask) messages() []message {
	var m memo
	if !a.final() { // a long thread has many that are
		m = a.memo()
	}
	all, isStop := make([]message, len(a)), a.purpose() == stop
	for i, r := range a {
		all[i] = message{r, m, isStop}
	}
	return all
}

// outgoing returns the messages in these states, in the order in which their answers were given.
func (t *thread) outgoing(states ...question.State) (found []message) {
	for _, a := range t.asks.byKey {
		inState := func(r inbox.Record) bool { return slices.Contains(states, r.State) }
		if slices.ContainsFunc(a, inState) && (a.purpose() == asyncCall || a.purpose() == stop) {
			found = append(found, slices.DeleteFunc(a.messages(), func(m message) bool { return !inState(m.Record) })...)
		}
	}
	slices.SortFunc(found, func(a, b message) int { return a.answeredAt().Compare(b.answeredAt()) })
	return found
}

func (m message) answeredAt() time.Time {
	if i := slices.IndexFunc(m.History, func(e question.Event) bool { return e.State == question.Answered }); i >= 0 {
		return m.History[i].At
	}
	return m.UpdatedAt
}

// inFlight reports whether a message has been sent, and has yet to show in the record.
func (t *thread) inFlight() bool {
	return slices.ContainsFunc(t.outgoing(question.Answered), func(m message) bool { return marked(m.Record) })
}

// obsolete says why Codex has no more use for an answer, if that is so, and whether anybody is left there at all.
func (t *thread) obsolete(m message) (why question.Note, deserted bool) {
	switch who := t.audienceOf(m.memo); {
	case who == gone || m.stop && t.windowClosed():
		return sessionEnded, true
	case who == left:
		return newThreadOpened, true
	case m.stop && t.history.turn.id != m.memo.Turn:
		return overtaken, false
	case m.stop:
		return why, false
	}
	switch q := t.history.question(refOf(m.Record)); {
	case q == nil:
		return rewound, false
	case q.overtaken:
		return overtaken, false
	}
	return why, false
}

// settleMessages reports what has become of each async question, turn and plan.
func (t *thread) settleMessages(ctx context.Context) error {
	for _, a := range t.asks.of(asyncCall, stop) {
		var reports []question.Report
		for _, m := range a.messages() {
			if report := t.judgeMessage(m); !m.Erased && isNews(report, m.Record) {
				report.ID = m.ID
				reports = append(reports, report)
			}
		}
		if err := t.asks.report(ctx, reports...); err != nil {
			return err
		}
	}
	return nil
}

func (t *thread) judgeMessage(m message) question.Report {
	var report question.Report
	var proved bool
	if m.stop {
		report, proved = t.judgeStop(m.Record, m.memo)
	} else {
		report, proved = t.judgeQuestion(m.Record)
	}
	if proved || !m.State.Waiting() {
		return report
	}
	why, deserted := t.obsolete(m)
	switch {
	case why != question.Note{} && !marked(m.Record):
		return question.Report{State: question.Withdrawn, Note: why}
	case !marked(m.Record):
		return report
	case why != question.Note{} && t.mayBeQueued(m):
		return question.Report{} // taking it back will tell
	case deserted: // it may have arrived, as the inbox's own note will say
		return question.Report{State: question.Withdrawn}
	}
	return t.judgeSent(m)
}

// judgeSent starts the wait for evidence once Codex has had its chance to take the answer in.
func (t *thread) judgeSent(m message) question.Report {
	switch job := t.sender.job; {
	case job != nil && job.id == m.ID:
		return question.Report{Note: job.waiting}
	case t.sender.known(m.ID).queued:
		return question.Report{Note: queued, Offered: !t.running()}
	case m.Answer.Queued && !t.shared():
		// Each message in the terminal's own queue gets a turn of its own.
		behind := slices.ContainsFunc(t.outgoing(question.Answered), func(other message) bool { return marked(other.Record) && other.SentAt.Before(m.SentAt) })
		return question.Report{Note: sentForNextTurn, Offered: !t.running() && !behind}
	}
	return question.Report{Note: source.Sent, Offered: !t.running() || t.history.stepped.After(m.SentAt)}
}

// isNews reports whether a report would change the record.
func isNews(report question.Report, r inbox.Record) bool {
	return source.IsNews(report, r.Question) || report.Offered && r.ConfirmBy.IsZero()
}

// sendMessages sends the answers that can go now, and says what the others wait for.
func (t *thread) sendMessages(ctx context.Context) error {
	if job := t.sender.job; job != nil && job.typing {
		// After a delivery the job still puts the screen back as it was.
		if r := t.asks.record(job.ref); r.State.Final() && r.State != question.Delivered {
			t.sender.stopTyping()
		}
	}
	t.finishPaste(ctx)
	for _, m := range t.outgoing(question.Answered) {
		if marked(m.Record) {
			continue
		}
		report, err := t.send(ctx, m)
		if report.ID = m.ID; err == nil && isNews(report, m.Record) {
			err = t.asks.report(ctx, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send sends one answer, or says what it waits for or why it cannot go.
func (t *thread) send(ctx context.Context, m message) (question.Report, error) {
	switch {
	case t.host == nil || t.shared() && t.conn == nil:
		return question.Report{Note: serverAway}, nil
	case t.audience() != present || t.mayBeSpare(m) || m.stop && (t.running() || t.inFlight()):
		return question.Report{}, nil
	case m.stop && !t.due(t.window.unsureUntil):
		return question.Report{Note: windowUnsure}, nil
	case t.shared():
		return t.sendToServer(ctx, m)
	}
	return t.sendAlone(ctx, m)
}

// mayBeSpare reports whether the keyboard has answered this question or its
// twin, while another answer is on its way that may show which.
func (t *thread) mayBeSpare(m message) bool {
	q := t.history.question(refOf(m.Record))
	return q != nil && len(q.ambiguous) > 0 && t.inFlight()
}

// compose words an answer as this release's keyboard would send it.
func (t *thread) compose(ctx context.Context, m message) (out appserver.Message, err error) {
	if m.stop {
		out, err = t.nextPrompt(ctx, m.Record)
	} else {
		out.Text = codexui.FormFor(cmp.Or(t.version, t.meta.Version)).Compose(refOf(m.Record), m.Question.Question, answerText(*m.Answer))
	}
	out.ClientID = answerPrefix + m.ID
	return out, err
}

var errOvertaken = errors.New("the question no longer waits for this answer")

// mark takes a last look at the record, and then stores that the answer is being sent.
func (t *thread) mark(ctx context.Context, m message) error {
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	if m.stop && !holder.Changed(t.Home).Equal(t.locksChanged) { // it may be /new; the scan will bring another pass
		t.rescan()
		return errOvertaken
	}
	why, _ := t.obsolete(m)
	if why != (question.Note{}) || t.audience() != present || !m.stop && !t.history.question(refOf(m.Record)).pending() {
		t.wake.Raise()
		return errOvertaken
	}
	err := t.Inbox.Mark(ctx, inbox.Local, m.ID)
	if question.ReasonOf(err) == question.Closed {
		return errOvertaken
	}
	return err
}

func (t *thread) sendToServer(ctx context.Context, m message) (question.Report, error) {
	try := t.sender.attempt(m.ID)
	exhausted := try.failures >= maxFailures
	switch {
	case m.Answer.Queued && t.running() && t.history.ended.Before(m.answeredAt()):
		return question.Report{Note: heldForNextTurn}, nil
	case exhausted && t.running():
		return question.Report{Note: afterTurn(steerRefused)}, nil
	}
	out, err := t.compose(ctx, m)
	if err == nil {
		err = t.mark(ctx, m)
	}
	if err != nil {
		return question.Report{}, ignore(err, errOvertaken)
	}
	err = t.say(ctx, out)
	refusal, refused := errors.AsType[*appserver.Refusal](err)
	switch {
	case !refused: // the record will tell
		try.sent = err == nil
		return question.Report{}, err
	case exhausted:
		return question.Report{State: question.Undelivered, Note: refusedBy(refusal.Message)}, nil
	}
	try.failures++
	return question.Report{}, errors.Join(err, t.Inbox.Unmark(ctx, inbox.Local, m.ID))
}

func (t *thread) say(ctx context.Context, m appserver.Message) error {
	var turnID string
	if t.running() {
		turnID = t.history.turn.id
	}
	return t.conn.Say(ctx, t.id, turnID, m)
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
