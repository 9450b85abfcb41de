package dsh

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/internal/setup"
)

//go:embed plugin.mjs
var plugin string

// Setup is `beckon setup dsh`.
//
// The plugin lives in the Harness's home, comes before its row and goes after
// it, because the Harness does not start while a row names a missing file.
func Setup() setup.Target {
	return setup.Target{Name: "dsh", Short: "Connect DeepSeek Harness", Kind: setup.Agent, Program: "dsh", Route: "a plugin", Add: install, Remove: uninstall}
}

func install(ctx context.Context, s *setup.Session) error {
	patchFile, pluginFile, err := files()
	if err != nil {
		return err
	}
	wanted := row{ID: rowID, Name: pluginFile, Config: rowConfig{Command: []string{s.Binary, "hook", "dsh"}, Env: s.Env}}
	if text, err := os.ReadFile(patchFile); err == nil { // a file that cannot take the row gets no plugin beside it
		if _, err := parsePatches(string(text)); err != nil {
			return fmt.Errorf("%s: %w", patchFile, err)
		}
	}
	if err := putPlugin(ctx, s, pluginFile, plugin, "write"); err != nil {
		return err
	}
	changed, err := s.Edit(ctx, patchFile, wanted.addTo)
	if changed && !s.DryRun {
		s.Say("DeepSeek Harness now asks through Beckon, in every profile. Whoever may answer its approvals can run commands here.")
	}
	return err
}

func uninstall(ctx context.Context, s *setup.Session) error {
	patchFile, pluginFile, err := files()
	if err != nil {
		return err
	}
	_, err = s.Edit(ctx, patchFile, func(text string) (string, error) {
		rest, err := removeRow(text)
		// An empty file is deleted, but not through a link; and the Harness refuses one.
		if _, notLink := os.Readlink(patchFile); notLink == nil && rest == "" && text != "" {
			rest = emptyList
		}
		return rest, err
	})
	if err != nil {
		return err
	}
	return putPlugin(ctx, s, pluginFile, "", "delete")
}

// putPlugin is an edit with no diff: the file is all Beckon's, and would bury the change that people should read.
func putPlugin(ctx context.Context, s *setup.Session, path, content, verb string) error {
	if old, _ := os.ReadFile(path); string(old) == content { // Edit reports a file that cannot be read
		return nil
	}
	action := verb + " Beckon's plugin, " + project.ShortDir(path)
	if s.DryRun {
		s.Say("Would %s.", action)
		return nil
	}
	if ok, err := s.Confirm(ctx, "OK to "+action+"?"); err != nil || !ok {
		return cmp.Or(err, setup.ErrDeclined)
	}
	agreed := *s
	agreed.Yes = true
	_, err := agreed.Edit(ctx, path, func(string) (string, error) { return content, nil })
	return err
}

// files finds the Harness's home as the Harness does.
func files() (patchFile, pluginFile string, err error) {
	home := os.Getenv("DSH_HOME")
	if strings.TrimSpace(home) == "" {
		home = "~/.dsh"
	}
	if home == "~" || strings.HasPrefix(home, "~/") {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", "", err
		}
		home = user + home[1:]
	}
	home, err = filepath.Abs(home)
	return filepath.Join(home, "cordis.patch.yml"), filepath.Join(home, "beckon.mjs"), err
}
