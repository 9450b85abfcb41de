package crash_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// A limit on the size of the daemon's files fails its writes as a full disk would, and needs no root.
func TestAFullDiskRefusesTheAnswerAndLosesNothing(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	asker := m.Start("ask", "Ship it?")
	id := m.AwaitOpen(1)[0].ID
	limit := func(size uint64) {
		if err := unix.Prlimit(m.Daemon.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	log, err := os.Stat(m.BeckonHome + "/beckon.db-wal")
	if err != nil {
		t.Fatal(err)
	}
	limit(uint64(log.Size()) + 5000) // room for a part of one commit
	for _, args := range [][]string{{"answer", id, "too early"}, {"ask", "Another?"}} {
		if got := m.Start(args...).Wait(); got.Status != 1 || !strings.Contains(got.Stderr, "could not write its database") {
			t.Errorf("beckon %q: %+v", args, got)
		}
	}
	m.AwaitOpen(1)

	limit(unix.RLIM_INFINITY)
	m.Run("answer", id, "now")
	if got := asker.Wait(); got.Stdout != "now\n" {
		t.Errorf("the asker got %+v", got)
	}
	m.Daemon.Kill()
	m.Serve().AwaitState(id, question.Delivered)
}

func TestADamagedDatabaseIsReportedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	m.Stop()
	m.Serve().Start("ask", "Ship it?")
	m.AwaitOpen(1)
	m.Daemon.Kill() // leaves a log that a careless start would fold into the file
	path := m.BeckonHome + "/beckon.db"
	read := func() []byte {
		file, _ := os.ReadFile(path)
		log, _ := os.ReadFile(path + "-wal")
		return append(file, log...)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	m.WriteFile(path, string(data[:4096])+strings.Repeat("\xAB", len(data)-4096))
	before := read()
	if got := m.Start("serve").Wait(); got.Status != 1 || !strings.Contains(got.Stderr, path+" is damaged") {
		t.Errorf("serve: %+v", got)
	}
	if !bytes.Equal(before, read()) {
		t.Error("the database or its log was changed")
	}
}
