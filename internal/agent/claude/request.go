package claude

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/question"
)

// maxResultRunes is what is left for people's words of the 50,000 characters
// past which Claude Code gives its model only the start of a tool's result.
const maxResultRunes = 45_000

// memo is what an ask needs to carry on after a restart.
type memo struct {
	Session    identity    `json:"session"`
	Hook       proc.ID     `json:"hook"`
	Subagent   bool        `json:"subagent,omitempty"`
	Call       call        `json:"call"`            // as the request gave it, with no id
	Calls      []string    `json:"calls,omitempty"` // the ids that it may have
	Transcript files.Lines `json:"transcript"`
	Grants     []grant     `json:"grants,omitempty"`
	Announced  bool        `json:"announced,omitempty"` // no hook waits for it
	At         time.Time   `json:"at,omitzero"`
}

// request is one dialog, from its ask until it is known how that ended.
type request struct {
	memo    // the session's mutex guards Calls, and only the judge touches Transcript
	session *session
	path    string // of the transcript
	ask     atomic.Pointer[source.Ask]
	atDesk  atomic.Bool // there has been input since a subagent's dialog was held back

	// The session's mutex guards these.
	heard  outcomes // from hook events
	sentAt time.Time

	// These are the judge's.
	written outcomes // from the transcript
	deadline
}

// newRequest registers a request, so that it misses no event. The caller holds the mutex.
func (s *session) newRequest(key string, m memo) *request {
	r := &request{memo: m, session: s, path: m.Transcript.Path, heard: outcomes{}, written: outcomes{}}
	s.requests[key] = r
	return r
}

func (s *session) forget(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.requests, key)
	s.calmSince = time.Now()
	s.woken.Raise()
}

// raiseRequest opens the ask of a permission request, and reports whether its hook should wait.
// The hook may be repeating itself after a restart.
func (s *session) raiseRequest(ctx context.Context, e event) (waits bool, err error) {
	m := memo{Session: s.identity(), Hook: e.Hook, Subagent: e.Subagent, Call: e.Calls[0], Grants: e.Grants, At: e.At}
	// A subagent's dialog opens only when the hook has exited.
	m.Announced = e.Subagent && !s.opts.Presence.SaidAway("")
	if e.Session.Unattended && (m.Announced || !s.opts.PrintApprovals()) {
		return false, nil
	}
	key, fromNow := e.key(), files.End(e.Transcript)
	s.mu.Lock()
	if s.requests[key] != nil {
		s.mu.Unlock()
		return !m.Announced, nil
	}
	m.Calls, m.Transcript = s.calls.candidates(e, fromNow)
	s.supersede(m.Call)
	r := s.newRequest(key, m)
	s.mu.Unlock()

	around := awaitBackground(ctx, e.Transcript, m.Calls)
	s.retitle(around)
	ask := withChoices(*e.Ask, e.Grants)
	ask.Agent = question.Agent{Dir: e.Session.Dir}
	ask.Key, ask.Context, ask.Announce = key, around.said, m.Announced
	return !m.Announced, r.raise(ctx, ask, m)
}

// withChoices completes a hook's ask with the wider permissions, and with the limit on an answer.
func withChoices(ask question.Ask, grants []grant) question.Ask {
	ask.Prompts = slices.Clone(ask.Prompts)
	for i := range ask.Prompts {
		prompt := &ask.Prompts[i]
		prompt.Rule = &question.Rule{MaxLength: maxResultRunes / len(ask.Prompts)}
		for j, g := range grants {
			if j == 0 {
				prompt.Wider, prompt.WiderAlias = &g.Option, firstGrantAlias(ask.Kind)
			} else {
				prompt.MoreWider = append(prompt.MoreWider, g.Option)
			}
		}
	}
	return ask
}

func (r *request) raise(ctx context.Context, ask question.Ask, m memo) error {
	raised, err := r.session.Raise(ctx, ask, m, r.judge)
	if err != nil {
		r.session.forget(ask.Key)
		return err
	}
	r.follow(ask.Key, raised)
	return nil
}

// follow has the request judged whenever there may be more evidence.
func (r *request) follow(key string, ask *source.Ask) {
	r.ask.Store(ask)
	if r.path != "" {
		ask.WakeOn(r.path)
	}
	if !r.Announced {
		ask.WakeAtExit(r.Hook)
	}
	ctx, cancel := context.WithCancel(context.Background())
	if presence := r.session.opts.Presence; r.Subagent && !r.Announced {
		ask.WakeWith(presence.Changed)
		go func() {
			if !r.Session.Unattended && presence.AwaitInput(ctx) == nil {
				r.atDesk.Store(true)
				ask.Wake()
			}
		}()
		go func() {
			_ = r.Hook.Wait(ctx) // then nothing is held back, and the sensors may rest
			cancel()
		}()
	}
	go func() {
		<-ask.Done()
		cancel()
		r.session.forget(key)
	}()
}

func (r *request) wake() {
	if ask := r.ask.Load(); ask != nil {
		ask.Wake()
	}
}

// callEnded passes the news on to the requests that it can be about. If the call is a
// stranger, they include one whose call's beginning was missed. The caller holds the mutex.
func (s *session) callEnded(e event, c call) {
	stranger := s.calls.retire(c.ID)
	var unpaired []*request
	for _, r := range s.requests {
		switch {
		case slices.Contains(r.Calls, c.ID):
			stranger = false
			r.hear(c)
		case len(r.Calls) == 0 && r.path == e.Transcript && r.Call.Tool == c.Tool && r.Call.Digest == c.Digest:
			unpaired = append(unpaired, r)
		}
	}
	if stranger && len(unpaired) == 1 {
		unpaired[0].Calls = []string{c.ID}
		unpaired[0].hear(c)
	}
}

func (r *request) hear(c call) {
	r.heard[c.ID] = r.heard[c.ID].or(c.Outcome)
	r.wake()
}
