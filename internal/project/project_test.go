package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/beckon/beckon/internal/project"
)

func TestBranch(t *testing.T) {
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"repo/.git/HEAD":                {Data: []byte("ref: refs/heads/feature/x\n")},
		"repo/.git/worktrees/tree/HEAD": {Data: []byte("ref: refs/heads/other\r\n")},
		"tree/.git":                     {Data: []byte("gitdir: ../repo/.git/worktrees/tree\n")},
		"reftable/.git/HEAD":            {Data: []byte("ref: refs/heads/.invalid\n")},
		"remote/.git/HEAD":              {Data: []byte("ref: refs/remotes/origin/x\n")},
		"detached/.git/HEAD":            {Data: []byte("0123456789abcdef\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{
		root + "/repo/a/b": "feature/x", root + "/tree": "other", root + "/detached": "01234567",
		root + "/reftable": "", root + "/remote": "", "": "",
	} {
		if got := project.Branch(dir); got != want {
			t.Errorf("Branch(%q) = %q, want %q", dir, got, want)
		}
	}
}

func TestMainDirWithTheRealGit(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	git := exec.CommandContext(t.Context(), "sh", "-ec", `
		git init -q api && git -C api -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m a
		git -C api worktree add -q ../fix && git init -q fix/nested
		git clone -q --bare api bare.git && git -C bare.git worktree add -q ../of-bare`)
	git.Dir, git.Env = root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root}
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for dir, want := range map[string]string{
		"/fix": "/api", "/fix/cmd/": "/api/cmd", "/fix/nested/x": "/api/nested/x", "/of-bare/x": "/bare.git/x", "/api/cmd": "", "/": "",
	} {
		if got := project.MainDir(root + dir); strings.TrimPrefix(got, root) != want {
			t.Errorf("MainDir(%q) = %q, want %q", dir, got, want)
		}
	}
}

func TestShortDir(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for dir, want := range map[string]string{"/home/me": "~", "/home/me/api": "~/api", "/home/mel/api": "/home/mel/api"} {
		if got := project.ShortDir(dir); got != want {
			t.Errorf("ShortDir(%q) = %q, want %q", dir, got, want)
		}
	}
}
