package terminal

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
	"github.com/beckon/beckon/question"
)

// pane is Codex's terminal, as [tmux.Pane] gives it.
type pane interface {
	Look(context.Context) (tmux.Snapshot, error)
	Send(ctx context.Context, in tmux.Input, ok func(tmux.Snapshot) bool) (sent bool, err error)
	Forget(context.Context) error
}

// observation is one look at the pane, and what it means.
type observation struct {
	tmux.Snapshot
	codexui.Inspection
	at       time.Time // just before the capture
	evidence []codexui.Evidence
	// ours is set when the target's field holds our paste and nothing else.
	ours bool
}

func (d *delivery) look(ctx context.Context) (observation, error) {
	at := time.Now()
	snapshot, err := d.pane.Look(ctx)
	if err != nil {
		return observation{}, lostPane(ctx, err)
	}
	return d.read(snapshot, at), nil
}

func (d *delivery) read(snapshot tmux.Snapshot, at time.Time) observation {
	s := observation{Snapshot: snapshot, at: at}
	screen := screenOf(snapshot)
	s.evidence = append([]codexui.Evidence{}, d.Pending()...)
	s.Inspection = codexui.Inspect(d.Version, screen, s.evidence)
	s.ours = s.Memo == d.memo && codexui.VerifyInjectedText(d.Version, screen, s.evidence, d.questionID, d.Text)
	return s
}

func screenOf(s tmux.Snapshot) codexui.Screen {
	return codexui.Screen{Text: s.Text, Title: s.Title, Cursor: &codexui.Cursor{X: s.CursorX, Y: s.CursorY, Hidden: s.CursorHidden}}
}

// busy returns why no key may be sent now, whatever the screen shows.
func (s observation) busy() (question.Note, bool) {
	switch {
	case !s.Foreground:
		return suspended, true
	case s.InMode:
		return copyMode, true
	case s.InputOff || s.Synchronized:
		return keysDiverted, true
	case s.at.Before(s.LastKey.Add(quietFor)):
		return typing, true
	}
	return question.Note{}, false
}

// covered reports whether neither the editor nor the main composer is in view.
func (s observation) covered() bool { return s.Reason == codexui.PartialOrUnknownSurface }

// position changes when a key moves the focus, and not when a question arrives.
func (s observation) position() string {
	switch {
	case s.Editor == nil:
		return "closed"
	case s.Editor.Step == 0:
		return s.Editor.Region
	}
	return fmt.Sprint(s.Editor.Step)
}

// digest covers everything that the choice of a key rests on.
func (s observation) digest() string {
	var region, meaning string
	if s.Editor != nil {
		region = s.Editor.Region
	}
	if s.PromptEvidence != nil {
		meaning = s.PromptEvidence.Semantic
	}
	return fmt.Sprint(s.Reason, region, meaning, s.MainDraft, s.ours, s.CursorX)
}

// send captures the pane again, and sends the input if it is still free and as
// it was, and last agrees. Input that may have gone counts as sent.
func (d *delivery) send(ctx context.Context, before observation, in tmux.Input, last func() bool) (bool, error) {
	at := time.Now()
	sent, err := d.pane.Send(ctx, in, func(snapshot tmux.Snapshot) bool {
		s := d.read(snapshot, at)
		_, busy := s.busy()
		return !busy && s.digest() == before.digest() && last()
	})
	if !sent {
		return false, lostPane(ctx, cmp.Or(err, ctx.Err()))
	}
	if !d.touched && before.Editor != nil && before.Editor.Question != d.Question {
		d.home = before.Editor.Question
	}
	d.touched, d.steering = true, true
	return true, nil
}

// await looks until done holds. It also returns, with the reason in the observation,
// when a dialog, a person or tmux itself has taken the keys.
func (d *delivery) await(ctx context.Context, done func(observation) bool) (observation, error) {
	start := time.Now()
	inView, hidden := start, false
	for {
		s, err := d.look(ctx)
		if _, busy := s.busy(); err != nil || busy || !s.covered() && done(s) {
			return s, err
		}
		if !s.covered() {
			inView = s.at
		}
		hidden = hidden || s.covered()
		switch {
		case s.at.Sub(inView) >= steadyFor, hidden && s.at.Sub(start) >= patience:
			return s, nil // a dialog stands, or came and went
		case s.at.Sub(start) >= reactWithin:
			return s, &NoKeysError{Note: unresponsive}
		}
		if err := pause(ctx, s.at.Sub(start)); err != nil {
			return s, err
		}
	}
}

// pause leaves time between looks: the longer the wait has been, the more.
func pause(ctx context.Context, waited time.Duration) error {
	select {
	case <-time.After(min(max(waited/10, shortestPause), longestPause)):
	case <-ctx.Done():
	}
	return ctx.Err()
}
