package codexui_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/codexui"
)

func TestJSONHasTheContractsNames(t *testing.T) {
	var got strings.Builder
	for _, name := range []string{"idle_composer", "collapsed_one_countdown", "expanded_second_option", "expanded_2_of_3", "draft_other"} {
		text, err := json.MarshalIndent(everything.inspect(t, captureNamed(t, "0.177.3/"+name)), "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&got, "-- %s --\n%s\n", name, text)
	}
	golden(t, "inspections.golden", got.String())
}

func TestDigests(t *testing.T) {
	for _, tt := range []struct {
		a, b            string
		exact, semantic bool // whether each stays the same
	}{
		{"collapsed_one", "collapsed_countdown_over", true, true},
		{"collapsed_one", "collapsed_one_countdown", false, true},
		{"expanded_single_select", "expanded_second_option", false, true},
		{"collapsed_one", "collapsed_several", false, false},
		{"identical_first", "identical_second", false, false},
	} {
		a := everything.inspect(t, captureNamed(t, "0.177.3/"+tt.a)).PromptEvidence
		b := everything.inspect(t, captureNamed(t, "0.177.3/"+tt.b)).PromptEvidence
		if (a.ExactRegion == b.ExactRegion) != tt.exact || (a.Semantic == b.Semantic) != tt.semantic {
			t.Errorf("%+v: got %+v and %+v", tt, a, b)
		}
	}
}

func TestBadScreens(t *testing.T) {
	c := captureNamed(t, "0.177.3/expanded_single_select")
	good, evidence := c.screen.Text, c.evidence(t)
	for name, tt := range map[string]struct {
		text string
		want codexui.Reason
	}{
		"saved on Windows":    {"\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"), ""},
		"with a hyperlink":    {strings.ReplaceAll(good, "SQLite", "\x1b]8;;https://a.test\x1b\\SQLite\x1b]8;;\x1b\\"), ""},
		"most lines":          {strings.Repeat("\n", codexui.MaxScreenLines-c.height) + good, ""},
		"too many lines":      {strings.Repeat("\n", codexui.MaxScreenLines-c.height+1) + good, codexui.CaptureLimitExceeded},
		"too many characters": {strings.Repeat("x", codexui.MaxScreenCharacters) + good, codexui.CaptureLimitExceeded},
		"empty":               {"", codexui.PartialOrUnknownSurface},
		"a bell":              {"\a" + good, codexui.UnsafeControl},
		"a carriage return":   {"a\rb" + good, codexui.UnsafeControl},
		"a C1 control":        {"\u009b" + good, codexui.UnsafeControl},
		"a cursor movement":   {"\x1b[2Jm" + good, codexui.UnsafeControl},
		"a torn escape":       {good + "\x1b[38;5", codexui.UnsafeControl},
		"a torn character":    {good + "\xe2\x80", codexui.UnsafeControl},
		"a shell below":       {good + "$ \n", codexui.PartialOrUnknownSurface},
		"another title":       {strings.ReplaceAll(good, "database", "cache"), codexui.QuestionMatchMissing},
		"another label":       {strings.ReplaceAll(good, "MySQL", "MySQL 8"), codexui.QuestionMatchMissing},
	} {
		if got := codexui.Inspect(c.version, codexui.Screen{Text: tt.text}, evidence); got.Reason != tt.want {
			t.Errorf("%s: got %s %q, want %q", name, got.State, got.Reason, tt.want)
		}
	}
	want := codexui.Inspection{State: codexui.Ambiguous, Reason: codexui.UnsupportedVersion}
	if diff := cmp.Diff(want, codexui.Inspect("0.175.0", c.screen, evidence)); diff != "" {
		t.Error(diff)
	}
}

func TestEvidence(t *testing.T) {
	type calls = []codexui.Evidence
	for _, tt := range []struct {
		name, capture string
		change        func(calls) calls
		want          string // the reason, or the match
	}{
		{"unknown, collapsed", "collapsed_several", func(calls) calls { return nil }, ""},
		{"unknown, expanded", "expanded_1_of_3", func(calls) calls { return nil }, "question_match_missing"},
		{"none pending", "collapsed_several", func(calls) calls { return calls{} }, "pending_count_mismatch"},
		{"too few pending", "expanded_1_of_3", func(e calls) calls { e[0].Gone = []int{2}; return e }, "pending_count_mismatch"},
		{"another count", "collapsed_several", func(e calls) calls { e[0].RemainingCount = new(2); return e }, "pending_count_mismatch"},
		{"the focus is proved", "collapsed_several", func(e calls) calls { e[0].CurrentIndex = new(1); return e }, "call_a#1"},
		{"the focus is elsewhere", "expanded_1_of_3", func(e calls) calls { e[0].CurrentIndex = new(1); return e }, "question_match_missing"},
		{"an index out of range", "collapsed_several", func(e calls) calls { e[0].CurrentIndex = new(3); return e }, "invalid_durable_evidence"},
		{"one call twice", "collapsed_several", func(e calls) calls { return append(e, e[0]) }, "invalid_durable_evidence"},
		{"a doubtful question", "expanded_1_of_3", func(e calls) calls { e[0].Doubtful = []int{0}; return e }, "call_a#0"},
		{"a twin", "expanded_single_select", func(e calls) calls { return append(e, twin(e[0])) }, "question_match_ambiguous"},
		{"a doubtful twin", "expanded_single_select", func(e calls) calls { return append(e, twin(e[0], 0)) }, "call_a#0"},
	} {
		c := captureNamed(t, "0.177.3/"+tt.capture)
		in := codexui.Inspect(c.version, c.screen, tt.change(c.evidence(t)))
		got := string(in.Reason)
		if in.Match != nil {
			got = refName(in.Match.Ref())
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func twin(e codexui.Evidence, doubtful ...int) codexui.Evidence {
	e.ItemID, e.Doubtful = "twin", doubtful
	return e
}

func editorWith(rows string) codexui.Screen {
	return codexui.Screen{Text: "\n\n\n• Queued follow-up inputs\n\n" + rows + "\n\n  enter submit   ^] skip   shift+→ main prompt\n"}
}

func callWith(q codexui.Question) []codexui.Evidence {
	return []codexui.Evidence{{ItemID: "c", TurnID: "t", Questions: []codexui.Question{q}}}
}

func TestMarkdownLetsGoOfMarkupAlone(t *testing.T) {
	for _, tt := range []struct {
		title, drawn string
		match        bool
	}{
		{"Use **this** or [that](https://a.test)?", "Use this or that (https://a.test)?", true},
		{"Which?\n\n- a &amp; b\n\n```go\nx := a*b\n```", "Which?\n\n  • a & b\n\n  x := a*b", true},
		{"Is x < 5?", "Is x > 5?", false},
		{"Use C++?", "Use C?", false},
		{"Set it to -5?", "Set it to 5?", false},
		{"Proceed?", "Drop the table.\n\n  Proceed?", false},
	} {
		in := codexui.Inspect("0.177.3", editorWith("  "+tt.drawn+"\n\n  Type your answer"), callWith(codexui.Question{Title: tt.title}))
		if (in.State == codexui.Expanded) != tt.match {
			t.Errorf("%+v: got %s %s", tt, in.State, in.Reason)
		}
	}
}

func TestADroppedLabelRenumbersTheRest(t *testing.T) {
	q := codexui.Question{Title: "Which?", Options: []string{strings.Repeat("问", 200), "b"}}
	in := codexui.Inspect("0.177.3", editorWith("  Which?\n\n  › 1. b\n    2. Other"), callWith(q))
	if in.State != codexui.Expanded || in.Match.Question.Options[0].Label != "b" || in.Plan.FreeText.NativeOrdinal != 2 {
		t.Errorf("got %+v", in)
	}
}

func TestVerifyInjectedText(t *testing.T) {
	for _, tt := range []struct {
		capture, text string
		index         int
		want          bool
	}{
		{"0.154.0/draft_other", "DuckDB", 0, true},
		{"0.177.3/draft_other", "DuckDB", 0, true},
		{"0.177.3/draft_equals_placeholder", "Type your answer", 0, true},
		{"0.177.3/draft_other", "DuckDB", 1, false},
		{"0.177.3/draft_other", "Duck", 0, false},
		{"0.177.3/draft_other_unselected", "DuckDB", 0, false},
		{"0.177.3/expanded_single_select", "Postgres", 0, false},
		{"0.177.3/expanded_free_text", "Type your answer", 0, false},
		{"0.154.0/other_selected", "Other", 0, false},
		{"0.177.3/draft_whitespace", "", 0, false},
		{"0.177.3/draft_whitespace", "What should the service be called?", 0, false},
		{"0.177.3/paste_control_bytes", "bcd", 0, false},
		{"0.154.0/draft_wrapped", "that has to wrap a fairly long answer that has to wrap", 4, false},
		{"0.177.3/approval_over_question", "Yes, proceed (y)", 0, false},
	} {
		c := captureNamed(t, tt.capture)
		e := c.evidence(t)
		id := codexui.QuestionID(codexui.Ref{ItemID: e[0].ItemID, Index: tt.index}, e[0].Questions[tt.index])
		if got := codexui.VerifyInjectedText(c.version, c.screen, e, id, tt.text); got != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
	q := codexui.Question{Title: "Name?"}
	for rows, want := range map[string]bool{
		"  Name?\n\n  mine":               true,
		"  Name?\n\n  theirs\n\n  mine":   false,
		"  Name?\n\n\n\n\n\n\n\n\n  mine": false, // the field has scrolled
		"  Name?\n\n  mine\n":             false,
	} {
		id := codexui.QuestionID(codexui.Ref{ItemID: "c"}, q)
		if got := codexui.VerifyInjectedText("0.177.3", editorWith(rows), callWith(q), id, "mine"); got != want {
			t.Errorf("%q: got %v", rows, got)
		}
	}
}

func TestFits(t *testing.T) {
	q := codexui.Question{Title: "Which?", Options: []string{"a"}}
	for text, want := range map[string]bool{
		"用 SQLite 🚀 é": true, strings.Repeat("x", 70): true, strings.Repeat("问", 35): true,
		strings.Repeat("x", 71): false, strings.Repeat("问", 36): false, " ": false,
		"a\nb": false, "a\tb": false, "a\x1b[201~\r": false, "a\u009b201~": false, "\xff": false,
		"a\u202eb": false, "👍🏽": false, "⚠️": false, "👩‍💻": false, "🪿": false,
	} {
		if got := q.Fits(text, 80); got != want {
			t.Errorf("Fits(%q) = %v", text, got)
		}
	}
}

func TestMainComposer(t *testing.T) {
	for name, want := range map[string]struct{ visible, draft bool }{
		"idle_composer": {true, false}, "turn_end_with_draft": {true, true}, "imitation_expanded": {true, false},
		"collapsed_one": {false, false}, "collapsed_main_draft": {false, true}, "shell_mode": {false, true},
		"collapsed_short": {}, "expanded_1_of_3": {}, "approval_over_question": {}, "sidebar_open": {},
	} {
		c := captureNamed(t, "0.177.3/"+name)
		visible, draft := codexui.MainComposerVisible(c.version, c.screen), everything.inspect(t, c).MainDraft
		if visible != want.visible || draft != want.draft {
			t.Errorf("%s: visible is %v and draft %v, want %+v", name, visible, draft, want)
		}
	}
}

// checkInspection holds for any screen at all.
func checkInspection(t *testing.T, version string, s codexui.Screen, evidence []codexui.Evidence) {
	t.Helper()
	in := codexui.Inspect(version, s, evidence)
	decided := in.State == codexui.Collapsed || in.State == codexui.Expanded
	if decided != (in.Plan != nil) || decided == (in.Reason != "") || in.State == codexui.Expanded && in.Match == nil {
		t.Fatalf("%+v is not whole, for %q", in, s.Text)
	}
	if in.State == codexui.Expanded && (in.CurrentStep < 1 || in.CurrentStep > in.TotalSteps) {
		t.Fatalf("step %d of %d, for %q", in.CurrentStep, in.TotalSteps, s.Text)
	}
	for _, e := range evidence {
		id := codexui.QuestionID(codexui.Ref{ItemID: e.ItemID}, e.Questions[0])
		if codexui.VerifyInjectedText(version, s, evidence, id, "DuckDB") && (decided || !strings.Contains(ansi.Strip(s.Text), "DuckDB")) {
			t.Fatalf("a paste is proved by %q", s.Text)
		}
	}
}

func FuzzInspect(f *testing.F) {
	evidence := captureNamed(f, "0.177.3/draft_other").evidence(f)
	for _, name := range []string{"draft_other", "collapsed_several", "expanded_2_of_3", "clipped_options", "approval_over_question"} {
		c := captureNamed(f, "0.177.3/"+name)
		f.Add(c.screen.Text, c.screen.Cursor.X, c.screen.Cursor.Y)
		f.Add(ansi.Strip(c.screen.Text), -1, 0)
	}
	f.Fuzz(func(t *testing.T, text string, x, y int) {
		s := codexui.Screen{Text: text}
		if x >= 0 {
			s.Cursor = &codexui.Cursor{X: x, Y: y, Hidden: x == 0}
		}
		checkInspection(t, "0.177.3", s, evidence)
	})
}

func TestDamagedScreens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range loadCaptures(t, "*") {
		evidence := c.evidence(t)
		for i := range 20 {
			text := c.screen.Text
			if i%2 == 0 {
				text = ansi.Strip(text)
			}
			rows := strings.Split(strings.TrimRight(text, "\n"), "\n")
			near := func() int { return max(0, len(rows)-1-random.IntN(12)) }
			switch a, b := near(), near(); random.IntN(4) {
			case 0:
				rows = rows[a:]
			case 1:
				rows = rows[:a]
			case 2:
				rows[a], rows[b] = rows[b], rows[a]
			case 3:
				rows[a] = rows[a][:random.IntN(len(rows[a])+1)]
			}
			checkInspection(t, c.version, codexui.Screen{Text: strings.Join(rows, "\n")}, evidence)
		}
	}
}
