package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The values of p_stat, from <sys/proc.h>.
const (
	stopped = 4
	zombie  = 5
)

// exiting is P_WEXIT. The kernel tells of an exit before the process is a zombie, and whoever then looks must find it gone.
const exiting = 0x2000

func find(pid int) (Info, error) {
	procs, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	if len(procs) == 0 || procs[0].Proc.P_stat == zombie || procs[0].Proc.P_flag&exiting != 0 {
		return Info{}, ErrGone
	}
	started := time.Unix(procs[0].Proc.P_starttime.Unix())
	return Info{
		ID:         ID{PID: pid, Birth: strconv.FormatInt(started.UnixMicro(), 10)},
		Parent:     int(procs[0].Eproc.Ppid),
		Started:    started,
		Terminal:   uint64(max(procs[0].Eproc.Tdev, 0)), // none is -1 here
		Foreground: procs[0].Eproc.Pgid == procs[0].Eproc.Tpgid && procs[0].Proc.P_stat != stopped,
	}, nil
}

// arguments reads their count, the program's path, padding, and then them; the environment follows.
func arguments(pid int) ([]string, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil, err
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))], nil
}

// awaitExit waits in kevent, which holds a thread. The runtime's poller cannot
// take a kqueue here: its netpollopen adds a write filter to every descriptor,
// and XNU's kqueue_kqfilter refuses any but the read filter.
func awaitExit(ctx context.Context, id ID) error {
	queue, err := unix.Kqueue() // no child inherits one
	if err != nil {
		return err
	}
	defer unix.Close(queue)
	// A process that has begun to exit is refused with ESRCH.
	_, err = unix.Kevent(queue, []unix.Kevent_t{
		{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD},
		{Ident: uint64(id.PID), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT},
	}, nil, nil)
	if err != nil || id.Gone() { // if the pid changed hands before the watch began, the watch is on a stranger
		return err
	}

	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_, _ = unix.Kevent(queue, []unix.Kevent_t{{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}}, nil, nil)
		close(interrupted)
	})
	defer func() {
		if !stop() {
			<-interrupted // the queue's number must not be reused while that call may still name it
		}
	}()
	for events := make([]unix.Kevent_t, 1); ; {
		switch n, err := unix.Kevent(queue, nil, events, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 1 && events[0].Filter == unix.EVFILT_PROC:
			return nil
		case n == 1:
			return ctx.Err()
		}
	}
}
