package dsh

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

// request is the plugin's first line.
type request struct {
	Session  string `json:"session"`
	Dir      string `json:"dir"`
	Title    string `json:"title"`
	Context  string `json:"context"`
	OnScreen bool   `json:"on_screen"`
	// Arguments are those of ask_user_question, or of the call that needs approval.
	Arguments json.RawMessage `json:"arguments"`
	Approval  *approval       `json:"approval"`
}

type approval struct {
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
}

func (r request) ask() (ask question.Ask, err error) {
	ask = question.Ask{
		Agent: question.Agent{Kind: "dsh", Session: r.Session, Dir: r.Dir, Branch: project.Branch(r.Dir), Title: r.Title},
		// A call's id is no key: a model may repeat one, and a call may need several approvals.
		Key: rand.Text(), Context: r.Context, OnScreen: r.OnScreen,
	}
	if r.Approval == nil {
		ask.Prompts, err = question.ParseArguments(r.Arguments)
		return ask, err
	}
	ask.Kind, ask.Prompts = question.KindApproval, []question.Prompt{r.Approval.prompt(r.Arguments)}
	return ask, nil
}

// prompt has no detail if the arguments are not known, and then cannot be allowed.
func (a approval) prompt(arguments json.RawMessage) question.Prompt {
	p := question.Prompt{Header: a.Tool, Question: fmt.Sprintf("Allow this call of %s?", a.Tool)}
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil || len(fields) == 0 {
		p.Detail = string(arguments)
	} else if command, ok := a.plainCommand(fields); ok {
		p.Question, p.Detail = "Run this command?", command
	} else {
		p.Detail = listFields(fields)
	}
	if a.Reason != "" {
		p.Question += "\n" + a.Reason
	}
	return p
}

// plainCommand returns a shell command that says all there is to know about
// its call. The wider sandbox and the justification are in the approval's reason.
func (a approval) plainCommand(fields map[string]json.RawMessage) (command string, ok bool) {
	for name := range fields {
		if !slices.Contains([]string{"command", "description", "timeoutMs", "sandbox_permissions", "justification"}, name) {
			return "", false
		}
	}
	ok = a.Tool == "bash" && json.Unmarshal(fields["command"], &command) == nil
	return command, ok
}

// listFields writes one argument a line. Further lines are indented, so that none can pass for an argument.
func listFields(fields map[string]json.RawMessage) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		_ = json.Unmarshal(fields[name], &value) // what is not a string stays JSON
		separator := ": "
		if strings.Contains(value, "\n") {
			separator = ":\n"
		}
		lines = append(lines, strings.ReplaceAll(name+separator+value, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}
