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
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/plain"
)

// notesDir is the folder of Beckon's home that holds what set-up remembers.
const notesDir = "setup"

// ErrDeclined is returned when the person says no to a change.
var ErrDeclined = errors.New("nothing was changed")

// Options is what the command line gives a session.
type Options struct {
	DryRun bool // show changes, and make none
	Yes    bool // make changes without asking
	Test   bool // end with a test question
	Quick  bool // take each agent's release from the last time it was asked, which can take seconds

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

	input    *input
	releases *releases
	secrets  []string
	edits    []edit // what a dry run would have done
	agreed   bool   // the person has said yes to all of the present target's edits
	warned   bool   // of a Binary that will not last
	walking  bool   // the walk-through will end by saying what is left to do
	changed  bool   // a file has been written
}

// NewSession finds Beckon's home and this binary.
func NewSession(opts Options) (*Session, error) {
	s := &Session{Options: opts, Env: map[string]string{}, input: newInput(opts.In)}
	var err error
	if s.Home, err = config.FindHome(); err != nil {
		return nil, err
	}
	s.releases = &releases{dir: s.Home.File(notesDir), remember: !opts.DryRun, recall: opts.Quick}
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

// Say prints a line. Control characters in it are spelled out, and on a terminal sentences are broken between words.
func (s *Session) Say(format string, args ...any) {
	text := plain.Text(fmt.Sprintf(format, args...))
	columns := 0
	if file, ok := s.Out.(*os.File); ok {
		columns, _, _ = term.GetSize(int(file.Fd())) // a pipe has none
	}
	for line := range strings.SplitSeq(text, "\n") {
		if isSentence := line != "" && (unicode.IsLetter(rune(line[0])) || line[0] == '`' || line[0] == '*'); isSentence && columns > 0 {
			line = wrap(line, columns)
		}
		fmt.Fprintln(s.Out, line)
	}
}

// wrap breaks only at spaces, and not inside backquotes, so that an address or a command can be copied whole.
func wrap(text string, columns int) string {
	var out strings.Builder
	line, word := 0, ""
	for part := range strings.SplitAfterSeq(text, " ") {
		if word += part; strings.Count(word, "`")%2 == 1 {
			continue
		}
		if line > 0 && line+ansi.StringWidth(word) > columns {
			out.WriteByte('\n')
			line = 0
		}
		out.WriteString(word)
		line, word = line+ansi.StringWidth(word), ""
	}
	return out.String() + word
}
