package proc

import (
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// The values of p_stat, from <sys/proc.h>.
const (
	stopped = 4
	zombie  = 5
)

func find(pid int) (Info, error) {
	procs, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	if len(procs) == 0 || procs[0].Proc.P_stat == zombie {
		return Info{}, ErrGone
	}
	started := time.Unix(procs[0].Proc.P_starttime.Unix())
	return Info{
		ID:         ID{PID: pid, Birth: strconv.FormatInt(started.UnixMicro(), 10)},
		Parent:     int(procs[0].Eproc.Ppid),
		Started:    started,
		Terminal:   uint64(procs[0].Eproc.Tdev),
		Foreground: procs[0].Eproc.Pgid == procs[0].Eproc.Tpgid && procs[0].Proc.P_stat != stopped,
	}, nil
}

// watchExit returns a file that turns readable when the process exits.
func watchExit(pid int) (*os.File, error) {
	fd, err := unix.Kqueue()
	if err != nil {
		return nil, err
	}
	unix.CloseOnExec(fd)
	// A kqueue takes the flag, which is what admits it to the runtime's
	// poller, and then reports that it has no use for it.
	_ = unix.SetNonblock(fd, true)
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}
	if _, err := unix.Kevent(fd, []unix.Kevent_t{exit}, nil, nil); err != nil {
		if errors.Is(err, unix.ESRCH) {
			err = ErrGone
		}
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "kqueue"), nil
}

// exited reports whether the watch fd has seen its process exit.
func exited(fd int) bool {
	n, _ := unix.Kevent(fd, nil, make([]unix.Kevent_t, 1), &unix.Timespec{})
	return n > 0
}
