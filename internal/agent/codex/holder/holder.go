// Package holder finds the Codex process that holds each thread, from the locks
// in Codex's home. It never takes a lock, which could keep Codex from its own.
package holder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/proc"
)

// CommandTimeout bounds a run of Codex, which takes well under a second.
const CommandTimeout = 30 * time.Second

// Dir returns the directory of a Codex home's locks.
func Dir(home string) string { return filepath.Join(home, "thread-writer-locks") }

// Changed returns when a lock last came or went.
func Changed(home string) time.Time {
	info, err := os.Stat(Dir(home))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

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
	// Interactive is set for Codex's terminal interface, as opposed to a server or `codex exec`.
	Interactive bool
	Dir         string // where it was started
	Installed   string // where its program was installed

	home    string
	program string
	version func() string
}

// Describe looks at the process that holds a lock.
func Describe(home string, info proc.Info) (*Process, error) {
	c, err := commandOf(info.ID.PID)
	if err != nil {
		return nil, err
	}
	p := &Process{
		Info: info, Server: c.subcommand() == "app-server", Interactive: c.interactive(),
		Dir: workingDir(info.ID.PID, c), Installed: c.installed, home: home, program: c.program,
	}
	p.version = sync.OnceValue(p.askVersion)
	for _, arg := range c.args {
		if socket, ok := strings.CutPrefix(strings.TrimPrefix(arg, "--listen="), "unix://"); ok && p.Server {
			p.Socket = cmp.Or(socket, filepath.Join(home, "app-server-control", "app-server-control.sock"))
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
	ctx, cancel := context.WithTimeout(context.Background(), CommandTimeout)
	defer cancel()
	out, err := Command(ctx, p.home, p.Program(), "--version").Output()
	version, ok := strings.CutPrefix(strings.TrimSpace(string(out)), "codex-cli ")
	if err != nil || !ok {
		return ""
	}
	return version
}

// Program returns a path that runs the same Codex.
func (p *Process) Program() string {
	if p.ID.Gone() { // its pid may be another program's by now
		return p.Installed
	}
	return p.program
}

// Command prepares a run of Codex in a home.
func Command(ctx context.Context, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Args[0], cmd.Dir, cmd.WaitDelay = "codex", home, time.Second
	cmd.Env = append(os.Environ(), "CODEX_HOME="+home)
	return cmd
}
