package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// pending is a permission or a form that the service lists as open.
type pending struct {
	ID, Title       string
	Action          string // only a permission has one
	Resources, Save []string
	Fields          []field
	Source          callRef
	Metadata        struct {
		Kind  string
		Tool  callRef
		Files []struct{ Patch, MovePath string }
	}
}

type callRef struct{ MessageID, ID string }

type field struct {
	Key, Title, Description, Type string
	Custom                        bool
	Options                       []question.Option
}

// ask needs the call's arguments, since a permission holds only the parts of its command.
func (p pending) ask(dir string, arguments json.RawMessage) question.Ask {
	if p.Action != "" {
		return question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{source.Fit(p.approval(dir, arguments))}}
	}
	if p.Metadata.Kind != "question" {
		return question.Ask{Announce: true, Prompts: []question.Prompt{{Header: "Form", Question: cmp.Or(p.Title, "opencode shows a form.")}}}
	}
	var ask question.Ask
	for _, f := range p.Fields {
		ask.Prompts = append(ask.Prompts, question.Prompt{
			Name: f.Key, Header: f.Title, Question: cmp.Or(f.Description, f.Title), Options: f.Options,
			MultiSelect: f.Type == "multiselect", Strict: !f.Custom, Required: !f.Custom,
		})
	}
	return ask
}

func (p pending) approval(dir string, arguments json.RawMessage) question.Prompt {
	prompt := question.Prompt{
		Header: p.Action, Question: fmt.Sprintf("Allow %s for %s?", p.Action, strings.Join(p.Resources, ", ")), Detail: source.ListArguments(arguments),
	}
	var shell struct{ Command, Workdir, Code string }
	_ = json.Unmarshal(arguments, &shell) // those of another tool are listed
	var diff strings.Builder
	for _, file := range p.Metadata.Files {
		if file.Patch == "" || file.MovePath != "" {
			diff.Reset()
			break
		}
		diff.WriteString(file.Patch)
	}
	switch {
	case p.Action == "shell" && shell.Command != "":
		prompt.Question, prompt.Detail = "Run this command?", shell.Command
		if !filepath.IsAbs(shell.Workdir) && !strings.HasPrefix(shell.Workdir, "~") { // opencode expands that
			shell.Workdir = filepath.Join(dir, shell.Workdir)
		}
		if shell.Workdir != dir || strings.HasPrefix(strings.TrimSpace(shell.Command), "#") { // or its own comment could pass for this line
			prompt.Detail = fmt.Sprintf("# in %q\n%s", shell.Workdir, shell.Command)
		}
	case shell.Code != "" && p.Action != "execute":
		prompt.Question += " This is one call that the script below makes, and opencode does not say with which arguments."
	case p.Action == "edit" && diff.Len() > 0:
		prompt.Question, prompt.Detail = "Make this change?", diff.String()
	}
	if len(p.Save) > 0 {
		prompt.Wider = &question.Option{
			Label:       "Always allow in this project",
			Description: fmt.Sprintf("opencode stores this for the project, for good: %s %s", p.Action, strings.Join(p.Save, ", ")),
		}
	}
	return prompt
}

// decisions holds opencode's word for each option of an approval.
var decisions = [...]string{question.Allow: "once", question.Deny: "reject", question.AllowWider: "always"}

// spell returns an answer as a form takes it. A single choice is one string.
func spell(q question.Question) []string {
	answer := cmp.Or(q.Answer, &question.Answer{})
	texts := source.Texts(*answer)
	for i, option := range answer.Options {
		if strings.TrimSpace(texts[i]) == "" { // the model would read that as no answer
			texts[i] = fmt.Sprintf("Option %d", option+1)
		}
	}
	if q.MultiSelect || len(texts) == 0 {
		return texts
	}
	return []string{strings.Join(texts, ", ")}
}

func formReply(asked []question.Question) map[string]any {
	answer := map[string]any{}
	for _, q := range asked {
		if texts := spell(q); q.MultiSelect {
			answer[q.Name] = texts
		} else if len(texts) > 0 {
			answer[q.Name] = texts[0]
		}
	}
	return map[string]any{"answer": answer}
}
