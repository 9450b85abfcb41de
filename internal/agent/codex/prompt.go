package codex

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/source/form"
	"github.com/beckon/beckon/question"
)

type object = map[string]any

// prompt is a request as a person is shown it.
type prompt struct {
	question.Ask
	reply func(answered ask) any // the result for Codex; nil for an announcement
	rule  string                 // see memo.Rule
}

// promptOf words a request of a thread that works in dir.
func promptOf(r appserver.Request, dir string) prompt {
	switch {
	case r.Garbled:
		return prompt{Ask: announcement(question.Prompt{Header: "Dialog", Question: "Codex is waiting for an answer in its terminal."}, unknownForm)}
	case r.Method == appserver.UserInput:
		return inputPrompt(r.Questions)
	case r.Method == appserver.CommandApproval:
		return commandApproval(r, dir).prompt()
	case r.Method == appserver.EditApproval:
		return editApproval(r).prompt()
	case r.Method == appserver.PermissionApproval:
		return permissionApproval(r, dir).prompt()
	case r.ApprovesTool():
		return toolApproval(r).prompt()
	}
	return formPrompt(r)
}

// formPrompt words an MCP server's own request.
func formPrompt(r appserver.Request) prompt {
	asks := "The MCP server " + word(r.Server) + " asks: " + cmp.Or(strings.TrimSpace(r.Message), "(no message)")
	f, ok := form.Parse(r.Schema)
	switch {
	case !ok || r.Mode != "form" || r.Meta.Kind != "":
		return prompt{Ask: announcement(question.Prompt{Header: "MCP server", Question: asks, Detail: r.URL}, unknownForm)}
	case len(f.Properties) == 0:
		return elicited(question.Prompt{Header: "MCP server", Question: "Agree to this?", Detail: asks}).prompt()
	}
	return prompt{
		Ask:   question.Ask{Prompts: f.Prompts(asks)},
		reply: func(a ask) any { return object{"action": "accept", "content": f.Content(inbox.Questions(a))} },
	}
}

// word quotes a name that could otherwise pass for several, or for another line.
func word(s string) string {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}
