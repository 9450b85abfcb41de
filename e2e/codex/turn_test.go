//go:build agents

package codex_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

const planDialog = "Implement this plan?"

// turns returns every turn that was ever raised, as it now stands. Only a follower is told of the erased ones.
func (d *desk) turns() (turns []question.Question) {
	d.T.Helper()
	last, err := d.Client.Rev(d.T.Context())
	if err != nil || last == 0 {
		return nil
	}
	for q, err := range d.Client.Watch(d.T.Context(), client.Watching{Turns: true}) {
		if err != nil {
			d.T.Fatal(err)
		}
		if q.Kind == question.KindTurn {
			turns = append(turns, q)
		}
		if q.Rev >= last {
			break
		}
	}
	return turns
}

// awaitTurn waits for the one open turn, which ends in this text.
func (d *desk) awaitTurn(text string) question.Question {
	d.T.Helper()
	var open []question.Question
	rig.Eventually(d.T, func() error {
		open = slices.DeleteFunc(d.turns(), func(q question.Question) bool { return q.State != question.Open })
		if len(open) != 1 || open[0].Question != text {
			return fmt.Errorf("the open turns are %+v, want %q", open, text)
		}
		return nil
	})
	return open[0]
}

// awaitRoster waits until `beckon agents` has agents in exactly these states.
func (d *desk) awaitRoster(want ...question.AgentState) (rows []question.AgentStatus) {
	d.T.Helper()
	rig.Eventually(d.T, func() (err error) {
		rows, err = d.Client.Agents(d.T.Context())
		if err == nil && !slices.EqualFunc(rows, want, func(row question.AgentStatus, state question.AgentState) bool { return row.State == state }) {
			err = fmt.Errorf("the agents are %+v, want %s", rows, want)
		}
		return err
	})
	return rows
}

func TestTurnsOfASharedThread(t *testing.T) {
	d, s := shared(t, newest, "")
	d.awaitRoster(question.AgentWorking)
	s.model.Call("collaboration.spawn_agent", map[string]string{"task_name": "child", "message": "Look around."})
	d.llm.Other(s.model).Finish("A sub-agent's turn is nobody's to continue.")
	d.llm.On("Unused.", model.Finish("")) // from here on, each turn ends by itself
	s.model.Finish("Done.")

	q := d.awaitTurn("Done.")
	if row := d.awaitRoster(question.AgentIdle)[0]; row.Place == "" || row.Place != q.Agent.Place || row.Title != "Demo" || row.Dir != d.Project {
		t.Errorf("the agent is %+v, and its turn is of %+v", row, q.Agent)
	}
	if result := d.Start("answer", q.ID, "/new").Wait(); result.Status != 1 {
		t.Errorf("replying with a command: %+v", result)
	}
	const reply = "  两 lines,\r\n\t<b>as they are</b> \n"
	d.llm.On(reply, model.Fail(`{"error":{"message":"No more tokens."}}`))
	d.Run("tell", q.Agent.ID(), reply)
	d.AwaitState(q.ID, question.Delivered)

	q = d.awaitTurn("No more tokens.")
	d.Run("answer", q.ID, "1")
	d.AwaitState(q.ID, question.Delivered)
	q = d.awaitTurn("Done.")
	s.model.AwaitHeard(prompt, reply, "Continue")

	// The server holds the thread for another minute, but nobody is at it.
	s.Kill()
	d.AwaitState(q.ID, question.Withdrawn)
	d.awaitRoster()
	for _, turn := range d.turns() {
		if turn.Agent.Session != s.model.ID {
			t.Errorf("raised: %+v", turn)
		}
	}
}

func TestNoTurnForExecOrEscape(t *testing.T) {
	d, s := alone(t, older, true)
	d.awaitRoster(question.AgentWorking)
	s.Keys("Escape")
	d.awaitRoster(question.AgentIdle)

	run := rig.Start(t, d.codex.Command("exec", "--skip-git-repo-check", "Run by a script."))
	script := session{model: d.llm.Thread("Run by a script.")}
	d.awaitRoster(question.AgentIdle, question.AgentWorking)
	script.model.Finish("Finished unattended.")
	if result := run.Wait(); result.Status != 0 {
		t.Errorf("codex exec: %+v", result)
	}
	s.Submit("Go on.")
	s.model.AwaitHeard(prompt, "Go on.")
	s.model.Finish("Finished in sight.")
	d.awaitTurn("Finished in sight.")
	if turns := d.turns(); len(turns) != 1 {
		t.Errorf("raised: %+v", turns)
	}
}

func TestOvertakenReplyIsTakenOutOfTheQueue(t *testing.T) {
	d, s := alone(t, newest, true)
	d.finish(s, "Shall I?")
	q := d.awaitTurn("Shall I?")

	s.Paste("No, this first.")
	s.Await("No, this first.")
	d.Run("answer", q.ID, "Yes.")
	d.awaitNote(q.ID, "sent")
	s.Keys("Enter")
	q = d.await(q.ID, "an end", func(q question.Question) bool { return q.State.Final() })
	if q.State == question.Delivered {
		t.Skip("Codex looked at its queue before the key came")
	}
	if q.State != question.Undelivered || q.Note.Code != "overtaken" {
		t.Errorf("the reply ended %s (%s)", q.State, q.Note.Text)
	}

	// A copy left in the queue would come before the next.
	d.finish(s, "And now?")
	q = d.awaitTurn("And now?")
	d.Run("answer", q.ID, "Now, yes.")
	d.AwaitState(q.ID, question.Delivered)
	s.model.AwaitHeard(prompt, "No, this first.", "Now, yes.")
}

func (d *desk) beginPlanning(args ...string) session {
	pane := d.codex.Open(d.tmux, args...)
	// Codex draws its composer before its session has started, and that start resets the mode. A shell command needs the session.
	pane.Paste("!")
	pane.Await("Shell mode")
	pane.Submit("echo $((40 + 2))nd")
	pane.Await("42nd")
	pane.AwaitGone("esc to interrupt")
	pane.Submit("/plan")
	pane.Await("Plan mode")
	pane.Submit(prompt)
	return session{pane, d.llm.Thread(prompt)}
}

func (d *desk) propose(s session, plan string) question.Question {
	d.T.Helper()
	s.model.Finish("<proposed_plan>\n" + plan + "\n</proposed_plan>")
	q := d.AwaitOpen(1)[0]
	if q.Kind != question.KindPlan || strings.TrimSpace(q.Detail) != plan {
		d.T.Fatalf("the plan is %+v", q)
	}
	s.Await(planDialog)
	return q
}

func TestPlanIsApprovedWithThePersonsEffort(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	d.editConfig("model = ", "model_reasoning_effort = \"high\"\nmodel = ")
	d.codex.StartServer()
	s := d.beginPlanning()
	heard := []string{prompt}
	answer := func(q question.Question, says, effort string, args ...string) {
		t.Helper()
		d.Run(append([]string{"answer", q.ID}, args...)...)
		d.AwaitState(q.ID, question.Delivered)
		heard = append(heard, says)
		if s.model.AwaitHeard(heard...); s.model.Effort() != effort {
			t.Errorf("after %q the effort is %q, want %s", says, s.model.Effort(), effort)
		}
	}
	answer(d.propose(s, "1. Use Postgres"), "Smaller, please.", "medium", "--option", "2", "--text", "Smaller, please.")
	answer(d.propose(s, "1. Use SQLite"), "Implement the plan.", "high", "Approve")
	s.Keys("Escape") // as the receipt says
	s.AwaitGone(planDialog)
	d.finish(s, "Implemented.")
	d.awaitTurn("Implemented.")

	s.Submit("/plan")
	s.Await("medium")
	s.Submit("Plan the next.")
	s.model.AwaitHeard(append(heard, "Plan the next.")...)
	q := d.propose(s, "1. Add a cache")
	s.Keys("1")
	d.awaitKeyboard(q.ID, "Approve")
}

// There is no hook here, so the screen alone tells of the approval.
func TestAloneDialogsAreAnnounced(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	s := d.beginPlanning("--no-daemon")
	announced := func(kind question.Kind) question.Question {
		t.Helper()
		q := d.AwaitOpen(1)[0]
		if q.Kind != kind || len(q.Can) > 0 || q.Agent.Place == "" {
			t.Errorf("the announcement is %+v", q)
		}
		return q
	}

	d.WriteFile(d.Project+"/running", "")
	call := s.model.Escalate("while test -e running; do sleep 0.2; done", "", "May I?")
	q := announced(question.KindApproval)
	s.Keys("y")
	d.AwaitState(q.ID, question.Elsewhere) // while the command still runs
	os.Remove(d.Project + "/running")
	s.model.AwaitOutput(call)

	options := []question.Option{{Label: "Yes", Description: "Slower."}, {Label: "No", Description: "Faster."}}
	s.model.Call("request_user_input", map[string]any{"questions": []map[string]any{{"id": "t", "header": "Tests", "question": "Add tests?", "options": options}}})
	q = announced(question.KindQuestion)
	s.Await("2. No")
	s.Keys("2")
	d.awaitKeyboard(q.ID, "No")

	q = d.propose(s, "1. Use SQLite")
	if result := d.Start("answer", q.ID, "Approve").Wait(); result.Status != 1 {
		t.Errorf("approving from outside: %+v", result)
	}
	d.Run("answer", q.ID, "--option", "2", "--text", "Smaller, please.")
	d.AwaitState(q.ID, question.Delivered)
	s.model.AwaitHeard(prompt, "Smaller, please.")
}
