//go:build agents

// Package terminal_test answers the questions of real Codex releases that run
// alone in tmux, through the real beckon. Only the model is scripted.
package terminal_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

const newest = "0.177.3"

var releases = []string{"0.154.0", "0.155.1", newest}

var (
	database = codexui.Question{Title: "Which database should the service use?", Options: []string{"Postgres", "SQLite"}}
	name     = codexui.Question{Title: "What should the service be called?"}
	region   = codexui.Question{Title: "Which **region** do we deploy to?", Options: []string{"`eu-west`", "`us-east`"}}
)

func eachRelease(t *testing.T, test func(*testing.T, *desk)) {
	t.Parallel()
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			test(t, newOffice(t, release).serve().open("Set up the service."))
		})
	}
}

// office is a machine with tmux, one release of Codex and its model.
type office struct {
	*rig.Machine
	release string
	tmux    *rig.Tmux
	model   *model.Responses
	codex   *rig.Codex
}

func newOffice(t testing.TB, release string) *office {
	o := &office{Machine: rig.NewMachine(t), release: release, model: model.NewResponses(t)}
	o.tmux, o.codex = o.Tmux(), o.Codex(release, o.model.URL, "")
	return o
}

func (o *office) serve() *office {
	o.Serve()
	return o
}

// desk is one Codex running alone, in the middle of a turn.
type desk struct {
	*office
	pane   *rig.Pane
	thread *model.Thread
	heard  []string // all that the model should have heard so far
}

func (o *office) open(prompt string) *desk {
	o.T.Helper()
	var args []string
	if help, _ := o.codex.Command("--help").Output(); strings.Contains(string(help), "--no-daemon") {
		args = append(args, "--no-daemon")
	}
	d := &desk{office: o, pane: o.codex.Open(o.tmux, args...), heard: []string{prompt}}
	d.pane.Submit(prompt)
	d.thread = o.model.Thread(prompt)
	return d
}

// asked is a question in the inbox, with what the model knows it by.
type asked struct {
	question.Question
	call string
}

// ask has the model ask, and waits until the inbox and the screen both show it.
func (d *desk) ask(questions ...codexui.Question) []asked {
	d.T.Helper()
	before := d.Questions(question.Open)
	call := d.thread.Ask(questions...)
	var all []asked
	for _, q := range d.AwaitOpen(len(before) + len(questions))[len(before):] {
		all = append(all, asked{q, call})
	}
	d.pane.Await("to answer")
	return all
}

// message spells out what the release's own keyboard sends.
func (d *desk) message(q asked, answer string) string {
	if d.release != newest {
		return "> " + q.Question.Question + "\n\n" + answer
	}
	return fmt.Sprintf("<send_user_message_question_reply>\n"+
		`[{"answer":%q,"question":%q,"questionItemId":"[\"request_user_input_async\",\"%s\",%d]"}]`+
		"\n</send_user_message_question_reply>", answer, q.Question.Question, q.call, q.Index)
}

// hear waits until the model has this answer after all the earlier ones, and
// nothing else, and the inbox says so. The turn goes on.
func (d *desk) hear(q asked, answer string) {
	d.T.Helper()
	d.heard = append(d.heard, d.message(q, answer))
	if d.release != newest { // these take a steer in only between responses
		rig.Eventually(d.T, func() error {
			if slices.Equal(d.thread.Heard(), d.heard) {
				return nil
			}
			if strings.Contains(d.pane.Screen(), "Messages to be submitted") {
				d.tick()
			}
			return fmt.Errorf("the model has heard %q, want %q", d.thread.Heard(), d.heard)
		})
	}
	d.thread.AwaitHeard(d.heard...)
	d.AwaitState(q.ID, question.Delivered)
}

func (d *desk) tick() {
	before := d.thread.Requests()
	d.thread.Tick()
	rig.Eventually(d.T, func() error {
		if d.thread.Requests() == before {
			return fmt.Errorf("no request has followed number %d", before)
		}
		return nil
	})
}

// awaitNote waits until the answer is held back, unsent, for this reason.
func (d *desk) awaitNote(q asked, code string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		now := d.AwaitState(q.ID, question.Answered)
		if now.Note.Code != code || !now.SentAt.IsZero() {
			return fmt.Errorf("the note is %+v and the mark %v, want %s and none", now.Note, now.SentAt, code)
		}
		return nil
	})
}

// countPastes returns a function that says how many pastes have followed.
func (d *desk) countPastes() func() int {
	d.tmux.Run("set", "-g", "@pastes", "", ";", "set-hook", "-g", "after-paste-buffer", "set -ga @pastes x")
	return func() int { return strings.Count(d.tmux.Run("show", "-gv", "@pastes"), "x") }
}
