package claude

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// runSource runs a Source on a new inbox until the test ends.
func runSource(t *testing.T) (*Source, *inbox.Inbox) {
	in := inboxtest.New(t)
	shared := must(source.Open(t.Context(), source.Options{
		Inbox: in.Inbox, Roster: in.Roster, Store: in.DB, Log: slog.New(slog.DiscardHandler),
		Place: func(context.Context, int) string { return "" }, Typed: func(time.Time) {},
	}))(t)
	claude := New(Options{Source: shared, Presence: in.Presence, Home: t.TempDir()})
	var running sync.WaitGroup
	for _, run := range []func(context.Context) error{shared.Run, claude.Run} {
		running.Go(func() {
			if err := run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	t.Cleanup(running.Wait)
	return claude, in.Inbox
}

// An answer that leaves no trace must turn unconfirmed, but a command may run for hours.
func TestOnlyAnAllowedCallWaitsForEvidenceWithoutLimit(t *testing.T) {
	for _, c := range []struct {
		payload string
		replies []question.Reply
		limited bool
	}{
		{"PermissionRequest AskUserQuestion", []question.Reply{choose(1), choose(0)}, true},
		{"PermissionRequest ExitPlanMode", []question.Reply{choose(question.Allow)}, true},
		{"PermissionRequest Bash", []question.Reply{choose(question.Deny)}, true},
		{"PermissionRequest Bash", []question.Reply{choose(question.Allow)}, false},
	} {
		t.Run(c.payload, func(t *testing.T) {
			claude, in := runSource(t)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			e := must(captured(t, c.payload).event())(t)
			e.Hook = must(proc.Find(os.Getpid()))(t).ID
			e.Session.Process = e.Hook
			send := func() reply { return must(claude.Handle(ctx, must(json.Marshal(e))(t)))(t).(reply) }
			send()
			send() // a hook repeats itself when a reply is lost

			raised := must(in.Select(ctx, inbox.Query{}))(t)
			if len(raised) != len(c.replies) {
				t.Fatalf("the inbox has %d questions, want %d", len(raised), len(c.replies))
			}
			for i, given := range c.replies {
				given.SawAll = true
				must(in.Answer(ctx, raised[i].ID, given))(t)
			}
			e.Name = awaitAnswers
			if got := send(); len(got.Answered) != len(c.replies) {
				t.Fatalf("the hook got %+v", got)
			}
			for changed := in.Changed(); ; changed = in.Changed() { // the wait for evidence starts beside the sending
				if r := must(in.Select(ctx, inbox.Query{}))(t)[0]; r.Note == awaitingEnd || !r.Due().IsZero() {
					break
				}
				<-changed
			}
			for _, r := range must(in.Select(ctx, inbox.Query{}))(t) {
				if r.State != question.Answered || r.SentAt.IsZero() || r.Due().IsZero() == c.limited {
					t.Errorf("it is %s, sent at %v and due at %v; want a limit: %t", r.State, r.SentAt, r.Due(), c.limited)
				}
			}
		})
	}
}
