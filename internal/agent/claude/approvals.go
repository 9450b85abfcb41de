package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// maxDiffedBytes spares the work of a diff that could never be shown whole.
const maxDiffedBytes = 3 * question.MaxAskBytes

// approvalPrompt shows all that a call would do. A tool that Beckon does not
// know, or a known one with a new field, is shown as its whole input.
func (p payload) approvalPrompt() question.Prompt {
	var prompt question.Prompt
	var err error
	switch {
	case len(p.Input) > maxDiffedBytes:
		err = errors.ErrUnsupported
	case p.Tool == "Bash":
		prompt, err = commandPrompt(p.Input)
	case p.Tool == "Edit":
		prompt, err = editPrompt(p.Input, p.Dir)
	case p.Tool == "Write":
		prompt, err = writePrompt(p.Input, p.Dir)
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		prompt = question.Prompt{Question: "Use " + p.Tool + "?", Detail: wholeInput(p.Input)}
	}
	prompt.Header = p.Tool
	return prompt
}

// wholeInput is indented, unless deep nesting could make that far longer than the input.
func wholeInput(input json.RawMessage) string {
	const mostSpaces = 16 << 20
	if depth := bytes.Count(input, []byte("[")) + bytes.Count(input, []byte("{")); depth*len(input) > mostSpaces {
		return string(input)
	}
	return strings.TrimSpace(toJSON(input))
}

// places says where each field of a tool's input goes. Unlike a struct it minds
// case, as Claude Code does, so that "Command" is never shown in place of "command".
type places map[string]any

// fill fails if there is no place for some of the input.
func (p places) fill(input json.RawMessage) error {
	var fields map[string]json.RawMessage
	if err := jsonlimit.Unmarshal(input, &fields); err != nil {
		return err
	}
	for name, value := range fields {
		if p[name] == nil || json.Unmarshal(value, p[name]) != nil {
			return fmt.Errorf("the field %q is not as Beckon knows it", name)
		}
	}
	return nil
}

func commandPrompt(input json.RawMessage) (question.Prompt, error) {
	var bash struct {
		Command, Description    string
		Background, Unsandboxed bool
	}
	err := places{
		"command": &bash.Command, "description": &bash.Description, "timeout": new(float64),
		"run_in_background": &bash.Background, "dangerouslyDisableSandbox": &bash.Unsandboxed,
	}.fill(input)
	text := "Run this command"
	if bash.Background {
		text += " in the background"
	}
	if bash.Unsandboxed {
		text += " outside the sandbox"
	}
	text += "?"
	if bash.Description != "" {
		text += " Claude describes it as: " + strings.Join(strings.Fields(bash.Description), " ")
	}
	return question.Prompt{Question: text, Detail: bash.Command}, err
}

func editPrompt(input json.RawMessage, dir string) (question.Prompt, error) {
	var edit struct {
		Path, Old, New string
		All            bool
	}
	fields := places{"file_path": &edit.Path, "old_string": &edit.Old, "new_string": &edit.New, "replace_all": &edit.All}
	if err := fields.fill(input); err != nil {
		return question.Prompt{}, err
	}
	name := fileName(edit.Path, dir)
	before, err := readSmall(edit.Path)
	before = strings.ReplaceAll(before, "\r\n", "\n") // as Claude Code reads it
	matches := strings.Count(before, edit.Old)
	placed := edit.Old != "" && (matches == 1 || matches > 1 && edit.All)
	if err == nil && placed && matches*len(edit.New) <= source.MaxDetail {
		if edit.New == "" && !strings.HasSuffix(edit.Old, "\n") && strings.Contains(before, edit.Old+"\n") {
			edit.Old += "\n" // Claude Code deletes the line's end with it
		}
		after := strings.ReplaceAll(before, edit.Old, edit.New)
		return question.Prompt{Question: "Edit " + name + "?", Detail: diff(edit.Path, edit.Path, before, after)}, nil
	}
	// With no sure place in the file, the two texts are still the whole change.
	text := "Edit " + name + "? The lines around the change are not shown."
	if edit.All {
		text += " Every occurrence is replaced."
	}
	return question.Prompt{Question: text, Detail: diff(edit.Path, edit.Path, edit.Old+"\n", edit.New+"\n")}, nil
}

func writePrompt(input json.RawMessage, dir string) (question.Prompt, error) {
	var write struct{ Path, Content string }
	fields := places{"file_path": &write.Path, "content": &write.Content}
	if err := fields.fill(input); err != nil {
		return question.Prompt{}, err
	}
	name := fileName(write.Path, dir)
	text, from := "Overwrite "+name+"?", write.Path
	before, err := readSmall(write.Path)
	if errors.Is(err, fs.ErrNotExist) {
		text, from = "Create "+name+"?", os.DevNull
	} else if err != nil {
		text += " All that it holds now is replaced, and is not shown."
	}
	return question.Prompt{Question: text, Detail: diff(from, write.Path, before, write.Content)}, nil
}

func diff(from, to, before, after string) string {
	from, to = quotePath(from), quotePath(to)
	if before == after {
		return fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	}
	return udiff.Unified(from, to, before, after)
}

// fileName names the file that a call writes, and the one behind it if a link leads elsewhere.
func fileName(path, dir string) string {
	name := shortName(path, dir)
	if target := resolve(path); filepath.IsAbs(path) && target != path && shortName(target, resolve(dir)) != name {
		return quotePath(name) + ", which leads to " + quotePath(target)
	}
	return quotePath(name)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path && len(path) <= maxPathBytes {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// maxPathBytes is Linux's PATH_MAX, the longer of the two systems'.
const maxPathBytes = 4096

// quotePath keeps a path from passing for two paths, or for a line of a diff.
func quotePath(path string) string {
	if strings.ContainsAny(path, "\n\r\t\"") || strings.Contains(path, ", ") {
		return strconv.Quote(path)
	}
	return path
}

func shortName(path, dir string) string {
	if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) {
		return name
	}
	return path
}

// readSmall reads a plain file that could fit in an ask. A device or a pipe would never end.
func readSmall(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > question.MaxAskBytes {
		return "", fmt.Errorf("%s is not a small file", path)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

// planPrompt has no detail if there is no plan to be had, and then it cannot be approved from Beckon.
func planPrompt(input map[string]json.RawMessage) question.Prompt {
	var plan, path string
	if json.Unmarshal(input["plan"], &plan) != nil && json.Unmarshal(input["planFilePath"], &path) == nil {
		plan, _ = readSmall(path)
	}
	delete(input, "plan")
	delete(input, "planFilePath")
	if plan != "" && len(input) > 0 {
		plan += "\n\nApproving it also grants:\n" + toJSON(input)
	}
	return question.Prompt{Header: "Plan", Question: "Go ahead with this plan?", Detail: plan}
}
