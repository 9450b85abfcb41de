//go:build agents && linux

package codex_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

// BenchmarkCatchUp starts Beckon beside a Codex whose rollout has grown by
// repeats of its own records. An iteration lasts until the question is in the
// inbox, and peak-MiB is the most that the whole daemon ever had resident.
func BenchmarkCatchUp(b *testing.B) {
	for _, megabytes := range []int{50, 200} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			d := newDesk(rig.NewMachine(b), older, "")
			s := d.begin(prompt)
			s.model.Say(strings.Repeat("Working on it. ", 20))
			s.model.AwaitOutput(s.model.Script(`text("output ".repeat(500))`))
			s.model.Ask(database)
			b.SetBytes(grow(b, d.CodexHome, megabytes*1e6))

			var peak float64
			for b.Loop() {
				d.Serve()
				d.AwaitOpen(1)
				b.StopTimer()
				peak = max(peak, peakMiB(b, d.Daemon.Cmd.Process.Pid))
				d.Stop()
				files, _ := filepath.Glob(d.BeckonHome + "/beckon.db*")
				for _, file := range files {
					os.Remove(file)
				}
				b.StartTimer()
			}
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}

// grow repeats the records that leave the question pending, and returns the new size.
func grow(b *testing.B, home string, size int) int64 {
	paths, _ := filepath.Glob(home + "/sessions/*/*/*/rollout-*.jsonl")
	if len(paths) != 1 {
		b.Fatalf("rollouts: %q", paths)
	}
	records, err := os.ReadFile(paths[0])
	if err != nil {
		b.Fatal(err)
	}
	// Most of a long rollout is turns, not the instructions with which it begins.
	_, turn, _ := bytes.Cut(records, []byte(`"type":"UserMessage"`))
	_, turn, _ = bytes.Cut(turn, []byte("\n"))
	var filler []byte
	for line := range bytes.Lines(turn) {
		if !bytes.Contains(line, []byte(`"delivery":"async"`)) && bytes.HasSuffix(line, []byte("\n")) {
			filler = append(filler, line...)
		}
	}
	f, err := os.OpenFile(paths[0], os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	written := len(records)
	for ; written < size; written += len(filler) {
		if _, err := f.Write(filler); err != nil {
			b.Fatal(err)
		}
	}
	return int64(written)
}

func peakMiB(b *testing.B, pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		b.Fatal(err)
	}
	return kib / 1024
}
