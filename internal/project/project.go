// Package project tells people where an agent works.
package project

import (
	"os"
	"path/filepath"
	"strings"
)

// Branch returns the git branch that is checked out at dir, the start of the
// commit's hash if none is, or "" outside a repository. It runs no git, whose
// configuration there an agent can write.
func Branch(dir string) string {
	for filepath.IsAbs(dir) {
		git := filepath.Join(dir, ".git")
		if link, ok := strings.CutPrefix(firstLine(git), "gitdir: "); ok { // a worktree or a submodule
			if git = link; !filepath.IsAbs(link) {
				git = filepath.Join(dir, link)
			}
		}
		head := firstLine(filepath.Join(git, "HEAD"))
		if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
			return branch
		}
		if head != "" || dir == filepath.Dir(dir) {
			return head[:min(len(head), 8)]
		}
		dir = filepath.Dir(dir)
	}
	return ""
}

func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4<<10 {
		return ""
	}
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}

// ShortDir writes the user's home directory in dir as "~".
func ShortDir(dir string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(dir, home); err == nil && ok && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return dir
}
