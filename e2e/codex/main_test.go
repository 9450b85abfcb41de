//go:build agents

// Package codex_test runs the real beckon against the real Codex, in tmux. Only
// the model is scripted.
package codex_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/internal/agent/codex/rollout"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/question"
)

// toolArgument makes the test binary an MCP server for Codex to call.
const toolArgument = "serve-tool"

func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, toolArgument) {
		rig.Main(m)
	} else if serveTool() != nil {
		os.Exit(1)
	}
}

const (
	newest = "0.177.3" // answers in an envelope
	older  = "0.155.1" // answers with a quote

	prompt = "Set up the service."
)

var (
	database = codexui.Question{Title: "Which database?", Options: []string{"Postgres", "SQLite"}}
	naming   = codexui.Question{Title: "What is the service called?"}
	tests    = codexui.Question{Title: "Add tests?", Options: []string{"Yes", "No"}}
)

// desk is one person's machine, with Codex set up on it.
type desk struct {
	*rig.Machine
	llm   *model.Responses
	codex *rig.Codex
	tmux  *rig.Tmux
}

// session is a Codex terminal in the middle of its first turn.
type session struct {
	*rig.Pane
	model *model.Thread
}

func newDesk(m *rig.Machine, release, config string) *desk {
	llm := model.NewResponses(m.T)
	return &desk{m, llm, m.Codex(release, llm.URL, config), m.Tmux()}
}

// shared starts Beckon, the app-server, and a session on it.
func shared(t *testing.T, release, config string) (*desk, session) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), release, config)
	d.codex.StartServer()
	return d, d.begin(prompt)
}

func (d *desk) begin(prompt string, args ...string) session {
	d.T.Helper()
	pane := d.codex.Open(d.tmux, args...)
	pane.Submit(prompt)
	return session{pane, d.llm.Thread(prompt)}
}

// editConfig replaces a text in Codex's configuration.
func (d *desk) editConfig(old, with string) {
	d.T.Helper()
	config, err := os.ReadFile(d.CodexHome + "/config.toml")
	if err != nil {
		d.T.Fatal(err)
	}
	d.WriteFile(d.CodexHome+"/config.toml", strings.Replace(string(config), old, with, 1))
}

// crash is kill -9 for Beckon, with something done before it is started again.
func (d *desk) crash(meanwhile func()) {
	d.T.Helper()
	d.Daemon.Kill()
	meanwhile()
	d.Serve()
}

func (d *desk) await(id, what string, check func(question.Question) bool) (q question.Question) {
	d.T.Helper()
	rig.Eventually(d.T, func() (err error) {
		if q, err = d.Client.Get(d.T.Context(), id); err == nil && !check(q) {
			err = fmt.Errorf("%q is %s (%s), want %s", q.Question, q.State, q.Note.Text, what)
		}
		return err
	})
	return q
}

func (d *desk) awaitNote(id, code string) question.Question {
	d.T.Helper()
	return d.await(id, "the note "+code, func(q question.Question) bool { return q.Note.Code == code })
}

func (d *desk) awaitMark(id string) {
	d.T.Helper()
	d.await(id, "a mark", func(q question.Question) bool { return !q.SentAt.IsZero() })
}

// awaitKeyboard waits for a question to be settled in the terminal, with this label or text.
func (d *desk) awaitKeyboard(id, want string) {
	d.T.Helper()
	a := d.AwaitState(id, question.Elsewhere).Answer
	if a == nil || strings.Join(a.Selected, "")+a.Custom != want || a.By != "terminal" {
		d.T.Errorf("the keyboard's answer is %+v, want %q", a, want)
	}
}

// awaitAgent waits until status names this one agent, on this route.
func (d *desk) awaitAgent(threadID, route string) health.Agent {
	d.T.Helper()
	var status health.Status
	rig.Eventually(d.T, func() error {
		status = health.Status{}
		err := json.Unmarshal([]byte(d.Run("status", "--json")), &status)
		if a := status.Agents; err == nil && (len(a) != 1 || a[0].Session != threadID || !strings.Contains(a[0].Route, route)) {
			err = fmt.Errorf("status names %+v, want %s by %s", a, threadID, route)
		}
		return err
	})
	return status.Agents[0]
}

func (d *desk) exists(name string) bool {
	_, err := os.Stat(d.Project + "/" + name)
	return err == nil
}

// rollout returns Codex's record of the session.
func (d *desk) rollout(s session) string {
	d.T.Helper()
	path := rollout.Find(d.CodexHome, []string{s.model.ID})[s.model.ID]
	record, err := os.ReadFile(path)
	if err != nil {
		d.T.Fatal(err)
	}
	return string(record)
}

// finish ends the turn, and waits until Codex has recorded that.
func (d *desk) finish(s session, text string) {
	d.T.Helper()
	ends := func() int { return strings.Count(d.rollout(s), `"task_complete"`) }
	before := ends()
	s.model.Finish(text)
	rig.Eventually(d.T, func() error {
		if ends() == before {
			return errors.New("the turn has not ended")
		}
		return nil
	})
	s.Await(text)
}

// envelope and quote are written out here, so that the product's own wording is not what checks it.
func envelope(call string, index int, q codexui.Question, answer string) string {
	return fmt.Sprintf("<send_user_message_question_reply>\n"+
		`[{"answer":%q,"question":%q,"questionItemId":"[\"request_user_input_async\",\"%s\",%d]"}]`+
		"\n</send_user_message_question_reply>", answer, q.Title, call, index)
}

func quote(q codexui.Question, answer string) string { return "> " + q.Title + "\n\n" + answer }

func mustContain(t *testing.T, what, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, got)
		}
	}
}
