package chat

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Listing sets out the view's choices for a platform whose controls hold only a
// short label: about width columns. If a label is longer, or has a description,
// list gives every choice in full, and the labels refer to it.
func (v View) Listing(language string, width int) (list string, labels []string) {
	var long, described, numeric bool
	for _, c := range v.Choices {
		label := c.Label.In(language)
		first, _ := utf8.DecodeRuneInString(label)
		long = long || utf8.RuneCountInString(label) > width || ansi.StringWidth(label) > width || slices.Contains(labels, label)
		described = described || c.Description.En != ""
		numeric = numeric || unicode.IsDigit(first)
		labels = append(labels, label)
	}
	if !long && !described {
		return "", labels
	}
	lines := make([]string, len(labels))
	for i, c := range v.Choices {
		if numeric && !long { // "2. 4 replicas" would leave a typed 2 in doubt
			lines[i] = bullet + labels[i]
		} else {
			lines[i] = fmt.Sprintf("%d. %s", c.Position+1, labels[i])
			labels[i] = Shorten(lines[i], width+len("100. "))
		}
		if description := c.Description.In(language); description != "" {
			lines[i] += " — " + description
		}
	}
	return strings.Join(lines, "\n"), labels
}

// Numbers reports whether [View.Listing] prints numbers before the choices.
func (v View) Numbers(language string, width int) bool {
	list, _ := v.Listing(language, width)
	return list != "" && !strings.HasPrefix(list, bullet)
}

const bullet = "• "

// Shorten cuts s to at most limit characters, with an ellipsis if it was longer.
func Shorten(s string, limit int) string {
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	return fmt.Sprintf("%.*s…", limit-1, s)
}

// Icon stands for the tone on a platform whose messages have no colour. It ends in a space, or is empty.
func (t Tone) Icon() string {
	return [...]string{Neutral: "", Asking: "❓ ", Caution: "🔐 ", Pending: "⏳ ", Success: "✅ ", Alarm: "⚠️ "}[t]
}
