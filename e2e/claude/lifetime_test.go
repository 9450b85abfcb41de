//go:build agents

package claude_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/question"
)

// freezeHooks stops the waiting hook, so that the keyboard wins a race, and returns how to let it go on.
func (d *desk) freezeHooks() (resume func()) {
	d.T.Helper()
	var frozen []proc.ID
	for _, pid := range d.hooks() {
		if info, err := proc.Find(pid); err == nil && syscall.Kill(pid, syscall.SIGSTOP) == nil {
			frozen = append(frozen, info.ID)
		}
	}
	if len(frozen) == 0 {
		d.T.Fatal("no hook is waiting")
	}
	resume = func() {
		for _, id := range frozen {
			if !id.Gone() {
				_ = syscall.Kill(id.PID, syscall.SIGCONT)
			}
		}
	}
	d.T.Cleanup(resume)
	return resume
}

func TestCrashes(t *testing.T) {
	d := newDesk(t).open("default")
	awaitSessions(d.Machine, 1)
	if status := d.Run("status"); !strings.Contains(status, "claude 2.1.358") {
		t.Errorf("status does not name the release:\n%s", status)
	}

	d.step("the old card works after Beckon is killed", func() {
		q := d.raise(ask(oneQuestion))
		d.Daemon.Kill()
		d.Serve()
		d.Run("answer", q.ID, "SQLite")
		d.wantResult(`="SQLite"`)
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("the keyboard answers while Beckon is down", func() {
		q := d.raise(ask(oneQuestion))
		d.Daemon.Kill()
		d.accept("❯ 1. Postgres")
		d.wantResult(`="Postgres"`)
		d.Serve()
		wantAnswer(t, d.AwaitState(q.ID, question.Elsewhere), question.Answer{Options: []int{0}, Selected: []string{"Postgres"}, By: "terminal"})
		d.awaitNoHook()
	})
	d.step("an allowed command ends while Beckon is down, and the next prompt works without it", func() {
		q := d.raise(slow("a"), bash("touch b"))
		d.Run("answer", q.ID, "Allow")
		d.awaitFile("a")
		d.Daemon.Kill()
		d.WriteFile(d.path("a.done"), "")
		d.wantResult()
		d.pane.Await("Do you want to proceed?")
		d.awaitNoHook()
		d.accept("Do you want to proceed?")
		d.wantResult()
		if screen := d.pane.Screen(); strings.Contains(screen, "hook error") {
			t.Errorf("Claude Code complains:\n%s", screen)
		}
		d.Serve()
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("Escape while Beckon is down", func() {
		q := d.raise(bash("touch c"))
		d.Stop()
		d.press("Escape", "Do you want to proceed?")
		d.Serve()
		d.AwaitState(q.ID, question.Withdrawn)
	})
	d.step("a dialog that opens while Beckon is down is announced", func() {
		d.Stop()
		d.play(bash("touch d"))
		d.pane.Await("Do you want to proceed?")
		d.awaitNoHook()
		d.Serve()
		q := d.announced("touch d")
		d.AwaitAgents(question.AgentWaiting)
		d.accept("Do you want to proceed?")
		wantAnswer(t, d.AwaitState(q.ID, question.Elsewhere), allow)
	})
	d.step("Claude Code is killed", func() {
		q := d.raise(bash("touch c"))
		hooks := d.hooks()
		if err := syscall.Kill(d.pane.PID, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		d.AwaitState(q.ID, question.Withdrawn)
		awaitSessions(d.Machine, 0)
		rig.Eventually(t, func() error {
			for _, pid := range hooks {
				if _, err := proc.Find(pid); err == nil {
					return fmt.Errorf("hook %d has outlived Claude Code", pid)
				}
			}
			return nil
		})
	})
	d.wantCards(6)
}

func TestSubagents(t *testing.T) {
	d := newDesk(t).open("default")
	delegate := func(command string) {
		d.play(model.Use("Agent", map[string]string{"description": "child", "subagent_type": "general-purpose", "prompt": d.scene(bash(command))}))
	}
	finish := func(file string) {
		d.awaitFile(file)
		d.pane.AwaitGone("general-purpose  child")
	}

	d.step("at the desk, the dialog opens and is announced", func() {
		delegate("touch a")
		q := d.announced("touch a")
		d.accept("Do you want to proceed?")
		wantAnswer(t, d.AwaitState(q.ID, question.Elsewhere), allow)
		finish("a")
		d.wantCards(1)
	})
	d.step("away, the card answers", func() {
		d.Run("away")
		delegate("touch b")
		q := d.AwaitOpen(1)[0]
		if q.OnScreen || q.Header != "Bash · general-purpose subagent" {
			t.Errorf("the question is %+v", q)
		}
		d.Run("answer", q.ID, "Allow")
		d.AwaitState(q.ID, question.Delivered)
		finish("b")
	})
	d.step("coming back opens the dialog", func() {
		delegate("touch c")
		q := d.AwaitOpen(1)[0]
		d.Run("back")
		wantNote(t, d.AwaitState(q.ID, question.Withdrawn), "handed_back")
		d.accept("Do you want to proceed?")
		finish("c")
	})
	d.step("so does a key, for one who forgot to say so, and the dialog is announced", func() {
		person := d.tmux.Open([]string{"TMUX="}, "tmux", "-S", d.tmux.Socket, "attach", "-t", d.pane.ID)
		person.Await("❯")
		d.Run("away")
		delegate("touch d")
		q := d.AwaitOpen(1)[0]
		rig.Eventually(t, func() error { // tmux tells the time of a key only to the second
			person.Keys("End")
			if now, err := d.Client.Get(t.Context(), q.ID); err != nil || now.State == question.Open {
				return fmt.Errorf("the dialog is still held back (%w)", err)
			}
			return nil
		})
		wantNote(t, d.AwaitState(q.ID, question.Withdrawn), "handed_back")
		q = d.announced("touch d")
		d.accept("Do you want to proceed?")
		d.AwaitState(q.ID, question.Elsewhere)
	})
}

// announced waits for the one open question, which must show the text and send the person to the terminal.
func (d *desk) announced(text string) question.Question {
	d.T.Helper()
	q := d.AwaitOpen(1)[0]
	if len(q.Can) > 0 || !strings.Contains(q.Detail, text) || q.Agent.Place == "" {
		d.T.Fatalf("got %+v, want an announcement of %q", q, text)
	}
	return q
}

// The scripted model gives no verdict for auto mode, so Claude Code asks, with no PermissionRequest.
func TestAutoModesDialogsAreAnnounced(t *testing.T) {
	d := newDesk(t).open("auto")
	d.play(bash("node a.js"))
	first := d.announced("node a.js")
	d.accept("enter to stay in auto mode")
	d.AwaitState(first.ID, question.Elsewhere)
	second := d.announced("node a.js")
	d.press("Escape", "Do you want to proceed?")
	d.AwaitState(second.ID, question.Elsewhere)
}

func TestPrintMode(t *testing.T) {
	for name, flags := range map[string][]string{"with a transcript": nil, "without": {"--no-session-persistence"}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			prompt := d.scene(bash("touch a"), bash("touch b"))
			run := rig.Start(t, d.claude.Command(append([]string{"-p", prompt, "--permission-mode", "default"}, flags...)...))
			first := d.AwaitOpen(1)[0]
			if first.OnScreen {
				t.Error("the card claims a terminal")
			}
			d.Run("answer", first.ID, "Deny")
			d.AwaitState(first.ID, question.Delivered)
			second := d.AwaitOpen(1)[0]
			d.Run("answer", second.ID, "Allow")
			d.AwaitState(second.ID, question.Delivered)
			if result := run.Wait(); result.Status != 0 {
				t.Errorf("claude -p ended with %+v", result)
			}
			d.wantFile("a", false)
			d.wantFile("b", true)
			d.wantNoTurn()
		})
	}
	t.Run("kept open by a program", func(t *testing.T) {
		d := newDesk(t)
		cmd := d.claude.Command("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
		input, err := cmd.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		run := rig.Start(t, cmd)
		fmt.Fprintf(input, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", d.scene(model.HostStep{Text: "Done."}))
		rig.Eventually(t, func() error {
			if !strings.Contains(run.Stdout.String(), `"type":"result"`) {
				return fmt.Errorf("the turn has not ended: %s%s", &run.Stdout, &run.Stderr)
			}
			return nil
		})
		<-time.After(enterGuard) // past the mod's own wait; nothing shows that it has decided
		d.wantNoTurn()
	})
	t.Run("switched off", func(t *testing.T) {
		d := newDesk(t)
		d.Stop()
		d.Configure("[claude]\nprint_approvals = false\n")
		d.Serve().Run("away")
		cmd := d.claude.Command("-p", d.scene(bash("touch a")), "--permission-mode", "default")
		// This is what it inherits when a Claude in an editor runs it.
		cmd.Env = append(cmd.Env, "CLAUDE_CODE_ENTRYPOINT=claude-vscode", "CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1")
		if result := rig.Start(t, cmd).Wait(); result.Status != 0 {
			t.Errorf("claude -p ended with %+v", result)
		}
		d.wantFile("a", false)
		d.wantCards(0)
		d.wantNoTurn()
	})
}
