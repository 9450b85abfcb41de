package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// BenchmarkShortStatus times `status --short` with ten stopped agents.
func BenchmarkShortStatus(b *testing.B) { againstVersion(b, 10, "10 idle\n", 1, "status", "--short") }

// BenchmarkAgents times `agents` with a hundred.
func BenchmarkAgents(b *testing.B) { againstVersion(b, 100, " idle ", 100, "agents") }

// againstVersion runs a command and `--version` in turn. The command must print the text so many times.
func againstVersion(b *testing.B, agents int, text string, times int, args ...string) {
	m := rig.NewMachine(b).Serve()
	for i := range agents {
		turn(m, fmt.Sprint(i), question.Finished(strings.Repeat("The tests pass. ", 50)+"\n\nShall I go on?"))
	}
	timed := func(took *measure.Latencies, args ...string) string {
		measure.Breathe()
		start := time.Now()
		out, err := m.Command(rig.Binary(), args...).Output()
		if took.Since(start); err != nil {
			b.Fatal(err)
		}
		return string(out)
	}
	var command, version measure.Latencies
	for b.Loop() {
		if out := timed(&command, args...); strings.Count(out, text) != times {
			b.Fatalf("it printed:\n%s", out)
		}
		timed(&version, "--version")
	}
	command.Report(b, "command")
	version.Report(b, "version")
}
