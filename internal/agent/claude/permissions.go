package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/beckon/beckon/question"
)

// grant is a wider permission: an option from 3 on, and the changes that it makes.
type grant struct {
	Option  question.Option `json:"option"`
	Updates []update        `json:"updates"`
}

// update is one change to Claude Code's permissions.
type update struct {
	Type        string   `json:"type"`
	Rules       []rule   `json:"rules,omitempty"`
	Directories []string `json:"directories,omitempty"`
	Behavior    string   `json:"behavior,omitempty"`
	Mode        string   `json:"mode,omitempty"`
	Destination string   `json:"destination"`
}

type rule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent,omitempty"`
}

// The places where Claude Code keeps a permission.
const (
	inSession   = "session"
	inProject   = "localSettings"
	forEveryone = "projectSettings"
	everywhere  = "userSettings"
)

// lifetime says how long a permission lasts in one of those places.
type lifetime struct{ destination, label, description string }

// lifetimes runs from the narrowest to the widest.
var lifetimes = [...]lifetime{
	{inSession, "Allow %s for this session", "for the rest of this session"},
	{inProject, "Always allow %s in this project", "from now on in this project (.claude/settings.local.json)"},
	{forEveryone, "Always allow %s for everyone in this project", "from now on for everyone in this project (.claude/settings.json)"},
	{everywhere, "Always allow %s in all projects", "from now on in all your projects (your settings.json)"},
}

// grants returns the wider permissions that the request's own dialog has. The
// first is what Claude Code suggests; unless all of that can be described, there are none.
func (p payload) grants() []grant {
	if p.Tool == planTool {
		return []grant{
			modeGrant("acceptEdits", "Approve, and accept edits for this session"),
			modeGrant("auto", "Approve, and use auto mode for this session"),
			modeGrant("default", "Approve, and ask before edits for this session"),
		}
	}
	suggested := parseUpdates(p.Suggestions)
	if len(suggested) == 0 {
		return nil
	}
	var bash struct{ Command string }
	_ = json.Unmarshal(p.Input, &bash) // other tools have none
	choices := [][]update{suggested}
	if prefix := withPrefix(suggested, bash.Command); prefix != nil {
		choices = append(choices, forSession(prefix), prefix)
	} else {
		choices = append(choices, forSession(suggested))
	}
	var grants []grant
	for _, updates := range choices {
		grants = append(grants, grant{question.Option{Label: labelOf(updates, bash.Command), Description: describeUpdates(updates)}, updates})
	}
	return slices.CompactFunc(grants, func(a, b grant) bool { return a.Option.Label == b.Option.Label })
}

// firstGrantAlias is a label that selects option 3 whatever its own says, for the replies that scripts type.
func firstGrantAlias(kind question.Kind) string {
	if kind == question.KindPlan {
		return "Approve, and accept edits"
	}
	return "Allow, and stop asking"
}

func modeGrant(mode, label string) grant {
	updates := []update{{Type: "setMode", Mode: mode, Destination: inSession}}
	return grant{question.Option{Label: label, Description: describeUpdates(updates)}, updates}
}

func parseUpdates(suggestions []json.RawMessage) []update {
	updates := make([]update, len(suggestions))
	for i, raw := range suggestions {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&updates[i]) != nil || updates[i].effect() == "" || updates[i].lifetime() < 0 {
			return nil
		}
	}
	return updates
}

// withPrefix widens a rule for one exact command to its program and any plain
// word after that, as Claude Code's dialog does but its hooks are not told. Like the
// dialog it leaves out the programs whose job is to run any other.
func withPrefix(suggested []update, command string) []update {
	if len(suggested) != 1 || !slices.Equal(suggested[0].Rules, []rule{{"Bash", command}}) {
		return nil
	}
	program, arguments, _ := strings.Cut(command, " ")
	launchers := strings.Fields(`sh bash zsh fish csh tcsh ksh dash ash busybox cmd powershell pwsh env xargs nice ionice stdbuf nohup
		setsid timeout time watch sudo doas su pkexec command builtin exec eval source`)
	if !consistsOf(program, lowerAndDigits+"-") || slices.Contains(launchers, program) {
		return nil
	}
	if word, _, _ := strings.Cut(arguments, " "); consistsOf(strings.ToLower(word), lowerAndDigits+"-") && word[0] != '-' {
		program += " " + word
	}
	widened := suggested[0]
	widened.Rules = []rule{{"Bash", program + " *"}}
	return []update{widened}
}

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

func forSession(updates []update) []update {
	updates = slices.Clone(updates)
	for i := range updates {
		updates[i].Destination = inSession
	}
	return updates
}

func longest(updates []update) lifetime {
	widest := 0
	for _, u := range updates {
		widest = max(widest, u.lifetime())
	}
	return lifetimes[widest]
}

// labelOf says what the updates allow, and for how long. It must not hide that they accept every edit.
func labelOf(updates []update, command string) string {
	acceptsEdits := slices.ContainsFunc(updates, func(u update) bool { return u.Mode == "acceptEdits" })
	switch lasts := longest(updates); {
	case !acceptsEdits:
		return fmt.Sprintf(lasts.label, subject(updates, command))
	case !slices.ContainsFunc(updates, func(u update) bool { return len(u.Rules) > 0 }):
		return fmt.Sprintf(lasts.label, "edits and file commands")
	case lasts.destination == inSession:
		return fmt.Sprintf(lasts.label, "such calls, edits and file commands")
	default:
		return fmt.Sprintf(lasts.label, "such calls") + ", and edits for this session"
	}
}

// subject names what the updates allow, in words that fit a button.
func subject(updates []update, command string) string {
	const room = 20
	switch only := updates[0]; {
	case len(updates) > 1:
	case len(only.Rules) != 1 || only.Rules[0].Tool != "Bash":
	case only.Rules[0].Content == command && !strings.Contains(command, "*"):
		return "this command"
	case len(only.Rules[0].Content) <= room && consistsOf(only.Rules[0].Content, lowerAndDigits+" -_./:*"):
		return only.Rules[0].Content
	}
	return "such calls"
}

func describeUpdates(updates []update) string {
	effects := make([]string, len(updates))
	for i, u := range updates {
		effects[i] = u.effect() + " " + lifetimes[u.lifetime()].description + "."
	}
	return strings.Join(effects, " ")
}

func (u update) effect() string {
	var names []string
	switch {
	case u.Type == "addRules" && u.Behavior == "allow" && len(u.Rules) > 0:
		for _, r := range u.Rules {
			if names = append(names, r.String()); r.Content == "" {
				names[len(names)-1] = "every use of " + r.Tool
			}
		}
		return "Allows " + strings.Join(names, ", ")
	case u.Type == "addDirectories" && len(u.Directories) > 0:
		for _, dir := range u.Directories {
			names = append(names, quotePath(dir))
		}
		return "Gives access to " + strings.Join(names, ", ")
	case u.Type == "setMode" && u.Mode == "acceptEdits":
		return "Accepts file edits and common file commands without asking (acceptEdits mode)"
	case u.Type == "setMode" && u.Mode == "auto":
		return "Leaves approvals to Claude Code's own safety check (auto mode)"
	case u.Type == "setMode" && u.Mode == "default":
		return "Asks before each edit and command (default mode)"
	case u.Type == "setMode" && u.Mode != "":
		return "Switches to " + u.Mode + " mode"
	}
	return ""
}

// lifetime returns the update's place in lifetimes, or -1.
func (u update) lifetime() int {
	return slices.IndexFunc(lifetimes[:], func(l lifetime) bool { return l.destination == u.Destination })
}

// String spells the rule as the settings do, so that no content can pass for the end of its rule.
func (r rule) String() string {
	if r.Content == "" {
		return r.Tool
	}
	return r.Tool + "(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(r.Content) + ")"
}
