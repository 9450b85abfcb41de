//go:build agents

package opencode_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func eachRelease(t *testing.T, test func(*testing.T, *program)) {
	rig.Long(t)
	for _, release := range []string{first, second} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			test(t, install(rig.NewMachine(t).Serve(), release))
		})
	}
}

func (p *program) turns(states ...question.State) (turns []question.Question) {
	for q, err := range p.Client.Find(p.T.Context(), client.Filter{States: states, Turns: true}) {
		if err != nil {
			p.T.Fatal(err)
		}
		if q.Kind == question.KindTurn {
			turns = append(turns, q)
		}
	}
	return turns
}

func (p *program) awaitTurn(text string) (turn question.Question) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		open := p.turns(question.Open)
		if len(open) != 1 || !strings.Contains(open[0].Question, text) {
			return fmt.Errorf("want a turn with %q, have %+v", text, open)
		}
		turn = open[0]
		return nil
	})
	return turn
}

func (p *program) exists(name string) bool {
	_, err := os.Stat(p.Project + "/" + name)
	return err == nil
}

func TestPermissions(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *program) {
		p.WriteFile(p.Project+"/sub/keep", "")
		term := p.open()

		t.Log("the card has the whole command, its directory, and what the model said")
		const chain = "touch a && true | head -1; touch b"
		term.play(model.HostStep{Text: "Two files.", Calls: []model.HostCall{p.shell(chain, "workdir", "sub")}})
		q := p.AwaitOpen(1)[0]
		if want := fmt.Sprintf("# in %q\n%s", p.Project+"/sub", chain); q.Detail != want || q.Context != "Two files." || q.Agent.Place == "" || !q.ExpiresAt.IsZero() {
			t.Errorf("the approval is %+v, want the detail %q", q, want)
		}
		term.pane.Await("Allow once")
		p.Run("answer", q.ID, "Allow")
		p.AwaitState(q.ID, question.Delivered)
		p.awaitTurn("MODEL SAW")
		term.AwaitIdle()
		if !p.exists("sub/b") {
			t.Error("the command did not run there")
		}

		t.Log("one Deny takes the session's other permission with it, and the turn that it ends can be continued")
		term.play(model.HostStep{Text: "Both, then.", Calls: []model.HostCall{p.shell("touch one"), p.shell("touch two")}})
		open := p.AwaitOpen(2)
		p.Run("answer", open[1].ID, "Deny")
		p.AwaitState(open[1].ID, question.Delivered)
		if other := p.AwaitState(open[0].ID, question.Elsewhere); other.Note.Code != "denied_with_another" || !slices.Equal(other.Answer.Selected, []string{"Deny"}) {
			t.Errorf("the other approval is %+v", other)
		}
		p.awaitTurn("Both, then.")
		term.AwaitIdle()

		t.Log("an edit shows its diff, and a refusal at the keyboard raises no turn")
		path := map[string]string{first: "filePath", second: "path"}[p.release]
		term.play(model.Use("write", map[string]string{path: "notes.txt", "content": "one\n"}))
		if q = p.AwaitOpen(1)[0]; !strings.Contains(q.Detail, "notes.txt\n@@") || !strings.HasSuffix(q.Detail, "+one\n") {
			t.Errorf("the detail is %q", q.Detail)
		}
		term.pane.Await("Allow once")
		term.pane.Keys("Escape")
		p.AwaitState(q.ID, question.Elsewhere)
		term.AwaitIdle()
		p.Stop() // and on its return it would raise what it had missed
		p.Serve()
		if open := p.turns(question.Open); len(open) > 0 {
			t.Errorf("turns: %+v", open)
		}

		t.Log("a subagent asks in its parent's name")
		tool, agent := "task", "subagent_type"
		if p.release == second {
			tool, agent = "subagent", "agent"
		}
		term.play(model.Use(tool, map[string]string{"description": "Child", "prompt": p.scene(calls(p.shell("touch child"))), agent: "general"}))
		child := p.AwaitOpen(1)[0]
		if child.Agent.Session != q.Agent.Session {
			t.Errorf("it is asked by %+v, want %+v", child.Agent, q.Agent)
		}
		p.Run("answer", child.ID, "Allow")
		p.AwaitState(child.ID, question.Delivered)
		p.awaitTurn("MODEL SAW")
		term.AwaitIdle()

		t.Log("the wider permission names its rule, and stops the asking")
		term.play(calls(p.shell("touch three")), calls(p.shell("touch four")), model.HostStep{Text: "All made."})
		if q = p.AwaitOpen(1)[0]; len(q.Options) != 3 || !strings.HasSuffix(q.Options[2].Description, " touch *") {
			t.Fatalf("the options are %+v", q.Options)
		}
		p.Run("answer", q.ID, "--option", "3")
		p.AwaitState(q.ID, question.Delivered)
		if p.awaitTurn("All made."); !p.exists("four") || p.exists("one") || p.exists("notes.txt") {
			t.Error("the wrong commands ran")
		}
	})
}

func TestAnswersAndTurns(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *program) {
		term := p.open()

		t.Log("a choice with text, an option with no label, and a skip")
		for _, test := range []struct {
			reply []string
			want  string
		}{
			{[]string{"--option", "2", "--text", "不要 \"x\""}, `="Blue, 不要 "x""`},
			{[]string{"--option", "1"}, `="Option 1"`},
			{[]string{"--skip"}, `="Unanswered"`},
		} {
			term.Ask("Which?", "", "Blue")
			q := p.AwaitOpen(1)[0]
			p.Run(append([]string{"answer", q.ID}, test.reply...)...)
			p.AwaitState(q.ID, question.Delivered)
			p.awaitTurn(test.want)
			term.AwaitIdle()
		}

		t.Log("an answer that opencode shortens is not called delivered")
		term.Ask("Which?", "Red", "Blue")
		q := p.AwaitOpen(1)[0]
		p.Run("answer", q.ID, "--text", strings.Repeat("a\n", 30_000)+"keep the backup")
		if note := p.AwaitState(q.ID, question.Unconfirmed).Note; note.Code != "changed" || p.Heard("keep the backup") > 0 {
			t.Errorf("the note is %+v", note)
		}
		p.awaitTurn("")
		term.AwaitIdle()

		t.Log("a reply keeps Plan mode, and text that looks like a command stays text")
		term.pane.Keys(map[string]string{first: "Tab", second: "BTab"}[p.release])
		term.pane.Await("┃  Plan")
		term.Finish("Here is my plan.")
		turn := p.awaitTurn("Here is my plan.")
		p.Run("answer", turn.ID, "--text", "/new and !more")
		p.AwaitState(turn.ID, question.Delivered)
		rig.Eventually(t, func() error {
			_, reply, _ := strings.Cut(term.pane.Screen(), "/new and !more")
			if !strings.Contains(reply, "Plan · mock · ") || p.Heard("/new and !more") != 1 {
				return fmt.Errorf("no reply in Plan mode follows the prompt:\n%s", reply)
			}
			return nil
		})
		term.AwaitIdle()

		t.Log("a turn that the person interrupts is not raised, and a closed terminal leaves the list")
		term.play(model.HostStep{Text: "Never said.", Hold: t.Context().Done()})
		term.pane.Await("interrupt")
		term.pane.Keys("Escape")
		term.pane.Await("again")
		term.pane.Keys("Escape")
		term.AwaitIdle()
		p.awaitAgents(question.AgentIdle)
		if open := p.turns(question.Open); len(open) > 0 {
			t.Errorf("turns: %+v", open)
		}
		term.pane.Kill()
		p.awaitAgents()
	})
}

func (p *program) awaitAgents(want ...question.AgentState) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		agents, err := p.Client.Agents(p.T.Context())
		if err == nil && !slices.EqualFunc(agents, want, func(a question.AgentStatus, state question.AgentState) bool { return a.State == state }) {
			err = fmt.Errorf("the agents are %+v, want %v", agents, want)
		}
		return err
	})
}

// People keep `"*": "ask"`, under which a run with no terminal refuses every tool.
func TestRunRaisesNothingButTheToolsQuestion(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *program) {
		path := p.Home + "/.config/opencode/opencode.json"
		p.Run("setup", "opencode", "--remove", "--yes")
		saved, _ := os.ReadFile(path)
		own := strings.Replace(string(saved), `"bash": "ask", "edit": "ask"`, `"*": "ask"`, 1)
		p.WriteFile(path, own)
		p.Run("setup", "opencode", "--yes")

		run := rig.Start(t, p.Command(p.opencode.Program, "run", p.scene(calls(p.shell("touch unasked")))))
		if run.Wait(); p.exists("unasked") || len(p.Questions()) > 0 || len(p.turns()) > 0 {
			t.Errorf("raised: %+v %+v", p.Questions(), p.turns())
		}
		const arguments = `{"questions":[{"id":"a","question":"Ship?"}]}`
		step := model.Use("ask_user_question", arguments)
		if p.release == second { // its models call MCP tools from a script
			step = model.Use("execute", map[string]string{"code": "return await tools.beckon.ask_user_question(" + arguments + ")"})
		}
		run = rig.Start(t, p.Command(p.opencode.Program, "run", p.scene(step)))
		p.Run("answer", p.AwaitOpen(1)[0].ID, "On Friday")
		if out := run.Wait().Stdout; !strings.Contains(out, "On Friday") {
			t.Errorf("the run printed %q", out)
		}

		p.Run("setup", "opencode", "--remove", "--yes")
		_, err := os.Stat(p.Home + "/.config/opencode/plugins")
		if saved, _ = os.ReadFile(path); !strings.Contains(string(saved), own[2:]) || err == nil {
			t.Errorf("removing left %s, and the plugins' folder: %t", saved, err == nil)
		}
	})
}

// After an abort the dialog stays on screen, and opencode 1 still says yes to a reply.
func TestAnAbortWithdrawsARequest(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *program) {
		port := p.opencode.Port
		term := p.open(map[string][]string{first: {"--hostname", "127.0.0.1", "--port", port}}[p.release]...)
		term.Run("touch aborted")
		q := p.AwaitOpen(1)[0]
		if p.release == first {
			response, err := http.Post("http://127.0.0.1:"+port+"/session/"+q.Agent.Session+"/abort", "application/json", nil)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
		} else if out, err := p.Command(p.opencode.Program, "api", "POST", "/api/session/"+q.Agent.Session+"/interrupt").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		p.AwaitState(q.ID, question.Withdrawn)
		if p.awaitAgents(question.AgentIdle); p.exists("aborted") || len(p.turns(question.Open)) > 0 {
			t.Errorf("the command ran: %t; turns: %+v", p.exists("aborted"), p.turns())
		}
	})
}

func TestWhatWasAskedWhileBeckonWasDown(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *program) {
		p.Stop()
		term := p.open()
		term.Run("touch late")
		p.Serve()
		q := p.AwaitOpen(1)[0]
		if p.release == second {
			t.Log("a request outlives its terminal")
			term.pane.Kill()
		}
		p.Run("answer", q.ID, "Allow")
		p.AwaitState(q.ID, question.Delivered)
		if p.release == first {
			p.awaitTurn("MODEL SAW")
			return
		}
		if p.awaitAgents(); !p.exists("late") || len(p.turns()) > 0 {
			t.Errorf("the command ran: %t; turns: %+v", p.exists("late"), p.turns())
		}

		t.Log("a request ends with its service, and the next service is found")
		term = p.open()
		term.Run("touch lost")
		q = p.AwaitOpen(1)[0]
		term.Kill()
		p.AwaitState(q.ID, question.Withdrawn)
		p.open().Ask("Which?", "Red", "Blue")
		p.AwaitOpen(1)
	})
}

// BenchmarkDialog times from the model's message to its question in the inbox, so opencode's own work is included.
func BenchmarkDialog(b *testing.B) {
	for _, release := range []string{first, second} {
		b.Run(release, func(b *testing.B) {
			p := install(rig.NewMachine(b).Serve(), release)
			c := p.open()
			var times measure.Latencies
			for b.Loop() {
				step, hold := asks("Which colour?", "Red", "Blue"), make(chan struct{})
				step.Hold = hold
				c.AwaitIdle()
				c.play(step)
				said := time.Now()
				close(hold)
				q := p.AwaitOpen(1)[0]
				times = append(times, q.AskedAt.Sub(said))
				p.Run("answer", q.ID, "Blue")
				p.AwaitState(q.ID, question.Delivered)
			}
			times.Report(b, "model-to-inbox")
		})
	}
}
