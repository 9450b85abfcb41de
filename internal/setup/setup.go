// Package setup connects Beckon to agents, chats and the service manager. The
// files that it edits are people's own: it shows what it would change, asks
// first, changes nothing else, and can take its changes out again.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/pflag"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/plain"
)

// Target is one NAME of `beckon setup NAME`.
type Target struct {
	Name  string
	Short string // one line of help
	Kind  Kind
	// Program is the command that shows an agent to be installed.
	Program string
	// Route names what connects an agent, such as "hooks".
	Route string
	// Flags declares the target's own flags. It may be nil.
	Flags func(*pflag.FlagSet)
	// Add and Remove change nothing when run again, or in a dry run.
	Add, Remove func(context.Context, *Session) error
	// Obstacle says what in an agent's own settings defeats the set-up, or returns "". It may be nil.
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

// ErrDeclined is returned when the person says no to a change.
var ErrDeclined = errors.New("nothing was changed")

// Options is what the command line gives a session.
type Options struct {
	DryRun bool // show changes, and make none
	Yes    bool // make changes without asking
	Test   bool // end with a test question

	In    io.Reader
	Out   io.Writer
	Serve ServeFunc
}

// ServeFunc runs a daemon until ctx ends, and calls ready once it takes calls.
type ServeFunc func(ctx context.Context, home config.Home, cfg config.Config, ready func()) error

// Session is one run of `beckon setup`.
type Session struct {
	Options
	Home config.Home
	// Binary is the absolute path by which other programs should run beckon.
	Binary string
	// Env is what they must add to its environment: BECKON_HOME, unless that is the default.
	Env map[string]string

	input   *input
	secrets []string
	changes int  // edits that were made, or would have been
	warned  bool // of a Binary that will not last
}

// NewSession finds Beckon's home and this binary.
func NewSession(opts Options) (*Session, error) {
	s := &Session{Options: opts, Env: map[string]string{}, input: newInput(opts.In)}
	var err error
	if s.Home, err = config.FindHome(); err != nil {
		return nil, err
	}
	if usual, _ := config.DefaultHome(); s.Home != usual {
		s.Env["BECKON_HOME"] = string(s.Home)
	}
	if s.Binary, err = lastingPath(os.Args[0]); err != nil {
		return nil, fmt.Errorf("finding this program's path: %w", err)
	}
	return s, nil
}

// Environ returns Env as NAME=value, in order.
func (s *Session) Environ() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		list = append(list, name+"="+s.Env[name])
	}
	return list
}

// Installed reports whether the target is an agent that this machine has.
func (t Target) Installed() bool {
	_, err := exec.LookPath(t.Program)
	return err == nil
}

// WouldChange reports whether a target's Add or Remove would change a file. It prints nothing.
func (s *Session) WouldChange(ctx context.Context, step func(context.Context, *Session) error) (bool, error) {
	trial := *s
	trial.Options, trial.changes = Options{DryRun: true, Yes: true, Out: io.Discard}, 0
	err := step(ctx, &trial)
	return trial.changes > 0, err
}

// Say prints a line. Control characters in it are spelled out.
func (s *Session) Say(format string, args ...any) {
	fmt.Fprintln(s.Out, plain.Text(fmt.Sprintf(format, args...)))
}
