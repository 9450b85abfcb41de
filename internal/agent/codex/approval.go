package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/question"
)

// maxDetail leaves room in an ask for the rest of an approval.
const maxDetail = question.MaxAskBytes - 64<<10

type object = map[string]any

// keyOf names a request for as long as its thread lasts. One item can ask for
// several approvals, and the answer to one must never pass for another's.
func keyOf(r appserver.Request) string {
	key := r.ItemID
	if r.ApprovalID != "" {
		key += "/" + r.ApprovalID
	}
	if r.StartedAt != 0 {
		key += "@" + strconv.FormatInt(r.StartedAt, 10)
	}
	return key
}

// approval is a request as a person is shown it, with the reply that each option stands for.
type approval struct {
	question.Prompt
	replies [3]object // by question.Allow, Deny and AllowWider
}

// askOf words a request of a thread that works in dir.
func askOf(r appserver.Request, dir string) question.Ask {
	if r.Method == appserver.UserInput {
		return question.Ask{Prompts: inputPrompts(r.Questions)}
	}
	p := approvalOf(r, dir).Prompt
	if len(p.Detail) > maxDetail {
		p.Detail, p.Incomplete = strings.ToValidUTF8(p.Detail[:maxDetail], ""), true
	}
	return question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{p}}
}

// replyTo returns the result that answers a request.
func replyTo(r appserver.Request, a ask) any {
	if r.Method == appserver.UserInput {
		return inputOf(a)
	}
	return approvalOf(r, "").replies[a[0].Answer.Options[0]]
}

func approvalOf(r appserver.Request, dir string) approval {
	switch r.Method {
	case appserver.CommandApproval:
		return commandApproval(r, dir)
	case appserver.EditApproval:
		return editApproval(r)
	}
	return toolApproval(r)
}

// decided returns an approval of a command or an edit. Codex's own dialog
// refuses with "cancel", which also ends the turn; "decline" lets the model go on.
func decided(header, text string) approval {
	return approval{
		Prompt:  question.Prompt{Header: header, Question: text},
		replies: [3]object{question.Allow: {"decision": "accept"}, question.Deny: {"decision": "decline"}},
	}
}

func (a *approval) widen(label, description string, reply object) {
	a.Wider, a.replies[question.AllowWider] = &question.Option{Label: label, Description: description}, reply
}

func commandApproval(r appserver.Request, dir string) approval {
	a := decided("Command", cmp.Or(strings.TrimSpace(r.Reason), "Run this command?"))
	var terms strings.Builder
	if r.Cwd != "" && r.Cwd != dir {
		fmt.Fprintf(&terms, "# Directory: %s\n", word(r.Cwd))
	}
	if r.Environment != "" && r.Environment != "local" {
		fmt.Fprintf(&terms, "# Environment: %s\n", word(r.Environment))
	}
	if r.Network != nil {
		fmt.Fprintf(&terms, "# Network access: %s\n", word(r.Network.Protocol+"://"+r.Network.Host))
	}
	if r.Permissions != nil {
		permissions, _ := json.Marshal(r.Permissions) // it came from JSON
		fmt.Fprintf(&terms, "# Further permissions: %s\n", permissions)
	}
	a.Detail = terms.String() + r.Command

	offersOnce := r.Decisions == nil
	for _, raw := range r.Decisions {
		var decision struct {
			Rule struct {
				Prefix []string `json:"execpolicy_amendment"`
			} `json:"acceptWithExecpolicyAmendment"`
		}
		_ = json.Unmarshal(raw, &decision) // most decisions are a word
		switch prefix := decision.Rule.Prefix; {
		case string(raw) == `"accept"`:
			offersOnce = true
		case len(prefix) > 0:
			for i := range prefix {
				prefix[i] = word(prefix[i])
			}
			a.widen("Always allow", "From now on, in every Codex session, run without asking any command that starts with: "+strings.Join(prefix, " "), object{"decision": raw})
		case string(raw) == `"acceptForSession"` && a.Wider == nil:
			a.widen("Allow for this session", "Until this Codex session ends, allow the same request without asking", object{"decision": raw})
		}
	}
	// The other kinds, such as input to a running command, may grant more than they show.
	a.Incomplete = !offersOnce || r.Command == "" && r.Network == nil || r.Kind != "" && r.Kind != "command"
	return a
}

func editApproval(r appserver.Request) approval {
	a := decided("Edit", cmp.Or(strings.TrimSpace(r.Reason), "Make these edits?"))
	if r.Item == nil || len(r.Item.Changes) == 0 {
		return a
	}
	var diff strings.Builder
	if r.GrantRoot != "" {
		fmt.Fprintf(&diff, "# Also allows, until this session ends, any write under: %s\n", word(r.GrantRoot))
	}
	for _, c := range r.Item.Changes {
		from, to, sign := word(c.Path), word(cmp.Or(c.Kind.MovePath, c.Path)), ""
		switch c.Kind.Type {
		case "add":
			from, sign = "/dev/null", "+"
		case "delete":
			to, sign = "/dev/null", "-"
		}
		fmt.Fprintf(&diff, "--- %s\n+++ %s\n", from, to)
		for line := range strings.Lines(c.Diff) {
			diff.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	a.Detail = diff.String()
	a.widen("Allow for this session", "Until this Codex session ends, change these files without asking", object{"decision": "acceptForSession"})
	return a
}

func toolApproval(r appserver.Request) approval {
	a := approval{
		Prompt:  question.Prompt{Header: "MCP tool", Question: cmp.Or(strings.TrimSpace(r.Message), "Call this tool?")},
		replies: [3]object{question.Allow: {"action": "accept", "content": object{}}, question.Deny: {"action": "decline"}},
	}
	if r.Item == nil {
		return a
	}
	tool := word(r.Item.Server + "." + r.Item.Tool)
	var arguments bytes.Buffer
	_ = json.Indent(&arguments, r.Item.Arguments, "", "  ") // a call may have none
	a.Detail = strings.TrimSpace(tool + " " + arguments.String())
	if offered, _ := r.Meta.Persist.([]any); r.Meta.Persist == "session" || slices.Contains(offered, "session") {
		a.widen("Allow for this session", "Until this Codex session ends, call "+tool+" with any arguments without asking",
			object{"action": "accept", "content": object{}, "_meta": object{"persist": "session"}})
	}
	return a
}

// word quotes a name that could otherwise pass for several, or for another line.
func word(s string) string {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}
