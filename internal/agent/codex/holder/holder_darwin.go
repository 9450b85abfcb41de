package holder

import (
	"context"
	"encoding/binary"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// holders returns the pid that has each of these files open for writing. macOS
// does not say who holds a flock, and Codex keeps a lock open only while it holds it.
func holders(ctx context.Context, paths []string) (map[string]int, error) {
	out, err := exec.CommandContext(ctx, "/usr/sbin/lsof", append([]string{"-w", "-F", "pan", "--"}, paths...)...).Output()
	// Status 1 says only that some file is not open.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return nil, err
	}
	found := map[string]int{}
	var pid int
	var writable bool
	for line := range strings.Lines(string(out)) {
		switch value := strings.TrimSuffix(line[1:], "\n"); line[0] {
		case 'p':
			pid, _ = strconv.Atoi(value)
		case 'a':
			writable = value == "u" || value == "w"
		case 'n':
			if writable && found[value] == 0 {
				found[value] = pid
			}
		}
	}
	return found, nil
}

// commandLine reads the count of arguments, the program's path, padding, and the arguments.
func commandLine(pid int) (program string, args []string, err error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return "", nil, err
	}
	if len(raw) < 4 {
		return "", nil, errors.New("the process has no arguments")
	}
	program, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	args = strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return program, args[:min(len(args), int(binary.NativeEndian.Uint32(raw)))], nil
}

// replaced reports whether the program at the path is no longer the one that runs.
func replaced(p *Process) bool {
	var stat unix.Stat_t
	return unix.Stat(p.program, &stat) != nil || time.Unix(stat.Ctim.Unix()).After(p.Started)
}
