package setup

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/project"
)

// edit is one file that a step looks at, and what it would make of it.
type edit struct{ path, before, after string }

func (e edit) summary() string {
	name := project.ShortDir(e.path)
	switch added := strings.Count(e.after, "\n") - strings.Count(e.before, "\n"); {
	case e.before == "":
		return "writes " + name
	case e.after == "":
		return "removes " + name
	case added > 1:
		return fmt.Sprintf("adds %d lines to %s", added, name)
	case added < -1:
		return fmt.Sprintf("takes %d lines out of %s", -added, name)
	}
	return "changes " + name
}

type edits []edit

func (all edits) changes() edits {
	return slices.DeleteFunc(slices.Clone(all), func(e edit) bool { return e.before == e.after })
}

// mention reports whether any of the files holds the text now, and whether any would.
func (all edits) mention(text string) (before, after bool) {
	for _, e := range all {
		before, after = before || strings.Contains(e.before, text), after || strings.Contains(e.after, text)
	}
	return before, after
}

// plan runs a step dry, and prints nothing.
func (s *Session) plan(ctx context.Context, step Step) (edits, error) {
	dry := *s
	dry.Options, dry.edits = Options{DryRun: true, Yes: true, Out: io.Discard}, nil
	err := step(ctx, &dry)
	return dry.edits, err
}

// WouldChange reports whether a target's Add or Remove would change a file. It prints nothing.
func (s *Session) WouldChange(ctx context.Context, step Step) (bool, error) {
	planned, err := s.plan(ctx, step)
	return len(planned.changes()) > 0, err
}

// State is how an agent's set-up stands.
type State int

// The states.
const (
	Absent   State = iota // nothing of Beckon's is in its files
	Current               // set-up would change nothing
	Outdated              // it works, and set-up has something new to add
	Moved                 // it names another binary or another BECKON_HOME
)

// State compares what a target has with what its set-up would write now.
func (s *Session) State(ctx context.Context, target Target) (State, error) {
	if present, err := s.WouldChange(ctx, target.Remove); err != nil || !present {
		return Absent, err
	}
	planned, err := s.plan(ctx, target.Add)
	if err != nil || len(planned.changes()) == 0 {
		return Current, err
	}
	if s.moved(planned) {
		return Moved, nil
	}
	return Outdated, nil
}

// moved reports whether the files name another binary or home than they would be given now.
func (s *Session) moved(planned edits) bool {
	for _, path := range []string{s.Binary, s.Env["BECKON_HOME"]} {
		if before, after := planned.mention(path); after && !before {
			return true
		}
	}
	for _, namesHome := range []string{"BECKON_HOME", "--home"} {
		if before, after := planned.mention(namesHome); before && !after {
			return true
		}
	}
	// One file can be wrong while the others are right, as when it came back from a backup.
	someBinary := regexp.MustCompile(`["']/[^"'\n]*/beckon["']`)
	return slices.ContainsFunc(planned, func(e edit) bool {
		return slices.ContainsFunc(someBinary.FindAllString(e.before, -1), func(path string) bool { return !strings.Contains(e.after, path[1:len(path)-1]) })
	})
}

// Outdated returns the names of the connected agents to which set-up has something new to add.
func (s *Session) Outdated(ctx context.Context, targets []Target) (names []string) {
	for _, target := range targets {
		if target.Kind != Agent || !target.Installed() {
			continue
		}
		if state, _ := s.State(ctx, target); state == Outdated { // `doctor` reports a file that cannot be read
			names = append(names, target.Name)
		}
	}
	return names
}
