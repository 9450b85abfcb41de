package codexui

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on what one call is given. Past one, the result is ambiguous.
const (
	MaxRecords              = 4096
	MaxArgumentsBytes       = 64 << 10
	MaxQuestions            = 16 // in one call
	MaxOptions              = 32
	MaxTitleCharacters      = 4096
	MaxOptionCharacters     = 512
	MaxIdentifierCharacters = 256
	MaxScreenCharacters     = 128 << 10
	MaxScreenLines          = 160
)

// Question is one question as the model wrote it. One without options takes
// only free text.
type Question struct {
	Title   string   `json:"title"`
	Options []string `json:"options,omitempty"`
}

// Evidence is one call that Codex accepted. A list of it is in the order of
// arrival, and holds every call that can still have a question on the screen.
type Evidence struct {
	ItemID    string     `json:"itemId"`
	TurnID    string     `json:"turnId"`
	Questions []Question `json:"questions"`

	// Gone holds the positions of the questions that are known to have left the
	// screen. Others may have too: a skip leaves no record.
	Gone []int `json:"gone,omitempty"`
	// Doubtful holds the positions of those that have probably left it. They are
	// considered only when the others cannot explain the screen.
	Doubtful []int `json:"doubtful,omitempty"`
	// CurrentIndex is the position of the question that has the editor's focus,
	// when the caller can prove it.
	CurrentIndex *int `json:"currentIndex,omitempty"`
	// RemainingCount is how many of Questions Codex still holds, when the caller
	// knows it by other means.
	RemainingCount *int `json:"remainingCount,omitempty"`
}

// readable reports whether the call is within the limits and free of control
// characters, so that its questions can be looked for on a screen.
func (e Evidence) readable() bool {
	size := 0
	for _, q := range e.Questions {
		if len(q.Options) > MaxOptions || !validText(q.Title, MaxTitleCharacters) {
			return false
		}
		size += len(q.Title)
		for _, label := range q.Options {
			if !validText(label, MaxOptionCharacters) {
				return false
			}
			size += len(label)
		}
	}
	return len(e.Questions) > 0 && len(e.Questions) <= MaxQuestions && size <= MaxArgumentsBytes
}

func (e Evidence) identified() bool { return validIdentifier(e.ItemID) && validIdentifier(e.TurnID) }

func validText(s string, limit int) bool {
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }
	return strings.TrimSpace(s) != "" && utf8.RuneCountInString(s) <= limit &&
		utf8.ValidString(s) && !strings.ContainsFunc(s, control)
}

func validIdentifier(id string) bool {
	return validText(id, MaxIdentifierCharacters) && !strings.ContainsFunc(id, unicode.IsControl)
}
