package dsh

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/question"
)

// answeredDaemon has an answer ready for every ask.
type answeredDaemon struct {
	state   question.State
	reports chan []question.Report
}

func (d answeredDaemon) Raise(_ context.Context, ask question.Ask) ([]question.Question, error) {
	questions, err := ask.Questions()
	for i := range questions {
		questions[i].ID, questions[i].Ask = "id", "ask"
	}
	return questions, err
}

func (d answeredDaemon) Await(ctx context.Context, ask question.Ask) ([]question.Question, error) {
	questions, err := d.Raise(ctx, ask)
	questions[0].State, questions[0].Answer = d.state, &question.Answer{Options: []int{0}, Selected: []string{"Red"}}
	return questions, err
}

func (d answeredDaemon) Report(_ context.Context, reports ...question.Report) error {
	d.reports <- reports
	return nil
}

const colourRequest = `{"session":"s","arguments":{"question":"Colour?","options":["Red","Blue"]}}`

// Printing a reply proves nothing: the Harness may have moved on meanwhile.
func TestOnlyTheVerdictSettlesAReply(t *testing.T) {
	for verdict, want := range map[string]question.Report{
		`{"verdict":"won"}`:       {Ask: "ask", State: question.Delivered},
		`{"verdict":"cancelled"}`: {Ask: "ask", State: question.Undelivered, Note: cancelled},
		``:                        {Ask: "ask", State: question.Withdrawn, Note: harnessGone},
		`{"verdict":"won`:         {Ask: "ask", State: question.Withdrawn, Note: harnessGone},
		`{"verdict":"lost","answers":[{"id":"q1","selected":["Blue"]}]}`: {
			ID: "id", State: question.Elsewhere, Answer: &question.Answer{Options: []int{1}, Selected: []string{"Blue"}, By: "dsh"},
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			daemon := answeredDaemon{question.Answered, make(chan []question.Report, 1)}
			stdin, in := io.Pipe()
			out, stdout := io.Pipe()
			ended := make(chan error)
			go func() { ended <- Hook(t.Context(), daemon, stdin, stdout) }()
			fmt.Fprintln(in, colourRequest)
			if line, _ := bufio.NewReader(out).ReadString('\n'); line != `{"answers":[{"id":"q1","selected":["Red"]}]}`+"\n" {
				t.Errorf("the reply is %s", line)
			}
			synctest.Wait()
			if len(daemon.reports) > 0 {
				t.Fatalf("before any verdict: %+v", <-daemon.reports)
			}
			fmt.Fprint(in, verdict)
			in.Close()
			if diff := cmp.Diff([]question.Report{want}, <-daemon.reports); diff != "" {
				t.Errorf("after %s (-want +got):\n%s", verdict, diff)
			}
			if err := <-ended; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestErrorsReachThePlugin(t *testing.T) {
	for line, want := range map[string]string{
		"hello":                        "no request of Beckon's Harness plugin",
		`{"arguments":{"question":1}}`: "kind and session",
		strings.Repeat("x", 3<<20):     "limit of 1 MiB",
		// People were told that this Allow would not arrive.
		`{"session":"s","approval":{"tool":"bash"},"arguments":{"command":"ls"}}`: "withdrawn",
	} {
		stdin, in := io.Pipe()
		go fmt.Fprintln(in, line)
		var out strings.Builder
		err := Hook(t.Context(), answeredDaemon{state: question.Undelivered}, stdin, &out)
		stdin.Close()
		var got reply
		if err == nil || json.Unmarshal([]byte(out.String()), &got) != nil || !strings.Contains(got.Error, want) || got.Outcome != "" {
			t.Errorf("%.40s: got %s, %v; want an error with %q", line, &out, err, want)
		}
	}
}

func TestApprovalShowsAllThatMatters(t *testing.T) {
	for _, test := range []struct{ tool, arguments, want string }{
		{"bash", `{"command":"make\nmake test","description":"Build"}`, "make\nmake test"},
		{"bash", `{"command":"rm -r *","workdir":"/etc"}`, "command: rm -r *\nworkdir: /etc"},
		{"bash", `{"command":"serve","run_in_background":true}`, "command: serve\nrun_in_background: true"},
		{"write", `{"content":"x\nfile_path: /tmp/safe","file_path":"/etc/passwd"}`, "content:\n  x\n  file_path: /tmp/safe\nfile_path: /etc/passwd"},
		{"other", `{"command":"ls","n":1.10,"none":null,"list":["a"]}`, "command: ls\nlist: [\"a\"]\nn: 1.10\nnone: null"},
		{"other", `{}`, "{}"},
		{"bash", ``, ""},
	} {
		ask, err := request{Session: "s", Approval: &approval{Tool: test.tool}, Arguments: json.RawMessage(test.arguments)}.ask()
		if err != nil {
			t.Fatal(err)
		}
		questions, err := ask.Questions()
		if err != nil {
			t.Fatal(err)
		}
		if q := questions[0]; q.Detail != test.want || q.Incomplete != (test.want == "") {
			t.Errorf("%s %s: the detail is %q (incomplete: %v), want %q", test.tool, test.arguments, q.Detail, q.Incomplete, test.want)
		}
	}
}
