package codexui

import (
	"slices"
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
	// CurrentIndex is the position of the question that has the editor's focus,
	// when the caller can prove it.
	CurrentIndex *int `json:"currentIndex,omitempty"`
	// RemainingCount is how many of Questions Codex still holds, when the caller
	// knows it by other means.
	RemainingCount *int `json:"remainingCount,omitempty"`
}

// valid reports whether Codex could have accepted the question.
func (q Question) valid() bool {
	blank := func(s string) bool { return strings.TrimSpace(s) == "" }
	return !blank(q.Title) && !slices.ContainsFunc(q.Options, blank)
}

func (q Question) withinLimits() bool {
	long := func(label string) bool { return utf8.RuneCountInString(label) > MaxOptionCharacters }
	return utf8.RuneCountInString(q.Title) <= MaxTitleCharacters &&
		len(q.Options) <= MaxOptions && !slices.ContainsFunc(q.Options, long)
}

func validIdentifier(id string) bool {
	return strings.TrimSpace(id) != "" && utf8.RuneCountInString(id) <= MaxIdentifierCharacters &&
		!strings.ContainsFunc(id, unicode.IsControl)
}
