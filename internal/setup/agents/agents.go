// Package agents knows where each coding agent keeps its settings, and what
// Beckon's entry there looks like.
package agents

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

const blankJSON = "{}\n"

// agent is one agent's settings file.
type agent struct {
	name, short, route string
	path               func() string
	add                func(s *setup.Session, text string) (string, error)
	remove             func(s *setup.Session, text string) (string, error)
	// obstacle reads the file as it is saved, and says what in it defeats the entry.
	obstacle func(saved string) string
	// blank is a file with no settings.
	blank string
	// done is said after a change.
	done string
}

func (a agent) target() setup.Target {
	entry := func(s *setup.Session) setup.Entry {
		return setup.Entry{
			Path:   a.path(),
			Blank:  a.blank,
			Add:    func(text string) (string, error) { return a.add(s, text) },
			Remove: func(text string) (string, error) { return a.remove(s, text) },
		}
	}
	return setup.Target{
		Name: a.name, Short: a.short, Kind: setup.Agent, Program: a.name, Route: a.route,
		Add: func(ctx context.Context, s *setup.Session) error {
			changed, err := s.AddEntry(ctx, entry(s))
			if changed && !s.DryRun {
				s.Say("%s", a.done)
			}
			return err
		},
		Remove: func(ctx context.Context, s *setup.Session) error { return s.RemoveEntry(ctx, entry(s)) },
		Obstacle: func() string {
			saved, _ := os.ReadFile(a.path()) // Add reports a file that cannot be read
			if obstacle := a.obstacle(string(saved)); obstacle != "" {
				return fmt.Sprintf("%s %s", project.ShortDir(a.path()), obstacle)
			}
			return ""
		},
	}
}

// pathFrom returns the path that a variable names, or else the usual one.
func pathFrom(variable, usual string) string {
	path := os.Getenv(variable)
	if path == "" {
		path = usual
	}
	path = config.ExpandTilde(path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// value reads a JSON file's value at a path, and gives the zero value for anything it cannot read.
func value[T any](saved, at string) (v T) {
	_ = jsonedit.Get(withoutBOM(saved), at, &v)
	return v
}

func withoutBOM(saved string) string { return strings.TrimPrefix(saved, "\uFEFF") }
