// Package measure reports benchmarks' figures beside this machine's floor.
package measure

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// Floor times the least that a step could cost on this machine. Sampled between
// the rounds of a benchmark, it meets the same idle processor and the same noise.
type Floor struct {
	b     *testing.B
	name  string
	step  func() error
	times Latencies
}

// SyncedWrite is the floor of a commit: one page, written to a file in dir and synced.
func SyncedWrite(b *testing.B, dir string) *Floor {
	file, err := os.CreateTemp(dir, "floor")
	check(b, err)
	b.Cleanup(func() { file.Close() })
	page := make([]byte, 4096)
	return &Floor{b: b, name: "fsync", step: func() error {
		_, err := file.Write(page)
		return errors.Join(err, file.Sync())
	}}
}

// EmptyProgram is the floor of a command: a Go program that does nothing, from start to exit.
func EmptyProgram(b *testing.B) *Floor {
	dir := b.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "empty")
	check(b, os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	check(b, exec.Command("go", "build", "-o", program, source).Run())
	return &Floor{b: b, name: "empty-go", step: func() error { return exec.Command(program).Run() }}
}

// Version is the floor of any of a program's commands: `--version`, from start to exit.
func Version(b *testing.B, command func(name string, args ...string) *exec.Cmd, program string) *Floor {
	return &Floor{b: b, name: "version", step: func() error { return command(program, "--version").Run() }}
}

// Sample times the step once.
func (f *Floor) Sample() {
	start := time.Now()
	check(f.b, f.step())
	f.times.Since(start)
}

// Report gives the median and the 99th percentile of the samples.
func (f *Floor) Report() { f.times.Report(f.b, f.name) }

// ResidentMiB returns a process's resident memory.
func ResidentMiB(t testing.TB, pid int) float64 {
	memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo()
	check(t, err)
	return float64(memory.RSS) / (1 << 20)
}

// Memory reports a process's resident memory, and the part that is its own. The
// rest is pages of files, such as its program, which the kernel can drop. It needs Linux.
func Memory(b *testing.B, pid int) {
	var size, resident, ofFiles int
	pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	check(b, err)
	_, err = fmt.Sscan(string(pages), &size, &resident, &ofFiles)
	check(b, err)
	pageMiB := float64(os.Getpagesize()) / (1 << 20)
	b.ReportMetric(float64(resident)*pageMiB, "RSS-MiB")
	b.ReportMetric(float64(resident-ofFiles)*pageMiB, "anonymous-MiB")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Breathe lets the tail of one timed step end before the next begins, as a person's pace would.
func Breathe() { <-time.After(2 * time.Millisecond) }

// PeakMiB returns the most memory that a process has ever had resident. It needs Linux.
func PeakMiB(t testing.TB, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	check(t, err)
	return kib / 1024
}
