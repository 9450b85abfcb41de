package setup

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/project"
)

// Step is a target's Add or Remove. It changes nothing when run again, or in a dry run.
type Step = func(context.Context, *Session) error

// Target is one NAME of `beckon setup NAME`.
type Target struct {
	Name  string
	Title string // what people call it, such as "Claude Code"
	Short string // one line of help
	Kind  Kind
	// Purpose says in a sentence or two what Add is for. It is what the person reads before saying yes.
	Purpose string
	// Flags declares the target's own flags. It may be nil.
	Flags func(*pflag.FlagSet)
	// Add and Remove of an agent or the service are first run dry, to learn what they would change.
	Add, Remove Step
	// Check returns the target's own findings, for `doctor` and for the end of an agent's set-up. It may be nil.
	Check func(context.Context, *Session) []Finding

	// The rest is for agents.

	// Program is the command that shows the agent to be installed, and prints its release for --version.
	Program string
	// Oldest is the oldest release that works: one for each major version that has its own, in rising order.
	Oldest []Release
	// Route names what connects the agent, such as "hooks".
	Route string
	// Obstacle says what in the agent's own settings defeats the set-up, or returns "". It may be nil.
	Obstacle func() string
}

// Kind says what the walk-through does with a target.
type Kind int

// The kinds of target.
const (
	Other   Kind = iota // set up only by name
	Agent               // connected if it is installed
	Chat                // offered to a person at a terminal
	Service             // offered too, and taken out by a bare --remove
)

// Level says how much a finding matters.
type Level int

// The levels.
const (
	OK      Level = iota
	Note          // something is not relayed, which may be what the person wants
	Problem       // something that is set up does not work
)

// Finding is the result of one check. It holds no secret, since people paste it into bug reports.
type Finding struct {
	Level   Level
	Subject string // a target's Check may leave it empty, for the agent and its release
	Text    string // what was found, with no capital and no full stop
	Fix     string // whole sentences; empty only if all is well
}

// Installed reports whether the target is an agent that this machine has.
func (t Target) Installed() bool {
	_, err := exec.LookPath(t.Program)
	return err == nil
}

func (t Target) title() string { return cmp.Or(t.Title, t.Name) }

// Add sets a target up, and warns of what will keep it from working.
func (s *Session) Add(ctx context.Context, target Target) error {
	if target.Kind != Agent && target.Kind != Service {
		return target.Add(ctx, s)
	}
	if err := s.refuseOld(ctx, target); err != nil {
		return err
	}
	question := "Connect " + target.title() + "?"
	if target.Kind == Service {
		question = "Start Beckon now, and at every login?"
	}
	if err := s.askOnce(ctx, target.Add, target.Purpose, question); err != nil {
		return err
	}
	s.warn(ctx, target)
	return nil
}

// Remove takes a target out.
func (s *Session) Remove(ctx context.Context, target Target) error {
	switch target.Kind {
	case Agent:
		return s.askOnce(ctx, target.Remove, "", "Disconnect "+target.title()+"?")
	case Service:
		return s.askOnce(ctx, target.Remove, "", "Stop Beckon, and no longer start it at login?")
	}
	return target.Remove(ctx, s)
}

// refuseOld keeps Beckon's entry from a release that could choke on it.
func (s *Session) refuseOld(ctx context.Context, target Target) error {
	if len(target.Oldest) == 0 {
		return nil
	}
	release := s.Release(ctx, target.Program)
	if release == "" {
		s.Say("Warning: `%s --version` gives no release here. Beckon needs %s %s or later.", target.Program, target.title(), target.Oldest[0])
	}
	needed, old := target.TooOld(release)
	if !old {
		return nil
	}
	fix := fmt.Sprintf("Upgrade it, then run `beckon setup %s` again", target.Name)
	if present, _ := s.WouldChange(ctx, target.Remove); present {
		fix += fmt.Sprintf(". Until then, take Beckon's earlier entry out with `beckon setup %s --remove`, since it may make this release ignore your other settings", target.Name)
	}
	return fmt.Errorf("%s %s is too old: Beckon needs %s or later. %s", target.title(), release, needed, fix)
}

// askOnce runs a step after one question for all of its edits, which it lists and shows only on request.
func (s *Session) askOnce(ctx context.Context, step Step, purpose, question string) error {
	planned, err := s.plan(ctx, step)
	if err != nil {
		return err
	}
	edits := planned.changes()
	if len(edits) > 0 && purpose != "" {
		s.Say("%s", purpose)
	}
	if len(edits) == 0 || s.DryRun || s.Yes {
		return step(ctx, s)
	}
	for _, e := range edits {
		s.Say("  %s", e.summary())
	}
	ok, err := s.confirm(ctx, question, func() {
		for _, e := range edits {
			s.Say("%s", s.diff(e))
		}
	})
	if err != nil || !ok {
		return cmp.Or(err, ErrDeclined)
	}
	s.agreed = true
	err = step(ctx, s)
	if s.agreed = false; err == nil {
		s.Say("Done.")
	}
	return err
}

func (s *Session) warn(ctx context.Context, target Target) {
	if target.Obstacle != nil {
		if obstacle := target.Obstacle(); obstacle != "" {
			s.Say("Warning: %s.", obstacle)
		}
	}
	if target.Check != nil && target.Kind == Agent && !s.DryRun {
		for _, found := range target.Check(ctx, s) {
			if found.Level != OK {
				s.Say("%s", strings.TrimSpace(fmt.Sprintf("Warning: %s. %s", found.Text, found.Fix)))
			}
		}
	}
	if why := fleeting(s.Binary); why != "" && !s.warned {
		s.warned = true
		s.Say("Warning: %s %s. Install Beckon, and run `beckon setup` again from there.", project.ShortDir(s.Binary), why)
	}
}
