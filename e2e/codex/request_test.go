//go:build agents

package codex_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

const runDialog = "Would you like to run"

func TestCommandApprovals(t *testing.T) {
	d, s := shared(t, newest, "")
	s.model.Ask(naming)
	bystander := d.AwaitOpen(1)[0]

	call := s.model.Escalate("touch made.txt", "", "May I create made.txt?")
	q := d.AwaitOpen(2)[1]
	if q.Kind != question.KindApproval || q.Question != "May I create made.txt?" || !strings.HasSuffix(q.Detail, " 'touch made.txt'") || strings.Contains(q.Detail, "\n") {
		t.Errorf("the approval is %+v", q)
	}
	s.Await(runDialog)
	d.Run("answer", q.ID, "Allow")
	d.AwaitState(q.ID, question.Delivered)
	s.AwaitGone(runDialog)
	mustContain(t, "the output", s.model.AwaitOutput(call), `"exit_code":0`)

	call = s.model.Escalate("touch demo/denied.txt", d.Home, "And this one?")
	q = d.AwaitOpen(2)[1]
	mustContain(t, "the detail", q.Detail, "# Directory: "+d.Home+"\n")
	d.Run("answer", q.ID, "--option", "2", "--text", "Not in my home.")
	d.AwaitState(q.ID, question.Delivered)
	d.awaitNote(q.ID, "reason_heard")
	s.model.AwaitHeard(prompt, "Not in my home.")
	mustContain(t, "the output", s.model.AwaitOutput(call), "rejected by user")

	s.model.Escalate("touch always.txt", "", "And this one?")
	q = d.AwaitOpen(2)[1]
	mustContain(t, "option 3", q.Options[question.AllowWider].Description, "every Codex session", ": touch always.txt")
	d.Run("answer", q.ID, "3")
	if q = d.AwaitState(q.ID, question.Delivered); q.Note.Code != "" {
		t.Errorf("the receipt says %+v", q.Note)
	}
	rules, _ := os.ReadFile(d.CodexHome + "/rules/default.rules")
	mustContain(t, "Codex's rules", string(rules), `["touch", "always.txt"]`)

	// A command that runs on has no outcome yet, but its output shows that it was allowed.
	d.WriteFile(d.Project+"/running", "")
	call = s.model.Escalate("while test -e running; do echo up; sleep 0.2; done", "", "Start the server?")
	q = d.AwaitOpen(2)[1]
	d.Run("answer", q.ID, "Allow")
	d.AwaitState(q.ID, question.Delivered)
	os.Remove(d.Project + "/running")
	s.model.AwaitOutput(call)

	for _, keyboard := range []struct{ key, means string }{{"y", "Allow"}, {"Escape", "Deny"}} {
		s.model.Escalate("touch "+keyboard.means, "", "At the keyboard: "+keyboard.means)
		q = d.AwaitOpen(2)[1]
		s.Await("At the keyboard: " + keyboard.means)
		s.Keys(keyboard.key)
		d.awaitKeyboard(q.ID, keyboard.means)
	}

	for file, want := range map[string]bool{"made.txt": true, "denied.txt": false, "always.txt": true, "Allow": true, "Deny": false} {
		if d.exists(file) != want {
			t.Errorf("%s exists: %t, want %t", file, !want, want)
		}
	}
	d.AwaitState(bystander.ID, question.Open) // a denial's reason is no new prompt
}

func TestEditApprovals(t *testing.T) {
	d, s := shared(t, newest, "")
	d.WriteFile(d.Project+"/old.txt", "one\ntwo\n")
	patch := "*** Begin Patch\n*** Add File: new.txt\n+hello\n*** Update File: old.txt\n@@\n one\n-two\n+three\n*** End Patch\n"
	diff := []string{"+++ " + d.Project + "/new.txt\n+hello\n", "+++ " + d.Project + "/old.txt\n", "\n-two\n+three\n"}

	s.model.Use("apply_patch", patch)
	q := d.AwaitOpen(1)[0]
	mustContain(t, "the diff", q.Detail, diff...)
	d.Run("answer", q.ID, "Deny")
	d.AwaitState(q.ID, question.Delivered)
	s.AwaitGone("Would you like to make")
	if d.exists("new.txt") {
		t.Fatal("a denied edit was made")
	}

	// The diff is announced once, before Beckon is there to hear it.
	d.crash(func() {
		s.model.Use("apply_patch", patch)
		s.Await("Would you like to make")
	})
	q = d.AwaitOpen(1)[0]
	mustContain(t, "the diff", q.Detail, diff...)
	d.Run("answer", q.ID, "Allow for this session")
	d.AwaitState(q.ID, question.Delivered)
	call := s.model.Use("apply_patch", "*** Begin Patch\n*** Update File: new.txt\n@@\n-hello\n+goodbye\n*** End Patch\n")
	s.model.AwaitOutput(call)
	if text, _ := os.ReadFile(d.Project + "/new.txt"); string(text) != "goodbye\n" {
		t.Errorf("new.txt holds %q", text)
	}
}

// serveTool is an MCP server. Its tool "drop" says nothing of being harmless, so that Codex asks first.
func serveTool() error {
	server := mcp.NewServer(&mcp.Implementation{Name: "db"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "drop"}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]any) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("dropped ", in["table"])}}}, nil, nil
	})
	deploy := &mcp.Tool{Name: "deploy", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, deploy, func(_ context.Context, call *mcp.CallToolRequest, _ map[string]any) (*mcp.CallToolResult, any, error) {
		form, filled := call.Params.InputResponses["form"]
		if !filled {
			schema := json.RawMessage(`{"type":"object","required":["region"],
				"properties":{"dry":{"type":"boolean"},"region":{"type":"string","enum":["eu","us"]},"replicas":{"type":"integer","maximum":5}}}`)
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"form": &mcp.ElicitParams{Message: "Where to?", RequestedSchema: schema}}}, nil, nil
		}
		text, err := json.Marshal(form)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.ReplaceAll(string(text), `"`, "")}}}, nil, err
	})
	return server.Run(context.Background(), &mcp.StdioTransport{})
}

func toolServer(t *testing.T) string {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("[mcp_servers.db]\ncommand = %q\nargs = [%q]\nrequired = true\nstartup_timeout_sec = 90\n", program, toolArgument)
}

func TestFormsAndPermissions(t *testing.T) {
	d, s := shared(t, newest, "request_permissions_tool = true\n"+toolServer(t))
	for _, region := range []string{"eu", "us"} { // the same form twice is two asks
		call := s.model.Use("mcp__db__deploy", map[string]string{})
		open := d.AwaitOpen(3)
		mustContain(t, "the question", open[0].Question, "MCP server db", "Where to?")
		for _, refused := range [][]string{{open[1].ID, "asia"}, {open[1].ID, "--skip"}, {open[2].ID, "6"}} {
			if result := d.Start(append([]string{"answer"}, refused...)...).Wait(); result.Status != 1 {
				t.Errorf("answering %q: %+v", refused, result)
			}
		}
		d.crash(func() {})
		d.Run("answer", open[0].ID, "--skip")
		d.Run("answer", open[1].ID, region)
		d.Run("answer", open[2].ID, "3")
		mustContain(t, "the output", s.model.AwaitOutput(call), "action:accept,content:{region:"+region+",replicas:3}")
		d.AwaitState(open[1].ID, question.Unconfirmed) // Codex does not say whose answer it passed on
	}

	for _, c := range []struct{ answer, output string }{
		{"Deny", `"file_system":null`}, {"Allow", `"scope":"turn"`}, {"Allow for this session", `"scope":"session"`},
	} {
		path := d.Home + "/" + strings.ReplaceAll(c.answer, " ", "-")
		call := s.model.Call("request_permissions", map[string]any{
			"reason": "May I write there?", "permissions": map[string]any{"file_system": map[string]any{"write": []string{path}}},
		})
		q := d.AwaitOpen(1)[0]
		mustContain(t, "the detail", q.Detail, path, "until this turn ends")
		d.Run("answer", q.ID, c.answer)
		d.AwaitState(q.ID, question.Delivered)
		output := s.model.AwaitOutput(call)
		if !strings.Contains(output, c.output) || strings.Contains(output, path) == (c.answer == "Deny") {
			t.Errorf("after %s the model was told %s", c.answer, output)
		}
	}
}

// Each command reads as one echo unless its hidden character is spelled out, and runs touch.
func TestCommandsShowWhatRuns(t *testing.T) {
	d, s := shared(t, newest, "")
	for file, c := range map[string]struct{ command, spelled string }{
		"x": {"echo a: \\\r\ntouch x", "⟨CR⟩"},
		"y": {"echo a \u200d# ; touch y", "⟨U+200D⟩"},
	} {
		call := s.model.Escalate(c.command, "", "May I?")
		q := d.AwaitOpen(1)[0]
		mustContain(t, "beckon show", d.Run("show", q.ID), c.spelled)
		d.Run("answer", q.ID, "Allow")
		if s.model.AwaitOutput(call); !d.exists(file) {
			t.Errorf("%q did not make %s", c.command, file)
		}
	}
}

// The command runs in the sandbox, prints, fails, and only then asks.
func TestDenialAfterARunInTheSandbox(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	d.editConfig(`"on-request"`, "{ granular = { sandbox_approval = true, rules = true, mcp_elicitations = true } }")
	d.codex.StartServer()
	s := d.begin(prompt)
	// Codex asks only if the command fails almost at once. Otherwise it gives the model the error.
	var call string
	for tries := 0; len(d.Questions(question.Open)) == 0; tries++ {
		if tries == 20 {
			t.Skip("this machine is too busy for Codex to see that its sandbox refused a command")
		}
		call = s.model.Use("exec_command", map[string]any{"cmd": "echo trying; touch made.txt", "login": false})
		rig.Eventually(t, func() error {
			if _, ended := s.model.Output(call); !ended && len(d.Questions(question.Open)) == 0 {
				return errors.New("the command has neither ended nor asked")
			}
			return nil
		})
	}
	q := d.AwaitOpen(1)[0]
	d.Run("answer", q.ID, "Deny")
	d.AwaitState(q.ID, question.Delivered)
	if output := s.model.AwaitOutput(call); d.exists("made.txt") {
		t.Errorf("the command ran: %s", output)
	}
}

func TestToolApprovals(t *testing.T) {
	t.Parallel()
	for _, release := range []string{newest, older} {
		t.Run(release, func(t *testing.T) {
			d, s := shared(t, release, toolServer(t))
			for _, c := range []struct {
				arguments              map[string]string
				detail, answer, output string
			}{
				{map[string]string{}, "db.drop", "Deny", "rejected"},
				{map[string]string{"table": "logs"}, `"table": "logs"`, "Allow", "dropped logs"},
				{map[string]string{"table": "tmp"}, `"table": "tmp"`, "Allow for this session", "dropped tmp"},
			} {
				call := s.model.Use("mcp__db__drop", c.arguments)
				q := d.AwaitOpen(1)[0]
				mustContain(t, "the detail", q.Detail, "db.drop", c.detail)
				if c.answer == "Allow" { // the request names no item, and must be matched to its call again
					d.crash(func() {})
				}
				d.Run("answer", q.ID, c.answer)
				d.AwaitState(q.ID, question.Delivered)
				mustContain(t, "the output", s.model.AwaitOutput(call), c.output)
			}
			unasked := s.model.Use("mcp__db__drop", map[string]string{"table": "users"})
			mustContain(t, "the output", s.model.AwaitOutput(unasked), "dropped users")
		})
	}
}

func TestSubAgentApproval(t *testing.T) {
	d, s := shared(t, newest, "")
	s.model.Ask(naming)
	parents := d.AwaitOpen(1)[0]
	s.model.Call("collaboration.spawn_agent", map[string]string{"task_name": "child", "message": "Make the file."})
	child := d.llm.Other(s.model)
	child.Escalate("touch made.txt", "", "May I?")
	q := d.AwaitOpen(2)[1]
	if q.Kind != question.KindApproval || q.Agent.Session != child.ID {
		t.Errorf("the approval is %+v", q)
	}
	mustContain(t, "the title", q.Agent.Title, "sub-agent ")
	d.Run("answer", q.ID, "Allow")
	d.AwaitState(q.ID, question.Delivered)
	if !d.exists("made.txt") {
		t.Error("the command did not run")
	}
	if open := d.AwaitOpen(1); open[0].ID != parents.ID {
		t.Errorf("open: %+v", open)
	}
}

func TestPlanModeQuestions(t *testing.T) {
	t.Parallel()
	d := newDesk(rig.NewMachine(t).Serve(), newest, "")
	d.codex.StartServer()
	s := d.beginPlanning()
	pane, model := s.Pane, s.model
	ask := func(secret bool) (string, []question.Question) {
		options := []question.Option{{Label: "Yes", Description: "Slower."}, {Label: "No", Description: "Faster."}}
		call := model.Call("request_user_input", map[string]any{"questions": []map[string]any{
			{"id": "tests", "header": "Tests", "question": "Add tests?", "options": options},
			{"id": "docs", "header": "Docs", "question": "Add docs?", "options": options, "isSecret": secret},
		}})
		open := d.AwaitOpen(2)
		pane.Await("Question 1/2 (2 unanswered)")
		return call, open
	}
	answerAtKeyboard := func() {
		pane.Keys("2")
		pane.Await("Question 2/2")
		pane.Keys("1")
	}

	call, open := ask(false)
	if result := d.Start("answer", open[1].ID, strings.Repeat("word ", 13000)).Wait(); result.Status != 1 {
		t.Errorf("an answer that Codex would cut short gives %+v", result)
	}
	d.Run("answer", open[1].ID, "Only the README")
	d.awaitNote(open[1].ID, "rest_of_ask")
	d.Run("answer", open[0].ID, "--option", "1", "--text", "unit only")
	mustContain(t, "the output", model.AwaitOutput(call),
		`"tests":{"answers":["Yes","user_note: unit only"]}`, `"docs":{"answers":["None of the above","user_note: Only the README"]}`)
	d.AwaitState(open[0].ID, question.Delivered)
	d.AwaitState(open[1].ID, question.Delivered)
	pane.AwaitGone("Question 1/2")

	_, open = ask(false)
	d.Run("answer", open[0].ID, "Yes")
	answerAtKeyboard()
	d.awaitKeyboard(open[0].ID, "No")
	d.awaitKeyboard(open[1].ID, "Yes")

	_, open = ask(true)
	if result := d.Start("answer", open[0].ID, "Yes").Wait(); result.Status != 1 {
		t.Errorf("answering beside a secret: %+v", result)
	}
	answerAtKeyboard()
	for _, q := range open {
		if q = d.AwaitState(q.ID, question.Elsewhere); q.Answer != nil {
			t.Errorf("an answer beside a secret was stored: %+v", q.Answer)
		}
	}

	_, open = ask(false)
	d.Run("answer", open[0].ID, "Yes")
	pane.Keys("Escape")
	d.AwaitState(open[0].ID, question.Undelivered)
	d.AwaitState(open[1].ID, question.Withdrawn)
}
