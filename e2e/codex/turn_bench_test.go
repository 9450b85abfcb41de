//go:build agents

package codex_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// BenchmarkTurn times the two halves of a turn with the real Codex: from the
// model's last word to the inbox, which includes a deliberate wait of 500 ms,
// and from the reply to the model's next request.
func BenchmarkTurn(b *testing.B) {
	for _, route := range []string{"shared", "alone"} {
		b.Run(route, func(b *testing.B) {
			d := newDesk(rig.NewMachine(b).Serve(), newest, "")
			args := []string{"--no-daemon"}
			if route == "shared" {
				args = nil
				d.codex.StartServer()
			}
			s := d.begin(prompt, args...)
			var toInbox, toModel []time.Duration
			for b.Loop() {
				message, requests := fmt.Sprint("Done with part ", len(toInbox)), s.model.Requests()
				finished := time.Now()
				s.model.Finish(message)
				q := d.awaitTurn(message)
				replied := time.Now()
				if _, err := d.Client.Answer(b.Context(), q.ID, question.Reply{Text: "Go on."}); err != nil {
					b.Fatal(err)
				}
				toInbox, toModel = append(toInbox, q.AskedAt.Sub(finished)), append(toModel, s.model.AwaitRequest(requests+1).Sub(replied))
			}
			b.ReportMetric(0, "ns/op")
			for unit, times := range map[string][]time.Duration{"end-to-inbox-p50-ms": toInbox, "reply-to-model-p50-ms": toModel} {
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1000, unit)
			}
		})
	}
}
