package gemini

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// world is a Watcher on a real inbox, for what the real Gemini CLI is hard to bring to. This process plays the agent.
type world struct {
	*inboxtest.Inbox
	*Watcher
	t    testing.TB
	path string
}

func newWorld(t testing.TB) *world {
	w := &world{Inbox: inboxtest.New(t), t: t, path: filepath.Join(t.TempDir(), "session.jsonl")}
	s, err := source.Open(t.Context(), source.Options{
		Inbox: w.Inbox.Inbox, Roster: w.Roster, Store: w.DB, Log: slog.New(slog.DiscardHandler),
		Place: func(context.Context, int) string { return "" }, Typed: func(time.Time) {},
	})
	w.must(err)
	t.Cleanup(func() { _ = s.Run(t.Context()) })
	w.Watcher, err = Open(t.Context(), s)
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// write adds entries, given by their fields, all at once.
func (w *world) write(at time.Time, entries ...string) {
	var lines []byte
	for _, fields := range entries {
		lines = fmt.Appendf(lines, "{\"timestamp\":%q,%s}\n", at.Format(time.RFC3339Nano), fields)
	}
	file, err := os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	w.must(err)
	defer file.Close()
	_, err = file.Write(lines)
	w.must(err)
}

func (w *world) fire(e event) {
	w.t.Helper()
	self, err := proc.Find(os.Getpid())
	w.must(err)
	e.Session, e.Transcript, e.At, e.Process = "s", w.path, time.Now(), self.ID
	data, err := json.Marshal(e)
	w.must(err)
	_, err = w.Handle(w.t.Context(), data)
	w.must(err)
}

func (w *world) open() []question.Question {
	records, err := w.Select(w.t.Context(), inbox.Query{States: []question.State{question.Open}, Turns: true})
	w.must(err)
	return inbox.Questions(records)
}

// awaitEnd is for an announcement, which is settled beside the event that ends it.
func (w *world) awaitEnd(q question.Question) question.Question {
	w.t.Helper()
	if ask := w.source.Sessions(Name)[0].Ask(w.key(q)); ask != nil {
		<-ask.Done()
	}
	return w.Expect(q.ID, question.Elsewhere)
}

func (w *world) key(q question.Question) string {
	records, err := w.Select(w.t.Context(), inbox.Query{Ask: q.Ask})
	w.must(err)
	return records[0].Key
}

func exec(command string) event {
	return event{Name: notification, Dialog: dialog{Type: "exec", Command: command}}
}

func TestASubagentsDialogEndsWithItsToolOrWithTheSubagent(t *testing.T) {
	w := newWorld(t)
	const subagent = `"id":"m","type":"gemini","toolCalls":[{"id":"c","name":"invoke_agent","status":"%s"}]`
	w.write(time.Now(), fmt.Sprintf(subagent, scheduled))
	w.fire(exec("make"))
	w.fire(exec("make test"))
	open := w.open()
	w.fire(event{Name: afterTool, Tool: "run_shell_command", Input: arguments{Command: "make"}})
	w.awaitEnd(open[0])
	w.Expect(open[1].ID, question.Open)
	w.write(time.Now(), fmt.Sprintf(subagent, "success"))
	if q := w.awaitEnd(open[1]); q.Answer != nil {
		t.Errorf("the subagent's success was taken for the answer %+v", q.Answer)
	}
}

func TestAnAnswerIsFoundThoughTheModelHasGoneOn(t *testing.T) {
	w := newWorld(t)
	const message = `"id":"m%[1]d","type":"gemini","toolCalls":[{"id":"c%[1]d","name":"run_shell_command","status":%q,"args":{"command":"make"}}]`
	w.write(time.Now(), fmt.Sprintf(message, 1, scheduled))
	w.fire(exec("make"))
	asked := w.open()[0]
	w.write(time.Now(), fmt.Sprintf(message, 1, "success"), fmt.Sprintf(message, 2, "success"), fmt.Sprintf(message, 3, scheduled))
	if q := w.awaitEnd(asked); q.Answer == nil || q.Answer.Options[0] != question.Allow {
		t.Errorf("the answer is %+v, want Allow", q.Answer)
	}
}

func TestAResumedConversationsOldErrorIsNoNews(t *testing.T) {
	w, yesterday := newWorld(t), time.Now().AddDate(0, 0, -1)
	w.write(yesterday, `"id":"u","type":"user","content":[{"text":"Go"}]`)
	w.write(yesterday, `"id":"e","type":"error","content":"[API Error: old]"`)
	w.fire(event{Name: sessionStart})
	w.conversation(w.source.Sessions(Name)[0]).look(t.Context())
	if open := w.open(); len(open) > 0 {
		t.Errorf("it raised %+v", open)
	}
}

func TestStopsAreToldWithNoTranscript(t *testing.T) {
	w := newWorld(t)
	w.fire(event{Name: notification, Dialog: dialog{Type: "a_new_kind", Title: "Something new"}})
	asked := w.open()[0]
	w.fire(event{Name: afterAgent, Response: "All done."})
	w.awaitEnd(asked)
	if open := w.open(); asked.Header != "Something new" || len(open) != 1 || open[0].Question != "All done." {
		t.Errorf("it raised %+v, and then %+v", asked, open)
	}
}

func TestQuestionsPastTheLimitsAreStillAnnounced(t *testing.T) {
	w := newWorld(t)
	many := strings.Repeat(`{"question":"Why?"},`, question.MaxQuestions) + `{"question":"Why?"}`
	w.write(time.Now(), `"id":"m","type":"gemini","toolCalls":[{"id":"c","name":"ask_user","status":"scheduled","args":{"questions":[`+many+`]}}]`)
	w.fire(event{Name: notification, Dialog: dialog{Type: "ask_user", Title: "Ask User"}})
	if open := w.open(); len(open) != 1 || !strings.Contains(open[0].Detail, "Why?") {
		t.Errorf("it raised %+v", open)
	}
}

// The hook's own start, a few milliseconds, comes on top.
func BenchmarkDialogToInbox(b *testing.B) {
	w := newWorld(b)
	for i := 0; b.Loop(); i++ {
		w.write(time.Now(), fmt.Sprintf(`"type":"gemini","toolCalls":[{"id":"c%d","status":"scheduled","args":{"command":"make"}}]`, i))
		w.fire(exec("make"))
	}
	if records, err := w.Select(b.Context(), inbox.Query{}); err != nil || len(records) != b.N {
		b.Fatalf("%d of %d dialogs reached the inbox: %v", len(records), b.N, err)
	}
}
