package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
		prompt = question.Prompt{Question: "Use " + p.Tool + "?", Detail: strings.TrimSpace(toJSON(p.Input))}
	}
	prompt.Header = p.Tool
	return prompt
}

// decodeWhole fails if value has no place for some of the data.
func decodeWhole(data json.RawMessage, value any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(value)
}

func commandPrompt(input json.RawMessage) (question.Prompt, error) {
	var bash struct {
		Command, Description string
		Timeout              float64
		Background           bool `json:"run_in_background"`
		Unsandboxed          bool `json:"dangerouslyDisableSandbox"`
	}
	err := decodeWhole(input, &bash)
	text := "Run this command"
	if bash.Background {
		text += " in the background"
	}
	if bash.Unsandboxed {
		text += " outside the sandbox"
	}
	text += "?"
	if bash.Description != "" {
		text += " Claude describes it as: " + bash.Description
	}
	return question.Prompt{Question: text, Detail: bash.Command}, err
}

func editPrompt(input json.RawMessage, dir string) (question.Prompt, error) {
	var edit struct {
		Path string `json:"file_path"`
		Old  string `json:"old_string"`
		New  string `json:"new_string"`
		All  bool   `json:"replace_all"`
	}
	if err := decodeWhole(input, &edit); err != nil {
		return question.Prompt{}, err
	}
	name := shortName(edit.Path, dir)
	before, err := readSmall(edit.Path)
	before = strings.ReplaceAll(before, "\r\n", "\n") // as Claude Code reads it
	matches := strings.Count(before, edit.Old)
	placed := edit.Old != "" && (matches == 1 || matches > 1 && edit.All)
	if err == nil && placed && matches*len(edit.New) <= maxDetailBytes {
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
	var write struct {
		Path    string `json:"file_path"`
		Content string
	}
	if err := decodeWhole(input, &write); err != nil {
		return question.Prompt{}, err
	}
	name := shortName(write.Path, dir)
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
	if before == after {
		return fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	}
	return udiff.Unified(from, to, before, after)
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
