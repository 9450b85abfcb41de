// Package claude_test runs Claude Code's hook. With the agents tag it also runs
// the real Claude Code, wired by `beckon setup claude`, against a scripted model.
package claude_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	databaseQuestion = `{"question":"Which database?","header":"Database","multiSelect":false,
		"options":[{"label":"Postgres","description":"Server"},{"label":"SQLite","description":"File"}]}`
	oneQuestion = `{"questions":[` + databaseQuestion + `]}`
)

var (
	allow = question.Answer{Options: []int{question.Allow}, Selected: []string{"Allow"}, By: "terminal"}
	deny  = question.Answer{Options: []int{question.Deny}, Selected: []string{"Deny"}, By: "terminal"}
)

func wantAnswer(t testing.TB, q question.Question, want question.Answer) {
	t.Helper()
	if diff := cmp.Diff(&want, q.Answer); diff != "" {
		t.Errorf("the answer to %q (-want +got):\n%s", q.Question, diff)
	}
}

func wantNote(t testing.TB, q question.Question, code string) {
	t.Helper()
	if q.Note.Code != code || q.Note.Text == "" || q.Note.Chinese == "" {
		t.Errorf("%q has the note %+v, want the code %s in both languages", q.Question, q.Note, code)
	}
}
