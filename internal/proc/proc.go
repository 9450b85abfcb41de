// Package proc names a process in a way that outlasts the reuse of its pid,
// and waits for its exit without polling. The process need not be a child.
package proc

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

// ErrGone reports that a process has exited.
var ErrGone = errors.New("the process has exited")

// An ID names one process for all time. It is comparable, and can be stored
// as JSON. The zero ID names a process that is gone.
type ID struct {
	PID int `json:"pid"`
	// Birth tells apart the processes that have had this pid. It is opaque,
	// and does not move when the clock is set.
	Birth string `json:"birth"`
}

// Info describes a living process.
type Info struct {
	ID      ID
	Parent  int
	Started time.Time // by the present setting of the clock, to about 10 ms

	Terminal   uint64 // the device number of its controlling terminal, or 0
	Foreground bool   // it is not stopped, and what is typed there goes to its group
}

// Find describes the process that has pid now. It returns ErrGone if there is
// none, or one that has exited and is yet to be reaped.
func Find(pid int) (Info, error) {
	if pid <= 0 {
		return Info{}, ErrGone
	}
	info, err := find(pid)
	if err != nil {
		return Info{}, fmt.Errorf("process %d: %w", pid, err)
	}
	return info, nil
}

// Gone reports whether the process is known to have exited.
func (id ID) Gone() bool {
	info, err := Find(id.PID)
	return errors.Is(err, ErrGone) || err == nil && info.ID != id
}

// Wait returns nil once the process has exited, at once if it already has.
// An error means that ctx ended, or that the process cannot be watched.
func (id ID) Wait(ctx context.Context) error {
	if id.Gone() {
		return nil
	}
	switch err := awaitExit(ctx, id); {
	case err == nil, errors.Is(err, syscall.ESRCH):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fmt.Errorf("watch process %d: %w", id.PID, err)
	}
}
