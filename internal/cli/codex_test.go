package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beckon/beckon/codexui"
)

func TestCodexInspect(t *testing.T) {
	const screen = "\n\n\n• Queued follow-up inputs\n\n  Name?\n\n  Type your answer\n\n  enter submit   ^] skip   shift+→ main prompt\n"
	const asked = `{"type":"event_msg","payload":{"type":"item_completed","turn_id":"t","item":` +
		`{"type":"AgentMessage","id":"call_a","delivery":"async","questions":[{"title":"Name?"}]}}}`
	const ended = `{"type":"event_msg","payload":{"type":"task_complete","turn_id":"t"}}`
	long := strings.Repeat(`{"type":"turn_context"}`+"\n", 2*codexui.MaxRecords)
	for name, tt := range map[string]struct {
		screen, rollout, flags string
		want                   string // the state and reason, or a part of the error
	}{
		"pending":               {screen, asked, "--cursor 2:7", "expanded"},
		"early in a long one":   {screen, asked + "\n" + long, "", "expanded"},
		"saved on Windows":      {screen, "\ufeff" + asked + "\r\n\r\n", "", "expanded"},
		"its turn has ended":    {screen, asked + "\n" + ended, "", "ambiguous question_match_missing"},
		"a cursor after text":   {screen, asked, "--cursor 18:7", "ambiguous existing_answer_draft"},
		"a torn record":         {screen, asked + "\n" + ended[:30], "", "ambiguous invalid_durable_evidence"},
		"a huge screen":         {strings.Repeat("问", 4*codexui.MaxScreenCharacters), asked, "", "ambiguous capture_limit_exceeded"},
		"an unverified release": {screen, "not JSON", "--version 0.175.0", "ambiguous unsupported_version"},
		"a bad cursor":          {screen, asked, "--cursor 2,7", "give X:Y"},
		"a missing file":        {screen, asked, "--rollout /no/such/rollout", "/no/such/rollout"},
	} {
		rollout := filepath.Join(t.TempDir(), "rollout.jsonl")
		if err := os.WriteFile(rollout, []byte(tt.rollout), 0o600); err != nil {
			t.Fatal(err)
		}
		var out, complaints strings.Builder
		cmd := inspectCommand()
		cmd.SetIn(strings.NewReader(tt.screen))
		cmd.SetOut(&out)
		cmd.SetErr(&complaints)
		cmd.SetArgs(append([]string{"--version", "0.177.3", "--screen", "-", "--rollout", rollout}, strings.Fields(tt.flags)...))
		if err := cmd.Execute(); err != nil {
			if !strings.Contains(err.Error(), tt.want) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		var in codexui.Inspection
		err := json.Unmarshal([]byte(out.String()), &in)
		if got := strings.TrimSpace(string(in.State) + " " + string(in.Reason)); err != nil || got != tt.want {
			t.Errorf("%s: got %s (%v), want %s", name, &out, err, tt.want)
		}
	}
}

func TestCodexInspectCanBeInterrupted(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(`{"type":"turn_context"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	silent, _ := io.Pipe()
	defer silent.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := readScreen(ctx, silent, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("waiting for the screen: %v", err)
	}
	if _, err := readEvidence(ctx, "0.177.3", file); !errors.Is(err, context.Canceled) {
		t.Errorf("reading the rollout: %v", err)
	}
}
