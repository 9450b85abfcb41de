package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/question"
)

// Lines of a transcript, cut down from those of Claude Code 2.1.358.
const (
	started     = `{"type":"call-started","toolUseId":"t1","name":"Bash"}`
	hookAllowed = `{"type":"attachment","attachment":{"type":"hook_permission_decision","decision":"allow","toolUseID":"t1"}}`
	rejection   = `The user doesn't want to proceed with this tool use.`
)

func result(isError bool, text, fields string) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t1","is_error":%t,"content":%q}]}%s}`, isError, text, fields)
}

func decided(decision, source string) string {
	return fmt.Sprintf(`,"permissionDecision":{"decision":%q,"source":%q}`, decision, source)
}

func writeLines(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "session.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func describe(o source.Outcome, asked []question.Question) string {
	reports := o.Reports(asked)
	if len(reports) == 0 {
		return "waits"
	}
	text := string(reports[0].State)
	if a := reports[0].Answer; a != nil {
		text += " " + strings.Join(append(a.Selected, a.Custom, a.By), " ")
	}
	return strings.Join(strings.Fields(text), " ")
}

func TestWhatATranscriptMeans(t *testing.T) {
	command := requestFor("Bash", `{"command":"ls"}`)
	database := requestFor(questionTool, `{"questions":[{"question":"Q","options":[{"label":"A"},{"label":"B"}]}]}`)
	const nothing, saidA, toldA = -1, `,"toolUseResult":{"answers":{"Q":"A"}}`, `Your questions have been answered: "Q"="A".`
	const toldNothing = "The user did not answer the questions."
	for name, c := range map[string]struct {
		payload payload
		sent    int
		lines   []string
		want    string
	}{
		"no news":                      {command, question.Allow, []string{`{"type":"mode"}`, "half a li"}, "waits"},
		"another call's result":        {command, question.Allow, []string{strings.ReplaceAll(result(false, "", ""), "t1", "t2")}, "waits"},
		"running after our allow":      {command, question.Allow, []string{started}, "waits"},
		"running after our denial":     {command, question.Deny, []string{started}, "elsewhere Allow"},
		"running with nothing sent":    {command, nothing, []string{started}, "elsewhere Allow"},
		"our allow":                    {command, question.Allow, []string{started, result(false, "", decided("accept", "hook"))}, "delivered"},
		"the keyboard's allow first":   {command, question.Allow, []string{started, result(false, "", decided("accept", "user_temporary"))}, "elsewhere Allow"},
		"interrupted while it ran":     {command, question.Allow, []string{started, hookAllowed, result(true, rejection, "")}, "delivered"},
		"our denial":                   {command, question.Deny, []string{result(true, "", decided("reject", "hook"))}, "delivered"},
		"another hook's denial":        {command, nothing, []string{result(true, "", decided("reject", "hook"))}, "elsewhere Deny claude:hook"},
		"No with a reason":             {command, question.Deny, []string{result(true, "", decided("reject", "user_reject")+`,"userFeedback":"why"`)}, "elsewhere Deny why"},
		"Escape":                       {command, question.Allow, []string{result(true, rejection, `,"toolDenialBeforeRun":true`)}, "undelivered"},
		"no decider: our denial":       {command, question.Deny, []string{result(true, "The user denied this tool call.", "")}, "delivered"},
		"no decider: a reason":         {command, question.Deny, []string{result(true, rejection+" So the user said:\nwhy", "")}, "elsewhere Deny why"},
		"no decider: some error":       {command, question.Deny, []string{result(true, "Exit code 1", "")}, "withdrawn"},
		"our answer":                   {database, 0, []string{hookAllowed, result(false, toldA, saidA+decided("accept", "hook"))}, "delivered"},
		"an echo that the model lacks": {database, 0, []string{result(false, toldNothing, saidA+decided("accept", "hook"))}, "undelivered"},
		"an answer that is lost":       {database, 0, []string{result(false, toldNothing, `,"toolUseResult":{"answers":{}}`+decided("accept", "hook"))}, "undelivered"},
		"an answer that is cut":        {database, 0, []string{result(false, `Preview: "Q"="...`, saidA+decided("accept", "hook"))}, "withdrawn"},
		"half of the evidence":         {database, 0, []string{hookAllowed}, "waits"},
		"another hook's answer":        {database, 1, []string{result(false, "", saidA+decided("accept", "hook"))}, "elsewhere A claude:hook"},
		"the same answer, by key":      {database, 0, []string{result(false, "", saidA+decided("accept", "user_temporary"))}, "elsewhere A"},
		"a question is declined":       {database, 0, []string{result(true, "", decided("reject", "user_reject"))}, "elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			asked := answered(t, c.payload)
			if c.sent != nothing {
				asked = answered(t, c.payload, choose(c.sent))
				asked[0].SentAt = time.Now()
			}
			known := outcomes{}
			readRecords(&files.Lines{Path: writeLines(t, c.lines...)}, known.note)
			if got := describe(known["t1"].meaning(asked), asked); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTwinCallsThatEndDifferentlyProveNothing(t *testing.T) {
	asked := answered(t, requestFor("Read", `{}`), choose(question.Allow))
	asked[0].SentAt = time.Now()
	ran := outcome{Ended: true, Verdict: allowed, Decider: byHook}
	for want, twin := range map[string]outcome{"waits": {}, "delivered": ran, "withdrawn": {Ended: true, Verdict: denied, Decider: byHook}} {
		if got := describe(common([]outcome{ran, twin}).meaning(asked), asked); got != want {
			t.Errorf("beside %+v: got %q, want %q", twin, got, want)
		}
	}
}

func TestAReasonCountsOnlyIfTheModelGotIt(t *testing.T) {
	asked := answered(t, requestFor("Bash", `{"command":"ls"}`), question.Reply{Options: []int{question.Deny}, Text: "but keep the backup"})
	asked[0].SentAt = time.Now()
	for told, want := range map[string]string{denial(asked[0]): "delivered", "The user said:\nbut keep": "withdrawn"} {
		known := outcomes{}
		readRecords(&files.Lines{Path: writeLines(t, result(true, told, decided("reject", "hook")))}, known.note)
		if got := describe(known["t1"].meaning(asked), asked); got != want {
			t.Errorf("the model was told %q: got %q, want %q", told, got, want)
		}
	}
}

func TestBackgroundIsTheMessageBeforeTheCall(t *testing.T) {
	says := func(text string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}`, text)
	}
	path := writeLines(t,
		says(strings.Repeat("x", lookBackBytes)), `{"type":"custom-title","customTitle":"Storage"}`,
		says("Two designs."), result(false, "an earlier call", ""),
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t2"}]}}`, says("Later."))
	if got, want := awaitBackground(t.Context(), path, []string{"t2"}), (background{said: "Two designs.", named: "Storage", reached: true}); got != want {
		t.Errorf("got %.100v, want %+v", got, want)
	}
}
