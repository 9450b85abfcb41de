package codex

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

const forSession = "Allow for this session"

// approval is a request for an approval, with the reply that each option stands for.
type approval struct {
	question.Prompt
	replies []object // by option
	rule    string
}

func (a approval) prompt() prompt {
	return prompt{
		Ask:   question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{source.Fit(a.Prompt)}},
		reply: func(answered ask) any { return a.replies[answered[0].Answer.Options[0]] },
		rule:  a.rule,
	}
}

// decided returns an approval of a command or an edit. Codex's own dialog
// refuses with "cancel", which also ends the turn; "decline" lets the model go on.
func decided(header, text string) approval {
	return approval{
		Prompt:  question.Prompt{Header: header, Question: text},
		replies: []object{question.Allow: {"decision": "accept"}, question.Deny: {"decision": "decline"}},
	}
}

// elicited returns an approval that comes by way of MCP.
func elicited(p question.Prompt) approval {
	return approval{Prompt: p, replies: []object{question.Allow: {"action": "accept", "content": object{}}, question.Deny: {"action": "decline"}}}
}

// widen adds the next option.
func (a *approval) widen(label, description string, reply object) {
	a.MoreWider, a.replies = append(a.MoreWider, question.Option{Label: label, Description: description}), append(a.replies, reply)
}

// terms returns the lines that say where a request applies, if that is not where the thread works.
func terms(r appserver.Request, dir string) (lines string) {
	if r.Cwd != "" && r.Cwd != dir {
		lines += "# Directory: " + word(r.Cwd) + "\n"
	}
	if r.Environment != "" && r.Environment != "local" {
		lines += "# Environment: " + word(r.Environment) + "\n"
	}
	return lines
}

func commandApproval(r appserver.Request, dir string) approval {
	a := decided("Command", cmp.Or(strings.TrimSpace(r.Reason), "Run this command?"))
	a.Detail = terms(r, dir)
	if r.Network != nil {
		a.Detail += "# Network access: " + word(r.Network.Protocol+"://"+r.Network.Host) + "\n"
	}
	if r.Permissions != nil {
		permissions, _ := json.Marshal(r.Permissions) // it came from JSON
		a.Detail += "# Further permissions: " + string(permissions) + "\n"
	}
	a.Detail += r.Command

	offered := readDecisions(r.Decisions)
	if offered.prefix != nil {
		words := make([]string, len(offered.prefix))
		for i, part := range offered.prefix {
			words[i] = word(part)
		}
		a.rule = ruleDigest(offered.prefix)
		a.widen("Always allow", "From now on, in every Codex session, run without asking any command that starts with: "+strings.Join(words, " "),
			object{"decision": offered.prefixDecision})
	}
	if offered.session {
		a.widen(forSession, "Until this Codex session ends, allow the same request without asking", object{"decision": "acceptForSession"})
	}
	if offered.host != "" {
		a.widen("Always allow this host", "From now on, in every Codex session, allow network access to: "+word(offered.host), object{"decision": offered.hostDecision})
	}
	// The other kinds, such as input to a running command, may grant more than they show.
	a.Incomplete = !offered.once || r.Command == "" && r.Network == nil || r.Kind != "" && r.Kind != "command"
	return a
}

// decisions are the ways of allowing a command that Codex's own dialog offers.
type decisions struct {
	once, session                bool
	prefix                       []string
	host                         string
	prefixDecision, hostDecision json.RawMessage
}

func readDecisions(all []json.RawMessage) decisions {
	d := decisions{once: all == nil}
	for _, raw := range all {
		var decision struct {
			Command struct {
				Prefix []string `json:"execpolicy_amendment"`
			} `json:"acceptWithExecpolicyAmendment"`
			Network struct {
				Rule struct{ Action, Host string } `json:"network_policy_amendment"`
			} `json:"applyNetworkPolicyAmendment"`
		}
		_ = json.Unmarshal(raw, &decision) // most decisions are a word
		switch {
		case string(raw) == `"accept"`:
			d.once = true
		case string(raw) == `"acceptForSession"`:
			d.session = true
		case len(decision.Command.Prefix) > 0:
			d.prefix, d.prefixDecision = decision.Command.Prefix, raw
		case decision.Network.Rule.Action == "allow":
			d.host, d.hostDecision = decision.Network.Rule.Host, raw
		}
	}
	return d
}

func ruleDigest(prefix []string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", prefix)))
}

// hasRule reports whether Codex has saved a rule, which it does before it runs the command.
func hasRule(home, digest string) bool {
	rules, _ := os.ReadFile(filepath.Join(home, "rules", "default.rules")) // missing until the first is saved
	for line := range bytes.Lines(rules) {
		var prefix []string
		pattern, ok := bytes.CutPrefix(line, []byte("prefix_rule(pattern="))
		if ok && json.NewDecoder(bytes.NewReader(pattern)).Decode(&prefix) == nil && ruleDigest(prefix) == digest && bytes.Contains(line, []byte(`decision="allow"`)) {
			return true
		}
	}
	return false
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
		if sign != "" && c.Diff != "" && !strings.HasSuffix(c.Diff, "\n") {
			diff.WriteString("\\ No newline at end of file\n")
		}
	}
	a.Detail = diff.String()
	a.widen(forSession, "Until this Codex session ends, change these files without asking", object{"decision": "acceptForSession"})
	return a
}

func toolApproval(r appserver.Request) approval {
	a := elicited(question.Prompt{Header: "MCP tool", Question: cmp.Or(strings.TrimSpace(r.Message), "Call this tool?")})
	if r.Item == nil {
		return a
	}
	tool := word(r.Item.Server + "." + r.Item.Tool)
	var arguments bytes.Buffer
	_ = json.Indent(&arguments, r.Item.Arguments, "", "  ") // a call may have none
	a.Detail = strings.TrimSpace(tool + " " + arguments.String())
	offered, _ := r.Meta.Persist.([]any)
	for _, wider := range []struct{ persist, label, lasts string }{
		{"session", forSession, "Until this Codex session ends"},
		{"always", "Always allow", "From now on, in every Codex session"},
	} {
		if r.Meta.Persist == wider.persist || slices.Contains(offered, any(wider.persist)) {
			a.widen(wider.label, wider.lasts+", call "+tool+" with any arguments without asking",
				object{"action": "accept", "content": object{}, "_meta": object{"persist": wider.persist}})
		}
	}
	return a
}

// permissionApproval shows the permissions as Codex words them, and grants exactly those.
func permissionApproval(r appserver.Request, dir string) approval {
	wanted := withoutNulls(r.Wanted)
	a := approval{
		Prompt: question.Prompt{
			Header: "Permissions", Question: cmp.Or(strings.TrimSpace(r.Reason), "Grant these permissions?"), Incomplete: len(wanted) == 0,
		},
		replies: []object{question.Allow: {"permissions": wanted, "scope": "turn"}, question.Deny: {"permissions": object{}}},
	}
	shown, _ := json.MarshalIndent(wanted, "", "  ") // it came from JSON
	a.Detail = terms(r, dir) + "# Allow grants these to every command until this turn ends\n" + string(shown)
	a.widen(forSession, "Until this Codex session ends, grant these permissions to every command", object{"permissions": wanted, "scope": "session"})
	return a
}

func withoutNulls(fields object) object {
	kept := object{}
	for name, value := range fields {
		if inner, ok := value.(object); ok {
			value = withoutNulls(inner)
		}
		if value != nil {
			kept[name] = value
		}
	}
	return kept
}

// judgeGrant settles a request for permissions by what the model was told it has.
func judgeGrant(r inbox.Record, output string) source.Outcome {
	var told struct {
		Permissions object
		Scope       string
	}
	option := question.Allow
	switch {
	case json.Unmarshal([]byte(output), &told) != nil || told.Permissions == nil:
		return source.Outcome{}
	case len(withoutNulls(told.Permissions)) == 0:
		option = question.Deny
	case told.Scope == "session":
		option = question.AllowWider
	}
	if marked(r) && r.Answer != nil && r.Answer.Options[0] == option {
		return source.Taken()
	}
	return source.Elsewhere(source.Verdict(r.Question, option, ""))
}
