//go:build agents

package ntfy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
	"github.com/beckon/beckon/question"
)

// BenchmarkPress times a button's request to the real server until the asker has
// the answer. Each way also crosses the test's proxy. Ask for rounds, as with -benchtime 100x.
func BenchmarkPress(b *testing.B) {
	const roundsInABurst = 12 // of two messages each; a new daemon keeps its pace from holding any back
	d := newDesk(b, ntfy.New(b, "--visitor-request-limit-burst", "100000"))
	floor := measure.SyncedWrite(b, d.BeckonHome)
	var latencies measure.Latencies
	for b.Loop() {
		text, answered := fmt.Sprintf("Round %d?", len(latencies)), make(chan time.Time, 1)
		go func() {
			ask := question.Ask{Key: text, Agent: question.Agent{Kind: "script", Session: "bench"}, Prompts: []question.Prompt{yesOrNo(text)}}
			questions, err := d.Client.Await(b.Context(), ask)
			if answered <- time.Now(); err == nil {
				err = d.Client.Report(b.Context(), question.Report{Ask: questions[0].Ask, State: question.Delivered})
			}
			if err != nil {
				b.Error(err)
			}
		}()
		card := d.room.AwaitCard(text)
		<-time.After(50 * time.Millisecond) // no thumb is quicker, and the card's own commit is done
		pressed := time.Now()
		d.phone.Choose(owner, card, "Yes")
		latencies = append(latencies, (<-answered).Sub(pressed))
		d.room.AwaitSettled(card, "Delivered")
		floor.Sample()
		if len(latencies)%roundsInABurst == 0 {
			d.Stop()
			d.room.AwaitConnections(0)
			d.serve()
		}
	}
	latencies.Report(b, "press-to-result")
	floor.Report()
}
