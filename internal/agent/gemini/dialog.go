package gemini

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// dialog is what a Notification says of one. It names no call.
type dialog struct {
	Type    string `json:"type"`
	Title   string `json:"title"`
	Command string `json:"command,omitempty"`
	Path    string `json:"filePath,omitempty"`
	Diff    string `json:"fileDiff,omitempty"`
	Server  string `json:"serverName,omitempty"`
	Tool    string `json:"toolName,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
}

// arguments are those of a call that Beckon reads. A tool has some of them at most.
type arguments struct {
	Command string `json:"command,omitempty"`
	Dir     string `json:"dir_path,omitempty"`
	Path    string `json:"file_path,omitempty"`
	Plan    string `json:"plan_filename,omitempty"`
}

func argumentsOf(raw json.RawMessage) (args arguments) {
	_ = json.Unmarshal(raw, &args)
	args.Command = shorten(args.Command)
	return args
}

// isFor reports whether the dialog could be that of a call.
func (d dialog) isFor(tool string, args arguments) bool {
	switch d.Type {
	case "exec":
		return args.Command != "" && strings.TrimSpace(args.Command) == strings.TrimSpace(d.Command)
	case "edit":
		return (tool == "replace" || tool == "write_file") && filepath.Base(args.Path) == filepath.Base(d.Path)
	case "mcp":
		return strings.HasSuffix(tool, d.Tool)
	case "info": // its title, such as "Confirm Web Fetch", is all there is
		return strings.Contains(strings.ToLower(d.Title), strings.ReplaceAll(tool, "_", " "))
	}
	return tool == d.Type
}

var stillShown = question.Note{
	Code: "terminal_only", Text: "Answer it in Gemini CLI's terminal. Once allowed there, it still shows here until the tool has finished",
	Chinese: "请在 Gemini CLI 的终端中回答。在终端允许后，此处仍会显示到工具运行结束",
}

// ask words the dialog of a call, which is the zero call if it is not known.
func (d dialog) ask(c call, plansDir string) question.Ask {
	ask := question.Ask{Kind: question.KindApproval, Announce: true, Note: stillShown}
	prompt := question.Prompt{Header: d.Title, Question: cmp.Or(d.Prompt, "Gemini CLI is waiting in a dialog."), Detail: shorten(source.ListArguments(c.Args))}
	switch d.Type {
	case "exec":
		prompt = question.Prompt{Header: "Shell", Question: strings.TrimSuffix("Run this command in "+argumentsOf(c.Args).Dir, " in ") + "?", Detail: d.Command}
	case "edit":
		prompt = question.Prompt{Header: "Edit", Question: "Change " + d.Path + "?", Detail: d.Diff}
	case "mcp":
		prompt.Header, prompt.Question = "MCP tool", "Use "+d.Tool+" of "+d.Server+"?"
	case "exit_plan_mode":
		ask.Kind, ask.Note = question.KindPlan, question.Note{}
		prompt = question.Prompt{Header: "Plan", Question: "Ready to start implementation?", Detail: readPlan(filepath.Join(plansDir, filepath.Base(argumentsOf(c.Args).Plan)))}
	case "ask_user":
		if prompts := promptsOf(c.Args); len(prompts) > 0 {
			return question.Ask{Prompts: prompts, Announce: true}
		}
	}
	prompt.Incomplete = len(prompt.Detail) > maxTextBytes-utf8.UTFMax
	ask.Prompts = []question.Prompt{prompt}
	return ask
}

// promptsOf returns nothing for questions that Beckon would refuse, so that their dialog is still announced.
func promptsOf(args json.RawMessage) (prompts []question.Prompt) {
	var input struct {
		Questions []struct {
			Question, Header, Type string
			Options                []question.Option
			MultiSelect            bool
		}
	}
	_ = json.Unmarshal(args, &input)
	for _, q := range input.Questions {
		if q.Type == "yesno" {
			q.Options = []question.Option{{Label: "Yes"}, {Label: "No"}}
		}
		prompts = append(prompts, question.Prompt{Header: q.Header, Question: q.Question, Options: q.Options, MultiSelect: q.MultiSelect})
	}
	if _, err := (question.Ask{Agent: question.Agent{Kind: Name, Session: "any"}, Key: "any", Prompts: prompts}).Questions(); err != nil {
		return nil
	}
	return prompts
}

func readPlan(path string) string {
	if info, err := os.Stat(path); err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() || info.Size() > question.MaxAskBytes {
		return ""
	}
	plan, _ := os.ReadFile(path) // the dialog is announced without it
	return shorten(string(plan))
}

// answers returns what the person chose, as far as a call that has ended shows it.
func (c call) answers(asked []question.Question) (answers []*question.Answer) {
	told, first := c.Result[0].FunctionResponse.Response, asked[0]
	switch {
	case !first.Kind.Grants():
		var result struct{ Answers map[string]string }
		_ = json.Unmarshal([]byte(told.Output), &result)
		for i := 0; i < len(asked) && len(result.Answers) > 0; i++ {
			answers = append(answers, source.AnswerOf(asked[i], result.Answers[strconv.Itoa(i)]))
		}
	case strings.Contains(told.Error, "User denied"):
		answers = append(answers, source.Verdict(first, question.Deny, ""))
	case c.Status == "success" && (c.Tool != "exit_plan_mode" || strings.HasPrefix(told.Output, "Plan approved")) && c.Tool != "ask_user":
		answers = append(answers, source.Verdict(first, question.Allow, ""))
	}
	return answers
}

// readable takes the message out of an error such as `[API Error: {"error":{"message":"…"}}]`.
func readable(failure string) string {
	if inner, ok := strings.CutPrefix(failure, "[API Error: "); ok {
		var body struct{ Error struct{ Message string } }
		if json.NewDecoder(strings.NewReader(inner)).Decode(&body) == nil && body.Error.Message != "" {
			return "API error: " + body.Error.Message
		}
	}
	return failure
}
