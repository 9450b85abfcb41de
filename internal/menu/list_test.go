package menu

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func unchanged(s string) string { return s }

// typeInto presses keys until the prompt is done, and reports whether it is.
func typeInto(p prompt, input string) (done bool) {
	keys, _ := decode(input)
	for _, k := range keys {
		if p.frame(80, 11); p.press(k) {
			return true
		}
	}
	return false
}

func TestEnterChoosesWhatWasTypedOrNothing(t *testing.T) {
	numbers := func(typed string) (values []int, err error) {
		for field := range strings.FieldsSeq(typed) {
			n, err := strconv.Atoi(field)
			if err != nil {
				return nil, err
			}
			values = append(values, n)
		}
		return values, nil
	}
	var entries []Entry
	for n := 1; n <= 14; n++ {
		entries = append(entries, Entry{Value: n})
	}
	for _, c := range []struct {
		input   string
		several bool
		want    []int // nil if Enter does nothing
	}{
		{"\r", false, []int{1}},
		{"2\r", false, []int{2}},
		{"12\r", false, []int{12}},
		{"15\r", false, nil},
		{"15\x7f3\r", false, []int{13}},
		{"Postgres\r", false, nil},
		{"json\r", false, nil},
		{ansi.BracketedPasteStart + "j\r" + ansi.BracketedPasteEnd + "\r", false, nil},
		{"2" + down + "\r", false, []int{3}},
		{"jjk\r", false, []int{2}},
		{"2 4\r", true, []int{2, 4}},
		{" 3\r", true, []int{1, 3}},
		{"2" + down + " \r", true, []int{2, 3}},
		{"  j\r", true, []int{2}},
	} {
		list := &choice{List: List{Entries: entries, Several: c.several, Read: numbers}, accent: unchanged}
		var got []int
		if typeInto(list, c.input) {
			got = list.chosen()
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q chose %v, want %v", c.input, got, c.want)
		}
	}
}

func TestALetterThatBeginsALabelIsNoKey(t *testing.T) {
	labels := []string{"mocha", "jest", "k"}
	l := List{Read: func(typed string) ([]int, error) { return []int{slices.Index(labels, typed)}, nil }}
	for i, label := range labels {
		l.Entries = append(l.Entries, Entry{Label: strconv.Itoa(i+1) + ". " + label, Value: i})
	}
	for input, want := range map[string]int{"jest\r": 1, down + "k\r": 2} {
		if list := (&choice{List: l, accent: unchanged}); !typeInto(list, input) || list.chosen()[0] != want {
			t.Errorf("%q chose %v, want %d", input, list.chosen(), want)
		}
	}
}

func TestAPagerEndsOnlyAtTheEnd(t *testing.T) {
	for input, want := range map[string]bool{"\r\r\r\r": false, " \r": false, "  \r": true, "G\r": true, "  k\r": false} {
		if done := typeInto(&pager{rows: make([]string, 25), accent: unchanged}, input); done != want {
			t.Errorf("%q: done is %t", input, done)
		}
	}
}
