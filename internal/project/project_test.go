package project_test

import (
	"os"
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
		"detached/.git/HEAD":            {Data: []byte("0123456789abcdef\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{root + "/repo/a/b": "feature/x", root + "/tree": "other", root + "/detached": "01234567", "": ""} {
		if got := project.Branch(dir); got != want {
			t.Errorf("Branch(%q) = %q, want %q", dir, got, want)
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
