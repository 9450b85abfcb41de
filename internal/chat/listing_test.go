package chat

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestListing(t *testing.T) {
	for name, c := range map[string]struct {
		choices []string // label, or label|description
		list    string
		labels  []string
	}{
		"short labels need no list": {[]string{"Yes", "No"}, "", []string{"Yes", "No"}},
		"a description":             {[]string{"Yes|now", "No"}, "1. Yes — now\n2. No", []string{"1. Yes", "2. No"}},
		"a long label":              {[]string{"Yes, and then tidy up", "No"}, "1. Yes, and then tidy up\n2. No", []string{"1. Yes, and th…", "2. No"}},
		"wide characters":           {[]string{"使用现有的表", "No"}, "1. 使用现有的表\n2. No", []string{"1. 使用现有的表", "2. No"}},
		"equal labels":              {[]string{"Go", "Go"}, "1. Go\n2. Go", []string{"1. Go", "2. Go"}},
		"numbers get no numbers":    {[]string{"2|small", "4"}, "• 2 — small\n• 4", []string{"2", "4"}},
	} {
		var v View
		for i, choice := range c.choices {
			label, description, _ := strings.Cut(choice, "|")
			v.Choices = append(v.Choices, Choice{Button: Button{Label: Text{En: label}}, Position: i, Description: Text{En: description}})
		}
		if list, labels := v.Listing("en", 10); list != c.list || !cmp.Equal(labels, c.labels) {
			t.Errorf("%s: got %q and %q, want %q and %q", name, list, labels, c.list, c.labels)
		}
	}
}
