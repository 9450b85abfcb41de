package rig

import (
	"bytes"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a running program. It is killed, with its children, when the test ends.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr Buffer

	t    testing.TB
	done chan struct{}
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Start starts cmd, and keeps the output that is not already directed elsewhere.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		close(p.done)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the program to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%v is still running after %v\nstdout: %s\nstderr: %s", p.Cmd.Args, Patience, &p.Stdout, &p.Stderr)
	}
	return Result{p.Stdout.String(), p.Stderr.String(), p.Cmd.ProcessState.ExitCode()}
}

// Kill is kill -9 for the program and its children.
func (p *Process) Kill() {
	select {
	case <-p.done: // its id may be another's by now
	default:
		_ = syscall.Kill(-p.Cmd.Process.Pid, syscall.SIGKILL)
		<-p.done
		KillGroup(p.t, p.Cmd.Process.Pid) // a wrapper's child outlives it for a moment
	}
}

// Buffer collects output, and can be read while it is written.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
