//go:build agents

package gemini_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// awaitOpen waits until the open questions, turns too, are one for each text, and returns them in that order.
func (p *program) awaitOpen(texts ...string) (found []question.Question) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		var open []question.Question
		for q, err := range p.Client.Find(p.T.Context(), client.Filter{States: []question.State{question.Open}, Turns: true}) {
			if err != nil {
				return err
			}
			open = append(open, q)
		}
		found = nil
		for _, text := range texts {
			if i := slices.IndexFunc(open, func(q question.Question) bool { return strings.Contains(q.Question+q.Detail, text) && len(q.Can) == 0 }); i >= 0 {
				found = append(found, open[i])
			}
		}
		if len(found) != len(texts) || len(open) != len(texts) {
			return fmt.Errorf("want announcements of %q, and nothing else: %+v", texts, open)
		}
		return nil
	})
	return found
}

func (p *program) awaitAgent(want question.AgentState) (agent question.AgentStatus) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		agents, err := p.Client.Agents(p.T.Context())
		if err != nil || len(agents) != 1 || agents[0].State != want {
			return errors.Join(err, fmt.Errorf("want one agent that is %s: %+v", want, agents))
		}
		agent = agents[0]
		return nil
	})
	return agent
}

func (p *program) wantSettled(q question.Question, selected ...string) {
	p.T.Helper()
	if q = p.AwaitState(q.ID, question.Elsewhere); q.Answer == nil && selected != nil || q.Answer != nil && !slices.Equal(q.Answer.Selected, selected) {
		p.T.Errorf("%q holds the answer %+v, want %q", q.Question, q.Answer, selected)
	}
}

// The steps share one Gemini CLI, which is slow to start.
func TestEveryStopIsToldAndEndsWhenItDoes(t *testing.T) {
	t.Parallel()
	p := install(rig.NewMachine(t).Serve())
	c := p.open()
	if agent := p.awaitAgent(question.AgentIdle); agent.Kind != "gemini" || agent.Dir != p.Project {
		t.Errorf("it is listed as %+v", agent)
	}

	t.Log("two dialogs at once, one allowed and one refused; the turn's card has only the last message")
	c.play(model.HostStep{Text: "First this.", Calls: []model.HostCall{shell("touch one"), shell("touch two")}}, model.HostStep{Text: "Then that."})
	both := p.awaitOpen("touch one", "touch two")
	c.awaitDialog("│ touch one")
	c.Allow()
	c.awaitDialog("│ touch two")
	c.Keys("Escape")
	p.wantSettled(both[0], "Allow")
	p.wantSettled(both[1], "Deny")
	if turn := p.awaitOpen("Then that.")[0]; turn.Detail != "Then that." || both[0].Context != "First this." || turn.Agent.Place == "" {
		t.Errorf("the cards are %+v and %+v", both[0], turn)
	}

	t.Log("Esc on a dialog fires no hook, even while Beckon is down")
	c.play(model.Use("write_file", map[string]string{"file_path": "notes.txt", "content": "hello\n"}))
	edit := p.awaitOpen("+hello")[0]
	c.awaitDialog("Allow once")
	p.Daemon.Kill()
	c.Keys("Escape")
	c.AwaitIdle()
	p.Serve()
	p.wantSettled(edit, "Deny")
	p.awaitAgent(question.AgentIdle)
	p.awaitOpen()

	t.Log("nor does Esc while the model thinks, and it raises no turn")
	hold := make(chan struct{})
	c.play(model.HostStep{Text: "Never seen.", Hold: hold})
	p.awaitAgent(question.AgentWorking)
	c.awaitTitle("Working")
	c.Keys("Escape")
	p.awaitAgent(question.AgentIdle)
	p.awaitOpen()

	t.Log("a turn that ends while Beckon is down is told once it is back")
	c.play(model.HostStep{Text: "Done meanwhile.", Hold: hold})
	p.awaitAgent(question.AgentWorking)
	p.Stop()
	close(hold)
	c.Await("Done meanwhile.")
	c.AwaitIdle()
	p.Serve()
	p.awaitOpen("Done meanwhile.")

	t.Log("an error")
	c.Fail()
	if turn := p.awaitOpen("API error: The scripted model is unwell")[0]; !turn.Failed {
		t.Errorf("the turn is %+v", turn)
	}
	first := p.awaitAgent(question.AgentFailed)

	t.Log("another conversation takes the place of the first")
	c.Clear()
	p.awaitOpen()
	second := p.awaitAgent(question.AgentIdle)
	if second.Session == first.Session {
		t.Errorf("after /clear it is still %+v", second)
	}

	t.Log("a plan")
	p.WriteFile(filepath.Join(p.Home, ".gemini/tmp/demo", second.Session, "plans/plan.md"), "1. Add the table\n")
	c.play(model.Use("enter_plan_mode", `{"reason":"To think"}`), model.Use("exit_plan_mode", `{"plan_filename":"plan.md"}`), model.HostStep{Text: "Built."})
	enter := p.awaitOpen("To think")[0]
	c.awaitDialog("Allow once")
	c.Allow()
	p.wantSettled(enter, "Allow")
	plan := p.awaitOpen("1. Add the table")[0]
	c.awaitDialog("Enter to select")
	c.Keys("Enter")
	p.wantSettled(plan, "Approve")
	p.awaitOpen("Built.")
}

func TestARunWithNobodyAtItRaisesNothing(t *testing.T) {
	t.Parallel()
	p := install(rig.NewMachine(t).Serve())
	hold := make(chan struct{})
	p.Scene("once", model.HostStep{Text: "Printed.", Hold: hold})
	pane := p.gemini.Start(p.tmux, "-p", "play once")
	rig.Eventually(t, func() error {
		if p.Heard("play once") == 0 {
			return errors.New("the model has no request")
		}
		return nil
	})
	if agents, err := p.Client.Agents(t.Context()); len(agents) > 0 || err != nil {
		t.Errorf("it is listed: %+v, %v", agents, err)
	}
	close(hold)
	pane.Await("Printed.")
}

// Gemini CLI takes the complaint of a hook that cannot run for a refusal of the prompt.
func TestGeminiWorksWithBeckonDeleted(t *testing.T) {
	t.Parallel()
	p := install(rig.NewMachine(t))
	settings, err := os.ReadFile(p.Home + "/.gemini/settings.json")
	if err != nil {
		t.Fatal(err)
	}
	p.WriteFile(p.Home+"/.gemini/settings.json", strings.ReplaceAll(string(settings), rig.Binary(), "/gone/beckon"))
	p.Scene("once", model.HostStep{Text: "Printed."})
	if result := rig.Start(t, p.gemini.Command("-p", "play once")).Wait(); result.Status != 0 || strings.TrimSpace(result.Stdout) != "Printed." {
		t.Errorf("%+v", result)
	}
}
