package plain_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/unicode/runenames"

	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

func readCases[Case any](t *testing.T, path string) (cases []Case) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	return cases
}

func TestTheCasesThatThePageShares(t *testing.T) {
	rules := map[string]func(string) string{
		"text": plain.Text, "line": plain.Line, "exact": plain.Exact, "exact_line": plain.ExactLine, "diff": plain.Diff,
	}
	for _, c := range readCases[struct{ Rule, Name, Text, Shown string }](t, "testdata/cases.json") {
		if got := rules[c.Rule](c.Text); got != c.Shown {
			t.Errorf("%s, %s: got %q, want %q", c.Rule, c.Name, got, c.Shown)
		}
	}
	for _, c := range readCases[struct {
		Name, Header, Detail string
		Diff                 bool
	}](t, "testdata/diffs.json") {
		if got := plain.IsDiff(question.Question{Kind: question.KindApproval, Header: c.Header, Detail: c.Detail}); got != c.Diff {
			t.Errorf("%s: IsDiff is %t", c.Name, got)
		}
	}
}

func TestBytesThatAreNotUTF8(t *testing.T) {
	if got := plain.Text("\x9b2J"); got != "\uFFFD2J" {
		t.Errorf("Text = %q", got)
	}
	if got := plain.Exact("\x9b2J\uFFFD"); got != "⟨0x9B⟩2J\uFFFD" {
		t.Errorf("Exact = %q", got)
	}
}

// look is what is left of a text for an eye: all spaces are alike, and there is
// nothing to see in what has no width, or in white space at an edge.
func look(shown string) string {
	var lines []string
	for line := range strings.SplitSeq(shown, "\n") {
		lines = append(lines, strings.TrimRight(strings.Map(func(r rune) rune {
			switch {
			case r != '\r' && unicode.IsSpace(r), r == '\u2800', r == '\u3164':
				return ' '
			case ansi.StringWidth(string(r)) == 0:
				return -1
			}
			return r
		}, line), " "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func TestTwoCommandsNeverLookAlike(t *testing.T) {
	pieces := []string{
		"a", "中", "#", "\\", " ", " ", "\n", "\n", "\r", "\t", "\x00", "\u0085", "\u00a0", "\u00ad", "\u0323", "\u200d", "\u2028",
		"\u2800", "\u3000", "\u3164", "\ufe0f", "\U000e0041", "⟨CR⟩", "⟨SP⟩", "⟨U+200D⟩", `\x0d`, "\xff",
	}
	alike := func(rule func(string) string) (a, b string) {
		random := rand.New(rand.NewPCG(1, 2))
		seen := map[string]string{}
		for range 50_000 {
			command := ""
			for range random.IntN(6) {
				command += pieces[random.IntN(len(pieces))]
			}
			shown := look(rule(command))
			if other, ok := seen[shown]; ok && other != command {
				return command, other
			}
			seen[shown] = command
		}
		return "", ""
	}
	for name, rule := range map[string]func(string) string{"Exact": plain.Exact, "ExactLine": plain.ExactLine} {
		if a, b := alike(rule); a != b {
			t.Errorf("%s: %q and %q both look like %q", name, a, b, look(rule(a)))
		}
	}
	if a, b := alike(plain.Text); a == b {
		t.Error("the search finds nothing even under the rule for prose")
	}
}

// The widths and the names are sources that the rule itself does not use.
func TestEveryCharacterLeftAsItIsCanBeSeen(t *testing.T) {
	for r := '!'; r <= unicode.MaxRune; r++ {
		if text := "a " + string(r) + "#"; !unicode.IsGraphic(r) && r > 0xffff || plain.Exact(text) != text {
			continue
		}
		name := runenames.Name(r)
		blank := strings.HasSuffix(name, " BLANK") || strings.HasSuffix(name, " SPACE")
		picture := strings.Contains(name, "SYMBOL") || strings.HasPrefix(name, "SIGNWRITING")
		if ansi.StringWidth(string(r)) == 0 || blank && !picture {
			t.Errorf("U+%04X %s is left as it is", r, name)
		}
	}
}

func TestWhatIsAllowedGetsTheStrictRule(t *testing.T) {
	const text, spelled = "a\u200db", "a⟨U+200D⟩b"
	for kind, want := range map[question.Kind][4]string{
		question.KindQuestion: {text, text, text, spelled},
		question.KindPlan:     {text, text, spelled, spelled},
		question.KindApproval: {spelled, spelled, spelled, spelled},
	} {
		f := plain.For(question.Question{Kind: kind, Detail: text})
		if got := [4]string{f.Question(text), f.Detail(text), f.Description(text), f.Dir(text)}; got != want {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}
