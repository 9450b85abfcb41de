package question_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/question"
)

func TestAFinishedTurnLeadsWithItsLastParagraph(t *testing.T) {
	for message, want := range map[string]string{
		"Done.":                                "Done.",
		"I looked.\r\n \r\nDrop 0042?\r\n\r\n": "Drop 0042?",
		"Run this:\n\n```\nmake\n\nmake test\n```": "```\nmake\n\nmake test\n```",
		" \n": "The turn ended with no message.",
	} {
		if got := question.Finished(message).Question; got != want {
			t.Errorf("%q leads with %q, want %q", message, got, want)
		}
	}
	huge := question.Finished(strings.Repeat("数", question.MaxAskBytes) + "\n\nThe end.")
	ask := question.Ask{Agent: question.Agent{Kind: "test", Session: "s"}, Key: "k", Kind: question.KindTurn, Prompts: []question.Prompt{huge}}
	if got, err := ask.Questions(); err != nil || !strings.HasSuffix(got[0].Detail, "The end.") {
		t.Errorf("a message past the limit loses its turn or its end: %v", err)
	}
}

func TestWhatEachKindCanDo(t *testing.T) {
	yesNo := []question.Option{{Label: "Yes"}, {Label: "No"}}
	for _, c := range []struct {
		kind   question.Kind
		prompt question.Prompt
		want   []question.Action
	}{
		{question.KindQuestion, question.Prompt{Options: yesNo}, []question.Action{"choose", "text", "skip"}},
		{question.KindQuestion, question.Prompt{Options: yesNo, Strict: true, Required: true}, []question.Action{"choose"}},
		{question.KindQuestion, question.Prompt{Strict: true}, []question.Action{"text", "skip"}},
		{question.KindApproval, question.Prompt{}, []question.Action{"choose", "text"}},
		{question.KindTurn, question.Finished("Done."), []question.Action{"text", "skip"}},
		{question.KindTurn, question.FailedWith("Overloaded"), []question.Action{"choose", "text", "skip"}},
	} {
		if got := open(t, c.kind, c.prompt).Can; !slices.Equal(got, c.want) {
			t.Errorf("%s %+v can %v, want %v", c.kind, c.prompt, got, c.want)
		}
	}
}

func TestPrintedNumbersSelectOrAreRefused(t *testing.T) {
	times, replicas := choice(t, false, "30 seconds", "5 minutes", "20 hours"), choice(t, false, "2 replicas", "1 replica", "3 replicas")
	for _, c := range []struct {
		q       question.Question
		typed   string
		options []int // none means free text
		refused question.Reason
	}{
		{q: times, typed: "2", options: []int{1}},
		{q: times, typed: "2.", options: []int{1}},
		{q: times, typed: " ２） ", options: []int{1}},
		{q: times, typed: "2。", options: []int{1}},
		{q: times, typed: "5 minutes", options: []int{1}},
		{q: times, typed: "4"},
		{q: times, typed: "2.5"},
		{q: times, typed: "2 hours"},
		{q: replicas, typed: "2", refused: question.Ambiguous},
		{q: replicas, typed: "3", options: []int{2}},
		{q: choice(t, false, "2", "1"), typed: "1", refused: question.Ambiguous},
		{q: choice(t, true, "10 s", "20 s", "40 s"), typed: "1., 3)", options: []int{0, 2}},
	} {
		got, err := c.q.Resolve(question.Reply{Typed: c.typed, Numbered: true})
		if question.ReasonOf(err) != c.refused || !slices.Equal(got.Options, c.options) {
			t.Errorf("%q among %v: %+v, %v", c.typed, c.q.Options, got, err)
		}
	}
	if got, _ := times.Resolve(question.Reply{Typed: "2"}); got.Custom != "2" {
		t.Errorf("where no numbers were printed, 2 became %+v", got)
	}
}

func TestWiderOptionsKeepTheirPlaceAndTheirOldLabel(t *testing.T) {
	q := open(t, question.KindApproval, question.Prompt{
		Detail: "make", Wider: &question.Option{Label: "Allow for good"}, WiderAlias: "Allow, and stop asking",
		MoreWider: []question.Option{{Label: "Allow for this session"}},
	})
	for typed, want := range map[string]string{"3": "Allow for good", "allow, and stop asking": "Allow for good", "4": "Allow for this session"} {
		if got, err := q.Resolve(question.Reply{Typed: typed, SawAll: true}); err != nil || got.Selected[0] != want {
			t.Errorf("%q: %+v, %v", typed, got, err)
		}
		if _, err := q.Resolve(question.Reply{Typed: typed}); question.ReasonOf(err) != question.Unseen {
			t.Errorf("%q from a view that did not show all: %v", typed, err)
		}
	}
}

func TestARuleRefusesWithItsReason(t *testing.T) {
	for _, c := range []struct {
		rule           question.Rule
		good, bad, why string
	}{
		{question.Rule{Commands: "/!"}, `"/clear" is fine`, " \n/clear", "its own commands"},
		{question.Rule{Format: "integer", Min: new(1.0)}, " 3 ", "0", "at least 1"},
		{question.Rule{Format: "integer"}, "-3", "1.5", "whole"},
		{question.Rule{Format: "number", Max: new(2.5)}, "2.5", "NaN", "plain digits"},
		{question.Rule{Format: "number"}, "0", "null", "plain digits"},
		{question.Rule{Format: "email"}, "ann@example.org", "Ann <ann@example.org>", "e-mail"},
		{question.Rule{Format: "uri"}, "https://example.org", "example", "address"},
		{question.Rule{Format: "date"}, "2026-12-31", "31.12.2026", "date"},
		{question.Rule{MaxLength: 2}, "数据", "数据库", "at most 2"},
	} {
		q := open(t, question.KindQuestion, question.Prompt{Rule: &c.rule})
		if _, err := q.Resolve(question.Reply{Text: c.good}); err != nil {
			t.Errorf("%q: %v", c.good, err)
		}
		if _, err := q.Resolve(question.Reply{Text: c.bad}); err == nil || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%q: %v, want %q", c.bad, err, c.why)
		}
	}
}

func TestAStrictQuestionTakesOnlyItsOptions(t *testing.T) {
	q := open(t, question.KindQuestion, question.Prompt{Strict: true, Options: []question.Option{{Label: "Yes"}, {Label: "No"}}})
	if _, err := q.Resolve(question.Reply{Typed: "wait, is the migration in?"}); err == nil || !strings.Contains(err.Error(), "“Yes” or “No”") {
		t.Errorf("free text: %v", err)
	}
	if got, err := q.Resolve(question.Reply{Typed: "N"}); err != nil || got.Selected[0] != "No" {
		t.Errorf("N: %+v, %v", got, err)
	}
}

func TestDurations(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "1h0m0s": time.Hour, "1h 30m": 90 * time.Minute, "30d": 720 * time.Hour, "1w 1d": 192 * time.Hour, "1.5d": 36 * time.Hour,
		" 2 H ": 2 * time.Hour, "１５ｍ": 15 * time.Minute, "+5s": 5 * time.Second, "100ms": 100 * time.Millisecond, "1.5µs": 1500, ".5s": 500 * time.Millisecond,
		"": refused, "60": refused, "1h 30": refused, "-1s": refused, "1h -1s": refused, "d": refused, "1y": refused, "99999w": refused, "1 month": refused,
		"6M": refused, "６Ｍ": refused,
	} {
		var got question.Duration
		if err := got.UnmarshalText([]byte(text)); err != nil {
			got = refused
		}
		if time.Duration(got) != want {
			t.Errorf("%q is %v, want %v", text, time.Duration(got), want)
		}
	}
}
