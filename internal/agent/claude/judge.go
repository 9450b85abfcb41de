package claude

import (
	"time"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// judge weighs the transcript, the hook events and the processes' ends.
func (r *request) judge(asked []question.Question) source.Outcome {
	// The order matters: what a process did before it ended is in the transcript read after.
	hookGone, claudeGone, over := r.Hook.Gone(), r.Session.Process.Gone(), r.session.Ended()
	kept := readRecords(&r.Transcript, r.written.note)
	written, all := r.evidence(asked[0])
	sent := source.Marked(asked[0])
	if r.Announced {
		return r.judgeAnnounced(asked, all)
	}
	if o := written.meaning(asked); o.Settles() {
		return r.checkGrant(o, asked, written, all.Mode)
	}
	switch {
	case all.Ended || over && sent:
		// Hook events do not say who decided, so the transcript gets its time.
		nothingToAdd := claudeGone || !kept && all.Verdict != "" && (all.Answers == nil || all.Text != "")
		if wait := r.timeLeft(); wait > 0 && !nothingToAdd {
			return source.Later(wait)
		}
		if all.Ended || all.Verdict != "" {
			all.Ended = true
			return r.checkGrant(all.meaning(asked), asked, all, all.Mode)
		}
	case over:
	case sent && asked[0].Kind == question.KindApproval && !denies(asked[0]):
		return source.Waiting(awaitingEnd)
	case sent:
	case hookGone:
		return source.Ended(stoppedWaiting)
	case r.Subagent && asked[0].State == question.Open && (r.atDesk.Load() || !r.session.opts.Presence.SaidAway("")):
		return source.Ended(handedBack)
	}
	return source.Outcome{}
}

// evidence returns the outcome by the transcript alone, and with hook events too.
func (r *request) evidence(first question.Question) (written, all outcome) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.sentAt = first.SentAt
	var byTranscript, byBoth []outcome
	for _, id := range r.Calls {
		byTranscript, byBoth = append(byTranscript, r.written[id]), append(byBoth, r.written[id].or(r.heard[id]))
	}
	return common(byTranscript), common(byBoth)
}

// deadline is when to stop waiting for evidence that may be on its way.
type deadline struct{ at time.Time }

// timeLeft returns what is left of flushWait since it was first called.
func (d *deadline) timeLeft() time.Duration {
	if d.at.IsZero() {
		d.at = time.Now().Add(flushWait)
	}
	return time.Until(d.at)
}

// checkGrant lets a wider permission count as delivered only as far as Claude Code shows that it took it.
func (r *request) checkGrant(o source.Outcome, asked []question.Question, shown outcome, mode string) source.Outcome {
	first := asked[0]
	if !first.Kind.Permits().WholeView || !shown.ours(asked) || first.Answer.Options[0] < question.AllowWider {
		return o
	}
	updates := chosenUpdates(first, r.Grants)
	signs, missing := granted(updates, mode, r.Session)
	if wait := r.timeLeft(); wait > 0 && (missing > 0 || mode == "" && len(updates) > 0) {
		return source.Later(wait)
	}
	switch {
	case missing > 0:
		return source.Ended(grantNotKept)
	case signs == 0:
		return o.With(grantUnseen)
	}
	return o
}

// judgeAnnounced ends an announcement once its dialog has closed.
func (r *request) judgeAnnounced(asked []question.Question, shown outcome) source.Outcome {
	switch {
	case shown.Verdict == allowed || shown.Verdict == denied:
		return source.Elsewhere(shown.answersTo(asked)...)
	case shown.Ended:
		return source.Elsewhere()
	}
	// A subagent's dialog is raised before it opens; any other after, so that a new wait is a new dialog.
	now := r.session.currentStatus()
	if !now.since().After(r.At) || now.Status == waiting && r.Hook.PID != 0 {
		r.deadline = deadline{}
		return source.Outcome{}
	}
	if wait := r.timeLeft(); wait > 0 && r.path != "" {
		return source.Later(wait)
	}
	return source.Elsewhere()
}
