package chat_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/standin"
)

// BenchmarkRoundTrip times an ask until the platform has its card, and a click until
// the caller has its result. It rests between rounds so that pacing holds nothing
// back; ask for enough of them, such as -benchtime 100x.
func BenchmarkRoundTrip(b *testing.B) {
	const rest = 3500 * time.Millisecond // a round is up to three calls, and the slowest chat takes one a second
	for _, p := range platforms {
		b.Run(p.name, func(b *testing.B) {
			s := newScene(b, p.new(b)).start(standin.Settings{})
			var toCard, toResult measure.Latencies
			floor := measure.SyncedWrite(b, s.BeckonHome)
			for b.Loop() {
				text := fmt.Sprintf("Round %d?", len(toCard))
				asked := time.Now()
				agent := s.ask(asking(prompt(text, "Yes", "No")))
				card := s.room.AwaitCard(text)
				toCard = append(toCard, card.At.Sub(asked))

				<-time.After(50 * time.Millisecond) // no thumb is quicker, and the card's own commit is done
				clicked := time.Now()
				s.Choose(owner, card, "Yes")
				agent.got(chose("Yes"))
				toResult = append(toResult, agent.returned.Sub(clicked))
				s.room.AwaitSettled(card, saysDelivered)
				<-time.After(rest - 100*time.Millisecond - time.Since(asked))
				floor.Sample()
				<-time.After(100 * time.Millisecond)
			}
			toCard.Report(b, "ask-to-card")
			toResult.Report(b, "click-to-result")
			floor.Report()
		})
	}
}

// BenchmarkBurst raises 200 questions at once, for every chat. Each must arrive
// once and no rate may be broken, which at a card a second takes over three minutes.
func BenchmarkBurst(b *testing.B) {
	const questions = 200
	for b.Loop() {
		scenes, start := allChats(b), time.Now()
		for i := range questions {
			scenes[0].raise(asking(prompt(fmt.Sprintf("Burst %d?", i), "Yes")))
		}
		for _, s := range scenes {
			for i := range questions {
				s.room.AwaitCard(fmt.Sprintf("Burst %d?", i))
			}
			b.ReportMetric(s.room.Messages()[questions-1].At.Sub(start).Seconds(), s.Name()+"-s")
		}
		for _, s := range scenes {
			s.said(questions, "")
		}
	}
}

// BenchmarkIdle watches a Beckon with every chat connected for a minute, after one
// question has been through each. It fails on any request but Telegram's long poll.
func BenchmarkIdle(b *testing.B) {
	scenes := allChats(b)
	first := scenes[0]
	agent := first.ask(asking(prompt("Warm?", "Yes")))
	var cards []standin.Message
	for _, s := range scenes {
		cards = append(cards, s.room.AwaitCard("Warm?"))
	}
	first.Choose(owner, cards[0], "Yes")
	agent.got(chose("Yes"))
	var before []int
	for i, s := range scenes {
		s.room.AwaitSettled(cards[i], saysDelivered)
	}
	<-time.After(5 * time.Second) // for a repaint that follows a click's response
	for _, s := range scenes {
		before = append(before, len(s.room.Requests()))
	}
	for b.Loop() {
		<-time.After(time.Minute)
	}
	for i, s := range scenes {
		requests := s.room.Requests()[before[i]:]
		b.ReportMetric(float64(len(requests))/float64(b.N), s.Name()+"-requests/min")
		for _, path := range requests {
			if !strings.HasSuffix(path, "/getUpdates") {
				b.Errorf("%s got %s from an idle Beckon", s.Name(), path)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	measure.Memory(b, first.Daemon.Cmd.Process.Pid)
}

// BenchmarkLargeAsks has 60 approvals of 1 MiB wait in every chat, and reports the
// memory of a daemon that has started on them, checked their cards and listed them.
func BenchmarkLargeAsks(b *testing.B) {
	const asks = 60
	scenes := allChats(b)
	first := scenes[0]
	for i := range asks {
		first.raise(approval(fmt.Sprintf("echo %d of many\n", i) + strings.Repeat("echo padding\n", 80_000)))
	}
	for _, s := range scenes {
		for i := range asks {
			s.room.AwaitCard(fmt.Sprintf("echo %d of many", i))
		}
	}
	for b.Loop() {
		first.Stop()
		for _, s := range scenes {
			s.room.ForgiveRates()
			s.room.AwaitConnections(0)
		}
		first.Serve()
		for _, s := range scenes {
			s.room.AwaitConnections(1)
			s.Chat.Command(owner, standin.Direct, "list")
		}
		for _, s := range scenes {
			s.drain(standin.Direct)
		}
	}
	b.ReportMetric(0, "ns/op")
	measure.Memory(b, first.Daemon.Cmd.Process.Pid)
}
