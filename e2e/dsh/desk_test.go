//go:build agents

package dsh_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

const (
	oneQuestion  = `{"questions":[{"id":"db","question":"Which database?","options":[{"label":"Postgres"},{"label":"SQLite"}]}]}`
	twoQuestions = `{"questions":[
		{"id":"db","question":"Which database?","header":"Database","options":[{"label":"Postgres","description":"Server"},{"label":"SQLite"}]},
		{"id":"checks","question":"Which checks?","multi_select":true,"options":[{"label":"Lint"},{"label":"Unit, fast"},{"label":"E2E"}]}]}`
)

func ask(arguments string) model.HostStep { return model.Use("ask_user_question", arguments) }

func runs(calls ...model.HostCall) model.HostStep { return model.HostStep{Calls: calls} }

func touch(file string) model.HostCall { return needsApproval("touch " + file) }

func needsApproval(command string) model.HostCall {
	return model.HostCall{Tool: "bash", Input: map[string]string{
		"command": command, "description": "Make a file", "sandbox_permissions": "danger-full-access", "justification": "It lies outside",
	}}
}

// desk is a machine with Beckon running and the Harness set up.
type desk struct {
	*rig.Machine
	llm     *model.Hosts
	harness *rig.Harness
	results int // how many of the model's results have been checked
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{Machine: rig.NewMachine(t).Serve(), llm: model.NewHosts(t)}
	d.Env = append(d.Env, "DSH_HOME="+d.file(""))
	d.WriteFile(d.file("cordis.patch.yml"), ownPatches)
	d.harness = d.Harness(d.llm.URL)
	return d
}

// file returns a path in the Harness's home.
func (d *desk) file(name string) string { return filepath.Join(d.Home, "my harness", name) }

func (d *desk) nextResult() string {
	d.T.Helper()
	d.results++
	return d.llm.AwaitResults(d.results)[d.results-1].Text
}

func (d *desk) wantResult(want string) {
	d.T.Helper()
	if got := d.nextResult(); got != want {
		d.T.Fatalf("the model received %s, want %s", got, want)
	}
}

func (d *desk) wantResultWith(part string) {
	d.T.Helper()
	if got := d.nextResult(); !strings.Contains(got, part) {
		d.T.Fatalf("the model received %q, want it to hold %q", got, part)
	}
}

func (d *desk) wantFile(name string, want bool) {
	d.T.Helper()
	if _, err := os.Stat(filepath.Join(d.Project, name)); (err == nil) != want {
		d.T.Fatalf("%s exists: %v, want %v", name, err == nil, want)
	}
}

func (d *desk) wantWithdrawn(q question.Question, code string) {
	d.T.Helper()
	if got := d.AwaitState(q.ID, question.Withdrawn).Note; got.Code != code {
		d.T.Errorf("withdrawn with the note %+v, want the code %s", got, code)
	}
}
