package tmux

import (
	"strings"

	"golang.org/x/sys/unix"
)

// environment returns the process's arguments too, which do no harm.
func environment(pid int) []string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // only a hint
	return strings.Split(string(data), "\x00")
}
