// Package holder finds the Codex process that holds each thread, from the locks
// in Codex's home. It never takes a lock, which could keep Codex from its own.
package holder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/proc"
)

// commandTimeout bounds a run of Codex, which takes well under a second.
const commandTimeout = 30 * time.Second

// Dir returns the directory of a Codex home's locks.
func Dir(home string) string { return filepath.Join(home, "thread-writer-locks") }

// Lock is the lock of one thread. Its file outlasts a process that is killed.
type Lock struct {
	ThreadID string
	Created  time.Time
	PID      int // zero if nobody holds it
}

// Locks returns the locks in a Codex home.
func Locks(ctx context.Context, home string) ([]Lock, error) {
	dir, err := filepath.EvalSymlinks(Dir(home))
	var files []fs.DirEntry
	if err == nil {
		files, err = os.ReadDir(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var locks []Lock
	var paths []string
	for _, file := range files {
		id, ok := strings.CutSuffix(file.Name(), ".lock")
		if info, err := file.Info(); err == nil && ok && id != "" && id[0] != '.' {
			locks = append(locks, Lock{ThreadID: id, Created: info.ModTime()})
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	if len(locks) == 0 {
		return nil, nil
	}
	pids, err := holders(ctx, paths)
	if err != nil {
		return nil, fmt.Errorf("finding who holds Codex's locks: %w", err)
	}
	for i, path := range paths {
		locks[i].PID = pids[path]
	}
	return locks, nil
}

// Process is a running Codex.
type Process struct {
	proc.Info
	// Server is set for an app-server, which holds the threads of many windows.
	Server bool
	// Socket is where that server can be joined; empty if it cannot.
	Socket string

	home    string
	program string
	version func() string
}

// Describe looks at the process that holds a lock.
func Describe(home string, info proc.Info) (*Process, error) {
	program, args, err := commandLine(info.ID.PID)
	if err != nil {
		return nil, err
	}
	p := &Process{Info: info, Server: slices.Contains(args, "app-server"), home: home, program: program}
	p.version = sync.OnceValue(p.askVersion)
	for _, arg := range args {
		if socket, ok := strings.CutPrefix(strings.TrimPrefix(arg, "--listen="), "unix://"); ok && p.Server {
			if p.Socket = socket; socket == "" {
				p.Socket = filepath.Join(home, "app-server-control", "app-server-control.sock")
			}
		}
	}
	return p, nil
}

// Version returns the process's release, such as "0.155.1", or "" if that cannot
// be told. The rollout cannot tell it: it names the release that began the thread.
func (p *Process) Version() string { return p.version() }

func (p *Process) askVersion() string {
	if replaced(p) {
		return ""
	}
	out, err := p.run("--version")
	version, ok := strings.CutPrefix(strings.TrimSpace(out), "codex-cli ")
	if err != nil || !ok {
		return ""
	}
	return version
}

// ErrNotRun reports that `codex queue` did not start, so that nothing was queued.
var ErrNotRun = errors.New("codex could not be run")

// Queue puts a message in a thread's queue, from which it starts a turn.
func (p *Process) Queue(threadID, message string) error {
	_, err := p.run("queue", "--thread="+threadID, "--message="+message)
	return err
}

// run runs the process's own program to its end: cutting a queue command short
// would leave its message in doubt.
func (p *Process) run(args ...string) (string, error) {
	if p.ID.Gone() { // its pid may be another program's by now
		return "", ErrNotRun
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.program, args...)
	cmd.Args[0], cmd.Dir, cmd.WaitDelay = "codex", p.home, time.Second
	cmd.Env = append(os.Environ(), "CODEX_HOME="+p.home)
	out, err := cmd.Output()
	if cmd.Process == nil {
		return "", fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	return string(out), err
}
