//go:build agents

package compat_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

func released(t *testing.T) *rig.Machine {
	m := rig.NewMachine(t)
	m.Binary = rig.Released(t)
	return m
}

func heard(t *testing.T, asker *rig.Process, want string) {
	t.Helper()
	if got := asker.Wait(); got.Status != 0 || got.Stdout != want+"\n" {
		t.Errorf("the asker got %+v, want %q", got, want)
	}
}

func TestAnUpgradeWithQuestionsInFlight(t *testing.T) {
	t.Parallel()
	m, phone := released(t), telegram.New(t)
	m.Configure(standin.Config(phone, standin.Settings{}))
	m.Serve()
	asker := m.Start("ask", "Ship it?", "-o", "Yes", "-o", "No")
	card := phone.Room().AwaitCard("Ship it?")
	answered := raise(m, question.Ask{Key: "k", Memo: []byte(`{"turn":7}`), Context: "On Größe.", Prompts: []question.Prompt{{Question: "Colour?"}}})[0].ID
	other := phone.Room().AwaitCard("Colour?")
	m.Run("answer", answered, "teal")
	phone.Room().AwaitSettled(other, "teal")
	m.Stop()

	m.Binary = rig.Binary()
	m.Serve()
	phone.Choose(standin.Owner, card, "No")
	heard(t, asker, "No")
	phone.Room().AwaitSettled(card, "Delivered")
	if cards := phone.Room().Messages("Ship it?"); len(cards) != 1 {
		t.Errorf("cards: %v", cards)
	}
	if held, err := m.Client.Held(t.Context(), "fixture"); err != nil || len(held) != 1 || string(held[0].Memo) != `{"turn":7}` || held[0].Questions[0].Answer.Custom != "teal" {
		t.Errorf("the watcher gets back %+v, %v", held, err)
	}
	if found := m.Run("list", "--all", "--search", "GRÖßE"); !strings.Contains(found, answered) {
		t.Errorf("a search misses the context of an old question:\n%s", found)
	}
}

func TestAReleasedMachineOfANewHub(t *testing.T) {
	t.Parallel()
	phone, laptop := telegram.New(t), released(t)
	hub := rig.NewHub(t, standin.Config(phone, standin.Settings{}))
	laptop.Configure(hub.Table("laptop"))
	asker := laptop.Serve().Start("ask", "How long?", "-o", "30 seconds, which most clients expect", "-o", "5 minutes")
	card := phone.Room().AwaitCard("How long?")
	id := hub.AwaitOpen(1)[0].ID
	// The release would take this for free text.
	_, err := hub.Client.Answer(t.Context(), id, question.Reply{Typed: "2.", Numbered: true})
	check(t, err)
	heard(t, asker, "5 minutes")
	phone.Room().AwaitSettled(card, "Delivered")
}

const privateRoute = "[[route]]\ndir = \"/home/me/code/api\"\nto = []\n"

func TestANewMachineOfAReleasedHub(t *testing.T) {
	t.Parallel()
	phone, laptop := telegram.New(t), rig.NewMachine(t)
	hub := rig.NewHubOn(released(t), standin.Config(phone, standin.Settings{}))
	laptop.Configure(hub.Table("laptop") + "kinds = [\"question\", \"turn\"]\n" + privateRoute)
	laptop.Serve()
	raise(laptop, question.Ask{Key: "k", Prompts: []question.Prompt{{Question: "Something private?"}}})
	_, err := laptop.Client.Raise(t.Context(), question.Ask{
		Agent: question.Agent{Kind: "test", Session: "s"}, Key: "k", Source: "test", Kind: question.KindTurn, Prompts: []question.Prompt{question.Finished("Done.")},
	})
	check(t, err)
	asker := laptop.Start("ask", "Ship hunter2?", "-o", "Yes")
	card := phone.Room().AwaitCard("Ship hunter2?")
	all := hub.Questions()
	if len(all) != 1 {
		t.Fatalf("a hub that knows neither turns nor private routes was sent %+v", all)
	}
	phone.Choose(standin.Owner, card, "Yes")
	heard(t, asker, "Yes")
	hub.AwaitState(all[0].ID, question.Delivered)
	laptop.Run("forget", all[0].ID)
	phone.Room().Await("the card to lose its text", func() bool { return len(phone.Room().Messages("hunter2")) == 0 })
}

func TestAMachinesPrivateRouteHoldsAtANewHub(t *testing.T) {
	t.Parallel()
	phone, laptop := telegram.New(t), rig.NewMachine(t)
	hub := rig.NewHub(t, standin.Config(phone, standin.Settings{}))
	laptop.Configure(hub.Table("laptop") + privateRoute)
	raise(laptop.Serve(), question.Ask{Key: "k", Prompts: []question.Prompt{{Question: "Something private?"}}})
	hub.AwaitOpen(1)
	laptop.Start("ask", "Ship it?")
	phone.Room().AwaitCard("Ship it?")
	if leaked := phone.Room().Messages("private"); len(leaked) > 0 {
		t.Errorf("the hub posted %v", leaked)
	}
}

// Each is run as an installed entry would run it, until the person upgrades that too.
func TestTheReleasedHookAndMCPServerOfANewDaemon(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	start := func(input string, args ...string) *rig.Process {
		cmd := m.Command(rig.Released(t), args...)
		stdin, err := cmd.StdinPipe()
		check(t, err)
		p := rig.Start(t, cmd)
		_, err = fmt.Fprintln(stdin, input)
		if check(t, err); args[0] == "hook" {
			check(t, stdin.Close())
		}
		return p
	}

	m.WriteFile(m.Home+"/transcript.jsonl", "")
	event, err := json.Marshal(map[string]any{
		"hook_event_name": "PermissionRequest", "session_id": "s", "cwd": m.Project, "transcript_path": m.Home + "/transcript.jsonl",
		"permission_mode": "default", "tool_name": "Bash", "tool_input": map[string]string{"command": "make"},
	})
	check(t, err)
	hook := start(string(event), "hook", "claude")
	m.Run("answer", m.AwaitOpen(1)[0].ID, "Allow")
	if got := hook.Wait(); !strings.Contains(got.Stdout, `"behavior":"allow"`) {
		t.Errorf("the hook gives %+v", got)
	}

	server := start(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ask_user_question","arguments":{"questions":[{"id":"c","question":"Colour?"}]}}}`, "mcp")
	id := m.AwaitOpen(1)[0].ID
	m.Run("answer", id, "teal")
	m.AwaitState(id, question.Delivered)
	rig.Eventually(t, func() error {
		if got := server.Stdout.String(); !strings.Contains(got, `"custom":"teal"`) {
			return fmt.Errorf("the server gives %s", got)
		}
		return nil
	})
}
