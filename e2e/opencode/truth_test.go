//go:build agents

package opencode_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestACardShowsItsOwnCommandAndDirectory(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *program) {
		term := p.open()
		allow := func(q question.Question) {
			t.Helper()
			p.Run("answer", q.ID, "Allow")
			p.AwaitState(q.ID, question.Delivered)
		}

		// Some providers number their calls, so two subagents can use one id.
		subagent := func(command string) model.HostCall {
			call := p.shell(command)
			call.ID = "call_0"
			input := map[string]string{"description": "Child", "prompt": p.scene(calls(call)), "subagent_type": "general", "agent": "general"}
			return model.HostCall{Tool: map[string]string{first: "task", second: "subagent"}[p.release], Input: input}
		}
		term.play(calls(subagent("touch one"), subagent("touch two")))
		for _, q := range p.AwaitOpen(2) {
			name := strings.TrimPrefix(q.Detail, "touch ")
			if p.exists(name) {
				t.Fatalf("%q had run before it was allowed", q.Detail)
			}
			allow(q)
			p.awaitFile(name)
		}
		p.awaitTurn("MODEL SAW")
		term.AwaitIdle()

		term.play(calls(p.shell(fmt.Sprintf("# in %q\ntouch forged", p.Project+"/sub"))))
		q := p.AwaitOpen(1)[0]
		if want := fmt.Sprintf("# in %q\n", p.Project); !strings.HasPrefix(q.Detail, want) {
			t.Errorf("the card begins %q, want %q", q.Detail, want)
		}
		allow(q)
		p.awaitTurn("MODEL SAW")
		term.AwaitIdle()

		term.play(model.HostStep{Status: http.StatusTooManyRequests, Text: "Rate limit reached"})
		if !p.awaitTurn("Rate limit reached").Failed {
			t.Error("a wait of an hour is not a failure")
		}
	})
}

func (p *program) awaitFile(name string) {
	p.T.Helper()
	rig.Eventually(p.T, func() error {
		_, err := os.Stat(p.Project + "/" + name)
		return err
	})
}

func TestARefusedCallOfAScriptIsNeverCalledAllowed(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := install(rig.NewMachine(t).Serve(), second)
	p.Run("setup", "opencode", "--yes")
	path := p.Home + "/.config/opencode/opencode.json"
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p.WriteFile(path, strings.Replace(string(saved), `"bash": "ask", "edit": "ask"`, `"*": "ask"`, 1))
	term := p.open()
	term.Finish("Ready.")
	p.awaitTurn("Ready.")
	script := func(names string) model.HostStep {
		return model.Use("execute", map[string]string{"code": `return await Promise.all(` + names + `.map(x => tools.beckon.ask_user_question({questions:[{id:"a",question:x}]})))`})
	}

	term.play(script(`["Staging"]`))
	q := p.AwaitOpen(1)[0]
	p.Run("answer", q.ID, "deny", "not now please")
	p.AwaitState(q.ID, question.Delivered)
	p.awaitTurn("not now please")
	term.AwaitIdle()

	term.play(script(`["Staging","Prod"]`))
	asked := p.AwaitOpen(2)
	term.pane.Await("Allow once")
	term.pane.Keys("Escape")
	for _, q := range asked {
		if q = p.AwaitState(q.ID, question.Elsewhere); q.Answer != nil && q.Answer.Options[0] != question.Deny {
			t.Errorf("a refused call ended %+v", q.Answer)
		}
	}
}
