package inbox_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/question"
)

// BenchmarkLife takes a question through its three commits, and reads each change as a channel would.
func BenchmarkLife(b *testing.B) {
	in := inboxtest.New(b)
	follow := func() {
		if changes, err := in.Changes(b.Context(), in.Rev()-1); err != nil || len(changes) != 1 {
			b.Fatal(changes, err)
		}
	}
	for i := 0; b.Loop(); i++ {
		id := in.MustRaise(inboxtest.Ask(fmt.Sprint(i), "Colour?"))[0].ID
		follow()
		in.MustAnswer(id, red)
		follow()
		in.MustReport(question.Report{ID: id, State: question.Delivered})
		follow()
	}
}

// BenchmarkUnansweredTurns reports the database's size after as many turns as it is given rounds.
func BenchmarkUnansweredTurns(b *testing.B) {
	in, message := inboxtest.New(b), strings.Repeat("A line of the agent's last message.\n", 50)
	for i := 0; b.Loop(); i++ {
		in.MustRaise(inboxtest.Turn(fmt.Sprint(i), message))
	}
	var heap runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&heap)
	in.Stop()
	file, err := os.Stat(in.Path)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(file.Size())/(1<<20), "database-MiB")
	b.ReportMetric(float64(heap.HeapAlloc)/(1<<20), "heap-MiB")
}
