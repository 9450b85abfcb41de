// Package measure reports benchmarks' figures beside this machine's floor.
package measure

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Latencies collects the times of one thing.
type Latencies []time.Duration

// Since adds the time since start.
func (l *Latencies) Since(start time.Time) { *l = append(*l, time.Since(start)) }

// Report gives the median and the 99th percentile, in milliseconds.
func (l Latencies) Report(b *testing.B, name string) {
	b.ReportMetric(0, "ns/op") // an iteration holds more than what is timed
	b.ReportMetric(l.percentile(50), name+"-p50-ms")
	b.ReportMetric(l.percentile(99), name+"-p99-ms")
}

func (l Latencies) percentile(p int) float64 {
	sorted := slices.Sorted(slices.Values(l))
	return sorted[(len(sorted)*p+99)/100-1].Seconds() * 1000
}

// SyncedWrite reports what one synced write of a page costs in dir.
func SyncedWrite(b *testing.B, dir string) {
	file, err := os.CreateTemp(dir, "floor")
	check(b, err)
	defer os.Remove(file.Name())
	defer file.Close()
	var times Latencies
	page := make([]byte, 4096)
	for range 300 {
		start := time.Now()
		_, err := file.Write(page)
		check(b, err)
		check(b, file.Sync())
		times.Since(start)
	}
	times.Report(b, "fsync")
}

// EmptyProgram reports what a Go program that does nothing costs, from start to exit.
func EmptyProgram(b *testing.B) {
	dir := b.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "empty")
	check(b, os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	check(b, exec.Command("go", "build", "-o", program, source).Run())
	var times Latencies
	for range 200 {
		start := time.Now()
		check(b, exec.Command(program).Run())
		times.Since(start)
	}
	times.Report(b, "empty-go")
}

// ResidentMiB returns a process's resident memory.
func ResidentMiB(t testing.TB, pid int) float64 {
	memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo()
	check(t, err)
	return float64(memory.RSS) / (1 << 20)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Breathe lets the tail of one timed step end before the next begins, as a person's pace would.
func Breathe() { <-time.After(2 * time.Millisecond) }
