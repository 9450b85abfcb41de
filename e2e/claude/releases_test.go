//go:build agents

package claude_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func wantSaid(t *testing.T, got rig.Result, status int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, part) {
			t.Errorf("it ended with %+v, want status %d and %q", got, status, part)
		}
	}
}

// 2.1.59 would skip the settings whole, deny rules too, and 2.1.120 would run the hook without its arguments.
func TestReleasesThatAreTooOld(t *testing.T) {
	for _, release := range []string{"2.1.59", "2.1.120"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			m := rig.NewMachine(t).Serve()
			const own = `{"permissions":{"deny":["Bash(rm:*)"]}}`
			settings := m.Home + "/.claude/settings.json"
			m.WriteFile(settings, own)
			m.ClaudeRelease(release, model.NewHosts(t).URL)
			wantSaid(t, m.Start("setup", "claude", "--yes").Wait(), 1, release, "2.1.139")
			if saved, err := os.ReadFile(settings); string(saved) != own {
				t.Errorf("the settings are %s (%v)", saved, err)
			}

			m.Claude(model.NewHosts(t).URL)
			m.Run("setup", "claude", "--yes")
			m.ClaudeRelease(release, model.NewHosts(t).URL)
			wantSaid(t, m.Start("doctor").Wait(), 1, release, "2.1.139")
		})
	}
}

func TestTheOldestRelease(t *testing.T) {
	t.Parallel()
	d := deskWith(t, "2.1.139").open("default")

	q := d.raise(ask(oneQuestion), bash("touch a"), bash("touch b"), model.HostStep{Text: "All done."})
	d.Run("answer", q.ID, "SQLite")
	d.wantResult(`="SQLite"`)
	d.AwaitState(q.ID, question.Delivered)
	for _, reply := range [][]string{{"Allow"}, {"--option", "2", "--text", "not b"}} {
		q = d.AwaitOpen(1)[0]
		d.Run(append([]string{"answer", q.ID}, reply...)...)
		d.AwaitState(q.ID, question.Delivered)
	}
	d.wantFile("a", true)
	d.wantFile("b", false)

	d.step("with no mod, a turn is told and cannot be replied to", func() {
		if q = d.AwaitTurn("All done."); len(q.Can) > 0 {
			t.Errorf("the turn is %+v", q)
		}
		d.play(model.HostStep{Status: http.StatusBadRequest, Text: "Out of order"})
		if q = d.AwaitTurn("Out of order"); !q.Failed || len(q.Can) > 0 {
			t.Errorf("the turn is %+v", q)
		}
		d.AwaitAgents(question.AgentFailed)
		wantSaid(t, d.Start("doctor").Wait(), 0, "cannot reply", "too old for Beckon's mod", "2.1.333")
	})
}

func TestAModThatIsDisabled(t *testing.T) {
	rig.Long(t)
	d := newDesk(t)
	if result := rig.Start(t, d.claude.Command("plugin", "disable", "beckon@skills-dir")).Wait(); result.Status != 0 {
		t.Fatalf("disabling it ended with %+v", result)
	}
	if q := d.open("default").finish("All done."); len(q.Can) > 0 {
		t.Errorf("the turn is %+v", q)
	}
	wantSaid(t, d.Start("doctor").Wait(), 0, "cannot reply", "claude plugin enable beckon@skills-dir")

	if result := rig.Start(t, d.claude.Command("plugin", "enable", "beckon@skills-dir")).Wait(); result.Status != 0 {
		t.Fatalf("enabling it ended with %+v", result)
	}
	mod := d.Home + "/.claude/skills/beckon/hooks/register.js"
	script, err := os.ReadFile(mod)
	if err != nil {
		t.Fatal(err)
	}
	d.WriteFile(mod, strings.ReplaceAll(string(script), "session.state", "session.gone")) // as in a release that has dropped the event
	wantSaid(t, d.Start("doctor").Wait(), 0, "cannot reply", "refuses Beckon's mod")
}

// Hooks, the daemon and the mod are upgraded at different times.
func TestBesideTheLastReleaseOfBeckon(t *testing.T) {
	t.Parallel()
	d := &desk{Machine: rig.NewMachine(t), llm: model.NewHosts(t)}
	d.claude, d.tmux = d.Claude(d.llm.URL), d.Tmux()
	released := func(args ...string) *rig.Process { return rig.Start(t, d.Command(rig.Released(t), args...)) }
	serveReleased := func() {
		d.Daemon = released("serve")
		rig.Eventually(t, func() error { return d.Command(rig.Released(t), "status").Run() })
	}
	allowAndDeliver := func(q question.Question, reply string) {
		t.Helper()
		d.Run("answer", q.ID, reply)
		d.wantResult()
		d.AwaitState(q.ID, question.Delivered)
	}

	d.step("what the released daemon stored is resumed", func() {
		wantSaid(t, released("setup", "claude", "--yes").Wait(), 0, "settings.json")
		serveReleased()
		q := d.open("default").raise(ask(oneQuestion))
		d.Daemon.Kill()
		d.Serve()
		allowAndDeliver(q, "SQLite")
		d.AwaitAgents(question.AgentIdle)
	})
	d.step("the released hook, with this daemon", func() {
		allowAndDeliver(d.raise(bash("git init -q a")), "Allow, and stop asking")
	})
	d.step("this hook and mod, with the released daemon", func() {
		d.pane.Kill()
		d.Stop()
		d.Run("setup", "claude", "--yes")
		// The released daemon opens no newer database.
		for _, name := range []string{"beckon.db", "beckon.db-wal", "beckon.db-shm"} {
			os.Remove(d.BeckonHome + "/" + name)
		}
		serveReleased()
		d.open("default").play(model.HostStep{Text: "All done."})
		d.pane.Await("All done.")
		allowAndDeliver(d.raise(bash("git tag -d v1")), "Allow, and stop asking")
		d.wantCards(1)
	})
}
