//go:build agents

package claude_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func (d *desk) finish(message string) question.Question {
	d.T.Helper()
	d.play(model.HostStep{Text: message})
	return d.AwaitTurn(message)
}

func (d *desk) wantNoTurn() {
	d.T.Helper()
	if open := d.OpenTurns(); len(open) > 0 {
		d.T.Fatalf("the open turns are %+v, want none", open)
	}
}

func (d *desk) awaitNoTurn() {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		if open := d.OpenTurns(); len(open) > 0 {
			return fmt.Errorf("the open turns are %+v", open)
		}
		return nil
	})
}

// awaitPrompt waits until the model has been given exactly this text as the user's, once.
func (d *desk) awaitPrompt(text string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		if !slices.ContainsFunc(d.llm.Requests(), func(r model.HostRequest) bool { return slices.Contains(r.Texts, text) }) {
			return fmt.Errorf("the model has not had the prompt %q", text)
		}
		return nil
	})
	if n := d.llm.Heard(text); n != 1 {
		d.T.Fatalf("the model has had %q %d times", text, n)
	}
}

func TestRepliesToTurns(t *testing.T) {
	d := newDesk(t)
	const guard = `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"! grep -q forbidden || exit 2"}]}]}}`
	d.open("acceptEdits", "--name", "Parser", "--settings", guard)

	d.step("a reply is the next prompt, byte for byte, and a command is refused", func() {
		q := d.finish("I fixed the parser.\n\nShould I drop 0042 or renumber it?")
		if q.Question != "Should I drop 0042 or renumber it?" || q.Agent.Title != "Parser" || q.Agent.Place == "" {
			t.Errorf("the turn is %+v", q)
		}
		if refused := d.Start("answer", q.ID, " /clear").Wait(); refused.Status != 1 || !strings.Contains(refused.Stderr, "commands") {
			t.Errorf("a command ended with %+v", refused)
		}
		const reply = "!touch x\r\n  重新编号 @README \u200b\"it\""
		d.Run("tell", q.Agent.ID(), reply)
		d.awaitPrompt(reply)
		d.AwaitState(q.ID, question.Delivered)
		d.pane.Await("accept edits on")
	})
	d.step("a failed turn goes on with Continue", func() {
		d.play(model.HostStep{Status: http.StatusInternalServerError, Text: "Out of order"})
		q := d.AwaitTurn("Out of order")
		d.AwaitAgents(question.AgentFailed)
		d.Run("answer", q.ID, "--option", "1")
		d.awaitPrompt(question.Continue)
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("a prompt that the person's own hook blocks is undelivered, and the turn comes again", func() {
		q := d.finish("Anything else?")
		d.Run("answer", q.ID, "the forbidden thing")
		wantNote(t, d.AwaitState(q.ID, question.Undelivered), "refused")
		d.AwaitTurn("Anything else?")
	})
	d.step("a reply waits for a dialog to close", func() {
		q := d.finish("Which way?")
		d.pane.Submit("/model")
		d.pane.Await("Select model")
		d.Run("answer", q.ID, "The short way")
		d.awaitNote(q, "dialog_open")
		d.press("Escape", "Select model")
		d.awaitPrompt("The short way")
		d.AwaitState(q.ID, question.Delivered)
	})
	d.step("/rewind withdraws the turn", func() {
		q := d.finish("Keep it?")
		d.pane.Submit("/rewind")
		d.read("Rewind")
		d.pane.Keys("Up", "Enter")
		d.accept("Restore conversation")
		d.awaitNoTurn()
		d.pane.AwaitGone("Keep it?")
		d.dropDraft("play scene0005")
		if late := d.Start("answer", q.ID, "Keep it").Wait(); late.Status != 3 {
			t.Errorf("a late reply ended with %+v", late)
		}
	})
	d.step("a reply does not follow /resume into another conversation", func() {
		d.AwaitIdle()
		d.pane.Submit("/clear")
		d.pane.AwaitGone("The short way")
		q := d.finish("Ship it?")
		d.pane.Submit("/resume")
		d.read("Parser")
		d.pane.Await("Resume session")
		d.Run("answer", q.ID, "Yes, ship")
		d.awaitNote(q, "dialog_open")
		d.pane.Keys("Enter")
		d.AwaitState(q.ID, question.Undelivered)
		d.pane.Await("The short way")
		d.finish("Back again.")
		if n := d.llm.Heard("Yes, ship"); n > 0 {
			t.Errorf("the model had the reply %d times", n)
		}
		d.AwaitAgents(question.AgentIdle)
	})
	d.step("a dismissed turn sends nothing", func() {
		requests := len(d.llm.Requests())
		d.Run("answer", d.AwaitTurn("Back again.").ID, "--skip")
		d.awaitNoTurn()
		if d.finish("Still here."); len(d.llm.Requests()) != requests+1 {
			t.Errorf("the model has had %+v", d.llm.Requests()[requests:])
		}
	})
	d.wantCards(0)
}

// dropDraft removes the prompt that Claude Code has put back. It shows some time before the editor takes keys.
func (d *desk) dropDraft(text string) {
	d.T.Helper()
	d.pane.Await(text)
	rig.Eventually(d.T, func() error {
		if d.pane.Keys("C-u"); strings.Contains(d.pane.Screen(), text) {
			return fmt.Errorf("the screen still shows %q", text)
		}
		return nil
	})
}

func (d *desk) awaitNote(q question.Question, code string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		now, err := d.Client.Get(d.T.Context(), q.ID)
		if err == nil && now.Note.Code != code {
			err = fmt.Errorf("it is %s with the note %+v, want %s", now.State, now.Note, code)
		}
		return err
	})
}

func TestWhichTurnsAreRaised(t *testing.T) {
	d := newDesk(t)
	d.Stop()
	d.open("default", "--allowedTools", "Bash(sleep *)")
	never := make(chan struct{})

	d.step("an agent that began while Beckon was down is listed as it is", func() {
		d.play(model.HostStep{Hold: never})
		d.pane.Await("esc to interrupt")
		d.Serve()
		d.AwaitAgents(question.AgentWorking)
	})
	d.step("none for a turn that the person ended", func() {
		d.press("Escape", "esc to interrupt")
		d.AwaitAgents(question.AgentIdle)
		<-time.After(enterGuard) // past the mod's own wait; nothing shows that it has decided
		d.wantNoTurn()
		d.dropDraft("play scene0001")
	})
	d.step("one that ended while Beckon was down", func() {
		d.Stop()
		d.play(model.HostStep{Text: "Done meanwhile."})
		d.pane.Await("Done meanwhile.")
		d.Serve()
		d.AwaitTurn("Done meanwhile.")
	})
	d.step("none while a subagent works", func() {
		held := make(chan struct{})
		child := d.scene(model.HostStep{Text: "The child is done.", Hold: held})
		d.play(model.Use("Agent", map[string]any{"description": "child", "subagent_type": "general-purpose", "prompt": child}),
			model.HostStep{Text: "It runs."})
		d.pane.Await("Waiting for 1 background agent")
		<-time.After(enterGuard) // past the mod's own wait; nothing shows that it has decided
		d.wantNoTurn()
		d.AwaitAgents(question.AgentWorking)
		close(held)
		d.AwaitTurn("MODEL SAW")
	})
	d.step("a background command is named", func() {
		d.play(model.Use("Bash", map[string]any{"command": "sleep 600", "description": "Serve the site", "run_in_background": true}),
			model.HostStep{Text: "The site is up."})
		q := d.AwaitTurn("The site is up.")
		if wantNote(t, q, "background_task"); !strings.Contains(q.Note.Text, "Serve the site") {
			t.Errorf("the note is %+v", q.Note)
		}
		d.AwaitAgents(question.AgentIdle)
	})
	d.step("removal takes the mod out, and quitting ends the turn", func() {
		d.Run("setup", "claude", "--remove", "--yes")
		if _, err := os.Stat(d.Home + "/.claude/skills"); !os.IsNotExist(err) {
			t.Errorf("the mod's folder is left: %v", err)
		}
		d.tmux.Run("kill-pane", "-t", d.pane.ID)
		d.AwaitAgents()
		d.awaitNoTurn()
	})
}

func TestATurnIsNeitherLostNorRaisedTwice(t *testing.T) {
	d := newDesk(t)
	const halt = `{"hooks":{"PostToolUse":[{"hooks":[{"type":"command","command":"! grep -q halt || echo '{\"continue\":false}'"}]}]}}`
	d.open("default", "--settings", halt, "--allowedTools", "Bash(echo *)", "--add-dir", d.Home+"/tmp")
	d.read("Yes, add it")
	d.press("Down", "❯ No")
	d.press("Enter", "Yes, add it")
	reply := func(q question.Question, text string) {
		t.Helper()
		d.Run("answer", q.ID, text)
		d.awaitPrompt(text)
		d.AwaitState(q.ID, question.Delivered)
	}
	awaitAnother := func(old question.Question) (q question.Question) {
		t.Helper()
		rig.Eventually(t, func() error {
			if q = d.AwaitTurn(old.Question); q.ID == old.ID {
				return fmt.Errorf("%s is still open", q.ID)
			}
			return nil
		})
		return q
	}

	d.step("a turn that a hook halts is told, and one that a No ends is not", func() {
		d.raise(bash("touch a"))
		d.press("Escape", "Do you want to proceed?")
		<-time.After(enterGuard) // past the mod's own wait; nothing shows that it has decided
		d.wantNoTurn()
		d.play(bash("echo halt"))
		reply(d.AwaitTurn("hooks may have halted it"), "Go on all the same")
	})
	d.step("after a cd out of the project, its route still fits the agent", func() {
		q := d.raise(bash("cd "+d.Home+"/tmp"), bash("touch b"), model.HostStep{Text: "Moved."})
		if q.Agent.Dir != d.Home+"/tmp" || q.Agent.MainDir != d.Project {
			t.Errorf("the approval is of %+v", q.Agent)
		}
		d.Run("answer", q.ID, "Allow")
		if q = d.AwaitTurn("Moved."); q.Agent.Dir != d.Project {
			t.Errorf("the turn is of %+v", q.Agent)
		}
	})
	d.step("a command of Claude Code's own leaves the turn as it is", func() {
		q := d.finish("Compact me?")
		d.pane.Submit("/compact")
		d.pane.Await("Compacted")
		d.AwaitIdle()
		reply(q, "After compacting")
	})
	d.step("a hook that is ended along with the daemon comes back", func() {
		q := d.finish("Still there?")
		d.Stop()
		for _, pid := range d.children(false) {
			_ = syscall.Kill(pid, syscall.SIGTERM) // the last offer's may have ended by itself
		}
		d.Serve()
		rig.Eventually(t, func() error { // it may be announced first
			if q = awaitAnother(q); len(q.Can) == 0 {
				return fmt.Errorf("the turn is %+v", q)
			}
			return nil
		})
		reply(q, "After the restart")
	})
	d.step("an upgrade of the mod leaves the turn announced", func() {
		q := d.finish("Upgrade me?")
		mod := d.Home + "/.claude/skills/beckon/hooks/register.js"
		script, err := os.ReadFile(mod)
		if err != nil {
			t.Fatal(err)
		}
		d.WriteFile(mod, string(script)+"// newer\n")
		if q = awaitAnother(q); len(q.Can) > 0 {
			t.Errorf("the turn is %+v", q)
		}
	})
	d.step("after Escape, a turn that no person began takes no reply", func() {
		d.play(model.Use("Bash", map[string]any{"command": "until [ -e done ]; do sleep 0.1; done", "run_in_background": true}), model.HostStep{Text: "Started."})
		d.AwaitTurn("Started.")
		prompt := d.scene(model.HostStep{Hold: make(chan struct{})})
		d.pane.Submit(prompt)
		d.awaitPrompt(prompt)
		d.press("Escape", "esc to interrupt")
		d.llm.Scene(strings.TrimPrefix(prompt, "play "))
		d.WriteFile(d.Home+"/tmp/done", "") // where the cd has left it
		if q := d.AwaitTurn("MODEL SAW"); len(q.Can) > 0 || !strings.Contains(q.Note.Text, "Escape") {
			t.Errorf("the turn is %+v", q)
		}
	})
}

func TestOnlyATypedPromptShowsThatThePersonIsHere(t *testing.T) {
	d := newDesk(t)
	d.Stop()
	d.Configure("[notify]\nidle = \"3s\"\n")
	d.Serve()
	presence := func() string {
		var status struct{ Presence string }
		if err := json.Unmarshal([]byte(d.Run("status", "--json")), &status); err != nil {
			t.Fatal(err)
		}
		return status.Presence
	}
	q := d.open("default").finish("Go on?")
	rig.Eventually(t, func() error {
		if now := presence(); now != "idle" {
			return fmt.Errorf("the person is %s", now)
		}
		return nil
	})
	d.Run("answer", q.ID, "From the phone")
	d.AwaitState(q.ID, question.Delivered)
	if now := presence(); now != "idle" {
		t.Errorf("after a reply the person is %s", now)
	}
}
