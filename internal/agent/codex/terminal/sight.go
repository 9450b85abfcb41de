package terminal

import (
	"context"
	"fmt"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
	"github.com/beckon/beckon/question"
)

// pane is a connection to Codex's terminal, as [tmux.Conn] gives one.
type pane interface {
	Look(context.Context) (tmux.Snapshot, error)
	Changed() <-chan struct{}
	Press(context.Context, tmux.Key) error
	Paste(ctx context.Context, text, memo string) error
	Forget(context.Context) error
	Close()
}

// sight is one look at the pane, and what it means.
type sight struct {
	tmux.Snapshot
	codexui.Inspection
	at       time.Time // just before the capture
	evidence []codexui.Evidence
	// ours is set when the target's field holds our paste and nothing else.
	ours bool
}

// look captures the pane. It attaches anew if it has to, as after somebody's
// `tmux attach -d`.
func (d *delivery) look(ctx context.Context) (sight, error) {
	s := sight{at: time.Now()}
	var err error
	if d.pane != nil {
		if s.Snapshot, err = d.pane.Look(ctx); err != nil {
			d.detach()
		}
	}
	if d.pane == nil {
		p, err := d.attach(ctx)
		if err != nil {
			return s, lostPane(ctx, err)
		}
		d.pane, s.at = p, time.Now()
		if s.Snapshot, err = p.Look(ctx); err != nil {
			d.detach()
			return s, lostPane(ctx, err)
		}
	}
	screen := codexui.Screen{
		Text: s.Text, Title: s.Title,
		Cursor: &codexui.Cursor{X: s.CursorX, Y: s.CursorY, Hidden: s.CursorHidden},
	}
	s.evidence = append([]codexui.Evidence{}, d.Pending()...)
	s.Inspection = codexui.Inspect(d.Version, screen, s.evidence)
	s.ours = s.Memo == d.memo && codexui.VerifyInjectedText(d.Version, screen, s.evidence, d.questionID, d.Text)
	return s, nil
}

func (d *delivery) detach() {
	if d.pane != nil {
		d.pane.Close()
		d.pane = nil
	}
}

// busy returns why no key may be sent now, whatever the screen shows.
func (s sight) busy() (question.Note, bool) {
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
func (s sight) covered() bool { return s.Reason == codexui.PartialOrUnknownSurface }

// position changes when a key moves the focus, and not when a question arrives.
func (s sight) position() string {
	switch {
	case s.Editor == nil:
		return "closed"
	case s.Editor.Step == 0:
		return s.Editor.Region
	}
	return fmt.Sprint(s.Editor.Step)
}

// digest covers everything that the choice of a key rests on.
func (s sight) digest() string {
	var region, meaning string
	if s.Editor != nil {
		region = s.Editor.Region
	}
	if s.PromptEvidence != nil {
		meaning = s.PromptEvidence.Semantic
	}
	return fmt.Sprint(s.Reason, region, meaning, s.MainDraft, s.ours, s.CursorX)
}

// confirm looks again, and reports whether the pane is still free and as it was.
func (d *delivery) confirm(ctx context.Context, before sight) (bool, error) {
	s, err := d.look(ctx)
	_, busy := s.busy()
	return err == nil && !busy && s.digest() == before.digest(), err
}

// await looks until done holds. It also returns, with the reason in the sight,
// when a dialog, a person or tmux itself has taken the keys.
func (d *delivery) await(ctx context.Context, done func(sight) bool) (sight, error) {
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
			return s, &NoKeysError{unresponsive}
		}
		if err := d.pause(ctx, 0, steadyFor); err != nil {
			return s, err
		}
	}
}

// pause returns when the pane changes, but not before least nor after most.
func (d *delivery) pause(ctx context.Context, least, most time.Duration) error {
	earliest := time.After(least)
	select {
	case <-d.pane.Changed():
	case <-time.After(most):
	case <-ctx.Done():
	}
	select {
	case <-earliest:
	case <-ctx.Done():
	}
	return ctx.Err()
}
