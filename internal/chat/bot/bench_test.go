package bot_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/bot"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/question"
)

// BenchmarkInProcess times Beckon's own share of a round trip, with a real
// database and no network: from an ask to its card's send, and from a click to its stored answer.
func BenchmarkInProcess(b *testing.B) {
	in, platform, log := inboxtest.New(b), newFake("feishu"), slog.New(slog.DiscardHandler)
	cfg, err := config.Parse(config.Home(b.TempDir()), []byte(annsChat))
	if err != nil {
		b.Fatal(err)
	}
	gate := notify.New(notify.Options{Config: cfg, Inbox: in.Inbox, Presence: in.Presence, Roster: in.Roster, Store: in.DB, Log: log}).ChatGate("feishu")
	running, err := bot.New(b.Context(), bot.Options{Platform: platform, Gate: gate, Store: in.DB, Log: log})
	if err != nil {
		b.Fatal(err)
	}
	called := make(chan time.Time, 1)
	platform.onSend = func(chat.Outgoing) error { called <- time.Now(); return nil }
	platform.onRepaint = func(chat.View) error { called <- time.Now(); return nil }
	ctx, stop := context.WithCancel(b.Context())
	var stopped sync.WaitGroup
	defer stopped.Wait()
	defer stop()
	stopped.Go(func() { _ = running.Run(ctx) })

	const rest = 10 * time.Millisecond // for the commit that follows a call
	var toCard, toAnswer []time.Duration
	for b.Loop() {
		start := time.Now()
		id := in.MustRaise(inboxtest.Ask(rand.Text(), "Which colour?"))[0].ID
		toCard = append(toCard, (<-called).Sub(start))
		time.Sleep(rest)
		var card chat.Ref
		platform.set(func() { card = platform.messages[len(platform.messages)-1].Ref })

		start = time.Now()
		running.Click(ctx, chat.Click{ID: id, User: "ann", Card: card, Action: chat.Action{Question: id, Verb: chat.Choose}})
		toAnswer = append(toAnswer, time.Since(start))
		<-called
		in.Expect(id, question.Answered)
		time.Sleep(rest)
	}
	for unit, times := range map[string][]time.Duration{"ask-to-send-p50-µs": toCard, "click-to-stored-p50-µs": toAnswer} {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2].Microseconds()), unit)
	}
	b.ReportMetric(0, "ns/op")
}
