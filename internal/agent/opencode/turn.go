package opencode

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// promptID names a reply's message, so that it can be looked for and is heard only once.
func promptID(turn question.Question) string { return "msg_beckon_" + turn.ID }

// raiseTurn offers a session's last turn, if that ended while one of its terminals ran.
func (w *Watcher) raiseTurn(ctx context.Context, svc *service, session *source.Session, info sessionInfo, terminals []proc.Info) error {
	began, ended := info.Time.Busy, max(info.Time.Busy, info.Time.Idle)
	if w.turns[info.ID] == began {
		return nil
	}
	var ends, said []message
	newest := "/session/" + info.ID + "/message?limit=1&order=desc&type="
	if err := errors.Join(svc.get(ctx, newest+"idle", &ends), svc.get(ctx, newest+"assistant", &said)); err != nil {
		return err
	}
	if now, err := svc.session(ctx, info.ID); err != nil || now.Time.Busy != began { // the messages may be a newer turn's, which gets its own look
		return err
	}
	end := append(ends, message{})[0]
	if info.Time.Idle < began { // the marker is an earlier turn's
		end.Outcome = "interrupted"
	}
	text, _ := append(said, message{})[0].read("")
	session.Stopped(time.UnixMilli(ended), end.Outcome == "failed")

	deniedAt, _ := w.denied.LoadAndDelete(info.ID)
	at, _ := deniedAt.(int64)
	endedAtKeyboard := end.Outcome == "interrupted" && at < began
	witnessed := slices.ContainsFunc(terminals, func(t proc.Info) bool { return t.Started.UnixMilli() < ended })
	key := "turn@" + strconv.FormatInt(began, 10)
	if !endedAtKeyboard && witnessed && session.Ask(key) == nil {
		prompt := question.Finished(text)
		if end.Outcome == "failed" {
			prompt = question.FailedWith(end.Error.Message)
		}
		r := &request{w: w, ctx: ctx, key: key, memo: memo{Session: info.ID, Turn: began}}
		if err := r.raise(session, question.Ask{Kind: question.KindTurn, Prompts: []question.Prompt{prompt}, OnScreen: true}); err != nil {
			return err
		}
	}
	w.turns[info.ID] = began
	return nil
}

func (r *request) judgeTurn(svc *service, asked []question.Question) (source.Outcome, error) {
	turn, base := asked[0], "/session/"+r.Session
	info, err := svc.session(r.ctx, r.Session)
	if err != nil {
		return source.Outcome{}, err
	}
	if source.Marked(turn) {
		if err := svc.get(r.ctx, base+"/message/"+promptID(turn), new(any)); !errors.Is(err, errSettled) {
			return source.Taken(), err
		}
	}
	switch p := r.progressNow(); {
	case p.sending || p.sent && !p.unsure: // the new turn may be the reply's own
	case info.working || info.Time.Busy != r.Turn:
		return source.Ended(source.Overtaken(kind)), nil
	case len(r.w.findTerminals(r.ctx)[r.Session]) == 0:
		return source.Ended(source.AgentGone(kind)), nil
	}
	return source.Outcome{}, nil
}
