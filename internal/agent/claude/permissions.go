package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/beckon/beckon/question"
)

const acceptEdits = `{"type":"setMode","mode":"acceptEdits","destination":"session"}`

// widerUpdates returns the changes to Claude Code's permissions that option 3 makes.
func (p payload) widerUpdates() []json.RawMessage {
	if p.Tool == planTool {
		return []json.RawMessage{json.RawMessage(acceptEdits)}
	}
	return p.Suggestions
}

// widerOption describes option 3, or returns nil unless it can describe all of it.
func (p payload) widerOption() *question.Option {
	var effects []string
	for _, raw := range p.widerUpdates() {
		var u update
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&u) != nil || u.effect() == "" || u.lifetime() == "" {
			return nil
		}
		effects = append(effects, u.effect()+" "+u.lifetime()+".")
	}
	if len(effects) == 0 {
		return nil
	}
	label := "Allow, and stop asking"
	if p.Tool == planTool {
		label = "Approve, and accept edits"
	}
	return &question.Option{Label: label, Description: strings.Join(effects, " ")}
}

// update is one change to Claude Code's permissions.
type update struct {
	Type, Destination, Behavior, Mode string
	Directories                       []string
	Rules                             []struct{ ToolName, RuleContent string }
}

func (u update) effect() string {
	switch {
	case u.Type == "addRules" && u.Behavior == "allow" && len(u.Rules) > 0:
		rules := make([]string, len(u.Rules))
		for i, rule := range u.Rules {
			rules[i] = fmt.Sprintf("%s(%s)", rule.ToolName, rule.RuleContent)
			if rule.RuleContent == "" {
				rules[i] = "every use of " + rule.ToolName
			}
		}
		return "Allows " + strings.Join(rules, ", ")
	case u.Type == "addDirectories" && len(u.Directories) > 0:
		return "Gives access to " + strings.Join(u.Directories, ", ")
	case u.Type == "setMode" && u.Mode == "acceptEdits":
		return "Accepts file edits and common file commands without asking (acceptEdits mode)"
	case u.Type == "setMode" && u.Mode != "":
		return "Switches to " + u.Mode + " mode"
	}
	return ""
}

func (u update) lifetime() string {
	switch u.Destination {
	case "session":
		return "for the rest of this session"
	case "localSettings":
		return "from now on in this project (.claude/settings.local.json)"
	case "projectSettings":
		return "from now on for everyone in this project (.claude/settings.json)"
	case "userSettings":
		return "from now on in all your projects (your settings.json)"
	}
	return ""
}
