//go:build agents

package claude_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// slow is a command that makes the file name, and runs until name.done exists.
func slow(name string) model.HostStep {
	return bash(fmt.Sprintf("touch %[1]s; until [ -e %[1]s.done ]; do sleep 0.05; done", name))
}

func wantDetail(t *testing.T, q question.Question, kind question.Kind, part string) {
	t.Helper()
	if q.Kind != kind || q.Incomplete || !strings.Contains(q.Detail, part) {
		t.Fatalf("got %+v, want a whole %s that shows %q", q, kind, part)
	}
}

func TestCommands(t *testing.T) {
	d := newDesk(t).open("default")

	d.step("deny with a reason, then allow the very same call", func() {
		first := d.raise(bash("touch made"), bash("touch made"))
		wantDetail(t, first, question.KindApproval, "touch made")
		d.Run("answer", first.ID, "--option", "2", "--text", "Not on Friday")
		d.wantResult("Not on Friday")
		d.AwaitState(first.ID, question.Delivered)
		second := d.AwaitOpen(1)[0]
		d.wantFile("made", false)
		d.Run("answer", second.ID, "Allow")
		d.wantResult()
		d.AwaitState(second.ID, question.Delivered)
		d.wantFile("made", true)
	})
	d.step("an allowed command stays answered while it runs", func() {
		q := d.raise(slow("a"))
		d.Run("answer", q.ID, "Allow")
		d.awaitFile("a")
		wantNote(t, d.AwaitState(q.ID, question.Answered), "call_not_ended")
		d.WriteFile(d.path("a.done"), "")
		d.wantResult()
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("a command that fails was still allowed", func() {
		q := d.raise(bash("touch b; exit 7"))
		d.Run("answer", q.ID, "Allow")
		d.wantResult("Exit code 7")
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("the wider permission is what the card says", func() {
		q := d.raise(bash("git init -q wide"), bash("git init -q wide"))
		if len(q.Options) != 4 || q.Options[2].Label != "Always allow git init * in this project" || !strings.Contains(q.Options[2].Description, "Allows Bash(git init") {
			t.Fatalf("the options are %+v", q.Options)
		}
		d.Run("answer", q.ID, "Allow, and stop asking")
		d.wantResult()
		d.wantResult()
		if note := d.AwaitState(q.ID, question.Delivered).Note; note != (question.Note{}) {
			t.Errorf("a rule that was saved has the note %+v", note)
		}
		settings, err := os.ReadFile(d.path(".claude/settings.local.json"))
		if rule := regexp.MustCompile(`Bash\(.*\)`).Find(settings); err != nil || rule == nil || !strings.Contains(q.Options[2].Description, string(rule)+" from now on") {
			t.Errorf("the card says %q, but the settings are %s (%v)", q.Options[2].Description, settings, err)
		}
	})
	d.step("one tap for a program ends the asking, and leaves no rule behind", func() {
		q := d.raise(bash("node check.js module1"), bash("node check.js module2"), bash("node check.js module3"))
		d.Run("answer", q.ID, "Allow node * for this session")
		for range 3 {
			d.wantResult("Cannot find module")
		}
		wantNote(t, d.AwaitState(q.ID, question.Delivered), "permission_unseen")
		if settings, err := os.ReadFile(d.path(".claude/settings.local.json")); err != nil || strings.Contains(string(settings), "node") {
			t.Errorf("the settings are %s (%v)", settings, err)
		}
	})
	d.step("a rule that could not be saved is not called delivered", func() {
		q := d.raise(bash("git tag -d v1"))
		if err := os.RemoveAll(d.path(".claude")); err != nil {
			t.Fatal(err)
		}
		d.WriteFile(d.path(".claude"), "no folder")
		d.Run("answer", q.ID, "3")
		d.wantResult()
		wantNote(t, d.AwaitState(q.ID, question.Unconfirmed), "permission_not_kept")
	})
	d.wantCards(7)
}

func TestCommandsAtTheKeyboard(t *testing.T) {
	d := newDesk(t).open("default")

	d.step("approving a slow command closes the card at once", func() {
		q := d.raise(slow("a"))
		d.accept("Do you want to proceed?")
		wantAnswer(t, d.AwaitState(q.ID, question.Elsewhere), allow)
		d.awaitNoHook()
		d.WriteFile(d.path("a.done"), "")
		d.wantResult()
	})
	d.step("a denial that comes second is not called delivered", func() {
		q := d.raise(slow("b"))
		d.read("Do you want to proceed?") // and the hook goes from raising to waiting, which nothing shows
		resume := d.freezeHooks()
		d.Run("answer", q.ID, "Deny")
		rig.Eventually(t, func() error {
			if d.AwaitState(q.ID, question.Answered).SentAt.IsZero() {
				return fmt.Errorf("%s has not been sent", q.ID)
			}
			return nil
		})
		d.press("Enter", "Do you want to proceed?")
		d.awaitFile("b")
		resume()
		lost := d.AwaitState(q.ID, question.Elsewhere)
		wantAnswer(t, lost, allow)
		wantNote(t, lost, "overtaken")
		d.WriteFile(d.path("b.done"), "")
		if got := d.wantResult(); got.IsError {
			t.Errorf("the model received %+v", got)
		}
	})
	d.step("No with a reason", func() {
		q := d.raise(bash("touch c"))
		d.press("Up", "❯ 1. Yes")
		d.press("Tab", "tab to amend")
		d.read("No")
		d.pane.Submit("use mktemp")
		d.wantResult("use mktemp")
		want := deny
		want.Custom = "use mktemp"
		wantAnswer(t, d.AwaitState(q.ID, question.Elsewhere), want)
		d.awaitNoHook()
	})
	d.step("a plain No withdraws", func() {
		q := d.raise(bash("touch c"))
		d.press("Up", "❯ 1. Yes")
		d.accept("Do you want to proceed?")
		wantNote(t, d.AwaitState(q.ID, question.Withdrawn), "cancelled")
	})
	d.step("an approval that Escape beats is undelivered", func() {
		q := d.raise(bash("touch c"))
		resume := d.freezeHooks()
		d.Run("answer", q.ID, "Allow")
		d.press("Escape", "Do you want to proceed?")
		d.AwaitState(q.ID, question.Undelivered)
		resume()
	})
	d.wantFile("c", false)
}

func TestFilesAndOtherTools(t *testing.T) {
	d := newDesk(t).open("default")
	notes := d.path("notes.txt")
	wantContent := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(notes); string(got) != want {
			t.Fatalf("the file holds %q (%v), want %q", got, err, want)
		}
	}
	allowed := func(q question.Question) {
		t.Helper()
		d.Run("answer", q.ID, "Allow")
		d.AwaitState(q.ID, question.Delivered)
	}

	d.step("a new file", func() {
		q := d.raise(model.Use("Write", map[string]string{"file_path": notes, "content": "one\ntwo\nthree\n"}))
		wantDetail(t, q, question.KindApproval, "+one\n+two\n+three\n")
		allowed(q)
		wantContent("one\ntwo\nthree\n")
	})
	d.step("an edit, by a relative path", func() {
		q := d.raise(model.Use("Edit", map[string]string{"file_path": "notes.txt", "old_string": "two", "new_string": "2"}))
		wantDetail(t, q, question.KindApproval, " one\n-two\n+2\n three\n")
		allowed(q)
		wantContent("one\n2\nthree\n")
	})
	d.step("an edit that deletes", func() {
		q := d.raise(model.Use("Edit", map[string]string{"file_path": notes, "old_string": "2", "new_string": ""}))
		wantDetail(t, q, question.KindApproval, " one\n-2\n three\n")
		allowed(q)
		wantContent("one\nthree\n")
	})

	read := func(name string) model.HostStep {
		d.WriteFile(d.Home+"/"+name, "inside "+name)
		return model.Use("Read", map[string]string{"file_path": d.Home + "/" + name})
	}
	d.results = len(d.llm.AwaitResults(3))
	d.step("calls side by side each get their own answer", func() {
		d.play(together(read("left"), read("right")))
		qs := d.AwaitOpen(2)
		if strings.Contains(qs[0].Detail, "right") {
			qs[0], qs[1] = qs[1], qs[0]
		}
		wantDetail(t, qs[0], question.KindApproval, `"file_path": "`+d.Home+`/left"`)
		d.Run("answer", qs[1].ID, "Allow")
		d.Run("answer", qs[0].ID, "--option", "2", "--text", "not the left")
		for _, q := range qs {
			d.AwaitState(q.ID, question.Delivered)
		}
		got := d.wantResult().Text + d.wantResult().Text
		if !strings.Contains(got, "not the left") || !strings.Contains(got, "inside right") || strings.Contains(got, "inside left") {
			t.Errorf("the model received %q", got)
		}
	})
	d.step("identical calls side by side", func() {
		d.play(together(read("twin"), read("twin")))
		qs := d.AwaitOpen(2)
		for _, q := range qs {
			d.Run("answer", q.ID, "Allow")
		}
		for _, q := range qs {
			d.AwaitState(q.ID, question.Delivered)
		}
	})
}

func TestPlans(t *testing.T) {
	d := newDesk(t).open("plan")
	const plan = "# Plan\n1. Add the table\n2. Migrate\n"
	exit := model.Use("ExitPlanMode", `{}`)

	d.step("with no plan to show, there is no approving", func() {
		q := d.raise(exit)
		if refused := d.Start("answer", q.ID, "Approve").Wait(); !q.Incomplete || refused.Status != 1 {
			t.Fatalf("approving %+v ended with %+v", q, refused)
		}
		d.Run("answer", q.ID, "--option", "2", "--text", "Write it down")
		d.wantResult("keep planning", "Write it down")
		d.AwaitState(q.ID, question.Delivered)
	})
	d.WriteFile(d.ClaudePlanFile(), plan)

	d.step("approve", func() {
		q := d.raise(exit, bash("touch made"))
		wantDetail(t, q, question.KindPlan, plan)
		d.Run("answer", q.ID, "Approve")
		if got := d.wantResult("approved", "Add the table"); strings.Contains(got.Text, "edited by user") {
			t.Errorf("the model received %q", got.Text)
		}
		d.AwaitState(q.ID, question.Delivered)
		d.Run("answer", d.AwaitOpen(1)[0].ID, "Deny") // it still asks
		d.wantResult("denied")
	})
	enter := model.Use("EnterPlanMode", `{}`)
	d.step("feedback at the keyboard", func() {
		q := d.raise(enter, exit)
		d.wantResult()
		d.press("Down", "❯ 1.")
		d.press("Down", "❯ 2.")
		d.read("❯ 3.")
		d.pane.Submit("skip the migration")
		d.wantResult("skip the migration")
		wantAnswer(t, d.AwaitState(q.ID, question.Elsewhere),
			question.Answer{Options: []int{question.Deny}, Selected: []string{"Keep planning"}, Custom: "skip the migration", By: "terminal"})
	})
	d.step("approve, and accept edits", func() {
		q := d.raise(exit, model.Use("Write", map[string]string{"file_path": d.path("table.sql"), "content": "create table t;\n"}))
		d.Run("answer", q.ID, "3")
		d.AwaitState(q.ID, question.Delivered)
		d.awaitFile("table.sql")
	})
	d.step("the mode to go on in", func() {
		for _, c := range [][2]string{{"use auto mode", "auto mode on"}, {"ask before edits", "manual mode on"}} {
			q := d.raise(enter, exit)
			d.Run("answer", q.ID, "Approve, and "+c[0]+" for this session")
			if note := d.AwaitState(q.ID, question.Delivered).Note; note != (question.Note{}) {
				t.Errorf("the note is %+v", note)
			}
			d.pane.Await(c[1])
		}
	})
	d.wantCards(7)
}
