package plain

import (
	"slices"
	"strings"

	"github.com/beckon/beckon/question"
)

// Fields holds, for each text of one question, the function that makes it safe
// to show. A view may mask or shorten the text first.
type Fields struct {
	Header, Question, Detail, Context func(string) string
	Label, Description                func(string) string // of an option
	Dir                               func(string) string // the agent's
}

// For says how the question's texts are to be shown.
func For(q question.Question) Fields {
	f := Fields{Header: Line, Question: Text, Detail: Text, Context: Text, Label: Line, Description: Text, Dir: ExactLine}
	if q.Kind.Permits().WholeView {
		f.Label, f.Description = ExactLine, Exact // a wider permission's rule
	}
	if q.Kind == question.KindApproval {
		f.Question, f.Detail = Exact, Exact // the question may name a file
	}
	if IsDiff(q) {
		f.Detail = Diff
	}
	return f
}

// shells are the names that agents give the tool that runs a command.
var shells = []string{"bash", "shell", "powershell", "command"}

// toolOf returns the tool that an approval's header names. What follows " · " names who asks.
func toolOf(q question.Question) string {
	tool, _, _ := strings.Cut(strings.ToLower(q.Header), " · ")
	return tool
}

// IsCommand reports whether q is an approval whose header is a shell's name.
func IsCommand(q question.Question) bool {
	return q.Kind == question.KindApproval && slices.Contains(shells, toolOf(q))
}

// IsDiff reports whether q is an approval whose detail is a unified diff and nothing else.
func IsDiff(q question.Question) bool {
	mayRun := slices.ContainsFunc(shells, func(name string) bool { return strings.Contains(toolOf(q), name) })
	if q.Kind != question.KindApproval || mayRun {
		return false
	}
	starts := []string{" ", "+", "-", "@@", "\\", "\n", "# ", "===", "Index: ", "diff --git ", "index ", "new file mode ", "deleted file mode "}
	named, previous := false, ""
	for line := range strings.Lines(q.Detail) {
		if !slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) }) {
			return false
		}
		named = named || strings.HasPrefix(previous, "--- ") && strings.HasPrefix(line, "+++ ")
		previous = line
	}
	return named
}
