package codex

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/agent/codex/holder"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// These tests hold the locks and write the records themselves, to reach moments
// that a real Codex passes too quickly; e2e/codex runs the real one. Beckon runs
// a holder's program, so the test binary answers for Codex's commands.
func TestMain(m *testing.M) {
	if os.Args[0] != "codex" {
		os.Exit(m.Run())
	}
	switch os.Args[1] {
	case "--version":
		version, _ := os.ReadFile("version")
		fmt.Printf("codex-cli %s\n", version)
	default:
		if len(os.Args) == 2 {
			serveQueue()
		} else {
			holdLock(os.Args[len(os.Args)-1])
		}
	}
}

// holdLock holds a thread's lock until its input ends.
func holdLock(path string) {
	lock, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil && syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) == nil {
		fmt.Println("held")
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	lock.Close()
}

// serveQueue keeps each waiting message as a file in "queue", and all that were ever added in "queued".
func serveQueue() {
	for in := json.NewDecoder(os.Stdin); ; {
		var call struct {
			ID     int
			Method string
			Params struct {
				ClientUserMessageID, QueuedSubmissionID string
				Input                                   []struct{ Text string }
			}
		}
		if in.Decode(&call) != nil {
			return
		}
		reply := object{"id": call.ID, "result": object{}}
		switch p := call.Params; call.Method {
		case "thread/queue/add":
			if appendTo("queued", p.Input[0].Text+"\x00") != nil || appendTo("queue/"+p.ClientUserMessageID, "") != nil {
				reply["error"] = object{"code": -32603}
			}
		case "thread/queue/list":
			var waiting []object
			files, _ := os.ReadDir("queue")
			for _, file := range files {
				waiting = append(waiting, object{"id": file.Name(), "clientUserMessageId": file.Name()})
			}
			reply["result"] = object{"data": waiting}
		case "thread/queue/delete":
			reply["result"] = object{"deleted": os.Remove("queue/"+p.QueuedSubmissionID) == nil}
		}
		_ = json.NewEncoder(os.Stdout).Encode(reply)
	}
}

func appendTo(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(text)
	return err
}

const patience = time.Minute

var colour = codexui.Question{Title: "Which colour?", Options: []string{"Red", "Blue"}}

// fixture is a Relay on a real inbox and a scratch Codex home.
type fixture struct {
	*inboxtest.Inbox
	t     testing.TB
	home  string
	relay *Relay
	typed atomic.Int32 // how often a prompt counted as input
	stop  func()
	keys  keyboard
}

// keyboard hands each delivery to the test, which plays the terminal's part.
type keyboard chan typing

type typing struct {
	terminal.Delivery
	ctx  context.Context
	done chan error
}

func (keyboard) Reach(context.Context, int, string) error { return nil }

func (keyboard) Look(context.Context, int, string, []codexui.Evidence) (terminal.Screen, error) {
	return terminal.Screen{}, terminal.ErrNoPane
}

func (k keyboard) Deliver(ctx context.Context, d terminal.Delivery) error {
	done := make(chan error, 1)
	select {
	case k <- typing{d, ctx, done}:
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func newFixture(t testing.TB, release string) *fixture {
	f := &fixture{Inbox: inboxtest.New(t), t: t, home: t.TempDir(), keys: make(keyboard)}
	f.check(appendTo(f.home+"/version", release))
	f.check(os.Mkdir(f.home+"/queue", 0o700))
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) start() *fixture {
	ctx, cancel := context.WithCancel(context.Background())
	shared, err := source.Open(ctx, source.Options{
		Inbox: f.Inbox.Inbox, Roster: f.Roster, Store: f.DB, Log: slog.New(slog.DiscardHandler),
		Place: func(context.Context, int) string { return "" }, Typed: func(time.Time) { f.typed.Add(1) },
	})
	f.check(err)
	relay := New(Options{Source: shared, Home: f.home, Keyboard: f.keys})
	var running sync.WaitGroup
	running.Go(func() { _ = shared.Run(ctx) })
	running.Go(func() { _ = relay.Run(ctx) })
	f.relay, f.stop = relay, func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(f.stop)
	return f
}

// await waits for a condition on the inbox.
func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.After(patience); ; {
		changed := f.Changed()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			f.t.Fatalf("still waiting for %s; the inbox has %+v", what, f.all())
		}
	}
}

func (f *fixture) all() []inbox.Record {
	records, err := f.Select(context.Background(), inbox.Query{})
	f.check(err)
	return records
}

func (f *fixture) awaitState(id string, state question.State, code string) question.Question {
	f.t.Helper()
	f.await(fmt.Sprintf("%s (%s)", state, code), func() bool {
		q := f.MustGet(id)
		return q.State == state && q.Note.Code == code
	})
	return f.MustGet(id)
}

func (f *fixture) choose(id string, option int) {
	f.t.Helper()
	f.MustAnswer(id, question.Reply{Options: []int{option}})
}

func (f *fixture) nextTyping() typing {
	f.t.Helper()
	select {
	case next := <-f.keys:
		return next
	case <-time.After(patience):
		f.t.Fatal("nothing was typed")
		return typing{}
	}
}

// submit lets the next delivery through, and returns it.
func (f *fixture) submit() typing {
	f.t.Helper()
	next := f.nextTyping()
	f.check(next.Mark(next.ctx))
	next.done <- nil
	return next
}

func (f *fixture) refuseKeys() {
	f.t.Helper()
	f.nextTyping().done <- &terminal.NoKeysError{Note: question.Note{Code: "no_tmux"}}
}

func (f *fixture) queued() []string {
	text, _ := os.ReadFile(f.home + "/queued")
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

// script writes one thread's record.
type script struct {
	f            *fixture
	id, path     string
	lock         *os.File
	calls, turns int
}

// thread takes a thread's lock, and begins its first turn.
func (f *fixture) thread(id string) *script {
	f.t.Helper()
	return f.threadHeldBy(id, func(s *script) { s.hold(os.O_RDWR) })
}

func (f *fixture) threadHeldBy(id string, hold func(*script)) *script {
	f.t.Helper()
	s := &script{f: f, id: id, path: filepath.Join(f.home, "sessions", time.Now().Format("2006/01/02"), "rollout-0-"+id+".jsonl")}
	f.check(os.MkdirAll(holder.Dir(f.home), 0o700))
	hold(s)
	f.check(os.MkdirAll(filepath.Dir(s.path), 0o700))
	s.write(line("session_meta", object{"id": id, "cwd": "/work", "source": "cli"}))
	s.event("task_started")
	s.user("Begin.")
	return s
}

func (s *script) hold(mode int) {
	lock, err := os.OpenFile(filepath.Join(holder.Dir(s.f.home), s.id+".lock"), mode|os.O_CREATE, 0o600)
	s.f.check(err)
	s.lock = lock
	s.f.t.Cleanup(func() { lock.Close() })
	s.f.check(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
}

// holdAs has the lock held by a Codex that was started with these arguments.
func (s *script) holdAs(args ...string) {
	f := s.f
	program, err := os.Executable()
	f.check(err)
	cmd := exec.CommandContext(f.t.Context(), program, append(args, filepath.Join(holder.Dir(f.home), s.id+".lock"))...)
	cmd.Args[0] = "codex"
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	f.check(errors.Join(inErr, outErr, cmd.Start()))
	f.t.Cleanup(func() { _ = cmd.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	f.check(err)
}

func line(kind string, payload object) string {
	data, _ := json.Marshal(object{"timestamp": time.Now().UTC(), "type": kind, "payload": payload})
	return string(data) + "\n"
}

func itemLine(item object) string {
	return line("event_msg", object{"type": "item_completed", "item": item})
}

func askLine(call string, questions ...codexui.Question) string {
	return itemLine(object{"type": "AgentMessage", "id": call, "delivery": "async", "questions": questions})
}

func (s *script) write(text string) { s.f.check(appendTo(s.path, text)) }

func (s *script) event(kind string) {
	if kind == "task_started" {
		s.turns++
	}
	s.write(line("event_msg", object{"type": kind, "turn_id": fmt.Sprint("turn", s.turns)}))
}

func (s *script) user(text string) {
	s.write(itemLine(object{"type": "UserMessage", "content": []object{{"text": text}}}))
}

// ask asks, and returns the questions' ids once they are in the inbox.
func (s *script) ask(questions ...codexui.Question) []string {
	s.f.t.Helper()
	s.calls++
	call := fmt.Sprint("call_", s.calls)
	s.write(askLine(call, questions...))
	return s.raised(call)
}

func (s *script) raised(call string) (ids []string) {
	s.f.t.Helper()
	var agent inbox.Record
	agent.Agent = question.Agent{Kind: Name, Session: s.id}
	s.f.await(call, func() bool {
		records, err := s.f.Select(context.Background(), inbox.Query{AgentKey: agent.AgentKey(), Key: call, Turns: true})
		s.f.check(err)
		for _, r := range records {
			ids = append(ids, r.ID)
		}
		return ids != nil
	})
	return ids
}

// settle waits until a whole pass has been made since it was called.
func (s *script) settle() {
	s.f.t.Helper()
	s.ask(codexui.Question{Title: "One"})
	s.ask(codexui.Question{Title: "Two"})
}
