// Package project tells where an agent works. It runs no git, whose
// configuration there an agent can write.
package project

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Branch returns the git branch that is checked out at dir, the start of the
// commit's hash if none is, or "" if there is no telling.
func Branch(dir string) string { return disk.ask(dir, branch) }

// MainDir returns, for a directory in a linked git worktree, the same directory
// in the repository's main tree. For any other it returns "".
func MainDir(dir string) string { return disk.ask(dir, mainDir) }

// RealDir returns dir with its symbolic links followed, or "" if there is no telling.
func RealDir(dir string) string {
	return disk.ask(dir, func(dir string) string {
		followed, _ := filepath.EvalSymlinks(dir) // it need not exist
		return followed
	})
}

// Within reports whether dir is parent, or lies below it.
func Within(parent, dir string) bool {
	rest, err := filepath.Rel(parent, dir)
	return err == nil && filepath.IsAbs(parent) && filepath.IsLocal(rest)
}

// reftableBranch is what HEAD names in a repository that keeps its real HEAD in binary tables.
const reftableBranch = ".invalid"

func branch(dir string) string {
	for _, git := range gitDirs(dir) {
		head := firstLine(filepath.Join(git, "HEAD"))
		switch name, onBranch := strings.CutPrefix(head, "ref: refs/heads/"); {
		case name == reftableBranch, !onBranch && strings.HasPrefix(head, "ref:"):
			return ""
		case onBranch:
			return name
		case head != "":
			return head[:min(len(head), 8)]
		}
	}
	return ""
}

// mainDir looks past a submodule, since the worktree that holds it counts.
func mainDir(dir string) string {
	for top, git := range gitDirs(dir) {
		common := firstLine(filepath.Join(git, "commondir"))
		if common == "" {
			continue
		}
		main := resolve(git, common)
		if filepath.Base(main) == ".git" { // otherwise the repository is bare, and stands for its own tree
			main = filepath.Dir(main)
		}
		return filepath.Join(main, strings.TrimPrefix(filepath.Clean(dir), top))
	}
	return ""
}

// gitDirs yields dir and each directory above it, with where its git directory would be.
func gitDirs(dir string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for top := filepath.Clean(dir); filepath.IsAbs(top); top = filepath.Dir(top) {
			git := filepath.Join(top, ".git")
			if link, ok := strings.CutPrefix(firstLine(git), "gitdir: "); ok { // a worktree or a submodule
				git = resolve(top, link)
			}
			if !yield(top, git) || top == filepath.Dir(top) {
				return
			}
		}
	}
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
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
