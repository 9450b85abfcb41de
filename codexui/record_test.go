package codexui_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/codexui"
)

func askedLine(id, turn string, questions any) []byte {
	line, _ := json.Marshal(map[string]any{"type": "event_msg", "payload": map[string]any{
		"type": "item_completed", "turn_id": turn,
		"item": map[string]any{"type": "AgentMessage", "id": id, "delivery": "async", "questions": questions},
	}})
	return line
}

func TestParseCandidates(t *testing.T) {
	type questions = []codexui.Question
	one := questions{{Title: "Name?"}}
	many := func(s string, n int) []string { return slices.Repeat([]string{s}, n) }
	ask := func(q any) [][]byte { return [][]byte{askedLine("c", "t", q)} }
	other := [][]byte{[]byte(`{"type":"turn_context","payload":{"item":7}}`)}
	long := strings.Repeat("x", codexui.MaxIdentifierCharacters)
	for name, tt := range map[string]struct {
		records [][]byte
		want    string
	}{
		"no records":        {nil, "none"},
		"accepted":          {captureNamed(t, "0.177.3/collapsed_one").rollout, "candidates"},
		"refused by Codex":  {captureNamed(t, "0.177.3/rejected_calls").rollout, "none"},
		"most records":      {slices.Repeat(other, codexui.MaxRecords), "none"},
		"too many records":  {slices.Repeat(other, codexui.MaxRecords+1), "ambiguous record_limit_exceeded"},
		"torn":              {[][]byte{askedLine("c", "t", one)[:40]}, "ambiguous invalid_arguments"},
		"not an object":     {[][]byte{[]byte(`[1]`)}, "ambiguous invalid_arguments"},
		"another shape":     {ask("Name?"), "ambiguous invalid_arguments"},
		"no questions":      {ask(questions{}), "ambiguous invalid_arguments"},
		"blank title":       {ask(questions{{Title: " "}}), "ambiguous invalid_arguments"},
		"control character": {ask(questions{{Title: "a\x1b[2J"}}), "ambiguous invalid_arguments"},
		"most questions":    {ask(slices.Repeat(one, 16)), "candidates"},
		"17 questions":      {ask(slices.Repeat(one, 17)), "ambiguous invalid_arguments"},
		"most options":      {ask(questions{{"Which?", many("a", 32)}}), "candidates"},
		"33 options":        {ask(questions{{"Which?", many("a", 33)}}), "ambiguous invalid_arguments"},
		"longest title":     {ask(questions{{Title: strings.Repeat("问", 4096)}}), "candidates"},
		"long title":        {ask(questions{{Title: strings.Repeat("x", 4097)}}), "ambiguous invalid_arguments"},
		"longest label":     {ask(questions{{"Which?", many(strings.Repeat("问", 512), 1)}}), "candidates"},
		"long label":        {ask(questions{{"Which?", many(strings.Repeat("x", 513), 1)}}), "ambiguous invalid_arguments"},
		"large arguments":   {ask(slices.Repeat(questions{{Title: strings.Repeat("x", 4096)}}, 16)), "ambiguous invalid_arguments"},
		"longest id":        {[][]byte{askedLine(long, "t", one)}, "candidates"},
		"long id":           {[][]byte{askedLine(long+"x", "t", one)}, "ambiguous invalid_identity"},
		"no id":             {[][]byte{askedLine("", "t", one)}, "ambiguous invalid_identity"},
		"no turn":           {[][]byte{askedLine("c", "", one)}, "ambiguous invalid_identity"},
		"one id twice":      {slices.Repeat(ask(one), 2), "ambiguous duplicate_item_id"},
	} {
		got := codexui.ParseCandidates("0.177.3", tt.records, "")
		if outcome := strings.TrimSpace(fmt.Sprint(got.Status, " ", got.Reason)); outcome != tt.want {
			t.Errorf("%s: got %s, want %s", name, outcome, tt.want)
		}
	}
	if got := codexui.ParseCandidates("0.175.0", ask(one), ""); got.Status != codexui.StatusUnsupportedVersion {
		t.Errorf("an unverified release gives %+v", got)
	}
	want := []codexui.Evidence{{ItemID: "c", TurnID: "fallback", Questions: one}}
	if diff := cmp.Diff(want, codexui.ParseCandidates("0.154.0", [][]byte{askedLine("c", "", one)}, "fallback").Evidence); diff != "" {
		t.Error(diff)
	}
}

func TestAWindowCanBeCutAnywhere(t *testing.T) {
	c := captureNamed(t, "0.177.3/arrival_while_expanded")
	want := codexui.ParseCandidates(c.version, c.rollout, "").Evidence
	if len(want) != 3 {
		t.Fatalf("found %d calls", len(want))
	}
	for cut := range c.rollout {
		got := slices.Concat(codexui.ParseCandidates(c.version, c.rollout[:cut], "").Evidence,
			codexui.ParseCandidates(c.version, c.rollout[cut:], "").Evidence)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("cut at %d:\n%s", cut, diff)
		}
	}
}

func TestBacklog(t *testing.T) {
	type step = func(*codexui.Backlog)
	add := func(r codexui.Record) step { return func(b *codexui.Backlog) { b.Add(r) } }
	ask := func(id string) step {
		return add(codexui.Record{Kind: codexui.Asked, Call: codexui.Evidence{ItemID: id, Questions: []codexui.Question{{Title: "Go?"}}}})
	}
	say := func(text string) step { return add(codexui.Record{Kind: codexui.UserSaid, Text: text}) }
	start, end := add(codexui.Record{Kind: codexui.TurnStarted, TurnID: "t"}), add(codexui.Record{Kind: codexui.TurnEnded})
	quote, envelope := say("> Go?\n\nYes"), say(codexui.Envelope.Compose(codexui.Ref{ItemID: "a"}, "Go?", "Yes"))
	submitB := func(b *codexui.Backlog) { b.Submitted(codexui.Ref{ItemID: "b"}) }
	for _, tt := range []struct {
		name, version string
		steps         []step
		want          string // a doubtful question has a "?"
	}{
		{"a turn's end keeps it", "0.156.1", []step{end}, "a"},
		{"a turn's end clears it", "0.157.0", []step{end}, ""},
		{"a prompt keeps it", "0.154.0", []step{say("More")}, "a"},
		{"a prompt may have cleared it", "0.155.0", []step{say("More"), ask("b")}, "a? b"},
		{"a quotation is a prompt", "0.155.0", []step{say("> Elsewhere\n\nMore")}, "a?"},
		{"a steered quote", "0.155.1", []step{quote}, ""},
		{"a quote that starts a turn", "0.155.1", []step{end, start, quote}, "a?"},
		{"one quote for twins", "0.155.1", []step{ask("b"), quote}, "a b"},
		{"two quotes for twins", "0.155.1", []step{ask("b"), quote, quote}, ""},
		{"our quote for twins", "0.155.1", []step{ask("b"), submitB, quote}, "a"},
		{"an envelope names one twin", "0.156.0", []step{ask("b"), envelope}, "b"},
		{"an envelope before its time", "0.154.0", []step{envelope}, "a"},
	} {
		b := codexui.NewBacklog(tt.version)
		for _, s := range append([]step{start, say("Begin"), ask("a")}, tt.steps...) {
			s(b)
		}
		var got []string
		for _, e := range b.Evidence() {
			got = append(got, e.ItemID+strings.Repeat("?", len(e.Doubtful)))
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestALongThreadLosesNoQuestion(t *testing.T) {
	b := codexui.NewBacklog("0.154.0")
	for i := range 2 * codexui.MaxRecords {
		title := fmt.Sprint("Question ", i)
		b.Add(codexui.Record{Kind: codexui.Asked, Call: codexui.Evidence{ItemID: title, Questions: []codexui.Question{{Title: title}}}})
		if i > 0 {
			b.Add(codexui.Record{Kind: codexui.TurnStarted})
			b.Add(codexui.Record{Kind: codexui.UserSaid, Text: "> " + title + "\n\nYes"})
		}
	}
	if got := b.Evidence(); len(got) > 100 || got[0].ItemID != "Question 0" || got[0].Doubtful != nil {
		t.Errorf("%d calls are left, the first %+v", len(got), got[0])
	}
}

func FuzzParseRecord(f *testing.F) {
	for _, line := range captureNamed(f, "0.154.0/odd_text_answered").rollout {
		f.Add(line)
		f.Add(line[:len(line)/2])
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		r, err := codexui.ParseRecord(line)
		if !json.Valid(line) && err == nil {
			t.Errorf("what is not JSON reads as %+v", r)
		}
		got := codexui.ParseCandidates("0.154.0", [][]byte{line}, "turn")
		if err != nil && got.Status != codexui.StatusAmbiguous {
			t.Errorf("a bad record gives %+v", got)
		}
		if in := codexui.Inspect("0.154.0", codexui.Screen{}, got.Evidence); in.Reason == codexui.InvalidDurableEvidence {
			t.Errorf("Inspect refuses %+v", got)
		}
	})
}

func BenchmarkParseRecord(b *testing.B) {
	rollout := captureNamed(b, "0.177.3/typing_delivered").rollout
	b.SetBytes(int64(len(slices.Concat(rollout...))))
	for b.Loop() {
		for _, line := range rollout {
			if _, err := codexui.ParseRecord(line); err != nil {
				b.Fatal(err)
			}
		}
	}
}
