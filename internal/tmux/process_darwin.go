package tmux

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// The values of p_stat, from sys/proc.h.
const (
	stopped = 4
	zombie  = 5
)

func readProcess(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	if info.Proc.P_stat == zombie {
		return process{}, os.ErrProcessDone
	}
	return process{
		parent:     int(info.Eproc.Ppid),
		tty:        uint64(info.Eproc.Tdev),
		foreground: info.Eproc.Pgid == info.Eproc.Tpgid && info.Proc.P_stat != stopped,
	}, nil
}

// environment returns the process's arguments too, which do no harm.
func environment(pid int) []string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // only a hint
	return strings.Split(string(data), "\x00")
}
