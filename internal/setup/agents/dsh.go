package agents

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/internal/agent/dsh"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/source/plugin"
)

const (
	dshPatches = "cordis.patch.yml"
	dshPlugin  = "beckon.mjs"
)

// DSH is `beckon setup dsh`.
//
// The plugin lives in the Harness's home, comes before its row and goes after
// it, because the Harness does not start while a row names a missing file.
func DSH() setup.Target {
	return setup.Target{
		Name: "dsh", Title: "DeepSeek Harness", Short: "Connect DeepSeek Harness", Kind: setup.Agent,
		Program: "dsh", Oldest: []setup.Release{"0.1.0-rc.8"}, Route: "a plugin", Add: addDSH, Remove: removeDSH,
		Purpose: "A plugin relays the Harness's questions, approvals, plans and finished turns, in every profile. " +
			"Whoever may answer its approvals can run commands here.",
	}
}

func addDSH(ctx context.Context, s *setup.Session) error {
	files := dshFiles(s)
	path := filepath.Join(files.Dir, dshPatches)
	if text, err := os.ReadFile(path); err == nil { // a file that cannot take the row gets no plugin beside it
		if _, err := parsePatches(string(text)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	replaced, err := s.Install(ctx, files)
	if err != nil {
		return err
	}
	// The plugin needs only the binary. The rest is for an earlier plugin that a running Harness still has loaded.
	command := []string{s.Binary, "hook", "dsh"}
	wanted := row{ID: dshRowID, Name: filepath.Join(files.Dir, dshPlugin), Config: dshRowConfig{Command: command, Env: s.Env}}
	changed, err := s.AddEntry(ctx, setup.Entry{Path: path, Add: wanted.addTo, Remove: removeRow, Blank: emptyList})
	if replaced && !changed && !s.DryRun && err == nil {
		s.Say("Restart DeepSeek Harness, so that it loads the new plugin.")
	}
	return err
}

func removeDSH(ctx context.Context, s *setup.Session) error {
	files := dshFiles(s)
	path := filepath.Join(files.Dir, dshPatches)
	if err := s.RemoveEntry(ctx, setup.Entry{Path: path, Remove: removeRow, Blank: emptyList}); err != nil {
		return err
	}
	return s.Uninstall(ctx, files)
}

// dshFiles finds the Harness's home as the Harness does.
func dshFiles(s *setup.Session) setup.Files {
	home := pathFrom("DSH_HOME", "~/.dsh")
	if strings.TrimSpace(os.Getenv("DSH_HOME")) == "" {
		home = config.ExpandTilde("~/.dsh")
	}
	return setup.Files{Dir: home, Content: map[string]string{dshPlugin: plugin.Script(s.Binary, s.Env, dsh.Plugin)}}
}
