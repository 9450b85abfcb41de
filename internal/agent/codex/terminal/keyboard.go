// Package terminal answers a question of a Codex that runs alone, by typing in
// its tmux pane as a careful person would.
//
// An answer is pasted, read back from the screen, and only then submitted, by a
// single key that is never repeated. Every other key is one that an approval
// dialog ignores. docs/reference/codexui.md has all the rules.
package terminal

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
	"github.com/beckon/beckon/question"
)

// Delivery is one answer on its way.
type Delivery struct {
	PID      int    // the process that holds the thread
	Version  string // its release
	Question codexui.Ref
	Text     string // the chosen label, or free text
	Queue    bool   // for the next turn, rather than the running one
	// Resume says that the answer is marked already, by a Beckon that may have died
	// before the key. Only a paste that it left in the field is submitted, which
	// proves that the key never went. Mark and Unmark are not called.
	Resume bool

	// Pending returns the calls that can still be on the screen. It is called at
	// every look.
	Pending func() []codexui.Evidence
	// Mark stores that the answer is being sent, just before the key that submits
	// it. An error stops the delivery.
	Mark func(context.Context) error
	// Unmark undoes a Mark that the key did not follow. Mark may come again.
	Unmark func(context.Context) error
	// Waiting is told why the answer waits, each time that changes.
	Waiting func(question.Note)
}

// NoKeysError reports that the terminal cannot carry an answer. Nothing was
// submitted, and no mark was left.
type NoKeysError struct {
	Note question.Note // the cause, as a clause
	// Pasted is set when a copy of the answer may have been left in the terminal.
	Pasted bool
}

func (e *NoKeysError) Error() string { return e.Note.Text }

// Keyboard types in the panes of the user's tmux servers, one answer at a time
// in each. It is safe for concurrent use.
type Keyboard struct {
	sockets func() []string

	mu   sync.Mutex
	busy map[int]chan struct{} // by pid; closed when the delivery ends
}

// New returns a Keyboard for the servers at the sockets now configured or, given none, for
// the user's own.
func New(sockets func() []string) *Keyboard {
	return &Keyboard{sockets: sockets, busy: map[int]chan struct{}{}}
}

// Reach returns nil if answers can be typed to this process, and otherwise a
// [NoKeysError]. It does not look at the screen.
func (k *Keyboard) Reach(ctx context.Context, pid int, version string) error {
	if _, err := profileFor(version); err != nil {
		return err
	}
	_, err := tmux.Find(ctx, k.sockets(), pid)
	return lostPane(ctx, err)
}

// Deliver types the answer, waiting for as long as something is in the way.
// Nil means that the submitting key was sent, and must not be again; only the
// rollout can say that the answer arrived. Any error means that it was not.
func (k *Keyboard) Deliver(ctx context.Context, d Delivery) error {
	p, err := profileFor(d.Version)
	if err != nil {
		return err
	}
	release, err := k.take(ctx, d.PID)
	if err != nil {
		return err
	}
	defer release()
	found, err := tmux.Find(ctx, k.sockets(), d.PID)
	if err != nil {
		return lostPane(ctx, err)
	}
	return deliver(ctx, d, p, found)
}

// ErrNoPane is the error of a look at a process that is in no tmux pane.
var ErrNoPane = tmux.ErrNoPane

// Screen is what one look at a Codex terminal shows.
type Screen struct {
	// Dialog is set while Codex waits in a dialog of its own, such as an approval.
	Dialog bool
	// NoInput is set when nothing that was typed is still waiting there: no draft,
	// and no message in the terminal's own queue.
	NoInput bool
}

// Look reads the process's pane, and sends nothing. A release with no profile
// is read as the nearest one.
func (k *Keyboard) Look(ctx context.Context, pid int, version string, pending []codexui.Evidence) (Screen, error) {
	found, err := tmux.Find(ctx, k.sockets(), pid)
	if err != nil {
		return Screen{}, err
	}
	s, err := found.Look(ctx)
	if err != nil {
		return Screen{}, err
	}
	in := codexui.Inspect(codexui.NearestRelease(version), screenOf(s), pending)
	return Screen{
		// A pending question sets this title too, but leaves the composer or its editor in view.
		Dialog:  strings.Contains(s.Title, "Action Required") && in.Reason == codexui.PartialOrUnknownSurface,
		NoInput: in.State != codexui.Ambiguous && !in.MainDraft && !strings.Contains(s.Text, "↳"),
	}, nil
}

// take waits for the process's pane to be free of other deliveries.
func (k *Keyboard) take(ctx context.Context, pid int) (release func(), err error) {
	for {
		k.mu.Lock()
		done, taken := k.busy[pid]
		if !taken {
			done = make(chan struct{})
			k.busy[pid] = done
		}
		k.mu.Unlock()
		if !taken {
			return func() {
				k.mu.Lock()
				defer k.mu.Unlock()
				delete(k.busy, pid)
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// profileFor refuses a release on which a paste does not hold a dialog back for
// long enough to send the key after it safely.
func profileFor(version string) (codexui.Profile, error) {
	p, ok := codexui.ProfileFor(version)
	if !ok || p.DialogHold < 2*submitWithin {
		return p, &NoKeysError{Note: unverified}
	}
	return p, nil
}

// lostPane turns a failure of tmux into the reason why there are no keys.
func lostPane(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, tmux.ErrNoPane):
		return &NoKeysError{Note: noTmux}
	}
	return errors.Join(&NoKeysError{Note: tmuxFailed}, err)
}
