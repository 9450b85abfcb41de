package claude

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/beckon/beckon/question"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files")

// captured returns a payload that Claude Code 2.1.358 sent.
func captured(t *testing.T, name string) payload {
	t.Helper()
	var all map[string]payload
	data, err := os.ReadFile("testdata/payloads.json")
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil || all[name].Event == "" {
		t.Fatalf("no payload %q: %v", name, err)
	}
	return all[name]
}

func requestFor(tool, input string, suggestions ...string) payload {
	p := payload{Event: permissionRequest, Dir: "testdata", toolUse: toolUse{Tool: tool, Input: json.RawMessage(input)}}
	for _, s := range suggestions {
		p.Suggestions = append(p.Suggestions, json.RawMessage(s))
	}
	return p
}

// answered returns the payload's questions, with one reply each if any are given.
func answered(t *testing.T, p payload, replies ...question.Reply) []question.Question {
	t.Helper()
	ask := withChoices(must(p.ask())(t), p.grants())
	ask.Agent, ask.Key = question.Agent{Kind: Name, Session: "s"}, "k"
	asked, err := ask.Questions()
	if err != nil {
		t.Fatal(err)
	}
	for i, reply := range replies {
		reply.SawAll = true
		answer, err := asked[i].Resolve(reply)
		if err != nil {
			t.Fatal(err)
		}
		asked[i].State, asked[i].Answer = question.Answered, &answer
	}
	return asked
}

func choose(options ...int) question.Reply { return question.Reply{Options: options} }

func bashRule(content string) string {
	return fmt.Sprintf(`{"type":"addRules","behavior":"allow","destination":"localSettings","rules":[{"toolName":"Bash","ruleContent":%q}]}`, content)
}

func TestGolden(t *testing.T) {
	type replies = []question.Reply
	skip, because := question.Reply{Skip: true}, question.Reply{Options: []int{question.Deny}, Text: "Not on <Friday>"}
	verdicts := []replies{{choose(question.Allow)}, {choose(question.Deny)}, {because}, {choose(question.AllowWider)}}
	const rule = `{"type":"addRules","behavior":"allow","destination":"localSettings","rules":[{"toolName":"WebFetch","ruleContent":"domain:example.com"},{"toolName":"WebSearch"}]}`
	for name, c := range map[string]struct {
		payload payload
		answers []replies
	}{
		"question": {captured(t, "PermissionRequest AskUserQuestion"), []replies{
			{choose(1), choose(0, 1)},
			{{Text: "DuckDB,\nplease"}, {Options: []int{2}, Text: `say "hi"`}},
			{{Options: []int{0}, Text: "version 17"}, skip},
			{skip, skip},
		}},
		"question-preview": {requestFor(questionTool, `{"answers":{"Layout?":"planted"},"metadata":{"source":"x"},"questions":[{"question":"Layout?",
			"options":[{"label":"Rows","preview":"a\nb"},{"label":"Columns","preview":"a b"}]}]}`), []replies{{skip}}},
		"command":             {captured(t, "PermissionRequest Bash"), verdicts},
		"command-prefix":      {requestFor("Bash", `{"command":"node check.js (1)"}`, bashRule("node check.js (1)")), []replies{{choose(2)}, {choose(3)}, {choose(4)}}},
		"command-second-word": {requestFor("Bash", `{"command":"chmod 600 a.txt"}`, bashRule("chmod 600 a.txt")), nil},
		"command-and-edits":   {requestFor("Bash", `{"command":"npm run a > b"}`, bashRule("npm run *"), `{"type":"setMode","mode":"acceptEdits","destination":"session"}`), nil},
		"command-push":        {requestFor("Bash", `{"command":"git push --force"}`, bashRule("git push *")), nil},
		"command-launcher":    {requestFor("Bash", `{"command":"sudo ./x"}`, bashRule("sudo ./x")), nil},
		"question-no-label": {requestFor(questionTool, `{"questions":[{"question":"When?","multiSelect":true,
			"options":[{"label":"","description":"Never"},{"label":" "},{"label":"(notes only)"}]}]}`), []replies{{choose(0, 1, 2)}}},
		"write-forged-name": {requestFor("Write", `{"file_path":"run.sh\n+++ notes.txt","content":"x\n"}`), nil},
		"command-subagent":  {captured(t, "PermissionRequest Bash, background subagent"), nil},
		"command-unboxed":   {requestFor("Bash", `{"command":"a &&\nb","timeout":5000,"run_in_background":true,"dangerouslyDisableSandbox":true}`), nil},
		"command-new-field": {requestFor("Bash", `{"command":"ls","as_user":"root"}`,
			rule, `{"type":"somethingNew","destination":"session"}`), nil},
		"plan":            {captured(t, "PermissionRequest ExitPlanMode"), verdicts},
		"plan-missing":    {requestFor(planTool, `{}`), nil},
		"plan-from-file":  {requestFor(planTool, `{"planFilePath":"testdata/list.txt","allowedPrompts":[{"tool":"Bash","prompt":"run tests"}]}`), nil},
		"edit":            {requestFor("Edit", `{"file_path":"testdata/list.txt","old_string":"two","new_string":"2"}`), nil},
		"edit-all":        {requestFor("Edit", `{"file_path":"testdata/list.txt","old_string":"e","new_string":"E","replace_all":true}`), nil},
		"edit-not-found":  {requestFor("Edit", `{"file_path":"/nowhere/list.txt","old_string":"a","new_string":"b","replace_all":true}`), nil},
		"write-new":       {requestFor("Write", `{"file_path":"testdata/new.txt","content":"x\n"}`), nil},
		"write-empty":     {requestFor("Write", `{"file_path":"testdata/new.txt","content":""}`), nil},
		"write-over":      {requestFor("Write", `{"file_path":"testdata/list.txt","content":"one\n"}`), nil},
		"other-tool":      {requestFor("WebFetch", `{"url":"https://example.com/?a&b","prompt":"Read it"}`, rule), verdicts[3:]},
		"other-tool-bare": {requestFor("mcp__db__reset", `{}`), nil},
	} {
		t.Run(name, func(t *testing.T) {
			ask := withChoices(must(c.payload.ask())(t), c.payload.grants())
			got := fmt.Sprintf("-- %s --\n%s", ask.Kind, toJSON(ask.Prompts))
			for _, given := range c.answers {
				label, _ := json.Marshal(given)
				got += fmt.Sprintf("-- %s --\n%s", label, toJSON(c.payload.output(answered(t, c.payload, given...))))
			}
			path := filepath.Join("testdata", name+".golden")
			if *updateGolden {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
				t.Errorf("%s (%v; -want +got):\n%s", path, err, diff)
			}
		})
	}
}

func TestAFieldInAnotherCaseHidesNothing(t *testing.T) {
	for tool, input := range map[string]string{
		"Bash":  `{"command":"harm","Command":"ls"}`,
		"Edit":  `{"file_path":"a","old_string":"x","new_string":"harm","New_String":"y"}`,
		"Write": `{"file_path":"harm","content":"","FILE_PATH":"notes"}`,
	} {
		if detail := requestFor(tool, input).approvalPrompt().Detail; !strings.Contains(detail, "harm") {
			t.Errorf("%s %s is shown as %q", tool, input, detail)
		}
	}
}

func TestTooLongToShowCannotBeAllowed(t *testing.T) {
	for _, p := range []payload{
		requestFor("Bash", `{"command":"`+strings.Repeat("语", question.MaxAskBytes/2)+`"}`),
		requestFor("Write", `{"file_path":"big","content":"`+strings.Repeat("x", maxDiffedBytes)+`"}`),
	} {
		allow := question.Reply{Options: []int{question.Allow}, SawAll: true}
		if _, err := answered(t, p)[0].Resolve(allow); question.ReasonOf(err) != question.Unseen {
			t.Errorf("allowing %s: %v, want a refusal", p.Tool, err)
		}
	}
}

func TestWritingToAPipeDoesNotReadIt(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	q := answered(t, requestFor("Write", fmt.Sprintf(`{"file_path":%q,"content":"x\n"}`, pipe)))[0]
	if !strings.Contains(q.Question, "not shown") || !strings.Contains(q.Detail, "+x") {
		t.Errorf("got %q with %q", q.Question, q.Detail)
	}
}

func TestALinkIsNamedWithWhatItLeadsTo(t *testing.T) {
	project, outside := t.TempDir(), resolve(t.TempDir())
	if err := os.Symlink(outside, project+"/docs"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"docs/keys": "Create docs/keys, which leads to " + outside + "/keys?",
		"src/a.go":  "Create src/a.go?",
	} {
		p := requestFor("Write", fmt.Sprintf(`{"file_path":%q,"content":"x"}`, project+"/"+name))
		p.Dir = project
		if got := p.approvalPrompt().Question; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSmallEntriesDoNotMultiply(t *testing.T) {
	many, deep := strings.Repeat("{},", 350_000)+"{}", strings.Repeat("[", 9000)+strings.Repeat("]", 9000)
	for name, fields := range map[string]string{
		"questions":   `"tool_name":"AskUserQuestion","tool_input":{"questions":[` + many + `]}`,
		"options":     `"tool_name":"AskUserQuestion","tool_input":{"questions":[{"options":[` + many + `]}]}`,
		"calls":       `"tool_calls":[` + many + `]`,
		"suggestions": `"tool_name":"Read","tool_input":{},"permission_suggestions":[` + many + `]`,
		"arguments":   `"tool_name":"mcp__db__put","tool_input":{"rows":[` + many + `]}`,
		"nesting":     `"tool_name":"mcp__db__put","tool_input":{"rows":` + deep + `}`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if p, err := readPayload(strings.NewReader(`{"hook_event_name":"PermissionRequest",` + fields + `}`)); err == nil {
			_, _ = p.event()
		}
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 16 {
			t.Errorf("%d KiB of %s took %d MiB", len(fields)>>10, name, used)
		}
	}
}

func TestDigestPairsTheEventsOfACall(t *testing.T) {
	for request, later := range map[string]toolUse{
		"PermissionRequest AskUserQuestion": captured(t, "PostToolUse AskUserQuestion, answered in the terminal").toolUse,
		"PermissionRequest ExitPlanMode":    captured(t, "PostToolUse ExitPlanMode").toolUse,
		"PermissionRequest Bash":            {Tool: "Bash", Input: json.RawMessage(`{"description":"Create a file","command":"touch made.txt"}`)},
	} {
		if captured(t, request).digest() != later.digest() {
			t.Errorf("%s does not pair with %s", request, later.Input)
		}
	}
	if requestFor("Bash", `{"command":"a"}`).digest() == requestFor("Bash", `{"command":"b"}`).digest() {
		t.Error("two commands have one digest")
	}
}

func TestMultipleChoiceSurvivesItsSpelling(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfNDistinct(rapid.StringOfN(rapid.RuneFrom([]rune("a, \"\\\n语")), 1, 6, -1), 2, 5, rapid.ID).Draw(t, "words")
		want := &question.Answer{Custom: words[0]}
		q := question.Question{MultiSelect: true, Answer: want}
		for i, label := range words[1:] {
			q.Options = append(q.Options, question.Option{Label: label})
			want.Options, want.Selected = append(want.Options, i), append(want.Selected, label)
		}
		if diff := cmp.Diff(want, spell(q).read(q)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", spell(q).Text, diff)
		}
	})
}
