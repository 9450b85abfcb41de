// Package headline words a question in the one line that every list leads with.
// What tells it from the others comes first, so that it survives a narrow screen.
// A headline is never enough to allow anything by.
package headline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// MaxWidth is the most columns that a headline takes.
const MaxWidth = 200

// Of returns the question's headline, safe to show. To hide secrets, mask the question first.
func Of(q question.Question) string {
	return wording{
		edit: "Edit %s", create: "Create %s", remove: "Delete %s", rename: "Rename %s to %s", more: "%s and %d more",
		plan: "Plan: %s", finished: "Finished: %s", failed: "Failed: %s", erased: "(erased)",
	}.headline(q)
}

// InChinese is Of with Beckon's own words in Chinese.
func InChinese(q question.Question) string {
	return wording{
		edit: "修改 %s", create: "新建 %s", remove: "删除 %s", rename: "将 %s 重命名为 %s", more: "%s 及另外 %d 个文件",
		plan: "计划：%s", finished: "已完成：%s", failed: "失败：%s", erased: "（已清除）",
	}.headline(q)
}

type wording struct{ edit, create, remove, rename, more, plan, finished, failed, erased string }

func (w wording) headline(q question.Question) string {
	text, detailed := prose(q.Question), strings.TrimSpace(q.Detail) != ""
	switch {
	case q.Erased:
		text = w.erased
	case plain.IsDiff(q):
		text = w.changes(q)
	case q.Kind == question.KindApproval && detailed:
		text = call(q)
	case q.Kind == question.KindPlan && detailed:
		text = fmt.Sprintf(w.plan, cmp.Or(title(q.Detail), text))
	case q.Failed:
		text = fmt.Sprintf(w.failed, text)
	case q.Kind.Permits().Stop:
		text = fmt.Sprintf(w.finished, text)
	}
	return ansi.Truncate(text, MaxWidth, "…")
}

// start spares the work of spelling out a megabyte for one line.
func start(s string) string {
	const enough = 8 * MaxWidth
	for i := range s {
		if i > enough {
			return s[:i] + "…"
		}
	}
	return s
}

func prose(s string) string { return plain.Line(start(strings.TrimSpace(s))) }

// call words a command or a tool's call.
func call(q question.Question) string {
	detail := q.Detail
	// Sources put a command's terms, such as its directory, in comments above it.
	for strings.HasPrefix(detail, "# ") {
		_, rest, _ := strings.Cut(detail, "\n")
		if strings.TrimSpace(rest) == "" {
			break
		}
		detail = rest
	}
	if q.Header != "" && !plain.IsCommand(q) {
		return prose(q.Header) + ": " + strings.Join(strings.Fields(plain.Exact(start(detail))), " ")
	}
	command := withoutShell(strings.Trim(detail, " \n"))
	return strings.Join(strings.Fields(plain.ExactLine(start(command))), " ")
}

// withoutShell returns the script of `bash -lc 'script'`, which is how Codex runs
// everything. It leaves alone a command whose quoting is not that simple.
func withoutShell(command string) string {
	shell, rest, _ := strings.Cut(command, " ")
	flag, script, _ := strings.Cut(rest, " ")
	dir, name := filepath.Split(shell)
	if !slices.Contains([]string{"", "/bin/", "/usr/bin/"}, dir) || !slices.Contains([]string{"sh", "bash", "zsh"}, name) || flag != "-c" && flag != "-lc" {
		return command
	}
	for quote, special := range map[string]string{`'`: `'`, `"`: "\"\\$`"} {
		inner, opened := strings.CutPrefix(script, quote)
		inner, closed := strings.CutSuffix(inner, quote)
		if opened && closed && inner != "" && !strings.ContainsAny(inner, special) {
			return inner
		}
	}
	return command
}

// changes names the first file that a diff changes, and counts the others.
func (w wording) changes(q question.Question) string {
	var first, previous string
	files := 0
	for line := range strings.Lines(q.Detail) {
		from, isFrom := strings.CutPrefix(previous, "--- ")
		if to, isTo := strings.CutPrefix(line, "+++ "); isFrom && isTo {
			if files++; files == 1 {
				first = w.change(fileName(from, q.Agent.Dir), fileName(to, q.Agent.Dir))
			}
		}
		previous = line
	}
	if files > 1 {
		return fmt.Sprintf(w.more, first, files-1)
	}
	return first
}

func (w wording) change(from, to string) string {
	const none = "/dev/null"
	switch {
	case from == none:
		return fmt.Sprintf(w.create, to)
	case to == none:
		return fmt.Sprintf(w.remove, from)
	case from == to:
		return fmt.Sprintf(w.edit, to)
	case strings.HasPrefix(from, "a/") && "b"+from[1:] == to: // as git names one file
		return fmt.Sprintf(w.edit, to[len("b/"):])
	}
	return fmt.Sprintf(w.rename, from, to)
}

// fileName shortens the name in a diff's header, if the file is under dir.
func fileName(header, dir string) string {
	path := strings.TrimSuffix(header, "\n")
	if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		path = unquoted
	}
	if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) && path != "/dev/null" {
		path = name
	}
	return plain.ExactLine(start(path))
}

// title returns a plan's first line that says more than that it is a plan.
func title(plan string) string {
	for line := range strings.Lines(start(plan)) {
		line = strings.Trim(line, "#* \t\r\n")
		if line = strings.TrimSpace(strings.TrimPrefix(line, "Plan:")); line != "" && !strings.EqualFold(line, "plan") {
			return prose(line)
		}
	}
	return ""
}
