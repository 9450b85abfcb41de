package proc_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/proc"
)

// start runs a process that lives until it is killed, under an awkward name.
func start(t *testing.T) (*os.Process, proc.Info) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "a) Z (b")
	if err := os.Symlink("/bin/sh", name); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), name, "-c", "read line")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	info, err := proc.Find(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	return cmd.Process, info
}

func TestFind(t *testing.T) {
	before := time.Now()
	_, info := start(t)
	if info.Parent != os.Getpid() {
		t.Errorf("parent = %d, want %d", info.Parent, os.Getpid())
	}
	if info.Started.Before(before.Add(-time.Second)) || info.Started.After(time.Now().Add(time.Second)) {
		t.Errorf("started at %v, want about %v", info.Started, before)
	}
	data, err := json.Marshal(info.ID)
	if err != nil {
		t.Fatal(err)
	}
	var stored proc.ID
	if err := json.Unmarshal(data, &stored); err != nil || stored.Gone() {
		t.Errorf("%s does not name the living process (%v)", data, err)
	}
}

func TestWaitEndsWithTheProcess(t *testing.T) {
	process, info := start(t)
	done := make(chan error)
	go func() { done <- info.ID.Wait(t.Context()) }()

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := info.ID.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Wait on a living process = %v, want the context's error", err)
	}

	if err := process.Kill(); err != nil {
		t.Fatal(err)
	}
	if err := <-done; err != nil {
		t.Errorf("Wait = %v", err)
	}
	if _, err := proc.Find(process.Pid); !errors.Is(err, proc.ErrGone) {
		t.Errorf("Find before the process is reaped = %v, want ErrGone", err)
	}
}

func TestReusedPIDIsGone(t *testing.T) {
	for _, id := range []proc.ID{{PID: os.Getpid(), Birth: "an earlier one"}, {}} {
		if !id.Gone() {
			t.Errorf("%+v is not gone", id)
		}
		if err := id.Wait(t.Context()); err != nil {
			t.Errorf("%+v: Wait = %v", id, err)
		}
	}
}
