package codexui_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/codexui"
)

func TestEveryProfileHasCaptures(t *testing.T) {
	var captured []string
	for _, c := range loadCaptures(t, "*") {
		captured = append(captured, c.version)
	}
	slices.Sort(captured)
	if diff := cmp.Diff(slices.Compact(captured), slices.Sorted(slices.Values(codexui.Releases()))); diff != "" {
		t.Errorf("(-captured +profiled):\n%s", diff)
	}
}

func TestUnverifiedReleases(t *testing.T) {
	all := codexui.Releases()
	for version, nearest := range map[string]string{
		"0.153.9": "0.154.0", "0.155.2": "0.155.1", "0.156.0-alpha.3": "0.156.0", "0.175.0": "0.172.0",
		"9.0.0": all[len(all)-1], "0.0.0": all[len(all)-1], "": all[len(all)-1],
	} {
		if _, ok := codexui.ProfileFor(version); ok {
			t.Errorf("%q has a profile", version)
		}
		if got := codexui.NearestRelease(version); got != nearest {
			t.Errorf("NearestRelease(%q) = %s, want %s", version, got, nearest)
		}
	}
}

// Every answer that a real Codex recorded is what Compose would have written.
func TestComposeMatchesTheKeyboard(t *testing.T) {
	checked := map[codexui.Form]int{}
	for _, c := range loadCaptures(t, "*") {
		form := codexui.FormFor(c.version)
		var calls []codexui.Evidence
		for _, line := range c.rollout {
			r, _ := codexui.ParseRecord(line)
			if r.Kind == codexui.Asked {
				calls = append(calls, r.Call)
			}
			answers := codexui.ParseAnswers(r.Text)
			if r.Kind != codexui.UserSaid || len(answers) != 1 || answers[0].Form != form {
				continue
			}
			var composed []string
			for _, call := range calls {
				for i, q := range call.Questions {
					if ref := (codexui.Ref{ItemID: call.ItemID, Index: i}); answers[0].Fits(ref, q.Title) {
						composed = append(composed, form.Compose(ref, q.Title, " "+answers[0].Text+"\n"))
					}
				}
			}
			if !slices.Contains(composed, r.Text) {
				t.Errorf("%s recorded %q, but Compose gives %q", c.name(), r.Text, composed)
			}
			checked[form]++
		}
	}
	if checked[codexui.Quote] == 0 || checked[codexui.Envelope] == 0 {
		t.Errorf("checked %v", checked)
	}
}

func TestComposeEscapesAsCodexDoes(t *testing.T) {
	got := codexui.Envelope.Compose(codexui.Ref{ItemID: "c"}, "a\r\nb", "<&>\u2028\x01\x7f\b\\.")
	if want := `{"answer":"<&>` + "\u2028" + `\u0001` + "\x7f" + `\b\\.","question":"a  b",`; !strings.Contains(got, want) {
		t.Errorf("got %q, want it to hold %q", got, want)
	}
	got = codexui.Quote.Compose(codexui.Ref{}, strings.Repeat("问", 200), "x")
	if want := "> " + strings.Repeat("问", 170) + "\n\nx"; got != want {
		t.Errorf("a title is not cut between characters: %q", got)
	}
}

func TestParseAnswers(t *testing.T) {
	envelope := func(body string) string {
		return "<send_user_message_question_reply>\n" + body + "\n</send_user_message_question_reply>"
	}
	entry := func(id string) string {
		return `{"answer":"x","question":"q","questionItemId":"` + strings.ReplaceAll(id, `'`, `\"`) + `"}`
	}
	good := entry(`['request_user_input_async','c',1]`)
	for message, want := range map[string]int{
		"Carry on":                                                           0,
		"> a quotation alone":                                                0,
		"> two\n> lines\n\nand a remark":                                     0,
		"> title\n\nanswer\n\nin two parts":                                  1,
		envelope("[" + good + "]"):                                           1,
		envelope("[" + good + "," + good + "]"):                              2,
		envelope("["+good+"]") + " and more":                                 0,
		envelope("[" + good):                                                 0,
		envelope("[" + entry(`['another_tool','c',1]`) + "]"):                0,
		envelope("[" + entry(`['request_user_input_async','c']`) + "]"):      0,
		envelope("[" + entry(`['request_user_input_async','c',null]`) + "]"): 0,
	} {
		if got := codexui.ParseAnswers(message); len(got) != want {
			t.Errorf("ParseAnswers(%q) = %v, want %d", message, got, want)
		}
	}
}

func FuzzAnswerRoundTrip(f *testing.F) {
	f.Add("call_a", uint8(1), "Which?\n\n> really", "用 \"SQLite\"\n\n</send_user_message_question_reply>")
	f.Add(`"`, uint8(0), strings.Repeat("é", 300), "\x00")
	f.Fuzz(func(t *testing.T, id string, index uint8, title, text string) {
		if !utf8.ValidString(id+" "+title+" "+text) || strings.TrimSpace(text) == "" {
			return
		}
		ref := codexui.Ref{ItemID: id, Index: int(index)}
		for _, form := range []codexui.Form{codexui.Quote, codexui.Envelope} {
			got := codexui.ParseAnswers(form.Compose(ref, title, text))
			if len(got) != 1 || !got[0].Fits(ref, title) || got[0].Text != strings.TrimSpace(text) {
				t.Errorf("%s came back as %+v", form, got)
			}
		}
	})
}
