package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/width"

	"github.com/beckon/beckon/internal/plain"
)

var errNoAnswer = errors.New("the input ended with no answer")

// input reads a person's replies, from a terminal or a pipe.
type input struct {
	lines    *bufio.Scanner
	fd       int
	terminal bool
}

func newInput(in io.Reader) *input {
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &input{lines: bufio.NewScanner(in), fd: int(file.Fd()), terminal: true}
	}
	return &input{lines: bufio.NewScanner(unicode.UTF8BOM.NewDecoder().Reader(in))}
}

// line reads one line, and gives up when ctx ends.
func (in *input) line(ctx context.Context, hidden bool) (string, error) {
	read := func() ([]byte, error) {
		if !in.lines.Scan() {
			return nil, cmp.Or(in.lines.Err(), io.EOF)
		}
		return in.lines.Bytes(), nil
	}
	if hidden && in.terminal {
		state, err := term.GetState(in.fd)
		if err != nil {
			return "", err
		}
		defer term.Restore(in.fd, state) //nolint:errcheck // an interrupted read leaves echo off, and there is no other way to mend that
		read = func() ([]byte, error) { return term.ReadPassword(in.fd) }
	}
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(string(text)), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Interactive reports whether a person is typing the replies.
func (s *Session) Interactive() bool { return s.input.terminal }

func (s *Session) prompt(ctx context.Context, text string, hidden bool) (string, error) {
	fmt.Fprint(s.Out, plain.Text(text))
	reply, err := s.input.line(ctx, hidden)
	if hidden || !s.Interactive() || err != nil {
		fmt.Fprintln(s.Out)
	}
	return reply, err
}

// Ask returns a value that is never empty. An empty reply takes current, which
// is what the configuration or a flag already gives; so does --yes, unasked.
func (s *Session) Ask(ctx context.Context, label, current string) (string, error) {
	return s.ask(ctx, label, current, false)
}

// AskSecret is Ask for a value that is shown neither as it is typed nor in a diff.
func (s *Session) AskSecret(ctx context.Context, label, current string) (string, error) {
	secret, err := s.ask(ctx, label, current, true)
	if err == nil {
		s.secrets = append(s.secrets, secret)
	}
	return secret, err
}

func (s *Session) ask(ctx context.Context, label, current string, hidden bool) (string, error) {
	text := label + ": "
	switch {
	case current != "" && s.Yes:
		return current, nil
	case current != "" && hidden:
		text = label + " [Enter keeps the present one]: "
	case current != "":
		text = label + " [" + current + "]: "
	}
	for {
		reply, err := s.prompt(ctx, text, hidden)
		ended := errors.Is(err, io.EOF)
		switch {
		case err != nil && !ended:
			return "", err
		case reply != "" || current != "":
			return cmp.Or(reply, current), nil
		case ended || !s.Interactive():
			return "", fmt.Errorf("the input has no %s: give it on a line of its own", label)
		}
	}
}

// Confirm asks a question whose usual answer is yes. With --yes it asks nothing.
func (s *Session) Confirm(ctx context.Context, question string) (bool, error) {
	return s.confirm(ctx, question, nil)
}

// confirm takes a third reply, which calls showDiff and asks again, unless that is nil.
func (s *Session) confirm(ctx context.Context, question string, showDiff func()) (bool, error) {
	choices := " [Y/n] "
	if showDiff != nil {
		choices = " [Y/n, or d for the diff] "
	}
	for !s.Yes {
		reply, err := s.prompt(ctx, question+choices, false)
		if errors.Is(err, io.EOF) {
			return false, fmt.Errorf("%w to %q: add --yes to go ahead", errNoAnswer, question)
		}
		if err != nil {
			return false, err
		}
		switch reply = strings.ToLower(width.Fold.String(reply)); {
		case reply == "", reply == "y", reply == "yes":
			return true, nil
		case reply == "n", reply == "no":
			return false, nil
		case showDiff != nil && (reply == "d" || reply == "diff"):
			showDiff()
		case !s.Interactive(): // the line may be a misplaced secret, so it is not quoted
			return false, fmt.Errorf("the answer to %q must be y or n", question)
		}
	}
	return true, nil
}
