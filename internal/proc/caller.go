package proc

import (
	"os"
	"strconv"
)

// Caller returns the program that ran this one, and its arguments. It looks past the `sh -c` through which many run their hooks.
func Caller() (info Info, args []string, err error) {
	for pid := os.Getppid(); ; pid = info.Parent {
		if info, err = Find(pid); err != nil {
			return info, nil, err
		}
		args, err = arguments(pid)
		if err != nil || len(args) < 2 || args[1] != "-c" {
			return info, args, err
		}
	}
}

// AtTerminal reports whether the process has a terminal, and no pipe or file for its input or output. Only Linux tells the second.
func (i Info) AtTerminal() bool {
	for _, fd := range []string{"0", "1"} {
		if file, err := os.Stat("/proc/" + strconv.Itoa(i.ID.PID) + "/fd/" + fd); err == nil && file.Mode()&os.ModeCharDevice == 0 {
			return false
		}
	}
	return i.Terminal != 0
}
