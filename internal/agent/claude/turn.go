package claude

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/question"
)

const (
	// settleWait outlasts the pause before a queued prompt's turn. The mod waits as long by itself.
	settleWait = 250 * time.Millisecond
	// dialogCheck is how soon a reply follows the closing of a dialog that has held it back.
	dialogCheck = 200 * time.Millisecond
)

// turn is a stopped turn, from its ask until it is known what became of its reply.
type turn struct {
	memo
	session *session
	ask     *source.Ask
	ended   atomic.Pointer[offer] // the mod's last word

	// These are the judge's.
	overtaken bool   // the conversation has gone on by another prompt
	submitted string // the prompt by which it went on, if that was the mod's
	deadline
}

// raiseTurn opens the ask of a turn: one that the mod offers, or one that can only be told of.
func (s *Source) raiseTurn(ctx context.Context, in *session, e event) error {
	m := memo{Session: in.identity(), Hook: e.Hook, Transcript: files.End(e.Transcript), Announced: e.Name != offerTurn, At: e.At}
	ask := *e.Ask
	ask.Key, ask.Announce = cmp.Or(e.Offer.Key, fmt.Sprintf("stop@%d", e.At.UnixNano())), ask.Announce || m.Announced
	if !m.Announced {
		s.offeredBy(in, e.Hook)
	}
	around := readBackground(e.Transcript)
	in.retitle(around)
	if in.Ask(ask.Key) != nil || m.Announced && around.promptedAt.After(e.At) {
		return nil
	}
	t := &turn{memo: m, session: in}
	raised, err := in.Raise(ctx, ask, m, t.judge)
	if err == nil {
		s.followTurn(ask.Key, t, raised, e.Transcript)
	}
	return err
}

// offeredBy leaves it to the mod to say when the session goes on, for as long as its hook waits.
func (s *Source) offeredBy(in *session, hook proc.ID) {
	in.mu.Lock()
	in.offering, in.modless, in.stop = hook, false, nil
	in.mu.Unlock()
	go func() {
		_ = hook.Wait(s.ctx) // if it cannot be watched, the next change of status finds it gone
		in.woken.Raise()
	}()
}

// followTurn has a turn judged whenever there may be more evidence. It stays
// within reach of the mod's last word, which can come after its session's end.
func (s *Source) followTurn(key string, t *turn, ask *source.Ask, transcript string) {
	t.ask = ask
	s.turns.Store(key, t)
	if transcript != "" {
		ask.WakeOn(transcript)
	}
	if !t.Announced {
		ask.WakeAtExit(t.Hook)
	}
	go func() {
		<-ask.Done()
		s.turns.CompareAndDelete(key, t)
	}()
}

func (s *Source) turnOf(e event) *turn {
	stored, _ := s.turns.Load(e.Offer.Key)
	if t, ok := stored.(*turn); ok && t.Session.sessionKey == e.Session.sessionKey {
		return t
	}
	return nil
}

// announceStop raises a turn that no mod offers, once Claude Code rests: another
// hook may keep it going, or a subagent. It returns how soon to call it again, if at all.
func (s *Source) announceStop(ctx context.Context, in *session) time.Duration {
	in.mu.Lock()
	e, now, attended := in.stop, in.status, !in.id.Unattended
	if e == nil || now.working() || !attended {
		in.mu.Unlock()
		return 0
	}
	wait := settleWait - min(time.Since(e.At), time.Since(now.since()))
	if wait <= 0 {
		in.stop = nil
	}
	in.mu.Unlock()
	if wait <= 0 {
		if err := s.raiseTurn(ctx, in, *e); err != nil && ctx.Err() == nil {
			s.opts.Source.Log.Warn("cannot tell of a stopped turn of Claude Code", "error", err)
		}
	}
	return max(wait, 0)
}

func (t *turn) judge(asked []question.Question) source.Outcome {
	q := asked[0]
	// The order matters: what a process did before it ended is in the transcript read after.
	hookGone, over, ended := t.Hook.Gone(), t.session.Ended(), t.ended.Load()
	kept := readRecords(&t.Transcript, t.note)
	if !source.Marked(q) {
		switch status := t.session.refreshStatus().Status; {
		case over:
		case t.overtaken:
			return source.Dropped(turnOver)
		case hookGone && !t.Announced:
			return t.withoutHook(q, ended)
		case q.State == question.Answered && status == waiting:
			return source.Later(dialogCheck).With(behindDialog)
		}
		return source.Outcome{}
	}

	submitted := t.submitted
	if !kept && ended != nil {
		submitted = ended.Submitted
	}
	switch {
	case submitted == source.PromptOf(q):
		return source.Taken()
	case submitted != "":
		return source.Ended(source.Changed)
	case ended != nil && ended.Refused != "":
		return source.Dropped(promptRefused(ended.Refused))
	case ended != nil && ended.Submitted == "":
		return t.withoutHook(q, ended)
	case over && t.timeLeft() > 0:
		return source.Later(t.timeLeft())
	}
	return source.Outcome{}
}

// withoutHook ends a turn whose reply can no longer be sent. The mod says why, unless it has
// been unloaded, as an upgrade does: then Claude Code still rests, and its turn is told of anew.
func (t *turn) withoutHook(q question.Question, ended *offer) source.Outcome {
	switch in := t.session; {
	case ended != nil && ended.Failed:
		return source.Dropped(offerFailed)
	case ended != nil:
		return source.Dropped(turnOver)
	case t.timeLeft() > 0:
		return source.Later(t.timeLeft())
	case !in.currentStatus().working() && !in.isOffering() && connected(t.Session.Home):
		prompt := question.Prompt{Header: q.Header, Question: q.Question, Detail: q.Detail, Failed: q.Failed}
		in.mu.Lock()
		in.stop = &event{Name: stop, Transcript: t.Transcript.Path, At: t.At, Ask: &question.Ask{Kind: q.Kind, Prompts: []question.Prompt{prompt}}}
		in.mu.Unlock()
		in.woken.Raise()
	}
	return source.Dropped(offerFailed)
}

// note takes in one line of the transcript. The turn's own lines can be written after its end.
func (t *turn) note(r record) {
	switch {
	case !r.isPrompt() || !r.Timestamp.After(t.At):
	case r.Origin.Kind == "plugin" && r.Origin.Name == ModName && r.Origin.AsUser:
		t.submitted = cmp.Or(t.submitted, textOf(r.Message.Content))
	case t.Announced || r.Origin.Kind != "": // a command such as /compact leaves lines with no origin
		t.overtaken = true
	}
}
