package terminal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
	"github.com/beckon/beckon/question"
)

const (
	// submitWithin is the most time from a paste to the key that submits it: half
	// of the time for which the paste holds an approval dialog back.
	submitWithin = 500 * time.Millisecond
	// quietFor is how long after a person's last key Beckon keeps its hands off.
	quietFor = 2 * time.Second
	// steadyFor is how long an obstacle must stand to be more than a half-drawn frame.
	steadyFor = 300 * time.Millisecond
	// patience is how long a screen may lag behind the rollout, or lead it.
	patience = 2 * time.Second
	// reactWithin is how long Codex may take to show a key or a paste.
	reactWithin = 10 * time.Second
	// tidyWithin bounds putting the screen back.
	tidyWithin = 5 * time.Second
	// peekEvery is how often Beckon checks on a draft that takes keys to see.
	peekEvery = 30 * time.Second
	// The pauses between looks: Codex redraws within a frame, a person within hours.
	shortestPause, longestPause = 5 * time.Millisecond, time.Second
)

// delivery is the state of one call of Deliver.
type delivery struct {
	Delivery
	profile    codexui.Profile
	pane       pane
	target     codexui.Question
	questionID string
	// memo goes on the pane with the paste. It tells our paste from a person's
	// draft of the same words, even after a restart.
	memo string

	marked bool
	pasted bool
	// home is the other question on which the editor was found open, if any.
	home    codexui.Ref
	touched bool
	forward tmux.Key
	learned

	obstacle, told question.Note
	obstacleSince  time.Time
}

// learned is what earlier looks showed. A person's key voids it.
type learned struct {
	lastKey       time.Time
	search        search
	steering      bool // our keys put the editor where it is
	composerEmpty bool
	unproved      bool // our last paste has not been seen
	// hiddenDraft is a draft that was seen and is now out of view.
	hiddenDraft struct {
		position string
		until    time.Time
	}
	mainDraftUntil time.Time
}

func deliver(ctx context.Context, request Delivery, p codexui.Profile, in pane) error {
	request.Text = strings.TrimSpace(request.Text) // as Codex would
	d := &delivery{Delivery: request, profile: p, pane: in, forward: tmux.ShiftLeft}
	var ok bool
	if d.target, ok = pendingQuestion(d.Pending(), d.Question); !ok {
		return &NoKeysError{Note: offScreen}
	}
	d.questionID = codexui.QuestionID(d.Question, d.target)
	d.memo = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, d.PID, d.questionID, d.Text)))
	d.search.target = d.Question

	err := d.run(ctx)

	// The end of ctx must not leave a mark without its key, or the editor open.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyWithin)
	defer cancel()
	if err != nil {
		if failed := d.unmark(ctx); failed != nil {
			err = failed
		}
	}
	if d.steering {
		d.tidy(ctx, err == nil)
	}
	if noKeys, ok := errors.AsType[*NoKeysError](err); ok && d.pasted {
		noKeys.Note, noKeys.Pasted = withLeftover(noKeys.Note), true
	}
	return err
}

// run looks and moves until the answer has been submitted, or cannot be.
func (d *delivery) run(ctx context.Context) error {
	for submitted := false; !submitted; {
		s, err := d.look(ctx)
		if err != nil {
			return err
		}
		if d.Resume && s.Memo != d.memo {
			return &NoKeysError{Note: noPaste}
		}
		if !s.ours && !d.target.Fits(d.Text, s.Width-spareColumns) {
			return &NoKeysError{Note: unfit}
		}
		m := d.next(s)
		if m.note != d.obstacle {
			d.obstacle, d.obstacleSince = m.note, s.at
		}
		switch {
		case m.paste:
			submitted, err = d.paste(ctx, s)
		case m.key != "":
			err = d.press(ctx, s, m.key)
		default:
			err = d.wait(ctx, s, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wait lets an obstacle stand for a while.
func (d *delivery) wait(ctx context.Context, s observation, m move) error {
	stood := s.at.Sub(d.obstacleSince)
	switch {
	case stood < steadyFor:
		return pause(ctx, stood)
	case m.final && stood >= patience:
		return &NoKeysError{Note: m.note}
	}
	if err := d.unmark(ctx); err != nil {
		return err
	}
	if !m.final {
		if m.note == answerDraft && d.steering {
			if err := d.hideDraft(ctx); err != nil {
				return err
			}
		}
		if m.note != d.told {
			d.told = m.note
			d.Waiting(m.note)
		}
		d.composerEmpty, d.search = false, search{target: d.Question}
	}
	return pause(ctx, stood)
}

// hideDraft leaves a draft that our keys brought into view. With the editor
// left open, the person's next prompt would be typed into it.
func (d *delivery) hideDraft(ctx context.Context) error {
	tidying, cancel := context.WithTimeout(ctx, tidyWithin)
	defer cancel()
	d.tidy(tidying, false)
	s, err := d.look(ctx)
	d.steering = false
	d.hiddenDraft.position, d.hiddenDraft.until = s.position(), s.at.Add(peekEvery)
	return err
}

// press sends a key that moves the focus, and waits to see it move. It is not
// sent twice: one too many would pull a queued message out of Codex's queue.
func (d *delivery) press(ctx context.Context, s observation, key tmux.Key) error {
	if sent, err := d.send(ctx, s, tmux.Input{Key: key}, func() bool { return true }); !sent {
		return err
	}
	_, err := d.await(ctx, func(now observation) bool {
		return now.position() != s.position() || now.State == codexui.Absent
	})
	return err
}

// tidy collapses the editor, or takes it back to the question on which it was
// found. It gives way to a person, and a failure costs only the tidiness.
func (d *delivery) tidy(ctx context.Context, submitted bool) {
	if submitted {
		if _, err := d.await(ctx, func(s observation) bool { return !s.ours }); err != nil || d.pane.Forget(ctx) != nil {
			return
		}
	}
	home := search{target: d.home}
	for {
		s, err := d.await(ctx, func(observation) bool { return true })
		if _, busy := s.busy(); err != nil || busy || s.Editor == nil || !s.Editor.CanGoBack {
			return
		}
		key := d.back()
		if home.target.ItemID != "" {
			if s.Editor.Question == home.target {
				return
			}
			switch home.toward(s) {
			case 0:
				home = search{}
			case 1:
				key = d.forward
			}
		}
		if d.press(ctx, s, key) != nil {
			return
		}
	}
}

func (d *delivery) back() tmux.Key {
	if d.profile.Keys.Back == "shift+→" {
		return tmux.ShiftRight
	}
	return tmux.AltDown
}
