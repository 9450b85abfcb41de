package holder

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
)

// holders returns the pid that holds each of these locks. /proc/locks would be
// less to read, but it drops lines when any lock changes meanwhile.
func holders(_ context.Context, paths []string) (map[string]int, error) {
	processes, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	found := map[string]int{}
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		dir := "/proc/" + process.Name()
		fds, _ := os.ReadDir(dir + "/fd") // it may be another user's, or gone
		for _, fd := range fds {
			if path, _ := os.Readlink(dir + "/fd/" + fd.Name()); slices.Contains(paths, path) {
				if info, _ := os.ReadFile(dir + "/fdinfo/" + fd.Name()); holds(string(info), process.Name()) {
					found[path] = pid
				}
			}
		}
	}
	return found, nil
}

// holds reads a descriptor's fdinfo. A child shares the descriptor until it
// execs, so the lock must name the process. And the file must be open for
// writing: Beckon runs a holder's program, and a command in Codex's sandbox can
// lock any file that it can read.
func holds(fdinfo, pid string) bool {
	var writable, locked bool
	for line := range strings.Lines(fdinfo) {
		switch f := strings.Fields(line); {
		case len(f) == 2 && f[0] == "flags:":
			flags, _ := strconv.ParseInt(f[1], 8, 64)
			writable = int(flags)&(os.O_WRONLY|os.O_RDWR) != 0
		case len(f) > 5 && f[0] == "lock:":
			locked = f[4] == "WRITE" && f[5] == pid
		}
	}
	return writable && locked
}

func commandOf(pid int) (command, error) {
	dir := "/proc/" + strconv.Itoa(pid)
	line, err := os.ReadFile(dir + "/cmdline")
	env, _ := os.ReadFile(dir + "/environ") // only a hint
	installed, _ := os.Readlink(dir + "/exe")
	return command{
		program: dir + "/exe", installed: strings.TrimSuffix(installed, " (deleted)"),
		args: strings.Split(string(line), "\x00"), env: strings.Split(string(env), "\x00"),
	}, err
}

func workingDir(pid int, _ command) string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd") // it may be gone
	return dir
}

func processesNamed(name string) (pids []int) {
	processes, _ := os.ReadDir("/proc") // holders has reported that
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if comm, _ := os.ReadFile("/proc/" + process.Name() + "/comm"); strings.HasPrefix(string(comm), name) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func replaced(*Process) bool { return false }
