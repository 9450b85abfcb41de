package holder

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// holders returns the pid that has each of these files open for writing. macOS
// does not say who holds a flock, and Codex keeps a lock open only while it holds it.
func holders(ctx context.Context, paths []string) (map[string]int, error) {
	ctx, cancel := context.WithTimeout(ctx, CommandTimeout) // lsof can hang on a dead mount
	defer cancel()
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
			// lsof escapes what its locale cannot print, so only the file's own name is compared.
			if path := filepath.Join(filepath.Dir(paths[0]), filepath.Base(value)); writable && found[path] == 0 {
				found[path] = pid
			}
		}
	}
	return found, nil
}

// commandOf reads the count of arguments, the program's path, padding, the arguments and the environment.
func commandOf(pid int) (command, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return command{}, err
	}
	if len(raw) < 4 {
		return command{}, errors.New("the process has no arguments")
	}
	program, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(len(words), int(binary.NativeEndian.Uint32(raw)))
	c := command{args: words[:count], env: words[count:]}
	if !filepath.IsAbs(program) { // it is as exec was given it
		program = filepath.Join(c.variable("PWD"), program)
	}
	c.program, c.installed = program, program
	return c, nil
}

// workingDir is the shell's word for it. The system's own needs cgo.
func workingDir(_ int, c command) string { return c.variable("PWD") }

func processesNamed(name string) (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid()) // only a hint
	for _, process := range processes {
		if strings.HasPrefix(unix.ByteSliceToString(process.Proc.P_comm[:]), name) {
			pids = append(pids, int(process.Proc.P_pid))
		}
	}
	return pids
}

// replaced reports whether the program at the path is no longer the one that runs.
func replaced(p *Process) bool {
	var stat unix.Stat_t
	return unix.Stat(p.program, &stat) != nil || time.Unix(stat.Ctim.Unix()).After(p.Started)
}
