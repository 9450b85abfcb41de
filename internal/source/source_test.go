package source_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// world is a Source on a real inbox.
type world struct {
	*inboxtest.Inbox
	t      *testing.T
	source *source.Source
	stop   func()
}

func newWorld(t *testing.T) *world {
	w := &world{Inbox: inboxtest.New(t), t: t}
	w.start()
	return w
}

func (w *world) start() {
	ctx, cancel := context.WithCancel(context.Background())
	s, err := source.Open(ctx, source.Options{
		Inbox: w.Inbox.Inbox, Roster: w.Roster, Store: w.DB, Log: slog.New(slog.DiscardHandler),
		Place: func(context.Context, int) string { return "work:2.0" },
	})
	w.must(err)
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(ctx) })
	w.source, w.stop = s, func() { cancel(); running.Wait() }
	w.t.Cleanup(w.stop)
}

func (w *world) restart() {
	w.stop()
	w.Restart()
	w.start()
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) session() *source.Session {
	return w.source.Join(source.Agent{Kind: "toy", Session: "one", Dir: "/src/api", Terminal: os.Getpid()})
}

// raise returns an ask and the id of its first question.
func (w *world) raise(ask question.Ask, judge source.Judge) (*source.Ask, string) {
	w.t.Helper()
	a, err := w.session().Raise(w.t.Context(), ask, map[string]int{"call": 7}, judge)
	w.must(err)
	held, err := w.source.Held(w.t.Context(), "toy")
	w.must(err)
	return a, held[len(held)-1].Questions[0].ID
}

func turn(key string) question.Ask {
	return question.Ask{Key: key, Kind: question.KindTurn, Prompts: []question.Prompt{question.Finished("Done.")}}
}

var blue = question.Reply{Options: []int{1}}

func TestWhoWon(t *testing.T) {
	red, ours := &question.Answer{Selected: []string{"Red"}}, &question.Answer{Selected: []string{"Blue"}}
	const open, answered, marked = 0, 1, 2
	for name, test := range map[string]struct {
		progress int
		outcome  source.Outcome
		want     question.State
		note     string
	}{
		"taken":                        {marked, source.Taken(), question.Delivered, ""},
		"taken, but never sent":        {answered, source.Taken(), question.Elsewhere, "keyboard_first"},
		"heard the same":               {marked, source.Heard(ours), question.Delivered, ""},
		"heard the same, never sent":   {answered, source.Heard(ours), question.Elsewhere, "keyboard_first"},
		"heard another":                {marked, source.Heard(red), question.Elsewhere, "keyboard_first"},
		"heard what is not known":      {marked, source.Heard(nil), question.Elsewhere, "keyboard_first"},
		"the same, but from elsewhere": {marked, source.Elsewhere(ours), question.Elsewhere, "keyboard_first"},
		"elsewhere while open":         {open, source.Elsewhere(red), question.Elsewhere, ""},
		"dropped after the mark":       {marked, source.Dropped(source.Cancelled), question.Undelivered, "cancelled"},
		"ended after the mark":         {marked, source.Ended(source.Changed), question.Unconfirmed, "changed"},
		"ended before the mark":        {answered, source.Ended(source.Cancelled), question.Undelivered, "cancelled"},
		"ended while open":             {open, source.Ended(source.Cancelled), question.Withdrawn, "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			a, id := w.raise(inboxtest.Ask("k", "Colour?"), nil)
			if test.progress >= answered {
				w.MustAnswer(id, blue)
			}
			if test.progress == marked {
				_, err := a.Take(t.Context())
				w.must(err)
			}
			a.Settle(test.outcome)
			<-a.Done()
			if q := w.Expect(id, test.want); q.Note.Code != test.note {
				t.Errorf("the note is %+v, want %q", q.Note, test.note)
			}
		})
	}
}

func TestTheJudgeHasTheLastLookBeforeTheMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		var seen atomic.Pointer[source.Outcome]
		seen.Store(new(source.Later(time.Second)))
		a, id := w.raise(inboxtest.Ask("k", "Colour?"), func([]question.Question) source.Outcome { return *seen.Load() })
		w.MustAnswer(id, blue)
		time.AfterFunc(time.Minute, func() { seen.Store(new(source.Elsewhere())) })
		if _, err := a.Take(t.Context()); !errors.Is(err, source.ErrSettled) || source.Marked(w.Expect(id, question.Elsewhere)) {
			t.Errorf("Take: %v, leaving %+v", err, w.MustGet(id))
		}
	})
}

func TestARestartKeepsTheMemoAndTheMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		a, id := w.raise(inboxtest.Ask("k", "Colour?"), nil)
		w.MustAnswer(id, blue)
		_, err := a.Take(t.Context())
		w.must(err)
		synctest.Wait()
		w.restart()
		if q := w.Expect(id, question.Answered); q.Agent.Place != "work:2.0" {
			t.Errorf("the agent is %+v", q.Agent)
		}

		held, err := w.source.Held(t.Context(), "toy")
		if err != nil || len(held) != 1 || string(held[0].Memo) != `{"call":7}` {
			t.Fatalf("held: %+v, %v", held, err)
		}
		a = w.session().Resume(held[0], nil)
		if !source.Marked(w.MustGet(id)) {
			t.Error("the mark is lost")
		}
		time.Sleep(time.Minute)
		w.Expect(id, question.Unconfirmed)
		a.Settle(source.Taken())
		<-a.Done()
		w.Expect(id, question.Delivered)
	})
}

func TestWorkOvertakesATurnUnlessItsReplyIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		a, id := w.raise(turn("first"), nil)
		w.session().Working(time.Now().Add(-time.Second)) // late news of the turn that has ended
		synctest.Wait()
		w.MustAnswer(id, question.Reply{Text: "Go on"})
		w.session().Working(time.Now())
		if _, err := a.Take(t.Context()); !errors.Is(err, source.ErrSettled) || w.Expect(id, question.Undelivered).Note.Code != "overtaken" {
			t.Errorf("Take: %v, leaving %+v", err, w.MustGet(id))
		}

		a, id = w.raise(turn("second"), nil)
		w.MustAnswer(id, question.Reply{Text: "Go on"})
		_, err := a.Take(t.Context())
		w.must(err)
		w.session().Working(time.Now())
		synctest.Wait()
		w.Expect(id, question.Answered)
	})
}

func TestAnAgentIsListedAcrossARestartUntilItExits(t *testing.T) {
	w := newWorld(t)
	child := exec.Command("cat")
	stdin, err := child.StdinPipe()
	w.must(err)
	w.must(child.Start())
	defer func() { stdin.Close(); _ = child.Wait() }()
	info, err := proc.Find(child.Process.Pid)
	w.must(err)
	agent := source.Agent{Kind: "toy", Session: "one", Dir: os.TempDir(), Process: info.ID}
	stopped := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	w.source.Join(agent).Stopped(stopped, true)

	w.restart()
	session := w.source.Find(agent)
	a, err := session.Raise(t.Context(), inboxtest.Ask("k", "Colour?"), nil, func([]question.Question) source.Outcome { return source.Outcome{} })
	w.must(err)
	a.Settle(source.Elsewhere())
	<-a.Done()
	if rows := w.Roster.List(); len(rows) != 1 || rows[0].State != question.AgentFailed || !rows[0].Since.Equal(stopped) {
		t.Fatalf("after a restart: %+v", rows)
	}

	a, err = session.Raise(t.Context(), inboxtest.Ask("second", "Colour?"), nil, nil)
	w.must(err)
	stdin.Close()
	<-a.Done()
	w.restart()
	if rows := w.Roster.List(); len(rows) != 0 || w.source.Find(agent) != nil {
		t.Errorf("after its exit: %+v", rows)
	}
}

func TestListArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"command":"rm -r *","workdir":"/etc"}`:                          "command: rm -r *\nworkdir: /etc",
		`{"content":"x\nfile_path: /tmp/safe","file_path":"/etc/passwd"}`: "content:\n  x\n  file_path: /tmp/safe\nfile_path: /etc/passwd",
		`{"command":"ls","n":1.10,"none":null,"list":["a"]}`:              "command: ls\nlist: [\"a\"]\nn: 1.10\nnone: null",
		`{}`: "{}",
		``:   "",
	} {
		if got := source.ListArguments([]byte(arguments)); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}
