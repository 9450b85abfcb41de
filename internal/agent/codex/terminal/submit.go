package terminal

import (
	"context"
	"fmt"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
)

const (
	// spareColumns leave room in the row for the spaces that renew the hold.
	spareColumns = 2
	// rightMargin is the editor's own, and the cell of the cursor.
	rightMargin = 3
)

// paste puts the answer in the field and, if all goes well in time, submits it.
//
// Enter would approve a command if a dialog came up first. A paste that shows
// in the editor proves that none was up, and keeps one away for a second. When
// the answer is in the field already, a pasted space does the same: the cursor
// shows that it arrived, and Codex trims it.
func (d *delivery) paste(ctx context.Context, s observation) (submitted bool, err error) {
	text, arrived := d.Text, func(now observation) bool { return now.ours }
	if s.ours {
		if s.CursorX+rightMargin >= s.Width {
			return false, &NoKeysError{Note: unresponsive}
		}
		text, arrived = " ", func(now observation) bool { return now.ours && now.CursorX == s.CursorX+1 }
	}
	var deadline time.Time
	startClock := func() bool {
		deadline = time.Now().Add(submitWithin)
		return true
	}
	if sent, err := d.send(ctx, s, tmux.Input{Paste: text, Memo: d.memo}, startClock); !sent {
		return false, err
	}
	d.pasted = true
	after, err := d.await(ctx, func(now observation) bool {
		return arrived(now) || now.Editor == nil || !now.ours && now.Reason == codexui.ExistingAnswerDraft
	})
	if err != nil {
		return false, err
	}
	if !arrived(after) {
		// A dialog swallowed it, or the next look has to say what became of it.
		d.unproved = !s.ours && !after.covered()
		return false, nil
	}
	d.unproved = false
	// An earlier paste, given up as swallowed, could be what shows, with this one
	// still to come. A space behind it settles that.
	if !s.ours && s.Memo == d.memo {
		return false, nil
	}
	return d.submit(ctx, after, deadline)
}

// submit sends the key, unless the screen changes or the deadline passes first.
func (d *delivery) submit(ctx context.Context, proved observation, deadline time.Time) (bool, error) {
	if !d.marked && !d.Resume {
		if err := d.Mark(ctx); err != nil {
			return false, fmt.Errorf("marking the answer as sent: %w", err)
		}
		d.marked = true
	}
	key := tmux.Enter
	if d.Queue {
		key = tmux.Tab
	}
	return d.send(ctx, proved, tmux.Input{Key: key}, func() bool {
		// The monotonic clock stands still while the machine sleeps, and the wall
		// clock can be set back, so both must agree.
		now := time.Now()
		return now.Before(deadline) && now.Round(0).Before(deadline)
	})
}

func (d *delivery) unmark(ctx context.Context) error {
	if !d.marked {
		return nil
	}
	if err := d.Unmark(ctx); err != nil {
		return fmt.Errorf("clearing the answer's mark: %w", err)
	}
	d.marked = false
	return nil
}
