//go:build agents

package claude_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/question"
)

// BenchmarkTurn times the real Claude Code from the model's last message to the turn in the
// inbox, which includes the mod's settling wait of 250 ms, and from a reply to the model's request.
func BenchmarkTurn(b *testing.B) {
	d := deskWith(b, "2.1.358").open("default")
	turn := d.finish("Ready.")
	var toInbox, toModel measure.Latencies
	for b.Loop() {
		message, hold := fmt.Sprintf("Step %d is done.", len(toModel)), make(chan struct{})
		prompt, before := d.scene(model.HostStep{Text: message, Hold: hold}), len(d.llm.Requests())
		replied := time.Now()
		if _, err := d.Client.Answer(b.Context(), turn.ID, question.Reply{Text: prompt}); err != nil {
			b.Fatal(err)
		}
		d.AwaitState(turn.ID, question.Delivered)
		d.awaitPrompt(prompt)
		toModel = append(toModel, d.llm.Requests()[before].At.Sub(replied))
		ended := time.Now()
		close(hold)
		turn = d.AwaitTurn(message)
		toInbox = append(toInbox, turn.AskedAt.Sub(ended))
	}
	toInbox.Report(b, "end-to-inbox")
	toModel.Report(b, "reply-to-model")
}
