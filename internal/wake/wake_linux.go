package wake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Watch calls woke after each sleep or setting of the clock, until ctx ends.
// The kernel cancels a far-off timer at those moments, so it costs no wake-up.
func Watch(ctx context.Context, woke func()) error {
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("watching the clock: %w", err)
	}
	farOff := unix.ItimerSpec{Value: unix.NsecToTimespec(time.Now().AddDate(100, 0, 0).UnixNano())}
	err = unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &farOff, nil)
	timer := os.NewFile(uintptr(fd), "timerfd")
	defer timer.Close()
	defer context.AfterFunc(ctx, func() { timer.Close() })()
	for err == nil {
		if _, err = timer.Read(make([]byte, 8)); errors.Is(err, unix.ECANCELED) {
			woke()
			err = nil
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("watching the clock: %w", err)
}
