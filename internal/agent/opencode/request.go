package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

var (
	noTerminal = question.Note{Code: "no_terminal", Text: "No terminal shows this; opencode's service still acts on an answer", Chinese: "没有终端显示此请求，但 opencode 的后台服务仍会执行回答"}
	sweptAway  = question.Note{Code: "denied_with_another", Text: "opencode denied this together with another request of the session", Chinese: "opencode 在拒绝该会话的另一请求时，一并拒绝了此请求"}
	sweptIn    = question.Note{Code: "allowed_with_another", Text: "opencode allowed this by the rule that was given for another request", Chinese: "opencode 依据为另一请求给出的规则允许了此请求"}
	refused    = question.Note{Code: "refused", Text: "opencode refused the answer", Chinese: "opencode 拒收了回答"}
)

// memo is what a request needs to carry on after a restart.
type memo struct {
	Service proc.ID `json:"service"`
	Session string  `json:"session"`        // a subagent has its own
	Path    string  `json:"path,omitempty"` // of a permission or a form, below its session
	Call    callRef `json:"call,omitzero"`
	Turn    int64   `json:"turn,omitempty"` // when a turn began
}

// request is a permission, a form or a turn, from its ask until it is known how that ended.
type request struct {
	memo
	w   *Watcher
	ctx context.Context
	key string
	ask *source.Ask

	// The Watcher's mutex guards the rest.
	progress
}

// progress is what is known of a request beyond what the service can be asked.
type progress struct {
	sending  bool   // our reply is in flight
	sent     bool   // this daemon has tried
	unsure   bool   // an earlier attempt may have won
	lost     bool   // the service says that another reply came first
	decision string // as the service announced it
	swept    bool   // another request of its session was rejected, or allowed for good
}

func (r *request) update(change func(*progress)) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	change(&r.progress)
}

func (r *request) progressNow() (now progress) {
	r.update(func(p *progress) { now = *p })
	return now
}

// replied takes in the service's word on a permission.
func (w *Watcher) replied(session, id, decision string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.requests {
		if r.key == id {
			r.decision = decision
		} else if r.Session == session && r.decision == "" && decision != decisions[question.Allow] {
			r.swept = true
		}
	}
}

func (w *Watcher) raiseRequests(ctx context.Context, svc *service, session *source.Session, info sessionInfo, shown bool) error {
	base := "/session/" + info.ID
	for _, list := range []string{"/permission", "/form"} {
		var open []pending
		if err := svc.get(ctx, base+list, &open); err != nil {
			return err
		}
		for _, p := range open {
			if session.Ask(p.ID) != nil || !w.due(info.ID, p.ID) {
				continue
			}
			r := &request{w: w, ctx: ctx, key: p.ID, memo: memo{Service: svc.process, Session: info.ID, Path: list + "/" + p.ID, Call: cmp.Or(p.Source, p.Metadata.Tool)}}
			said, c, err := r.readCall(svc)
			if err != nil {
				return err
			}
			ask := p.ask(info.Location.Directory, c.Input)
			if ask.Context, ask.OnScreen = said, shown; !shown {
				ask.Note = noTerminal
			}
			if err := r.raise(session, ask); err != nil {
				return err
			}
		}
	}
	return nil
}

// due reports whether a request has outlasted settleWait, and otherwise looks again when it has.
func (w *Watcher) due(session, id string) bool {
	maps.DeleteFunc(w.seen, func(other string, at time.Time) bool { return other != id && time.Since(at) > time.Minute })
	if w.seen[id].IsZero() {
		w.seen[id] = time.Now()
		time.AfterFunc(settleWait, func() { w.touch(session) })
	}
	return time.Since(w.seen[id]) >= settleWait
}

func (r *request) raise(session *source.Session, ask question.Ask) error {
	ask.Key = r.key
	raised, err := session.Raise(r.ctx, ask, r.memo, r.judge)
	if err == nil {
		r.follow(raised)
	} else if question.ReasonOf(err) == "" { // one that is refused stays in its terminal
		return err
	}
	return nil
}

// follow sends the answer when there is one. opencode drops a second reply, so one that may have been lost is sent again.
func (r *request) follow(ask *source.Ask) {
	w := r.w
	w.mu.Lock()
	defer w.mu.Unlock()
	r.ask, w.requests[r.key] = ask, r
	ask.Wake() // for the events that came before it was listed
	w.tasks.Go(func() {
		for again := true; again; {
			asked, err := ask.Take(r.ctx)
			if err == nil && asked[0].State == question.Answered { // one that people know as unconfirmed is never sent again
				err = r.send(asked)
			}
			var pause <-chan time.Time
			if err != nil {
				pause = time.After(retryWait)
			}
			select {
			case <-pause:
			case <-ask.Done():
				again = false
			}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.requests, r.key)
	})
}

// send returns an error only if it is worth trying again.
func (r *request) send(asked []question.Question) error {
	q, path := asked[0], "/session/"+r.Session+r.Path+"/reply"
	body := formReply(asked)
	switch permits := q.Kind.Permits(); {
	case permits.Stop:
		path, body = "/session/"+r.Session+"/prompt", map[string]any{"id": promptID(q), "text": source.PromptOf(q)}
	case permits.WholeView:
		body = map[string]any{"decision": decisions[q.Answer.Options[0]]}
		if q.Answer.Custom != "" {
			body["message"] = q.Answer.Custom
		} else if q.Answer.Options[0] == question.Deny {
			r.w.denied.Store(r.Session, time.Now().UnixMilli())
		}
	}
	defer r.ask.Wake()
	r.update(func(p *progress) { p.sending, p.sent = true, true })
	err := r.w.service.Load().post(r.ctx, path, body)
	if errors.Is(err, errRefused) {
		r.ask.Settle(source.Dropped(refused))
	}
	late := errors.Is(err, errSettled)
	r.update(func(p *progress) {
		p.sending, p.lost, p.unsure = false, late && !p.unsure, err != nil && (!late || p.unsure)
	})
	if late {
		return nil
	}
	return err
}

func (r *request) readCall(svc *service) (said string, c call, err error) {
	var m message
	if r.Call.MessageID != "" {
		err = svc.get(r.ctx, "/session/"+r.Session+"/message/"+r.Call.MessageID, &m)
	}
	said, c = m.read(r.Call.ID)
	return said, c, err
}

func (r *request) judge(asked []question.Question) source.Outcome {
	judge := r.judgeRequest
	if r.Turn != 0 {
		judge = r.judgeTurn
	}
	outcome, err := judge(r.w.service.Load(), asked)
	switch {
	case err == nil:
		return outcome
	case errors.Is(err, errSettled), r.Turn == 0 && r.Service.Gone():
		return source.Ended(source.AgentGone(kind))
	case errors.Is(err, errNoService): // its return is a wake
		return source.Outcome{}
	}
	return source.Later(retryWait)
}

func (r *request) judgeRequest(svc *service, asked []question.Question) (source.Outcome, error) {
	var form struct{ State struct{ Status string } }
	err := svc.get(r.ctx, "/session/"+r.Session+r.Path, &form)
	if open := err == nil && cmp.Or(form.State.Status, "pending") == "pending"; open || err != nil && !errors.Is(err, errSettled) {
		return source.Outcome{}, err
	}
	_, c, err := r.readCall(svc)
	p := r.progressNow()
	switch {
	case err != nil || p.sending: // the events name no winner, but the response to our reply does
		return source.Outcome{}, err
	case svc.process != r.Service && c.Status != "completed":
		return source.Ended(source.AgentGone(kind)), nil
	case asked[0].Kind.Grants():
		return p.judgePermission(asked[0], c), nil
	}
	return p.judgeForm(asked, c), nil
}

// ours reports whether the reply that counted may have been ours.
func (p progress) ours() bool { return p.unsure || p.sent && !p.lost }

func (p progress) judgePermission(q question.Question, c call) source.Outcome {
	option := slices.Index(decisions[:], p.decision)
	denied := c.Error.Type == "permission.rejected" || c.Error.Message == "The user declined this tool call"
	var script struct{ Code string } // whose end says nothing of one call that it made
	_ = json.Unmarshal(c.Input, &script)
	switch {
	case option >= 0 && (option != question.Deny || c.Status != "running"):
	case denied:
		option = question.Deny
	case c.Error.Type == "aborted" || c.Status == "":
		return source.Ended(source.Cancelled)
	case c.Status == "running":
		return source.Outcome{}
	case c.Status == "completed" && script.Code == "": // the event was missed, and the call has run
		option = question.Allow
	case p.ours():
		return source.Ended(question.Note{})
	default:
		return source.Elsewhere()
	}
	answer := source.Verdict(q, option, "")
	switch {
	case option != question.Deny:
	case c.Error.Type == "permission.rejected":
		answer.Custom = c.Error.Message
	case p.ours() && q.Answer != nil && c.tellsModel(q.Answer.Custom):
		answer.Custom = q.Answer.Custom
	case p.ours() && !p.unsure: // the denial counted, and its reason is not to be found
		return source.Ended(source.Changed)
	}
	switch byAnother := p.swept && (!p.sent || p.lost); {
	case byAnother && option == question.Deny:
		answer.By = kind
		return source.Elsewhere(answer).With(sweptAway)
	case byAnother && option == question.AllowWider:
		answer.By = kind
		return source.Elsewhere(answer).With(sweptIn)
	case p.ours():
		return source.Heard(answer)
	}
	return source.Elsewhere(answer)
}

func (p progress) judgeForm(asked []question.Question, c call) source.Outcome {
	given := c.Metadata.Answers
	switch {
	case c.Status == "running":
		return source.Outcome{}
	case c.Status == "error" && c.Error.Message != "The user dismissed this question":
		return source.Ended(source.Cancelled)
	case len(given) != len(asked):
		return source.Elsewhere()
	}
	same := slices.EqualFunc(asked, given, func(q question.Question, texts []string) bool { return slices.Equal(spell(q), texts) })
	switch {
	case p.ours() && same && !c.Metadata.Truncated:
		return source.Taken()
	case p.ours() && (same || !p.unsure):
		return source.Ended(source.Changed)
	}
	answers := make([]*question.Answer, len(asked))
	for i, q := range asked {
		answers[i] = source.AnswerOf(q, given[i]...)
	}
	return source.Elsewhere(answers...)
}
