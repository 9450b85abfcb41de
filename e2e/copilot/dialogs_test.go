//go:build agents

package copilot_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func (p *program) awaitHeard(text string) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		if n := p.Heard(text); n != 1 {
			return fmt.Errorf("the model has had %q %d times, among %+v", text, n, p.Results())
		}
		return nil
	})
}

func (p *program) deliver(q question.Question, reply ...string) {
	p.T.Helper()
	p.Run(append([]string{"answer", q.ID}, reply...)...)
	p.AwaitState(q.ID, question.Delivered)
}

func TestDialogs(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := install(rig.NewMachine(t).Serve())
	c := p.open()

	t.Log("a form's fields arrive as their types")
	c.play(askUser("Set it up", map[string]any{
		"a_checks": map[string]any{"type": "array", "items": oneOf("Lint", "Unit")},
		"b_dry":    map[string]any{"type": "boolean", "title": "Dry run"},
		"c_count":  map[string]any{"type": "integer"},
		"d_region": map[string]any{"type": "string", "oneOf": []map[string]string{{"const": "eu", "title": "Europe"}, {"const": "us", "title": "America"}}},
		"e_name":   oneOf("Red", "Blue"),
	}))
	form := p.AwaitOpen(5)
	if refused := p.Start("answer", form[2].ID, "many").Wait(); refused.Status != 1 {
		t.Errorf("text for a number ended with %+v", refused)
	}
	for i, reply := range []string{"Lint, Unit", "No", "3", "America"} {
		p.Run("answer", form[i].ID, reply)
	}
	p.deliver(form[4], "紫色,\nplease")
	p.awaitHeard("a_checks=Lint, Unit, b_dry=false, c_count=3, d_region=us, e_name=紫色,\nplease")

	t.Log("a choice with no text is named to the model")
	c.play(askUser("When?", map[string]any{"day": oneOf("", "Friday")}))
	p.deliver(p.AwaitOpen(1)[0], "--option", "1")
	p.awaitHeard("Option 1")

	t.Log("an answer that Copilot cuts is not called delivered")
	c.play(askUser("Why?", map[string]any{"why": map[string]string{"type": "string"}}))
	q := p.AwaitOpen(1)[0]
	p.Run("answer", q.ID, strings.Repeat("因为", 8000))
	p.AwaitState(q.ID, question.Unconfirmed)

	t.Log("a new file, whole")
	notes, content := p.Project+"/notes.txt", strings.Repeat("one\n", 3000)+"last\n"
	c.play(model.Use("create", map[string]string{"path": notes, "file_text": content}))
	if q = p.AwaitOpen(1)[0]; !strings.HasPrefix(q.Detail, "--- /dev/null\n+++ "+notes+"\n@@") || strings.Count(q.Detail, "\n+one") != 3000 {
		t.Errorf("the diff is %.300q", q.Detail)
	}
	p.deliver(q, "Allow")

	t.Log("a wider permission ends the asking")
	c.play(bash("touch a"), bash("touch b"), model.HostStep{Text: "Both are made."})
	p.deliver(p.AwaitOpen(1)[0], "Allow touch for this session")
	p.AwaitTurn("Both are made.")
	if _, err := os.Stat(p.Project + "/b"); err != nil {
		t.Error(err)
	}

	t.Log("a subagent's approval, and no turn while it works in the background")
	held := make(chan struct{})
	child := p.scene(bash("mkdir child"), model.HostStep{Text: "The child is done.", Hold: held})
	c.play(model.Use("task", map[string]string{"name": "child", "description": "child", "agent_type": "general-purpose", "mode": "background", "prompt": child}),
		model.HostStep{Text: "It runs."})
	p.deliver(p.AwaitOpen(1)[0], "Allow")
	c.pane.Await("It runs.")
	p.AwaitAgents(question.AgentWorking)
	if open := p.OpenTurns(); len(open) > 0 {
		t.Errorf("the open turns are %+v", open)
	}
	close(held)
	p.AwaitTurn("")

	t.Log("a plain Deny ends the turn, which must not be silent")
	step := bash("mkdir " + p.Home + "/outside")
	step.Text = "I need a folder."
	c.play(step)
	if q = p.AwaitOpen(1)[0]; !strings.Contains(q.Question, p.Home+"/outside, outside the folders") || q.Context != step.Text {
		t.Errorf("the approval is %+v", q)
	}
	p.deliver(q, "Deny")
	p.AwaitTurn(step.Text)

	t.Log("a plan, and a reply that keeps plan mode")
	c.AwaitIdle()
	c.pane.Keys("BTab")
	c.pane.Await("Plan ·")
	exit := model.Use("exit_plan_mode", map[string]string{"summary": "1. Add storage\n2. Test it"})
	p.deliver(p.AwaitTurn(step.Text), p.scene(exit, exit, model.HostStep{Text: "Carried out."}))
	if q = p.AwaitOpen(1)[0]; q.Kind != question.KindPlan || !strings.Contains(q.Detail, "2. Test it") {
		t.Errorf("the plan is %+v", q)
	}
	p.deliver(q, "--option", "2", "--text", "Skip the tests")
	p.awaitHeard("Skip the tests")
	p.deliver(p.AwaitOpen(1)[0], "Approve")
	p.AwaitTurn("Carried out.")

	t.Log("a background command is named")
	c.play(model.Use("bash", map[string]string{"command": "sleep 600", "description": "Serve the site", "mode": "async"}), model.HostStep{Text: "It is up."})
	p.deliver(p.AwaitOpen(1)[0], "Allow")
	if q = p.AwaitTurn("It is up."); !strings.Contains(q.Note.Text, "Serve the site") {
		t.Errorf("the note is %+v", q.Note)
	}
}

func TestTheModeToGoOnIn(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := install(rig.NewMachine(t).Serve())
	c := p.open()
	approve := func(label string, then model.HostStep) {
		t.Helper()
		c.AwaitIdle()
		c.pane.Keys("BTab")
		c.pane.Await("Plan ·")
		c.play(model.Use("exit_plan_mode", map[string]string{"summary": "1. Add storage"}), then)
		p.deliver(p.AwaitOpen(1)[0], label)
	}
	approve("Approve, and wait for my next prompt", model.HostStep{Text: "I will wait."})
	p.AwaitTurn("I will wait.")
	c.pane.Await("Interactive ·")
	approve("Approve, and use autopilot for this session", model.Use("task_complete", map[string]string{"summary": "Stored."}))
	p.AwaitTurn("Stored.")
	c.pane.Await("Autopilot")
}

func TestAPromptThatBeginsBeforeTheExtensionHasLoaded(t *testing.T) {
	rig.Long(t) // the conformance suite meets this too, after its /clear
	t.Parallel()
	p := install(rig.NewMachine(t).Serve())
	p.open("--interactive", p.scene(askUser("Which colour?", map[string]any{"colour": oneOf("Red", "Blue")})))
	p.deliver(p.AwaitOpen(1)[0], "Blue")
	p.awaitHeard("Blue")
}

// BenchmarkDialog times from the model's message to its question in the inbox, so Copilot's own work is included.
func BenchmarkDialog(b *testing.B) {
	p := install(rig.NewMachine(b).Serve())
	c := p.open()
	var times measure.Latencies
	for b.Loop() {
		step, hold := askUser("Which colour?", map[string]any{"colour": oneOf("Red", "Blue")}), make(chan struct{})
		step.Hold = hold
		c.play(step)
		said := time.Now()
		close(hold)
		q := p.AwaitOpen(1)[0]
		times = append(times, q.AskedAt.Sub(said))
		p.deliver(q, "Blue")
	}
	times.Report(b, "model-to-inbox")
}

func TestPromptModeRaisesNothing(t *testing.T) {
	t.Parallel()
	p := install(rig.NewMachine(t).Serve())
	hold := make(chan struct{})
	run := rig.Start(t, p.copilot.Command("-p", p.scene(bash("touch a"), model.HostStep{Text: "Done.", Hold: hold})))
	p.awaitHeard("Permission denied")
	if agents, err := p.Client.Agents(t.Context()); err != nil || len(agents) > 0 {
		t.Errorf("the agents are %+v (%v)", agents, err)
	}
	close(hold)
	if result := run.Wait(); result.Status != 0 || len(p.Questions()) > 0 {
		t.Errorf("it ended with %+v, and Beckon has %+v", result, p.Questions())
	}
}

func TestSetupLeavesTheSettingsAsTheyWere(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	m.Copilot(model.NewHosts(t).URL)
	settings, extension := m.Home+"/.copilot/settings.json", m.Home+"/.copilot/extensions"
	for _, own := range []string{
		"// mine\r\n{\r\n\t\"theme\": \"dark\"\r\n}\r\n",
		`{"enabledFeatureFlags": {"EXTENSIONS": false}}`,
		`{"enabledFeatureFlags": {"EXTENSIONS": true}}`,
	} {
		m.WriteFile(settings, own)
		if said := m.Run("setup", "copilot", "--yes"); !strings.Contains(said, "enabledFeatureFlags.EXTENSIONS") || !strings.Contains(said, "It will ask") {
			t.Errorf("set-up says:\n%s", said)
		}
		if saved, err := os.ReadFile(settings); !strings.Contains(strings.ReplaceAll(string(saved), " ", ""), `"EXTENSIONS":true`) {
			t.Errorf("the settings are %s (%v)", saved, err)
		}
		m.Run("setup", "copilot", "--remove", "--yes")
		if saved, err := os.ReadFile(settings); string(saved) != own {
			t.Errorf("%q has become %q (%v)", own, saved, err)
		}
		if _, err := os.Stat(extension); !os.IsNotExist(err) {
			t.Errorf("the extension's folder is left: %v", err)
		}
	}
	m.Run("setup", "copilot", "--yes")
	m.WriteFile(settings, "{}")
	if got := m.Start("doctor").Wait(); got.Status != 1 || !strings.Contains(got.Stdout, "extensions are off") {
		t.Errorf("doctor ended with %+v", got)
	}
}
