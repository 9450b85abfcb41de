package bench_test

import (
	"crypto/rand"
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/store"
	"github.com/beckon/beckon/question"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

var database = question.Prompt{Question: "Which database should the service use?", Options: []question.Option{{Label: "Postgres", Description: "Needs a server"}, {Label: "SQLite"}}}

// BenchmarkSocket times an ask until its event, and an answer until the waiting asker has it.
func BenchmarkSocket(b *testing.B) {
	for _, size := range []struct{ open, settled int }{{0, 0}, {10_000, 100_000}} {
		b.Run(fmt.Sprintf("open=%d,settled=%d", size.open, size.settled), func(b *testing.B) {
			m := rig.NewMachine(b)
			fill(b, m.BeckonHome+"/beckon.db", size.open, size.settled)
			began := time.Now()
			m.Serve()
			started := time.Since(began)
			next, stop := iter.Pull2(m.Client.Follow(b.Context(), int64(size.open+size.settled)))
			defer stop()
			await := func(state question.State) question.Question {
				for {
					q, err, _ := next()
					if check(b, err); q.State == state {
						return q
					}
				}
			}
			var asks, answers measure.Latencies
			floor := measure.SyncedWrite(b, m.BeckonHome)
			for b.Loop() {
				floor.Sample()
				measure.Breathe()
				heard := make(chan time.Time)
				start := time.Now()
				go func() {
					_, err := m.Client.Await(b.Context(), question.Ask{Prompts: []question.Prompt{database}})
					if heard <- time.Now(); err != nil {
						b.Error(err)
					}
				}()
				q := await(question.Open)
				asks.Since(start)

				measure.Breathe()
				start = time.Now()
				go m.Client.Answer(b.Context(), q.ID, question.Reply{Options: []int{1}}) //nolint:errcheck // the asker would not hear
				answers = append(answers, (<-heard).Sub(start))
				check(b, m.Client.Report(b.Context(), question.Report{Ask: q.Ask, State: question.Delivered}))
				await(question.Delivered)
				measure.Breathe()
			}
			asks.Report(b, "ask")
			answers.Report(b, "answer")
			b.ReportMetric(started.Seconds(), "start-s")
			floor.Report()
		})
	}
}

// fill writes a database in bulk; asking each question would take minutes.
func fill(b *testing.B, path string, open, settled int) {
	db, err := store.Open(b.Context(), path)
	check(b, err)
	defer db.Close()
	id := func() string { return strings.ToLower(rand.Text()[:10]) }
	var records []inbox.Record
	for i := range open + settled {
		ask := question.Ask{Agent: question.Agent{Kind: "codex", Session: fmt.Sprint(i % 500), Dir: "/src/api"}, Key: id(), Source: "bench", Prompts: []question.Prompt{database}}
		questions, err := ask.Questions()
		check(b, err)
		q := questions[0]
		q.ID, q.Ask, q.Rev, q.AskedAt, q.UpdatedAt = id(), id(), int64(i+1), time.Now(), time.Now()
		if i < settled {
			q.State, q.Can, q.Answer = question.Delivered, nil, &question.Answer{Options: []int{1}, Selected: []string{"SQLite"}, By: "web"}
		}
		if records = append(records, inbox.Record{Question: q, Seq: q.Rev, Key: ask.Key, Source: ask.Source}); len(records) == 5000 {
			check(b, db.Save(b.Context(), records))
			records = nil
		}
	}
	check(b, db.Save(b.Context(), records))
}

// BenchmarkVersion times the binary from start to exit.
func BenchmarkVersion(b *testing.B) {
	m := rig.NewMachine(b)
	var times measure.Latencies
	floor := measure.EmptyProgram(b)
	for b.Loop() {
		floor.Sample()
		start := time.Now()
		check(b, m.Command(rig.Binary(), "--version").Run())
		times.Since(start)
	}
	times.Report(b, "version")
	floor.Report()
	binary, err := os.Stat(rig.Binary())
	check(b, err)
	b.ReportMetric(float64(binary.Size())/1e6, "binary-MB")
}
