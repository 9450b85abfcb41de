package uplink

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// session is one connection to the hub.
type session struct {
	*Uplink
	welcome wire.Welcome
}

func (s *session) understands(f wire.Feature) bool { return slices.Contains(s.welcome.Understands, f) }

// sharesKind lets turns go only to a hub that was named for them: whoever reads one can start work.
func (s *session) sharesKind(kind question.Kind) bool {
	if kind.Permits().Stop {
		return s.opts.Kinds.Names(kind) && s.understands(wire.Turns)
	}
	return s.opts.Kinds.Has(kind)
}

// shares reports whether a question may leave this machine. What it holds for
// other machines, as a hub itself, does not.
func (s *session) shares(r inbox.Record) bool {
	return r.Holder == "" && s.sharesKind(r.Kind) && (s.understands(wire.NoChat) || !s.opts.NoChat(r.Question))
}

// judgeProposals runs until the session fails. A hub answers at once if it holds any, so
// a request that waits for several times as long as the hello took shows that it holds none.
func (s *session) judgeProposals(ctx context.Context, helloTook time.Duration) error {
	for after := int64(0); ; {
		var found wire.Proposals
		none := time.AfterFunc(time.Second+3*helloTook, s.caughtUp.Fire)
		err := s.call(ctx, wire.PollWait, http.MethodGet, fmt.Sprintf("/v1/uplink/proposals?session=%s&after=%d", s.welcome.Session, after), nil, &found)
		if none.Stop(); err != nil {
			return err
		}
		for _, p := range found.Proposals {
			if err := s.judge(ctx, p); err != nil {
				return err
			}
			after = p.Rev
		}
	}
}

func (s *session) judge(ctx context.Context, p wire.Proposal) error {
	r, err := s.opts.Inbox.Get(ctx, p.ID)
	if err == nil && !s.shares(r) {
		err = question.Refuse(question.Forbidden, "this machine takes no answer of this kind from the hub")
	}
	if err == nil {
		var sent time.Time
		if p.Age != nil {
			sent = time.Now().Add(-time.Duration(*p.Age))
		}
		_, err = s.opts.Inbox.AnswerAt(ctx, p.ID, p.Reply, sent)
	}
	switch question.ReasonOf(err) {
	case "":
		return err
	case question.Closed: // the hub learns what won from the question itself
		return nil
	}
	return s.call(ctx, 0, http.MethodPost, "/v1/uplink/rejections", wire.Rejection{ID: p.ID, Key: p.Reply.Key, Reason: err.Error()}, nil)
}
