package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
)

// BenchmarkIdleAlone counts how often the threads of a daemon with one waiting question wake in ten seconds.
func BenchmarkIdleAlone(b *testing.B) {
	m := rig.NewMachine(b).Serve()
	m.Start("ask", "Still there?")
	m.AwaitOpen(1)
	pid := m.Daemon.Cmd.Process.Pid
	<-time.After(10 * time.Second) // for what follows an ask
	before := wakeUps(pid)
	for b.Loop() {
		<-time.After(10 * time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(wakeUps(pid)-before)/float64(b.N), "wake-ups/10s")
	measure.Memory(b, pid)
}

func wakeUps(pid int) (total int) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	for _, path := range threads {
		status, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
		var n int
		_, _ = fmt.Sscan(rest, &n) // a thread may have ended
		total += n
	}
	return total
}
