package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/beckon/beckon/question"
)

// fakeDaemon lets a test choose the moment of an answer.
type fakeDaemon struct {
	asks    chan question.Ask
	answers chan struct{}
	reports chan question.Report
}

func (d fakeDaemon) Await(ctx context.Context, ask question.Ask) ([]question.Question, error) {
	d.asks <- ask
	select {
	case <-d.answers:
		return []question.Question{{Ask: "ask", Name: "q1", State: question.Answered, Answer: &question.Answer{Custom: "Blue"}}}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d fakeDaemon) Report(_ context.Context, reports ...question.Report) error {
	d.reports <- reports[0]
	return nil
}

// peer is the client's end of pipes that hold nothing: a write lasts until it has been read.
type peer struct {
	fakeDaemon
	t     *testing.T
	in    *io.PipeWriter
	lines *bufio.Scanner
}

// calling returns a client whose call number 1 is waiting for its answer.
func calling(t *testing.T, client, version, meta, codexHome string) *peer {
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	p := &peer{fakeDaemon{make(chan question.Ask), make(chan struct{}), make(chan question.Report, 4)}, t, in, bufio.NewScanner(out)}
	served := make(chan error)
	go func() {
		served <- Serve(context.WithoutCancel(t.Context()), Options{Daemon: p.fakeDaemon, In: stdin, Out: stdout, Getenv: func(string) string { return codexHome }})
	}()
	t.Cleanup(func() {
		in.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	p.send(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":%q,"version":%q}}`, client, version)
	p.read()
	p.send(`"id":1,"method":"tools/call","params":{"name":"ask_user_question","arguments":{"question":"Colour?"},"_meta":%s}`, meta)
	if ask := <-p.asks; ask.Timeout != nil {
		t.Errorf("the ask has a timeout of its own: %v", *ask.Timeout)
	}
	return p
}

func (p *peer) send(members string, args ...any) {
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0",`+members+"}\n", args...)
}

func (p *peer) read() string {
	p.lines.Scan()
	return p.lines.Text()
}

func (p *peer) wantAnswer() {
	p.t.Helper()
	if line := p.read(); !strings.Contains(line, `"custom":"Blue"`) {
		p.t.Fatalf("got %s, want the answer", line)
	}
}

func (p *peer) wantReceipt(want question.State) {
	p.t.Helper()
	if got := <-p.reports; got.State != want || got.Ask != "ask" || got.Offered != (want == "") {
		p.t.Fatalf("the receipt is %+v, want the state %q", got, want)
	}
}

func TestProgressOutpacesAShortTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := calling(t, "editor", "1", `{"progressToken":"tok"}`, "")
		start := time.Now()
		for beat := 1; time.Since(start) < 10*time.Second; beat++ {
			last := time.Now()
			line := p.read()
			if gap := time.Since(last); gap >= 2*time.Second || !strings.Contains(line, `"progressToken":"tok"`) || !strings.Contains(line, fmt.Sprintf(`"progress":%d}`, beat)) {
				t.Fatalf("after %v: %s", gap, line)
			}
		}
		close(p.answers)
		p.wantAnswer()
		p.wantReceipt(question.Delivered)
	})
}

func TestCallWaitsForHoursInSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := calling(t, "editor", "1", `{}`, "")
		time.Sleep(8 * time.Hour)
		close(p.answers)
		p.wantAnswer()
	})
}

func TestReceiptWaitsForTheWrite(t *testing.T) {
	for cancel, want := range map[string]question.State{`1`: question.Undelivered, `"1"`: question.Delivered, `2`: question.Delivered} {
		synctest.Test(t, func(t *testing.T) {
			p := calling(t, "editor", "1", `{}`, "")
			close(p.answers)
			synctest.Wait()
			if len(p.reports) > 0 {
				t.Fatalf("before the client has read the result: %+v", <-p.reports)
			}
			p.send(`"method":"notifications/cancelled","params":{"requestId":%s}`, cancel)
			synctest.Wait()
			p.wantAnswer()
			p.wantReceipt(want)
		})
	}
}

func TestIDThatIsUsedAgainAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := calling(t, "editor", "1", `{}`, "")
		close(p.answers)
		synctest.Wait()
		p.send(`"id":1,"method":"tools/call","params":{"name":"ask_user_question","arguments":{"question":"Again?"}}`)
		synctest.Wait()
		p.wantAnswer()
		p.wantReceipt(question.Delivered)
		<-p.asks
		p.wantAnswer()
		p.wantReceipt(question.Delivered)
	})
}

func codexMeta(call string) string {
	return `{"threadId":"thread","callId":"` + call + `","x-codex-turn-metadata":{"turn_id":"turn"}}`
}

func TestCodexWithNoRecord(t *testing.T) {
	for _, test := range []struct {
		version, call string
		want          []question.State
	}{
		{"0.177.3", "call_1", []question.State{question.Delivered}},
		{"0.200.0", "call_1", []question.State{question.Delivered}},
		{"0.177.3", "exec-1", []question.State{"", question.Unconfirmed}},
		{"0.172.0", "call_1", []question.State{"", question.Unconfirmed}},
		{"0.155.1", "call_1", []question.State{"", question.Unconfirmed}},
		{"0.100.0", "call_1", []question.State{"", question.Unconfirmed}},
	} {
		t.Run(test.version+"/"+test.call, func(t *testing.T) {
			p := calling(t, "codex-mcp-client", test.version, codexMeta(test.call), t.TempDir())
			close(p.answers)
			p.wantAnswer()
			for _, state := range test.want {
				p.wantReceipt(state)
			}
		})
	}
}

func TestCodexRecordDecidesTheReceipt(t *testing.T) {
	item := func(id, status string) string {
		return `{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"McpToolCall","id":"` + id + `","status":"` + status + `"}}}` + "\n"
	}
	turnEnd := func(id string) string {
		return `{"type":"event_msg","payload":{"type":"turn_aborted","turn_id":"` + id + `"}}` + "\n"
	}
	for record, want := range map[string]question.State{
		item("call_1", "completed"): question.Delivered,
		item("call_1", "failed"):    question.Undelivered,
		turnEnd("turn"):             question.Unconfirmed,
	} {
		t.Run(string(want), func(t *testing.T) {
			home := t.TempDir()
			dir := filepath.Join(home, "sessions", "2026", "12", "25")
			if err := os.MkdirAll(dir, 0o700); err != nil {
				t.Fatal(err)
			}
			rollout, err := os.Create(filepath.Join(dir, "rollout-2026-12-25T10-00-00-thread.jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			defer rollout.Close()
			fmt.Fprint(rollout, item("call_1", "completed")) // an earlier call with the same id
			p := calling(t, "codex-mcp-client", "0.155.1", codexMeta("call_1"), home)
			fmt.Fprint(rollout, item("call_10", "completed"), item("call_11", "failed"), turnEnd("another"), "torn\n", record[:30])
			close(p.answers)
			p.wantAnswer()
			p.wantReceipt("")
			fmt.Fprint(rollout, record[30:])
			p.wantReceipt(want)
		})
	}
}

func TestSchemaMatchesTheHarness(t *testing.T) {
	captured, err := os.ReadFile("testdata/harness-schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var ours, theirs any
	if err := json.Unmarshal(captured, &theirs); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(inputSchema), &ours); err != nil {
		t.Fatal(err)
	}
	wording := cmpopts.IgnoreMapEntries(func(key string, value any) bool {
		_, text := value.(string)
		return key == "description" && text
	})
	if diff := cmp.Diff(theirs, ours, wording); diff != "" {
		t.Errorf("(-Harness +ours):\n%s", diff)
	}
}

func TestARequestWithTooManyEntriesIsRefusedAlone(t *testing.T) {
	p := calling(t, "editor", "1", `{}`, "")
	p.send(`"id":2,"method":"tools/call","params":{"name":"ask_user_question","_meta":{"x":[%s{}]}}`, strings.Repeat("{},", 10_000))
	if line := p.read(); !strings.Contains(line, `"id":2`) || !strings.Contains(line, "too many entries") {
		t.Errorf("got %s", line)
	}
	close(p.answers)
	p.wantAnswer()
	p.wantReceipt(question.Delivered)
}
